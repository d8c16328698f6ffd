# Two Solr nodes that each hold a copy of both collections, and three ZooKeepers. Any one of the five can be lost.
# docs/operating.md has the steps.
x-solr-image: &solr-image
  image: solr:10.0.0
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "3"}

x-configuration: &configuration ./solr:/etc/broadsheet/solr:ro
x-scripts: &scripts ./deploy/solr:/etc/broadsheet/start:ro
x-secrets: &secrets solr-secrets:/run/secrets:ro

x-zookeeper: &zookeeper
  <<: *solr-image
  # It takes no password, so only Solr is on its network.
  networks: [zookeeper]
  command: [bash, /etc/broadsheet/start/zookeeper.sh]
  healthcheck:
    test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/2181 && echo srvr >&3 && grep Mode: <&3"]
    interval: 10s
    start_period: 5m

x-node: &node
  <<: *solr-image
  command: [bash, /etc/broadsheet/start/node.sh]
  environment: &node-environment
    ZK_HOST: zookeeper1,zookeeper2,zookeeper3
    SOLR_HEAP: ${BROADSHEET_SOLR_HEAP:-512m}
  networks:
    # The services call this one name, and try each address that it has.
    default: {aliases: [solr]}
    zookeeper: {}
  depends_on:
    solr-setup: {condition: service_completed_successfully, restart: true}
  healthcheck:
    test: [CMD, bash, /etc/broadsheet/start/healthy.sh]
    interval: 10s
    start_period: 5m
  stop_grace_period: 30s

services:
  zookeeper1: {<<: *zookeeper, hostname: zookeeper1, volumes: [zookeeper1:/var/solr, *scripts]}
  zookeeper2: {<<: *zookeeper, hostname: zookeeper2, volumes: [zookeeper2:/var/solr, *scripts]}
  zookeeper3: {<<: *zookeeper, hostname: zookeeper3, volumes: [zookeeper3:/var/solr, *scripts]}

  solr: {<<: *node, hostname: solr1, volumes: [solr1:/var/solr, *configuration, *scripts, *secrets]}
  solr2: {<<: *node, hostname: solr2, volumes: [solr2:/var/solr, *configuration, *scripts, *secrets]}

  solr-setup:
    image: solr:10.0.0
    command: [bash, /etc/broadsheet/start/upload.sh]
    environment: *node-environment
    networks: [zookeeper]
    volumes: [*configuration, *scripts, *secrets]
    depends_on:
      setup: {condition: service_completed_successfully, restart: true}
      zookeeper1: {condition: service_healthy}
      zookeeper2: {condition: service_healthy}
      zookeeper3: {condition: service_healthy}

networks:
  zookeeper: {internal: true}

volumes: {solr1: {}, solr2: {}, zookeeper1: {}, zookeeper2: {}, zookeeper3: {}}
