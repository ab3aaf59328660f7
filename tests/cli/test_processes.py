"""What only a real process can show."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from tests import fakes
from tests.cli.harness import PATIENCE, QUICK, ask, council, ended, record, spawn
from tests.loopback import Reply

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture
def chairing(serve):
    """A process in the middle of its chair's call, which will never return."""
    reached = threading.Event()

    def script(role, prompt, schema):
        if role == "chair" and not reached.is_set():
            reached.set()
            return Reply("", delay=600)
        return None

    server = serve(script)
    # A test run in the background inherits an ignored Ctrl-C.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with spawn("ask", fakes.QUESTION, before=listen) as process:
        try:
            assert reached.wait(PATIENCE)
            yield server, process
        finally:
            process.kill()


def test_a_run_has_one_driver_and_survives_its_death(chairing):
    server, process = chairing
    assert council("list", "--json").json[0]["status"] == "running"
    for command in (["resume"], ["delete"], ["replace", "frame", "--reason", "why not"]):
        rival = council(command[0], "last", *command[1:])
        assert (rival.code, "under way" in rival.err) == (2, True)
    process.kill()
    process.wait()
    assert council("list", "--json").json[0]["status"] == "incomplete"
    shown = council("show", "last", "--json").json
    assert (shown["status"], shown["verdict"], len(shown["reviews"])) == ("incomplete", None, 5)
    assert len(server.requests) == 14
    ran = council("resume", "last", "--json")
    assert (ran.code, ran.json["status"], len(server.requests)) == (0, "complete", 15)


@posix
def test_ctrl_c_says_how_to_carry_on(chairing):
    server, process = chairing
    process.send_signal(signal.SIGINT)
    ran = ended(process)
    assert (ran.code, ran.out, "Traceback" in ran.err) == (130, "", False)
    assert f"council resume {record().run}" in ran.err
    assert (council("resume", "last").code, len(server.requests)) == (0, 15)


@posix
def test_a_full_disk_is_named_and_the_run_resumes(serve):
    server = serve()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (450_000, 450_000))"
    ran = ended(spawn("ask", fakes.QUESTION, before=limit))
    assert (ran.code, ran.out, "Traceback" in ran.err) == (4, "", False)
    assert all(words in ran.err for words in ("journal", "disk", "council resume"))
    kept, sent = len(record().attempts), len(server.requests)
    assert 0 < kept < 13
    assert (council("resume", "last").code, len(server.requests) - sent) == (0, 14 - kept)


def test_help_and_history_import_no_provider(serve):
    serve()
    ask(*QUICK)
    code = """
import sys
from decision_council.frontends.cli import app
for args in (["--help"], ["list"], ["show", "last"]):
    app(args, standalone_mode=False)
heavy = {"pydantic_ai", "openai", "anthropic", "google.genai", "xllamacpp", "httpx2", "huggingface_hub"}
sys.exit(", ".join(heavy & set(sys.modules)) or 0)
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=PATIENCE)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert "Raise the price for new customers" in ran.stdout


@pytest.mark.real_model
def test_a_whole_council_on_a_real_model(monkeypatch):
    # Threads that share their cores with other tests spend most of their time waiting for each other.
    monkeypatch.setenv("COUNCIL_THREADS", "1")
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    ran = ended(spawn("ask", fakes.QUESTION, "--model", model, "--seed", "1", "--json"), patience=1500)
    result = ran.json
    assert (ran.code, result["status"]) in ((0, "complete"), (3, "partial")), result["blocker"]
    assert len(result["answers"]) >= 2
    assert all(answer["choice"] in result["brief"]["options"] for answer in result["answers"])
    assert result["verdict"]["bottom_line"].strip()
    assert result["verdict"]["confidence"] == "low"
    assert result["usage"]["output_tokens"] > 100
