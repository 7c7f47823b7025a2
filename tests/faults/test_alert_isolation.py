"""A schedule that cannot be read is reported by alerts like any other, and damage that holds up
alerts holds up no run.
"""

import pytest

from tests.api.alerted import Alerted
from tests.api.vocabulary import SECOND, state
from tests.support import eventually, sql
from tocsin.v1.cluster_pb2 import PROBLEM_CAUSE_FOLLOWER_STUCK


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("rules", """UPDATE schedules SET rules = '{"every": []}'"""),
        ("state", "UPDATE agendas SET last_execution_status = 'PUZZLED'"),
    ],
)
def test_an_unreadable_schedule_is_reported_as_stale(shared_server, executor, name, damage):
    tocsin = Alerted(shared_server, executor, name).register_both()
    tocsin.create(every=3600 * SECOND)
    sql(shared_server.database_url, f"{damage} WHERE schedule_id = $1", name)
    tocsin.put(stale_after=SECOND)
    (told,) = tocsin.told(1)
    assert (told["condition"], told["schedules"][0]["schedule_id"]) == ("STALE", name)
    assert "deleted" not in told["summary"]


def test_a_follower_that_fails_says_so_stops_no_run_and_loses_nothing(shared_server, executor):
    tocsin, url = (
        Alerted(shared_server, executor, "stuck").register_both(),
        shared_server.database_url,
    )
    tocsin.create(every=3600 * SECOND)
    tocsin.put()
    ((timers,),) = sql(url, "SELECT timers::text FROM alerts WHERE alert_id = 'stuck'")
    sql(url, "UPDATE alerts SET timers = '7' WHERE alert_id = 'stuck'")
    tocsin.fails()
    (problem,) = eventually(lambda: tocsin.call("GetStatus").problems)
    assert problem.cause == PROBLEM_CAUSE_FOLLOWER_STUCK
    assert state(tocsin.wait(tocsin.invoke())) == "SUCCEEDED"

    sql(url, "UPDATE alerts SET timers = $1 WHERE alert_id = 'stuck'", timers)
    assert tocsin.told(1)[0]["condition"] == "FAILED"
