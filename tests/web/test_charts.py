from datetime import UTC, datetime, timedelta

from tocsin.v1.execution_pb2 import Execution, HourSummary
from tocsin.web import charts, wording

ONE = datetime(2030, 1, 1, 13, tzinfo=UTC)


def at(minutes):
    return ONE + timedelta(minutes=minutes)


def test_one_failure_shows_beside_thousands_of_successes():
    cut = {"truncated": True, "truncated_states": ["EXECUTION_STATE_SUCCEEDED"]}
    busy = HourSummary(succeeded=10_000, failed=1, max_lateness=timedelta(seconds=2), **cut)
    succeeded, failed, skipped, late = charts.lanes([busy, HourSummary(succeeded=5)])
    assert [bar.height for bar in succeeded.bars] == [100, 10]
    assert [bar.height for bar in failed.bars] == [100, 0]
    figures = [lane.figure for lane in (succeeded, failed, skipped, late)]
    assert figures == ["10,005+", "1", "0", "2s+"]
    assert [bar.is_lower_bound for bar in (*succeeded.bars, *failed.bars)] == [True] + [False] * 3


def test_backoff_is_drawn_to_scale():
    execution = Execution(
        state="EXECUTION_STATE_RETRYING",
        due_time=ONE,
        next_attempt_time=at(10),
        attempts=[
            {"number": 1, "start_time": at(0), "end_time": at(1), "error": "down"},
            {"number": 2, "start_time": at(3), "end_time": at(4), "error": "down"},
        ],
    )
    (axis,) = charts.attempt_axes([execution], now=at(5))
    drawn = [
        (p.kind, axis.place(p.start), axis.place(p.end)) for p in charts.pieces(execution, ONE)
    ]
    assert drawn[1:] == [
        ("failed", 0, 10),
        ("wait", 10, 30),
        ("failed", 30, 40),
        ("wait", 40, 100),
        ("created", 100, 100),
    ]


def test_an_axis_is_labelled_no_finer_than_it_can_show():
    assert [*charts.Axis.between(ONE, at(61.5)).labels().values()] == [ONE, at(30), at(61)]
    assert [*charts.Axis.between(ONE, at(1)).labels().values()] == [ONE, at(0.5), at(1)]
    assert [*charts.Axis.between(ONE, ONE).labels()] == ["start", "end"]


def test_the_future_neither_hides_nor_squeezes_the_past():
    past = [Execution(due_time=at(minutes)) for minutes in (0, 180)]
    futures = [Execution(execution_id="next", due_time=at(minutes)) for minutes in (181, 240, 999)]
    assert [charts.has_room_for(future, past) for future in futures] == [False, True, False]


def test_a_late_start_is_said_in_words():
    def lateness(minutes, **fields):
        attempts = [{"start_time": at(minutes)}]
        return wording.lateness(Execution(due_time=ONE, attempts=attempts, **fields))

    assert (lateness(4.5), lateness(0.01)) == ("4m30s", "")
    assert lateness(4.5, trigger="TRIGGER_MANUAL") == ""


def test_a_record_of_many_due_times_is_drawn_as_a_span():
    skipped = Execution(state="EXECUTION_STATE_SKIPPED", due_time=ONE, covers_until=at(90))
    assert charts.pieces(skipped, at(99)) == [
        charts.Piece("span", ONE, at(90), "Not run for 1h30m")
    ]
