#!/bin/bash
# Starts a SolrCloud node, and gives it a replica of each collection, so that a lost disk is refilled.
source "$(dirname "$0")/common.sh"

NODE=$HOSTNAME:8983_solr
PATIENCE_SECONDS=120

ask() { call "http://127.0.0.1:8983/solr/admin/collections?indent=false&action=$1" 2>/dev/null; }

keep() {
    local core=$1 led_at=$SECONDS state
    while sleep 5; do
        if ! state=$(ask "CLUSTERSTATUS&collection=$core"); then
            # One shard: splitting makes matching ten times slower, and changes the scores.
            ask "CREATE&name=$core&collection.configName=$core&numShards=1&createNodeSet=$NODE" || true
        elif [[ $state == *'"health":"RED"'* ]]; then
            ((SECONDS - led_at > PATIENCE_SECONDS)) || continue
            # Every whole copy is lost. An empty collection refills from SQL.
            ask "DELETE&name=$core" || true
        elif [[ $state != *"\"node_name\":\"$NODE\""* ]]; then
            ask "ADDREPLICA&collection=$core&shard=shard1&node=$NODE" || true
        fi
        led_at=$SECONDS
    done
}

join() {
    until ask LIST; do sleep 2; done
    # ZooKeeper may remember copies that went with this node's last disk.
    holds "" || ask "DELETENODE&node=$NODE" || true
    for core in "${CORES[@]}"; do keep "$core" & done
}

join >/dev/null &
export SOLR_HOST_ADVERTISE=$HOSTNAME
exec solr-foreground
