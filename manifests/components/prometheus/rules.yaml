apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: multidispatch
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/component: metrics
spec:
  # Every rule aggregates the Pod away, so that a change of leader does not restart its clock.
  groups:
    - name: multidispatch
      rules:
        - alert: MultidispatchDown
          expr: absent(multidispatch_leader{job="multidispatch"})
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of multidispatch can be scraped.
        - alert: MultidispatchNoLeader
          expr: max by (namespace) (multidispatch_leader) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica is dispatching.
        - alert: MultidispatchCheckContested
          expr: max by (namespace, check) (multidispatch_check_contested) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Kueue's built-in MultiKueue answers {{ $labels.check }} too, so multidispatch stands back.
        - alert: MultidispatchAllWorkersDown
          expr: max by (namespace) (multidispatch_worker_up) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No worker can be reached.
        - alert: MultidispatchWorkerDown
          expr: max by (namespace, cluster) (multidispatch_worker_up) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Worker {{ $labels.cluster }} cannot be reached.
        - alert: MultidispatchCredentialExpiring
          expr: min by (namespace, cluster) (multidispatch_credential_expiry_timestamp_seconds) - time() < 7 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The credentials for {{ $labels.cluster }} expire within a week, or have expired.
        - alert: MultidispatchJobsStuck
          expr: max by (namespace, cluster, state) (multidispatch_jobs{state=~"stopping|lost"}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Jobs on {{ $labels.cluster }} have been {{ $labels.state }} for half an hour.
        - alert: MultidispatchJobsRetrying
          # Evictions and drains are ordinary, so they do not count.
          expr: |
            sum by (namespace, cluster, reason) (
              increase(multidispatch_retries_total{reason=~"Refused|NotStarted|DeletedOnWorker"}[15m])
            ) > 5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Attempts on {{ $labels.cluster }} keep ending as {{ $labels.reason }}.
        - alert: MultidispatchApiErrors
          # 404 and 409 are ordinary answers to a controller.
          expr: |
            sum by (namespace, cluster) (rate(multidispatch_api_requests_total{code=~"error|401|429|5.."}[5m]))
              / sum by (namespace, cluster) (rate(multidispatch_api_requests_total[5m])) > 0.1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Over a tenth of the requests to {{ $labels.cluster }} fail.
        - alert: MultidispatchStatusLagging
          expr: |
            histogram_quantile(0.9, sum by (namespace, le) (rate(multidispatch_status_lag_seconds_bucket[5m]))) > 10
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Job statuses take over 10 seconds to reach the manager.
        - alert: MultidispatchBacklog
          expr: max by (namespace, cluster) (multidispatch_queue_depth) > 500
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Work for {{ $labels.cluster }} is piling up.
        - alert: MultidispatchOrphansHeld
          expr: max by (namespace) (multidispatch_gc_held_jobs) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Jobs on workers have lost their originals, and wait for an admin's decision.
