"""Starts the server, installs the peer, and runs either side as a fresh process in a bare environment."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener
from uuid import uuid4

PEER = "llm-council-core==0.53.0"
QUESTION = "Should we raise Pro from $29 to $49? We have 1200 subscribers."
FLAGS = [
    "--no-frame",
    "--no-scan",
    "--research=off",
    "--moderator=off",
    "--fact-check=off",
    "--workbench=off",
]
PEER_SETTINGS = {
    "LLM_COUNCIL_OFFLINE": "true",
    "LLM_COUNCIL_TELEMETRY": "off",
    "LLM_COUNCIL_MODEL_INTELLIGENCE": "false",
    "LLM_COUNCIL_DISCOVERY_ENABLED": "false",
    "LLM_COUNCIL_MODELS": ",".join(f"bench/member-{number}" for number in range(5)),
    "LLM_COUNCIL_CHAIRMAN": "bench/chair",
    "OPENROUTER_API_KEY": "dummy",
}
PEER_SCRIPT = """
import asyncio, os, sys
from llm_council import consult_council
from llm_council.gateway.resolver import resolve_endpoint

question, url, count = sys.argv[1:]
# A settings file that it cannot read would send every call to the public service.
if resolve_endpoint()[0] != url + "/chat/completions":
    sys.exit("The peer is not pointed at the benchmark's server.")

async def main():
    models = os.environ["LLM_COUNCIL_MODELS"].split(",")
    results = await asyncio.gather(*(consult_council(question, models=models) for _ in range(int(count))))
    print(sum(result.metadata["status"] == "complete" for result in results), flush=True)

asyncio.run(main())
"""
OUR_SCRIPT = """
import asyncio, sys
from decision_council import aconvene

question, url, count = sys.argv[1:]
off = {"frame": False, "research": "off", "moderator": "off", "fact_check": "off", "workbench": "off"}

async def main():
    councils = (aconvene(question, models=["bench"], base_url=url, **off) for _ in range(int(count)))
    print(sum(result.status == "complete" for result in await asyncio.gather(*councils)), flush=True)

asyncio.run(main())
"""


@dataclass
class Run:
    output: str
    seconds: float
    printed: float
    """When its first output came, by the clock that the server uses."""
    cpu: float
    megabytes: float
    calls: list[dict]

    @property
    def to_verdict(self):
        return self.printed - self.calls[0]["at"]


class Sides:
    def __init__(self, folder, address):
        self.folder, self.address = folder, address

    def _run(self, command, trial=None, **variables):
        # Both sides write bytecode here on their first run, which is never one of those measured.
        bare = {"PATH": os.defpath, "HOME": self.folder, "PYTHONPYCACHEPREFIX": self.folder / "bytecode"}
        with open(self.folder / "errors", "w+") as errors:
            began = time.time()
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=bare | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
            output, printed = process.stdout.readline(), time.time()
            output += process.stdout.read()
            _, process.returncode, used = os.wait4(process.pid, 0)
            seconds = time.time() - began
        if process.returncode:
            sys.exit(f"{command[0]} failed.\n{output}{(self.folder / 'errors').read_text()}")
        calls = json.load(build_opener(ProxyHandler({})).open(trial)) if trial else []
        return Run(output, seconds, printed, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, calls)

    def _trial(self, kind):
        return f"{self.address}/{kind}-{uuid4().hex}"

    def council(self, *arguments, trial=None):
        return self._run([Path(sys.executable).with_name("council"), *arguments], trial)

    def ask(self, kind, *flags):
        url = self._trial(kind)
        return self.council("ask", QUESTION, "--model=bench", f"--base-url={url}", *FLAGS, *flags, trial=url)

    def library(self, kind, count):
        url = self._trial(kind)
        return self._run([sys.executable, "-c", OUR_SCRIPT, QUESTION, url, str(count)], url)

    def peer(self, kind, count=1):
        url = self._trial(kind)
        settings = {"gateways": {"providers": {"openrouter": {"base_url": f"{url}/chat/completions"}}}}
        (self.folder / "llm_council.yaml").write_text(json.dumps(settings))
        command = [self.folder / "peer/bin/python", "-c", PEER_SCRIPT, QUESTION, url, str(count)]
        return self._run(command, url, **PEER_SETTINGS)

    def peer_help(self):
        return self._run([self.folder / "peer/bin/llm-council", "--help"], **PEER_SETTINGS)


@contextmanager
def prepared():
    with TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as listener:
        folder, number = Path(scratch), listener.fileno()
        subprocess.run(["uv", "venv", "-q", "-p", sys.executable, "peer"], cwd=folder, check=True)
        subprocess.run(["uv", "pip", "install", "-q", "-p", folder / "peer", PEER], cwd=folder, check=True)
        command = [sys.executable, "-m", "benchmarks.speed.server", str(number)]
        server = subprocess.Popen(command, pass_fds=[number])
        try:
            yield Sides(folder, f"http://127.0.0.1:{listener.getsockname()[1]}")
        finally:
            server.kill()
            server.wait()
