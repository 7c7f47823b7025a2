-- Every change of a resource, with its definition before and after as JSON.
--
-- A schedule's current revision is its row in `schedules`, and each earlier one is the `before` of
-- the record that replaced it. So records expire by age alone, and every definition that was in
-- force within the retention is still known.
CREATE TABLE audit_records (
    record_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL,
    resource_id text COLLATE "C" NOT NULL,
    action text NOT NULL,
    principal text NOT NULL,
    time timestamptz NOT NULL,
    before text,
    after text,
    changed_fields text NOT NULL,
    -- The revision of a schedule that it made, or else 0.
    revision bigint NOT NULL
);
CREATE INDEX audit_records_by_resource ON audit_records (resource_id, record_id);
CREATE INDEX audit_records_by_time ON audit_records (time);
CREATE UNIQUE INDEX one_record_for_a_revision ON audit_records (resource_id, revision)
    WHERE revision > 0;

ALTER TABLE schedules ADD revision bigint NOT NULL DEFAULT 1;
UPDATE schedules SET revision = 0 WHERE starts_with(schedule_id, 'invocation ');
