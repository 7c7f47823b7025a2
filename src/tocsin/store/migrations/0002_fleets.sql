-- Adds what fleets and teams need, converts what the first release stored, and then keeps a
-- replica of that release from acting on rules that it does not know.

------------------------------------------------------------------------------------------------
-- New columns
------------------------------------------------------------------------------------------------

ALTER TABLE cluster ADD transition_retention_time timestamptz NOT NULL DEFAULT 'epoch';

-- A confined behavior may be connected only to its namespace's allowed_hosts.
ALTER TABLE behaviors ADD confined boolean NOT NULL DEFAULT false;

ALTER TABLE agendas
    ADD future_wait_cause text,
    -- A JSON array of spans, each [first, last], of due times ahead that already have a record.
    ADD spent text NOT NULL DEFAULT '[]',
    -- How far the clock had come, if it stepped back while due times were still undecided.
    ADD overdue_until timestamptz,
    ADD error_cause text,
    -- It has no index, which would make the recording of every outcome write to all the others.
    ADD last_success_time timestamptz,
    -- When it last became ACTIVE or RETRY.
    ADD active_time timestamptz,
    ADD finish_time timestamptz,
    ADD self_delete_time timestamptz,
    ADD wait_entity_id text COLLATE "C",
    -- A held schedule is in its hold's queue, whose name stands in wait_behavior_id. That name has
    -- a space, so it is no behavior's.
    ADD wait_hold text,
    ADD wait_lock text COLLATE "C",
    -- No fewer than the agenda has rows in open_executions, or null if that is not known. A search
    -- for those rows can stop at this many, and so need not pass the dead ones that a snapshot keeps.
    ADD most_open integer DEFAULT 0;

ALTER TABLE schedules ADD revision bigint NOT NULL DEFAULT 1;

ALTER TABLE open_executions
    ADD origin text DEFAULT 'DUE_TIME',
    -- They take the place of its schedule's arguments.
    ADD arguments text,
    ADD parent_execution_id uuid,
    ADD parent_result text,
    ADD wait_cause text,
    ADD alive_time timestamptz,
    -- A lock has no row of its own. It is held by the running attempt that names it.
    ADD lock text COLLATE "C" NOT NULL DEFAULT '',
    ALTER rerun SET DEFAULT false;

ALTER TABLE ended_executions
    ADD origin text DEFAULT 'DUE_TIME',
    ADD arguments text,
    ADD parent_execution_id uuid,
    -- How many due times a record stands for. It is 1 also where a span is older than this column.
    ADD due_count bigint NOT NULL DEFAULT 1;

ALTER TABLE event_batches
    -- A JSON array of what happened to schedules, after the batch's other events.
    ADD schedule_events text,
    -- The states among its events, so that a follower can pass it unread. Null if not known.
    ADD states text[];

ALTER TABLE behavior_grants
    ADD level text NOT NULL DEFAULT 'INVOKE',
    -- An empty entity stands for any.
    ADD entity_id text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT behavior_grants_pkey,
    -- Logical replication refuses to delete from a table that has neither this nor a primary key.
    REPLICA IDENTITY FULL;

------------------------------------------------------------------------------------------------
-- The ids of agendas: unique at a cost that does not grow while a snapshot is held
------------------------------------------------------------------------------------------------

-- Keeps the ids of agendas unique. A unique index on agendas would check each new version of a row
-- against all the old ones, and while a backup holds a snapshot, every run adds to those.
CREATE TABLE schedule_ids (schedule_id text COLLATE "C" PRIMARY KEY);
INSERT INTO schedule_ids SELECT schedule_id FROM agendas;

-- An agenda whose id is taken is not inserted, as under ON CONFLICT DO NOTHING.
CREATE FUNCTION take_schedule_id() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO schedule_ids VALUES (NEW.schedule_id) ON CONFLICT DO NOTHING;
    RETURN CASE WHEN FOUND THEN NEW END;
END $$;
CREATE TRIGGER take_schedule_id BEFORE INSERT ON agendas FOR EACH ROW
    EXECUTE FUNCTION take_schedule_id();

