"""OpenTelemetry spans for runs and calls. Their ids come from the workflow's, so workers need share nothing."""

import os
from collections.abc import Mapping
from uuid import UUID

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

from decision_council.errors import InputError

Facts = Mapping[str, str | int | float | None]


class _Ids(RandomIdGenerator):
    root: tuple[int, int] | None = None
    """Set while a run's span is made: its calls have already named it as their parent."""

    def generate_trace_id(self) -> int:
        return self.root[0] if self.root else super().generate_trace_id()

    def generate_span_id(self) -> int:
        return self.root[1] if self.root else super().generate_span_id()


def _wanted() -> bool:
    def setting(name: str) -> str | None:
        return os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.environ.get(
            f"OTEL_EXPORTER_OTLP_{name}"
        )

    exporter = os.environ.get("OTEL_TRACES_EXPORTER") or ("otlp" if setting("ENDPOINT") else "none")
    if exporter != "none" and (exporter != "otlp" or setting("PROTOCOL") not in (None, "", "http/protobuf")):
        raise InputError(
            "Spans go out as OTLP over HTTP only. Set OTEL_TRACES_EXPORTER to otlp or none, and "
            "OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf."
        )
    return exporter == "otlp"


class Spans:
    def __init__(self) -> None:
        self._ids = _Ids()
        named = Resource.create().attributes["service.name"]
        name = {"service.name": "decision-council"} if str(named).startswith("unknown_service") else {}
        # Not the global provider: other libraries would export through that, prompts and all.
        self._provider = TracerProvider(resource=Resource.create(name), id_generator=self._ids)
        self._tracer = self._provider.get_tracer("decision_council")
        if _wanted():
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

            self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))

    def ended(self, kind: str, execution: str, began: float, facts: Facts, *, failed: bool) -> None:
        """Records a `run` or a `call` that ends now. `execution` is the id of the workflow's execution."""
        whole = UUID(execution).int
        root, context = (whole, whole % 2**64), Context()
        if kind == "call":
            parent = trace.SpanContext(*root, is_remote=True, trace_flags=trace.TraceFlags(1))
            context = trace.set_span_in_context(trace.NonRecordingSpan(parent))
        self._ids.root = root if kind == "run" else None
        attributes = {f"council.{name}": value for name, value in facts.items() if value is not None}
        span = self._tracer.start_span(
            f"council.{kind}", context, attributes=attributes, start_time=int(began * 1e9)
        )
        if failed:
            span.set_status(trace.StatusCode.ERROR)
        span.end()

    def close(self) -> None:
        self._provider.shutdown()
