# promtool test rules alerts.test.yml
# Each stream is healthy for half an hour, and then fails in one way.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'flink_taskmanager_job_task_operator_slotLagBytes{job_name="shop"}', values: 0x30 stale}
    alert_rule_test:
      - {alertname: PgstreamNotRunning, eval_time: 29m, exp_alerts: []}
      - alertname: PgstreamNotRunning
        eval_time: 50m
        exp_alerts:
          - exp_labels: {}
            exp_annotations:
              summary: No stream is being read, so Postgres keeps its log and the disk fills.
  - interval: 1m
    input_series:
      - {series: 'flink_taskmanager_job_task_operator_oldestUndeliveredMs{job_name="shop"}', values: 2000x30 62000+60000x30}
    alert_rule_test:
      - {alertname: PgstreamLate, eval_time: 29m, exp_alerts: []}
      - alertname: PgstreamLate
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job_name: shop}
            exp_annotations:
              summary: shop has a commit that is over a minute old and not in Kafka.
  - interval: 1m
    input_series:
      - {series: 'flink_taskmanager_job_task_operator_slotLagBytes{job_name="shop"}', values: 1000x30 2000000000x30}
    alert_rule_test:
      - {alertname: PgstreamSlotLag, eval_time: 29m, exp_alerts: []}
      - alertname: PgstreamSlotLag
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job_name: shop}
            exp_annotations:
              summary: shop is over 1 GB behind Postgres's log.
  - interval: 1m
    input_series:
      - {series: 'flink_taskmanager_job_task_operator_walHeldBytes{job_name="shop"}', values: 1000x30 6000000000x30}
    alert_rule_test:
      - {alertname: PgstreamLogHeld, eval_time: 29m, exp_alerts: []}
      - alertname: PgstreamLogHeld
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job_name: shop}
            exp_annotations:
              summary: shop keeps over 5 GB of log on Postgres's disk. If it is not behind, look for an old open transaction.
  - interval: 1m
    input_series:
      - {series: 'flink_taskmanager_job_task_operator_unacknowledgedMs{job_name="shop"}', values: 11000x30 130000x30}
    alert_rule_test:
      - {alertname: PgstreamNotAcknowledging, eval_time: 29m, exp_alerts: []}
      - alertname: PgstreamNotAcknowledging
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job_name: shop}
            exp_annotations:
              summary: shop does not acknowledge its slot. Its log says why.
  - interval: 1m
    input_series:
      - {series: 'flink_jobmanager_job_numberOfCompletedCheckpoints{job_name="shop"}', values: 0+120x30 3600x30}
    alert_rule_test:
      - {alertname: PgstreamNotCommitting, eval_time: 29m, exp_alerts: []}
      - alertname: PgstreamNotCommitting
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job_name: shop}
            exp_annotations:
              summary: shop completes no checkpoint. An open Kafka transaction expires after 15 minutes.
  - interval: 1m
    input_series:
      - {series: 'flink_jobmanager_job_numRestarts{job_name="shop"}', values: 1x30 2+1x30}
    alert_rule_test:
      - {alertname: PgstreamRestarting, eval_time: 29m, exp_alerts: []}
      - alertname: PgstreamRestarting
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job_name: shop}
            exp_annotations:
              summary: shop keeps restarting. Its log says why.
  - interval: 1m
    input_series:
      - {series: 'flink_taskmanager_job_task_operator_deadLetters{job_name="shop"}', values: 3x30 4+1x30}
    alert_rule_test:
      - {alertname: PgstreamDeadLetters, eval_time: 29m, exp_alerts: []}
      - alertname: PgstreamDeadLetters
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job_name: shop}
            exp_annotations:
              summary: shop sent events to its dead-letter topic.
  - interval: 1m
    input_series:
      - {series: 'flink_taskmanager_job_task_operator_mirrorsUnable{job_name="shop"}', values: 0x30 1x30}
    alert_rule_test:
      - {alertname: PgstreamMirrorUnable, eval_time: 33m, exp_alerts: []}
      - alertname: PgstreamMirrorUnable
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job_name: shop}
            exp_annotations:
              summary: shop cannot keep a mirror equal to its table. pgstream status says why.
