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

-- Among runs that have waited equally long, the schedule that ran longest ago goes first.
DROP INDEX agendas_by_wake_time, agendas_waiting, agendas_waiting_by_entity;
CREATE INDEX agendas_by_wake_time ON agendas (wake_time, last_execution_time NULLS FIRST)
    WHERE wake_time IS NOT NULL;
CREATE INDEX agendas_waiting
    ON agendas (wait_behavior_id, wait_cause, wait_since, last_execution_time NULLS FIRST)
    WHERE wait_cause IS NOT NULL;
CREATE INDEX agendas_waiting_by_entity ON agendas (
    wait_behavior_id, wait_entity_id, wait_cause, wait_since, last_execution_time NULLS FIRST
) WHERE wait_cause IS NOT NULL AND wait_entity_id <> '';

-- A replica of the first release would exit on reading an event with the reason WINDOW_CLOSED.
CREATE OR REPLACE VIEW event_counter AS SELECT CASE
    WHEN EXISTS (SELECT FROM ended_executions WHERE reason IN ('OUTCOME_UNKNOWN', 'WINDOW_CLOSED'))
    THEN refuse_first_release() ELSE position
END AS position FROM event_positions;
