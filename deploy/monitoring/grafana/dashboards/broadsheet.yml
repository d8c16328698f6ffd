apiVersion: 1
providers:
  - {name: Broadsheet, options: {path: /etc/grafana/dashboards}}
