-- No fewer than the agenda has rows in open_executions, or null if that is not known. A search for
-- those rows can stop at this many, and so need not pass the dead ones that a snapshot keeps.
ALTER TABLE agendas ADD most_open integer DEFAULT 0;
UPDATE agendas SET most_open = NULL WHERE schedule_id IN (SELECT schedule_id FROM open_executions);
