#!/bin/bash
# Starts Solr with both cores. Unlike solr-precreate it copies their configuration every time, so upgrades apply.
source "$(dirname "$0")/common.sh"

cp -r --no-preserve=mode "$CONFIGURATION/." /run/secrets/security.json "$SOLR_HOME"
for core in "${CORES[@]}"; do
    mkdir -p "$SOLR_HOME/$core"
    printf 'name=%s\nconfigSet=%s\n' "$core" "$core" >"$SOLR_HOME/$core/core.properties"
done
exec solr-foreground --user-managed
