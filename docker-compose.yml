# docker compose up -d --wait, then http://localhost:8000. docs/operating.md is the manual.
name: broadsheet

x-container: &container
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "3"}

x-broadsheet: &broadsheet
  <<: *container
  image: ${BROADSHEET_IMAGE:-broadsheet:local}
  pull_policy: never
  init: true
  cap_drop: [ALL]
  read_only: true
  tmpfs: [/tmp]
  volumes: [secrets:/run/secrets:ro]
  # Settings in .env reach every service, except those that `environment` fixes below.
  env_file: [{path: .env, required: false}]
  environment: &settings
    BROADSHEET_SECRETS: /run/secrets
    BROADSHEET_ADMIN_KEY: ${BROADSHEET_ADMIN_KEY:-}
    BROADSHEET_SIGNING_KEY: ${BROADSHEET_SIGNING_KEY:-}
    BROADSHEET_LOG_FORMAT: ${BROADSHEET_LOG_FORMAT:-json}
    BROADSHEET_URL: http://nginx:8081
    BROADSHEET_PUBLIC_URL: ${BROADSHEET_PUBLIC_URL:-http://${BROADSHEET_LISTEN:-127.0.0.1:8000}}
    # Only containers reach the services, and nginx overwrites the address that a caller claims.
    BROADSHEET_TRUSTED_PROXIES: 0.0.0.0/0
    BROADSHEET_INGEST_URL: http://ingest:8000
    BROADSHEET_CLASSIFIER_URL: http://classifier:8000
    BROADSHEET_POPULARITY_URL: http://popularity:8000
    BROADSHEET_PROFILE_URL: http://profile:8000
    BROADSHEET_HYBRID_URL: http://hybrid:8000
  depends_on:
    setup: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}
  stop_grace_period: 30s

services:
  nginx:
    <<: *container
    image: nginx:stable
    entrypoint: [nginx, -c, /etc/broadsheet/nginx.conf]
    user: "101"
    cap_drop: [ALL]
    read_only: true
    # Request bodies wait here, so anyone could otherwise fill the host's memory.
    tmpfs: ["/tmp:size=1g"]
    volumes: [./deploy/nginx:/etc/broadsheet:ro]
    ports: ["${BROADSHEET_LISTEN:-127.0.0.1:8000}:8080"]
    stop_signal: SIGQUIT
    depends_on:
      # An upgrade runs setup again, and nginx then has to read its routes again.
      setup: {condition: service_completed_successfully, restart: true}
    healthcheck:
      test: [CMD, curl, -sS, --fail-with-body, http://127.0.0.1:8080/health/ready]
      interval: 10s
      start_period: 5m

  ingest:
    <<: *broadsheet
    command: serve ingest --host 0.0.0.0
  classifier:
    <<: *broadsheet
    command: serve classifier --host 0.0.0.0
  popularity:
    <<: *broadsheet
    command: serve popularity --host 0.0.0.0
  profile:
    <<: *broadsheet
    command: serve profile --host 0.0.0.0
  hybrid:
    <<: *broadsheet
    command: serve hybrid --host 0.0.0.0
  web:
    <<: *broadsheet
    command: serve web --host 0.0.0.0
    # It calls the API with each visitor's own token, so it is given no secrets.
    volumes: []
    environment:
      <<: *settings
      BROADSHEET_SECRETS: ""
      BROADSHEET_ADMIN_KEY: ""
      BROADSHEET_SIGNING_KEY: ""
      BROADSHEET_DATABASE_URL: ""
      BROADSHEET_SOLR_URL: ""

  # docker compose run --rm cli status
  cli:
    <<: *broadsheet
    profiles: [cli]
    restart: "no"
    depends_on: {}
    healthcheck: {disable: true}
    # What a command prints may be a key or a backup.
    logging: {driver: none}

  solr:
    <<: *container
    image: solr:10.0.0
    command: [bash, /etc/broadsheet/start/standalone.sh]
    cap_drop: [ALL]
    environment:
      SOLR_HEAP: ${BROADSHEET_SOLR_HEAP:-512m}
    volumes:
      - solr:/var/solr
      - solr-secrets:/run/secrets:ro
      - ./solr:/etc/broadsheet/solr:ro
      - ./deploy/solr:/etc/broadsheet/start:ro
    depends_on:
      setup: {condition: service_completed_successfully, restart: true}
    healthcheck:
      test: [CMD, bash, /etc/broadsheet/start/healthy.sh]
      interval: 10s
      start_period: 5m
    stop_grace_period: 30s

  postgres:
    <<: *container
    image: postgres:18
    entrypoint: [bash, /etc/broadsheet/start.sh]
    command: -c max_connections=400 -c shared_buffers=256MB
    user: postgres
    cap_drop: [ALL]
    shm_size: 256m
    volumes:
      - postgres:/var/lib/postgresql
      - postgres-secrets:/run/secrets:ro
      - ./deploy/postgres:/etc/broadsheet:ro
    depends_on:
      setup: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, broadsheet]
      interval: 5s
      start_period: 5m
    stop_grace_period: 60s

  # Builds the image that the services share, and generates the secrets that do not exist yet.
  setup:
    image: ${BROADSHEET_IMAGE:-broadsheet:local}
    build: .
    entrypoint: [python, /opt/make_secrets.py]
    network_mode: none
    healthcheck: {disable: true}
    volumes:
      - secrets:/secrets/broadsheet
      - postgres-secrets:/secrets/postgres
      - solr-secrets:/secrets/solr

volumes:
  postgres:
  solr:
  secrets:
  postgres-secrets:
  solr-secrets:
