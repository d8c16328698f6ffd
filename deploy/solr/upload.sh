#!/bin/bash
# Gives ZooKeeper the password and both configsets. The nodes start after this, and so load them.
source "$(dirname "$0")/common.sh"

solr zk cp /run/secrets/security.json zk:/security.json -z "$ZK_HOST"
for core in "${CORES[@]}"; do
    solr zk upconfig -n "$core" -d "$CONFIGURATION/configsets/$core" -z "$ZK_HOST"
done
