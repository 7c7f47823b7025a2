-- Keeps lists quick where schedules are made, moved and deleted by the thousand.

-- Each record is in one of the two, so history by end time never steps over cancelled futures.
DROP INDEX ended_by_end_time;
CREATE INDEX ended_by_end_time ON ended_executions (end_time)
    WHERE NOT (state = 'CANCELLED' AND attempts = '[]' AND end_time < planned_time);
CREATE INDEX ended_ahead_by_end_time ON ended_executions (end_time)
    WHERE state = 'CANCELLED' AND attempts = '[]' AND end_time < planned_time;