CREATE FUNCTION free_schedule_id() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM schedule_ids WHERE schedule_id = OLD.schedule_id;
    RETURN NULL;
END $$;
CREATE TRIGGER free_schedule_id AFTER DELETE ON agendas FOR EACH ROW
    EXECUTE FUNCTION free_schedule_id();

ALTER TABLE agendas
    DROP CONSTRAINT agendas_pkey CASCADE,
    ALTER schedule_id SET (n_distinct = -1),
    REPLICA IDENTITY FULL;
ALTER TABLE schedules ADD FOREIGN KEY (schedule_id) REFERENCES schedule_ids ON DELETE CASCADE;
ALTER TABLE transitions ADD FOREIGN KEY (schedule_id) REFERENCES schedule_ids ON DELETE CASCADE;
ALTER TABLE schedule_grants ADD FOREIGN KEY (schedule_id) REFERENCES schedule_ids ON DELETE CASCADE;
-- Read backwards, it has a row's newest version first. Merged entries would have the oldest first.
CREATE INDEX agendas_by_id ON agendas (schedule_id, last_execution_time NULLS FIRST)
    WITH (deduplicate_items = off);

------------------------------------------------------------------------------------------------
-- The database's clock: what replicas agree on, so that a step of it does no harm
------------------------------------------------------------------------------------------------

CREATE TABLE clock (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Running replicas renew it every few seconds.
    latest_time timestamptz NOT NULL,
    -- The sum of all steps. The times of open executions have been moved by each.
    stepped interval NOT NULL DEFAULT '0'
);
INSERT INTO clock (latest_time)
SELECT least(now(), (SELECT time FROM event_batches ORDER BY position DESC LIMIT 1));

-- Each step that a replica observed, and each span in which none had the database.
CREATE TABLE clock_jumps (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- What the clock read just after it.
    time timestamptz NOT NULL,
    size interval NOT NULL,
    observed boolean NOT NULL,
    -- The latest event before it.
    event_position bigint NOT NULL
);

-- The schedules that are still to be planned again after a step.
CREATE TABLE replans (
    schedule_id text COLLATE "C" PRIMARY KEY,
    -- The furthest that the clock had come.
    furthest_time timestamptz NOT NULL
);

------------------------------------------------------------------------------------------------
-- Holds, brakes, calendars and workers
------------------------------------------------------------------------------------------------

CREATE TABLE holds (
    hold_id text COLLATE "C" PRIMARY KEY,
    definition json NOT NULL
);

-- The failed runs that count towards a behavior's hold_after_failures.
CREATE TABLE counted_failures (
    behavior_id text COLLATE "C" NOT NULL REFERENCES behaviors ON DELETE CASCADE,
    execution_id uuid NOT NULL,
    schedule_id text COLLATE "C" NOT NULL,
    time timestamptz NOT NULL,
    PRIMARY KEY (behavior_id, execution_id)
);

-- Dates that many schedules exclude. A schedule names its calendars in its rules.
CREATE TABLE calendars (
    calendar_id text COLLATE "C" PRIMARY KEY,
    definition json NOT NULL,
    -- A JSON array. The package that they come from may differ between replicas.
    holiday_dates text NOT NULL,
    holidays_known_until date,
    etag text NOT NULL,
    create_time timestamptz NOT NULL,
    update_time timestamptz NOT NULL
);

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

------------------------------------------------------------------------------------------------
-- The followers of the event log: alerts and chains
------------------------------------------------------------------------------------------------

-- How far each follower has read the log. One with nothing to do has no row.
CREATE TABLE followers (
    name text PRIMARY KEY,
    position bigint NOT NULL,
    -- When the passing of time next gives it something to do.
    wake_time timestamptz NOT NULL
);

CREATE TABLE alerts (
    alert_id text COLLATE "C" PRIMARY KEY,
    behavior_id text COLLATE "C" NOT NULL REFERENCES behaviors,
    -- The UNLISTED agenda that holds its notifications.
    agenda_id text COLLATE "C" NOT NULL UNIQUE REFERENCES schedule_ids,
    owner text NOT NULL,
    -- The principals of its owner, of whom one must be able to invoke its behavior. Null for the admin.
    viewer text[],
    definition json NOT NULL,
    -- When its groups are to be sent, and its scans made.
    timers json NOT NULL
);

