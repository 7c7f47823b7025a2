"""What a caller may not read does not exist for it."""

from itertools import islice
from uuid import uuid4

import grpc
import pytest

from tests.api.vocabulary import DAY, now, refused
from tests.support import block, fail, free_port


def test_lists_counts_and_forecasts_are_as_empty_as_on_a_new_server(admin):
    ann, eve = admin.person("ann", "INVOKE"), admin.person("eve")
    admin.answer(fail(), block())
    ann.wait(ann.invoke())
    running = ann.invoke()
    admin.calls(2)
    admin.register(grpc={"address": f"127.0.0.1:{free_port()}"})
    ann.start()
    ann.reaches("RETRY")

    def seen_by(person):
        status = person.call("GetStatus")
        return {
            "behaviors": person.call("ListBehaviors").behaviors,
            "schedules": person.call("ListSchedules").schedules,
            "search": person.call("ListSchedules", search=admin.id, failing=True).schedules,
            "executions": person.history(),
            "of the schedule": person.call("ListExecutions", schedule_id=admin.id).executions,
            "grants": person.call("ListGrants", principal=ann.principal).grants,
            "forecast": person.call("ForecastDispatch", time=now() + DAY).would_skip,
            "summary": sum(hour.failed for hour in person.call("SummarizeExecutions").hours),
            "retrying": status.retry_schedules,
            "running": status.running_executions,
            "waiting": status.waiting_schedules,
            "since": status.HasField("oldest_waiting_time"),
            "unreachable": status.unreachable_executors,
        }

    assert [name for name, seen in seen_by(ann).items() if not seen] == []
    assert [name for name, seen in seen_by(eve).items() if seen] == []
    ann.cancel(running)
    ann.delete()


def test_sharing_a_behavior_shares_no_run(admin):
    ann, eve = admin.person("ann", "INVOKE"), admin.person("eve", "INVOKE")
    stream = eve.call("WatchExecutions")
    cursor = next(stream).cursor
    ann.create()
    hidden = [ann.wait(run).execution_id for run in (ann.trigger(), ann.invoke(request_id="1"))]
    own = eve.wait(eve.invoke(request_id="1"))
    assert own.execution_id not in hidden
    assert eve.history() == [own]
    for watch in (stream, eve.call("WatchExecutions", cursor=cursor, behavior_id=admin.id)):
        events = (event for message in watch for event in message.events)
        assert next(events).execution_id == own.execution_id
        watch.cancel()


def test_a_watch_of_schedules_shows_only_what_the_caller_may_read(admin):
    ann, eve = admin.person("ann", "INVOKE"), admin.person("eve", "INVOKE")
    cursor = eve.call("ListSchedules").cursor
    ann.create()
    own, other = (admin.definition(schedule_id=f"{admin.id}-{name}") for name in ("own", "other"))
    eve.create(**own)
    admin.call(
        "ApplySchedules",
        schedules=[other, own | {"display_name": "new"}, admin.definition(display_name="new")],
    )
    eve.call("DeleteSchedule", schedule_id=own["schedule_id"])
    watch = eve.call("WatchSchedules", cursor=cursor)
    events = (event.schedule for message in watch for event in message.events)
    seen = [(it.schedule_id, it.revision) for it in islice(events, 3)]
    assert seen == [(own["schedule_id"], number) for number in (1, 2, 3)]
    watch.cancel()


def test_an_error_is_the_same_whether_or_not_the_thing_exists(admin):
    eve, name, execution_id = admin.person("eve"), f"{admin.id}-secret", str(uuid4())

    def errors(execution_id):
        found = []
        for rpc, request in (
            ("GetBehavior", {"behavior_id": name}),
            ("GetBehavior", {"behavior_id": name[:-1]}),
            ("CreateSchedule", {"schedule": admin.definition(schedule_id="", behavior_id=name)}),
            ("GetSchedule", {"schedule_id": name}),
            ("GetSchedule", {"schedule_id": name[:-1]}),
            ("DeleteSchedule", {"schedule_id": name, "etag": "stale"}),
            ("ExplainSchedule", {"schedule_id": name}),
            ("ListRevisions", {"schedule_id": name}),
            ("RollbackSchedule", {"schedule_id": name, "number": 9}),
            ("ListGrants", {"schedule_id": name}),
            ("CancelExecution", {"execution_id": execution_id}),
        ):
            with pytest.raises(grpc.RpcError) as caught:
                eve.call(rpc, **request)
            found.append((caught.value.code(), caught.value.details().replace(execution_id, "")))
        preview = {"schedule": admin.definition(behavior_id=name), "failing_attempts": 2}
        return found, eve.call("PreviewSchedule", **preview, after={"seconds": 86_400})

    before = errors(execution_id)
    admin.register(behavior_id=name, retry_policy={"retry_delay": {"seconds": 7}})
    future = admin.create(schedule_id=name, behavior_id=name).future
    assert errors(future.execution_id) == before
    with refused("NOT_FOUND", f"did you mean {name!r}"):
        admin.get(name[:-1])


def test_an_id_stays_taken_while_its_history_remains(admin):
    ann, eve = admin.person("ann", "INVOKE"), admin.person("eve", "INVOKE")
    ann.create()
    reader = admin.person("reader", "READ_WRITE", "INVOKE")
    run = ann.wait(ann.trigger())
    taken = f"schedule_id {admin.id!r} is taken: choose another"
    with refused("ALREADY_EXISTS", taken):
        eve.create()
    ann.delete()
    for person in (eve, reader):
        with refused("ALREADY_EXISTS", taken):
            person.create()
        with refused("ALREADY_EXISTS", taken):
            person.call("ApplySchedules", schedules=[admin.definition(etag="stale")])
    assert (eve.history(), reader.read(run)) == ([], run)
    ann.create()
    assert run in ann.history()


def test_pages_stay_full(admin):
    ann = admin.person("ann", "INVOKE")
    definitions = [admin.definition(schedule_id=f"{admin.id}-{n:02}") for n in range(35)]
    admin.call("ApplySchedules", schedules=[d for n, d in enumerate(definitions) if n % 5])
    ann.call("ApplySchedules", schedules=definitions[::5])
    for rpc, field in (
        ("ListSchedules", "schedules"),
        ("ListExecutions", "executions"),
        ("ListGrants", "grants"),
    ):
        pages = [getattr(page, field) for page in ann.pages(rpc, page_size=3)]
        assert [len(page) for page in pages] == [3, 3, 1]
        listed = sorted(item.schedule_id for page in pages for item in page)
        assert listed == [definition["schedule_id"] for definition in definitions[::5]]
