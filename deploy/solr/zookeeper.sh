#!/bin/bash
# Runs the ZooKeeper that Solr ships, so that their versions always match.
set -euo pipefail

mkdir -p /var/solr/zookeeper
echo "${HOSTNAME#zookeeper}" >/var/solr/zookeeper/myid
cat >/var/solr/zoo.cfg <<CFG
dataDir=/var/solr/zookeeper
clientPort=2181
initLimit=30
syncLimit=10
quorumListenOnAllIPs=true
admin.enableServer=false
autopurge.purgeInterval=1
server.1=zookeeper1:2888:3888
server.2=zookeeper2:2888:3888
server.3=zookeeper3:2888:3888
CFG
exec java -Xmx64m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
    -cp '/opt/solr/server/solr-webapp/webapp/WEB-INF/lib/*:/opt/solr/server/lib/ext/*' \
    org.apache.zookeeper.server.quorum.QuorumPeerMain /var/solr/zoo.cfg
