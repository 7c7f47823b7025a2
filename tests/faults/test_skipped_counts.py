"""Every figure counts due times, however few records they share."""

import urllib.request
from datetime import timedelta

from tests.faults.driving import HOUR, SECOND, create, executions, metric, now
from tests.support import PATIENCE, eventually, sql
from tocsin.v1.execution_pb2 import SummarizeExecutionsRequest


def test_an_outage_that_skips_115_due_times(start_server, executor):
    server = start_server()
    # One span began within the day and one before it, and the last has a record for each due time.
    missed = {"short": (HOUR / 6, 60), "long": (HOUR, 50), "few": (12 * HOUR, 5)}
    for name, (every, _) in missed.items():
        create(server, name, executor, every=every, max_delay=SECOND)
    server.stop()
    for name, (every, count) in missed.items():
        sql(
            server.database_url,
            """UPDATE agendas SET anchor = $2, future_due_time = $2, future_planned_time = $2,
                wake_time = $2, future_id = $3 WHERE schedule_id = $1""",
            name,
            due := now() - (count - 1) * every - timedelta(minutes=1),
            f"{round(due.timestamp() * 1000):012x}70008{count:015x}",
        )
    server.start()

    eventually(lambda: len(executions(server, states=["EXECUTION_STATE_SKIPPED"])) == 7)
    hours = server.api.executions.SummarizeExecutions(SummarizeExecutionsRequest()).hours
    assert sum(hour.skipped for hour in hours) == 115
    assert not any(hour.truncated for hour in hours)
    assert metric(server, "tocsin_executions_total", state="skipped", reason="outdated") == 115
    with urllib.request.urlopen(server.http_url, timeout=PATIENCE) as page:
        assert "115 runs skipped" in page.read().decode()
    assert executions(server, schedule_id="long")[0].due_count == 50
