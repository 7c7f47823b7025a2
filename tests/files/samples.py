EVERY_FIELD = """\
behaviors:
  - behavior_id: sauvegarde
    grpc: {address: "127.0.0.1:9", batch: true, tls: {}}
    secret: {env: BACKUP_SECRET}
    timeout: 1h30m
    max_concurrency: 2
    max_starts_per_second: 0.5
    requires_entity: true
    retry_policy:
      backoff: EXPONENTIAL
      max_retries: 0
      retry_delay: 1.5s
      factor: 3
      max_retry_delay: 10m
      after_retries: DEACTIVATE
  - behavior_id: hook
    webhook:
      url: https://ops:***@127.0.0.1:9/hook
      password: {env: HOOK_PASSWORD}
      format: VCF
      tls: {server_name: hook.example.com}
    secret: {env: HOOK_SECRET}
    manual_only: true
schedules:
  - schedule_id: nightly
    display_name: Café crème
    labels: {team: ops, version: "1.10"}
    cron: 0 0 2 * * *
    time_zone: Europe/Paris
    behavior_id: sauvegarde
    entity_id: db-1
    arguments: {keep: 7, ratio: 0.25, at: "12:30", flags: [true, null, "no"], more: {}}
    max_delay: 2h
    catch_up: ALL
    overlap: QUEUE
    start_time: "2080-01-01T00:00:00Z"
    end_time: "2090-01-01T00:00:00.500Z"
    max_runs: 100
    jitter: 5m
    exclusions:
      - {first_date: "2080-12-24", last_date: "2080-12-26"}
  - {schedule_id: often, every: 10m, behavior_id: sauvegarde, entity_id: x, state: DEACTIVATED}
  - {schedule_id: once, at: "2080-01-01T00:00:00Z", behavior_id: sauvegarde, entity_id: x}
"""
SECRETS = {
    "BACKUP_SECRET": "s3cret-one",
    "HOOK_SECRET": "s3cret-two",
    "HOOK_PASSWORD": "s3cret/@\\1",
}
SECRET_KEY = "A" * 43 + "="
