"""Only the database's clock counts."""

from datetime import datetime, timedelta

import pytest

from tests.faults.driving import SECOND, create, ended, fate, now, time_of
from tests.support import block
from tests.support.clock import faketime_environment
from tests.support.tools import require


@pytest.mark.parametrize("minutes", [+10, -10])
def test_a_replica_with_a_wrong_clock_runs_nothing_early_or_late(start_server, executor, minutes):
    require("faketime")
    server = start_server(lease="1s", env=faketime_environment(FAKETIME=f"{minutes:+}m"))
    its_time = datetime.fromisoformat(server.wait_for_log("serving")["timestamp"])
    assert round((its_time - now()) / timedelta(minutes=1)) == minutes

    executor.script("job", block())
    due, minute = now() + SECOND, 60 * SECOND
    job = create(server, "job", executor, at=due, max_delay=minute, behavior={"timeout": minute})
    (call,) = executor.wait_for_calls()
    call.release()
    record = ended(server, job.future.execution_id)
    assert fate(record) == "SUCCEEDED"
    (attempt,) = record.attempts
    assert due <= time_of(attempt.start_time) <= call.time <= time_of(attempt.end_time) <= now()
