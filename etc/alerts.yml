# Prometheus alert rules for a scrape job named tarn. docs/monitoring.md says what to do about each.
groups:
  - name: tarn
    rules:
      - alert: TarnDown
        expr: up{job="tarn"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Tarn at {{ $labels.instance }} does not answer"}
      - alert: TarnDatabaseDown
        expr: tarn_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Tarn at {{ $labels.instance }} cannot read the catalog of {{ $labels.lake }}"}
      - alert: TarnCommitUnknown
        expr: increase(tarn_commits_total{outcome="unknown"}[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: "A commit to {{ $labels.lake }} ended with an unknown outcome"}
      - alert: TarnFailingRequests
        expr: >
          sum by (instance) (rate(tarn_requests_total{status="5xx"}[5m]))
          / sum by (instance) (rate(tarn_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Over 1% of the requests to {{ $labels.instance }} fail"}
      - alert: TarnCommitsWaiting
        expr: histogram_quantile(0.99, rate(tarn_commit_queue_wait_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Commits to {{ $labels.lake }} wait over a second for their turn"}
      - alert: TarnWorkersBusy
        expr: min_over_time(tarn_pool_waiting_jobs[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Every worker of {{ $labels.instance }} has been busy for minutes"}