-- What each alert knows of the schedules that have not recovered, or whose recovery is still to tell.
CREATE TABLE findings (
    alert_id text COLLATE "C" NOT NULL REFERENCES alerts ON DELETE CASCADE,
    schedule_id text COLLATE "C" NOT NULL,
    condition text NOT NULL,
    due_time timestamptz,
    reason text NOT NULL,
    detail text NOT NULL,
    seen_time timestamptz NOT NULL,
    -- Null until a notification has told of it.
    report_time timestamptz,
    -- A recovery ended it before it was told, so its return is no repeat.
    ended boolean NOT NULL DEFAULT false,
    PRIMARY KEY (alert_id, schedule_id, condition)
);
-- On the plain column, the planner would also take it for one alert's findings, and pass all the others'.
CREATE INDEX findings_by_schedule ON findings ((schedule_id || ''));

-- One row for each schedule that has `after`, and is not deleted.
CREATE TABLE chain_links (
    schedule_id text COLLATE "C" PRIMARY KEY REFERENCES schedule_ids ON DELETE CASCADE,
    parent_id text COLLATE "C" NOT NULL CHECK (parent_id <> schedule_id),
    -- The head of the event log when it began to follow, or was last reactivated.
    position bigint NOT NULL,
    -- The principals of whoever last defined it, of whom one must be able to read the parent.
    -- Null for the admin.
    viewer text[]
);
CREATE INDEX chain_links_by_parent ON chain_links (parent_id, schedule_id);

------------------------------------------------------------------------------------------------
-- Logs
------------------------------------------------------------------------------------------------

-- What each attempt has reported. Its newest bytes are here, so a short log is one row.
CREATE TABLE attempt_logs (
    execution_id uuid NOT NULL,
    attempt integer NOT NULL,
    end_offset bigint NOT NULL DEFAULT 0,
    end_position bigint NOT NULL DEFAULT 0,
    recent bytea NOT NULL DEFAULT '',
    withheld bytea NOT NULL DEFAULT '',
    progress_fraction double precision,
    progress_message text,
    PRIMARY KEY (execution_id, attempt)
) WITH (fillfactor = 70);

-- The older bytes. A chunk is written once, and deleted when it is in neither the start nor the end.
CREATE TABLE log_chunks (
    execution_id uuid NOT NULL,
    attempt integer NOT NULL,
    start_position bigint NOT NULL,
    start_offset bigint NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (execution_id, attempt, start_position),
    FOREIGN KEY (execution_id, attempt) REFERENCES attempt_logs ON DELETE CASCADE
);

-- An execution moves between tables, so no foreign key can tie its logs to it.
CREATE FUNCTION delete_logs() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM attempt_logs WHERE execution_id = ANY(ARRAY(SELECT execution_id FROM deleted));
    RETURN NULL;
END $$;
CREATE TRIGGER delete_logs AFTER DELETE ON ended_executions REFERENCING OLD TABLE AS deleted
    FOR EACH STATEMENT EXECUTE FUNCTION delete_logs();

------------------------------------------------------------------------------------------------
-- Teams, sign-ins and the record of changes
------------------------------------------------------------------------------------------------

-- Nothing stores which namespace it is in. That follows from the start of its id.
CREATE TABLE namespaces (
    namespace_id text COLLATE "C" PRIMARY KEY,
    allowed_hosts text[] NOT NULL,
    max_schedules integer NOT NULL,
    create_time timestamptz NOT NULL,
    update_time timestamptz NOT NULL
);

-- A principal has one of READ, READ_WRITE and FULL_CONTROL, and may also have INVOKE and EXECUTE.
CREATE TABLE namespace_grants (
    principal text COLLATE "C" NOT NULL,
    namespace_id text COLLATE "C" NOT NULL REFERENCES namespaces ON DELETE CASCADE,
    level text NOT NULL,
    PRIMARY KEY (namespace_id, principal, level)
);
CREATE UNIQUE INDEX one_level_on_a_namespace ON namespace_grants (principal, namespace_id)
    WHERE level NOT IN ('INVOKE', 'EXECUTE');

