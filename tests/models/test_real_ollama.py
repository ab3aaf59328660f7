"""A real Ollama with its default settings. TEST_OLLAMA names the program, and .ci/run installs it."""

import os
import socket
import subprocess
import time
from contextlib import aclosing

import pytest

from decision_council.models.hosted import Hosted
from decision_council.models.local import prepare, store
from decision_council.models.seam import ModelError, Request
from tests import fakes
from tests.cli.harness import ask, council
from tests.models.bench import SCHEMA

pytestmark = [pytest.mark.ollama, pytest.mark.anyio]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    weights = store.locate(prepare("local:HuggingFaceTB/SmolLM2-135M-Instruct", print))
    # Two threads that share their cores with other work spend their time waiting for each other.
    (home / "Modelfile").write_text(f"FROM {weights}\nPARAMETER num_thread 1\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    program = os.environ["TEST_OLLAMA"]
    environ = {"HOME": str(home), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    with (
        open(home / "log", "w") as log,
        subprocess.Popen([program, "serve"], env=environ, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while subprocess.run([program, "list"], env=environ, capture_output=True).returncode:
                assert time.monotonic() < deadline, (home / "log").read_text()
                time.sleep(0.2)
            subprocess.run(
                [program, "create", "tiny"], env=environ, cwd=home, check=True, capture_output=True
            )
            yield address
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def host(address, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", address)


def test_init_finds_the_model_and_a_council_reaches_a_verdict():
    assert council("init", typed=b"ollama\n1\n").code == 0
    ran = ask("--json")
    result = ran.json
    assert (ran.code, result["status"]) in ((0, "complete"), (3, "partial")), result["blocker"]
    assert result["depth"] == "quick"  # the name gives no size, so the server told it
    assert all(answer["choice"] in result["brief"]["options"] for answer in result["answers"])
    assert result["verdict"]["bottom_line"].strip()


async def test_a_prompt_past_the_default_context_is_read_whole_and_one_past_the_model_s_is_refused():
    async with aclosing(Hosted()) as hosted:
        response = await hosted(Request("ollama:tiny", "answer", "1,2;" * 1050, " Choose A or B.", SCHEMA))
        assert response.usage.input_tokens > 4200
        with pytest.raises(ModelError, match="does not fit") as caught:
            await hosted(Request("ollama:tiny", "answer", "1,2;" * 2200, " Choose A or B.", SCHEMA))
    assert caught.value.failure == "context"


def test_a_missing_model_says_how_to_fetch_it():
    ran = council("ask", fakes.QUESTION, "--model", "ollama:absent", "--json")
    assert (ran.code, "`ollama pull absent`" in ran.json["blocker"]) == (4, True)
