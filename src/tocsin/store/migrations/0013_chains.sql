-- Schedules that run after others.

-- One row for each schedule that has `after`, and is not deleted.
CREATE TABLE chain_links (
    schedule_id text COLLATE "C" PRIMARY KEY REFERENCES agendas ON DELETE CASCADE,
    parent_id text COLLATE "C" NOT NULL CHECK (parent_id <> schedule_id),
    -- The head of the event log when it began to follow, or was last reactivated.
    position bigint NOT NULL,
    -- The principals of whoever last defined it, of whom one must be able to read the parent.
    -- Null for the admin.
    viewer text[]
);
CREATE INDEX chain_links_by_parent ON chain_links (parent_id, schedule_id);

ALTER TABLE open_executions ADD parent_execution_id uuid, ADD parent_result text;
ALTER TABLE ended_executions ADD parent_execution_id uuid;

-- Chained runs that are held must not keep a manual run from being loaded.
DROP INDEX open_executions_by_schedule;
CREATE INDEX open_executions_by_schedule
    ON open_executions (schedule_id, (state = 'RUNNING'), (trigger = 'SCHEDULED'), planned_time);

-- A replica of the first release would exit on reading an event with one of these reasons.
CREATE OR REPLACE VIEW event_counter AS SELECT CASE
    WHEN EXISTS (
        SELECT FROM ended_executions
        WHERE reason IN ('OUTCOME_UNKNOWN', 'WINDOW_CLOSED', 'UPSTREAM')
    ) THEN refuse_first_release() ELSE position
END AS position FROM event_positions;
