groups:
  - name: pgstream
    rules:
      - alert: PgstreamNotRunning
        expr: absent(flink_taskmanager_job_task_operator_slotLagBytes)
        for: 5m
        annotations:
          summary: No stream is being read, so Postgres keeps its log and the disk fills.
      - alert: PgstreamLate
        expr: flink_taskmanager_job_task_operator_oldestUndeliveredMs > 60000
        for: 1m
        annotations:
          summary: "{{ $labels.job_name }} has a commit that is over a minute old and not in Kafka."
      - alert: PgstreamSlotLag
        expr: flink_taskmanager_job_task_operator_slotLagBytes > 1e9
        for: 10m
        annotations:
          summary: "{{ $labels.job_name }} is over 1 GB behind Postgres's log."
      - alert: PgstreamLogHeld
        expr: flink_taskmanager_job_task_operator_walHeldBytes > 5e9
        for: 10m
        annotations:
          summary: "{{ $labels.job_name }} keeps over 5 GB of log on Postgres's disk. If it is not behind, look for an old open transaction."
      - alert: PgstreamNotAcknowledging
        expr: flink_taskmanager_job_task_operator_unacknowledgedMs > 120000
        for: 1m
        annotations:
          summary: "{{ $labels.job_name }} does not acknowledge its slot. Its log says why."
      - alert: PgstreamNotCommitting
        expr: changes(flink_jobmanager_job_numberOfCompletedCheckpoints[3m]) == 0
        for: 1m
        annotations:
          summary: "{{ $labels.job_name }} completes no checkpoint. An open Kafka transaction expires after 15 minutes."
      - alert: PgstreamRestarting
        expr: increase(flink_jobmanager_job_numRestarts[15m]) > 3
        annotations:
          summary: "{{ $labels.job_name }} keeps restarting. Its log says why."
      - alert: PgstreamDeadLetters
        expr: increase(flink_taskmanager_job_task_operator_deadLetters[10m]) > 0
        annotations:
          summary: "{{ $labels.job_name }} sent events to its dead-letter topic."
      - alert: PgstreamMirrorUnable
        expr: flink_taskmanager_job_task_operator_mirrorsUnable > 0
        for: 5m
        annotations:
          summary: "{{ $labels.job_name }} cannot keep a mirror equal to its table. pgstream status says why."
