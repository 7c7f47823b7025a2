"""What an operator's Prometheus and trace collector are told."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from tests.faults.driving import HOUR, SECOND, create, ended, metric, now
from tests.support import Executor, block, eventually, fail
from tocsin.v1.cluster_pb2 import HoldDispatchRequest


def test_metrics_count_what_happened(start_server, executor):
    server = start_server()
    executor.script("flaky", fail(), fail())
    executor.script("long", block())
    ended(server, create(server, "flaky", executor).future.execution_id)
    create(server, "long", executor)
    executor.wait_for_calls(schedule_id="long")
    with Executor() as dead:
        dead.stop()
        create(server, "waits", dead, at=now() - HOUR, max_delay=2 * HOUR)
        stale = create(server, "stale", dead, at=now() + SECOND / 2, max_delay=SECOND)
        ended(server, stale.future.execution_id)
    eventually(lambda: metric(server, "tocsin_waiting_schedules", cause="unreachable") == 1)

    assert metric(server, "tocsin_executions_total", state="succeeded", reason="") == 1
    assert metric(server, "tocsin_executions_total", state="skipped", reason="outdated") == 1
    assert metric(server, "tocsin_attempts_total", outcome="failed") == 2
    assert metric(server, "tocsin_attempts_total", outcome="succeeded") == 1
    assert metric(server, "tocsin_start_lateness_seconds_count") == 4
    assert metric(server, "tocsin_attempts_in_flight") == 1
    assert metric(server, "tocsin_executor_reachable", behavior_id="long") == 1
    assert metric(server, "tocsin_executor_reachable", behavior_id="waits") == 0
    assert 3600 < metric(server, "tocsin_oldest_waiting_seconds") < 3900
    assert metric(server, "tocsin_failing_schedules") == 1
    assert metric(server, "tocsin_database_up") == 1
    assert metric(server, "tocsin_dispatch_held") == 0
    server.api.cluster.HoldDispatch(HoldDispatchRequest())
    assert metric(server, "tocsin_dispatch_held") == 1


@pytest.fixture
def collector():
    """The URL of an OTLP sink, and the spans that it has been sent."""
    spans = []

    class Sink(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                spans.extend(span for scope in resource.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Sink) as sink:
        threading.Thread(target=sink.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{sink.server_port}", spans
        sink.shutdown()


def test_each_attempt_is_a_span_that_its_executor_can_join(start_server, executor, collector):
    url, spans = collector
    server = start_server(env={"OTEL_EXPORTER_OTLP_ENDPOINT": url, "no_proxy": "127.0.0.1"})
    executor.script("job", fail("no disk"))
    ended(server, create(server, "job", executor).future.execution_id)
    assert server.stop() == 0

    assert [span.status.code for span in spans] == [Status.STATUS_CODE_ERROR, 0]
    for span, call in zip(spans, executor.calls, strict=True):
        assert call.request.traceparent.startswith(f"00-{span.trace_id.hex()}-{span.span_id.hex()}")
        assert call.metadata["traceparent"] == call.request.traceparent
