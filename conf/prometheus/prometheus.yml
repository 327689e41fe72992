scrape_configs:
  - job_name: pgstream
    scrape_interval: 15s
    static_configs:
      # On a cluster, list the JobManager and every TaskManager.
      - targets: ["127.0.0.1:9249"]
rule_files:
  - alerts.yml
