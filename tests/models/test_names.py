import subprocess
import sys

import pytest

from decision_council.errors import InputError
from decision_council.models import names
from decision_council.models.prices import cost

URL = "https://me:secret@models.example:8443/v1"


@pytest.mark.parametrize(
    ("name", "url", "resolved", "receiver"),
    [
        (" OpenAI: gpt-6-luna", None, "openai:gpt-6-luna", "OpenAI"),
        ("anthropic:claude", URL, "anthropic:claude", "Anthropic"),
        ("ollama:llama3:8b", None, "ollama:llama3:8b", "Ollama at localhost:11434"),
        ("llama3:8b", URL, "llama3:8b", "models.example:8443"),
        ("openai/gpt-oss", URL, "openai/gpt-oss", "models.example:8443"),
        ("local:", URL, "local:", "this machine"),
    ],
)
def test_a_name_says_who_receives_the_text(name, url, resolved, receiver):
    assert (names.resolve(name, url), names.vendor(name, url)) == (resolved, receiver)
    assert names.is_local(name) == (receiver == "this machine")


def test_a_redirected_vendor_is_shown_as_such(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", URL)
    assert names.vendor("openai:x", None) == "OpenAI via models.example:8443"


@pytest.mark.parametrize(
    ("name", "url", "cause"),
    [
        ("gpt-6-luna", None, "openai:, anthropic:, google:, openrouter:, ollama:, local:"),
        ("openai:", None, "names no model"),
        ("", URL, "names no model"),
        ("openrouter:gpt", None, "maker/name"),
        ("llama", "localhost:8000", "--base-url must be"),
        ("llama", "http://localhost:port", "--base-url must be"),
    ],
)
def test_a_bad_name_or_address_is_refused(name, url, cause):
    with pytest.raises(InputError, match=cause):
        names.resolve(name, url)


@pytest.mark.parametrize("host", ["box", "box:11434", "http://box:11434/", "http://box:11434/v1"])
def test_ollama_host_is_read_as_people_write_it(monkeypatch, host):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert names.endpoint("ollama:x", None, None).url == "http://box:11434"


def test_a_missing_or_broken_key_is_named(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "two\nlines")
    for name, variable, cause in [
        ("google:x", None, "GOOGLE_API_KEY or GEMINI_API_KEY"),
        ("openai:x", None, "OPENAI_API_KEY holds"),
        ("llama", "MY_KEY", "set MY_KEY"),
        ("llama", "sk-pasted", "not the key"),
    ]:
        with pytest.raises(InputError, match=cause):
            names.check_key(name, URL, variable)
    assert [names.endpoint(name, URL, None).key for name in ("llama", "ollama:x")] == ["", ""]


@pytest.mark.parametrize("vendor", ["OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER"])
def test_defaults_are_known_models_and_the_panel_is_cheaper(vendor):
    from pydantic_ai.models import known_model_names

    panel, chair = names.defaults({"OPENAI_API_KEY": " ", f"{vendor}_API_KEY": "key"})
    assert 0 < cost(panel, 1000, 1000) < cost(chair, 1000, 1000)
    assert vendor == "OPENROUTER" or {panel, chair} <= set(known_model_names())


def test_no_key_gives_no_default():
    assert names.defaults({"COUNCIL_API_KEY": "key"}) is None


def test_cost_is_the_list_price_or_unknown():
    assert cost("anthropic:claude-haiku-4-5", 1000, 1000) == pytest.approx(0.006)
    assert cost("anthropic:claude-haiku-4-5", None, 1000) is None
    assert {cost(name, 9, 9) for name in ("openai:nope", "gpt-4o", "ollama:gpt-4o", "local:")} == {None}


def test_importing_loads_no_provider():
    code = "import sys, decision_council.models.hosted; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"pydantic_ai", "genai_prices", "openai", "anthropic", "httpx2"}
