# docs/deployment.md says what to do about each. tests/deploy/alert_cases.yml tests them.
groups:
  - name: robustnn
    rules:
      - alert: RobustnnDown
        expr: up{job="robustnn"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: RobustnnAbsent
        expr: absent(up{job="robustnn"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus knows of no node in the job robustnn.

      - alert: RobustnnNotReady
        expr: robustnn_ready == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not finished loading."

      # A bad request, a wrong key and a cancelled call are the caller's doing, and do not count.
      - alert: RobustnnErrors
        expr: >-
          sum without (method, code) (rate(robustnn_requests_total{
            code=~"UNKNOWN|INTERNAL|UNAVAILABLE|DATA_LOSS|DEADLINE_EXCEEDED|RESOURCE_EXHAUSTED"}[5m]))
          / sum without (method, code) (rate(robustnn_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of its calls."

      # Batches are left out, since their time depends on their size.
      - alert: RobustnnSlowSearches
        expr: >-
          histogram_quantile(0.99, rate(robustnn_request_duration_seconds_bucket{method=~"Search|Recommend"}[5m]))
          > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, the slowest 1% of {{ $labels.method }} calls take over 250 ms."

      # Searches ask for 0.95 by default. A few checks are too noisy to judge by.
      - alert: RobustnnLowRecall
        expr: >-
          rate(robustnn_recall_found_total[1h]) / rate(robustnn_recall_expected_total[1h]) < 0.9
          and increase(robustnn_recall_checks_total[1h]) >= 50
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Recall in {{ $labels.collection }} on {{ $labels.instance }} is {{ $value | humanizePercentage }}."

      - alert: RobustnnMemoryNearlyFull
        expr: robustnn_memory_needed_bytes / robustnn_memory_budget_bytes > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Collections need {{ $value | humanizePercentage }} of their memory on {{ $labels.instance }}."

      - alert: RobustnnDamagedCollection
        expr: robustnn_damaged_collections > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has a collection that it cannot read."

      - alert: RobustnnReplicaLag
        expr: robustnn_replica_lag_seconds > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanizeDuration }} behind the database."

      - alert: RobustnnStale
        expr: robustnn_store_stale == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database, so its writes fail and its answers are stale."

      # Callers that accept partial answers get no error, so RobustnnErrors would miss this.
      - alert: RobustnnShardFailures
        expr: rate(robustnn_shard_failures_total[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps failing to get answers from shard {{ $labels.shard }}."
