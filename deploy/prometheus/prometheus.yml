global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # RobustnnDown and RobustnnAbsent look for this job's name.
  - job_name: robustnn
    static_configs:
      - targets: ["server:9464"]
