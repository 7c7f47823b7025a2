from datetime import UTC, datetime, timedelta

import pytest

from tests.files.samples import EVERY_FIELD, SECRET_KEY, SECRETS
from tests.support import eventually
from tocsin.files.kinds import schedules as schedule_kind
from tocsin.v1.behavior_pb2 import ListBehaviorsRequest
from tocsin.v1.schedule_pb2 import (
    SCHEDULE_STATE_DEACTIVATED,
    SCHEDULE_STATE_FINISHED,
    DeactivateScheduleRequest,
    DeleteScheduleRequest,
    ListSchedulesRequest,
)


@pytest.fixture
def server(shared_server, monkeypatch):
    """The shared server, as the commands' default and with no schedules."""
    monkeypatch.setenv("TOCSIN_SERVER", shared_server.address)
    for name in stored(shared_server):
        shared_server.api.schedules.DeleteSchedule(DeleteScheduleRequest(schedule_id=name))
    return shared_server


@pytest.fixture
def file(write, request):
    """Writes a behavior that no other test has, on line 2, and these schedules from line 4."""

    def file(*schedules, behavior="", suffix=""):
        name = request.node.name[:60].replace(" ", "") + suffix
        lines = [
            "behaviors:",
            f"- {{behavior_id: {name!r}, grpc: {{address: '127.0.0.1:9'}}, {behavior}}}",
            "schedules:",
            *(f"- {{behavior_id: {name!r}, {schedule}}}" for schedule in schedules),
        ]
        return write("f.yaml", "\n".join(lines))

    return file


def stored(server):
    page = server.api.schedules.ListSchedules(ListSchedulesRequest(page_size=1000))
    return {schedule.schedule_id: schedule for schedule in page.schedules}


def behaviors(server):
    return server.api.behaviors.ListBehaviors(ListBehaviorsRequest()).behaviors


def changes(ran):
    return [
        (c["action"], c["id"], *c["fields"]) for c in ran.json["changes"] if "schedule" in c["kind"]
    ]


A = "schedule_id: a, every: 1h"
B = "schedule_id: b, every: 1h"


def test_applying_twice_changes_nothing(tocsin, server, file):
    path = file(A, B)
    assert "+ every: 1h" in tocsin("diff", path, code=1).out
    assert not stored(server)
    assert tocsin("apply", path).out.endswith("created schedule b\n3 created; 0 unchanged.\n")
    before = stored(server)
    assert tocsin("apply", path).out == "Nothing to change; 3 unchanged.\n"
    assert tocsin("diff", path).out == ""
    assert stored(server) == before


def test_diff_shows_old_and_new_values(tocsin, server, file):
    tocsin("apply", file(f"{A}, jitter: 1m, arguments: {{x: 1, y: 2}}", B))
    path = file("schedule_id: a, cron: '@daily', arguments: {x: 1, y: 3}", B)
    lines = [" ".join(line.split()) for line in tocsin("diff", path, code=1).out.splitlines()]
    assert (lines[0], lines[-1]) == ("update schedule a", "1 to update.")
    assert {line for line in lines if line[0] in "+-~"} == {
        "- every: 1h",
        "+ cron: '@daily'",
        "- jitter: 1m",
        "- y: 2",
        "+ y: 3",
    }


def test_a_schedule_can_move_to_a_behavior_that_is_only_in_the_file(tocsin, server, file):
    tocsin("apply", file(A))
    path = file(f"{A}, entity_id: e, jitter: 1m", behavior="requires_entity: true", suffix="2")
    ((action, name, *fields),) = changes(tocsin("diff", path, "--json", code=1))
    assert (action, name, set(fields)) == ("update", "a", {"behavior_id", "entity_id", "jitter"})
    tocsin("apply", path)
    tocsin("diff", path)


def test_a_behavior_can_become_schedulable_in_the_same_apply(tocsin, server, file):
    tocsin("apply", file(behavior="manual_only: true"))
    assert changes(tocsin("apply", file(A), "--json")) == [("create", "a")]


