# Disks that are safe to fill. A tmpfs lasts only while it is mounted, so `outside` holds both, and fills them.
services:
  outside:
    user: root
    volumes: [postgres:/disks/postgres, solr:/disks/solr]
  solr:
    # It is started again and again, and starts sooner without Java's optimising compiler.
    environment: {SOLR_OPTS: "-XX:TieredStopAtLevel=1"}

volumes:
  postgres:
    driver_opts: {type: tmpfs, device: tmpfs, o: "size=600m,uid=999"}
  solr:
    driver_opts: {type: tmpfs, device: tmpfs, o: "size=100m,uid=8983"}
