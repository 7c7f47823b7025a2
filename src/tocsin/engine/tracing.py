"""OpenTelemetry traces, with one span for each attempt. They need the `tracing` extra."""

import os

from tocsin.delivery.call import Call
from tocsin.domain.errors import StartupError
from tocsin.domain.outcome import Failed, Outcome

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


class Tracer:
    def __init__(self) -> None:
        try:
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import Resource
            from opentelemetry.sdk.trace import TracerProvider
            from opentelemetry.sdk.trace.export import BatchSpanProcessor
            from opentelemetry.trace import Span
        except ImportError:
            raise StartupError(
                "an OTLP endpoint is set, but Tocsin was installed without its `tracing` extra"
            ) from None
        name = os.environ.get("OTEL_SERVICE_NAME", "tocsin")
        provider = TracerProvider(resource=Resource.create({"service.name": name}))
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = provider.get_tracer("tocsin")
        self._spans: dict[Call, Span] = {}

    def begin(self, call: Call) -> None:
        from opentelemetry.trace import SpanKind

        if call.ended:
            return
        execution = call.start.execution
        span = self._spans[call] = self._tracer.start_span(
            f"attempt {execution.behavior_id}",
            kind=SpanKind.CLIENT,
            attributes={
                "tocsin.schedule_id": execution.shown_schedule_id,
                "tocsin.execution_id": execution.execution_id,
                "tocsin.attempt": call.attempt.number,
            },
        )
        ids = span.get_span_context()
        if ids.is_valid:
            call.traceparent = f"00-{ids.trace_id:032x}-{ids.span_id:016x}-{ids.trace_flags:02x}"

    def end(self, call: Call, outcome: Outcome | None) -> None:
        from opentelemetry.trace import StatusCode

        if span := self._spans.pop(call, None):
            if isinstance(outcome, Failed):
                span.set_status(StatusCode.ERROR, outcome.message[:200])
            span.end()


def configured_tracer() -> Tracer | None:
    return Tracer() if any(map(os.environ.get, _ENDPOINTS)) else None
