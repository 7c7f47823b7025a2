# For `promtool test rules`. Each case gives a sample a minute, and every alert that then fires.
rule_files: [../../deploy/alerts.yaml]
tests:
  - name: a healthy installation, long after it dropped some runs
    interval: 1m
    input_series:
      - {series: tocsin_database_up, values: 1x30}
      - {series: 'tocsin_ready{instance="1"}', values: 0x30}
      - {series: 'tocsin_ready{instance="2"}', values: 1x30}
      - {series: 'tocsin_problem{cause="replica_stopping"}', values: 1x30}
      - {series: 'tocsin_problem{cause="database_full"}', values: 0x30}
      - {series: 'tocsin_executions_total{reason="outdated"}', values: 7x30}
      - {series: 'tocsin_executor_reachable{behavior_id="b",instance="1"}', values: 0x30}
      - {series: 'tocsin_executor_reachable{behavior_id="b",instance="2"}', values: 1x30}
      - {series: 'tocsin_start_lateness_seconds_bucket{le="1"}', values: 0+60x30}
      - {series: 'tocsin_start_lateness_seconds_bucket{le="+Inf"}', values: 0+60x30}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 30m}

  - name: no replica is scraped
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{labels: '{alertname="TocsinDown"}', value: 1}]

  - name: a new replica dropped runs before its first scrape
    interval: 1m
    input_series:
      - {series: tocsin_database_up, values: _x20 1x10}
      - {series: 'tocsin_executions_total{reason="outdated"}', values: _x20 7x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples: [{labels: '{alertname="TocsinRunsOutdated"}', value: 1}]

  - name: runs that wait for a hold raise one alert
    interval: 1m
    input_series:
      - {series: tocsin_database_up, values: 1x15}
      - {series: tocsin_dispatch_held, values: 1x15}
      - {series: tocsin_oldest_waiting_seconds, values: 0+60x15}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="TocsinDispatchHeld"}', value: 1}]

  - name: everything else goes wrong
    interval: 1m
    input_series:
      - {series: tocsin_database_up, values: 0x30}
      - {series: tocsin_ready, values: 0x30}
      - {series: 'tocsin_problem{cause="database_read_only"}', values: 1x30}
      - {series: 'tocsin_problem{cause="dispatch_stuck"}', values: 1x30}
      - {series: 'tocsin_problem{cause="replica_outdated"}', values: 1x30}
      - {series: 'tocsin_problem{cause="clock_stepped"}', values: 1x30}
      - {series: 'tocsin_problem{cause="statement_refused"}', values: 1x30}
      - {series: 'tocsin_problem{cause="follower_stuck"}', values: 1x30}
      - {series: 'tocsin_executions_total{reason="outdated"}', values: 0+1x30}
      - {series: 'tocsin_executor_reachable{behavior_id="b"}', values: 0x30}
      - {series: tocsin_dispatch_held, values: 0x30}
      - {series: tocsin_oldest_waiting_seconds, values: 0+60x30}
      - {series: tocsin_failing_schedules, values: 2x30}
      - {series: tocsin_undelivered_alerts, values: 1x30}
      - {series: 'tocsin_start_lateness_seconds_bucket{le="1"}', values: 0x30}
      - {series: 'tocsin_start_lateness_seconds_bucket{le="60"}', values: 0+60x30}
      - {series: 'tocsin_start_lateness_seconds_bucket{le="+Inf"}', values: 0+60x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="TocsinDatabaseDown"}', value: 1}
          - {labels: '{alertname="TocsinDispatchStuck"}', value: 1}
          - {labels: '{alertname="TocsinReplicaOutdated"}', value: 1}
          - {labels: '{alertname="TocsinNoReplicaReady"}', value: 1}
          - {labels: '{alertname="TocsinClockStepped"}', value: 1}
          - {labels: '{alertname="TocsinStatementRefused"}', value: 1}
          - {labels: '{alertname="TocsinFollowerStuck"}', value: 1}
          - {labels: '{alertname="TocsinRunsOutdated"}', value: 1}
          - {labels: '{alertname="TocsinExecutorUnreachable"}', value: 1}
          - {labels: '{alertname="TocsinRunsWaiting"}', value: 1}
          - {labels: '{alertname="TocsinStartsLate"}', value: 1}
          - {labels: '{alertname="TocsinAlertsUndelivered"}', value: 1}
          - {labels: '{alertname="TocsinSchedulesFailing"}', value: 1}
