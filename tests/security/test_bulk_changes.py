"""A bulk change holds each schedule to the rule of the single call."""

import pytest

from tests.api.vocabulary import state


@pytest.mark.parametrize(
    ("action", "invoke", "allowed"),
    [
        ("DEACTIVATE", False, ["FULL_CONTROL", "READ_WRITE"]),
        ("REACTIVATE", False, []),
        ("REACTIVATE", True, ["FULL_CONTROL", "READ_WRITE"]),
        ("TRIGGER", False, []),
        ("TRIGGER", True, ["FULL_CONTROL", "READ_WRITE"]),
        ("DELETE", False, ["FULL_CONTROL"]),
    ],
)
def test_only_what_the_caller_may_change_is_changed_and_all_is_audited(
    admin, action, invoke, allowed
):
    person = admin.person("operator", *["INVOKE"] * invoke)
    ids = {level: f"{admin.id}{level}" for level in ("FULL_CONTROL", "READ", "READ_WRITE")}
    before = "DEACTIVATED" if action == "REACTIVATE" else "ACTIVE"
    for name in (admin.id, *ids.values()):
        admin.create(schedule_id=name, state=f"SCHEDULE_STATE_{before}")
    for level, name in ids.items():
        admin.call("SetGrant", grant=admin.grant(person.principal, level) | {"schedule_id": name})

    since = admin.audit_position()
    request = {"selector": {"behavior_id": admin.id}, "action": f"BULK_ACTION_{action}"}
    results = person.call("BulkChangeSchedules", **request).results

    changed = [ids[level] for level in allowed]
    assert {one.schedule_id: one.error_reason for one in results} == {
        name: "" if name in changed else "NOT_ALLOWED" for name in ids.values()
    }
    (line,) = admin.audit(since)
    assert (line["action"], line["schedule_ids"]) == (request["action"], changed)
    assert line["refused"].keys() == {*ids.values()} - {*changed}
    for name in {admin.id, *ids.values()} - {*changed}:
        assert (state(admin.get(name)), admin.get(name).updated_by) == (before, "admin")
