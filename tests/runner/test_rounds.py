"""Whole councils on a healthy server."""

import json
import threading
import time

import pytest

from tests import fakes
from tests.cli.harness import PAIR, PATIENCE, QUICK, ask, calls
from tests.research.conftest import site

__all__ = ["site"]


@pytest.mark.parametrize(
    ("model", "wire"),
    [
        ("m", "chat"),
        ("openai:gpt-6-luna", "responses"),
        ("anthropic:claude-haiku-5-5", "anthropic"),
        ("google:gemini-3.5-flash-lite", "google"),
    ],
)
def test_a_standard_council_makes_fourteen_calls_and_order_bias_ties(serve, model, wire):
    server = serve()
    ran = ask("--model", model, "--json")
    assert (ran.code, ran.json["status"], ran.json["usage"]["calls"]) == (0, "complete", 14)
    assert [seen.wire for seen in server.requests] == [wire] * 14
    assert [(score["mean_rank"], score["place"]) for score in ran.json["scoreboard"]] == [(3, 1)] * 5
    assert (ran.json["usage"]["cost"] is None) == (model == "m")


def test_the_calls_of_a_round_all_overlap(serve):
    everyone = threading.Barrier(5, timeout=PATIENCE)

    def script(role, prompt, schema):
        if role in ("answer", "review"):
            everyone.wait()

    serve(script)
    assert ask().code == 0


def test_the_concurrency_limit_holds_across_models(serve, monkeypatch):
    inside, counts, pair = [], [], threading.Barrier(2, timeout=PATIENCE)

    def script(role, prompt, schema):
        inside.append(role)
        counts.append(len(inside))
        if role == "review":  # there are four, so none is left waiting
            pair.wait()
        time.sleep(0.03)  # room for a third call to show itself
        inside.pop()

    serve(script)
    monkeypatch.setenv("COUNCIL_CONCURRENCY", "2")
    assert ask(*PAIR, "--model", "a,b", "--seat", "contrarian,outsider,executor,historian").code == 0
    assert max(counts) == 2


def test_each_key_reaches_only_its_own_party(serve, monkeypatch):
    server = serve()
    monkeypatch.setenv("MINE", "my-own-key")
    assert ask(*QUICK, "--chair", "openai:gpt-6-luna").code == 0
    assert ask(*QUICK, "--model", "n", "--api-key-env", "MINE").code == 0
    assert {(seen.model, seen.headers["authorization"]) for seen in server.requests} == {
        ("m", "Bearer none"),
        ("n", "Bearer my-own-key"),
        ("gpt-6-luna", "Bearer test-key-for-openai"),
    }
    assert not any("test-key" in str(seen) for seen in server.requests if seen.wire == "chat")


@pytest.fixture
def searching(serve, site, monkeypatch):
    quote = "Rivals charge 45 dollars a month for the same plan."
    page = site.serve("/prices", f"<html><body><article><p>{quote}</p></article></body></html>")
    site.serve("/search", json.dumps({"results": [{"url": page, "title": "Prices", "content": "A snippet"}]}))
    replies = {
        "frame": {"research_questions": ["What do rivals charge?"]},
        "research": {"facts": [{"fact": "Rivals ask 45 dollars.", "url": page, "quote": quote}]},
        "chair": {"outside_facts": [{"claim": "Rivals raised prices.", "topic": "rivals", "key": True}]},
        "fact_check": {
            "checks": [{"number": 1, "finding": "confirmed", "url": f"{site.url}/invented", "quote": "x"}]
        },
    }
    monkeypatch.setenv("COUNCIL_SEARXNG_URL", site.url)
    monkeypatch.setenv("COUNCIL_ALLOW_PRIVATE_FETCH", "true")
    return serve(lambda role, prompt, schema: replies.get(role))


def test_research_and_fact_check_go_through_searxng(searching, site, workspace):
    (workspace / "private.txt").write_text("Our secret margin")
    ran = ask("--context", "private.txt", "--json")
    assert (ran.code, len(searching.requests)) == (0, 17)
    assert [fact["standing"] for fact in ran.json["evidence"]] == ["confirmed"]
    assert [fact["standing"] for fact in ran.json["claims"]] == ["false"]
    for seen in (*calls(searching, "research"), *calls(searching, "fact_check")):
        assert "A snippet" in seen.prompt
        assert "secret margin" not in seen.prompt
    informed = {
        fakes.lens_of(seen.prompt) for seen in calls(searching, "answer") if "Rivals ask" in seen.prompt
    }
    assert informed == {"Contrarian", "First Principles", "Expansionist", "Executor"}


def test_a_broken_search_is_a_gap(searching, site):
    site.serve("/search", status=403)
    ran = ask("--json")
    assert (ran.code, calls(searching, "research")) == (3, [])
    assert "search.formats" in ran.json["gaps"][0]
