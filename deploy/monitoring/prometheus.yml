global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: broadsheet
    authorization:
      credentials_file: key
    # Each replica is scraped by itself, and Docker's DNS lists them.
    dns_sd_configs:
      - {names: [ingest, classifier, popularity, profile, hybrid], type: A, port: 8000, refresh_interval: 15s}
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: container}
