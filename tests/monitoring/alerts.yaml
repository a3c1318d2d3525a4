# For promtool. test_alerts.py puts the PrometheusRule's spec beside it as rules.yaml.
rule_files: [rules.yaml]
tests:
  - name: every replica vanishes
    interval: 1m
    input_series:
      - series: multidispatch_leader{job="multidispatch"}
        values: 1x9 stale
    alert_rule_test:
      - {alertname: MultidispatchDown, eval_time: 12m, exp_alerts: []}
      - alertname: MultidispatchDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: multidispatch}
            exp_annotations:
              summary: No replica of multidispatch can be scraped.

  - name: a failover is quiet, and a fleet without a leader is not
    interval: 1m
    input_series:
      - series: multidispatch_leader{pod="a"}
        values: 1x4 0x30
      - series: multidispatch_leader{pod="b"}
        values: 0x5 1x9 0x20
    alert_rule_test:
      - {alertname: MultidispatchNoLeader, eval_time: 12m, exp_alerts: []}
      - alertname: MultidispatchNoLeader
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica is dispatching.

  - name: Kueue answers one of two checks
    interval: 1m
    input_series:
      - series: multidispatch_check_contested{check="a"}
        values: 1x9
      - series: multidispatch_check_contested{check="b"}
        values: 0x9
    alert_rule_test:
      - {alertname: MultidispatchCheckContested, eval_time: 4m, exp_alerts: []}
      - alertname: MultidispatchCheckContested
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, check: a}
            exp_annotations:
              summary: Kueue's built-in MultiKueue answers a too, so multidispatch stands back.

  - name: one worker stays down through a failover, and then the other goes
    interval: 1m
    input_series:
      - series: multidispatch_worker_up{cluster="a",pod="old"}
        values: 0x2 stale
      - series: multidispatch_worker_up{cluster="a",pod="new"}
        values: _x3 0x20
      - series: multidispatch_worker_up{cluster="b"}
        values: 1x9 0x10
    alert_rule_test:
      - {alertname: MultidispatchWorkerDown, eval_time: 4m, exp_alerts: []}
      - alertname: MultidispatchWorkerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a}
            exp_annotations:
              summary: Worker a cannot be reached.
      - {alertname: MultidispatchAllWorkersDown, eval_time: 9m, exp_alerts: []}
      - alertname: MultidispatchAllWorkersDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No worker can be reached.

  - name: one credential has a day left, and one a month
    interval: 1m
    input_series:
      - series: multidispatch_credential_expiry_timestamp_seconds{cluster="a"}
        values: 86400x20
      - series: multidispatch_credential_expiry_timestamp_seconds{cluster="b"}
        values: 2592000x20
    alert_rule_test:
      - alertname: MultidispatchCredentialExpiring
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a}
            exp_annotations:
              summary: The credentials for a expire within a week, or have expired.

  - name: lost jobs stay, while stopping jobs stop
    interval: 1m
    input_series:
      - series: multidispatch_jobs{cluster="a",state="lost"}
        values: 2x40
      - series: multidispatch_jobs{cluster="a",state="running"}
        values: 9x40
      - series: multidispatch_jobs{cluster="b",state="stopping"}
        values: 2x9 0x30
    alert_rule_test:
      - {alertname: MultidispatchJobsStuck, eval_time: 29m, exp_alerts: []}
      - alertname: MultidispatchJobsStuck
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a, state: lost}
            exp_annotations:
              summary: Jobs on a have been lost for half an hour.

  - name: refusals count, and evictions do not
    interval: 1m
    input_series:
      - series: multidispatch_retries_total{cluster="a",reason="Refused"}
        values: 0+1x30
      - series: multidispatch_retries_total{cluster="a",reason="EvictedOnWorker"}
        values: 0+9x30
    alert_rule_test:
      - {alertname: MultidispatchJobsRetrying, eval_time: 10m, exp_alerts: []}
      - alertname: MultidispatchJobsRetrying
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a, reason: Refused}
            exp_annotations:
              summary: Attempts on a keep ending as Refused.

  - name: server errors count, and conflicts do not
    interval: 1m
    input_series:
      - series: multidispatch_api_requests_total{cluster="a",code="200"}
        values: 0+8x20
      - series: multidispatch_api_requests_total{cluster="a",code="503"}
        values: 0+2x20
      - series: multidispatch_api_requests_total{cluster="b",code="409"}
        values: 0+9x20
    alert_rule_test:
      - alertname: MultidispatchApiErrors
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a}
            exp_annotations:
              summary: Over a tenth of the requests to a fail.

  - name: one installation lags, and one keeps up
    interval: 1m
    input_series:
      - series: multidispatch_status_lag_seconds_bucket{namespace="slow",le="10.0"}
        values: 0+1x20
      - series: multidispatch_status_lag_seconds_bucket{namespace="slow",le="30.0"}
        values: 0+9x20
      - series: multidispatch_status_lag_seconds_bucket{namespace="slow",le="+Inf"}
        values: 0+9x20
      - series: multidispatch_status_lag_seconds_bucket{namespace="quick",le="10.0"}
        values: 0+9x20
      - series: multidispatch_status_lag_seconds_bucket{namespace="quick",le="+Inf"}
        values: 0+9x20
    alert_rule_test:
      - alertname: MultidispatchStatusLagging
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: slow}
            exp_annotations:
              summary: Job statuses take over 10 seconds to reach the manager.

  - name: a backlog stays, while a burst drains
    interval: 1m
    input_series:
      - series: multidispatch_queue_depth{cluster="a"}
        values: 900x20
      - series: multidispatch_queue_depth{cluster="manager"}
        values: 60000x4 0x15
    alert_rule_test:
      - alertname: MultidispatchBacklog
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a}
            exp_annotations:
              summary: Work for a is piling up.

  - name: orphans are held
    interval: 1m
    input_series:
      - series: multidispatch_gc_held_jobs
        values: 0x4 12x10
    alert_rule_test:
      - {alertname: MultidispatchOrphansHeld, eval_time: 4m, exp_alerts: []}
      - alertname: MultidispatchOrphansHeld
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Jobs on workers have lost their originals, and wait for an admin's decision.
