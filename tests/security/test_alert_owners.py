"""An alert sees what its owner may read, and strangers do not see the alert."""

import pytest

from tests.api.alerted import Alerted
from tests.api.vocabulary import SECOND, refused
from tests.security.people import Person
from tests.support import fail


@pytest.fixture
def root(admin):
    return Alerted(admin.server, admin.executor, admin.id).register_both()


def grant(root, principal, level, rpc="SetGrant", **resource):
    root.call(rpc, grant={"principal": principal, "level": f"ACCESS_LEVEL_{level}", **resource})


def as_owner(root, person, principal=None):
    grant(root, principal or person.principal, "INVOKE", behavior_id=root.receiver)
    return Alerted(person.server, root.executor, root.id)


def test_it_sees_only_what_its_owner_may_read_now(admin, root):
    person = admin.person("ann")
    ann = as_owner(root, person)
    for name in ("hidden", "taken-away", "shared"):
        root.create(schedule_id=f"{root.id}-{name}")
    for name in ("taken-away", "shared"):
        grant(root, person.principal, "READ", schedule_id=f"{root.id}-{name}")
    ann.put()
    root.fails(f"{root.id}-hidden")
    root.fails(f"{root.id}-taken-away")
    root.told(1)
    grant(root, person.principal, "READ", "DeleteGrant", schedule_id=f"{root.id}-taken-away")
    root.succeeds(f"{root.id}-taken-away")
    ann.put(stale_after=SECOND)
    assert root.gist(2) == [
        ("FAILED", [f"{root.id}-taken-away"]),
        ("STALE", [f"{root.id}-shared"]),
    ]
    assert root.told(2)[1]["unresolved"] == 1


def test_it_sees_through_the_groups_that_its_owner_last_had(admin, root, issuer):
    def signed_in(*groups):
        token = issuer.token(sub=f"ann@{root.id}", groups=list(groups))
        person = Person(admin, token)
        return as_owner(root, person, person.call("GetStatus").principal)

    for team in ("db", "web"):
        root.create(schedule_id=f"{root.id}-{team}")
        grant(root, f"group:{team}", "READ", schedule_id=f"{root.id}-{team}")
    signed_in("db").put()
    root.fails(f"{root.id}-db")
    root.told(1)
    signed_in("web").put()
    root.succeeds(f"{root.id}-db")
    root.fails(f"{root.id}-web")
    assert root.gist(2) == [("FAILED", [f"{root.id}-db"]), ("FAILED", [f"{root.id}-web"])]


def test_a_stranger_sees_neither_the_alert_nor_its_history(admin, root):
    ann, bob = (as_owner(root, admin.person(name, "INVOKE")) for name in ("ann", "bob"))
    ann.put()
    ann.create()
    root.executor.script(root.receiver, fail(permanent=True))
    ann.fails()
    (sent,) = ann.until_notifications("FAILED/PERMANENT_FAILURE")
    assert [u.alert_id for u in ann.call("GetStatus").undelivered_alerts] == [root.id]
    assert not bob.call("GetStatus").undelivered_alerts
    assert not bob.call("ListAlerts").alerts
    with refused("ALREADY_EXISTS", "is taken"):
        bob.put()

    ann.call("DeleteAlert", alert_id=root.id)
    bob.put()
    sample = bob.wait(bob.call("TestAlert", alert_id=root.id).execution)
    assert (ann.notifications(), bob.notifications()) == ([sent], [sample])


def test_an_alert_that_the_admin_changes_becomes_the_admins(admin, root):
    person = admin.person("ann")
    ann = as_owner(root, person)
    ann.put()
    ann.wait(ann.call("TestAlert", alert_id=root.id).execution)
    assert root.put().owner == person.principal
    assert root.put(repeat_every=SECOND).owner == "admin"
    assert not ann.notifications()
    with refused("NOT_FOUND"):
        ann.stored()


def test_a_sample_needs_invoke_and_a_member_has_a_limit(admin, root):
    person = admin.person("ann")
    ann = as_owner(root, person)
    names = [f"{root.id}-{number}" for number in range(100)]
    for name in names:
        ann.put(alert_id=name)
    with refused("FAILED_PRECONDITION", "100 alerts, which is the limit"):
        ann.put()
    grant(root, person.principal, "INVOKE", "DeleteGrant", behavior_id=root.receiver)
    with refused("PERMISSION_DENIED", "needs INVOKE"):
        ann.call("TestAlert", alert_id=names[0])
    for name in names:
        ann.call("DeleteAlert", alert_id=name)
