# For a Docker engine with no default bridge, where a build reaches the network only through the host's.
services:
  setup:
    build:
      network: host
