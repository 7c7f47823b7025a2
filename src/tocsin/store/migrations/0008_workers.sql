-- When each worker was last known to serve each behavior and entity. An empty entity stands for any.
CREATE TABLE workers (
    behavior_id text COLLATE "C" NOT NULL,
    entity_id text COLLATE "C" NOT NULL,
    worker_id text COLLATE "C" NOT NULL,
    principal text COLLATE "C" NOT NULL,
    seen_time timestamptz NOT NULL,
    -- Four names of the longest kind would not fit into an index entry.
    row_key uuid PRIMARY KEY
) WITH (fillfactor = 50);
CREATE INDEX workers_by_work ON workers (behavior_id, entity_id);
CREATE INDEX workers_by_name ON workers (worker_id, principal);

-- A worker finds the runs of its own entity without passing over those of the others.
ALTER TABLE agendas ADD wait_entity_id text COLLATE "C";
UPDATE agendas SET wait_entity_id = entity_id FROM schedules
WHERE wait_cause IS NOT NULL AND schedules.schedule_id = agendas.schedule_id;
CREATE INDEX agendas_waiting_by_entity
    ON agendas (wait_behavior_id, wait_entity_id, wait_cause, wait_since)
    WHERE wait_cause IS NOT NULL AND wait_entity_id <> '';

-- An empty entity stands for any. The key holds its hash, for the same reason as above.
ALTER TABLE behavior_grants
    ADD level text NOT NULL DEFAULT 'INVOKE',
    ADD entity_id text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT behavior_grants_pkey;
CREATE UNIQUE INDEX behavior_grants_key
    ON behavior_grants (principal, behavior_id, level, hashtextextended(entity_id, 0));
-- Logical replication refuses to delete from a table that has neither this nor a primary key.
ALTER TABLE behavior_grants REPLICA IDENTITY FULL;
