#!/bin/bash
# Starts a SolrCloud node, which takes a copy of each collection unless it has one: so a lost disk heals itself.
source "$(dirname "$0")/common.sh"

node=$HOSTNAME:8983_solr

ask() { call "http://127.0.0.1:8983/solr/admin/collections?action=$1" >/dev/null 2>&1; }
holds() { compgen -G "$SOLR_HOME/$1*/core.properties" >/dev/null; }

join() {
    until ask LIST; do sleep 2; done
    # ZooKeeper may remember copies that went with this node's last disk.
    holds "" || ask "DELETENODE&node=$node" || true
    for core in "${CORES[@]}"; do
        # One shard: splitting makes matching ten times slower, and changes the scores.
        until holds "$core"; do
            ask "CREATE&name=$core&collection.configName=$core&numShards=1&createNodeSet=$node" ||
                ask "ADDREPLICA&collection=$core&shard=shard1&node=$node" || sleep 5
        done
    done
}

join &
export SOLR_HOST_ADVERTISE=$HOSTNAME
exec solr-foreground
