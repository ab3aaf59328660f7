"""A scripted council behind the app, in process or on a loopback port."""

import asyncio
import json
import socket
import threading
import time
from contextlib import contextmanager

import uvicorn

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.frontends.web import create_app
from decision_council.inputs.settings import Settings
from decision_council.runner.background import Background
from tests.fakes import QUESTION, FakeRouter, scripted

SUMS = {
    "calculations": [
        {
            "name": "raised",
            "inputs": [
                {"name": "subscribers", "value": 1200, "origin": "brief"},
                {"name": "churn", "value": 0.15, "unit": "%", "origin": "assumption"},
            ],
            "expression": "subscribers * (1 - churn) * 49",
            "result": 49980,
            "unit": "$",
        },
        {"name": "kept", "expression": "subscribers * 29", "result": 34800, "unit": "$"},
    ],
    "comparison": {"chosen": "raised", "rival": "kept", "better": "higher"},
    "tripwires": [{"signal": "Churn passes 30%", "date": "2020-01-15", "action": "Go back to $29"}],
}
CURIOUS = {"clarifying_question": {"question": "Are plans annual?", "assumption": "Plans are monthly."}}


def only(**by_role):
    return lambda role, prompt, schema: by_role.get(role)


class HeldRouter(FakeRouter):
    """A call whose role is in `held` streams most of its reply, and ends once the role is taken out."""

    def __init__(self, script=None, held=()):
        super().__init__(script)
        self.held = set(held)

    async def ask(self, setup, request):
        if request.role in self.held and request.on_text:
            request.on_text(scripted(self.script, request.prompt, request.schema)[:-20])
        while request.role in self.held:
            await asyncio.sleep(0.01)
        return await super().ask(setup, request)


def build(script=None, *, held=(), settings=None, dispatch=Background, **options):
    """Nothing listens at the models' address: the router answers instead."""
    engine, router = Engine(open_journal()), HeldRouter(script, held)
    chosen = Settings(**{"models": ["fake", "spare"], "base_url": "http://127.0.0.1:9/v1"} | (settings or {}))
    app = create_app(engine, dispatch(engine, router), chosen, **options)
    app.state.engine, app.state.router = engine, router
    return app


@contextmanager
def listening(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        until(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def until(look):
    deadline = time.monotonic() + 30
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def start(client, question=QUESTION, headers=None, **fields):
    reply = client.post("/api/runs", json={"question": question, **fields}, headers=headers)
    assert reply.status_code == 202, reply.text
    return reply.json()["run"]


def settled(client, run, **request):
    def look():
        result = client.get(f"/api/runs/{run}", **request).json()
        return result["status"] != "running" and result

    return until(look)


def finish(client, question=QUESTION, **fields):
    return settled(client, start(client, question, **{"depth": "quick"} | fields))


def events(lines):
    event = {}
    for line in lines:
        name, _, value = line.partition(": ")
        if name:
            event[name] = json.loads(value) if name == "data" else value
        elif event:
            yield event
            event = {}
