"""Runs the `council` command, in this process or a real one, against a server on loopback."""

import io
import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.frontends.cli import main
from tests import fakes
from tests.loopback import Loopback

PATIENCE = 90  # seconds; reached only when a test is failing
PAIR = ("--no-frame", "--workbench", "off", "--option", fakes.RAISE, "--option", fakes.KEEP)
QUICK = ("--depth", "quick", *PAIR)  # three answers, the straight answer and the chair
PRICED = ("--model", "openai:gpt-4o-mini")


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Stream(io.TextIOWrapper):
    def __init__(self, data=b"", terminal=False):
        super().__init__(io.BytesIO(data), encoding="utf-8", write_through=True)
        self.terminal = terminal

    def isatty(self):
        return self.terminal


def council(*args, typed=b"", terminal=False):
    streams = {
        "stdin": Stream(typed, terminal),
        "stdout": Stream(b"", terminal),
        "stderr": Stream(b"", terminal),
    }
    with (
        patch.multiple(sys, argv=["council", *map(str, args)], **streams),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    out, err = (streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr"))
    return Ran(ended.value.code or 0, out, err)


def ask(*flags, **how):
    return council("ask", fakes.QUESTION, *flags, **how)


def spawn(*args, before=""):
    """A real process, which inherits the test's bare environment. `before` is code to run first."""
    code = f"{before}\nfrom decision_council.cli import main\nmain()"
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", code, *args], text=True, **pipes)


def ended(process, patience=PATIENCE):
    try:
        out, err = process.communicate(timeout=patience)
    finally:
        process.kill()
    return Ran(process.returncode, out, err)


def record(run="last"):
    engine = Engine(open_journal())
    return engine.record(engine.find(run))


def calls(server, role):
    return [seen for seen in server.requests if fakes.role_of(seen.prompt) == role]


def when(target, *replies, then=None):
    """A script in which a role, or a lens, gives these replies in turn, and `then` ever after."""
    left, turn = list(replies), threading.Lock()

    def script(role, prompt, schema):
        if target in (role, fakes.lens_of(prompt)):
            with turn:
                return left.pop(0) if left else then
        return None

    return script


@pytest.fixture
def serve(monkeypatch):
    """Starts a server and points every provider at it. `first` sees a request before the script does."""
    monkeypatch.setattr("decision_council.runner.policy.BACKOFF", 0.001)
    monkeypatch.setitem(os.environ, "COLUMNS", "80")
    with ExitStack() as stack:

        def start(script=None, first=lambda seen: None):
            usual = fakes.respond(script)
            server = stack.enter_context(Loopback(lambda seen: first(seen) or usual(seen)))
            for name, value in {
                **server.environ,
                "COUNCIL_BASE_URL": server.url,
                "COUNCIL_MODEL": "m",
            }.items():
                monkeypatch.setenv(name, value)
            return server

        yield start
