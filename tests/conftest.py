import gc
import json
import os
import signal
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import pytest
from jsonschema import Draft202012Validator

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


def pytest_configure():
    # The SDKs' types are very many lasting objects, which the default threshold walks again and again.
    gc.set_threshold(100_000)
    # A shell starts a background job with Ctrl-C ignored, and some tests send one.
    signal.signal(signal.SIGINT, signal.default_int_handler)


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


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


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
def anyio_backend():
    return "asyncio"
