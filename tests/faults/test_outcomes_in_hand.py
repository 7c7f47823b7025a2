"""An outcome that is not yet written survives a step of the clock and a late word of a failure."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import asyncpg
from msgspec.structs import replace

from tests.domain.simulation import OK, Simulation, at
from tests.faults.driving import HOUR, SECOND, create, ended, time_of
from tests.support import Postgres, accept, eventually, sql
from tests.support.clock import DatabaseClock
from tocsin.domain.clock_jumps import moved
from tocsin.domain.execution import ExecutionState
from tocsin.domain.outcome import Report, Unsent
from tocsin.domain.settling import settle
from tocsin.engine.recorder import Recorder
from tocsin.engine.sender import Sender
from tocsin.v1.execution_pb2 import CompleteExecutionRequest

UNSENT = Unsent("its replica lost the database")


def report_on(execution, outcome):
    start_time = execution.attempts[-1].start_time
    return Report("nightly", execution.latest_attempt, outcome, start_time, start_time)


def test_an_unsent_attempt_is_taken_back_after_a_step_of_the_clock():
    run = Simulation(at=at("13:00"), then=None).run_until("13:00")
    (execution,) = run.agenda.open
    clock = SimpleNamespace(subscribers=[])
    context = SimpleNamespace(database=SimpleNamespace(subscribers=[], clock=clock))
    recorder = Recorder(context)
    Sender(context, recorder, None)
    recorder.add(report_on(execution, UNSENT))

    for subscriber in clock.subscribers:
        subscriber(HOUR)
    agenda = replace(run.agenda, open=(moved(execution, HOUR),))
    decision = settle(agenda, recorder.reports.values(), run.settings, at("14:00"))
    assert [change.state for change in decision.changes] == [ExecutionState.CREATED]


def test_a_commit_that_fails_late_does_not_displace_the_outcome_of_the_attempt_made_instead():
    (lost,) = Simulation(at=at("13:00"), then=None).run_until("13:00").agenda.open
    unsent = report_on(lost, UNSENT)
    done = replace(unsent, outcome=OK, start_time=unsent.start_time + SECOND)
    for reports in ([unsent, done], [done, unsent]):
        recorder = Recorder(None)
        for report in reports:
            recorder.add(report)
        assert list(recorder.reports.values()) == [done]


async def test_a_completion_that_waits_through_a_step_keeps_its_time(start_server, executor):
    with DatabaseClock() as clock, Postgres(bin_dir=clock.bin_dir) as postgres:
        url = postgres.create_database()
        server = start_server(database_url=url, lease="5m")
        executor.script("job", accept())
        create(server, "job", executor, behavior={"timeout": 600 * SECOND})
        attempt = executor.wait_for_calls(schedule_id="job")[0].request
        request = CompleteExecutionRequest(attempt_token=attempt.attempt_token)
        with ThreadPoolExecutor() as threads:
            holder = await asyncpg.connect(url)
            try:
                await holder.execute("BEGIN; SELECT FROM agendas FOR NO KEY UPDATE")
                reply = threads.submit(server.api.executions.CompleteExecution, request)
                waits = "SELECT FROM pg_stat_activity WHERE wait_event = 'transactionid'"
                eventually(lambda: sql(url, waits))
                clock.set(HOUR)
                eventually(lambda: sql(url, "SELECT FROM clock_jumps WHERE observed"))
            finally:
                await holder.close()
            assert reply.result().recorded
        (record,) = ended(server, attempt.execution_id).attempts
        assert time_of(record.start_time) < time_of(record.end_time)
        server.stop()
