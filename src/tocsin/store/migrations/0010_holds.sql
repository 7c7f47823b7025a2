CREATE TABLE holds (
    hold_id text COLLATE "C" PRIMARY KEY,
    definition json NOT NULL
);
INSERT INTO holds
SELECT '', json_build_object(
    'note', hold_note,
    'held_by', held_by,
    'create_time', to_char(hold_time AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
    'queue', 'hold 0'
) FROM cluster WHERE hold_time IS NOT NULL;

-- Only the first release reads these columns. Unless it takes itself to be held, it keeps locking
-- the schedules in the queues of holds, which it cannot decide. Nor may it set a hold there.
UPDATE cluster SET hold_time = now(), held_by = 'tocsin',
    hold_note = 'a newer Tocsin has migrated the database, so this replica starts no runs';
CREATE TRIGGER refuse_first_release BEFORE UPDATE OF hold_time ON cluster
    WHEN (is_first_release()) EXECUTE FUNCTION refuse_write();

-- A held schedule is in its hold's queue, whose name stands in wait_behavior_id. That name has a
-- space, so it is no behavior's.
ALTER TABLE agendas ADD wait_hold text;

-- The failed runs that count towards a behavior's hold_after_failures.
CREATE TABLE counted_failures (
    behavior_id text COLLATE "C" NOT NULL REFERENCES behaviors ON DELETE CASCADE,
    execution_id uuid NOT NULL,
    schedule_id text COLLATE "C" NOT NULL,
    time timestamptz NOT NULL,
    PRIMARY KEY (behavior_id, execution_id)
);
