import gc
import json
import os
import signal
import sqlite3
import sys
from functools import cache, partial
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import certifi
import pytest
from jsonschema import Draft202012Validator
from mcp.server.mcpserver.tools import base as mcp_tools

# All that a test may inherit. Keys, endpoints and proxies of the machine must never reach the product.
KEPT = (
    "PATH",
    "HOME",
    "LANG",
    "TMP",
    "SYSTEMROOT",
    "PYTEST_",
    "PYTHON",
    "SSL_CERT_",
    "HF_HUB_",
    "HF_HOME",
    "TEST_",
)
CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


def pytest_configure():
    # Many tests start a process, and each would compile every import anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # The SDKs' types are very many lasting objects, which the default threshold walks again and again.
    gc.set_threshold(100_000)
    # A shell starts a background job with Ctrl-C ignored, and some tests send one.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # A worker's threads take turns all the time, which is far cheaper on one core than across busy ones.
    if os.environ.get("PYTEST_XDIST_WORKER_COUNT") == str(len(CORES)):
        number = int(os.environ["PYTEST_XDIST_WORKER"].removeprefix("gw"))
        os.sched_setaffinity(0, [CORES[number % len(CORES)]])


def pytest_sessionfinish():
    # Or pytest and the interpreter would each walk them several times more on leaving.
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def bare_environment():
    with pytest.MonkeyPatch.context() as changes:
        for name in list(os.environ):
            if not name.startswith(KEPT):
                changes.delenv(name)
        yield


@pytest.fixture(autouse=True, scope="session")
def schemas_checked_once():
    """Each new MCP client checks a tool's schema anew, which takes longer than a whole council."""
    check = Draft202012Validator.check_schema
    checked = cache(lambda text: check(json.loads(text)))
    with patch.object(
        Draft202012Validator, "check_schema", lambda schema: checked(json.dumps(schema, sort_keys=True))
    ):
        yield


@pytest.fixture(autouse=True, scope="session")
def schemas_made_once():
    """And each new MCP server makes them anew, from the same methods."""
    describe, known = mcp_tools.func_metadata, {}

    def described(method, **options):
        if method.__func__ not in known:
            known[method.__func__] = describe(method, **options)
        return known[method.__func__]

    with patch.object(mcp_tools, "func_metadata", described):
        yield


class Unsynced(sqlite3.Connection):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.execute("PRAGMA synchronous = OFF")

    def execute(self, sql, *values):
        return super().execute(sql.replace("synchronous = NORMAL", "synchronous = OFF"), *values)


@pytest.fixture(autouse=True, scope="session")
def no_waiting_for_the_disk():
    """Syncing guards only against a power cut, and is most of the time that a new journal takes."""
    with patch.object(sqlite3, "connect", partial(sqlite3.connect, factory=Unsynced)):
        yield


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="session")
def one_certificate(scratch):
    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----")
    file = scratch / "certificate.pem"
    file.write_text(first + end)
    return file


@pytest.fixture(autouse=True)
def short_trust_list(request, monkeypatch, one_certificate):
    """Clients load the whole list even for plain HTTP. Only the tests that download a model need it."""
    if not any(map(request.node.get_closest_marker, ("real_model", "ollama"))):
        monkeypatch.setenv("SSL_CERT_FILE", str(one_certificate))


@pytest.fixture(autouse=True)
def workspace(scratch, monkeypatch):
    """An empty working directory, with a journal and a settings folder of the test's own."""
    # `mktemp` lists every earlier folder to find a free number, which is slow after thousands of tests.
    folder, home, config = (mkdtemp(prefix=name, dir=scratch) for name in ("workspace", "home", "config"))
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COUNCIL_HOME", home)
    monkeypatch.setenv("XDG_CONFIG_HOME", config)
    return Path(folder)


@pytest.fixture
def every_core():
    """For a test whose processes must truly run at once."""
    if not CORES:
        yield
        return
    own = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES)
    yield
    os.sched_setaffinity(0, own)


@pytest.fixture
def anyio_backend():
    return "asyncio"
