# For `promtool test rules`. Series have a sample each minute. Only the instance "bad" may fire, and only once the
# rule's wait is over.
rule_files: [../../deploy/prometheus/alerts.yml]

tests:
  - name: a node that stays down, but not one that restarts or another job's
    interval: 1m
    input_series:
      - {series: 'up{job="robustnn", instance="bad"}', values: 1 0x10}
      - {series: 'up{job="robustnn", instance="restarts"}', values: 1 1 1 1 0 0 1x5}
      - {series: 'up{job="other", instance="other"}', values: 0x10}
    alert_rule_test:
      - {alertname: RobustnnDown, eval_time: 2m}
      - {alertname: RobustnnAbsent, eval_time: 10m}
      - alertname: RobustnnDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: robustnn, instance: bad}
            exp_annotations: {summary: bad does not answer.}

  - name: no node at all
    interval: 1m
    input_series:
      - {series: 'up{job="other", instance="other"}', values: 1x10}
    alert_rule_test:
      - {alertname: RobustnnAbsent, eval_time: 4m}
      - alertname: RobustnnAbsent
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: robustnn}
            exp_annotations: {summary: Prometheus knows of no node in the job robustnn.}

  - name: a load that does not end
    interval: 1m
    input_series:
      - {series: 'robustnn_ready{instance="bad"}', values: 0x40}
      - {series: 'robustnn_ready{instance="slow"}', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: RobustnnNotReady, eval_time: 20m}
      - alertname: RobustnnNotReady
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: bad has not finished loading.}

  - name: the server's errors, but not rare ones, the caller's, or an idle node
    interval: 1m
    input_series:
      - {series: 'robustnn_requests_total{instance="bad", method="Search", code="OK"}', values: 0+950x20}
      - {series: 'robustnn_requests_total{instance="bad", method="Upsert", code="UNAVAILABLE"}', values: 0+25x20}
      - {series: 'robustnn_requests_total{instance="bad", method="Get", code="RESOURCE_EXHAUSTED"}', values: 0+25x20}
      - {series: 'robustnn_requests_total{instance="rare", method="Search", code="OK"}', values: 0+995x20}
      - {series: 'robustnn_requests_total{instance="rare", method="Search", code="INTERNAL"}', values: 0+5x20}
      - {series: 'robustnn_requests_total{instance="misused", method="Get", code="NOT_FOUND"}', values: 0+500x20}
      - {series: 'robustnn_requests_total{instance="idle", method="Search", code="INTERNAL"}', values: 7x20}
    alert_rule_test:
      - {alertname: RobustnnErrors, eval_time: 9m}
      - alertname: RobustnnErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: bad fails 5% of its calls.}

  - name: slow searches, but not a rare one or batches
    interval: 1m
    input_series:
      - {series: 'robustnn_request_duration_seconds_bucket{instance="bad", method="Search", le="0.25"}', values: 0+950x20}
      - {series: 'robustnn_request_duration_seconds_bucket{instance="bad", method="Search", le="1"}', values: 0+1000x20}
      - {series: 'robustnn_request_duration_seconds_bucket{instance="bad", method="Search", le="+Inf"}', values: 0+1000x20}
      - {series: 'robustnn_request_duration_seconds_bucket{instance="rare", method="Search", le="0.25"}', values: 0+995x20}
      - {series: 'robustnn_request_duration_seconds_bucket{instance="rare", method="Search", le="1"}', values: 0+1000x20}
      - {series: 'robustnn_request_duration_seconds_bucket{instance="rare", method="Search", le="+Inf"}', values: 0+1000x20}
      - {series: 'robustnn_request_duration_seconds_bucket{instance="bulk", method="SearchBatch", le="1"}', values: 0x20}
      - {series: 'robustnn_request_duration_seconds_bucket{instance="bulk", method="SearchBatch", le="+Inf"}', values: 0+9x20}
    alert_rule_test:
      - {alertname: RobustnnSlowSearches, eval_time: 9m}
      - alertname: RobustnnSlowSearches
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, method: Search}
            exp_annotations: {summary: "On bad, the slowest 1% of Search calls take over 250 ms."}

  - name: low recall, but not on a handful of checks
    interval: 1m
    input_series:
      - {series: 'robustnn_recall_checks_total{instance="bad", collection="c"}', values: 0+10x60}
      - {series: 'robustnn_recall_expected_total{instance="bad", collection="c"}', values: 0+100x60}
      - {series: 'robustnn_recall_found_total{instance="bad", collection="c"}', values: 0+80x60}
      - {series: 'robustnn_recall_checks_total{instance="good", collection="c"}', values: 0+10x60}
      - {series: 'robustnn_recall_expected_total{instance="good", collection="c"}', values: 0+100x60}
      - {series: 'robustnn_recall_found_total{instance="good", collection="c"}', values: 0+94x60}
      - {series: 'robustnn_recall_checks_total{instance="quiet", collection="c"}', values: 0+1x10 10x50}
      - {series: 'robustnn_recall_expected_total{instance="quiet", collection="c"}', values: 0+10x10 100x50}
      - {series: 'robustnn_recall_found_total{instance="quiet", collection="c"}', values: 0+5x10 50x50}
    alert_rule_test:
      - {alertname: RobustnnLowRecall, eval_time: 15m}
      - alertname: RobustnnLowRecall
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, collection: c}
            exp_annotations: {summary: Recall in c on bad is 80%.}

  - name: memory
    interval: 1m
    input_series:
      - {series: 'robustnn_memory_needed_bytes{instance="bad"}', values: 950x20}
      - {series: 'robustnn_memory_budget_bytes{instance="bad"}', values: 1000x20}
      - {series: 'robustnn_memory_needed_bytes{instance="good"}', values: 850x20}
      - {series: 'robustnn_memory_budget_bytes{instance="good"}', values: 1000x20}
    alert_rule_test:
      - {alertname: RobustnnMemoryNearlyFull, eval_time: 9m}
      - alertname: RobustnnMemoryNearlyFull
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: Collections need 95% of their memory on bad.}

  - name: damage
    interval: 1m
    input_series:
      - {series: 'robustnn_damaged_collections{instance="bad"}', values: 0 0 1}
      - {series: 'robustnn_damaged_collections{instance="good"}', values: 0 0 0}
    alert_rule_test:
      - {alertname: RobustnnDamagedCollection, eval_time: 1m}
      - alertname: RobustnnDamagedCollection
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: bad has a collection that it cannot read.}

  - name: lasting lag, but not a burst
    interval: 1m
    input_series:
      - {series: 'robustnn_replica_lag_seconds{instance="bad"}', values: 90x10}
      - {series: 'robustnn_replica_lag_seconds{instance="burst"}', values: 0 0 0 0 90 90 90 0x3}
      - {series: 'robustnn_replica_lag_seconds{instance="good"}', values: 2x10}
    alert_rule_test:
      - {alertname: RobustnnReplicaLag, eval_time: 4m}
      - alertname: RobustnnReplicaLag
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: bad is 1m 30s behind the database.}

  - name: a lost database, but not a failover
    interval: 1m
    input_series:
      - {series: 'robustnn_store_stale{instance="bad"}', values: 1x5}
      - {series: 'robustnn_store_stale{instance="failover"}', values: 0 0 0 1 0 0}
    alert_rule_test:
      - {alertname: RobustnnStale, eval_time: 1m}
      - alertname: RobustnnStale
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: "bad cannot reach the database, so its writes fail and its answers are stale."}

  - name: a shard that keeps failing, but not one that restarted
    interval: 1m
    input_series:
      - {series: 'robustnn_shard_failures_total{instance="bad", shard="1"}', values: 0+20x10}
      - {series: 'robustnn_shard_failures_total{instance="bad", shard="2"}', values: 0x6 30x4}
    alert_rule_test:
      - {alertname: RobustnnShardFailures, eval_time: 4m}
      - alertname: RobustnnShardFailures
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, shard: "1"}
            exp_annotations: {summary: bad keeps failing to get answers from shard 1.}
