-- A run passes through three tables: it is a schedule's future in `agendas`, moves to
-- `open_executions` when it starts, and to `ended_executions` when it is final. So the rows that
-- dispatch rewrites are few and narrow, and history is only ever appended to.
--
-- An execution's id is a version 7 UUID stamped with its due time, so every index that ends in
-- it is also in order of due time. Ids are compared as bytes, whatever the database's locale.

CREATE TABLE cluster (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Ties a watcher's cursor to this database.
    cluster_id text NOT NULL DEFAULT left(gen_random_uuid()::text, 8),
    -- Signs attempt tokens.
    signing_key bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()),
    hold_time timestamptz,
    held_by text NOT NULL DEFAULT '',
    hold_note text NOT NULL DEFAULT '',
    -- Retention has looked at every execution that ended up to here.
    retention_time timestamptz NOT NULL DEFAULT 'epoch'
);
INSERT INTO cluster DEFAULT VALUES;

CREATE TABLE behaviors (
    behavior_id text COLLATE "C" PRIMARY KEY,
    definition json NOT NULL,
    sealed_secrets bytea,
    create_time timestamptz NOT NULL,
    update_time timestamptz NOT NULL,
    -- Kept only under max_starts_per_second.
    recent_starts json NOT NULL DEFAULT '[]'
);

-- What runs change. Its row is the lock for all that belongs to the schedule, and it has room
-- for exactly one future.
CREATE TABLE agendas (
    schedule_id text COLLATE "C" PRIMARY KEY,
    anchor timestamptz NOT NULL,
    future_id uuid,
    future_due_time timestamptz,
    future_planned_time timestamptz,
    future_detail text,
    state text NOT NULL,
    deactivated_by text NOT NULL DEFAULT '',
    run_count bigint NOT NULL DEFAULT 0,
    retry_counter integer NOT NULL DEFAULT 0,
    retries_spent boolean NOT NULL DEFAULT false,
    last_error text NOT NULL DEFAULT '',
    last_execution_id uuid,
    last_execution_time timestamptz,
    last_execution_status text,
    wake_time timestamptz,
    wait_cause text COLLATE "C",
    wait_since timestamptz,
    wait_behavior_id text COLLATE "C",
    CONSTRAINT a_future_is_never_forgotten CHECK (future_id IS NULL OR wake_time IS NOT NULL),
    CONSTRAINT a_stopped_schedule_has_no_future
        CHECK (future_id IS NULL OR state IN ('ACTIVE', 'RETRY'))
) WITH (
    fillfactor = 50,
    autovacuum_vacuum_scale_factor = 0.02,
    autovacuum_vacuum_threshold = 10000,
    vacuum_truncate = false
);
CREATE INDEX agendas_by_wake_time ON agendas (wake_time) WHERE wake_time IS NOT NULL;
CREATE INDEX agendas_by_future ON agendas (future_id) WHERE future_id IS NOT NULL;
CREATE INDEX agendas_waiting ON agendas (wait_behavior_id, wait_cause, wait_since)
    WHERE wait_cause IS NOT NULL;
CREATE INDEX agendas_not_active ON agendas (state, schedule_id) WHERE state <> 'ACTIVE';
CREATE INDEX agendas_failing ON agendas (schedule_id) WHERE last_error <> '';

-- Lets an index find any part of a text, with no extension.
CREATE FUNCTION trigrams(text) RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE COST 1000
RETURN ARRAY(SELECT substr($1, place, 3) FROM generate_series(1, length($1) - 2) AS place);

-- What edits change. A deleted schedule keeps its rows until its history has expired.
CREATE TABLE schedules (
    schedule_id text COLLATE "C" PRIMARY KEY REFERENCES agendas ON DELETE CASCADE,
    behavior_id text COLLATE "C" NOT NULL,
    entity_id text COLLATE "C" NOT NULL,
    -- Text, since jsonb cannot hold NUL, and since its size is known without reading it.
    arguments text NOT NULL CHECK (json_typeof(arguments::json) = 'object'),
    rules json NOT NULL,
    display_name text NOT NULL,
    labels jsonb NOT NULL,
    etag text NOT NULL,
    create_time timestamptz NOT NULL,
    update_time timestamptz NOT NULL,
    updated_by text NOT NULL,
    delete_time timestamptz,
    -- The id and display name, case-folded by Tocsin, since not every database's locale can.
    search_text text COLLATE "C" NOT NULL
);
CREATE INDEX schedules_by_behavior ON schedules (behavior_id, schedule_id);
CREATE INDEX schedules_by_entity ON schedules (entity_id, schedule_id) WHERE entity_id <> '';
CREATE INDEX schedules_by_label ON schedules USING gin (labels jsonb_path_ops);
CREATE INDEX schedules_by_text ON schedules USING gin (trigrams(search_text));
CREATE INDEX schedules_deleted ON schedules (delete_time) WHERE delete_time IS NOT NULL;

