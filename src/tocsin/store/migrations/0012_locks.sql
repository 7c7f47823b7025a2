-- A lock has no row of its own. It is held by the running attempt that names it.
ALTER TABLE open_executions ADD lock text COLLATE "C" NOT NULL DEFAULT '';
CREATE UNIQUE INDEX a_lock_has_one_holder ON open_executions (lock)
    WHERE state = 'RUNNING' AND lock <> '';

ALTER TABLE agendas ADD wait_lock text COLLATE "C";
CREATE INDEX agendas_in_line
    ON agendas (wait_lock, wait_since, last_execution_time NULLS FIRST, schedule_id)
    WHERE wait_lock IS NOT NULL;
