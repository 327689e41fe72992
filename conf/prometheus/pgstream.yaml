# A config file that serves metrics to Prometheus on port 9249, on all interfaces.
# On a cluster, the two metrics.reporter lines go in the cluster's own config.yaml instead.
stream:
  id: 1
postgres:
  url: postgresql://127.0.0.1:5432/shop
  username: app
  password: ${PGPASSWORD:-}
kafka:
  brokers: 127.0.0.1:9092
  topic: events
flink:
  metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
  metrics.reporter.prometheus.port: 9249
