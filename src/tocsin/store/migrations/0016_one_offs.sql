-- Keeps lists quick where schedules are made, moved and deleted by the thousand.

-- Each record is in one of the two, so history by end time never steps over cancelled futures.
DROP INDEX ended_by_end_time;
CREATE INDEX ended_by_end_time ON ended_executions (end_time)
    WHERE NOT (state = 'CANCELLED' AND attempts = '[]' AND end_time < planned_time);
CREATE INDEX ended_ahead_by_end_time ON ended_executions (end_time)
    WHERE state = 'CANCELLED' AND attempts = '[]' AND end_time < planned_time;

ALTER TABLE agendas ADD finish_time timestamptz, ADD self_delete_time timestamptz;
CREATE INDEX agendas_by_self_delete_time ON agendas (self_delete_time)
    WHERE self_delete_time IS NOT NULL;

-- A deleted schedule keeps its rows as long as its history, and no list should step over them.
CREATE INDEX schedules_listed ON schedules (schedule_id) WHERE delete_time IS NULL;
DROP INDEX schedules_by_behavior;
CREATE INDEX schedules_by_behavior ON schedules (behavior_id, schedule_id)
    WHERE delete_time IS NULL;
