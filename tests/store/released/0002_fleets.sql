SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.delete_logs() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    DELETE FROM attempt_logs WHERE execution_id = ANY(ARRAY(SELECT execution_id FROM deleted));
    RETURN NULL;
END $$;
CREATE FUNCTION public.fill_in_error_cause() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE agendas SET error_cause = CASE WHEN last_error <> '' THEN 'FAILED_ATTEMPT' END
    WHERE schedule_id = NEW.schedule_id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.fill_in_origin() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.origin := origin_of(NEW.trigger, NEW.schedule_id, NEW.due_time < NEW.planned_time);
    RETURN NEW;
END $$;
CREATE FUNCTION public.free_schedule_id() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM schedule_ids WHERE schedule_id = OLD.schedule_id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.is_first_release() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((COALESCE(current_setting('tocsin.migrations'::text, true), ''::text) = ''::text) AND (current_setting('application_name'::text) = 'tocsin'::text));
CREATE FUNCTION public.mark_unknown_outcome() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE open_executions SET attempts = with_unknown_outcome(attempts)
    WHERE execution_id = NEW.execution_id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.refuse_first_release() RETURNS bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE operator_intervention USING MESSAGE = 'a newer Tocsin has migrated the database, so this '
        'replica only finishes the attempts that it has: replace it with the newer version';
END $$;
CREATE FUNCTION public.none_open() RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN public.is_first_release() THEN public.refuse_first_release() ELSE (0)::bigint END;
CREATE FUNCTION public.origin_of(trigger text, schedule_id text, rerun boolean) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (trigger = 'SCHEDULED'::text) THEN 'DUE_TIME'::text WHEN starts_with(schedule_id, 'invocation '::text) THEN 'INVOCATION'::text WHEN rerun THEN 'RERUN'::text ELSE 'TRIGGER'::text END;
CREATE FUNCTION public.queue_for_agenda(id text) RETURNS void
    LANGUAGE plpgsql
    SET lock_timeout TO '200ms'
    AS $$
BEGIN
    PERFORM FROM agendas WHERE schedule_id = id FOR NO KEY UPDATE;
EXCEPTION WHEN lock_not_available THEN NULL;
END $$;
CREATE FUNCTION public.refuse_all_but_outcomes() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.refuse_write() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM refuse_first_release();
    RETURN NULL;
END $$;
CREATE FUNCTION public.take_event_position() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    WITH taken AS (UPDATE event_positions SET position = position + 1 WHERE only_row RETURNING position)
    UPDATE event_batches SET position = taken.position FROM taken WHERE batch_id = NEW.batch_id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.take_schedule_id() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO schedule_ids VALUES (NEW.schedule_id) ON CONFLICT DO NOTHING;
    RETURN CASE WHEN FOUND THEN NEW END;
END $$;
CREATE FUNCTION public.trigrams(text) RETURNS text[]
    LANGUAGE sql IMMUTABLE COST 1000 PARALLEL SAFE
    RETURN ARRAY(SELECT substr($1, place.place, 3) AS substr FROM generate_series(1, (length($1) - 2)) place(place));
