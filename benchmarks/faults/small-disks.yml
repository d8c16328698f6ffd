# Disks that are safe to fill. A tmpfs lasts only while it is mounted, so `outside` holds both, and fills them.
services:
  outside:
    user: root
    volumes: [postgres:/disks/postgres, solr:/disks/solr]

volumes:
  postgres:
    driver_opts: {type: tmpfs, device: tmpfs, o: "size=600m,uid=999"}
  solr:
    driver_opts: {type: tmpfs, device: tmpfs, o: "size=100m,uid=8983"}
