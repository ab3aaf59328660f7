"""`council serve` as a process, calling a model server on loopback."""

import re
import socket
import subprocess
import sys

import httpx2
import pytest
from typer.testing import CliRunner

from decision_council.frontends.cli import app
from tests.fakes import respond
from tests.loopback import Loopback
from tests.web.site import finish

MODEL = ["--model", "fake", "--base-url"]


@pytest.mark.browser
def test_a_named_server_prints_a_token_runs_a_council_and_logs_no_private_words():
    with Loopback(respond()) as models:
        flags = ["--port", "0", "--public-host", "council.example", *MODEL, models.url]
        command = [sys.executable, "-m", "decision_council", "serve", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
            try:
                said = "".join(server.stdout.readline() for _ in range(3))
                token, url = re.search(r"restarts: (\S+).*open at (\S+)", said, re.S).groups()
                with httpx2.Client(base_url=url, timeout=30) as client:
                    assert client.get("/api/runs").status_code == 401
                    client.headers["Authorization"] = f"Bearer {token}"
                    assert finish(client)["status"] == "complete"
                    assert "1200" in client.get("/history?search=subscribers").text
            finally:
                server.terminate()
            assert server.stdout.read() == ""


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        ended = CliRunner().invoke(app, ["serve", "--port", port, *MODEL, f"http://127.0.0.1:{port}/v1"])
    assert f"Cannot listen on 127.0.0.1 port {port}" in str(ended.exception)