-- Each time that a schedule was created, deactivated, reactivated or deleted.
CREATE TABLE transitions (
    schedule_id text COLLATE "C" NOT NULL REFERENCES agendas ON DELETE CASCADE,
    time timestamptz NOT NULL,
    state text NOT NULL,
    principal text NOT NULL
);
CREATE INDEX transitions_by_schedule ON transitions (schedule_id, time);

CREATE TABLE open_executions (
    execution_id uuid PRIMARY KEY,
    schedule_id text COLLATE "C" NOT NULL,
    behavior_id text COLLATE "C" NOT NULL,
    entity_id text COLLATE "C" NOT NULL,
    due_time timestamptz NOT NULL,
    planned_time timestamptz NOT NULL,
    detail text NOT NULL,
    state text NOT NULL,
    trigger text NOT NULL,
    started_by text NOT NULL,
    attempts text NOT NULL,
    rerun boolean NOT NULL,
    disowned text,
    lease_end timestamptz,
    deadline timestamptz,
    -- The number of its latest attempt, which renewals and heartbeats must name.
    attempt integer NOT NULL,
    CONSTRAINT a_running_attempt_has_a_lease CHECK (state <> 'RUNNING' OR lease_end IS NOT NULL)
) WITH (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 2000,
    vacuum_truncate = false
);
CREATE INDEX open_executions_by_schedule ON open_executions (schedule_id);
CREATE INDEX open_executions_running ON open_executions (behavior_id) WHERE state = 'RUNNING';

-- The primary key also means that an execution ends only once.
CREATE TABLE ended_executions (
    execution_id uuid PRIMARY KEY,
    schedule_id text COLLATE "C" NOT NULL,
    behavior_id text COLLATE "C" NOT NULL,
    entity_id text COLLATE "C" NOT NULL,
    due_time timestamptz NOT NULL,
    planned_time timestamptz NOT NULL,
    detail text NOT NULL,
    state text NOT NULL,
    trigger text NOT NULL,
    started_by text NOT NULL,
    attempts text NOT NULL,
    reason text,
    covers_until timestamptz,
    result text,
    end_time timestamptz NOT NULL,
    lateness interval
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX ended_by_schedule ON ended_executions (schedule_id, execution_id);
CREATE INDEX ended_by_behavior ON ended_executions (behavior_id, execution_id);
CREATE INDEX ended_by_entity ON ended_executions (entity_id, execution_id) WHERE entity_id <> '';
CREATE INDEX ended_by_state ON ended_executions (state, execution_id) WHERE state <> 'SUCCEEDED';
CREATE INDEX ended_by_reason ON ended_executions (reason, execution_id) WHERE reason IS NOT NULL;
CREATE INDEX ended_by_end_time ON ended_executions (end_time);

-- The events of one transaction, as a JSON array. Positions have no gaps and follow commit order.
CREATE TABLE event_batches (
    batch_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    position bigint UNIQUE,
    time timestamptz NOT NULL,
    events text NOT NULL
);

DO $$ BEGIN
    ALTER TABLE event_batches ALTER events SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;

CREATE TABLE event_counter (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    position bigint NOT NULL DEFAULT 0
);
INSERT INTO event_counter DEFAULT VALUES;

CREATE FUNCTION take_event_position() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off AS $$
BEGIN
    WITH taken AS (UPDATE event_counter SET position = position + 1 WHERE only_row RETURNING position)
    UPDATE event_batches SET position = taken.position FROM taken WHERE batch_id = NEW.batch_id;
    RETURN NULL;
END $$;

-- Deferred, so the counter is locked only inside COMMIT, where a frozen replica cannot hold it.
CREATE CONSTRAINT TRIGGER take_event_position AFTER INSERT ON event_batches
    DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION take_event_position();

-- What each request_id has made. The key is a hash that also covers the caller and the target.
CREATE TABLE requests (
    request_key bytea PRIMARY KEY,
    made_id text NOT NULL,
    time timestamptz NOT NULL
);
CREATE INDEX requests_by_time ON requests (time);

CREATE TABLE tokens (
    token_id text COLLATE "C" PRIMARY KEY,
    principal text NOT NULL,
    create_time timestamptz NOT NULL,
    expire_time timestamptz,
    token_hash bytea NOT NULL UNIQUE
);

CREATE TABLE schedule_grants (
    principal text COLLATE "C" NOT NULL,
    schedule_id text COLLATE "C" NOT NULL REFERENCES agendas ON DELETE CASCADE,
    level text NOT NULL,
    PRIMARY KEY (principal, schedule_id)
);
CREATE INDEX schedule_grants_by_schedule ON schedule_grants (schedule_id);

-- Each is a grant of INVOKE.
CREATE TABLE behavior_grants (
    principal text COLLATE "C" NOT NULL,
    behavior_id text COLLATE "C" NOT NULL REFERENCES behaviors ON DELETE CASCADE,
    PRIMARY KEY (principal, behavior_id)
);
