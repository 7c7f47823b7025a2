# Prometheus alert rules. The waits leave time to act before the default max_delay, 1,000 s, has
# made runs stale. Give each installation a `job` of its own.
groups:
  - name: tocsin
    rules:
      - alert: TocsinDown
        expr: absent(tocsin_database_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Tocsin replica answers.
          description: Nothing may be running. Check the replicas, and the token that scrapes them.

      - alert: TocsinDatabaseDown
        expr: tocsin_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach PostgreSQL."
          description: It starts nothing until it can, and then resumes unaided. Do not restart it.

      - alert: TocsinRunsOutdated
        # After an outage a replica skips runs before it is first scraped, which `increase` misses.
        expr: |
          sum by (job) (increase(tocsin_executions_total{reason="outdated"}[15m])) > 0
          or sum by (job) (
            tocsin_executions_total{reason="outdated"} unless
            tocsin_executions_total{reason="outdated"} offset 15m
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: Runs were dropped because they could not start within max_delay.
          description: "`tocsin execution list --state skipped` names them."

      - alert: TocsinExecutorUnreachable
        expr: max by (job, behavior_id) (tocsin_executor_reachable) == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: No replica can connect to the executor of {{ $labels.behavior_id }}.
          description: Its runs wait, at no cost in retries, until max_delay has passed.

      - alert: TocsinRunsWaiting
        expr: |
          max by (job) (tocsin_oldest_waiting_seconds) > 300
          unless max by (job) (tocsin_dispatch_held) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A run has waited {{ $value | humanizeDuration }} to start.
          description: "`tocsin status` says what it waits for."

      - alert: TocsinStartsLate
        expr: |
          histogram_quantile(
            0.9, sum by (job, le) (rate(tocsin_start_lateness_seconds_bucket[5m]))
          ) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A tenth of runs start more than {{ $value | humanizeDuration }} late.
          description: Look for a behavior at its limit, or busy replicas or a busy database.

      - alert: TocsinSchedulesFailing
        expr: max by (job) (tocsin_failing_schedules) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Schedules whose last attempt failed: {{ $value }}."
          description: "`tocsin schedule list --failing` shows each one's error."

      - alert: TocsinDispatchHeld
        expr: max by (job) (tocsin_dispatch_held) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Dispatch is on hold, so no scheduled run starts.
          description: "`tocsin forecast` says what `tocsin release` would run and skip."
