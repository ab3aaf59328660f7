"""`council serve` as a process, calling a model server on loopback."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
from typer.testing import CliRunner

from decision_council.frontends.cli import app
from tests.fakes import respond
from tests.loopback import Loopback
from tests.web.site import finish, until

MODEL = ["--model", "fake", "--base-url"]


@pytest.mark.browser
def test_a_server_opens_a_link_keeps_its_token_and_logs_no_private_words(tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.part && mv {opened}.part {opened}\n')
    browser.chmod(0o700)

    @contextmanager
    def served(*flags):
        command = [
            sys.executable,
            "-m",
            "decision_council",
            "serve",
            "--port",
            "0",
            *MODEL,
            models.url,
            *flags,
        ]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, env=os.environ | {"BROWSER": str(browser)}, **output) as server:
            try:
                said = "".join(server.stdout.readline() for _ in range(4))
                file, url, link = re.search(r"is in (\S+).*open at (\S+).*once: (\S+)", said, re.S).groups()
                token = Path(file).read_text()
                assert token not in said
                with httpx2.Client(base_url=url, timeout=30, follow_redirects=True) as client:
                    assert client.get("/api/runs").status_code == 401
                    yield client, link, token
            finally:
                server.terminate()
            assert server.stdout.read() == ""

    with Loopback(respond()) as models:
        with served() as (client, printed, token):
            until(opened.exists)
            for link in (opened.read_text().strip(), printed):
                client.cookies.clear()
                assert client.get(link).status_code == 200
            assert finish(client)["status"] == "complete"
        with served("--public-host", "council.example") as (client, _, _):
            client.headers["Authorization"] = f"Bearer {token}"
            assert "What should Pro cost?" in client.get("/history?search=subscribers").text


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        ended = CliRunner().invoke(app, ["serve", "--port", port, *MODEL, f"http://127.0.0.1:{port}/v1"])
    assert f"Cannot listen on 127.0.0.1 port {port}" in str(ended.exception)
