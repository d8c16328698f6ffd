# Serves HTTPS from nginx itself. docs/tls.md has the steps.
services:
  nginx:
    ports: ["${BROADSHEET_LISTEN_TLS:-443}:8443"]
    volumes:
      - ./deploy/tls/site.conf:/etc/nginx/site/tls.conf:ro
      - ${BROADSHEET_CERTIFICATES:?name the folder that holds fullchain.pem and privkey.pem}:/etc/nginx/certificates:ro
