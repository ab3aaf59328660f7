from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from decision_council.frontends.web import access
from tests.web.site import build


@pytest.fixture(autouse=True)
def _no_pause(monkeypatch):
    monkeypatch.setattr(access, "WRONG_TOKEN_SECONDS", 0)


@pytest.fixture
def serve():
    """Starts the app in process, and returns a client. Its `router` holds what the models were sent."""
    with ExitStack() as stack:

        def started(*args, **options):
            app = build(*args, **options)
            client = stack.enter_context(TestClient(app, base_url="http://localhost"))
            client.router, client.engine = app.state.router, app.state.engine
            return client

        yield started


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One app for a module's requests that must start nothing."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COUNCIL_HOME", str(tmp_path_factory.mktemp("home")))
        app = build()
    with TestClient(app, base_url="http://localhost") as client:
        client.router = app.state.router
        yield client