def test_applying_never_reactivates(tocsin, server, file):
    tocsin("apply", file(A))
    server.api.schedules.DeactivateSchedule(DeactivateScheduleRequest(schedule_id="a"))
    tocsin("diff", file(f"{A}, state: ACTIVE"))
    tocsin("apply", file(f"{A}, state: ACTIVE, jitter: 1m"))
    assert stored(server)["a"].state == SCHEDULE_STATE_DEACTIVATED


@pytest.mark.parametrize("registered", [True, False])
@pytest.mark.parametrize(
    ("mistake", "field"),
    [
        ("schedule_id: b, cron: '0 0 0 31 2 *'", "cron"),
        ("schedule_id: b, at: '2001-01-01T00:00:00Z'", "at"),
        ("schedule_id: b c, every: 1h", "schedule_id"),
        (f"{B}, time_zone: Europe/Pari", "time_zone"),
        (f"{B}, retry_policy: {{max_retries: 1001}}", "retry_policy.max_retries"),
        (f"{B}, display_name: {'x' * 256}", "display_name"),
    ],
    ids=range(6),
)
def test_a_refusal_has_its_place_and_nothing_is_stored(
    tocsin, server, file, request, registered, mistake, field
):
    suffix = request.node.callspec.id
    if registered:
        tocsin("apply", file(suffix=suffix))
    before = behaviors(server)
    ran = tocsin("apply", file(A, mistake, behavior="timeout: 5m", suffix=suffix), code=2)
    assert ran.err.startswith(f"tocsin: f.yaml:5: schedules[1].{field}: ")
    assert f"{field}: {field} " not in ran.err
    assert (stored(server), behaviors(server)) == ({}, before)


@pytest.mark.parametrize("registered", [True, False])
def test_every_wrong_field_has_its_own_line(tocsin, server, file, registered):
    suffix = f"lines-{registered}"
    if registered:
        tocsin("apply", file(suffix=suffix))
    mistakes = f"{A}, max_runs: -1, time_zone: Mars", "schedule_id: b"
    *lines, summary = tocsin("apply", file(*mistakes, suffix=suffix), code=2).err.splitlines()
    assert [line.split(": ")[1] for line in lines] == [
        "schedules[0].time_zone",
        "schedules[0].max_runs",
        "schedules[1]",
    ]
    assert summary == "tocsin: 3 problems, listed above"


def test_a_mistyped_behavior_is_refused(tocsin, server, write):
    path = write("f.yaml", f"schedules:\n- {{{A},\n   behavior_id: nothing}}")
    assert "f.yaml:3: schedules[0].behavior_id: " in tocsin("apply", path, code=3).err


def test_a_mistake_in_a_later_call_stops_the_earlier_ones(tocsin, server, file, monkeypatch):
    monkeypatch.setattr(schedule_kind, "APPLIED_SCHEDULES", 2)
    sound = [f"schedule_id: s{n}, every: 1h" for n in range(5)]
    tocsin("apply", file())
    assert "f.yaml:9: " in tocsin("apply", file(*sound, f"{B}, max_runs: -1"), code=2).err
    assert not stored(server)
    tocsin("apply", file(*sound))
    assert len(stored(server)) == 5


def test_more_than_one_message_can_hold_is_applied(tocsin, server, file):
    first = f"{A}, arguments: &big {{text: {'x' * 200_000}}}"
    path = file(first, *(f"schedule_id: s{n}, every: 1h, arguments: *big" for n in range(22)))
    assert len(changes(tocsin("apply", path, "--json"))) == 23
    tocsin("apply", path)
    for name in stored(server):
        server.api.schedules.DeleteSchedule(DeleteScheduleRequest(schedule_id=name))


