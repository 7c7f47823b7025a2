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
        expr: tocsin_problem{cause=~"database_.+"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to PostgreSQL: {{ $labels.cause }}."
          description: It starts nothing until it can, and then resumes unaided. Do not restart it.

      - alert: TocsinDispatchStuck
        expr: tocsin_problem{cause="dispatch_stuck"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} starts no runs: its rounds of dispatch fail or hang."
          description: "`tocsin status` at that replica has the error."

      - alert: TocsinReplicaOutdated
        expr: tocsin_problem{cause="replica_outdated"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} starts no runs: a newer Tocsin has migrated the schema."
          description: Replace it with the newer version.

      - alert: TocsinNoReplicaReady
        # It catches what the rules above miss, such as causes that alternate.
        expr: max by (job) (tocsin_ready) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica can start runs.
          description: "`tocsin status` and the metric tocsin_problem name the cause."

      - alert: TocsinFollowerStuck
        expr: max by (job) (tocsin_problem{cause="follower_stuck"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Tocsin's own alerts, or its chains, are held up by an error.
          description: "`tocsin status` says which, and the log has the error."

      - alert: TocsinStatementRefused
        expr: tocsin_problem{cause="statement_refused"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "PostgreSQL keeps refusing a statement of {{ $labels.instance }}."
          description: "Outcomes may be going unrecorded. `tocsin status` there has the error."

      - alert: TocsinClockStepped
        expr: max by (job) (tocsin_problem{cause="clock_stepped"}) == 1
        labels: {severity: warning}
        annotations:
          summary: The database's clock has stepped.
          description: "Schedules follow it, so check that it is right. `tocsin status` has the step."

      - alert: TocsinRunsOutdated
        # After an outage a replica skips runs before it is first scraped, which `increase` misses.
        expr: |
          sum by (job) (increase(tocsin_executions_total{reason=~"outdated|window_closed"}[15m])) > 0
          or sum by (job) (
            tocsin_executions_total{reason=~"outdated|window_closed"} unless
            tocsin_executions_total{reason=~"outdated|window_closed"} offset 15m
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: Runs were dropped because they could not start within max_delay or their window.
          description: "`tocsin execution list --state skipped` names them."

      - alert: TocsinExecutorUnreachable
        expr: max by (job, behavior_id) (tocsin_executor_reachable) == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: The executor or a worker of {{ $labels.behavior_id }} is out of reach.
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
          description: "`tocsin schedule list --needs-attention` shows each one's error."

      - alert: TocsinAlertsUndelivered
        expr: max by (job) (tocsin_undelivered_alerts) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Alerts whose notifications do not arrive: {{ $value }}."
          description: "Nobody hears of failures through them. `tocsin status` has each one's error."

      - alert: TocsinDispatchHeld
        expr: max by (job) (tocsin_dispatch_held) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Dispatch is on hold, so no scheduled run starts.
          description: "`tocsin forecast` says what `tocsin release` would run and skip."
