"""What a schedule does after a step of the clock: no due time is lost, and none comes twice."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from tocsin.domain.agenda import Agenda, Decision
from tocsin.domain.clock_jumps import Jump
from tocsin.domain.draft import Draft
from tocsin.domain.execution import ExecutionState, Reason
from tocsin.domain.limits import TICK
from tocsin.domain.timetable import Span, Timetable, merged

_DETAIL = "the database's clock stepped"
_EDITS = frozenset({Reason.RESCHEDULED, Reason.DEACTIVATED})
_MOST_APART = 100
_SHORT = 10
_SECOND = timedelta(seconds=1)


class Record(Struct, frozen=True):
    """An ended execution that accounts for some of a schedule's due times."""

    execution_id: str
    first: datetime
    last: datetime
    due_count: int
    end_time: datetime
    started: bool
    reason: Reason | None

    @property
    def gap(self) -> timedelta:
        """Between its due times, if they are even. Those of most timings are."""
        return (self.last - self.first) / (self.due_count - 1)


class History(Struct, frozen=True):
    records: list[Record]
    """Those from a little before now on."""
    unread: list[Span]
    """Due times with too many records to read. They may have started."""
    expired_until: datetime
    """So may those up to here, whose records may be gone."""
    timed_since: datetime
    """When it was last created, reactivated or given another timing."""


class Replan(Struct, frozen=True):
    decision: Decision
    withdrawn: list[Record]
    """Records that only a false time gave rise to. Their due times are decided anew."""
    shortened: list[Record]
    """What users cancelled, and a false time stretched. Each has been cut back to what had come."""


def replan(
    agenda: Agenda,
    history: History,
    undone: Sequence[Jump],
    max_delay: timedelta,
    now: datetime,
) -> Replan:
    """`undone` is the jumps forward that the clock has gone back on, the earliest first."""
    timetable = Timetable(agenda.schedule_id, agenda.spec, agenda.anchor)
    leapt = {
        record: leaps
        for record in history.records
        if (leaps := [leap for leap in undone if record.first < leap.time <= record.end_time])
        and not (record.started or _stands(record, timetable, now))
    }
    shortened, withdrawn = [], []
    for record, leaps in leapt.items():
        had_come = _last_true_time(leaps, now)
        by_edit = record.reason in _EDITS and record.first <= had_come
        if by_edit or record.reason is Reason.REQUESTED:
            shortened.append(_cut_back(record, timetable, had_come))
        else:
            withdrawn.append(record)
    start = min([now, *(record.first - TICK for record in leapt)])

    spent = [*history.unread, *(s for record in shortened for s in _due_times(record, timetable))]
    # Of the due times that a jump leapt, only those within max_delay of its end can have started.
    reached = max(now, min((leap.time for leap in undone), default=now) - max_delay)
    if reached < history.expired_until:
        spent.append((reached, history.expired_until))
    spent += [(run.due_time, run.due_time) for run in agenda.open if not run.manual]
    # An edit since the step may have planned a time that has run, and that has now come again.
    earliest = min(start, agenda.future.due_time - TICK) if agenda.future else start
    for record in history.records:
        # A user who skipped a time and then named it as `at` has asked for it again.
        asked_again = not record.started and _is_awaited_at(agenda, record.first)
        if record.last > earliest and record not in leapt and not asked_again:
            spent += _due_times(record, timetable)
    spent = _joined(timetable, [span for span in spent if span[1] > earliest])

    draft = Draft(agenda, now)
    draft.agenda = replace(agenda, spent=merged([*agenda.spent, *spent]))
    _plan_from(draft, start)
    since = max(history.timed_since, agenda.anchor)
    if leapt or since <= now:
        _cancel_before(draft, min(since, now))
    return Replan(draft.decision(), withdrawn, shortened)


def _last_true_time(leaps: Sequence[Jump], now: datetime) -> datetime:
    """A leap that began earlier was corrected before, and a later one began at a false time."""
    starts = (leap.time - leap.size for leap in leaps)
    return max((start for start in starts if start <= now), default=now)