def test_only_prune_deletes_and_only_what_has_the_label(tocsin, server, file):
    ours = "labels: {team: ops}"
    tocsin("apply", file(f"{A}, {ours}", f"{B}, {ours}", "schedule_id: c, every: 1h"))
    path, prune = file(f"{A}, {ours}"), ("--prune", "--label", "team=ops")
    tocsin("apply", path)
    assert "go together" in tocsin("apply", path, "--prune", code=2).err
    assert changes(tocsin("diff", path, *prune, "--json", code=1)) == [("delete", "b")]
    assert stored(server).keys() == {"a", "b", "c"}
    tocsin("apply", path, *prune)
    assert stored(server).keys() == {"a", "c"}


@pytest.mark.parametrize("other", [None, "", "schedules:", "schedules: []", "schedules: [{"])
def test_nothing_is_pruned_after_a_failed_or_empty_read(tocsin, server, file, write, other):
    tocsin("apply", file(f"{B}, labels: {{team: ops}}"))
    if other is not None:
        write("other.yaml", other)
    tocsin("apply", file(A), "other.yaml", "--prune", "--label", "team=ops", code=2)
    tocsin("apply", file(), "--prune", "--label", "team=ops", code=2)
    assert stored(server).keys() == {"b"}


def test_secrets_are_compared_and_kept_but_never_shown(tocsin, server, file, monkeypatch):
    path = file(behavior="secret: {env: KEY}")
    monkeypatch.delenv("KEY", raising=False)
    assert "f.yaml:2: behaviors[0].secret: " in tocsin("apply", path, code=2).err
    monkeypatch.setenv("KEY", "hunter1")
    tocsin("apply", path)
    monkeypatch.setenv("KEY", "hunter2")
    assert "secret: a secret differs" in tocsin("diff", path, code=1).out
    assert "hunter" not in tocsin("diff", path, "--json", code=1).out
    monkeypatch.delenv("KEY")
    assert "the server keeps the one that it has" in tocsin("apply", path).err
    monkeypatch.setenv("KEY", "hunter1")
    tocsin("diff", path)


def test_an_export_moves_to_an_empty_server(
    tocsin, server, start_server, executor, write, monkeypatch
):
    empty = start_server(wait=False, secret_key=SECRET_KEY)
    soon = (datetime.now(UTC) - timedelta(seconds=1)).isoformat()
    done = f"""\
        behaviors: [{{behavior_id: quick, grpc: {{address: "{executor.address}"}}}}]
        schedules: [{{schedule_id: done, behavior_id: quick, at: "{soon}", labels: {{a: b}}}}]
        """
    with monkeypatch.context() as patch:
        for name, value in SECRETS.items():
            patch.setenv(name, value)
        tocsin("apply", write("all.yaml", EVERY_FIELD), write("done.yaml", done))
    eventually(lambda: stored(server)["done"].state == SCHEDULE_STATE_FINISHED)
    as_yaml, as_json = tocsin("export").out, tocsin("export", "--json").out
    assert "s3cret" not in as_yaml + as_json
    exports = write("export.yaml", as_yaml), write("export.json", as_json)
    for path in exports:
        assert tocsin("diff", path).out == ""
    chosen = tocsin("export", "--label", "a=b", "--json").json
    assert [one["behavior_id"] for one in chosen["behaviors"] + chosen["schedules"]] == [
        "quick"
    ] * 2

    monkeypatch.setenv("TOCSIN_SERVER", empty.wait_until_serving().address)
    assert "TOCSIN_HOOK_PASSWORD" in tocsin("apply", exports[0], code=2).err
    assert not behaviors(empty)
    for behavior in behaviors(server):
        stem = behavior.behavior_id.upper()
        monkeypatch.setenv(f"TOCSIN_{stem}_SECRET", "new")
    monkeypatch.setenv("TOCSIN_HOOK_PASSWORD", "new")
    tocsin("apply", exports[0])
    for path in exports:
        assert tocsin("diff", path).out == ""
    moved = stored(empty)
    assert moved.keys() == {"nightly", "often", "once", "done"}
    assert moved["often"].state == moved["done"].state == SCHEDULE_STATE_DEACTIVATED
    assert len(executor.calls) == 1
