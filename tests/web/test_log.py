"""The log and the progress on an execution's page."""

from tests.support import accept
from tocsin.v1.execution_pb2 import HeartbeatExecutionRequest


def test_the_page_shows_the_progress_and_the_end_of_the_log_as_text(site):
    site.create("chatty")
    site.executor.script("chatty", accept())
    execution_id = site.trigger("chatty").execution_id
    (call,) = site.executor.wait_for_calls(execution_id=execution_id)
    report = HeartbeatExecutionRequest(
        attempt_token=call.request.attempt_token,
        log="the start" + "." * 30_000 + "\x1b[1m<script>\n",
        progress={"fraction": 0.4, "message": "<b>"},
    )
    site.api.executions.HeartbeatExecution(report)
    page = site.request(f"/execution?id={execution_id}").text
    assert "40%, &lt;b&gt;" in page
    assert "..&lt;script&gt;\n" in page
    assert f"tocsin execution logs {execution_id}" in page
    assert "the start" not in page