-- Who created a schedule in a namespace. Unlike a grant, it counts only while they may write there.
CREATE TABLE schedule_creators (
    schedule_id text COLLATE "C" PRIMARY KEY REFERENCES schedule_ids ON DELETE CASCADE,
    principal text COLLATE "C" NOT NULL
);

-- Sign-ins to the dashboard. Only the browser's cookie can open `sealed`, so a backup gives no token.
CREATE TABLE sessions (
    session_id bytea PRIMARY KEY,
    principal text NOT NULL,
    expire_time timestamptz NOT NULL,
    sealed bytea NOT NULL
);
CREATE INDEX sessions_by_principal ON sessions (principal, expire_time);
CREATE INDEX sessions_by_expiry ON sessions (expire_time);

-- Every change of a resource, with its definition before and after as JSON.
--
-- A schedule's current revision is its row in `schedules`, and each earlier one is the `before` of
-- the record that replaced it. So records expire by age alone, and every definition that was in
-- force within the retention is still known.
CREATE TABLE audit_records (
    record_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL,
    resource_id text COLLATE "C" NOT NULL,
    action text NOT NULL,
    principal text NOT NULL,
    time timestamptz NOT NULL,
    before text,
    after text,
    changed_fields text NOT NULL,
    -- The revision of a schedule that it made, or else 0.
    revision bigint NOT NULL,
    -- Whether that revision gave the schedule other due times.
    changed_timing boolean NOT NULL
);
CREATE INDEX audit_records_by_resource ON audit_records (resource_id, record_id);
CREATE INDEX audit_records_by_time ON audit_records (time);
CREATE UNIQUE INDEX one_record_for_a_revision ON audit_records (resource_id, revision)
    WHERE revision > 0;

------------------------------------------------------------------------------------------------
-- What the first release stored
------------------------------------------------------------------------------------------------

-- These are built again below, which is quicker than keeping them up through the updates.
DROP INDEX agendas_by_wake_time, agendas_waiting, agendas_failing, schedules_by_behavior,
    open_executions_by_schedule, ended_by_end_time;

CREATE FUNCTION origin_of(trigger text, schedule_id text, rerun boolean) RETURNS text
LANGUAGE sql IMMUTABLE RETURN CASE
    WHEN trigger = 'SCHEDULED' THEN 'DUE_TIME'
    WHEN starts_with(schedule_id, 'invocation ') THEN 'INVOCATION'
    WHEN rerun THEN 'RERUN'
    ELSE 'TRIGGER'
END;
UPDATE open_executions SET origin = origin_of(trigger, schedule_id, rerun) WHERE trigger = 'MANUAL';
UPDATE ended_executions
SET origin = origin_of(trigger, schedule_id, due_time < planned_time) WHERE trigger = 'MANUAL';

UPDATE schedules SET revision = 0, search_text = ''
WHERE schedule_id >= 'invocation ' AND schedule_id < 'invocation!';
-- One whose attempt is running is left as a replica of that release can read it.
UPDATE agendas SET state = 'UNLISTED'
WHERE schedule_id >= 'invocation ' AND schedule_id < 'invocation!'
AND schedule_id NOT IN (SELECT schedule_id FROM open_executions WHERE state = 'RUNNING');

UPDATE event_batches SET events = (
    SELECT jsonb_agg(
        CASE WHEN starts_with(event ->> 1, 'invocation ') THEN event || '["INVOCATION"]' ELSE event END
        ORDER BY place
    ) FROM jsonb_array_elements(events::jsonb) WITH ORDINALITY AS batch(event, place)
) WHERE strpos(events, '"invocation ') > 0;

