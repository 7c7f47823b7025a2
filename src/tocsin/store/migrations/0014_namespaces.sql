-- Nothing stores which namespace it is in. That follows from the start of its id.
CREATE TABLE namespaces (
    namespace_id text COLLATE "C" PRIMARY KEY,
    allowed_hosts text[] NOT NULL,
    max_schedules integer NOT NULL,
    create_time timestamptz NOT NULL,
    update_time timestamptz NOT NULL
);

-- A principal has one of READ, READ_WRITE and FULL_CONTROL, and may also have INVOKE and EXECUTE.
CREATE TABLE namespace_grants (
    principal text COLLATE "C" NOT NULL,
    namespace_id text COLLATE "C" NOT NULL REFERENCES namespaces ON DELETE CASCADE,
    level text NOT NULL,
    PRIMARY KEY (namespace_id, principal, level)
);
CREATE UNIQUE INDEX one_level_on_a_namespace ON namespace_grants (principal, namespace_id)
    WHERE level NOT IN ('INVOKE', 'EXECUTE');

-- Who created a schedule in a namespace. Unlike a grant, it counts only while they may write there.
CREATE TABLE schedule_creators (
    schedule_id text COLLATE "C" PRIMARY KEY REFERENCES agendas ON DELETE CASCADE,
    principal text COLLATE "C" NOT NULL
);

-- It may be connected only to its namespace's allowed_hosts.
ALTER TABLE behaviors ADD confined boolean NOT NULL DEFAULT false;

-- The principals of its owner, of whom one must be able to invoke its behavior. Null for the admin.
ALTER TABLE alerts ADD viewer text[];

CREATE INDEX schedules_by_lock ON schedules ((rules ->> 'lock'))
    WHERE rules ->> 'lock' IS NOT NULL AND delete_time IS NULL;
