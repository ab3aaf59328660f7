import os
import stat
import sys

import pytest

from decision_council.inputs import paths, settings
from decision_council.models import keys
from tests import fakes
from tests.cli.harness import QUICK, ask, council
from tests.loopback import Loopback, Reply

KEY = "sk-pasted-by-the-user"


@pytest.fixture
def server(monkeypatch):
    """Every vendor's address leads here, and no key is set."""
    usual = fakes.respond(None)

    def respond(seen):
        if "wrong" in seen.headers.get("authorization", ""):
            return Reply("Incorrect API key", 401)
        return {"ready": True} if "test of the connection" in seen.prompt else usual(seen)

    with Loopback(respond) as server:
        for name, value in server.environ.items():
            if name.endswith("_URL"):
                monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def downloads(monkeypatch):
    def prepare(name, notify):
        notify("Downloading")
        raise SystemExit(77)

    monkeypatch.setattr("decision_council.models.router.prepare", prepare)
    monkeypatch.setattr("decision_council.service.onboarding.has_default", lambda: False)


def init(*answers, flags=()):
    return council("init", *flags, typed="".join(f"{each}\n" for each in answers).encode(), terminal=True)


def test_a_pasted_key_is_tried_stored_privately_and_used(server):
    ran = init("9", "1", f' "{KEY}" ', flags=["--json"])
    assert (ran.code, ran.json["models"], len(server.requests)) == (0, ["openai:gpt-6-luna"], 2)
    assert 0 < ran.json["cost"] < 1 and "costs about $" in ran.err
    assert KEY not in ran.out + ran.err + (paths.config() / "council.toml").read_text()
    assert sys.platform == "win32" or stat.S_IMODE(keys.path().stat().st_mode) == 0o600
    assert ask(*QUICK).code == 0
    assert {seen.headers["authorization"] for seen in server.requests} == {f"Bearer {KEY}"}


def test_a_stored_key_goes_to_no_other_address(server):
    assert init("another", server.url, "mine", KEY).code == 0
    assert (ask(*QUICK).code, server.requests[-1].headers["authorization"]) == (0, f"Bearer {KEY}")
    with Loopback(fakes.respond(None)) as other:
        assert ask(*QUICK, "--base-url", other.url).code == 0
    assert KEY not in str(other.requests)
    assert "needs a key" in ask("--model", "openai:gpt-6-luna").err


def test_a_choice_that_fails_is_not_stored(server):
    ran = init("openai", "sk-wrong-key-here")
    assert (ran.code, "key was rejected" in ran.err, "sk-wrong" in ran.err) == (2, True, False)
    assert [council("init").code, init("openai", "").code, init("openai", "two words").code] == [2, 2, 2]
    assert not paths.config().exists()


def test_other_settings_and_comments_survive(server, monkeypatch):
    paths.config().mkdir()
    file = paths.config() / "council.toml"
    file.write_text(
        '# Mine\ndepth = "deep"\nmodel = "old"\nchair = "older"\nbase_url = "http://old.example"\n'
    )
    server.ollama_models = {"nomic-embed-text": {}, "qwen3:8b": {}}
    assert init("ollama", "1").code == 0
    loaded = settings.load()
    assert (loaded.models, loaded.chair, loaded.base_url) == (("ollama:qwen3:8b",), None, None)
    assert (loaded.depth, file.read_text().startswith("# Mine\n")) == ("deep", True)


def test_flags_and_a_piped_key_need_no_terminal(server, monkeypatch):
    monkeypatch.setenv("COUNCIL_MODEL", "ollama:other")
    ran = council("init", "--model", "google:gemini-3.8-flash", typed=f"{KEY}\n".encode())
    assert (ran.code, server.requests[0].headers["x-goog-api-key"]) == (0, KEY)
    assert "for training" in ran.err and "COUNCIL_MODEL is set" in ran.err


def test_a_key_in_the_environment_is_copied_only_after_a_yes(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert (init("1", "").code, keys.path().exists()) == (0, False)
    assert (init("1", "y").code, keys.path().exists()) == (0, True)


def test_the_skill_is_offered_for_a_coding_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert init("your coding").code == 0
    assert list(tmp_path.rglob("SKILL.md"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_folder_s_key_is_named_before_a_download_and_never_used_unasked(
    server, workspace, downloads, encoding
):
    (workspace / ".env").write_text(f'export OPENAI_API_KEY="{KEY}" # ours\r\n', encoding)
    ran = ask()
    assert (ran.code, server.requests) == (77, [])
    assert ran.err.index("OPENAI_API_KEY in .env is not used") < ran.err.index("Downloading")
    assert KEY not in ran.err


def test_a_first_question_on_a_terminal_offers_the_folder_s_key(server, workspace, downloads):
    (workspace / ".env").write_text(f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL=http://elsewhere.example\n")
    assert (ask(terminal=True).code, server.requests) == (2, [])
    ran = ask(*QUICK, typed=b"1\n", terminal=True)
    assert (ran.code, server.requests[-1].headers["authorization"]) == (0, f"Bearer {KEY}")
    assert "OPENAI_API_KEY" not in os.environ
    assert "No model is set up" not in ask(*QUICK, terminal=True).err
