-- Keeps a replica of the first release from acting on rules that it does not know. Later releases
-- notice a newer schema by themselves, but that one has to be stopped from here. It may go on
-- renewing leases and recording outcomes.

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
    WHEN EXISTS (SELECT FROM ended_executions WHERE reason = 'OUTCOME_UNKNOWN')
    THEN refuse_first_release() ELSE position
END AS position FROM event_positions;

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
