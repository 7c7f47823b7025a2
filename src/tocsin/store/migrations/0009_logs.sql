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