UPDATE agendas
SET future_detail = substr(future_detail, 10), future_wait_cause = coalesce(wait_cause, 'EARLIER_RUN')
WHERE starts_with(future_detail, 'waiting: ');
UPDATE open_executions
SET detail = substr(detail, 10), wait_cause = coalesce(agendas.wait_cause, 'EARLIER_RUN')
FROM agendas WHERE agendas.schedule_id = open_executions.schedule_id
AND starts_with(detail, 'waiting: ') AND detail IS DISTINCT FROM attempts::json -> -1 ->> 'error';

UPDATE agendas SET wait_entity_id = entity_id FROM schedules
WHERE wait_cause IS NOT NULL AND schedules.schedule_id = agendas.schedule_id;

UPDATE agendas SET error_cause = CASE WHEN retry_counter > 0 THEN 'FAILED_ATTEMPT' ELSE 'UNREACHABLE' END
WHERE last_error <> '';
UPDATE agendas SET most_open = NULL WHERE schedule_id IN (SELECT schedule_id FROM open_executions);

UPDATE agendas SET spent = ahead.due_times
FROM (
    SELECT schedule_id, json_agg(ARRAY[due_time, due_time] ORDER BY due_time) AS due_times
    FROM ended_executions JOIN schedules USING (schedule_id)
    WHERE reason = 'REQUESTED' AND due_time > now() AND end_time > create_time GROUP BY schedule_id
) AS ahead
WHERE agendas.schedule_id = ahead.schedule_id;

UPDATE agendas SET
    last_success_time = (
        SELECT end_time FROM ended_executions
        WHERE schedule_id = agendas.schedule_id AND state = 'SUCCEEDED' AND origin <> 'RERUN'
        AND end_time >= schedules.create_time ORDER BY execution_id DESC LIMIT 1
    ),
    active_time = (SELECT max(time) FROM transitions WHERE schedule_id = agendas.schedule_id)
FROM schedules WHERE schedules.schedule_id = agendas.schedule_id AND delete_time IS NULL;

