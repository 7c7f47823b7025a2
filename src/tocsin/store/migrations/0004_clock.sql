-- What replicas agree on about the database's clock, so that a step of it does no harm.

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

-- How many due times a record stands for. It is 1 also where a span is older than this column.
ALTER TABLE ended_executions ADD due_count bigint NOT NULL DEFAULT 1;

CREATE INDEX transitions_by_time ON transitions (time);
ALTER TABLE cluster ADD transition_retention_time timestamptz NOT NULL DEFAULT 'epoch';
-- Retention looks again at what it has kept, which includes futures that were cancelled.
UPDATE cluster SET retention_time = 'epoch';