def _stands(record: Record, timetable: Timetable, now: datetime) -> bool:
    """Whether a skip that a leap may have caused is better kept.

    The step back may itself be the false one. Planning again would then not give back a skip by
    hand, or one of an earlier timing. But a skip that is kept may keep runs from coming due, so it
    must be short beside the way to it.
    """
    if (record.last - record.first) * _SHORT > max(record.first - now, timedelta(0)):
        return False
    return record.reason is Reason.REQUESTED or not _is_of(timetable, record)


def _is_of(timetable: Timetable, record: Record) -> bool:
    ends_fit = all(timetable.at_or_before(time) == time for time in (record.first, record.last))
    return ends_fit and timetable.count(record.first, record.last) == record.due_count


def _cut_back(record: Record, timetable: Timetable, time: datetime) -> Record:
    """To its due times up to then, or to its first alone if the others cannot be told."""
    first = last = record.first
    count = 1
    if first < time and record.due_count > 1:
        time = min(time, record.last)
        if _is_of(timetable, record):
            last = timetable.at_or_before(time) or first
            count = timetable.count(first, last)
        elif not record.gap % _SECOND:  # Its timing is gone, and was even.
            count += (time - first) // record.gap
            last += (count - 1) * record.gap
    return replace(record, last=last, due_count=count)


def _due_times(record: Record, timetable: Timetable) -> list[Span]:
    """Each by itself if they are few, so that a finer timing keeps its times between them."""
    if not 1 < record.due_count <= _MOST_APART:
        return [(record.first, record.last)]
    times = [record.first]
    if _is_of(timetable, record):
        while (due := timetable.after(times[-1])) and due <= record.last:
            times.append(due)
    else:  # Its timing is gone.
        times += [record.first + record.gap * number for number in range(1, record.due_count)]
    return [(time, time) for time in times]


def _is_awaited_at(agenda: Agenda, due: datetime) -> bool:
    return agenda.future is not None and agenda.future.due_time == due == agenda.spec.rules.at


def _joined(timetable: Timetable, spans: list[Span]) -> list[Span]:
    """Spans with no due time between them become one, if there are too many to keep apart.

    A later timing loses the due times that it has between them, so the longest stretches go first.
    """
    if len(spans) <= _MOST_APART:
        return spans
    stretches: list[list[Span]] = []
    for span in merged(spans):
        following = timetable.after(stretches[-1][-1][1]) if stretches else None
        if following and following >= span[0]:
            stretches[-1].append(span)
        else:
            stretches.append([span])
    kept: list[Span] = []
    for stretch in sorted(stretches, key=len):
        fits = len(kept) + len(stretch) <= _MOST_APART
        kept += stretch if fits else [(stretch[0][0], stretch[-1][1])]
    return kept


def _plan_from(draft: Draft, start: datetime) -> None:
    agenda, rules = draft.agenda, draft.agenda.spec.rules
    future = agenda.future
    if rules.every and not rules.start_time and start == draft.now < agenda.anchor:
        # It is first due one interval after it was created, and no step brings that any nearer.
        start += rules.every
    if future:
        start = min(start, future.due_time - TICK)
    due = agenda.timetable.after(start)
    if future and future.due_time == due:
        if future.planned_time > draft.now:
            draft.agenda = replace(agenda, future=replace(future, wait_cause=None, detail=""))
        return
    if future:
        draft.call_off(future, Reason.RESCHEDULED, _DETAIL)
    draft.plan(due)


def _cancel_before(draft: Draft, since: datetime) -> None:
    """Due times from before the schedule had its timing were planned only by a wrong clock."""
    if draft.agenda.spec.rules.at:
        return
    while (future := draft.agenda.future) and future.due_time < since:
        last = draft.agenda.timetable.at_or_before(since - TICK)
        draft.skip(future, last, Reason.RESCHEDULED, _DETAIL, ExecutionState.CANCELLED)
