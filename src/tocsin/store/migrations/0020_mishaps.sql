-- A day's failed and skipped runs are counted from this index alone.
CREATE INDEX ended_mishaps ON ended_executions (end_time)
    INCLUDE (schedule_id, behavior_id, origin, state, reason, due_count)
    WHERE state IN ('FAILED', 'SKIPPED') AND reason <> 'EXCLUDED';
