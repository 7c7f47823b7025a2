-- Says in columns of their own where a run comes from, what it waits for, and why a schedule fails.

ALTER TABLE agendas
    ADD future_wait_cause text,
    -- A JSON array of spans, each [first, last], of due times ahead that already have a record.
    ADD spent text NOT NULL DEFAULT '[]',
    ADD error_cause text;
ALTER TABLE open_executions
    ADD origin text DEFAULT 'DUE_TIME',
    ADD wait_cause text,
    ADD alive_time timestamptz,
    ALTER rerun SET DEFAULT false;
ALTER TABLE ended_executions ADD origin text DEFAULT 'DUE_TIME';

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

-- A replica of the first release still records the outcomes of its attempts, and names no origin.
CREATE FUNCTION fill_in_origin() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.origin := origin_of(NEW.trigger, NEW.schedule_id, NEW.due_time < NEW.planned_time);
    RETURN NEW;
END $$;
CREATE TRIGGER fill_in_origin BEFORE INSERT ON ended_executions FOR EACH ROW
    WHEN (NEW.trigger = 'MANUAL' AND NEW.origin = 'DUE_TIME') EXECUTE FUNCTION fill_in_origin();

-- One whose attempt is running is left as such a replica can read it.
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

UPDATE agendas SET error_cause = CASE WHEN retry_counter > 0 THEN 'FAILED_ATTEMPT' ELSE 'UNREACHABLE' END
WHERE last_error <> '';
DROP INDEX agendas_failing;
CREATE INDEX agendas_failing ON agendas (schedule_id) WHERE error_cause IS NOT NULL;

UPDATE agendas SET spent = ahead.due_times
FROM (
    SELECT schedule_id, json_agg(ARRAY[due_time, due_time] ORDER BY due_time) AS due_times
    FROM ended_executions JOIN schedules USING (schedule_id)
    WHERE reason = 'REQUESTED' AND due_time > now() AND end_time > create_time GROUP BY schedule_id
) AS ahead
WHERE agendas.schedule_id = ahead.schedule_id;

-- The order in which a schedule's open executions need attention.
DROP INDEX open_executions_by_schedule;
CREATE INDEX open_executions_by_schedule
    ON open_executions (schedule_id, (state = 'RUNNING'), (origin = 'DUE_TIME'), planned_time);

-- Takes a place in the queue for an agenda's lock, and gives it up if its turn does not come soon.
CREATE FUNCTION queue_for_agenda(id text) RETURNS void LANGUAGE plpgsql
SET lock_timeout = '200ms' AS $$
BEGIN
    PERFORM FROM agendas WHERE schedule_id = id FOR NO KEY UPDATE;
EXCEPTION WHEN lock_not_available THEN NULL;
END $$;
