"""A scripted council behind the app, in process or on a loopback port."""

import asyncio
import io
import json
import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from PIL import Image

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.frontends.web import create_app
from decision_council.inputs.settings import Settings
from decision_council.runner.background import Background
from tests.fakes import KEEP, QUESTION, RAISE, FakeRouter, scripted

PROGRAM = {
    "inputs": [
        {"name": "subscribers", "value": 1200, "origin": "given", "quote": "1200 subscribers"},
        {"name": "churn", "value": 0.15, "low": 0.05, "high": 0.35, "unit": "%", "origin": "assumption"},
    ],
    "code": "raised = subscribers * (1 - churn) * 49\nkept = subscribers * 29",
    "figures": [{"name": "raised", "unit": "$"}, {"name": "kept", "unit": "$"}],
    "outcomes": [{"option": RAISE, "figure": "raised"}, {"option": KEEP, "figure": "kept"}],
}
WATCHFUL = {
    "tripwires": [
        {"signal": "Churn doubles", "date": "2020-01-15", "action": "Go back to $29"},
        {"signal": "Sign-ups halve", "date": "2020-02-15", "action": "Pause the rise"},
    ]
}
FIGURED = {"frame": {"figures_matter": True}, "model": PROGRAM, "chair": WATCHFUL}
SALES = b"region,revenue\n" + b"".join(b"r%d,%d\n" % (n % 4, n) for n in range(5000))
SUMMING = {
    "scripts": [{"purpose": "Add up the revenue", "code": "print(sql('select sum(revenue) s from sales'))"}]
}
SALES_TOTAL = "12497500"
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
def listening(app, port=0):
    with socket.create_server(("127.0.0.1", port)) as listener:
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


def upload(client, name, data, **request):
    reply = client.post("/api/attachments", params={"name": name}, content=data, **request)
    assert reply.status_code == 200, reply.text
    return reply.json()


def picture():
    saved = io.BytesIO()
    Image.effect_noise((300, 200), 40).save(saved, "PNG")
    return saved.getvalue()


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