CREATE FUNCTION public.with_unknown_outcome(attempts text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN ((((attempts)::json -> '-1'::integer) ->> 'error'::text) ~ '^(timeout: the attempt|its lease lapsed|its replica was shut down|its reply is malformed|the executor (ended|broke off) the batch|the call could not be made|the request to |HTTP 504|(CANCELLED|DEADLINE_EXCEEDED|INTERNAL|UNAVAILABLE|UNKNOWN): )'::text) THEN (jsonb_set((attempts)::jsonb, '{-1,outcome_unknown}'::text[], 'true'::jsonb))::text ELSE attempts END;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.agendas (
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    anchor timestamp with time zone NOT NULL,
    future_id uuid,
    future_due_time timestamp with time zone,
    future_planned_time timestamp with time zone,
    future_detail text,
    state text NOT NULL,
    deactivated_by text DEFAULT ''::text NOT NULL,
    run_count bigint DEFAULT 0 NOT NULL,
    retry_counter integer DEFAULT 0 NOT NULL,
    retries_spent boolean DEFAULT false NOT NULL,
    last_error text DEFAULT ''::text NOT NULL,
    last_execution_id uuid,
    last_execution_time timestamp with time zone,
    last_execution_status text,
    wake_time timestamp with time zone,
    wait_cause text COLLATE pg_catalog."C",
    wait_since timestamp with time zone,
    wait_behavior_id text COLLATE pg_catalog."C",
    future_wait_cause text,
    spent text DEFAULT '[]'::text NOT NULL,
    overdue_until timestamp with time zone,
    error_cause text,
    last_success_time timestamp with time zone,
    active_time timestamp with time zone,
    finish_time timestamp with time zone,
    self_delete_time timestamp with time zone,
    wait_entity_id text COLLATE pg_catalog."C",
    wait_hold text,
    wait_lock text COLLATE pg_catalog."C",
    most_open integer DEFAULT public.none_open(),
    CONSTRAINT a_future_is_never_forgotten CHECK (((future_id IS NULL) OR (wake_time IS NOT NULL))),
    CONSTRAINT a_stopped_schedule_has_no_future CHECK (((future_id IS NULL) OR (state = ANY (ARRAY['ACTIVE'::text, 'RETRY'::text]))))
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='10000', vacuum_truncate='false');
ALTER TABLE ONLY public.agendas ALTER COLUMN schedule_id SET (n_distinct=-1);
ALTER TABLE ONLY public.agendas REPLICA IDENTITY FULL;
CREATE TABLE public.alerts (
    alert_id text NOT NULL COLLATE pg_catalog."C",
    behavior_id text NOT NULL COLLATE pg_catalog."C",
    agenda_id text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL,
    viewer text[],
    definition json NOT NULL,
    timers json NOT NULL
);
CREATE TABLE public.attempt_logs (
    execution_id uuid NOT NULL,
    attempt integer NOT NULL,
    end_offset bigint DEFAULT 0 NOT NULL,
    end_position bigint DEFAULT 0 NOT NULL,
    recent bytea DEFAULT '\x'::bytea NOT NULL,
    withheld bytea DEFAULT '\x'::bytea NOT NULL,
    progress_fraction double precision,
    progress_message text
)
WITH (fillfactor='70');
CREATE TABLE public.audit_records (
    record_id bigint NOT NULL,
    kind text NOT NULL,
    resource_id text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL,
    principal text NOT NULL,
    "time" timestamp with time zone NOT NULL,
    before text,
    after text,
    changed_fields text NOT NULL,
    revision bigint NOT NULL,
    changed_timing boolean NOT NULL
);
ALTER TABLE public.audit_records ALTER COLUMN record_id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_records_record_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.behavior_grants (
    principal text NOT NULL COLLATE pg_catalog."C",
    behavior_id text NOT NULL COLLATE pg_catalog."C",
    level text DEFAULT 'INVOKE'::text NOT NULL,
    entity_id text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.behavior_grants REPLICA IDENTITY FULL;
CREATE TABLE public.behaviors (
    behavior_id text NOT NULL COLLATE pg_catalog."C",
    definition json NOT NULL,
    sealed_secrets bytea,
    create_time timestamp with time zone NOT NULL,
    update_time timestamp with time zone NOT NULL,
    recent_starts json DEFAULT '[]'::json NOT NULL,
    confined boolean DEFAULT false NOT NULL
);
CREATE TABLE public.calendars (
    calendar_id text NOT NULL COLLATE pg_catalog."C",
    definition json NOT NULL,
    holiday_dates text NOT NULL,
    holidays_known_until date,
    etag text NOT NULL,
    create_time timestamp with time zone NOT NULL,
    update_time timestamp with time zone NOT NULL
);
CREATE TABLE public.chain_links (
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    parent_id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    viewer text[],
    CONSTRAINT chain_links_check CHECK ((parent_id <> schedule_id))
);
CREATE TABLE public.clock (
    only_row boolean DEFAULT true NOT NULL,
    latest_time timestamp with time zone NOT NULL,
    stepped interval DEFAULT '00:00:00'::interval NOT NULL,
    CONSTRAINT clock_only_row_check CHECK (only_row)
);
CREATE TABLE public.clock_jumps (
    number bigint NOT NULL,
    "time" timestamp with time zone NOT NULL,
    size interval NOT NULL,
    observed boolean NOT NULL,
    event_position bigint NOT NULL
);
ALTER TABLE public.clock_jumps ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.clock_jumps_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.cluster (
    only_row boolean DEFAULT true NOT NULL,
    cluster_id text DEFAULT "left"((gen_random_uuid())::text, 8) NOT NULL,
    signing_key bytea DEFAULT (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())) NOT NULL,
    hold_time timestamp with time zone,
    held_by text DEFAULT ''::text NOT NULL,
    hold_note text DEFAULT ''::text NOT NULL,
    retention_time timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    transition_retention_time timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    CONSTRAINT cluster_only_row_check CHECK (only_row)
);
CREATE TABLE public.counted_failures (
    behavior_id text NOT NULL COLLATE pg_catalog."C",
    execution_id uuid NOT NULL,
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    "time" timestamp with time zone NOT NULL
);
CREATE TABLE public.ended_executions (
    execution_id uuid NOT NULL,
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    behavior_id text NOT NULL COLLATE pg_catalog."C",
    entity_id text NOT NULL COLLATE pg_catalog."C",
    due_time timestamp with time zone NOT NULL,
    planned_time timestamp with time zone NOT NULL,
    detail text NOT NULL,
    state text NOT NULL,
    trigger text NOT NULL,
    started_by text NOT NULL,
    attempts text NOT NULL,
    reason text,
    covers_until timestamp with time zone,
    result text,
    end_time timestamp with time zone NOT NULL,
    lateness interval,
    origin text DEFAULT 'DUE_TIME'::text,
    arguments text,
    parent_execution_id uuid,
    due_count bigint DEFAULT 1 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE public.event_batches (
    batch_id bigint NOT NULL,
    "position" bigint,
    "time" timestamp with time zone NOT NULL,
    events text NOT NULL,
    schedule_events text,
    states text[]
);
ALTER TABLE public.event_batches ALTER COLUMN batch_id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.event_batches_batch_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.event_positions (
    only_row boolean DEFAULT true NOT NULL,
    "position" bigint DEFAULT 0 NOT NULL,
    CONSTRAINT event_counter_only_row_check CHECK (only_row)
);
CREATE VIEW public.event_counter AS
 SELECT
        CASE
            WHEN (EXISTS ( SELECT
               FROM public.ended_executions
              WHERE (ended_executions.reason = ANY (ARRAY['OUTCOME_UNKNOWN'::text, 'WINDOW_CLOSED'::text, 'UPSTREAM'::text])))) THEN public.refuse_first_release()
            ELSE event_positions."position"
        END AS "position"
   FROM public.event_positions;
CREATE TABLE public.findings (
    alert_id text NOT NULL COLLATE pg_catalog."C",
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    condition text NOT NULL,
    due_time timestamp with time zone,
    reason text NOT NULL,
    detail text NOT NULL,
    seen_time timestamp with time zone NOT NULL,
    report_time timestamp with time zone,
    ended boolean DEFAULT false NOT NULL
);
CREATE TABLE public.followers (
    name text NOT NULL,
    "position" bigint NOT NULL,
    wake_time timestamp with time zone NOT NULL
);
CREATE TABLE public.holds (
    hold_id text NOT NULL COLLATE pg_catalog."C",
    definition json NOT NULL
);
CREATE TABLE public.log_chunks (
    execution_id uuid NOT NULL,
    attempt integer NOT NULL,
    start_position bigint NOT NULL,
    start_offset bigint NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.namespace_grants (
    principal text NOT NULL COLLATE pg_catalog."C",
    namespace_id text NOT NULL COLLATE pg_catalog."C",
    level text NOT NULL
);
CREATE TABLE public.namespaces (
    namespace_id text NOT NULL COLLATE pg_catalog."C",
    allowed_hosts text[] NOT NULL,
    max_schedules integer NOT NULL,
    create_time timestamp with time zone NOT NULL,
    update_time timestamp with time zone NOT NULL
);
CREATE TABLE public.open_executions (
    execution_id uuid NOT NULL,
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    behavior_id text NOT NULL COLLATE pg_catalog."C",
    entity_id text NOT NULL COLLATE pg_catalog."C",
    due_time timestamp with time zone NOT NULL,
    planned_time timestamp with time zone NOT NULL,
    detail text NOT NULL,
    state text NOT NULL,
    trigger text NOT NULL,
    started_by text NOT NULL,
    attempts text NOT NULL,
    rerun boolean DEFAULT false NOT NULL,
    disowned text,
    lease_end timestamp with time zone,
    deadline timestamp with time zone,
    attempt integer NOT NULL,
    origin text DEFAULT 'DUE_TIME'::text,
    arguments text,
    parent_execution_id uuid,
    parent_result text,
    wait_cause text,
    alive_time timestamp with time zone,
    lock text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT a_running_attempt_has_a_lease CHECK (((state <> 'RUNNING'::text) OR (lease_end IS NOT NULL)))
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate='false');
CREATE TABLE public.replans (
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    furthest_time timestamp with time zone NOT NULL
);
CREATE TABLE public.requests (
    request_key bytea NOT NULL,
    made_id text NOT NULL,
    "time" timestamp with time zone NOT NULL
);
CREATE TABLE public.schedule_creators (
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    principal text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.schedule_grants (
    principal text NOT NULL COLLATE pg_catalog."C",
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    level text NOT NULL
);
CREATE TABLE public.schedule_ids (
    schedule_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.schedules (
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    behavior_id text NOT NULL COLLATE pg_catalog."C",
    entity_id text NOT NULL COLLATE pg_catalog."C",
    arguments text NOT NULL,
    rules json NOT NULL,
    display_name text NOT NULL,
    labels jsonb NOT NULL,
    etag text NOT NULL,
    create_time timestamp with time zone NOT NULL,
    update_time timestamp with time zone NOT NULL,
    updated_by text NOT NULL,
    delete_time timestamp with time zone,
    search_text text NOT NULL COLLATE pg_catalog."C",
    revision bigint DEFAULT 1 NOT NULL,
    CONSTRAINT schedules_arguments_check CHECK ((json_typeof((arguments)::json) = 'object'::text))
);
CREATE TABLE public.schema_migrations (
    name text NOT NULL,
    apply_time timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.sessions (
    session_id bytea NOT NULL,
    principal text NOT NULL,
    expire_time timestamp with time zone NOT NULL,
    sealed bytea NOT NULL
);
CREATE TABLE public.tokens (
    token_id text NOT NULL COLLATE pg_catalog."C",
    principal text NOT NULL,
    create_time timestamp with time zone NOT NULL,
    expire_time timestamp with time zone,
    token_hash bytea NOT NULL
);
CREATE TABLE public.transitions (
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    "time" timestamp with time zone NOT NULL,
    state text NOT NULL,
    principal text NOT NULL
);
CREATE TABLE public.workers (
    behavior_id text NOT NULL COLLATE pg_catalog."C",
    entity_id text NOT NULL COLLATE pg_catalog."C",
    worker_id text NOT NULL COLLATE pg_catalog."C",
    principal text NOT NULL COLLATE pg_catalog."C",
    seen_time timestamp with time zone NOT NULL,
    row_key uuid NOT NULL
)
WITH (fillfactor='50');
INSERT INTO public.agendas VALUES ('backup', '2200-01-01 00:00:00+00', '0699e9e4-0dc0-79b1-8221-d939d4df9f18', '2200-01-01 01:30:00+00', '2200-01-01 01:30:52.700007+00', '', 'ACTIVE', '', 0, 0, false, '', '01a2d66e-2e17-75cc-86b6-e29351744006', '2027-01-02 12:44:34.739058+00', 'SUCCEEDED', '2200-01-01 01:30:52.700007+00', NULL, NULL, NULL, NULL, '[]', NULL, NULL, '2027-01-02 12:44:34.750891+00', '2027-01-02 12:44:34.699438+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('invocation 522af828-4edc-4dd5-a1cb-1d4a0b15fe02', '2027-01-02 12:44:34.770639+00', NULL, NULL, NULL, NULL, 'UNLISTED', '', 0, 0, false, '', '01a2d66e-2e52-7d6b-82a0-7225e8b20b59', '2027-01-02 12:44:34.78013+00', 'FAILED', NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, NULL, '2027-01-02 12:44:34.807144+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('retries', '2027-01-02 12:44:34.822616+00', NULL, NULL, NULL, NULL, 'RETRY', '', 1, 1, false, 'disk full', '01a2d66e-2e82-78e6-8577-57dd67a7f951', '2027-01-02 12:44:34.835372+00', 'RETRYING', '2109-02-21 12:44:34.842414+00', NULL, NULL, NULL, NULL, '[]', NULL, 'FAILED_ATTEMPT', NULL, '2027-01-02 12:44:34.826234+00', NULL, NULL, NULL, NULL, NULL, 1);
INSERT INTO public.agendas VALUES ('DeactivateSchedule', '2027-01-02 12:44:34.871303+00', NULL, NULL, NULL, NULL, 'DEACTIVATED', 'admin', 0, 0, false, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, NULL, '2027-01-02 12:44:34.873121+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('DeleteSchedule', '2027-01-02 12:44:34.889456+00', NULL, NULL, NULL, NULL, 'DELETED', '', 0, 0, false, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, NULL, '2027-01-02 12:44:34.891036+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('patch', '2200-01-01 00:00:00+00', '0699e991-a800-751d-87e8-82a35c43a88d', '2200-01-01 00:00:00+00', '2200-01-01 00:00:00+00', '', 'ACTIVE', '', 0, 0, false, '', '01a2d66e-2f4b-7d3c-8452-9607f03969cb', '2027-01-02 12:44:35.041317+00', 'FAILED', '2200-01-01 00:00:00+00', NULL, NULL, NULL, NULL, '[]', NULL, NULL, NULL, '2027-01-02 12:44:34.979677+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('fails', '2027-01-02 12:44:35.025245+00', NULL, NULL, NULL, NULL, 'FINISHED', '', 1, 1, true, 'no space', '01a2d66e-2f4e-7564-8a3e-996bc805440f', '2027-01-02 12:44:35.088097+00', 'FAILED', NULL, NULL, NULL, NULL, NULL, '[]', NULL, 'FAILED_ATTEMPT', NULL, '2027-01-02 12:44:35.027259+00', '2027-01-02 12:44:35.104035+00', NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('reboot', '2027-01-02 12:44:34.988682+00', NULL, NULL, NULL, NULL, 'ACTIVE', '', 0, 0, false, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, NULL, '2027-01-02 12:44:34.995026+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b', '2027-01-02 12:44:34.961068+00', NULL, NULL, NULL, NULL, 'UNLISTED', '', 0, 0, false, '', '01a2d66e-3578-7ae6-87f5-f2e5320d187f', '2027-01-02 12:44:36.61482+00', 'SUCCEEDED', NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, NULL, '2027-01-02 12:44:36.626735+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('db/dump', '2200-01-01 00:00:00+00', '0699e991-a800-7c96-8e00-af96f6434aaf', '2200-01-01 00:00:00+00', '2200-01-01 00:00:00+00', '', 'ACTIVE', '', 0, 0, false, '', NULL, NULL, NULL, '2200-01-01 00:00:00+00', NULL, NULL, NULL, NULL, '[]', NULL, NULL, NULL, '2027-01-02 12:44:36.721776+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.alerts VALUES ('on-call', 'backup', 'on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b', 'admin', NULL, '{"alert":{"alert_id":"on-call","behavior_id":"backup","selector":{"behavior_id":"agent"},"group_for":"PT1S","repeat_every":"P1D"},"owner":{"principal":"admin","groups":[],"admin":true},"agenda_id":"on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b","position":14,"create_time":"2027-01-02T12:44:34.961068Z","update_time":"2027-01-02T12:44:34.961068Z"}', '{"groups":{},"scans":{}}');
INSERT INTO public.attempt_logs VALUES ('01a2d66e-2f4b-7d3c-8452-9607f03969cb', 1, 1300, 1300, '\x', '\x', 0.5, 'half');
INSERT INTO public.attempt_logs VALUES ('01a2d66e-2f4e-7564-8a3e-996bc805440f', 1, 1300, 1300, '\x', '\x', 0.5, 'half');
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (1, 'BEHAVIOR', 'backup', 'CREATE', 'admin', '2027-01-02 12:44:34.670298+00', NULL, '{"behavior_id":"backup","executor":{"type":"grpc","address":"127.0.0.1:24131","batch":true},"timeout":"PT60S","retry_policy":{"max_retries":1},"max_concurrency":5,"max_starts_per_second":100.0,"has_secret":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (2, 'BEHAVIOR', 'hook', 'CREATE', 'admin', '2027-01-02 12:44:34.681787+00', NULL, '{"behavior_id":"hook","executor":{"type":"webhook","url":"https://ops:***@hooks.example/run","format":"VCF"},"requires_entity":true,"manual_only":true,"has_secret":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (3, 'SCHEDULE', 'backup', 'CREATE', 'admin', '2027-01-02 12:44:34.693166+00', NULL, '{"schedule_id":"backup","spec":{"behavior_id":"backup","entity_id":"vm-7","arguments":"{\"dry\":false,\"keep\":7,\"paths\":[\"/srv\",null]}","rules":{"cron":"0 30 2 * * MON-FRI","time_zone":"Europe/Paris","start_time":"2200-01-01T00:00:00Z","end_time":"2201-01-01T00:00:00Z","max_runs":200,"jitter":"PT60S","exclusions":[{"first_date":"2200-01-02","last_date":"2200-01-03"}],"retry_policy":{"backoff":"EXPONENTIAL","factor":3.0,"max_retry_delay":"P1D"},"max_delay":"PT3600S","catch_up":"ALL","overlap":"REPLACE"},"calendar_dates":[],"revision":1},"display_name":"Sauvegarde d''été","labels":{"team":"storage"},"deactivated":false,"etag":"315c1f70b09d8d0f","create_time":"2027-01-02T12:44:34.693166Z","update_time":"2027-01-02T12:44:34.693166Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (4, 'SCHEDULE', 'retries', 'CREATE', 'admin', '2027-01-02 12:44:34.822616+00', NULL, '{"schedule_id":"retries","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"at":"2027-01-02T12:44:34.818732Z","retry_policy":{"retry_delay":"P30000D"}},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"d8fdd405070fef7d","create_time":"2027-01-02T12:44:34.822616Z","update_time":"2027-01-02T12:44:34.822616Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (5, 'SCHEDULE', 'DeactivateSchedule', 'CREATE', 'admin', '2027-01-02 12:44:34.871303+00', NULL, '{"schedule_id":"DeactivateSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"55b4d0e6560785da","create_time":"2027-01-02T12:44:34.871303Z","update_time":"2027-01-02T12:44:34.871303Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (6, 'SCHEDULE', 'DeactivateSchedule', 'UPDATE', 'admin', '2027-01-02 12:44:34.879883+00', '{"schedule_id":"DeactivateSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"55b4d0e6560785da","create_time":"2027-01-02T12:44:34.871303Z","update_time":"2027-01-02T12:44:34.871303Z","updated_by":"admin","delete_time":null}', '{"schedule_id":"DeactivateSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":2},"display_name":"","labels":{},"deactivated":true,"etag":"2ef77ca12ec47925","create_time":"2027-01-02T12:44:34.871303Z","update_time":"2027-01-02T12:44:34.879883Z","updated_by":"admin","delete_time":null}', '["state"]', 2, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (7, 'SCHEDULE', 'DeleteSchedule', 'CREATE', 'admin', '2027-01-02 12:44:34.889456+00', NULL, '{"schedule_id":"DeleteSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"716cf5f3a3822c10","create_time":"2027-01-02T12:44:34.889456Z","update_time":"2027-01-02T12:44:34.889456Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (8, 'SCHEDULE', 'DeleteSchedule', 'DELETE', 'admin', '2027-01-02 12:44:34.897025+00', '{"schedule_id":"DeleteSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"716cf5f3a3822c10","create_time":"2027-01-02T12:44:34.889456Z","update_time":"2027-01-02T12:44:34.889456Z","updated_by":"admin","delete_time":null}', '{"schedule_id":"DeleteSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":2},"display_name":"","labels":{},"deactivated":false,"etag":"47291d30dd3f3f2e","create_time":"2027-01-02T12:44:34.889456Z","update_time":"2027-01-02T12:44:34.897025Z","updated_by":"admin","delete_time":"2027-01-02T12:44:34.897025Z"}', '[]', 2, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (9, 'BEHAVIOR', 'agent', 'CREATE', 'admin', '2027-01-02 12:44:34.904564+00', NULL, '{"behavior_id":"agent","executor":{"type":"worker"},"idempotent":true,"hold_after_failures":{"count":9,"within":"P1D"}}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (10, 'CALENDAR', 'closed', 'CREATE', 'admin', '2027-01-02 12:44:34.909723+00', NULL, '{"calendar_id":"closed","dates":[{"first_date":"2200-12-24","last_date":"2200-12-26"}],"weekends":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (11, 'CALENDAR', 'public', 'CREATE', 'admin', '2027-01-02 12:44:34.948107+00', NULL, '{"calendar_id":"public","holidays":"DE-BY"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (12, 'ALERT', 'on-call', 'CREATE', 'admin', '2027-01-02 12:44:34.961068+00', NULL, '{"alert_id":"on-call","behavior_id":"backup","selector":{"behavior_id":"agent"},"group_for":"PT1S","repeat_every":"P1D"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (13, 'SCHEDULE', 'patch', 'CREATE', 'admin', '2027-01-02 12:44:34.975951+00', NULL, '{"schedule_id":"patch","spec":{"behavior_id":"agent","entity_id":"vm-7","arguments":"{}","rules":{"cron":"@daily","start_time":"2200-01-01T00:00:00Z","calendars":["closed"],"on_excluded":"NEXT_DAY","start_within":"PT3600S","lock":"rack-1","delete_after_finish":"P1D"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"572db31910f65e0d","create_time":"2027-01-02T12:44:34.975951Z","update_time":"2027-01-02T12:44:34.975951Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (14, 'SCHEDULE', 'reboot', 'CREATE', 'admin', '2027-01-02 12:44:34.988682+00', NULL, '{"schedule_id":"reboot","spec":{"behavior_id":"agent","entity_id":"vm-7","arguments":"{}","rules":{"after":{"schedule_id":"patch"},"lock":"rack-1"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"71191c3b4281b2c2","create_time":"2027-01-02T12:44:34.988682Z","update_time":"2027-01-02T12:44:34.988682Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (15, 'SCHEDULE', 'reboot', 'UPDATE', 'admin', '2027-01-02 12:44:35.006715+00', '{"schedule_id":"reboot","spec":{"behavior_id":"agent","entity_id":"vm-7","arguments":"{}","rules":{"after":{"schedule_id":"patch"},"lock":"rack-1"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"71191c3b4281b2c2","create_time":"2027-01-02T12:44:34.988682Z","update_time":"2027-01-02T12:44:34.988682Z","updated_by":"admin","delete_time":null}', '{"schedule_id":"reboot","spec":{"behavior_id":"agent","entity_id":"vm-7","arguments":"{}","rules":{"after":{"schedule_id":"patch"},"time_zone":"UTC","lock":"rack-1"},"calendar_dates":[],"revision":2},"display_name":"Edited","labels":{},"deactivated":false,"etag":"ec94047961da98f8","create_time":"2027-01-02T12:44:34.988682Z","update_time":"2027-01-02T12:44:35.006715Z","updated_by":"admin","delete_time":null}', '["display_name"]', 2, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (16, 'SCHEDULE', 'fails', 'CREATE', 'admin', '2027-01-02 12:44:35.025245+00', NULL, '{"schedule_id":"fails","spec":{"behavior_id":"agent","entity_id":"","arguments":"{}","rules":{"at":"2027-01-02T12:44:35.022731Z","retry_policy":{"max_retries":0}},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"1d4e09c2f84ab61e","create_time":"2027-01-02T12:44:35.025245Z","update_time":"2027-01-02T12:44:35.025245Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (17, 'HOLD', 'freeze', 'CREATE', 'admin', '2027-01-02 12:44:36.625928+00', NULL, '{"hold_id":"freeze","selector":{"behavior_id":"agent"},"failing":false,"start_time":"2200-01-01T00:00:00Z","end_time":null,"strict":true,"note":"","held_by":"admin","create_time":"2027-01-02T12:44:36.625928Z","queue":""}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (18, 'NAMESPACE', 'db', 'CREATE', 'admin', '2027-01-02 12:44:36.635321+00', NULL, '{"namespace_id":"db","allowed_hosts":["*.example","10.1.0.0/16"],"max_schedules":50,"create_time":"2027-01-02T12:44:36.635321Z","update_time":"2027-01-02T12:44:36.635321Z"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (19, 'GRANT', 'db', 'CREATE', 'admin', '2027-01-02 12:44:36.651827+00', NULL, '{"principal":"owner","resource_id":"db","level":"FULL_CONTROL","entity_id":"","on_namespace":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (20, 'TOKEN', '7e4d44997b926d3a', 'CREATE', 'admin', '2027-01-02 12:44:36.658665+00', NULL, '{"token_id":"7e4d44997b926d3a","principal":"owner","create_time":"2027-01-02T12:44:36.658665Z","expire_time":"2200-01-01T00:00:00Z"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (21, 'GRANT', 'db', 'CREATE', 'admin', '2027-01-02 12:44:36.667878+00', NULL, '{"principal":"guest","resource_id":"db","level":"READ_WRITE","entity_id":"","on_namespace":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (22, 'TOKEN', '04e0ccbbbcd0d56d', 'CREATE', 'admin', '2027-01-02 12:44:36.674021+00', NULL, '{"token_id":"04e0ccbbbcd0d56d","principal":"guest","create_time":"2027-01-02T12:44:36.674021Z","expire_time":"2200-01-01T00:00:00Z"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (23, 'BEHAVIOR', 'db/dump', 'CREATE', 'owner', '2027-01-02 12:44:36.691261+00', NULL, '{"behavior_id":"db/dump","executor":{"type":"webhook","url":"https://db.example/dump?key=***","format":"PLAIN"}}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (24, 'SCHEDULE', 'db/dump', 'CREATE', 'guest', '2027-01-02 12:44:36.71783+00', NULL, '{"schedule_id":"db/dump","spec":{"behavior_id":"db/dump","entity_id":"","arguments":"{}","rules":{"every":"PT3600S","start_time":"2200-01-01T00:00:00Z"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"bcd022fce02d8c3e","create_time":"2027-01-02T12:44:36.717830Z","update_time":"2027-01-02T12:44:36.717830Z","updated_by":"guest","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (25, 'GRANT', 'backup', 'CREATE', 'admin', '2027-01-02 12:44:36.734594+00', NULL, '{"principal":"reader","resource_id":"backup","level":"READ","entity_id":"","on_namespace":false}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (26, 'GRANT', 'backup', 'CREATE', 'admin', '2027-01-02 12:44:36.744703+00', NULL, '{"principal":"reader","resource_id":"backup","level":"INVOKE","entity_id":"","on_namespace":false}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (27, 'TOKEN', '1121eb0aaf25d795', 'CREATE', 'admin', '2027-01-02 12:44:36.749697+00', NULL, '{"token_id":"1121eb0aaf25d795","principal":"reader","create_time":"2027-01-02T12:44:36.749697Z","expire_time":"2200-01-01T00:00:00Z"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (28, 'BEHAVIOR', 'job', 'CREATE', 'admin', '2027-01-02 12:44:36.755467+00', NULL, '{"behavior_id":"job","executor":{"type":"grpc","address":"127.0.0.1:24131"}}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (29, 'HOLD', '', 'CREATE', 'admin', '2027-01-02 12:44:36.792256+00', NULL, '{"hold_id":"","selector":{},"failing":false,"start_time":null,"end_time":null,"strict":false,"note":"for the upgrade","held_by":"admin","create_time":"2027-01-02T12:44:36.792256Z","queue":""}', '[]', 0, false);
INSERT INTO public.behavior_grants VALUES ('reader', 'backup', 'INVOKE', '');
INSERT INTO public.behaviors VALUES ('hook', '{"behavior_id":"hook","executor":{"type":"webhook","url":"https://ops:***@hooks.example/run","format":"VCF"},"requires_entity":true,"manual_only":true,"has_secret":true}', '\x67414141414142724f504579586c46324d534d73786c545941574772666972735a656a4e326975395f3876534e4e3546424f414a41726c614f44457931702d376843394833367853575568425a336d757a74585774684d4e47744e72516d714c637568485654416e795834486b396a304c78436d4578464134666b6b5634766956554b4b5f32525f53774d72426a78735f4557475351435f556f50464845626b67773d3d', '2027-01-02 12:44:34.681787+00', '2027-01-02 12:44:34.681787+00', '[]', false);
INSERT INTO public.behaviors VALUES ('agent', '{"behavior_id":"agent","executor":{"type":"worker"},"idempotent":true,"hold_after_failures":{"count":9,"within":"P1D"}}', NULL, '2027-01-02 12:44:34.904564+00', '2027-01-02 12:44:34.904564+00', '[]', false);
INSERT INTO public.behaviors VALUES ('backup', '{"behavior_id":"backup","executor":{"type":"grpc","address":"127.0.0.1:24131","batch":true},"timeout":"PT60S","retry_policy":{"max_retries":1},"max_concurrency":5,"max_starts_per_second":100.0,"has_secret":true}', '\x67414141414142724f5045796f694837444666395543556b33576a616b7a43763477756e4a4b753459786a54425472696e767356615757316441373363695973783574644962563571705345795567567a654131413768533852625f31653138636e376c354f5578306e6537435f656c43616d53342d656b53514b4a3542304856766d4b5557315379706c76', '2027-01-02 12:44:34.670298+00', '2027-01-02 12:44:34.670298+00', '[["2027-01-02T12:44:36.351239Z",1],["2027-01-02T12:44:36.614820Z",1]]', false);
INSERT INTO public.behaviors VALUES ('db/dump', '{"behavior_id":"db/dump","executor":{"type":"webhook","url":"https://db.example/dump?key=***","format":"PLAIN"}}', '\x67414141414142724f5045303779476374716d42375f4f496e43736c636d6f4477693871645262796759317967735453424f4e586a5f3734437a65377869545a325230695f564336573665686a7a454a32464577416c416f364c393356726c777865776c4a5f764646496c385561493772322d313155303d', '2027-01-02 12:44:36.691261+00', '2027-01-02 12:44:36.691261+00', '[]', true);
INSERT INTO public.behaviors VALUES ('job', '{"behavior_id":"job","executor":{"type":"grpc","address":"127.0.0.1:24131"}}', NULL, '2027-01-02 12:44:36.755467+00', '2027-01-02 12:44:36.755467+00', '[]', false);
INSERT INTO public.calendars VALUES ('closed', '{"calendar_id":"closed","dates":[{"first_date":"2200-12-24","last_date":"2200-12-26"}],"weekends":true}', '[]', NULL, 'ed5f202391bf6adc', '2027-01-02 12:44:34.909723+00', '2027-01-02 12:44:34.909723+00');
INSERT INTO public.calendars VALUES ('public', '{"calendar_id":"public","holidays":"DE-BY"}', '["2001-01-01","2001-01-06","2001-04-13","2001-04-16","2001-05-01","2001-05-24","2001-06-04","2001-06-14","2001-10-03","2001-11-01","2001-12-25","2001-12-26","2002-01-01","2002-01-06","2002-03-29","2002-04-01","2002-05-01","2002-05-09","2002-05-20","2002-05-30","2002-10-03","2002-11-01","2002-12-25","2002-12-26","2003-01-01","2003-01-06","2003-04-18","2003-04-21","2003-05-01","2003-05-29","2003-06-09","2003-06-19","2003-10-03","2003-11-01","2003-12-25","2003-12-26","2004-01-01","2004-01-06","2004-04-09","2004-04-12","2004-05-01","2004-05-20","2004-05-31","2004-06-10","2004-10-03","2004-11-01","2004-12-25","2004-12-26","2005-01-01","2005-01-06","2005-03-25","2005-03-28","2005-05-01","2005-05-05","2005-05-16","2005-05-26","2005-10-03","2005-11-01","2005-12-25","2005-12-26","2006-01-01","2006-01-06","2006-04-14","2006-04-17","2006-05-01","2006-05-25","2006-06-05","2006-06-15","2006-10-03","2006-11-01","2006-12-25","2006-12-26","2007-01-01","2007-01-06","2007-04-06","2007-04-09","2007-05-01","2007-05-17","2007-05-28","2007-06-07","2007-10-03","2007-11-01","2007-12-25","2007-12-26","2008-01-01","2008-01-06","2008-03-21","2008-03-24","2008-05-01","2008-05-12","2008-05-22","2008-10-03","2008-11-01","2008-12-25","2008-12-26","2009-01-01","2009-01-06","2009-04-10","2009-04-13","2009-05-01","2009-05-21","2009-06-01","2009-06-11","2009-10-03","2009-11-01","2009-12-25","2009-12-26","2010-01-01","2010-01-06","2010-04-02","2010-04-05","2010-05-01","2010-05-13","2010-05-24","2010-06-03","2010-10-03","2010-11-01","2010-12-25","2010-12-26","2011-01-01","2011-01-06","2011-04-22","2011-04-25","2011-05-01","2011-06-02","2011-06-13","2011-06-23","2011-10-03","2011-11-01","2011-12-25","2011-12-26","2012-01-01","2012-01-06","2012-04-06","2012-04-09","2012-05-01","2012-05-17","2012-05-28","2012-06-07","2012-10-03","2012-11-01","2012-12-25","2012-12-26","2013-01-01","2013-01-06","2013-03-29","2013-04-01","2013-05-01","2013-05-09","2013-05-20","2013-05-30","2013-10-03","2013-11-01","2013-12-25","2013-12-26","2014-01-01","2014-01-06","2014-04-18","2014-04-21","2014-05-01","2014-05-29","2014-06-09","2014-06-19","2014-10-03","2014-11-01","2014-12-25","2014-12-26","2015-01-01","2015-01-06","2015-04-03","2015-04-06","2015-05-01","2015-05-14","2015-05-25","2015-06-04","2015-10-03","2015-11-01","2015-12-25","2015-12-26","2016-01-01","2016-01-06","2016-03-25","2016-03-28","2016-05-01","2016-05-05","2016-05-16","2016-05-26","2016-10-03","2016-11-01","2016-12-25","2016-12-26","2017-01-01","2017-01-06","2017-04-14","2017-04-17","2017-05-01","2017-05-25","2017-06-05","2017-06-15","2017-10-03","2017-10-31","2017-11-01","2017-12-25","2017-12-26","2018-01-01","2018-01-06","2018-03-30","2018-04-02","2018-05-01","2018-05-10","2018-05-21","2018-05-31","2018-10-03","2018-11-01","2018-12-25","2018-12-26","2019-01-01","2019-01-06","2019-04-19","2019-04-22","2019-05-01","2019-05-30","2019-06-10","2019-06-20","2019-10-03","2019-11-01","2019-12-25","2019-12-26","2020-01-01","2020-01-06","2020-04-10","2020-04-13","2020-05-01","2020-05-21","2020-06-01","2020-06-11","2020-10-03","2020-11-01","2020-12-25","2020-12-26","2021-01-01","2021-01-06","2021-04-02","2021-04-05","2021-05-01","2021-05-13","2021-05-24","2021-06-03","2021-10-03","2021-11-01","2021-12-25","2021-12-26","2022-01-01","2022-01-06","2022-04-15","2022-04-18","2022-05-01","2022-05-26","2022-06-06","2022-06-16","2022-10-03","2022-11-01","2022-12-25","2022-12-26","2023-01-01","2023-01-06","2023-04-07","2023-04-10","2023-05-01","2023-05-18","2023-05-29","2023-06-08","2023-10-03","2023-11-01","2023-12-25","2023-12-26","2024-01-01","2024-01-06","2024-03-29","2024-04-01","2024-05-01","2024-05-09","2024-05-20","2024-05-30","2024-10-03","2024-11-01","2024-12-25","2024-12-26","2025-01-01","2025-01-06","2025-04-18","2025-04-21","2025-05-01","2025-05-29","2025-06-09","2025-06-19","2025-10-03","2025-11-01","2025-12-25","2025-12-26","2026-01-01","2026-01-06","2026-04-03","2026-04-06","2026-05-01","2026-05-14","2026-05-25","2026-06-04","2026-10-03","2026-11-01","2026-12-25","2026-12-26","2027-01-01","2027-01-06","2027-03-26","2027-03-29","2027-05-01","2027-05-06","2027-05-17","2027-05-27","2027-10-03","2027-11-01","2027-12-25","2027-12-26","2028-01-01","2028-01-06","2028-04-14","2028-04-17","2028-05-01","2028-05-25","2028-06-05","2028-06-15","2028-10-03","2028-11-01","2028-12-25","2028-12-26","2029-01-01","2029-01-06","2029-03-30","2029-04-02","2029-05-01","2029-05-10","2029-05-21","2029-05-31","2029-10-03","2029-11-01","2029-12-25","2029-12-26","2030-01-01","2030-01-06","2030-04-19","2030-04-22","2030-05-01","2030-05-30","2030-06-10","2030-06-20","2030-10-03","2030-11-01","2030-12-25","2030-12-26","2031-01-01","2031-01-06","2031-04-11","2031-04-14","2031-05-01","2031-05-22","2031-06-02","2031-06-12","2031-10-03","2031-11-01","2031-12-25","2031-12-26","2032-01-01","2032-01-06","2032-03-26","2032-03-29","2032-05-01","2032-05-06","2032-05-17","2032-05-27","2032-10-03","2032-11-01","2032-12-25","2032-12-26","2033-01-01","2033-01-06","2033-04-15","2033-04-18","2033-05-01","2033-05-26","2033-06-06","2033-06-16","2033-10-03","2033-11-01","2033-12-25","2033-12-26","2034-01-01","2034-01-06","2034-04-07","2034-04-10","2034-05-01","2034-05-18","2034-05-29","2034-06-08","2034-10-03","2034-11-01","2034-12-25","2034-12-26","2035-01-01","2035-01-06","2035-03-23","2035-03-26","2035-05-01","2035-05-03","2035-05-14","2035-05-24","2035-10-03","2035-11-01","2035-12-25","2035-12-26","2036-01-01","2036-01-06","2036-04-11","2036-04-14","2036-05-01","2036-05-22","2036-06-02","2036-06-12","2036-10-03","2036-11-01","2036-12-25","2036-12-26","2037-01-01","2037-01-06","2037-04-03","2037-04-06","2037-05-01","2037-05-14","2037-05-25","2037-06-04","2037-10-03","2037-11-01","2037-12-25","2037-12-26","2038-01-01","2038-01-06","2038-04-23","2038-04-26","2038-05-01","2038-06-03","2038-06-14","2038-06-24","2038-10-03","2038-11-01","2038-12-25","2038-12-26","2039-01-01","2039-01-06","2039-04-08","2039-04-11","2039-05-01","2039-05-19","2039-05-30","2039-06-09","2039-10-03","2039-11-01","2039-12-25","2039-12-26","2040-01-01","2040-01-06","2040-03-30","2040-04-02","2040-05-01","2040-05-10","2040-05-21","2040-05-31","2040-10-03","2040-11-01","2040-12-25","2040-12-26","2041-01-01","2041-01-06","2041-04-19","2041-04-22","2041-05-01","2041-05-30","2041-06-10","2041-06-20","2041-10-03","2041-11-01","2041-12-25","2041-12-26","2042-01-01","2042-01-06","2042-04-04","2042-04-07","2042-05-01","2042-05-15","2042-05-26","2042-06-05","2042-10-03","2042-11-01","2042-12-25","2042-12-26","2043-01-01","2043-01-06","2043-03-27","2043-03-30","2043-05-01","2043-05-07","2043-05-18","2043-05-28","2043-10-03","2043-11-01","2043-12-25","2043-12-26","2044-01-01","2044-01-06","2044-04-15","2044-04-18","2044-05-01","2044-05-26","2044-06-06","2044-06-16","2044-10-03","2044-11-01","2044-12-25","2044-12-26","2045-01-01","2045-01-06","2045-04-07","2045-04-10","2045-05-01","2045-05-18","2045-05-29","2045-06-08","2045-10-03","2045-11-01","2045-12-25","2045-12-26","2046-01-01","2046-01-06","2046-03-23","2046-03-26","2046-05-01","2046-05-03","2046-05-14","2046-05-24","2046-10-03","2046-11-01","2046-12-25","2046-12-26","2047-01-01","2047-01-06","2047-04-12","2047-04-15","2047-05-01","2047-05-23","2047-06-03","2047-06-13","2047-10-03","2047-11-01","2047-12-25","2047-12-26","2048-01-01","2048-01-06","2048-04-03","2048-04-06","2048-05-01","2048-05-14","2048-05-25","2048-06-04","2048-10-03","2048-11-01","2048-12-25","2048-12-26","2049-01-01","2049-01-06","2049-04-16","2049-04-19","2049-05-01","2049-05-27","2049-06-07","2049-06-17","2049-10-03","2049-11-01","2049-12-25","2049-12-26","2050-01-01","2050-01-06","2050-04-08","2050-04-11","2050-05-01","2050-05-19","2050-05-30","2050-06-09","2050-10-03","2050-11-01","2050-12-25","2050-12-26","2051-01-01","2051-01-06","2051-03-31","2051-04-03","2051-05-01","2051-05-11","2051-05-22","2051-06-01","2051-10-03","2051-11-01","2051-12-25","2051-12-26","2052-01-01","2052-01-06","2052-04-19","2052-04-22","2052-05-01","2052-05-30","2052-06-10","2052-06-20","2052-10-03","2052-11-01","2052-12-25","2052-12-26","2053-01-01","2053-01-06","2053-04-04","2053-04-07","2053-05-01","2053-05-15","2053-05-26","2053-06-05","2053-10-03","2053-11-01","2053-12-25","2053-12-26","2054-01-01","2054-01-06","2054-03-27","2054-03-30","2054-05-01","2054-05-07","2054-05-18","2054-05-28","2054-10-03","2054-11-01","2054-12-25","2054-12-26","2055-01-01","2055-01-06","2055-04-16","2055-04-19","2055-05-01","2055-05-27","2055-06-07","2055-06-17","2055-10-03","2055-11-01","2055-12-25","2055-12-26","2056-01-01","2056-01-06","2056-03-31","2056-04-03","2056-05-01","2056-05-11","2056-05-22","2056-06-01","2056-10-03","2056-11-01","2056-12-25","2056-12-26","2057-01-01","2057-01-06","2057-04-20","2057-04-23","2057-05-01","2057-05-31","2057-06-11","2057-06-21","2057-10-03","2057-11-01","2057-12-25","2057-12-26","2058-01-01","2058-01-06","2058-04-12","2058-04-15","2058-05-01","2058-05-23","2058-06-03","2058-06-13","2058-10-03","2058-11-01","2058-12-25","2058-12-26","2059-01-01","2059-01-06","2059-03-28","2059-03-31","2059-05-01","2059-05-08","2059-05-19","2059-05-29","2059-10-03","2059-11-01","2059-12-25","2059-12-26","2060-01-01","2060-01-06","2060-04-16","2060-04-19","2060-05-01","2060-05-27","2060-06-07","2060-06-17","2060-10-03","2060-11-01","2060-12-25","2060-12-26","2061-01-01","2061-01-06","2061-04-08","2061-04-11","2061-05-01","2061-05-19","2061-05-30","2061-06-09","2061-10-03","2061-11-01","2061-12-25","2061-12-26","2062-01-01","2062-01-06","2062-03-24","2062-03-27","2062-05-01","2062-05-04","2062-05-15","2062-05-25","2062-10-03","2062-11-01","2062-12-25","2062-12-26","2063-01-01","2063-01-06","2063-04-13","2063-04-16","2063-05-01","2063-05-24","2063-06-04","2063-06-14","2063-10-03","2063-11-01","2063-12-25","2063-12-26","2064-01-01","2064-01-06","2064-04-04","2064-04-07","2064-05-01","2064-05-15","2064-05-26","2064-06-05","2064-10-03","2064-11-01","2064-12-25","2064-12-26","2065-01-01","2065-01-06","2065-03-27","2065-03-30","2065-05-01","2065-05-07","2065-05-18","2065-05-28","2065-10-03","2065-11-01","2065-12-25","2065-12-26","2066-01-01","2066-01-06","2066-04-09","2066-04-12","2066-05-01","2066-05-20","2066-05-31","2066-06-10","2066-10-03","2066-11-01","2066-12-25","2066-12-26","2067-01-01","2067-01-06","2067-04-01","2067-04-04","2067-05-01","2067-05-12","2067-05-23","2067-06-02","2067-10-03","2067-11-01","2067-12-25","2067-12-26","2068-01-01","2068-01-06","2068-04-20","2068-04-23","2068-05-01","2068-05-31","2068-06-11","2068-06-21","2068-10-03","2068-11-01","2068-12-25","2068-12-26","2069-01-01","2069-01-06","2069-04-12","2069-04-15","2069-05-01","2069-05-23","2069-06-03","2069-06-13","2069-10-03","2069-11-01","2069-12-25","2069-12-26","2070-01-01","2070-01-06","2070-03-28","2070-03-31","2070-05-01","2070-05-08","2070-05-19","2070-05-29","2070-10-03","2070-11-01","2070-12-25","2070-12-26","2071-01-01","2071-01-06","2071-04-17","2071-04-20","2071-05-01","2071-05-28","2071-06-08","2071-06-18","2071-10-03","2071-11-01","2071-12-25","2071-12-26","2072-01-01","2072-01-06","2072-04-08","2072-04-11","2072-05-01","2072-05-19","2072-05-30","2072-06-09","2072-10-03","2072-11-01","2072-12-25","2072-12-26","2073-01-01","2073-01-06","2073-03-24","2073-03-27","2073-05-01","2073-05-04","2073-05-15","2073-05-25","2073-10-03","2073-11-01","2073-12-25","2073-12-26","2074-01-01","2074-01-06","2074-04-13","2074-04-16","2074-05-01","2074-05-24","2074-06-04","2074-06-14","2074-10-03","2074-11-01","2074-12-25","2074-12-26","2075-01-01","2075-01-06","2075-04-05","2075-04-08","2075-05-01","2075-05-16","2075-05-27","2075-06-06","2075-10-03","2075-11-01","2075-12-25","2075-12-26","2076-01-01","2076-01-06","2076-04-17","2076-04-20","2076-05-01","2076-05-28","2076-06-08","2076-06-18","2076-10-03","2076-11-01","2076-12-25","2076-12-26","2077-01-01","2077-01-06","2077-04-09","2077-04-12","2077-05-01","2077-05-20","2077-05-31","2077-06-10","2077-10-03","2077-11-01","2077-12-25","2077-12-26","2078-01-01","2078-01-06","2078-04-01","2078-04-04","2078-05-01","2078-05-12","2078-05-23","2078-06-02","2078-10-03","2078-11-01","2078-12-25","2078-12-26","2079-01-01","2079-01-06","2079-04-21","2079-04-24","2079-05-01","2079-06-01","2079-06-12","2079-06-22","2079-10-03","2079-11-01","2079-12-25","2079-12-26","2080-01-01","2080-01-06","2080-04-05","2080-04-08","2080-05-01","2080-05-16","2080-05-27","2080-06-06","2080-10-03","2080-11-01","2080-12-25","2080-12-26","2081-01-01","2081-01-06","2081-03-28","2081-03-31","2081-05-01","2081-05-08","2081-05-19","2081-05-29","2081-10-03","2081-11-01","2081-12-25","2081-12-26","2082-01-01","2082-01-06","2082-04-17","2082-04-20","2082-05-01","2082-05-28","2082-06-08","2082-06-18","2082-10-03","2082-11-01","2082-12-25","2082-12-26","2083-01-01","2083-01-06","2083-04-02","2083-04-05","2083-05-01","2083-05-13","2083-05-24","2083-06-03","2083-10-03","2083-11-01","2083-12-25","2083-12-26","2084-01-01","2084-01-06","2084-03-24","2084-03-27","2084-05-01","2084-05-04","2084-05-15","2084-05-25","2084-10-03","2084-11-01","2084-12-25","2084-12-26","2085-01-01","2085-01-06","2085-04-13","2085-04-16","2085-05-01","2085-05-24","2085-06-04","2085-06-14","2085-10-03","2085-11-01","2085-12-25","2085-12-26","2086-01-01","2086-01-06","2086-03-29","2086-04-01","2086-05-01","2086-05-09","2086-05-20","2086-05-30","2086-10-03","2086-11-01","2086-12-25","2086-12-26","2087-01-01","2087-01-06","2087-04-18","2087-04-21","2087-05-01","2087-05-29","2087-06-09","2087-06-19","2087-10-03","2087-11-01","2087-12-25","2087-12-26","2088-01-01","2088-01-06","2088-04-09","2088-04-12","2088-05-01","2088-05-20","2088-05-31","2088-06-10","2088-10-03","2088-11-01","2088-12-25","2088-12-26","2089-01-01","2089-01-06","2089-04-01","2089-04-04","2089-05-01","2089-05-12","2089-05-23","2089-06-02","2089-10-03","2089-11-01","2089-12-25","2089-12-26","2090-01-01","2090-01-06","2090-04-14","2090-04-17","2090-05-01","2090-05-25","2090-06-05","2090-06-15","2090-10-03","2090-11-01","2090-12-25","2090-12-26","2091-01-01","2091-01-06","2091-04-06","2091-04-09","2091-05-01","2091-05-17","2091-05-28","2091-06-07","2091-10-03","2091-11-01","2091-12-25","2091-12-26","2092-01-01","2092-01-06","2092-03-28","2092-03-31","2092-05-01","2092-05-08","2092-05-19","2092-05-29","2092-10-03","2092-11-01","2092-12-25","2092-12-26","2093-01-01","2093-01-06","2093-04-10","2093-04-13","2093-05-01","2093-05-21","2093-06-01","2093-06-11","2093-10-03","2093-11-01","2093-12-25","2093-12-26","2094-01-01","2094-01-06","2094-04-02","2094-04-05","2094-05-01","2094-05-13","2094-05-24","2094-06-03","2094-10-03","2094-11-01","2094-12-25","2094-12-26","2095-01-01","2095-01-06","2095-04-22","2095-04-25","2095-05-01","2095-06-02","2095-06-13","2095-06-23","2095-10-03","2095-11-01","2095-12-25","2095-12-26","2096-01-01","2096-01-06","2096-04-13","2096-04-16","2096-05-01","2096-05-24","2096-06-04","2096-06-14","2096-10-03","2096-11-01","2096-12-25","2096-12-26","2097-01-01","2097-01-06","2097-03-29","2097-04-01","2097-05-01","2097-05-09","2097-05-20","2097-05-30","2097-10-03","2097-11-01","2097-12-25","2097-12-26","2098-01-01","2098-01-06","2098-04-18","2098-04-21","2098-05-01","2098-05-29","2098-06-09","2098-06-19","2098-10-03","2098-11-01","2098-12-25","2098-12-26","2099-01-01","2099-01-06","2099-04-10","2099-04-13","2099-05-01","2099-05-21","2099-06-01","2099-06-11","2099-10-03","2099-11-01","2099-12-25","2099-12-26","2100-01-01","2100-01-06","2100-03-26","2100-03-29","2100-05-01","2100-05-06","2100-05-17","2100-05-27","2100-10-03","2100-11-01","2100-12-25","2100-12-26"]', '2100-12-31', '58c0efa800935649', '2027-01-02 12:44:34.948107+00', '2027-01-02 12:44:34.948107+00');
INSERT INTO public.chain_links VALUES ('reboot', 'patch', 15, NULL);
INSERT INTO public.clock VALUES (true, '2027-01-02 12:44:55.73539+00', '00:00:00');
INSERT INTO public.clock_jumps OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-02 12:44:55.73539+00', '00:00:21.174642', false, 34);
INSERT INTO public.cluster VALUES (true, '9e9ea90e', '\xc796420bf18f4b669519d4c3b970b01b7bb4c8686b9341669e8e11ce0d944f64', '2027-01-02 12:44:34.255551+00', 'tocsin', 'a newer Tocsin has migrated the database, so this replica starts no runs', '1970-01-01 00:00:00+00', '1970-01-01 00:00:00+00');
INSERT INTO public.counted_failures VALUES ('agent', '01a2d66e-2f4e-7564-8a3e-996bc805440f', 'fails', '2027-01-02 12:44:35.10586+00');
INSERT INTO public.ended_executions VALUES ('01a2d66e-2e17-75cc-86b6-e29351744006', 'backup', 'backup', 'vm-7', '2027-01-02 12:44:34.71144+00', '2027-01-02 12:44:34.71144+00', '', 'SUCCEEDED', 'MANUAL', 'admin', '[{"planned_time":"2027-01-02T12:44:34.711440Z","start_time":"2027-01-02T12:44:34.739058Z","end_time":"2027-01-02T12:44:34.748308Z","revision":1}]', NULL, NULL, '{"bytes":7}', '2027-01-02 12:44:34.750891+00', NULL, 'TRIGGER', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d66e-2e52-7d6b-82a0-7225e8b20b59', 'invocation 522af828-4edc-4dd5-a1cb-1d4a0b15fe02', 'backup', '', '2027-01-02 12:44:34.770639+00', '2027-01-02 12:44:34.770639+00', 'no use', 'FAILED', 'MANUAL', 'admin', '[{"planned_time":"2027-01-02T12:44:34.770639Z","start_time":"2027-01-02T12:44:34.780130Z","end_time":"2027-01-02T12:44:34.788775Z","error":"no use"}]', 'PERMANENT_FAILURE', NULL, NULL, '2027-01-02 12:44:34.804746+00', NULL, 'INVOCATION', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d6a5-1d37-72d2-8c24-2ccf1457082e', 'DeactivateSchedule', 'backup', '', '2027-01-02 13:44:34.871303+00', '2027-01-02 13:44:34.871303+00', 'admin deactivated the schedule', 'CANCELLED', 'SCHEDULED', '', '[]', 'DEACTIVATED', NULL, NULL, '2027-01-02 12:44:34.879883+00', NULL, 'DUE_TIME', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d6a5-1d49-7132-8391-c23d1b1fa755', 'DeleteSchedule', 'backup', '', '2027-01-02 13:44:34.889456+00', '2027-01-02 13:44:34.889456+00', 'admin deleted the schedule', 'CANCELLED', 'SCHEDULED', '', '[]', 'DELETED', NULL, NULL, '2027-01-02 12:44:34.897025+00', NULL, 'DUE_TIME', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d66e-2f4b-7d3c-8452-9607f03969cb', 'patch', 'agent', 'vm-7', '2027-01-02 12:44:35.019293+00', '2027-01-02 12:44:35.019293+00', 'no space', 'FAILED', 'MANUAL', 'admin', '[{"planned_time":"2027-01-02T12:44:35.019293Z","start_time":"2027-01-02T12:44:35.041317Z","end_time":"2027-01-02T12:44:35.068656Z","error":"no space","worker_id":"vm-7","revision":1}]', 'PERMANENT_FAILURE', NULL, NULL, '2027-01-02 12:44:35.077635+00', NULL, 'TRIGGER', '{"only":"kernel"}', NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d66e-2f4e-7564-8a3e-996bc805440f', 'fails', 'agent', '', '2027-01-02 12:44:35.022731+00', '2027-01-02 12:44:35.022731+00', 'no space (the executor said that a retry is pointless)', 'FAILED', 'SCHEDULED', '', '[{"planned_time":"2027-01-02T12:44:35.022731Z","start_time":"2027-01-02T12:44:35.088097Z","end_time":"2027-01-02T12:44:35.101969Z","error":"no space","worker_id":"vm-7","revision":1}]', 'PERMANENT_FAILURE', NULL, NULL, '2027-01-02 12:44:35.104035+00', '00:00:00.065366', 'DUE_TIME', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d66e-2f4b-7638-8a44-bfa4e2e28ec8', 'reboot', 'agent', 'vm-7', '2027-01-02 12:44:35.019293+00', '2027-01-02 12:44:35.077635+00', 'patch failed (PERMANENT_FAILURE)', 'SKIPPED', 'SCHEDULED', '', '[]', 'UPSTREAM', NULL, NULL, '2027-01-02 12:44:35.338611+00', NULL, 'CHAIN', NULL, '01a2d66e-2f4b-7d3c-8452-9607f03969cb', 1);
INSERT INTO public.ended_executions VALUES ('01a2d66e-346f-7e59-8ab5-4cf97aedb0c6', 'on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b', 'backup', '', '2027-01-02 12:44:36.335615+00', '2027-01-02 12:44:36.335615+00', '', 'SUCCEEDED', 'MANUAL', 'on-call', '[{"planned_time":"2027-01-02T12:44:36.335615Z","start_time":"2027-01-02T12:44:36.351239Z","end_time":"2027-01-02T12:44:36.360429Z"}]', NULL, NULL, NULL, '2027-01-02 12:44:36.363016+00', NULL, 'NOTIFICATION', '{"alert_id":"on-call","condition":"FAILED","count":2,"schedules":[{"detail":"no space (the executor said that a retry is pointless)","due_time":"2027-01-02T12:44:35.022731Z","reason":"PERMANENT_FAILURE","schedule_id":"fails","url":"http://127.0.0.1:20954/schedule?id=fails"},{"detail":"no space","due_time":"2027-01-02T12:44:35.019293Z","reason":"PERMANENT_FAILURE","schedule_id":"patch","url":"http://127.0.0.1:20954/schedule?id=patch"}],"summary":"2 schedules failed (fails, patch). The commonest cause: no space. There is no further run for 1 of them, and the others go on.","test":false,"unresolved":3}', NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d66e-3578-7ae6-87f5-f2e5320d187f', 'on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b', 'backup', '', '2027-01-02 12:44:36.600097+00', '2027-01-02 12:44:36.600097+00', '', 'SUCCEEDED', 'MANUAL', 'on-call', '[{"planned_time":"2027-01-02T12:44:36.600097Z","start_time":"2027-01-02T12:44:36.614820Z","end_time":"2027-01-02T12:44:36.623281Z"}]', NULL, NULL, NULL, '2027-01-02 12:44:36.626275+00', NULL, 'NOTIFICATION', '{"alert_id":"on-call","condition":"MISSED","count":1,"schedules":[{"detail":"patch failed (PERMANENT_FAILURE)","due_time":"2027-01-02T12:44:35.019293Z","reason":"UPSTREAM","schedule_id":"reboot","url":"http://127.0.0.1:20954/schedule?id=reboot"}],"summary":"reboot missed its run (due 2027-01-02 12:44:35 UTC): patch failed (PERMANENT_FAILURE). It runs again each time that patch succeeds.","test":false,"unresolved":3}', NULL, 1);
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (1, 1, '2027-01-02 12:44:34.693166+00', '[["0699e9e4-0dc0-79b1-8221-d939d4df9f18","backup","backup","vm-7","2200-01-01T01:30:00Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["backup","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{CREATED,SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (2, 2, '2027-01-02 12:44:34.71144+00', '[["01a2d66e-2e17-75cc-86b6-e29351744006","backup","backup","vm-7","2027-01-02T12:44:34.711440Z","CREATED",0,null,"",null,"TRIGGER",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (3, 3, '2027-01-02 12:44:34.739058+00', '[["01a2d66e-2e17-75cc-86b6-e29351744006","backup","backup","vm-7","2027-01-02T12:44:34.711440Z","RUNNING",1,null,"",null,"TRIGGER",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (4, 4, '2027-01-02 12:44:34.750891+00', '[["01a2d66e-2e17-75cc-86b6-e29351744006","backup","backup","vm-7","2027-01-02T12:44:34.711440Z","SUCCEEDED",1,null,"",null,"TRIGGER",1]]', NULL, '{SUCCEEDED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (5, 5, '2027-01-02 12:44:34.770639+00', '[["01a2d66e-2e52-7d6b-82a0-7225e8b20b59","invocation 522af828-4edc-4dd5-a1cb-1d4a0b15fe02","backup","","2027-01-02T12:44:34.770639Z","CREATED",0,null,"",null,"INVOCATION",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (6, 6, '2027-01-02 12:44:34.78013+00', '[["01a2d66e-2e52-7d6b-82a0-7225e8b20b59","invocation 522af828-4edc-4dd5-a1cb-1d4a0b15fe02","backup","","2027-01-02T12:44:34.770639Z","RUNNING",1,null,"",null,"INVOCATION",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (7, 7, '2027-01-02 12:44:34.804746+00', '[["01a2d66e-2e52-7d6b-82a0-7225e8b20b59","invocation 522af828-4edc-4dd5-a1cb-1d4a0b15fe02","backup","","2027-01-02T12:44:34.770639Z","FAILED",1,"PERMANENT_FAILURE","no use",null,"INVOCATION",1]]', NULL, '{FAILED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (8, 8, '2027-01-02 12:44:34.822616+00', '[["01a2d66e-2e82-78e6-8577-57dd67a7f951","retries","backup","","2027-01-02T12:44:34.818732Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["retries","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{CREATED,SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (9, 9, '2027-01-02 12:44:34.835372+00', '[["01a2d66e-2e82-78e6-8577-57dd67a7f951","retries","backup","","2027-01-02T12:44:34.818732Z","RUNNING",1,null,"",null,"DUE_TIME",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (10, 10, '2027-01-02 12:44:34.843916+00', '[["01a2d66e-2e82-78e6-8577-57dd67a7f951","retries","backup","","2027-01-02T12:44:34.818732Z","RETRYING",1,null,"disk full",null,"DUE_TIME",1]]', '[["retries","RETRY","tocsin","","ACTIVE",1,1,"","",false]]', '{RETRYING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (11, 11, '2027-01-02 12:44:34.871303+00', '[["01a2d6a5-1d37-72d2-8c24-2ccf1457082e","DeactivateSchedule","backup","","2027-01-02T13:44:34.871303Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["DeactivateSchedule","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{CREATED,SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (12, 12, '2027-01-02 12:44:34.879883+00', '[["01a2d6a5-1d37-72d2-8c24-2ccf1457082e","DeactivateSchedule","backup","","2027-01-02T13:44:34.871303Z","CANCELLED",0,"DEACTIVATED","admin deactivated the schedule",null,"DUE_TIME",1]]', '[["DeactivateSchedule","DEACTIVATED","admin","","ACTIVE",2,1,"admin","",false]]', '{CANCELLED,SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (13, 13, '2027-01-02 12:44:34.889456+00', '[["01a2d6a5-1d49-7132-8391-c23d1b1fa755","DeleteSchedule","backup","","2027-01-02T13:44:34.889456Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["DeleteSchedule","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{CREATED,SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (14, 14, '2027-01-02 12:44:34.897025+00', '[["01a2d6a5-1d49-7132-8391-c23d1b1fa755","DeleteSchedule","backup","","2027-01-02T13:44:34.889456Z","CANCELLED",0,"DELETED","admin deleted the schedule",null,"DUE_TIME",1]]', '[["DeleteSchedule","DELETED","admin","","ACTIVE",2,1,"","",false]]', '{CANCELLED,SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (15, 15, '2027-01-02 12:44:34.975951+00', '[["0699e991-a800-751d-87e8-82a35c43a88d","patch","agent","vm-7","2200-01-01T00:00:00Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["patch","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{CREATED,SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (16, 16, '2027-01-02 12:44:34.988682+00', '[]', '[["reboot","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (19, 19, '2027-01-02 12:44:35.025245+00', '[["01a2d66e-2f4e-7564-8a3e-996bc805440f","fails","agent","","2027-01-02T12:44:35.022731Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["fails","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{CREATED,SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (21, 21, '2027-01-02 12:44:35.077635+00', '[["01a2d66e-2f4b-7d3c-8452-9607f03969cb","patch","agent","vm-7","2027-01-02T12:44:35.019293Z","FAILED",1,"PERMANENT_FAILURE","no space",null,"TRIGGER",1]]', NULL, '{FAILED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (22, 22, '2027-01-02 12:44:35.088097+00', '[["01a2d66e-2f4e-7564-8a3e-996bc805440f","fails","agent","","2027-01-02T12:44:35.022731Z","RUNNING",1,null,"",null,"DUE_TIME",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (23, 23, '2027-01-02 12:44:35.104035+00', '[["01a2d66e-2f4e-7564-8a3e-996bc805440f","fails","agent","","2027-01-02T12:44:35.022731Z","FAILED",1,"PERMANENT_FAILURE","no space (the executor said that a retry is pointless)",null,"DUE_TIME",1]]', '[["fails","FINISHED","tocsin","","ACTIVE",1,1,"","",false]]', '{FAILED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (24, 24, '2027-01-02 12:44:35.338611+00', '[["01a2d66e-2f4b-7638-8a44-bfa4e2e28ec8","reboot","agent","vm-7","2027-01-02T12:44:35.019293Z","SKIPPED",0,"UPSTREAM","patch failed (PERMANENT_FAILURE)",null,"CHAIN",1]]', NULL, '{SKIPPED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (25, 25, '2027-01-02 12:44:36.335615+00', '[["01a2d66e-346f-7e59-8ab5-4cf97aedb0c6","on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b","backup","","2027-01-02T12:44:36.335615Z","CREATED",0,null,"",null,"NOTIFICATION",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (26, 26, '2027-01-02 12:44:36.351239+00', '[["01a2d66e-346f-7e59-8ab5-4cf97aedb0c6","on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b","backup","","2027-01-02T12:44:36.335615Z","RUNNING",1,null,"",null,"NOTIFICATION",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (27, 27, '2027-01-02 12:44:36.363016+00', '[["01a2d66e-346f-7e59-8ab5-4cf97aedb0c6","on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b","backup","","2027-01-02T12:44:36.335615Z","SUCCEEDED",1,null,"",null,"NOTIFICATION",1]]', NULL, '{SUCCEEDED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (31, 31, '2027-01-02 12:44:36.651827+00', '[]', '[["db/","ACTIVE","admin","",null,0,0,"","owner",false]]', '{}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (32, 32, '2027-01-02 12:44:36.667878+00', '[]', '[["db/","ACTIVE","admin","",null,0,0,"","guest",false]]', '{}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (17, 17, '2027-01-02 12:44:35.006715+00', '[]', '[["reboot","ACTIVE","admin","","ACTIVE",2,1,"","",false]]', '{}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (18, 18, '2027-01-02 12:44:35.019293+00', '[["01a2d66e-2f4b-7d3c-8452-9607f03969cb","patch","agent","vm-7","2027-01-02T12:44:35.019293Z","CREATED",0,null,"",null,"TRIGGER",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (20, 20, '2027-01-02 12:44:35.041317+00', '[["01a2d66e-2f4b-7d3c-8452-9607f03969cb","patch","agent","vm-7","2027-01-02T12:44:35.019293Z","RUNNING",1,null,"",null,"TRIGGER",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (28, 28, '2027-01-02 12:44:36.600097+00', '[["01a2d66e-3578-7ae6-87f5-f2e5320d187f","on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b","backup","","2027-01-02T12:44:36.600097Z","CREATED",0,null,"",null,"NOTIFICATION",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (29, 29, '2027-01-02 12:44:36.61482+00', '[["01a2d66e-3578-7ae6-87f5-f2e5320d187f","on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b","backup","","2027-01-02T12:44:36.600097Z","RUNNING",1,null,"",null,"NOTIFICATION",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (30, 30, '2027-01-02 12:44:36.626275+00', '[["01a2d66e-3578-7ae6-87f5-f2e5320d187f","on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b","backup","","2027-01-02T12:44:36.600097Z","SUCCEEDED",1,null,"",null,"NOTIFICATION",1]]', NULL, '{SUCCEEDED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (33, 33, '2027-01-02 12:44:36.71783+00', '[["0699e991-a800-7c96-8e00-af96f6434aaf","db/dump","db/dump","","2200-01-01T00:00:00Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["db/dump","ACTIVE","guest","","DELETED",1,1,"","",false]]', '{CREATED,SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (34, 34, '2027-01-02 12:44:36.734594+00', '[]', '[["backup","ACTIVE","admin","","ACTIVE",1,1,"","reader",false]]', '{}');
INSERT INTO public.event_positions VALUES (true, 34);
INSERT INTO public.findings VALUES ('on-call', 'fails', 'FAILED', '2027-01-02 12:44:35.022731+00', 'PERMANENT_FAILURE', 'no space (the executor said that a retry is pointless)', '2027-01-02 12:44:35.332193+00', '2027-01-02 12:44:36.335615+00', false);
INSERT INTO public.findings VALUES ('on-call', 'patch', 'FAILED', '2027-01-02 12:44:35.019293+00', 'PERMANENT_FAILURE', 'no space', '2027-01-02 12:44:35.332193+00', '2027-01-02 12:44:36.335615+00', false);
INSERT INTO public.findings VALUES ('on-call', 'reboot', 'MISSED', '2027-01-02 12:44:35.019293+00', 'UPSTREAM', 'patch failed (PERMANENT_FAILURE)', '2027-01-02 12:44:35.593639+00', '2027-01-02 12:44:36.600097+00', false);
INSERT INTO public.followers VALUES ('chains', 34, '2027-01-02 12:45:55.774057+00');
INSERT INTO public.followers VALUES ('alerts', 34, '2027-01-02 12:45:55.765552+00');
INSERT INTO public.holds VALUES ('freeze', '{"hold_id":"freeze","selector":{"behavior_id":"agent"},"failing":false,"start_time":"2200-01-01T00:00:00Z","end_time":null,"strict":true,"note":"","held_by":"admin","create_time":"2027-01-02T12:44:36.625928Z","queue":"hold 3d44128b0c06ef35"}');
INSERT INTO public.holds VALUES ('', '{"hold_id":"","selector":{},"failing":false,"start_time":null,"end_time":null,"strict":false,"note":"for the upgrade","held_by":"admin","create_time":"2027-01-02T12:44:36.792256Z","queue":"hold 0d1f32d25d09ed2e"}');
INSERT INTO public.log_chunks VALUES ('01a2d66e-2f4b-7d3c-8452-9607f03969cb', 1, 0, 0, '\x756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a');
INSERT INTO public.log_chunks VALUES ('01a2d66e-2f4e-7564-8a3e-996bc805440f', 1, 0, 0, '\x756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a');
INSERT INTO public.namespace_grants VALUES ('owner', 'db', 'FULL_CONTROL');
INSERT INTO public.namespace_grants VALUES ('guest', 'db', 'READ_WRITE');
INSERT INTO public.namespaces VALUES ('db', '{*.example,10.1.0.0/16}', 50, '2027-01-02 12:44:36.635321+00', '2027-01-02 12:44:36.635321+00');
INSERT INTO public.open_executions VALUES ('01a2d66e-2e82-78e6-8577-57dd67a7f951', 'retries', 'backup', '', '2027-01-02 12:44:34.818732+00', '2109-02-21 12:44:34.842414+00', 'disk full', 'RETRYING', 'SCHEDULED', '', '[{"planned_time":"2027-01-02T12:44:34.818732Z","start_time":"2027-01-02T12:44:34.835372Z","end_time":"2027-01-02T12:44:34.842414Z","error":"disk full","revision":1}]', false, NULL, '2027-01-02 12:45:04.835372+00', '2027-01-02 12:45:34.835372+00', 1, 'DUE_TIME', NULL, NULL, NULL, NULL, NULL, '');
INSERT INTO public.replans VALUES ('backup', '2027-01-02 12:44:57.034168+00');
INSERT INTO public.requests VALUES ('\x3b9aa57e711b1206aa19d5cf2d623b6c7e6e050b2404d577dca3b3cc2f28d282', '01a2d66e-2e52-7d6b-82a0-7225e8b20b59', '2027-01-02 12:44:34.764769+00');
INSERT INTO public.schedule_creators VALUES ('db/dump', 'guest');
INSERT INTO public.schedule_grants VALUES ('reader', 'backup', 'READ');
INSERT INTO public.schedule_ids VALUES ('backup');
INSERT INTO public.schedule_ids VALUES ('invocation 522af828-4edc-4dd5-a1cb-1d4a0b15fe02');
INSERT INTO public.schedule_ids VALUES ('retries');
INSERT INTO public.schedule_ids VALUES ('DeactivateSchedule');
INSERT INTO public.schedule_ids VALUES ('DeleteSchedule');
INSERT INTO public.schedule_ids VALUES ('on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b');
INSERT INTO public.schedule_ids VALUES ('patch');
INSERT INTO public.schedule_ids VALUES ('reboot');
INSERT INTO public.schedule_ids VALUES ('fails');
INSERT INTO public.schedule_ids VALUES ('db/dump');
INSERT INTO public.schedules VALUES ('backup', 'backup', 'vm-7', '{"dry":false,"keep":7,"paths":["/srv",null]}', '{"cron":"0 30 2 * * MON-FRI","time_zone":"Europe/Paris","start_time":"2200-01-01T00:00:00Z","end_time":"2201-01-01T00:00:00Z","max_runs":200,"jitter":"PT60S","exclusions":[{"first_date":"2200-01-02","last_date":"2200-01-03"}],"retry_policy":{"backoff":"EXPONENTIAL","factor":3.0,"max_retry_delay":"P1D"},"max_delay":"PT3600S","catch_up":"ALL","overlap":"REPLACE"}', 'Sauvegarde d''été', '{"team": "storage"}', '315c1f70b09d8d0f', '2027-01-02 12:44:34.693166+00', '2027-01-02 12:44:34.693166+00', 'admin', NULL, 'backup sauvegarde d''été', 1);
INSERT INTO public.schedules VALUES ('invocation 522af828-4edc-4dd5-a1cb-1d4a0b15fe02', 'backup', '', '{}', '{}', '', '{}', 'a8904b1b5b79f9de', '2027-01-02 12:44:34.770639+00', '2027-01-02 12:44:34.770639+00', 'admin', '2027-01-02 12:44:34.770639+00', '', 0);
INSERT INTO public.schedules VALUES ('retries', 'backup', '', '{}', '{"at":"2027-01-02T12:44:34.818732Z","retry_policy":{"retry_delay":"P30000D"}}', '', '{}', 'd8fdd405070fef7d', '2027-01-02 12:44:34.822616+00', '2027-01-02 12:44:34.822616+00', 'admin', NULL, 'retries ', 1);
INSERT INTO public.schedules VALUES ('DeactivateSchedule', 'backup', '', '{}', '{"every":"PT3600S"}', '', '{}', '2ef77ca12ec47925', '2027-01-02 12:44:34.871303+00', '2027-01-02 12:44:34.879883+00', 'admin', NULL, 'deactivateschedule ', 2);
INSERT INTO public.schedules VALUES ('DeleteSchedule', 'backup', '', '{}', '{"every":"PT3600S"}', '', '{}', '47291d30dd3f3f2e', '2027-01-02 12:44:34.889456+00', '2027-01-02 12:44:34.897025+00', 'admin', '2027-01-02 12:44:34.897025+00', 'deleteschedule ', 2);
INSERT INTO public.schedules VALUES ('on-call alert aa28105c-aedb-42c2-8d20-1f53b1f5d55b', 'backup', '', '{}', '{"retry_policy":{"backoff":"EXPONENTIAL","max_retries":310,"factor":1.25,"max_retry_delay":"PT300S"},"max_delay":"P1D","overlap":"ALLOW"}', '', '{}', 'b1637aa2bf9fc11e', '2027-01-02 12:44:34.961068+00', '2027-01-02 12:44:34.961068+00', 'admin', '9000-01-01 00:00:00+00', '', 0);
INSERT INTO public.schedules VALUES ('patch', 'agent', 'vm-7', '{}', '{"cron":"@daily","start_time":"2200-01-01T00:00:00Z","calendars":["closed"],"on_excluded":"NEXT_DAY","start_within":"PT3600S","lock":"rack-1","delete_after_finish":"P1D"}', '', '{}', '572db31910f65e0d', '2027-01-02 12:44:34.975951+00', '2027-01-02 12:44:34.975951+00', 'admin', NULL, 'patch ', 1);
INSERT INTO public.schedules VALUES ('reboot', 'agent', 'vm-7', '{}', '{"after":{"schedule_id":"patch"},"time_zone":"UTC","lock":"rack-1"}', 'Edited', '{}', 'ec94047961da98f8', '2027-01-02 12:44:34.988682+00', '2027-01-02 12:44:35.006715+00', 'admin', NULL, 'reboot edited', 2);
INSERT INTO public.schedules VALUES ('fails', 'agent', '', '{}', '{"at":"2027-01-02T12:44:35.022731Z","retry_policy":{"max_retries":0}}', '', '{}', '1d4e09c2f84ab61e', '2027-01-02 12:44:35.025245+00', '2027-01-02 12:44:35.025245+00', 'admin', NULL, 'fails ', 1);
INSERT INTO public.schedules VALUES ('db/dump', 'db/dump', '', '{}', '{"every":"PT3600S","start_time":"2200-01-01T00:00:00Z"}', '', '{}', 'bcd022fce02d8c3e', '2027-01-02 12:44:36.71783+00', '2027-01-02 12:44:36.71783+00', 'guest', NULL, 'db/dump ', 1);
INSERT INTO public.schema_migrations VALUES ('0001_schema', '2027-01-02 12:44:34.255551+00');
INSERT INTO public.schema_migrations VALUES ('0002_fleets', '2027-01-02 12:44:34.255551+00');
INSERT INTO public.sessions VALUES ('\xcf8bef49f8fd143b862b0ce2405bbc9e24c150086af64adfa69264ca75674d2c', 'reader', '2027-01-03 00:44:36.78495+00', '\x67414141414142724f504530795f76534b425a316e65492d4f7550727746354f4d776e434458336834344535316d524f696830416955765558797371717759394430793933666c3447634b77695176684f6d58516b6f4f7957724872356b7450506e686d32325f45414f32445a6848693032677a7a614b45416e6d49586c744f6a51315457476f5633433044316f697a4271736d55576d376f58675a5f4568597a673d3d');
INSERT INTO public.tokens VALUES ('7e4d44997b926d3a', 'owner', '2027-01-02 12:44:36.658665+00', '2200-01-01 00:00:00+00', '\x7e5a8e1452e3de87170627c21efe21af0541540cde54b325ea917ff2b9f39d34');
INSERT INTO public.tokens VALUES ('04e0ccbbbcd0d56d', 'guest', '2027-01-02 12:44:36.674021+00', '2200-01-01 00:00:00+00', '\xaed75a15855cb587e94123e73e7e39262d36f87359e1eb05c4b9e65bf3a25608');
INSERT INTO public.tokens VALUES ('1121eb0aaf25d795', 'reader', '2027-01-02 12:44:36.749697+00', '2200-01-01 00:00:00+00', '\xb4f7de4c0c2d2f20d33770f0156b9f20ae2cf2f968eb5e1f9e3eab1db40e61ed');
INSERT INTO public.transitions VALUES ('backup', '2027-01-02 12:44:34.693166+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('retries', '2027-01-02 12:44:34.822616+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('DeactivateSchedule', '2027-01-02 12:44:34.871303+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('DeactivateSchedule', '2027-01-02 12:44:34.879883+00', 'DEACTIVATED', 'admin');
INSERT INTO public.transitions VALUES ('DeleteSchedule', '2027-01-02 12:44:34.889456+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('DeleteSchedule', '2027-01-02 12:44:34.897025+00', 'DELETED', 'admin');
INSERT INTO public.transitions VALUES ('patch', '2027-01-02 12:44:34.975951+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('reboot', '2027-01-02 12:44:34.988682+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('fails', '2027-01-02 12:44:35.025245+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('db/dump', '2027-01-02 12:44:36.71783+00', 'ACTIVE', 'guest');
INSERT INTO public.workers VALUES ('agent', '', 'vm-7', 'admin', '2027-01-02 12:44:35.03567+00', '49708a1c-b431-cb2f-13e3-b2b6f9f45a32');
SELECT pg_catalog.setval('public.audit_records_record_id_seq', 29, true);
SELECT pg_catalog.setval('public.clock_jumps_number_seq', 1, true);
SELECT pg_catalog.setval('public.event_batches_batch_id_seq', 34, true);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_agenda_id_key UNIQUE (agenda_id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (alert_id);
ALTER TABLE ONLY public.attempt_logs
    ADD CONSTRAINT attempt_logs_pkey PRIMARY KEY (execution_id, attempt);
ALTER TABLE ONLY public.audit_records
    ADD CONSTRAINT audit_records_pkey PRIMARY KEY (record_id);
ALTER TABLE ONLY public.behaviors
    ADD CONSTRAINT behaviors_pkey PRIMARY KEY (behavior_id);
ALTER TABLE ONLY public.calendars
    ADD CONSTRAINT calendars_pkey PRIMARY KEY (calendar_id);
ALTER TABLE ONLY public.chain_links
    ADD CONSTRAINT chain_links_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY public.clock_jumps
    ADD CONSTRAINT clock_jumps_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.clock
    ADD CONSTRAINT clock_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.cluster
    ADD CONSTRAINT cluster_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.counted_failures
    ADD CONSTRAINT counted_failures_pkey PRIMARY KEY (behavior_id, execution_id);
ALTER TABLE ONLY public.ended_executions
    ADD CONSTRAINT ended_executions_pkey PRIMARY KEY (execution_id);
ALTER TABLE ONLY public.event_batches
    ADD CONSTRAINT event_batches_pkey PRIMARY KEY (batch_id);
ALTER TABLE ONLY public.event_batches
    ADD CONSTRAINT event_batches_position_key UNIQUE ("position");
ALTER TABLE ONLY public.event_positions
    ADD CONSTRAINT event_counter_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (alert_id, schedule_id, condition);
ALTER TABLE ONLY public.followers
    ADD CONSTRAINT followers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (hold_id);
ALTER TABLE ONLY public.log_chunks
    ADD CONSTRAINT log_chunks_pkey PRIMARY KEY (execution_id, attempt, start_position);
ALTER TABLE ONLY public.namespace_grants
    ADD CONSTRAINT namespace_grants_pkey PRIMARY KEY (namespace_id, principal, level);
ALTER TABLE ONLY public.namespaces
    ADD CONSTRAINT namespaces_pkey PRIMARY KEY (namespace_id);
ALTER TABLE ONLY public.open_executions
    ADD CONSTRAINT open_executions_pkey PRIMARY KEY (execution_id);
ALTER TABLE ONLY public.replans
    ADD CONSTRAINT replans_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (request_key);
ALTER TABLE ONLY public.schedule_creators
    ADD CONSTRAINT schedule_creators_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY public.schedule_grants
    ADD CONSTRAINT schedule_grants_pkey PRIMARY KEY (principal, schedule_id);
ALTER TABLE ONLY public.schedule_ids
    ADD CONSTRAINT schedule_ids_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (session_id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (token_id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (row_key);
CREATE UNIQUE INDEX a_lock_has_one_holder ON public.open_executions USING btree (lock) WHERE (((state || ''::text) = 'RUNNING'::text) AND (lock <> ''::text));
CREATE INDEX agendas_by_future ON public.agendas USING btree (future_id) WHERE (future_id IS NOT NULL);
CREATE INDEX agendas_by_id ON public.agendas USING btree (schedule_id, last_execution_time NULLS FIRST) WITH (deduplicate_items=off);
CREATE INDEX agendas_by_self_delete_time ON public.agendas USING btree (self_delete_time) WHERE (self_delete_time IS NOT NULL);
CREATE INDEX agendas_by_wake_time ON public.agendas USING btree (wake_time, last_execution_time NULLS FIRST) WHERE (wake_time IS NOT NULL);
CREATE INDEX agendas_failing ON public.agendas USING btree (schedule_id) WHERE (error_cause IS NOT NULL);
CREATE INDEX agendas_in_line ON public.agendas USING btree (wait_lock, wait_since, last_execution_time NULLS FIRST, schedule_id) WHERE (wait_lock IS NOT NULL);
CREATE INDEX agendas_not_active ON public.agendas USING btree (state, schedule_id) WHERE (state <> 'ACTIVE'::text);
CREATE INDEX agendas_waiting ON public.agendas USING btree (wait_behavior_id, wait_cause, wait_since, last_execution_time NULLS FIRST) WHERE (wait_cause IS NOT NULL);
CREATE INDEX agendas_waiting_by_entity ON public.agendas USING btree (wait_behavior_id, wait_entity_id, wait_cause, wait_since, last_execution_time NULLS FIRST) WHERE ((wait_cause IS NOT NULL) AND (wait_entity_id <> ''::text));
CREATE INDEX audit_records_by_resource ON public.audit_records USING btree (resource_id, record_id);
CREATE INDEX audit_records_by_time ON public.audit_records USING btree ("time");
CREATE UNIQUE INDEX behavior_grants_key ON public.behavior_grants USING btree (principal, behavior_id, level, hashtextextended(entity_id, (0)::bigint));
CREATE INDEX chain_links_by_parent ON public.chain_links USING btree (parent_id, schedule_id);
CREATE INDEX ended_ahead_by_end_time ON public.ended_executions USING btree (end_time) WHERE ((state = 'CANCELLED'::text) AND (attempts = '[]'::text) AND (end_time < planned_time));
CREATE INDEX ended_by_behavior ON public.ended_executions USING btree (behavior_id, execution_id);
CREATE INDEX ended_by_end_time ON public.ended_executions USING btree (end_time) WHERE (NOT ((state = 'CANCELLED'::text) AND (attempts = '[]'::text) AND (end_time < planned_time)));
CREATE INDEX ended_by_entity ON public.ended_executions USING btree (entity_id, execution_id) WHERE (entity_id <> ''::text);
CREATE INDEX ended_by_reason ON public.ended_executions USING btree (reason, execution_id) WHERE (reason IS NOT NULL);
CREATE INDEX ended_by_schedule ON public.ended_executions USING btree (schedule_id, execution_id);
CREATE INDEX ended_by_state ON public.ended_executions USING btree (state, execution_id) WHERE (state <> 'SUCCEEDED'::text);
CREATE INDEX ended_mishaps ON public.ended_executions USING btree (end_time) INCLUDE (schedule_id, behavior_id, origin, state, reason, due_count) WHERE ((state = ANY (ARRAY['FAILED'::text, 'SKIPPED'::text])) AND (reason <> 'EXCLUDED'::text));
CREATE INDEX findings_by_schedule ON public.findings USING btree (((schedule_id || ''::text)));
CREATE UNIQUE INDEX one_level_on_a_namespace ON public.namespace_grants USING btree (principal, namespace_id) WHERE (level <> ALL (ARRAY['INVOKE'::text, 'EXECUTE'::text]));
CREATE UNIQUE INDEX one_record_for_a_revision ON public.audit_records USING btree (resource_id, revision) WHERE (revision > 0);
CREATE INDEX open_executions_by_lease_end ON public.open_executions USING btree (lease_end) WHERE (state = 'RUNNING'::text);
CREATE INDEX open_executions_by_schedule ON public.open_executions USING btree (schedule_id, ((state = 'RUNNING'::text)), ((trigger = 'SCHEDULED'::text)), planned_time);
CREATE INDEX open_executions_running ON public.open_executions USING btree (behavior_id) WHERE (state = 'RUNNING'::text);
CREATE INDEX requests_by_time ON public.requests USING btree ("time");
CREATE INDEX schedule_grants_by_schedule ON public.schedule_grants USING btree (schedule_id);
CREATE INDEX schedules_by_behavior ON public.schedules USING btree (behavior_id, schedule_id) WHERE (delete_time IS NULL);
CREATE INDEX schedules_by_entity ON public.schedules USING btree (entity_id, schedule_id) WHERE (entity_id <> ''::text);
CREATE INDEX schedules_by_label ON public.schedules USING gin (labels jsonb_path_ops);
CREATE INDEX schedules_by_lock ON public.schedules USING btree (((rules ->> 'lock'::text))) WHERE (((rules ->> 'lock'::text) IS NOT NULL) AND (delete_time IS NULL));
CREATE INDEX schedules_by_text ON public.schedules USING gin (public.trigrams(search_text));
CREATE INDEX schedules_deleted ON public.schedules USING btree (delete_time) WHERE (delete_time IS NOT NULL);
CREATE INDEX schedules_listed ON public.schedules USING btree (schedule_id) WHERE (delete_time IS NULL);
CREATE INDEX sessions_by_expiry ON public.sessions USING btree (expire_time);
CREATE INDEX sessions_by_principal ON public.sessions USING btree (principal, expire_time);
CREATE INDEX transitions_by_schedule ON public.transitions USING btree (schedule_id, "time");
CREATE INDEX transitions_by_time ON public.transitions USING btree ("time");
CREATE INDEX workers_by_name ON public.workers USING btree (worker_id, principal);
CREATE INDEX workers_by_work ON public.workers USING btree (behavior_id, entity_id);
CREATE TRIGGER delete_logs AFTER DELETE ON public.ended_executions REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION public.delete_logs();
CREATE TRIGGER fill_in_error_cause AFTER UPDATE OF last_error ON public.agendas FOR EACH ROW WHEN ((((new.last_error = ''::text) <> (new.error_cause IS NULL)) AND public.is_first_release())) EXECUTE FUNCTION public.fill_in_error_cause();
CREATE TRIGGER fill_in_origin BEFORE INSERT ON public.ended_executions FOR EACH ROW WHEN (((new.trigger = 'MANUAL'::text) AND (new.origin = 'DUE_TIME'::text))) EXECUTE FUNCTION public.fill_in_origin();
CREATE TRIGGER free_schedule_id AFTER DELETE ON public.agendas FOR EACH ROW EXECUTE FUNCTION public.free_schedule_id();
CREATE TRIGGER mark_unknown_outcome AFTER UPDATE OF state ON public.open_executions FOR EACH ROW WHEN (((new.state = 'RETRYING'::text) AND public.is_first_release())) EXECUTE FUNCTION public.mark_unknown_outcome();
CREATE TRIGGER refuse_first_release BEFORE UPDATE ON public.agendas FOR EACH STATEMENT WHEN (public.is_first_release()) EXECUTE FUNCTION public.refuse_all_but_outcomes();
CREATE TRIGGER refuse_first_release BEFORE INSERT OR DELETE ON public.behaviors FOR EACH STATEMENT WHEN (public.is_first_release()) EXECUTE FUNCTION public.refuse_write();
CREATE TRIGGER refuse_first_release BEFORE UPDATE OF hold_time ON public.cluster FOR EACH STATEMENT WHEN (public.is_first_release()) EXECUTE FUNCTION public.refuse_write();
CREATE TRIGGER refuse_first_release BEFORE INSERT OR UPDATE ON public.schedules FOR EACH STATEMENT WHEN (public.is_first_release()) EXECUTE FUNCTION public.refuse_write();
CREATE CONSTRAINT TRIGGER take_event_position AFTER INSERT ON public.event_batches DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.take_event_position();
CREATE TRIGGER take_schedule_id BEFORE INSERT ON public.agendas FOR EACH ROW EXECUTE FUNCTION public.take_schedule_id();
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_agenda_id_fkey FOREIGN KEY (agenda_id) REFERENCES public.schedule_ids(schedule_id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_behavior_id_fkey FOREIGN KEY (behavior_id) REFERENCES public.behaviors(behavior_id);
ALTER TABLE ONLY public.behavior_grants
    ADD CONSTRAINT behavior_grants_behavior_id_fkey FOREIGN KEY (behavior_id) REFERENCES public.behaviors(behavior_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.chain_links
    ADD CONSTRAINT chain_links_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.schedule_ids(schedule_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.counted_failures
    ADD CONSTRAINT counted_failures_behavior_id_fkey FOREIGN KEY (behavior_id) REFERENCES public.behaviors(behavior_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_alert_id_fkey FOREIGN KEY (alert_id) REFERENCES public.alerts(alert_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.log_chunks
    ADD CONSTRAINT log_chunks_execution_id_attempt_fkey FOREIGN KEY (execution_id, attempt) REFERENCES public.attempt_logs(execution_id, attempt) ON DELETE CASCADE;
ALTER TABLE ONLY public.namespace_grants
    ADD CONSTRAINT namespace_grants_namespace_id_fkey FOREIGN KEY (namespace_id) REFERENCES public.namespaces(namespace_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedule_creators
    ADD CONSTRAINT schedule_creators_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.schedule_ids(schedule_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedule_grants
    ADD CONSTRAINT schedule_grants_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.schedule_ids(schedule_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.schedule_ids(schedule_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.transitions
    ADD CONSTRAINT transitions_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.schedule_ids(schedule_id) ON DELETE CASCADE;
