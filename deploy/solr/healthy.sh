#!/bin/bash
# Asks each core, since a Solr whose core failed to load still looks healthy, and a node forwards requests for a core
# that it lacks.
source "$(dirname "$0")/common.sh"

for core in "${CORES[@]}"; do
    holds "$core"
    call "http://127.0.0.1:8983/solr/$core/get?id=none"
done
call "http://127.0.0.1:8983/solr/admin/info/health?requireHealthyCores=true"
