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
CREATE FUNCTION public.take_event_position() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    WITH taken AS (UPDATE event_counter SET position = position + 1 WHERE only_row RETURNING position)
    UPDATE event_batches SET position = taken.position FROM taken WHERE batch_id = NEW.batch_id;
    RETURN NULL;
END $$;
CREATE FUNCTION public.trigrams(text) RETURNS text[]
    LANGUAGE sql IMMUTABLE COST 1000 PARALLEL SAFE
    RETURN ARRAY(SELECT substr($1, place.place, 3) AS substr FROM generate_series(1, (length($1) - 2)) place(place));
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
    CONSTRAINT a_future_is_never_forgotten CHECK (((future_id IS NULL) OR (wake_time IS NOT NULL))),
    CONSTRAINT a_stopped_schedule_has_no_future CHECK (((future_id IS NULL) OR (state = ANY (ARRAY['ACTIVE'::text, 'RETRY'::text]))))
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='10000', vacuum_truncate='false');
CREATE TABLE public.behavior_grants (
    principal text NOT NULL COLLATE pg_catalog."C",
    behavior_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.behaviors (
    behavior_id text NOT NULL COLLATE pg_catalog."C",
    definition json NOT NULL,
    sealed_secrets bytea,
    create_time timestamp with time zone NOT NULL,
    update_time timestamp with time zone NOT NULL,
    recent_starts json DEFAULT '[]'::json NOT NULL
);
CREATE TABLE public.cluster (
    only_row boolean DEFAULT true NOT NULL,
    cluster_id text DEFAULT "left"((gen_random_uuid())::text, 8) NOT NULL,
    signing_key bytea DEFAULT (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())) NOT NULL,
    hold_time timestamp with time zone,
    held_by text DEFAULT ''::text NOT NULL,
    hold_note text DEFAULT ''::text NOT NULL,
    retention_time timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    CONSTRAINT cluster_only_row_check CHECK (only_row)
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
    lateness interval
)
WITH (autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE public.event_batches (
    batch_id bigint NOT NULL,
    "position" bigint,
    "time" timestamp with time zone NOT NULL,
    events text NOT NULL
);
ALTER TABLE public.event_batches ALTER COLUMN batch_id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.event_batches_batch_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.event_counter (
    only_row boolean DEFAULT true NOT NULL,
    "position" bigint DEFAULT 0 NOT NULL,
    CONSTRAINT event_counter_only_row_check CHECK (only_row)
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
    rerun boolean NOT NULL,
    disowned text,
    lease_end timestamp with time zone,
    deadline timestamp with time zone,
    attempt integer NOT NULL,
    CONSTRAINT a_running_attempt_has_a_lease CHECK (((state <> 'RUNNING'::text) OR (lease_end IS NOT NULL)))
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate='false');
CREATE TABLE public.requests (
    request_key bytea NOT NULL,
    made_id text NOT NULL,
    "time" timestamp with time zone NOT NULL
);
CREATE TABLE public.schedule_grants (
    principal text NOT NULL COLLATE pg_catalog."C",
    schedule_id text NOT NULL COLLATE pg_catalog."C",
    level text NOT NULL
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
    CONSTRAINT schedules_arguments_check CHECK ((json_typeof((arguments)::json) = 'object'::text))
);
CREATE TABLE public.schema_migrations (
    name text NOT NULL,
    apply_time timestamp with time zone DEFAULT now() NOT NULL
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
INSERT INTO public.agendas VALUES ('backup', '2200-01-01 00:00:00+00', '0699e9e4-0dc0-7d96-826d-641aae837394', '2200-01-01 01:30:00+00', '2200-01-01 01:30:52.700007+00', '', 'ACTIVE', '', 0, 0, false, '', '01a2cbdb-d87e-733c-8539-33982f858ddf', '2026-12-31 11:28:32.398103+00', 'SUCCEEDED', '2200-01-01 01:30:52.700007+00', NULL, NULL, NULL);
INSERT INTO public.agendas VALUES ('invocation fc39651d-1902-48c2-b90c-29fa9af7b757', '2026-12-31 11:28:32.449811+00', NULL, NULL, NULL, NULL, 'DELETED', '', 0, 0, false, '', '01a2cbdb-d8c1-761f-8e23-8935641a1700', '2026-12-31 11:28:32.468731+00', 'FAILED', NULL, NULL, NULL, NULL);
INSERT INTO public.agendas VALUES ('retries', '2026-12-31 11:28:32.51854+00', NULL, NULL, NULL, NULL, 'RETRY', '', 1, 1, false, 'disk full', '01a2cbdb-d8fb-7fcd-8b40-ada4d6a6050c', '2026-12-31 11:28:32.546815+00', 'RETRYING', '2109-02-19 11:28:32.561437+00', NULL, NULL, NULL);
INSERT INTO public.agendas VALUES ('DeactivateSchedule', '2026-12-31 11:28:32.600872+00', NULL, NULL, NULL, NULL, 'DEACTIVATED', 'admin', 0, 0, false, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.agendas VALUES ('DeleteSchedule', '2026-12-31 11:28:32.632627+00', NULL, NULL, NULL, NULL, 'DELETED', '', 0, 0, false, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.behavior_grants VALUES ('reader', 'backup');
INSERT INTO public.behaviors VALUES ('hook', '{"behavior_id":"hook","executor":{"type":"webhook","url":"https://ops:***@hooks.example/run","format":"VCF"},"max_starts_per_second":0.0,"requires_entity":true,"manual_only":true,"has_secret":true}', '\x67414141414142724e6a786778456550726d744952315533696f5635704f64753439556130716b566837725748536c44523661704f7752707868657a31663947335336544d34784258654d38577a6c6245454a4e696b5a6e7171366c4c6b6c426c546e397058362d744663414548487736527a506e726f774e5a397562507838564362485266593356385f356d5a433539726f6a68684773517550535448464942513d3d', '2026-12-31 11:28:32.354217+00', '2026-12-31 11:28:32.354217+00', '[]');
INSERT INTO public.behaviors VALUES ('backup', '{"behavior_id":"backup","executor":{"type":"grpc","address":"127.0.0.1:24681","batch":true},"timeout":"PT60S","retry_policy":{"max_retries":1},"max_concurrency":5,"max_starts_per_second":100.0,"has_secret":true}', '\x67414141414142724e6a78676e56483953395f39347832636d57734765555757786f715852684d693056494d5951392d6e534c317167515f57476568536866656e64743162583150794c584c504a6e724469634f7361414f32516b414336306c557143703549374839344d79574573434d47764e68744b72363748626a4e7749736f43367243353473393870', '2026-12-31 11:28:32.343679+00', '2026-12-31 11:28:32.343679+00', '[["2026-12-31T11:28:32.398103Z",1],["2026-12-31T11:28:32.468731Z",1],["2026-12-31T11:28:32.546815Z",1]]');
INSERT INTO public.cluster VALUES (true, '0730768f', '\x403bbe81f84d4d9483854d3b4041714174ea203da9e644e3b4edcf50a89184fc', '2026-12-31 11:28:32.675099+00', 'admin', 'for the upgrade', '1970-01-01 00:00:00+00');
INSERT INTO public.ended_executions VALUES ('01a2cbdb-d87e-733c-8539-33982f858ddf', 'backup', 'backup', 'vm-7', '2026-12-31 11:28:32.382209+00', '2026-12-31 11:28:32.382209+00', '', 'SUCCEEDED', 'MANUAL', 'admin', '[{"planned_time":"2026-12-31T11:28:32.382209Z","start_time":"2026-12-31T11:28:32.398103Z","end_time":"2026-12-31T11:28:32.418340Z"}]', NULL, NULL, '{"bytes":7}', '2026-12-31 11:28:32.425274+00', NULL);
INSERT INTO public.ended_executions VALUES ('01a2cbdb-d8c1-761f-8e23-8935641a1700', 'invocation fc39651d-1902-48c2-b90c-29fa9af7b757', 'backup', '', '2026-12-31 11:28:32.449811+00', '2026-12-31 11:28:32.449811+00', 'no use', 'FAILED', 'MANUAL', 'admin', '[{"planned_time":"2026-12-31T11:28:32.449811Z","start_time":"2026-12-31T11:28:32.468731Z","end_time":"2026-12-31T11:28:32.486259Z","error":"no use"}]', 'PERMANENT_FAILURE', NULL, NULL, '2026-12-31 11:28:32.492634+00', NULL);
INSERT INTO public.ended_executions VALUES ('01a2cc12-c7d8-75e6-8e2d-ed0944a29417', 'DeactivateSchedule', 'backup', '', '2026-12-31 12:28:32.600872+00', '2026-12-31 12:28:32.600872+00', 'admin deactivated the schedule', 'CANCELLED', 'SCHEDULED', '', '[]', 'DEACTIVATED', NULL, NULL, '2026-12-31 11:28:32.612206+00', NULL);
INSERT INTO public.ended_executions VALUES ('01a2cc12-c7f8-71c1-8a88-07f09d486f86', 'DeleteSchedule', 'backup', '', '2026-12-31 12:28:32.632627+00', '2026-12-31 12:28:32.632627+00', 'admin deleted the schedule', 'CANCELLED', 'SCHEDULED', '', '[]', 'DELETED', NULL, NULL, '2026-12-31 11:28:32.644284+00', NULL);
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (1, 1, '2026-12-31 11:28:32.366996+00', '[["0699e9e4-0dc0-7d96-826d-641aae837394","backup","backup","vm-7","2200-01-01T01:30:00Z","CREATED",0,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (2, 2, '2026-12-31 11:28:32.382209+00', '[["01a2cbdb-d87e-733c-8539-33982f858ddf","backup","backup","vm-7","2026-12-31T11:28:32.382209Z","CREATED",0,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (3, 3, '2026-12-31 11:28:32.398103+00', '[["01a2cbdb-d87e-733c-8539-33982f858ddf","backup","backup","vm-7","2026-12-31T11:28:32.382209Z","RUNNING",1,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (4, 4, '2026-12-31 11:28:32.425274+00', '[["01a2cbdb-d87e-733c-8539-33982f858ddf","backup","backup","vm-7","2026-12-31T11:28:32.382209Z","SUCCEEDED",1,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (5, 5, '2026-12-31 11:28:32.449811+00', '[["01a2cbdb-d8c1-761f-8e23-8935641a1700","invocation fc39651d-1902-48c2-b90c-29fa9af7b757","backup","","2026-12-31T11:28:32.449811Z","CREATED",0,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (6, 6, '2026-12-31 11:28:32.468731+00', '[["01a2cbdb-d8c1-761f-8e23-8935641a1700","invocation fc39651d-1902-48c2-b90c-29fa9af7b757","backup","","2026-12-31T11:28:32.449811Z","RUNNING",1,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (7, 7, '2026-12-31 11:28:32.492634+00', '[["01a2cbdb-d8c1-761f-8e23-8935641a1700","invocation fc39651d-1902-48c2-b90c-29fa9af7b757","backup","","2026-12-31T11:28:32.449811Z","FAILED",1,"PERMANENT_FAILURE","no use",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (8, 8, '2026-12-31 11:28:32.51854+00', '[["01a2cbdb-d8fb-7fcd-8b40-ada4d6a6050c","retries","backup","","2026-12-31T11:28:32.507325Z","CREATED",0,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (9, 9, '2026-12-31 11:28:32.546815+00', '[["01a2cbdb-d8fb-7fcd-8b40-ada4d6a6050c","retries","backup","","2026-12-31T11:28:32.507325Z","RUNNING",1,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (10, 10, '2026-12-31 11:28:32.572113+00', '[["01a2cbdb-d8fb-7fcd-8b40-ada4d6a6050c","retries","backup","","2026-12-31T11:28:32.507325Z","RETRYING",1,null,"disk full",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (11, 11, '2026-12-31 11:28:32.600872+00', '[["01a2cc12-c7d8-75e6-8e2d-ed0944a29417","DeactivateSchedule","backup","","2026-12-31T12:28:32.600872Z","CREATED",0,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (12, 12, '2026-12-31 11:28:32.612206+00', '[["01a2cc12-c7d8-75e6-8e2d-ed0944a29417","DeactivateSchedule","backup","","2026-12-31T12:28:32.600872Z","CANCELLED",0,"DEACTIVATED","admin deactivated the schedule",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (13, 13, '2026-12-31 11:28:32.632627+00', '[["01a2cc12-c7f8-71c1-8a88-07f09d486f86","DeleteSchedule","backup","","2026-12-31T12:28:32.632627Z","CREATED",0,null,"",null]]');
INSERT INTO public.event_batches OVERRIDING SYSTEM VALUE VALUES (14, 14, '2026-12-31 11:28:32.644284+00', '[["01a2cc12-c7f8-71c1-8a88-07f09d486f86","DeleteSchedule","backup","","2026-12-31T12:28:32.632627Z","CANCELLED",0,"DELETED","admin deleted the schedule",null]]');
INSERT INTO public.event_counter VALUES (true, 14);
INSERT INTO public.open_executions VALUES ('01a2cbdb-d8fb-7fcd-8b40-ada4d6a6050c', 'retries', 'backup', '', '2026-12-31 11:28:32.507325+00', '2109-02-19 11:28:32.561437+00', 'disk full', 'RETRYING', 'SCHEDULED', '', '[{"planned_time":"2026-12-31T11:28:32.507325Z","start_time":"2026-12-31T11:28:32.546815Z","end_time":"2026-12-31T11:28:32.561437Z","error":"disk full"}]', false, NULL, '2026-12-31 11:29:02.546815+00', '2026-12-31 11:29:32.546815+00', 1);
INSERT INTO public.requests VALUES ('\x3b9aa57e711b1206aa19d5cf2d623b6c7e6e050b2404d577dca3b3cc2f28d282', '01a2cbdb-d8c1-761f-8e23-8935641a1700', '2026-12-31 11:28:32.446578+00');
INSERT INTO public.schedule_grants VALUES ('reader', 'backup', 'READ');
INSERT INTO public.schedules VALUES ('backup', 'backup', 'vm-7', '{"dry":false,"keep":7,"paths":["/srv",null]}', '{"cron":"0 30 2 * * MON-FRI","time_zone":"Europe/Paris","start_time":"2200-01-01T00:00:00Z","end_time":"2201-01-01T00:00:00Z","max_runs":200,"jitter":"PT60S","exclusions":[{"first_date":"2200-01-02","last_date":"2200-01-03"}],"retry_policy":{"backoff":"EXPONENTIAL","factor":3.0,"max_retry_delay":"P1D"},"max_delay":"PT3600S","catch_up":"ALL","overlap":"REPLACE"}', 'Sauvegarde d''été', '{"team": "storage"}', '1aabf6ef686d9cc2', '2026-12-31 11:28:32.366996+00', '2026-12-31 11:28:32.366996+00', 'admin', NULL, 'backup sauvegarde d''été');
INSERT INTO public.schedules VALUES ('invocation fc39651d-1902-48c2-b90c-29fa9af7b757', 'backup', '', '{}', '{}', '', '{}', '19958c353005ba5e', '2026-12-31 11:28:32.449811+00', '2026-12-31 11:28:32.449811+00', 'admin', '2026-12-31 11:28:32.449811+00', 'invocation fc39651d-1902-48c2-b90c-29fa9af7b757 ');
INSERT INTO public.schedules VALUES ('retries', 'backup', '', '{}', '{"at":"2026-12-31T11:28:32.507325Z","retry_policy":{"retry_delay":"P30000D"}}', '', '{}', 'fd0756c50df73081', '2026-12-31 11:28:32.51854+00', '2026-12-31 11:28:32.51854+00', 'admin', NULL, 'retries ');
INSERT INTO public.schedules VALUES ('DeactivateSchedule', 'backup', '', '{}', '{"every":"PT3600S"}', '', '{}', '0a323a11384abbc9', '2026-12-31 11:28:32.600872+00', '2026-12-31 11:28:32.612206+00', 'admin', NULL, 'deactivateschedule ');
INSERT INTO public.schedules VALUES ('DeleteSchedule', 'backup', '', '{}', '{"every":"PT3600S"}', '', '{}', 'cb9526580caf78b4', '2026-12-31 11:28:32.632627+00', '2026-12-31 11:28:32.644284+00', 'admin', '2026-12-31 11:28:32.644284+00', 'deleteschedule ');
INSERT INTO public.schema_migrations VALUES ('0001_schema', '2026-12-31 11:28:32.109699+00');
INSERT INTO public.tokens VALUES ('3fdbd6cad1857b9e', 'reader', '2026-12-31 11:28:32.668729+00', '2200-01-01 00:00:00+00', '\xfbe760a205f2b0943488102e7a0b724698317f6c537f00b3f92ac78e533b1fb9');
INSERT INTO public.transitions VALUES ('backup', '2026-12-31 11:28:32.366996+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('retries', '2026-12-31 11:28:32.51854+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('DeactivateSchedule', '2026-12-31 11:28:32.600872+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('DeactivateSchedule', '2026-12-31 11:28:32.612206+00', 'DEACTIVATED', 'admin');
INSERT INTO public.transitions VALUES ('DeleteSchedule', '2026-12-31 11:28:32.632627+00', 'ACTIVE', 'admin');
INSERT INTO public.transitions VALUES ('DeleteSchedule', '2026-12-31 11:28:32.644284+00', 'DELETED', 'admin');
SELECT pg_catalog.setval('public.event_batches_batch_id_seq', 14, true);
ALTER TABLE ONLY public.agendas
    ADD CONSTRAINT agendas_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY public.behavior_grants
    ADD CONSTRAINT behavior_grants_pkey PRIMARY KEY (principal, behavior_id);
ALTER TABLE ONLY public.behaviors
    ADD CONSTRAINT behaviors_pkey PRIMARY KEY (behavior_id);
ALTER TABLE ONLY public.cluster
    ADD CONSTRAINT cluster_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.ended_executions
    ADD CONSTRAINT ended_executions_pkey PRIMARY KEY (execution_id);
ALTER TABLE ONLY public.event_batches
    ADD CONSTRAINT event_batches_pkey PRIMARY KEY (batch_id);
ALTER TABLE ONLY public.event_batches
    ADD CONSTRAINT event_batches_position_key UNIQUE ("position");
ALTER TABLE ONLY public.event_counter
    ADD CONSTRAINT event_counter_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.open_executions
    ADD CONSTRAINT open_executions_pkey PRIMARY KEY (execution_id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (request_key);
ALTER TABLE ONLY public.schedule_grants
    ADD CONSTRAINT schedule_grants_pkey PRIMARY KEY (principal, schedule_id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (token_id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_token_hash_key UNIQUE (token_hash);
CREATE INDEX agendas_by_future ON public.agendas USING btree (future_id) WHERE (future_id IS NOT NULL);
CREATE INDEX agendas_by_wake_time ON public.agendas USING btree (wake_time) WHERE (wake_time IS NOT NULL);
CREATE INDEX agendas_failing ON public.agendas USING btree (schedule_id) WHERE (last_error <> ''::text);
CREATE INDEX agendas_not_active ON public.agendas USING btree (state, schedule_id) WHERE (state <> 'ACTIVE'::text);
CREATE INDEX agendas_waiting ON public.agendas USING btree (wait_behavior_id, wait_cause, wait_since) WHERE (wait_cause IS NOT NULL);
CREATE INDEX ended_by_behavior ON public.ended_executions USING btree (behavior_id, execution_id);
CREATE INDEX ended_by_end_time ON public.ended_executions USING btree (end_time);
CREATE INDEX ended_by_entity ON public.ended_executions USING btree (entity_id, execution_id) WHERE (entity_id <> ''::text);
CREATE INDEX ended_by_reason ON public.ended_executions USING btree (reason, execution_id) WHERE (reason IS NOT NULL);
CREATE INDEX ended_by_schedule ON public.ended_executions USING btree (schedule_id, execution_id);
CREATE INDEX ended_by_state ON public.ended_executions USING btree (state, execution_id) WHERE (state <> 'SUCCEEDED'::text);
CREATE INDEX open_executions_by_schedule ON public.open_executions USING btree (schedule_id);
CREATE INDEX open_executions_running ON public.open_executions USING btree (behavior_id) WHERE (state = 'RUNNING'::text);
CREATE INDEX requests_by_time ON public.requests USING btree ("time");
CREATE INDEX schedule_grants_by_schedule ON public.schedule_grants USING btree (schedule_id);
CREATE INDEX schedules_by_behavior ON public.schedules USING btree (behavior_id, schedule_id);
CREATE INDEX schedules_by_entity ON public.schedules USING btree (entity_id, schedule_id) WHERE (entity_id <> ''::text);
CREATE INDEX schedules_by_label ON public.schedules USING gin (labels jsonb_path_ops);
CREATE INDEX schedules_by_text ON public.schedules USING gin (public.trigrams(search_text));
CREATE INDEX schedules_deleted ON public.schedules USING btree (delete_time) WHERE (delete_time IS NOT NULL);
CREATE INDEX transitions_by_schedule ON public.transitions USING btree (schedule_id, "time");
CREATE CONSTRAINT TRIGGER take_event_position AFTER INSERT ON public.event_batches DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.take_event_position();
ALTER TABLE ONLY public.behavior_grants
    ADD CONSTRAINT behavior_grants_behavior_id_fkey FOREIGN KEY (behavior_id) REFERENCES public.behaviors(behavior_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedule_grants
    ADD CONSTRAINT schedule_grants_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.agendas(schedule_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.agendas(schedule_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.transitions
    ADD CONSTRAINT transitions_schedule_id_fkey FOREIGN KEY (schedule_id) REFERENCES public.agendas(schedule_id) ON DELETE CASCADE;
