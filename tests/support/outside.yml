services:
  outside:
    image: ${BROADSHEET_IMAGE}
    entrypoint: [python, /outside.py, "9000", 0.0.0.0]
    volumes: [./tests/support/outside.py:/outside.py:ro]
    ports: ["127.0.0.1:${BROADSHEET_OUTSIDE_PORT}:9000"]
    healthcheck: {test: [CMD, "true"], interval: 5s}
