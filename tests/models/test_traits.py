import pytest

from decision_council.inputs.settings import load
from decision_council.models.choice import amend, choose
from decision_council.models.router import prepared
from decision_council.models.traits import traits
from tests.loopback import Loopback


@pytest.mark.parametrize(
    ("model", "small", "sees"),
    [
        ("openai:gpt-6-luna", False, True),
        ("openai:o3-mini", False, False),
        ("anthropic:claude-haiku-5-5", False, True),
        ("openrouter:anthropic/claude-opus-5.5", False, True),
        ("openrouter:deepseek/deepseek-chat", False, False),
        ("ollama:smollm2:135m", True, False),
        ("ollama:qwen3:30b-a3b", False, False),
        ("ollama:gemma3:4b", True, True),
        ("ollama:gemma3:1b", True, False),
        ("mixtral-8x3b", False, False),
        ("Qwen/Qwen2.5-VL-7B-Instruct", False, True),
        ("Qwen2.5-Turbo-1M", False, False),
        ("my-deployment", False, False),
        ("local:", True, False),
        ("local:/models/Llama-3.3-70B-Q4_K_M.gguf", False, False),
    ],
)
def test_a_name_is_the_first_guess(model, small, sees):
    assert (traits(model).small, traits(model).sees) == (small, sees)


def test_no_model_that_openrouter_lists_as_blind_is_sent_pictures():
    from pydantic_ai.providers._openrouter_input_modalities import OPENROUTER_INPUT_MODALITIES as listed

    assert [
        name for name in listed if "image" not in listed[name] and traits(f"openrouter:{name}").sees
    ] == []


def test_ollama_is_asked_and_the_user_has_the_last_word(monkeypatch):
    def shown(weights, *abilities):
        return {
            "model_info": {"general.parameter_count": weights},
            "capabilities": ["completion", *abilities],
        }

    with Loopback(None) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.origin)
        server.ollama_models = {"tiny": shown(135e6), "mine:1b": shown(27e9, "vision")}
        setup = prepared(choose(load(models="ollama:tiny", chair="ollama:mine:1b")), print)
        assert [(each.small, each.sees, each.in_turn) for each in setup.traits] == [
            (True, False, True),
            (False, True, True),
        ]
        assert amend(setup, {"effort": "low"}).traits == setup.traits
        monkeypatch.setenv("COUNCIL_CAPABLE_MODELS", "ollama:tiny")
        monkeypatch.setenv("COUNCIL_VISION_MODELS", "tiny")
        monkeypatch.setenv("COUNCIL_SMALL_MODELS", "mine:1b")
        setup = prepared(choose(load(models="ollama:tiny", chair="ollama:mine:1b")), print)
        assert [(each.small, each.sees) for each in setup.traits] == [(False, True), (True, True)]


def test_google_s_search_is_opt_in(monkeypatch):
    assert choose(load(models="openai:gpt-6-luna")).can_search
    assert not choose(load(models="google:gemini-3.8-flash")).can_search
    monkeypatch.setenv("COUNCIL_GOOGLE_SEARCH", "true")
    assert choose(load(models="google:gemini-3.8-flash")).can_search
