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
INSERT INTO public.agendas VALUES ('backup', '2200-01-01 00:00:00+00', '0699e9e4-0dc0-7144-818a-d2ef3a7a2cdc', '2200-01-01 01:30:00+00', '2200-01-01 01:30:52.700007+00', '', 'ACTIVE', '', 0, 0, false, '', '01a2d5ef-ec1a-74c4-816b-3481ec681bf0', '2027-01-02 10:26:40.316944+00', 'SUCCEEDED', '2200-01-01 01:30:52.700007+00', NULL, NULL, NULL, NULL, '[]', NULL, '2027-01-02 10:26:40.344062+00', '2027-01-02 10:26:40.270944+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('invocation dd3ac48e-ee65-431b-8c8e-c8baa6fda10d', '2027-01-02 10:26:40.361564+00', NULL, NULL, NULL, NULL, 'UNLISTED', '', 0, 0, false, '', '01a2d5ef-ec69-7443-8705-c1b4951277ef', '2027-01-02 10:26:40.373145+00', 'FAILED', NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, '2027-01-02 10:26:40.387105+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('retries', '2027-01-02 10:26:40.395547+00', NULL, NULL, NULL, NULL, 'RETRY', '', 1, 1, false, 'disk full', '01a2d5ef-ec88-7f37-82d4-8f8921835c7e', '2027-01-02 10:26:40.403839+00', 'RETRYING', '2109-02-21 10:26:40.410232+00', NULL, NULL, NULL, NULL, '[]', 'FAILED_ATTEMPT', NULL, '2027-01-02 10:26:40.39789+00', NULL, NULL, NULL, NULL, NULL, 1);
INSERT INTO public.agendas VALUES ('DeactivateSchedule', '2027-01-02 10:26:40.42341+00', NULL, NULL, NULL, NULL, 'DEACTIVATED', 'admin', 0, 0, false, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, '2027-01-02 10:26:40.424711+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('DeleteSchedule', '2027-01-02 10:26:40.437927+00', NULL, NULL, NULL, NULL, 'DELETED', '', 0, 0, false, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, '2027-01-02 10:26:40.439022+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('patch', '2200-01-01 00:00:00+00', '0699e991-a800-7eff-8cbc-da61c1285476', '2200-01-01 00:00:00+00', '2200-01-01 00:00:00+00', '', 'ACTIVE', '', 0, 0, false, '', '01a2d5ef-ed38-71e4-8022-c1e53531af65', '2027-01-02 10:26:40.599313+00', 'FAILED', '2200-01-01 00:00:00+00', NULL, NULL, NULL, NULL, '[]', NULL, NULL, '2027-01-02 10:26:40.522514+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('fails', '2027-01-02 10:26:40.578951+00', NULL, NULL, NULL, NULL, 'FINISHED', '', 1, 1, true, 'no space', '01a2d5ef-ed3d-7d91-8fff-0c777035d796', '2027-01-02 10:26:40.636336+00', 'FAILED', NULL, NULL, NULL, NULL, NULL, '[]', 'FAILED_ATTEMPT', NULL, '2027-01-02 10:26:40.579945+00', '2027-01-02 10:26:40.64724+00', NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('reboot', '2027-01-02 10:26:40.530187+00', NULL, NULL, NULL, NULL, 'ACTIVE', '', 0, 0, false, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, '2027-01-02 10:26:40.535333+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b', '2027-01-02 10:26:40.500407+00', NULL, NULL, NULL, NULL, 'UNLISTED', '', 0, 0, false, '', '01a2d5ef-f261-731e-8352-d22a25cd067d', '2027-01-02 10:26:41.910571+00', 'SUCCEEDED', NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, '2027-01-02 10:26:41.916277+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.agendas VALUES ('db/dump', '2200-01-01 00:00:00+00', '0699e991-a800-7ba4-8f44-d2c11c6299e8', '2200-01-01 00:00:00+00', '2200-01-01 00:00:00+00', '', 'ACTIVE', '', 0, 0, false, '', NULL, NULL, NULL, '2200-01-01 00:00:00+00', NULL, NULL, NULL, NULL, '[]', NULL, NULL, '2027-01-02 10:26:42.022035+00', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.alerts VALUES ('on-call', 'backup', 'on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b', 'admin', NULL, '{"alert":{"alert_id":"on-call","behavior_id":"backup","selector":{"behavior_id":"agent"},"group_for":"PT1S","repeat_every":"P1D"},"owner":{"principal":"admin","groups":[],"admin":true},"agenda_id":"on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b","position":14,"create_time":"2027-01-02T10:26:40.500407Z","update_time":"2027-01-02T10:26:40.500407Z"}', '{"groups":{},"scans":{}}');
INSERT INTO public.attempt_logs VALUES ('01a2d5ef-ed38-71e4-8022-c1e53531af65', 1, 1300, 1300, '\x', '\x', 0.5, 'half');
INSERT INTO public.attempt_logs VALUES ('01a2d5ef-ed3d-7d91-8fff-0c777035d796', 1, 1300, 1300, '\x', '\x', 0.5, 'half');
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (1, 'BEHAVIOR', 'backup', 'CREATE', 'admin', '2027-01-02 10:26:40.239336+00', NULL, '{"behavior_id":"backup","executor":{"type":"grpc","address":"127.0.0.1:29173","batch":true},"timeout":"PT60S","retry_policy":{"max_retries":1},"max_concurrency":5,"max_starts_per_second":100.0,"has_secret":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (2, 'BEHAVIOR', 'hook', 'CREATE', 'admin', '2027-01-02 10:26:40.251268+00', NULL, '{"behavior_id":"hook","executor":{"type":"webhook","url":"https://ops:***@hooks.example/run","format":"VCF"},"requires_entity":true,"manual_only":true,"has_secret":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (3, 'SCHEDULE', 'backup', 'CREATE', 'admin', '2027-01-02 10:26:40.261882+00', NULL, '{"schedule_id":"backup","spec":{"behavior_id":"backup","entity_id":"vm-7","arguments":"{\"dry\":false,\"keep\":7,\"paths\":[\"/srv\",null]}","rules":{"cron":"0 30 2 * * MON-FRI","time_zone":"Europe/Paris","start_time":"2200-01-01T00:00:00Z","end_time":"2201-01-01T00:00:00Z","max_runs":200,"jitter":"PT60S","exclusions":[{"first_date":"2200-01-02","last_date":"2200-01-03"}],"retry_policy":{"backoff":"EXPONENTIAL","factor":3.0,"max_retry_delay":"P1D"},"max_delay":"PT3600S","catch_up":"ALL","overlap":"REPLACE"},"calendar_dates":[],"revision":1},"display_name":"Sauvegarde d''été","labels":{"team":"storage"},"deactivated":false,"etag":"50168e21bca7df9d","create_time":"2027-01-02T10:26:40.261882Z","update_time":"2027-01-02T10:26:40.261882Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (4, 'SCHEDULE', 'retries', 'CREATE', 'admin', '2027-01-02 10:26:40.395547+00', NULL, '{"schedule_id":"retries","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"at":"2027-01-02T10:26:40.392633Z","retry_policy":{"retry_delay":"P30000D"}},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"af62c476be81baf9","create_time":"2027-01-02T10:26:40.395547Z","update_time":"2027-01-02T10:26:40.395547Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (5, 'SCHEDULE', 'DeactivateSchedule', 'CREATE', 'admin', '2027-01-02 10:26:40.42341+00', NULL, '{"schedule_id":"DeactivateSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"f684a32c65322657","create_time":"2027-01-02T10:26:40.423410Z","update_time":"2027-01-02T10:26:40.423410Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (6, 'SCHEDULE', 'DeactivateSchedule', 'UPDATE', 'admin', '2027-01-02 10:26:40.429461+00', '{"schedule_id":"DeactivateSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"f684a32c65322657","create_time":"2027-01-02T10:26:40.423410Z","update_time":"2027-01-02T10:26:40.423410Z","updated_by":"admin","delete_time":null}', '{"schedule_id":"DeactivateSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":2},"display_name":"","labels":{},"deactivated":true,"etag":"809bd10b2e475cd5","create_time":"2027-01-02T10:26:40.423410Z","update_time":"2027-01-02T10:26:40.429461Z","updated_by":"admin","delete_time":null}', '["state"]', 2, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (7, 'SCHEDULE', 'DeleteSchedule', 'CREATE', 'admin', '2027-01-02 10:26:40.437927+00', NULL, '{"schedule_id":"DeleteSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"8cbd85f917315467","create_time":"2027-01-02T10:26:40.437927Z","update_time":"2027-01-02T10:26:40.437927Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (8, 'SCHEDULE', 'DeleteSchedule', 'DELETE', 'admin', '2027-01-02 10:26:40.443205+00', '{"schedule_id":"DeleteSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"8cbd85f917315467","create_time":"2027-01-02T10:26:40.437927Z","update_time":"2027-01-02T10:26:40.437927Z","updated_by":"admin","delete_time":null}', '{"schedule_id":"DeleteSchedule","spec":{"behavior_id":"backup","entity_id":"","arguments":"{}","rules":{"every":"PT3600S"},"calendar_dates":[],"revision":2},"display_name":"","labels":{},"deactivated":false,"etag":"2a8657adc107333d","create_time":"2027-01-02T10:26:40.437927Z","update_time":"2027-01-02T10:26:40.443205Z","updated_by":"admin","delete_time":"2027-01-02T10:26:40.443205Z"}', '[]', 2, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (9, 'BEHAVIOR', 'agent', 'CREATE', 'admin', '2027-01-02 10:26:40.448624+00', NULL, '{"behavior_id":"agent","executor":{"type":"worker"},"idempotent":true,"hold_after_failures":{"count":9,"within":"P1D"}}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (10, 'CALENDAR', 'closed', 'CREATE', 'admin', '2027-01-02 10:26:40.453056+00', NULL, '{"calendar_id":"closed","dates":[{"first_date":"2200-12-24","last_date":"2200-12-26"}],"weekends":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (11, 'CALENDAR', 'public', 'CREATE', 'admin', '2027-01-02 10:26:40.490828+00', NULL, '{"calendar_id":"public","holidays":"DE-BY"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (12, 'ALERT', 'on-call', 'CREATE', 'admin', '2027-01-02 10:26:40.500407+00', NULL, '{"alert_id":"on-call","behavior_id":"backup","selector":{"behavior_id":"agent"},"group_for":"PT1S","repeat_every":"P1D"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (13, 'SCHEDULE', 'patch', 'CREATE', 'admin', '2027-01-02 10:26:40.520227+00', NULL, '{"schedule_id":"patch","spec":{"behavior_id":"agent","entity_id":"vm-7","arguments":"{}","rules":{"cron":"@daily","start_time":"2200-01-01T00:00:00Z","calendars":["closed"],"on_excluded":"NEXT_DAY","start_within":"PT3600S","lock":"rack-1","delete_after_finish":"P1D"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"26a6d399fc67173e","create_time":"2027-01-02T10:26:40.520227Z","update_time":"2027-01-02T10:26:40.520227Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (14, 'SCHEDULE', 'reboot', 'CREATE', 'admin', '2027-01-02 10:26:40.530187+00', NULL, '{"schedule_id":"reboot","spec":{"behavior_id":"agent","entity_id":"vm-7","arguments":"{}","rules":{"after":{"schedule_id":"patch"},"lock":"rack-1"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"c3e266992419aeda","create_time":"2027-01-02T10:26:40.530187Z","update_time":"2027-01-02T10:26:40.530187Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (15, 'SCHEDULE', 'reboot', 'UPDATE', 'admin', '2027-01-02 10:26:40.546692+00', '{"schedule_id":"reboot","spec":{"behavior_id":"agent","entity_id":"vm-7","arguments":"{}","rules":{"after":{"schedule_id":"patch"},"lock":"rack-1"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"c3e266992419aeda","create_time":"2027-01-02T10:26:40.530187Z","update_time":"2027-01-02T10:26:40.530187Z","updated_by":"admin","delete_time":null}', '{"schedule_id":"reboot","spec":{"behavior_id":"agent","entity_id":"vm-7","arguments":"{}","rules":{"after":{"schedule_id":"patch"},"time_zone":"UTC","lock":"rack-1"},"calendar_dates":[],"revision":2},"display_name":"Edited","labels":{},"deactivated":false,"etag":"6dd01fa3be15ac2d","create_time":"2027-01-02T10:26:40.530187Z","update_time":"2027-01-02T10:26:40.546692Z","updated_by":"admin","delete_time":null}', '["display_name"]', 2, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (16, 'SCHEDULE', 'fails', 'CREATE', 'admin', '2027-01-02 10:26:40.578951+00', NULL, '{"schedule_id":"fails","spec":{"behavior_id":"agent","entity_id":"","arguments":"{}","rules":{"at":"2027-01-02T10:26:40.573215Z","retry_policy":{"max_retries":0}},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"4c7d4f1a043446a6","create_time":"2027-01-02T10:26:40.578951Z","update_time":"2027-01-02T10:26:40.578951Z","updated_by":"admin","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (17, 'HOLD', 'freeze', 'CREATE', 'admin', '2027-01-02 10:26:41.965625+00', NULL, '{"hold_id":"freeze","selector":{"behavior_id":"agent"},"failing":false,"start_time":"2200-01-01T00:00:00Z","end_time":null,"strict":true,"note":"","held_by":"admin","create_time":"2027-01-02T10:26:41.965625Z","queue":""}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (18, 'NAMESPACE', 'db', 'CREATE', 'admin', '2027-01-02 10:26:41.972445+00', NULL, '{"namespace_id":"db","allowed_hosts":["*.example","10.1.0.0/16"],"max_schedules":50,"create_time":"2027-01-02T10:26:41.972445Z","update_time":"2027-01-02T10:26:41.972445Z"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (19, 'GRANT', 'db', 'CREATE', 'admin', '2027-01-02 10:26:41.981876+00', NULL, '{"principal":"owner","resource_id":"db","level":"FULL_CONTROL","entity_id":"","on_namespace":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (20, 'TOKEN', 'a0b1dd1ed2f5fbfd', 'CREATE', 'admin', '2027-01-02 10:26:41.986007+00', NULL, '{"token_id":"a0b1dd1ed2f5fbfd","principal":"owner","create_time":"2027-01-02T10:26:41.986007Z","expire_time":"2200-01-01T00:00:00Z"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (21, 'GRANT', 'db', 'CREATE', 'admin', '2027-01-02 10:26:41.991507+00', NULL, '{"principal":"guest","resource_id":"db","level":"READ_WRITE","entity_id":"","on_namespace":true}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (22, 'TOKEN', 'd337befcfd4e6d35', 'CREATE', 'admin', '2027-01-02 10:26:41.994678+00', NULL, '{"token_id":"d337befcfd4e6d35","principal":"guest","create_time":"2027-01-02T10:26:41.994678Z","expire_time":"2200-01-01T00:00:00Z"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (23, 'BEHAVIOR', 'db/dump', 'CREATE', 'owner', '2027-01-02 10:26:42.002706+00', NULL, '{"behavior_id":"db/dump","executor":{"type":"webhook","url":"https://db.example/dump?key=***","format":"PLAIN"}}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (24, 'SCHEDULE', 'db/dump', 'CREATE', 'guest', '2027-01-02 10:26:42.018715+00', NULL, '{"schedule_id":"db/dump","spec":{"behavior_id":"db/dump","entity_id":"","arguments":"{}","rules":{"every":"PT3600S","start_time":"2200-01-01T00:00:00Z"},"calendar_dates":[],"revision":1},"display_name":"","labels":{},"deactivated":false,"etag":"b53ff073ff527b13","create_time":"2027-01-02T10:26:42.018715Z","update_time":"2027-01-02T10:26:42.018715Z","updated_by":"guest","delete_time":null}', '[]', 1, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (25, 'GRANT', 'backup', 'CREATE', 'admin', '2027-01-02 10:26:42.029844+00', NULL, '{"principal":"reader","resource_id":"backup","level":"READ","entity_id":"","on_namespace":false}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (26, 'GRANT', 'backup', 'CREATE', 'admin', '2027-01-02 10:26:42.035682+00', NULL, '{"principal":"reader","resource_id":"backup","level":"INVOKE","entity_id":"","on_namespace":false}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (27, 'TOKEN', '3d06ca3d7a089a3b', 'CREATE', 'admin', '2027-01-02 10:26:42.038673+00', NULL, '{"token_id":"3d06ca3d7a089a3b","principal":"reader","create_time":"2027-01-02T10:26:42.038673Z","expire_time":"2200-01-01T00:00:00Z"}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (28, 'BEHAVIOR', 'job', 'CREATE', 'admin', '2027-01-02 10:26:42.042073+00', NULL, '{"behavior_id":"job","executor":{"type":"grpc","address":"127.0.0.1:29173"}}', '[]', 0, false);
INSERT INTO public.audit_records OVERRIDING SYSTEM VALUE VALUES (29, 'HOLD', '', 'CREATE', 'admin', '2027-01-02 10:26:42.071017+00', NULL, '{"hold_id":"","selector":{},"failing":false,"start_time":null,"end_time":null,"strict":false,"note":"for the upgrade","held_by":"admin","create_time":"2027-01-02T10:26:42.071017Z","queue":""}', '[]', 0, false);
INSERT INTO public.behavior_grants VALUES ('reader', 'backup', 'INVOKE', '');
INSERT INTO public.behaviors VALUES ('hook', '{"behavior_id":"hook","executor":{"type":"webhook","url":"https://ops:***@hooks.example/run","format":"VCF"},"requires_entity":true,"manual_only":true,"has_secret":true}', '\x67414141414142724f4e446772584548515f326473333553564532426c63336e73433074452d794442423644484b3575734971454157372d4d546457325776305841484a6c54744336536b6d555331797372734458734961304f4b52356e5346674637465771625866665a70464a6e793030485570393150717763547a6f7a65683679435f37322d697930515852647676544a504a4e526a4d326876514571552d413d3d', '2027-01-02 10:26:40.251268+00', '2027-01-02 10:26:40.251268+00', '[]', false);
INSERT INTO public.behaviors VALUES ('agent', '{"behavior_id":"agent","executor":{"type":"worker"},"idempotent":true,"hold_after_failures":{"count":9,"within":"P1D"}}', NULL, '2027-01-02 10:26:40.448624+00', '2027-01-02 10:26:40.448624+00', '[]', false);
INSERT INTO public.behaviors VALUES ('backup', '{"behavior_id":"backup","executor":{"type":"grpc","address":"127.0.0.1:29173","batch":true},"timeout":"PT60S","retry_policy":{"max_retries":1},"max_concurrency":5,"max_starts_per_second":100.0,"has_secret":true}', '\x67414141414142724f4e4467764830365a4d3658555a7a375374436f4f34714c68324b754172545f766d616a314a754e6f30343369563436564d434150314c734e493563515f67615f5a53576d476f3465764a484a6344515f4178584963496a796c4e324d68465764626570367544633858785f564d313054324b6f676e5079417748477449504e79416b68', '2027-01-02 10:26:40.239336+00', '2027-01-02 10:26:40.239336+00', '[["2027-01-02T10:26:41.898420Z",1],["2027-01-02T10:26:41.910571Z",1]]', false);
INSERT INTO public.behaviors VALUES ('db/dump', '{"behavior_id":"db/dump","executor":{"type":"webhook","url":"https://db.example/dump?key=***","format":"PLAIN"}}', '\x67414141414142724f4e44696a694c34436931623450464d624e6b50794143564f4e667249514d4b557256555439556d5258555a50446e63304c76484e544632316c6e37535a676d6e79597876644f4e72302d37485958655970695f4d30544f32445f4a42566b4c4a41496732367a463737714e6b4a343d', '2027-01-02 10:26:42.002706+00', '2027-01-02 10:26:42.002706+00', '[]', true);
INSERT INTO public.behaviors VALUES ('job', '{"behavior_id":"job","executor":{"type":"grpc","address":"127.0.0.1:29173"}}', NULL, '2027-01-02 10:26:42.042073+00', '2027-01-02 10:26:42.042073+00', '[]', false);
INSERT INTO public.calendars VALUES ('closed', '{"calendar_id":"closed","dates":[{"first_date":"2200-12-24","last_date":"2200-12-26"}],"weekends":true}', '[]', NULL, '62dc3661e401c979', '2027-01-02 10:26:40.453056+00', '2027-01-02 10:26:40.453056+00');
INSERT INTO public.calendars VALUES ('public', '{"calendar_id":"public","holidays":"DE-BY"}', '["2001-01-01","2001-01-06","2001-04-13","2001-04-16","2001-05-01","2001-05-24","2001-06-04","2001-06-14","2001-10-03","2001-11-01","2001-12-25","2001-12-26","2002-01-01","2002-01-06","2002-03-29","2002-04-01","2002-05-01","2002-05-09","2002-05-20","2002-05-30","2002-10-03","2002-11-01","2002-12-25","2002-12-26","2003-01-01","2003-01-06","2003-04-18","2003-04-21","2003-05-01","2003-05-29","2003-06-09","2003-06-19","2003-10-03","2003-11-01","2003-12-25","2003-12-26","2004-01-01","2004-01-06","2004-04-09","2004-04-12","2004-05-01","2004-05-20","2004-05-31","2004-06-10","2004-10-03","2004-11-01","2004-12-25","2004-12-26","2005-01-01","2005-01-06","2005-03-25","2005-03-28","2005-05-01","2005-05-05","2005-05-16","2005-05-26","2005-10-03","2005-11-01","2005-12-25","2005-12-26","2006-01-01","2006-01-06","2006-04-14","2006-04-17","2006-05-01","2006-05-25","2006-06-05","2006-06-15","2006-10-03","2006-11-01","2006-12-25","2006-12-26","2007-01-01","2007-01-06","2007-04-06","2007-04-09","2007-05-01","2007-05-17","2007-05-28","2007-06-07","2007-10-03","2007-11-01","2007-12-25","2007-12-26","2008-01-01","2008-01-06","2008-03-21","2008-03-24","2008-05-01","2008-05-12","2008-05-22","2008-10-03","2008-11-01","2008-12-25","2008-12-26","2009-01-01","2009-01-06","2009-04-10","2009-04-13","2009-05-01","2009-05-21","2009-06-01","2009-06-11","2009-10-03","2009-11-01","2009-12-25","2009-12-26","2010-01-01","2010-01-06","2010-04-02","2010-04-05","2010-05-01","2010-05-13","2010-05-24","2010-06-03","2010-10-03","2010-11-01","2010-12-25","2010-12-26","2011-01-01","2011-01-06","2011-04-22","2011-04-25","2011-05-01","2011-06-02","2011-06-13","2011-06-23","2011-10-03","2011-11-01","2011-12-25","2011-12-26","2012-01-01","2012-01-06","2012-04-06","2012-04-09","2012-05-01","2012-05-17","2012-05-28","2012-06-07","2012-10-03","2012-11-01","2012-12-25","2012-12-26","2013-01-01","2013-01-06","2013-03-29","2013-04-01","2013-05-01","2013-05-09","2013-05-20","2013-05-30","2013-10-03","2013-11-01","2013-12-25","2013-12-26","2014-01-01","2014-01-06","2014-04-18","2014-04-21","2014-05-01","2014-05-29","2014-06-09","2014-06-19","2014-10-03","2014-11-01","2014-12-25","2014-12-26","2015-01-01","2015-01-06","2015-04-03","2015-04-06","2015-05-01","2015-05-14","2015-05-25","2015-06-04","2015-10-03","2015-11-01","2015-12-25","2015-12-26","2016-01-01","2016-01-06","2016-03-25","2016-03-28","2016-05-01","2016-05-05","2016-05-16","2016-05-26","2016-10-03","2016-11-01","2016-12-25","2016-12-26","2017-01-01","2017-01-06","2017-04-14","2017-04-17","2017-05-01","2017-05-25","2017-06-05","2017-06-15","2017-10-03","2017-10-31","2017-11-01","2017-12-25","2017-12-26","2018-01-01","2018-01-06","2018-03-30","2018-04-02","2018-05-01","2018-05-10","2018-05-21","2018-05-31","2018-10-03","2018-11-01","2018-12-25","2018-12-26","2019-01-01","2019-01-06","2019-04-19","2019-04-22","2019-05-01","2019-05-30","2019-06-10","2019-06-20","2019-10-03","2019-11-01","2019-12-25","2019-12-26","2020-01-01","2020-01-06","2020-04-10","2020-04-13","2020-05-01","2020-05-21","2020-06-01","2020-06-11","2020-10-03","2020-11-01","2020-12-25","2020-12-26","2021-01-01","2021-01-06","2021-04-02","2021-04-05","2021-05-01","2021-05-13","2021-05-24","2021-06-03","2021-10-03","2021-11-01","2021-12-25","2021-12-26","2022-01-01","2022-01-06","2022-04-15","2022-04-18","2022-05-01","2022-05-26","2022-06-06","2022-06-16","2022-10-03","2022-11-01","2022-12-25","2022-12-26","2023-01-01","2023-01-06","2023-04-07","2023-04-10","2023-05-01","2023-05-18","2023-05-29","2023-06-08","2023-10-03","2023-11-01","2023-12-25","2023-12-26","2024-01-01","2024-01-06","2024-03-29","2024-04-01","2024-05-01","2024-05-09","2024-05-20","2024-05-30","2024-10-03","2024-11-01","2024-12-25","2024-12-26","2025-01-01","2025-01-06","2025-04-18","2025-04-21","2025-05-01","2025-05-29","2025-06-09","2025-06-19","2025-10-03","2025-11-01","2025-12-25","2025-12-26","2026-01-01","2026-01-06","2026-04-03","2026-04-06","2026-05-01","2026-05-14","2026-05-25","2026-06-04","2026-10-03","2026-11-01","2026-12-25","2026-12-26","2027-01-01","2027-01-06","2027-03-26","2027-03-29","2027-05-01","2027-05-06","2027-05-17","2027-05-27","2027-10-03","2027-11-01","2027-12-25","2027-12-26","2028-01-01","2028-01-06","2028-04-14","2028-04-17","2028-05-01","2028-05-25","2028-06-05","2028-06-15","2028-10-03","2028-11-01","2028-12-25","2028-12-26","2029-01-01","2029-01-06","2029-03-30","2029-04-02","2029-05-01","2029-05-10","2029-05-21","2029-05-31","2029-10-03","2029-11-01","2029-12-25","2029-12-26","2030-01-01","2030-01-06","2030-04-19","2030-04-22","2030-05-01","2030-05-30","2030-06-10","2030-06-20","2030-10-03","2030-11-01","2030-12-25","2030-12-26","2031-01-01","2031-01-06","2031-04-11","2031-04-14","2031-05-01","2031-05-22","2031-06-02","2031-06-12","2031-10-03","2031-11-01","2031-12-25","2031-12-26","2032-01-01","2032-01-06","2032-03-26","2032-03-29","2032-05-01","2032-05-06","2032-05-17","2032-05-27","2032-10-03","2032-11-01","2032-12-25","2032-12-26","2033-01-01","2033-01-06","2033-04-15","2033-04-18","2033-05-01","2033-05-26","2033-06-06","2033-06-16","2033-10-03","2033-11-01","2033-12-25","2033-12-26","2034-01-01","2034-01-06","2034-04-07","2034-04-10","2034-05-01","2034-05-18","2034-05-29","2034-06-08","2034-10-03","2034-11-01","2034-12-25","2034-12-26","2035-01-01","2035-01-06","2035-03-23","2035-03-26","2035-05-01","2035-05-03","2035-05-14","2035-05-24","2035-10-03","2035-11-01","2035-12-25","2035-12-26","2036-01-01","2036-01-06","2036-04-11","2036-04-14","2036-05-01","2036-05-22","2036-06-02","2036-06-12","2036-10-03","2036-11-01","2036-12-25","2036-12-26","2037-01-01","2037-01-06","2037-04-03","2037-04-06","2037-05-01","2037-05-14","2037-05-25","2037-06-04","2037-10-03","2037-11-01","2037-12-25","2037-12-26","2038-01-01","2038-01-06","2038-04-23","2038-04-26","2038-05-01","2038-06-03","2038-06-14","2038-06-24","2038-10-03","2038-11-01","2038-12-25","2038-12-26","2039-01-01","2039-01-06","2039-04-08","2039-04-11","2039-05-01","2039-05-19","2039-05-30","2039-06-09","2039-10-03","2039-11-01","2039-12-25","2039-12-26","2040-01-01","2040-01-06","2040-03-30","2040-04-02","2040-05-01","2040-05-10","2040-05-21","2040-05-31","2040-10-03","2040-11-01","2040-12-25","2040-12-26","2041-01-01","2041-01-06","2041-04-19","2041-04-22","2041-05-01","2041-05-30","2041-06-10","2041-06-20","2041-10-03","2041-11-01","2041-12-25","2041-12-26","2042-01-01","2042-01-06","2042-04-04","2042-04-07","2042-05-01","2042-05-15","2042-05-26","2042-06-05","2042-10-03","2042-11-01","2042-12-25","2042-12-26","2043-01-01","2043-01-06","2043-03-27","2043-03-30","2043-05-01","2043-05-07","2043-05-18","2043-05-28","2043-10-03","2043-11-01","2043-12-25","2043-12-26","2044-01-01","2044-01-06","2044-04-15","2044-04-18","2044-05-01","2044-05-26","2044-06-06","2044-06-16","2044-10-03","2044-11-01","2044-12-25","2044-12-26","2045-01-01","2045-01-06","2045-04-07","2045-04-10","2045-05-01","2045-05-18","2045-05-29","2045-06-08","2045-10-03","2045-11-01","2045-12-25","2045-12-26","2046-01-01","2046-01-06","2046-03-23","2046-03-26","2046-05-01","2046-05-03","2046-05-14","2046-05-24","2046-10-03","2046-11-01","2046-12-25","2046-12-26","2047-01-01","2047-01-06","2047-04-12","2047-04-15","2047-05-01","2047-05-23","2047-06-03","2047-06-13","2047-10-03","2047-11-01","2047-12-25","2047-12-26","2048-01-01","2048-01-06","2048-04-03","2048-04-06","2048-05-01","2048-05-14","2048-05-25","2048-06-04","2048-10-03","2048-11-01","2048-12-25","2048-12-26","2049-01-01","2049-01-06","2049-04-16","2049-04-19","2049-05-01","2049-05-27","2049-06-07","2049-06-17","2049-10-03","2049-11-01","2049-12-25","2049-12-26","2050-01-01","2050-01-06","2050-04-08","2050-04-11","2050-05-01","2050-05-19","2050-05-30","2050-06-09","2050-10-03","2050-11-01","2050-12-25","2050-12-26","2051-01-01","2051-01-06","2051-03-31","2051-04-03","2051-05-01","2051-05-11","2051-05-22","2051-06-01","2051-10-03","2051-11-01","2051-12-25","2051-12-26","2052-01-01","2052-01-06","2052-04-19","2052-04-22","2052-05-01","2052-05-30","2052-06-10","2052-06-20","2052-10-03","2052-11-01","2052-12-25","2052-12-26","2053-01-01","2053-01-06","2053-04-04","2053-04-07","2053-05-01","2053-05-15","2053-05-26","2053-06-05","2053-10-03","2053-11-01","2053-12-25","2053-12-26","2054-01-01","2054-01-06","2054-03-27","2054-03-30","2054-05-01","2054-05-07","2054-05-18","2054-05-28","2054-10-03","2054-11-01","2054-12-25","2054-12-26","2055-01-01","2055-01-06","2055-04-16","2055-04-19","2055-05-01","2055-05-27","2055-06-07","2055-06-17","2055-10-03","2055-11-01","2055-12-25","2055-12-26","2056-01-01","2056-01-06","2056-03-31","2056-04-03","2056-05-01","2056-05-11","2056-05-22","2056-06-01","2056-10-03","2056-11-01","2056-12-25","2056-12-26","2057-01-01","2057-01-06","2057-04-20","2057-04-23","2057-05-01","2057-05-31","2057-06-11","2057-06-21","2057-10-03","2057-11-01","2057-12-25","2057-12-26","2058-01-01","2058-01-06","2058-04-12","2058-04-15","2058-05-01","2058-05-23","2058-06-03","2058-06-13","2058-10-03","2058-11-01","2058-12-25","2058-12-26","2059-01-01","2059-01-06","2059-03-28","2059-03-31","2059-05-01","2059-05-08","2059-05-19","2059-05-29","2059-10-03","2059-11-01","2059-12-25","2059-12-26","2060-01-01","2060-01-06","2060-04-16","2060-04-19","2060-05-01","2060-05-27","2060-06-07","2060-06-17","2060-10-03","2060-11-01","2060-12-25","2060-12-26","2061-01-01","2061-01-06","2061-04-08","2061-04-11","2061-05-01","2061-05-19","2061-05-30","2061-06-09","2061-10-03","2061-11-01","2061-12-25","2061-12-26","2062-01-01","2062-01-06","2062-03-24","2062-03-27","2062-05-01","2062-05-04","2062-05-15","2062-05-25","2062-10-03","2062-11-01","2062-12-25","2062-12-26","2063-01-01","2063-01-06","2063-04-13","2063-04-16","2063-05-01","2063-05-24","2063-06-04","2063-06-14","2063-10-03","2063-11-01","2063-12-25","2063-12-26","2064-01-01","2064-01-06","2064-04-04","2064-04-07","2064-05-01","2064-05-15","2064-05-26","2064-06-05","2064-10-03","2064-11-01","2064-12-25","2064-12-26","2065-01-01","2065-01-06","2065-03-27","2065-03-30","2065-05-01","2065-05-07","2065-05-18","2065-05-28","2065-10-03","2065-11-01","2065-12-25","2065-12-26","2066-01-01","2066-01-06","2066-04-09","2066-04-12","2066-05-01","2066-05-20","2066-05-31","2066-06-10","2066-10-03","2066-11-01","2066-12-25","2066-12-26","2067-01-01","2067-01-06","2067-04-01","2067-04-04","2067-05-01","2067-05-12","2067-05-23","2067-06-02","2067-10-03","2067-11-01","2067-12-25","2067-12-26","2068-01-01","2068-01-06","2068-04-20","2068-04-23","2068-05-01","2068-05-31","2068-06-11","2068-06-21","2068-10-03","2068-11-01","2068-12-25","2068-12-26","2069-01-01","2069-01-06","2069-04-12","2069-04-15","2069-05-01","2069-05-23","2069-06-03","2069-06-13","2069-10-03","2069-11-01","2069-12-25","2069-12-26","2070-01-01","2070-01-06","2070-03-28","2070-03-31","2070-05-01","2070-05-08","2070-05-19","2070-05-29","2070-10-03","2070-11-01","2070-12-25","2070-12-26","2071-01-01","2071-01-06","2071-04-17","2071-04-20","2071-05-01","2071-05-28","2071-06-08","2071-06-18","2071-10-03","2071-11-01","2071-12-25","2071-12-26","2072-01-01","2072-01-06","2072-04-08","2072-04-11","2072-05-01","2072-05-19","2072-05-30","2072-06-09","2072-10-03","2072-11-01","2072-12-25","2072-12-26","2073-01-01","2073-01-06","2073-03-24","2073-03-27","2073-05-01","2073-05-04","2073-05-15","2073-05-25","2073-10-03","2073-11-01","2073-12-25","2073-12-26","2074-01-01","2074-01-06","2074-04-13","2074-04-16","2074-05-01","2074-05-24","2074-06-04","2074-06-14","2074-10-03","2074-11-01","2074-12-25","2074-12-26","2075-01-01","2075-01-06","2075-04-05","2075-04-08","2075-05-01","2075-05-16","2075-05-27","2075-06-06","2075-10-03","2075-11-01","2075-12-25","2075-12-26","2076-01-01","2076-01-06","2076-04-17","2076-04-20","2076-05-01","2076-05-28","2076-06-08","2076-06-18","2076-10-03","2076-11-01","2076-12-25","2076-12-26","2077-01-01","2077-01-06","2077-04-09","2077-04-12","2077-05-01","2077-05-20","2077-05-31","2077-06-10","2077-10-03","2077-11-01","2077-12-25","2077-12-26","2078-01-01","2078-01-06","2078-04-01","2078-04-04","2078-05-01","2078-05-12","2078-05-23","2078-06-02","2078-10-03","2078-11-01","2078-12-25","2078-12-26","2079-01-01","2079-01-06","2079-04-21","2079-04-24","2079-05-01","2079-06-01","2079-06-12","2079-06-22","2079-10-03","2079-11-01","2079-12-25","2079-12-26","2080-01-01","2080-01-06","2080-04-05","2080-04-08","2080-05-01","2080-05-16","2080-05-27","2080-06-06","2080-10-03","2080-11-01","2080-12-25","2080-12-26","2081-01-01","2081-01-06","2081-03-28","2081-03-31","2081-05-01","2081-05-08","2081-05-19","2081-05-29","2081-10-03","2081-11-01","2081-12-25","2081-12-26","2082-01-01","2082-01-06","2082-04-17","2082-04-20","2082-05-01","2082-05-28","2082-06-08","2082-06-18","2082-10-03","2082-11-01","2082-12-25","2082-12-26","2083-01-01","2083-01-06","2083-04-02","2083-04-05","2083-05-01","2083-05-13","2083-05-24","2083-06-03","2083-10-03","2083-11-01","2083-12-25","2083-12-26","2084-01-01","2084-01-06","2084-03-24","2084-03-27","2084-05-01","2084-05-04","2084-05-15","2084-05-25","2084-10-03","2084-11-01","2084-12-25","2084-12-26","2085-01-01","2085-01-06","2085-04-13","2085-04-16","2085-05-01","2085-05-24","2085-06-04","2085-06-14","2085-10-03","2085-11-01","2085-12-25","2085-12-26","2086-01-01","2086-01-06","2086-03-29","2086-04-01","2086-05-01","2086-05-09","2086-05-20","2086-05-30","2086-10-03","2086-11-01","2086-12-25","2086-12-26","2087-01-01","2087-01-06","2087-04-18","2087-04-21","2087-05-01","2087-05-29","2087-06-09","2087-06-19","2087-10-03","2087-11-01","2087-12-25","2087-12-26","2088-01-01","2088-01-06","2088-04-09","2088-04-12","2088-05-01","2088-05-20","2088-05-31","2088-06-10","2088-10-03","2088-11-01","2088-12-25","2088-12-26","2089-01-01","2089-01-06","2089-04-01","2089-04-04","2089-05-01","2089-05-12","2089-05-23","2089-06-02","2089-10-03","2089-11-01","2089-12-25","2089-12-26","2090-01-01","2090-01-06","2090-04-14","2090-04-17","2090-05-01","2090-05-25","2090-06-05","2090-06-15","2090-10-03","2090-11-01","2090-12-25","2090-12-26","2091-01-01","2091-01-06","2091-04-06","2091-04-09","2091-05-01","2091-05-17","2091-05-28","2091-06-07","2091-10-03","2091-11-01","2091-12-25","2091-12-26","2092-01-01","2092-01-06","2092-03-28","2092-03-31","2092-05-01","2092-05-08","2092-05-19","2092-05-29","2092-10-03","2092-11-01","2092-12-25","2092-12-26","2093-01-01","2093-01-06","2093-04-10","2093-04-13","2093-05-01","2093-05-21","2093-06-01","2093-06-11","2093-10-03","2093-11-01","2093-12-25","2093-12-26","2094-01-01","2094-01-06","2094-04-02","2094-04-05","2094-05-01","2094-05-13","2094-05-24","2094-06-03","2094-10-03","2094-11-01","2094-12-25","2094-12-26","2095-01-01","2095-01-06","2095-04-22","2095-04-25","2095-05-01","2095-06-02","2095-06-13","2095-06-23","2095-10-03","2095-11-01","2095-12-25","2095-12-26","2096-01-01","2096-01-06","2096-04-13","2096-04-16","2096-05-01","2096-05-24","2096-06-04","2096-06-14","2096-10-03","2096-11-01","2096-12-25","2096-12-26","2097-01-01","2097-01-06","2097-03-29","2097-04-01","2097-05-01","2097-05-09","2097-05-20","2097-05-30","2097-10-03","2097-11-01","2097-12-25","2097-12-26","2098-01-01","2098-01-06","2098-04-18","2098-04-21","2098-05-01","2098-05-29","2098-06-09","2098-06-19","2098-10-03","2098-11-01","2098-12-25","2098-12-26","2099-01-01","2099-01-06","2099-04-10","2099-04-13","2099-05-01","2099-05-21","2099-06-01","2099-06-11","2099-10-03","2099-11-01","2099-12-25","2099-12-26","2100-01-01","2100-01-06","2100-03-26","2100-03-29","2100-05-01","2100-05-06","2100-05-17","2100-05-27","2100-10-03","2100-11-01","2100-12-25","2100-12-26"]', '2100-12-31', 'b4d586ae94b3b0c4', '2027-01-02 10:26:40.490828+00', '2027-01-02 10:26:40.490828+00');
INSERT INTO public.chain_links VALUES ('reboot', 'patch', 15, NULL);
INSERT INTO public.clock VALUES (true, '2027-01-02 10:27:01.002207+00', '00:00:00');
INSERT INTO public.clock_jumps OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-02 10:27:01.002207+00', '00:00:20.836877', false, 34);
INSERT INTO public.cluster VALUES (true, '2147a028', '\xd504726981d84a76ada3b4ebe05c1acd4c3eef5479614d78b501c464a1142d81', '2027-01-02 10:26:39.999689+00', 'tocsin', 'a newer Tocsin has migrated the database, so this replica starts no runs', '1970-01-01 00:00:00+00', '1970-01-01 00:00:00+00');
INSERT INTO public.counted_failures VALUES ('agent', '01a2d5ef-ed3d-7d91-8fff-0c777035d796', 'fails', '2027-01-02 10:26:40.648624+00');
INSERT INTO public.ended_executions VALUES ('01a2d5ef-ec1a-74c4-816b-3481ec681bf0', 'backup', 'backup', 'vm-7', '2027-01-02 10:26:40.282404+00', '2027-01-02 10:26:40.282404+00', '', 'SUCCEEDED', 'MANUAL', 'admin', '[{"planned_time":"2027-01-02T10:26:40.282404Z","start_time":"2027-01-02T10:26:40.316944Z","end_time":"2027-01-02T10:26:40.326338Z","revision":1}]', NULL, NULL, '{"bytes":7}', '2027-01-02 10:26:40.344062+00', NULL, 'TRIGGER', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d5ef-ec69-7443-8705-c1b4951277ef', 'invocation dd3ac48e-ee65-431b-8c8e-c8baa6fda10d', 'backup', '', '2027-01-02 10:26:40.361564+00', '2027-01-02 10:26:40.361564+00', 'no use', 'FAILED', 'MANUAL', 'admin', '[{"planned_time":"2027-01-02T10:26:40.361564Z","start_time":"2027-01-02T10:26:40.373145Z","end_time":"2027-01-02T10:26:40.385592Z","error":"no use"}]', 'PERMANENT_FAILURE', NULL, NULL, '2027-01-02 10:26:40.386737+00', NULL, 'INVOCATION', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d626-db27-7d70-87ec-094b27b6c0be', 'DeactivateSchedule', 'backup', '', '2027-01-02 11:26:40.42341+00', '2027-01-02 11:26:40.42341+00', 'admin deactivated the schedule', 'CANCELLED', 'SCHEDULED', '', '[]', 'DEACTIVATED', NULL, NULL, '2027-01-02 10:26:40.429461+00', NULL, 'DUE_TIME', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d626-db35-726f-85dd-d34d368abb31', 'DeleteSchedule', 'backup', '', '2027-01-02 11:26:40.437927+00', '2027-01-02 11:26:40.437927+00', 'admin deleted the schedule', 'CANCELLED', 'SCHEDULED', '', '[]', 'DELETED', NULL, NULL, '2027-01-02 10:26:40.443205+00', NULL, 'DUE_TIME', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d5ef-ed38-71e4-8022-c1e53531af65', 'patch', 'agent', 'vm-7', '2027-01-02 10:26:40.568166+00', '2027-01-02 10:26:40.568166+00', 'no space', 'FAILED', 'MANUAL', 'admin', '[{"planned_time":"2027-01-02T10:26:40.568166Z","start_time":"2027-01-02T10:26:40.599313Z","end_time":"2027-01-02T10:26:40.629097Z","error":"no space","worker_id":"vm-7","revision":1}]', 'PERMANENT_FAILURE', NULL, NULL, '2027-01-02 10:26:40.630848+00', NULL, 'TRIGGER', '{"only":"kernel"}', NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d5ef-ed3d-7d91-8fff-0c777035d796', 'fails', 'agent', '', '2027-01-02 10:26:40.573215+00', '2027-01-02 10:26:40.573215+00', 'no space (the executor said that a retry is pointless)', 'FAILED', 'SCHEDULED', '', '[{"planned_time":"2027-01-02T10:26:40.573215Z","start_time":"2027-01-02T10:26:40.636336Z","end_time":"2027-01-02T10:26:40.646004Z","error":"no space","worker_id":"vm-7","revision":1}]', 'PERMANENT_FAILURE', NULL, NULL, '2027-01-02 10:26:40.64724+00', '00:00:00.063121', 'DUE_TIME', NULL, NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d5ef-ed38-716d-87b6-261c9973d46d', 'reboot', 'agent', 'vm-7', '2027-01-02 10:26:40.568166+00', '2027-01-02 10:26:40.630848+00', 'patch failed (PERMANENT_FAILURE)', 'SKIPPED', 'SCHEDULED', '', '[]', 'UPSTREAM', NULL, NULL, '2027-01-02 10:26:40.881163+00', NULL, 'CHAIN', NULL, '01a2d5ef-ed38-71e4-8022-c1e53531af65', 1);
INSERT INTO public.ended_executions VALUES ('01a2d5ef-f260-78ee-84a2-649de8466928', 'on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b', 'backup', '', '2027-01-02 10:26:41.88896+00', '2027-01-02 10:26:41.88896+00', '', 'SUCCEEDED', 'MANUAL', 'on-call', '[{"planned_time":"2027-01-02T10:26:41.888960Z","start_time":"2027-01-02T10:26:41.898420Z","end_time":"2027-01-02T10:26:41.905908Z"}]', NULL, NULL, NULL, '2027-01-02 10:26:41.90758+00', NULL, 'NOTIFICATION', '{"alert_id":"on-call","condition":"FAILED","count":2,"schedules":[{"detail":"no space (the executor said that a retry is pointless)","due_time":"2027-01-02T10:26:40.573215Z","reason":"PERMANENT_FAILURE","schedule_id":"fails","url":"http://127.0.0.1:25756/schedule?id=fails"},{"detail":"no space","due_time":"2027-01-02T10:26:40.568166Z","reason":"PERMANENT_FAILURE","schedule_id":"patch","url":"http://127.0.0.1:25756/schedule?id=patch"}],"summary":"2 schedules failed (fails, patch). The commonest cause: no space. There is no further run for 1 of them, and the others go on.","test":false,"unresolved":3}', NULL, 1);
INSERT INTO public.ended_executions VALUES ('01a2d5ef-f261-731e-8352-d22a25cd067d', 'on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b', 'backup', '', '2027-01-02 10:26:41.88996+00', '2027-01-02 10:26:41.88896+00', '', 'SUCCEEDED', 'MANUAL', 'on-call', '[{"planned_time":"2027-01-02T10:26:41.888960Z","start_time":"2027-01-02T10:26:41.910571Z","end_time":"2027-01-02T10:26:41.914288Z"}]', NULL, NULL, NULL, '2027-01-02 10:26:41.915892+00', NULL, 'NOTIFICATION', '{"alert_id":"on-call","condition":"MISSED","count":1,"schedules":[{"detail":"patch failed (PERMANENT_FAILURE)","due_time":"2027-01-02T10:26:40.568166Z","reason":"UPSTREAM","schedule_id":"reboot","url":"http://127.0.0.1:25756/schedule?id=reboot"}],"summary":"reboot missed its run (due 2027-01-02 10:26:40 UTC): patch failed (PERMANENT_FAILURE). It runs again each time that patch succeeds.","test":false,"unresolved":3}', NULL, 1);
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (1, 1, '2027-01-02 10:26:40.261882+00', '[["0699e9e4-0dc0-7144-818a-d2ef3a7a2cdc","backup","backup","vm-7","2200-01-01T01:30:00Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["backup","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{SWITCHED,CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (2, 2, '2027-01-02 10:26:40.282404+00', '[["01a2d5ef-ec1a-74c4-816b-3481ec681bf0","backup","backup","vm-7","2027-01-02T10:26:40.282404Z","CREATED",0,null,"",null,"TRIGGER",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (3, 3, '2027-01-02 10:26:40.316944+00', '[["01a2d5ef-ec1a-74c4-816b-3481ec681bf0","backup","backup","vm-7","2027-01-02T10:26:40.282404Z","RUNNING",1,null,"",null,"TRIGGER",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (4, 4, '2027-01-02 10:26:40.344062+00', '[["01a2d5ef-ec1a-74c4-816b-3481ec681bf0","backup","backup","vm-7","2027-01-02T10:26:40.282404Z","SUCCEEDED",1,null,"",null,"TRIGGER",1]]', NULL, '{SUCCEEDED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (5, 5, '2027-01-02 10:26:40.361564+00', '[["01a2d5ef-ec69-7443-8705-c1b4951277ef","invocation dd3ac48e-ee65-431b-8c8e-c8baa6fda10d","backup","","2027-01-02T10:26:40.361564Z","CREATED",0,null,"",null,"INVOCATION",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (6, 6, '2027-01-02 10:26:40.373145+00', '[["01a2d5ef-ec69-7443-8705-c1b4951277ef","invocation dd3ac48e-ee65-431b-8c8e-c8baa6fda10d","backup","","2027-01-02T10:26:40.361564Z","RUNNING",1,null,"",null,"INVOCATION",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (7, 7, '2027-01-02 10:26:40.386737+00', '[["01a2d5ef-ec69-7443-8705-c1b4951277ef","invocation dd3ac48e-ee65-431b-8c8e-c8baa6fda10d","backup","","2027-01-02T10:26:40.361564Z","FAILED",1,"PERMANENT_FAILURE","no use",null,"INVOCATION",1]]', NULL, '{FAILED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (8, 8, '2027-01-02 10:26:40.395547+00', '[["01a2d5ef-ec88-7f37-82d4-8f8921835c7e","retries","backup","","2027-01-02T10:26:40.392633Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["retries","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{SWITCHED,CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (9, 9, '2027-01-02 10:26:40.403839+00', '[["01a2d5ef-ec88-7f37-82d4-8f8921835c7e","retries","backup","","2027-01-02T10:26:40.392633Z","RUNNING",1,null,"",null,"DUE_TIME",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (10, 10, '2027-01-02 10:26:40.411451+00', '[["01a2d5ef-ec88-7f37-82d4-8f8921835c7e","retries","backup","","2027-01-02T10:26:40.392633Z","RETRYING",1,null,"disk full",null,"DUE_TIME",1]]', '[["retries","RETRY","tocsin","","ACTIVE",1,1,"","",false]]', '{RETRYING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (11, 11, '2027-01-02 10:26:40.42341+00', '[["01a2d626-db27-7d70-87ec-094b27b6c0be","DeactivateSchedule","backup","","2027-01-02T11:26:40.423410Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["DeactivateSchedule","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{SWITCHED,CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (12, 12, '2027-01-02 10:26:40.429461+00', '[["01a2d626-db27-7d70-87ec-094b27b6c0be","DeactivateSchedule","backup","","2027-01-02T11:26:40.423410Z","CANCELLED",0,"DEACTIVATED","admin deactivated the schedule",null,"DUE_TIME",1]]', '[["DeactivateSchedule","DEACTIVATED","admin","","ACTIVE",2,1,"admin","",false]]', '{SWITCHED,CANCELLED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (13, 13, '2027-01-02 10:26:40.437927+00', '[["01a2d626-db35-726f-85dd-d34d368abb31","DeleteSchedule","backup","","2027-01-02T11:26:40.437927Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["DeleteSchedule","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{SWITCHED,CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (14, 14, '2027-01-02 10:26:40.443205+00', '[["01a2d626-db35-726f-85dd-d34d368abb31","DeleteSchedule","backup","","2027-01-02T11:26:40.437927Z","CANCELLED",0,"DELETED","admin deleted the schedule",null,"DUE_TIME",1]]', '[["DeleteSchedule","DELETED","admin","","ACTIVE",2,1,"","",false]]', '{SWITCHED,CANCELLED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (15, 15, '2027-01-02 10:26:40.520227+00', '[["0699e991-a800-7eff-8cbc-da61c1285476","patch","agent","vm-7","2200-01-01T00:00:00Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["patch","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{SWITCHED,CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (16, 16, '2027-01-02 10:26:40.530187+00', '[]', '[["reboot","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{SWITCHED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (17, 17, '2027-01-02 10:26:40.546692+00', '[]', '[["reboot","ACTIVE","admin","","ACTIVE",2,1,"","",false]]', '{}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (18, 18, '2027-01-02 10:26:40.568166+00', '[["01a2d5ef-ed38-71e4-8022-c1e53531af65","patch","agent","vm-7","2027-01-02T10:26:40.568166Z","CREATED",0,null,"",null,"TRIGGER",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (19, 19, '2027-01-02 10:26:40.578951+00', '[["01a2d5ef-ed3d-7d91-8fff-0c777035d796","fails","agent","","2027-01-02T10:26:40.573215Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["fails","ACTIVE","admin","","DELETED",1,1,"","",false]]', '{SWITCHED,CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (20, 20, '2027-01-02 10:26:40.599313+00', '[["01a2d5ef-ed38-71e4-8022-c1e53531af65","patch","agent","vm-7","2027-01-02T10:26:40.568166Z","RUNNING",1,null,"",null,"TRIGGER",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (21, 21, '2027-01-02 10:26:40.630848+00', '[["01a2d5ef-ed38-71e4-8022-c1e53531af65","patch","agent","vm-7","2027-01-02T10:26:40.568166Z","FAILED",1,"PERMANENT_FAILURE","no space",null,"TRIGGER",1]]', NULL, '{FAILED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (22, 22, '2027-01-02 10:26:40.636336+00', '[["01a2d5ef-ed3d-7d91-8fff-0c777035d796","fails","agent","","2027-01-02T10:26:40.573215Z","RUNNING",1,null,"",null,"DUE_TIME",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (23, 23, '2027-01-02 10:26:40.64724+00', '[["01a2d5ef-ed3d-7d91-8fff-0c777035d796","fails","agent","","2027-01-02T10:26:40.573215Z","FAILED",1,"PERMANENT_FAILURE","no space (the executor said that a retry is pointless)",null,"DUE_TIME",1]]', '[["fails","FINISHED","tocsin","","ACTIVE",1,1,"","",false]]', '{FAILED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (24, 24, '2027-01-02 10:26:40.881163+00', '[["01a2d5ef-ed38-716d-87b6-261c9973d46d","reboot","agent","vm-7","2027-01-02T10:26:40.568166Z","SKIPPED",0,"UPSTREAM","patch failed (PERMANENT_FAILURE)",null,"CHAIN",1]]', NULL, '{SKIPPED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (25, 25, '2027-01-02 10:26:41.88896+00', '[["01a2d5ef-f260-78ee-84a2-649de8466928","on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b","backup","","2027-01-02T10:26:41.888960Z","CREATED",0,null,"",null,"NOTIFICATION",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (26, 26, '2027-01-02 10:26:41.88896+00', '[["01a2d5ef-f261-731e-8352-d22a25cd067d","on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b","backup","","2027-01-02T10:26:41.889960Z","CREATED",0,null,"",null,"NOTIFICATION",1]]', NULL, '{CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (27, 27, '2027-01-02 10:26:41.89842+00', '[["01a2d5ef-f260-78ee-84a2-649de8466928","on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b","backup","","2027-01-02T10:26:41.888960Z","RUNNING",1,null,"",null,"NOTIFICATION",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (28, 28, '2027-01-02 10:26:41.90758+00', '[["01a2d5ef-f260-78ee-84a2-649de8466928","on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b","backup","","2027-01-02T10:26:41.888960Z","SUCCEEDED",1,null,"",null,"NOTIFICATION",1]]', NULL, '{SUCCEEDED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (29, 29, '2027-01-02 10:26:41.910571+00', '[["01a2d5ef-f261-731e-8352-d22a25cd067d","on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b","backup","","2027-01-02T10:26:41.889960Z","RUNNING",1,null,"",null,"NOTIFICATION",1]]', NULL, '{RUNNING}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (30, 30, '2027-01-02 10:26:41.915892+00', '[["01a2d5ef-f261-731e-8352-d22a25cd067d","on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b","backup","","2027-01-02T10:26:41.889960Z","SUCCEEDED",1,null,"",null,"NOTIFICATION",1]]', NULL, '{SUCCEEDED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (31, 31, '2027-01-02 10:26:41.981876+00', '[]', '[["db/","ACTIVE","admin","",null,0,0,"","owner",false]]', '{}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (32, 32, '2027-01-02 10:26:41.991507+00', '[]', '[["db/","ACTIVE","admin","",null,0,0,"","guest",false]]', '{}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (33, 33, '2027-01-02 10:26:42.018715+00', '[["0699e991-a800-7ba4-8f44-d2c11c6299e8","db/dump","db/dump","","2200-01-01T00:00:00Z","CREATED",0,null,"",null,"DUE_TIME",1]]', '[["db/dump","ACTIVE","guest","","DELETED",1,1,"","",false]]', '{SWITCHED,CREATED}');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (34, 34, '2027-01-02 10:26:42.029844+00', '[]', '[["backup","ACTIVE","admin","","ACTIVE",1,1,"","reader",false]]', '{}');
INSERT INTO public.event_positions VALUES (true, 34);
INSERT INTO public.findings VALUES ('on-call', 'fails', 'FAILED', '2027-01-02 10:26:40.573215+00', 'PERMANENT_FAILURE', 'no space (the executor said that a retry is pointless)', '2027-01-02 10:26:40.885937+00', '2027-01-02 10:26:41.88896+00', false);
INSERT INTO public.findings VALUES ('on-call', 'patch', 'FAILED', '2027-01-02 10:26:40.568166+00', 'PERMANENT_FAILURE', 'no space', '2027-01-02 10:26:40.885937+00', '2027-01-02 10:26:41.88896+00', false);
INSERT INTO public.findings VALUES ('on-call', 'reboot', 'MISSED', '2027-01-02 10:26:40.568166+00', 'UPSTREAM', 'patch failed (PERMANENT_FAILURE)', '2027-01-02 10:26:40.885937+00', '2027-01-02 10:26:41.88896+00', false);
INSERT INTO public.followers VALUES ('alerts', 34, '2027-01-02 10:28:01.076205+00');
INSERT INTO public.followers VALUES ('chains', 34, '2027-01-02 10:28:01.088806+00');
INSERT INTO public.holds VALUES ('freeze', '{"hold_id":"freeze","selector":{"behavior_id":"agent"},"failing":false,"start_time":"2200-01-01T00:00:00Z","end_time":null,"strict":true,"note":"","held_by":"admin","create_time":"2027-01-02T10:26:41.965625Z","queue":"hold 75f93be1bad6debb"}');
INSERT INTO public.holds VALUES ('', '{"hold_id":"","selector":{},"failing":false,"start_time":null,"end_time":null,"strict":false,"note":"for the upgrade","held_by":"admin","create_time":"2027-01-02T10:26:42.071017Z","queue":"hold 8c479765d5c52457"}');
INSERT INTO public.log_chunks VALUES ('01a2d5ef-ed38-71e4-8022-c1e53531af65', 1, 0, 0, '\x756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a');
INSERT INTO public.log_chunks VALUES ('01a2d5ef-ed3d-7d91-8fff-0c777035d796', 1, 0, 0, '\x756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a756e7061636b696e67e280a60a');
INSERT INTO public.namespace_grants VALUES ('owner', 'db', 'FULL_CONTROL');
INSERT INTO public.namespace_grants VALUES ('guest', 'db', 'READ_WRITE');
INSERT INTO public.namespaces VALUES ('db', '{*.example,10.1.0.0/16}', 50, '2027-01-02 10:26:41.972445+00', '2027-01-02 10:26:41.972445+00');
INSERT INTO public.open_executions VALUES ('01a2d5ef-ec88-7f37-82d4-8f8921835c7e', 'retries', 'backup', '', '2027-01-02 10:26:40.392633+00', '2109-02-21 10:26:40.410232+00', 'disk full', 'RETRYING', 'SCHEDULED', '', '[{"planned_time":"2027-01-02T10:26:40.392633Z","start_time":"2027-01-02T10:26:40.403839Z","end_time":"2027-01-02T10:26:40.410232Z","error":"disk full","revision":1}]', false, NULL, '2027-01-02 10:27:10.403839+00', '2027-01-02 10:27:40.403839+00', 1, 'DUE_TIME', NULL, NULL, NULL, NULL, NULL, '');
INSERT INTO public.replans VALUES ('backup', '2027-01-02 10:27:02.409894+00');
INSERT INTO public.requests VALUES ('\x3b9aa57e711b1206aa19d5cf2d623b6c7e6e050b2404d577dca3b3cc2f28d282', '01a2d5ef-ec69-7443-8705-c1b4951277ef', '2027-01-02 10:26:40.356496+00');
INSERT INTO public.schedule_creators VALUES ('db/dump', 'guest');
INSERT INTO public.schedule_grants VALUES ('reader', 'backup', 'READ');
INSERT INTO public.schedule_ids VALUES ('backup');
INSERT INTO public.schedule_ids VALUES ('invocation dd3ac48e-ee65-431b-8c8e-c8baa6fda10d');
INSERT INTO public.schedule_ids VALUES ('retries');
INSERT INTO public.schedule_ids VALUES ('DeactivateSchedule');
INSERT INTO public.schedule_ids VALUES ('DeleteSchedule');
INSERT INTO public.schedule_ids VALUES ('on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b');
INSERT INTO public.schedule_ids VALUES ('patch');
INSERT INTO public.schedule_ids VALUES ('reboot');
INSERT INTO public.schedule_ids VALUES ('fails');
INSERT INTO public.schedule_ids VALUES ('db/dump');
INSERT INTO public.schedules VALUES ('backup', 'backup', 'vm-7', '{"dry":false,"keep":7,"paths":["/srv",null]}', '{"cron":"0 30 2 * * MON-FRI","time_zone":"Europe/Paris","start_time":"2200-01-01T00:00:00Z","end_time":"2201-01-01T00:00:00Z","max_runs":200,"jitter":"PT60S","exclusions":[{"first_date":"2200-01-02","last_date":"2200-01-03"}],"retry_policy":{"backoff":"EXPONENTIAL","factor":3.0,"max_retry_delay":"P1D"},"max_delay":"PT3600S","catch_up":"ALL","overlap":"REPLACE"}', 'Sauvegarde d''été', '{"team": "storage"}', '50168e21bca7df9d', '2027-01-02 10:26:40.261882+00', '2027-01-02 10:26:40.261882+00', 'admin', NULL, 'backup sauvegarde d''été', 1);
INSERT INTO public.schedules VALUES ('invocation dd3ac48e-ee65-431b-8c8e-c8baa6fda10d', 'backup', '', '{}', '{}', '', '{}', '918089c4b89e1ee8', '2027-01-02 10:26:40.361564+00', '2027-01-02 10:26:40.361564+00', 'admin', '2027-01-02 10:26:40.361564+00', 'invocation dd3ac48e-ee65-431b-8c8e-c8baa6fda10d ', 0);
INSERT INTO public.schedules VALUES ('retries', 'backup', '', '{}', '{"at":"2027-01-02T10:26:40.392633Z","retry_policy":{"retry_delay":"P30000D"}}', '', '{}', 'af62c476be81baf9', '2027-01-02 10:26:40.395547+00', '2027-01-02 10:26:40.395547+00', 'admin', NULL, 'retries ', 1);
INSERT INTO public.schedules VALUES ('DeactivateSchedule', 'backup', '', '{}', '{"every":"PT3600S"}', '', '{}', '809bd10b2e475cd5', '2027-01-02 10:26:40.42341+00', '2027-01-02 10:26:40.429461+00', 'admin', NULL, 'deactivateschedule ', 2);
INSERT INTO public.schedules VALUES ('DeleteSchedule', 'backup', '', '{}', '{"every":"PT3600S"}', '', '{}', '2a8657adc107333d', '2027-01-02 10:26:40.437927+00', '2027-01-02 10:26:40.443205+00', 'admin', '2027-01-02 10:26:40.443205+00', 'deleteschedule ', 2);
INSERT INTO public.schedules VALUES ('on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b', 'backup', '', '{}', '{"retry_policy":{"backoff":"EXPONENTIAL","max_retries":310,"factor":1.25,"max_retry_delay":"PT300S"},"max_delay":"P1D","overlap":"ALLOW"}', '', '{}', '664fe40dca176a25', '2027-01-02 10:26:40.500407+00', '2027-01-02 10:26:40.500407+00', 'admin', '9000-01-01 00:00:00+00', 'on-call alert 88be4823-ddff-4c96-8d4d-63fce98d378b ', 0);
INSERT INTO public.schedules VALUES ('patch', 'agent', 'vm-7', '{}', '{"cron":"@daily","start_time":"2200-01-01T00:00:00Z","calendars":["closed"],"on_excluded":"NEXT_DAY","start_within":"PT3600S","lock":"rack-1","delete_after_finish":"P1D"}', '', '{}', '26a6d399fc67173e', '2027-01-02 10:26:40.520227+00', '2027-01-02 10:26:40.520227+00', 'admin', NULL, 'patch ', 1);
INSERT INTO public.schedules VALUES ('reboot', 'agent', 'vm-7', '{}', '{"after":{"schedule_id":"patch"},"time_zone":"UTC","lock":"rack-1"}', 'Edited', '{}', '6dd01fa3be15ac2d', '2027-01-02 10:26:40.530187+00', '2027-01-02 10:26:40.546692+00', 'admin', NULL, 'reboot edited', 2);
INSERT INTO public.schedules VALUES ('fails', 'agent', '', '{}', '{"at":"2027-01-02T10:26:40.573215Z","retry_policy":{"max_retries":0}}', '', '{}', '4c7d4f1a043446a6', '2027-01-02 10:26:40.578951+00', '2027-01-02 10:26:40.578951+00', 'admin', NULL, 'fails ', 1);
INSERT INTO public.schedules VALUES ('db/dump', 'db/dump', '', '{}', '{"every":"PT3600S","start_time":"2200-01-01T00:00:00Z"}', '', '{}', 'b53ff073ff527b13', '2027-01-02 10:26:42.018715+00', '2027-01-02 10:26:42.018715+00', 'guest', NULL, 'db/dump ', 1);
INSERT INTO public.schema_migrations VALUES ('0001_schema', '2027-01-02 10:26:39.999689+00');
INSERT INTO public.schema_migrations VALUES ('0002_fleets', '2027-01-02 10:26:39.999689+00');
INSERT INTO public.sessions VALUES ('\x9c8093df24687557bf1f66f3d8ff045162976384895cad18a0831203bb6c7e77', 'reader', '2027-01-02 22:26:42.067195+00', '\x67414141414142724f4e44695361726c784e67576464654b34646b4345466e5f4f7665476e72465a6864596d32635362726b7436795030555a7465697a6855757655326431584c4e64553534564570446b6a51574544484e6a71545878524c6762464845754271694131304945704e4e42375254367678566d4e44503634483078455444364b66674750596c5364756846576865582d615459424d5572484a4d32513d3d');
INSERT INTO public.tokens VALUES ('a0b1dd1ed2f5fbfd', 'owner', '2027-01-02 10:26:41.986007+00', '2200-01-01 00:00:00+00', '\x7519a05a23a0e259e36438a1709750ed9402f3342ffa8fae4fede92f13be5fe9');
INSERT INTO public.tokens VALUES ('d337befcfd4e6d35', 'guest', '2027-01-02 10:26:41.994678+00', '2200-01-01 00:00:00+00', '\xec309d725c83345bc5f6b6e30a7c362154ee93c54285176ad76b7e318726a767');
INSERT INTO public.tokens VALUES ('3d06ca3d7a089a3b', 'reader', '2027-01-02 10:26:42.038673+00', '2200-01-01 00:00:00+00', '\x234d6011ab54a244fa0eb813b6a2376386da549e3acadf4ab63246f5088ced4d');
INSERT INTO public.transitions VALUES ('backup', '2027-01-02 10:26:40.261882+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('retries', '2027-01-02 10:26:40.395547+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('DeactivateSchedule', '2027-01-02 10:26:40.42341+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('DeactivateSchedule', '2027-01-02 10:26:40.429461+00', 'DEACTIVATED', 'admin');
INSERT INTO public.transitions VALUES ('DeleteSchedule', '2027-01-02 10:26:40.437927+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('DeleteSchedule', '2027-01-02 10:26:40.443205+00', 'DELETED', 'admin');
INSERT INTO public.transitions VALUES ('patch', '2027-01-02 10:26:40.520227+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('reboot', '2027-01-02 10:26:40.530187+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('fails', '2027-01-02 10:26:40.578951+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('db/dump', '2027-01-02 10:26:42.018715+00', 'ACTIVE', 'guest');
INSERT INTO public.workers VALUES ('agent', '', 'vm-7', 'admin', '2027-01-02 10:26:40.593733+00', '49708a1c-b431-cb2f-13e3-b2b6f9f45a32');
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
