# Prometheus alert rules for a scrape job named tarn. docs/operators/monitoring.md says what to do about each.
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
      - alert: TarnJobsFailing
        expr: increase(tarn_jobs_total{state="failed"}[30m]) > 0
        labels: {severity: warning}
        annotations: {summary: "A {{ $labels.type }} job of {{ $labels.lake }} has failed"}
      - alert: TarnBacklogGrowing
        # Each flush or compaction brings the backlog down again, so what counts is its lowest point.
        expr: >
          max by (job, lake, kind) (min_over_time(tarn_maintenance_backlog[30m])) > 10000
          and max by (job, lake, kind) (min_over_time(tarn_maintenance_backlog[30m]))
          > 1.1 * max by (job, lake, kind) (min_over_time(tarn_maintenance_backlog[30m] offset 2h))
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.kind }} of {{ $labels.lake }} pile up faster than jobs take them"}
      - alert: TarnNoMaintenanceLeader
        expr: max by (job, lake) (tarn_maintenance_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "No replica runs the jobs of {{ $labels.lake }}"}
      - alert: TarnConsumerBehind
        expr: max by (job, lake) (tarn_consumer_lag_seconds) > 86400
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "A consumer of {{ $labels.lake }} is over a day behind, and holds back expiry"}