-- It plans a retry after any failure, and only its wording tells when the outcome was unknown.
-- Such an attempt is marked, so that the retry starts only if the behavior is idempotent.
CREATE FUNCTION with_unknown_outcome(attempts text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN attempts::json -> -1 ->> 'error' ~ (
        '^(timeout: the attempt|its lease lapsed|its replica was shut down|its reply is malformed'
        '|the executor (ended|broke off) the batch|the call could not be made|the request to '
        '|HTTP 504|(CANCELLED|DEADLINE_EXCEEDED|INTERNAL|UNAVAILABLE|UNKNOWN): )'
    ) THEN jsonb_set(attempts::jsonb, '{-1,outcome_unknown}', 'true')::text
    ELSE attempts
END;
UPDATE open_executions SET attempts = with_unknown_outcome(attempts) WHERE state = 'RETRYING';

INSERT INTO holds
SELECT '', json_build_object(
    'note', hold_note,
    'held_by', held_by,
    'create_time', to_char(hold_time AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
    'queue', 'hold 0'
) FROM cluster WHERE hold_time IS NOT NULL;

-- Retention looks again at what it has kept, which includes futures that were cancelled.
UPDATE cluster SET retention_time = 'epoch';

------------------------------------------------------------------------------------------------
-- Indexes on the first release's tables
------------------------------------------------------------------------------------------------

-- Among runs that have waited equally long, the schedule that ran longest ago goes first.
CREATE INDEX agendas_by_wake_time ON agendas (wake_time, last_execution_time NULLS FIRST)
    WHERE wake_time IS NOT NULL;
CREATE INDEX agendas_waiting
    ON agendas (wait_behavior_id, wait_cause, wait_since, last_execution_time NULLS FIRST)
    WHERE wait_cause IS NOT NULL;
-- A worker finds the runs of its own entity without passing over those of the others.
CREATE INDEX agendas_waiting_by_entity ON agendas (
    wait_behavior_id, wait_entity_id, wait_cause, wait_since, last_execution_time NULLS FIRST
) WHERE wait_cause IS NOT NULL AND wait_entity_id <> '';
CREATE INDEX agendas_in_line
    ON agendas (wait_lock, wait_since, last_execution_time NULLS FIRST, schedule_id)
    WHERE wait_lock IS NOT NULL;
CREATE INDEX agendas_failing ON agendas (schedule_id) WHERE error_cause IS NOT NULL;
CREATE INDEX agendas_by_self_delete_time ON agendas (self_delete_time)
    WHERE self_delete_time IS NOT NULL;

-- Takes a place in the queue for an agenda's lock, and gives it up if its turn does not come soon.
CREATE FUNCTION queue_for_agenda(id text) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '200ms' AS $$
BEGIN
    PERFORM FROM agendas WHERE schedule_id = id FOR NO KEY UPDATE;
EXCEPTION WHEN lock_not_available THEN NULL;
END $$;

-- A deleted schedule keeps its rows as long as its history, and no list should step over them.
CREATE INDEX schedules_listed ON schedules (schedule_id) WHERE delete_time IS NULL;
CREATE INDEX schedules_by_behavior ON schedules (behavior_id, schedule_id)
    WHERE delete_time IS NULL;
CREATE INDEX schedules_by_lock ON schedules ((rules ->> 'lock'))
    WHERE rules ->> 'lock' IS NOT NULL AND delete_time IS NULL;

CREATE INDEX transitions_by_time ON transitions (time);

-- The order in which a schedule's open executions need attention. Chained runs that are held must
-- not keep a manual run from being loaded.
CREATE INDEX open_executions_by_schedule
    ON open_executions (schedule_id, (state = 'RUNNING'), (trigger = 'SCHEDULED'), planned_time);
CREATE INDEX open_executions_by_lease_end ON open_executions (lease_end) WHERE state = 'RUNNING';
-- The state is spelled apart, so that a search for a holder can use no other index. While the
-- statistics say that the table is empty, it might read every running attempt for each lock.
CREATE UNIQUE INDEX a_lock_has_one_holder ON open_executions (lock)
    WHERE state || '' = 'RUNNING' AND lock <> '';

-- Each record is in one of the two, so history by end time never steps over cancelled futures.
CREATE INDEX ended_by_end_time ON ended_executions (end_time)
    WHERE NOT (state = 'CANCELLED' AND attempts = '[]' AND end_time < planned_time);
CREATE INDEX ended_ahead_by_end_time ON ended_executions (end_time)
    WHERE state = 'CANCELLED' AND attempts = '[]' AND end_time < planned_time;
-- A day's failed and skipped runs are counted from this index alone.
CREATE INDEX ended_mishaps ON ended_executions (end_time)
    INCLUDE (schedule_id, behavior_id, origin, state, reason, due_count)
    WHERE state IN ('FAILED', 'SKIPPED') AND reason <> 'EXCLUDED';

-- It holds the entity's hash, since three names of the longest kind would not fit into an entry.
CREATE UNIQUE INDEX behavior_grants_key
    ON behavior_grants (principal, behavior_id, level, hashtextextended(entity_id, 0));

------------------------------------------------------------------------------------------------
-- A replica of the first release that is still running
------------------------------------------------------------------------------------------------

-- Later releases notice a newer schema by themselves, but that one has to be stopped from here. It
-- may go on renewing leases and recording outcomes.
CREATE FUNCTION is_first_release() RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(current_setting('tocsin.migrations', true), '') = ''
    AND current_setting('application_name') = 'tocsin';

-- It takes an error of this class for an outage, so it stays up and passes the message on.
CREATE FUNCTION refuse_first_release() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RAISE operator_intervention USING MESSAGE = 'a newer Tocsin has migrated the database, so this '
        'replica only finishes the attempts that it has: replace it with the newer version';
END $$;

CREATE FUNCTION refuse_write() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM refuse_first_release();
    RETURN NULL;
END $$;
CREATE TRIGGER refuse_first_release BEFORE INSERT OR UPDATE ON schedules
    WHEN (is_first_release()) EXECUTE FUNCTION refuse_write();
CREATE TRIGGER refuse_first_release BEFORE INSERT OR DELETE ON behaviors
    WHEN (is_first_release()) EXECUTE FUNCTION refuse_write();

-- Its insertion of agendas names their old primary key, so PostgreSQL cannot plan it, and no trigger
-- fires. A default that is declared immutable is worked out before that.
CREATE FUNCTION none_open() RETURNS integer LANGUAGE sql IMMUTABLE
RETURN CASE WHEN is_first_release() THEN refuse_first_release() ELSE 0 END;
ALTER TABLE agendas ALTER most_open SET DEFAULT none_open();

-- Each of its decisions begins by updating agendas, and the locks that it holds by then tell what
-- it is doing. To record an outcome it has read behaviors. A round of dispatch has also read the
-- hold in cluster, and a sweep for lapsed leases has also locked rows of open_executions.
CREATE FUNCTION refuse_all_but_outcomes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (
        SELECT bool_or(relation = 'behaviors'::regclass) AND NOT bool_or(
            relation = 'cluster'::regclass
            OR relation = 'open_executions'::regclass AND mode = 'RowShareLock'
        ) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'
    ) IS NOT TRUE THEN
        PERFORM refuse_first_release();
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER refuse_first_release BEFORE UPDATE ON agendas
    WHEN (is_first_release()) EXECUTE FUNCTION refuse_all_but_outcomes();

-- It would exit on reading an event with a reason that it lacks, and it reads this counter first.
ALTER TABLE event_counter RENAME TO event_positions;
CREATE OR REPLACE FUNCTION take_event_position() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off AS $$
BEGIN
    WITH taken AS (UPDATE event_positions SET position = position + 1 WHERE only_row RETURNING position)
    UPDATE event_batches SET position = taken.position FROM taken WHERE batch_id = NEW.batch_id;
    RETURN NULL;
END $$;
CREATE VIEW event_counter AS SELECT CASE
    WHEN EXISTS (
        SELECT FROM ended_executions
        WHERE reason IN ('OUTCOME_UNKNOWN', 'WINDOW_CLOSED', 'UPSTREAM')
    ) THEN refuse_first_release() ELSE position
END AS position FROM event_positions;

-- Only it reads these columns. Unless it takes itself to be held, it keeps locking
-- the schedules in the queues of holds, which it cannot decide. Nor may it set a hold there.
UPDATE cluster SET hold_time = now(), held_by = 'tocsin',
    hold_note = 'a newer Tocsin has migrated the database, so this replica starts no runs';
CREATE TRIGGER refuse_first_release BEFORE UPDATE OF hold_time ON cluster
    WHEN (is_first_release()) EXECUTE FUNCTION refuse_write();

-- It names no origin in the outcomes that it records.
CREATE FUNCTION fill_in_origin() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.origin := origin_of(NEW.trigger, NEW.schedule_id, NEW.due_time < NEW.planned_time);
    RETURN NEW;
END $$;
CREATE TRIGGER fill_in_origin BEFORE INSERT ON ended_executions FOR EACH ROW
    WHEN (NEW.trigger = 'MANUAL' AND NEW.origin = 'DUE_TIME') EXECUTE FUNCTION fill_in_origin();

-- It goes on planning retries after unknown outcomes.
CREATE FUNCTION mark_unknown_outcome() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE open_executions SET attempts = with_unknown_outcome(attempts)
    WHERE execution_id = NEW.execution_id;
    RETURN NULL;
END $$;
CREATE TRIGGER mark_unknown_outcome AFTER UPDATE OF state ON open_executions FOR EACH ROW
    WHEN (NEW.state = 'RETRYING' AND is_first_release()) EXECUTE FUNCTION mark_unknown_outcome();

-- It sets and clears last_error without error_cause.
CREATE FUNCTION fill_in_error_cause() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE agendas SET error_cause = CASE WHEN last_error <> '' THEN 'FAILED_ATTEMPT' END
    WHERE schedule_id = NEW.schedule_id;
    RETURN NULL;
END $$;
CREATE TRIGGER fill_in_error_cause AFTER UPDATE OF last_error ON agendas FOR EACH ROW
    WHEN ((NEW.last_error = '') <> (NEW.error_cause IS NULL) AND is_first_release())
    EXECUTE FUNCTION fill_in_error_cause();
