import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from decision_council.errors import InputError
from decision_council.models.local import prepare, store
from decision_council.models.local.names import Hub, parse
from decision_council.models.local.store import DEFAULT, FALLBACK
from tests.models.test_convert import tiny_llama


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """A hub on loopback that serves `root/ORG/REPO/FILE`, and forbids repositories it does not have."""
    root, asked = tmp_path / "hub", []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            repo, _, name = self.path.lstrip("/").partition("/resolve/main/")
            file = root / repo / name
            data = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if data else 404 if (root / repo).is_dir() else 403)
            if not data and (root / repo).is_dir():
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    def stop():
        server.shutdown()
        server.server_close()

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "downloads"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(store, "_folder", lambda: tmp_path / "cache")
    yield SimpleNamespace(root=root, asked=asked, stop=stop)
    stop()


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("local:", None),
        ("local:org/Model-1.7B", Hub("org/Model-1.7B")),
        ("local:org/repo/x.gguf", Hub("org/repo", "x.gguf")),
        ("local:org/repo:x.gguf", Hub("org/repo", "x.gguf")),
        ("local: org/repo/q4/x.GGUF ", Hub("org/repo", "q4/x.GGUF")),
    ],
)
def test_names(name, source):
    assert parse(name) == source


@pytest.mark.parametrize("name", ["/gone/x.gguf", "models/x.gguf", "qwen", "a/b/../../x.gguf", "a/b/c"])
def test_a_name_that_points_nowhere_never_goes_to_the_hub(name, hub):
    with pytest.raises(InputError, match="no model at"):
        prepare(f"local:{name}", print)
    assert hub.asked == []


def test_a_relative_path_is_made_absolute_and_must_be_gguf(workspace):
    (workspace / "x.gguf").write_bytes(b"GGUF...")
    assert prepare("local:x.gguf", print) == f"local:{workspace / 'x.gguf'}"
    (workspace / "x.gguf").write_bytes(b"<html>")
    with pytest.raises(InputError, match="not a GGUF"):
        prepare("local:x.gguf", print)


def test_the_default_is_downloaded_once_with_its_size_said_and_no_bar_in_a_pipe(hub, capfd):
    (hub.root / DEFAULT.repo).mkdir(parents=True)
    (hub.root / str(DEFAULT)).write_bytes(b"GGUF" * 500_000)
    said = []
    assert prepare("local:", said.append) == f"local:{DEFAULT}"
    hub.asked.clear()
    assert store.locate(prepare("local:", said.append)).stat().st_size == 2_000_000
    assert said == [f"Downloading {DEFAULT} (2 MB). This happens once."]
    assert hub.asked == []
    assert capfd.readouterr() == ("", "")


def test_a_refused_default_falls_back_aloud_and_then_works_offline(hub):
    tiny_llama(hub.root / FALLBACK.repo)
    said = []
    assert prepare("local:", said.append) == f"local:{FALLBACK}"
    assert "refused" in said[0]
    hub.stop()
    assert prepare("local:", said.append) == f"local:{FALLBACK}"
    assert "Cannot reach" in said[-1]


def test_offline_with_nothing_downloaded(hub):
    hub.stop()
    with pytest.raises(InputError, match=r"Cannot reach.*local:PATH"):
        prepare("local:", print)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("org/none", "refused.*403"), ("org/gpt/x.gguf", "has no x.gguf"), ("org/gpt", "not Llama")],
)
def test_an_unusable_repository_is_refused_before_its_weights_are_fetched(hub, name, cause):
    tiny_llama(hub.root / "org/gpt", model_type="gpt2")
    with pytest.raises(InputError, match=cause):
        prepare(f"local:{name}", print)
    assert not any("safetensors" in path for path in hub.asked)


def test_a_platform_with_no_wheel(monkeypatch):
    monkeypatch.setattr(store, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="no wheel"):
        prepare("local:", print)
