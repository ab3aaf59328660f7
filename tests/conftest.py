import os

import pytest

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


@pytest.fixture(autouse=True, scope="session")
def bare_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if not name.startswith(KEPT):
                patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def workspace(tmp_path_factory, monkeypatch):
    """An empty working directory, with a journal and a settings folder of the test's own."""
    folder = tmp_path_factory.mktemp("workspace")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COUNCIL_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    return folder


@pytest.fixture
def anyio_backend():
    return "asyncio"
