"""An outside agent, as far as the command line can tell."""

import json
from pathlib import Path

from typer.testing import CliRunner

from decision_council.frontends.cli import app
from tests.fakes import QUESTION, scripted


def council(*args, code=0, stdin=None):
    """Its standard output. Errors are raised."""
    done = CliRunner().invoke(app, list(map(str, args)), input=stdin, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stdout


def data(*args, **how):
    return json.loads(council(*args, "--json", **how))


def start(*flags):
    return data("start", QUESTION, "--seed", 1, *flags)


def reply_to(call, script=None):
    return scripted(script, call["prompt"], call["schema"])


def play(step, script=None, flags=(), until=None, code=0):
    """Answers round after round, and returns the step that has no calls, or has calls of the role `until`."""
    while step["calls"] and until not in [call["role"] for call in step["calls"]]:
        for call in step["calls"]:
            receipt = data("submit", step["run"], call["id"], *flags, stdin=reply_to(call, script))
        step = data("next", step["run"], code=0 if receipt["status"] == "waiting" else code)
    return step


def work(packet):
    """A worker, which knows only what its packet file says."""
    text = Path(packet).read_text("utf-8")
    schema = json.JSONDecoder().raw_decode(text.rpartition("JSON Schema:\n")[2])[0]
    reply = Path(next(line for line in text.splitlines() if line.endswith(".reply.json")))
    reply.write_text(scripted(None, text, schema), "utf-8")
    return reply
