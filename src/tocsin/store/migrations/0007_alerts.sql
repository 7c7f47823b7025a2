-- Alerts, what they have found, and the followers of the event log.

-- Neither has an index, which would make the recording of every outcome write to all the others.
ALTER TABLE agendas
    ADD last_success_time timestamptz,
    -- When it last became ACTIVE or RETRY.
    ADD active_time timestamptz;
UPDATE agendas SET
    last_success_time = (
        SELECT end_time FROM ended_executions
        WHERE schedule_id = agendas.schedule_id AND state = 'SUCCEEDED' AND origin <> 'RERUN'
        AND end_time >= schedules.create_time ORDER BY execution_id DESC LIMIT 1
    ),
    active_time = (SELECT max(time) FROM transitions WHERE schedule_id = agendas.schedule_id)
FROM schedules WHERE schedules.schedule_id = agendas.schedule_id AND delete_time IS NULL;

-- They take the place of its schedule's arguments.
ALTER TABLE open_executions ADD arguments text;
ALTER TABLE ended_executions ADD arguments text;

ALTER TABLE event_batches
    -- A JSON array of what happened to schedules, after the batch's other events.
    ADD schedule_events text,
    -- The states among its events, so that a follower can pass it unread. Null if not known.
    ADD states text[];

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
    agenda_id text COLLATE "C" NOT NULL UNIQUE REFERENCES agendas,
    owner text NOT NULL,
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
CREATE INDEX findings_by_schedule ON findings (schedule_id);
