# Adds Prometheus and Grafana. docs/monitoring.md says how to make their key and password.
services:
  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes: [./deploy/monitoring:/etc/prometheus:ro, prometheus:/prometheus]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose one, and put it in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
    volumes:
      - ./deploy/monitoring/grafana:/etc/grafana/provisioning:ro
      - ./deploy/monitoring/dashboard.json:/etc/grafana/dashboards/broadsheet.json:ro
      - grafana:/var/lib/grafana

volumes:
  prometheus:
  grafana:
