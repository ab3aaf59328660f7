"""Real `council serve` and `council worker` processes."""

import asyncio
import os
import signal
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest

from decision_council.frontends import team
from decision_council.frontends.team import tokens
from tests.fakes import respond
from tests.loopback import Loopback
from tests.team.services import Process, until

pytestmark = pytest.mark.team
LOCAL = {"Authorization": "Bearer shared"}
ASKED = {"question": "Should we sell marmalade?", "depth": "quick"}


@pytest.fixture
def spawn(url, tmp_path):
    with ExitStack() as stack:

        def spawn(*arguments, **variables):
            ours = {name: value for name, value in os.environ.items() if name.startswith("COUNCIL_")}
            return stack.enter_context(closing(Process(tmp_path, ours | variables, *arguments)))

        yield spawn


@pytest.fixture
def collector():
    """An OTLP endpoint, and the spans that it has received."""
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    spans = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
            spans.extend(s for each in sent.resource_spans for scope in each.scope_spans for s in scope.spans)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", spans
        server.shutdown()


def serve(spawn, models):
    return spawn(
        "serve",
        "--port",
        "0",
        "--model",
        "fake",
        "--base-url",
        models.url,
        "--api-key-env",
        "KEY",
        COUNCIL_TOKEN="shared",
    )


def test_two_servers_and_a_worker_serve_each_person_their_own(engine, postgres, temporal, spawn, collector):
    endpoint, spans = collector
    with Loopback(respond()) as models, httpx2.Client(timeout=30) as http:
        worker = spawn("worker", KEY="only-on-the-worker", OTEL_EXPORTER_OTLP_ENDPOINT=endpoint)
        servers = [serve(spawn, models) for _ in range(2)]
        one, two = (server.ready() for server in servers)
        assert http.get(f"{one}/api/runs", headers=LOCAL).json() == []
        ann, bob = ({"Authorization": f"Bearer {tokens.issue(engine.journal, name)[1]}"} for name in "ab")
        assert http.get(f"{one}/api/runs").status_code == 401

        run = http.post(f"{one}/api/runs", json=ASKED, headers=ann).json()["run"]
        assert '"status": "complete"' in http.get(f"{two}/api/runs/{run}/events", headers=ann).text
        assert http.get(f"{two}/api/runs?search=marmalade", headers=ann).json()[0]["run"] == run
        assert http.get(f"{two}/api/runs/{run}", headers=bob).status_code == 404
        assert http.get(f"{two}/api/runs", headers=bob).json() == []
        assert {seen.headers["authorization"] for seen in models.requests} == {"Bearer only-on-the-worker"}

        until(lambda: worker.lines("run ended"))
        worker.popen.terminate()
        assert worker.popen.wait(30) == 0
        for wire, name in ((postgres, "Postgres"), (temporal, "Temporal")):
            wire.cut()
            for reply in (http.get(f"{one}/readyz"), http.post(f"{one}/api/runs", json=ASKED, headers=ann)):
                assert reply.status_code == 503 and name in reply.text
            assert http.get(f"{one}/healthz").status_code == 200
            wire.up = True
            until(lambda: http.get(f"{one}/readyz").status_code == 200)

    assert len(engine.history()) == 1
    for process in (worker, *servers):
        assert process.lines() and "marmalade" not in process.log.read_text()
    (root,) = (span for span in spans if span.name == "council.run")
    calls = [(span.trace_id, span.parent_span_id) for span in spans if span.name == "council.call"]
    assert calls == [(root.trace_id, root.span_id)] * len(models.requests)
    assert run in str(root) and "marmalade" not in str(spans)


async def most_attempts(temporal, run):
    handle = (await temporal.check()).get_workflow_handle(f"{temporal.queue}-{run}")
    events = (await handle.fetch_history()).events
    return max(event.activity_task_started_event_attributes.attempt for event in events)


def test_a_frozen_chair_that_wakes_gives_no_second_verdict(engine, spawn):
    chairs = []

    def script(role, *_):
        if role != "chair":
            return None
        chairs.append(role)
        if len(chairs) == 1:
            frozen.popen.send_signal(signal.SIGSTOP)
        return {"bottom_line": "From the frozen worker." if len(chairs) == 1 else "From the other worker."}

    with Loopback(respond(script)) as models:
        frozen, server = spawn("worker", KEY="k"), serve(spawn, models)
        run = httpx2.post(f"{server.ready()}/api/runs", json=ASKED, headers=LOCAL, timeout=30).json()["run"]
        until(lambda: chairs, 60)
        spawn("worker", KEY="k")
        until(lambda: engine.result(run).verdict, 60)
        frozen.popen.send_signal(signal.SIGCONT)
        until(lambda: len(engine.record(run).task("chair").attempts) == 2)
    assert [each.outcome for each in engine.record(run).task("chair").attempts] == ["accepted", "unused"]
    assert engine.result(run).verdict.bottom_line == "From the other worker."
    assert len(chairs) == 2
    assert asyncio.run(most_attempts(team.dispatch(engine).temporal, run)) <= 3, (
        "each lost attempt costs a heartbeat timeout"
    )
