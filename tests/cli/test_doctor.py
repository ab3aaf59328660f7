from pathlib import Path

from tests import fakes
from tests.cli.harness import ask, calls, council, when
from tests.loopback import Reply
from tests.research.conftest import site

__all__ = ["site"]
MODELS = ("--model", "a,b,c", "--reviewer", "r", "--chair", "strong")


def failed(ran):
    assert (ran.code, ran.json["ok"]) == (2, False)
    return {
        (check["model"], check["role"]): check["detail"] for check in ran.json["checks"] if not check["ok"]
    }


def test_green_has_tried_every_model_in_every_role_that_a_run_uses(serve):
    server = serve()
    assert (council("doctor", *MODELS).code, council("list", "--json").json) == (0, [])
    tried, schema = (
        {(seen.model, fakes.role_of(seen.prompt)) for seen in server.requests},
        calls(server, "chair")[0].schema,
    )
    server.requests.clear()
    assert ask(*MODELS).code == 0
    assert {(seen.model, fakes.role_of(seen.prompt)) for seen in server.requests} == tried
    assert calls(server, "chair")[0].schema["properties"].keys() == schema["properties"].keys()


def test_red_names_each_cause_though_a_stand_in_covered(serve):
    faults = {"b": Reply("No such thing", status=404), "strong": Reply("Pay up", status=402)}
    serve(first=lambda seen: faults.get(seen.model))
    found = failed(council("doctor", *MODELS, "--json"))
    assert set(found) == {("b", "answer"), ("strong", "chair")}
    assert "No such thing" in found["b", "answer"]
    assert "Pay up" in found["strong", "chair"]


def test_a_model_that_can_chat_but_not_chair_is_red(serve):
    serve(when("chair", then="I would rather not."))
    found = failed(council("doctor", "--json"))
    assert list(found) == [("m", "chair")]
    assert "JSON" in found["m", "chair"]


def test_a_bad_key_is_named_for_every_role(serve):
    serve(first=lambda seen: Reply("Who are you?", status=401))
    found = failed(council("doctor", "--json"))
    assert ["Who are you?" in detail for detail in found.values()] == [True] * 4


def test_a_broken_search_is_red(serve, site, monkeypatch):
    serve()
    site.serve("/search", status=403)
    monkeypatch.setenv("COUNCIL_SEARXNG_URL", site.url)
    assert "search.formats" in failed(council("doctor", "--json"))["SearXNG", "search"]


def test_settings_that_would_stop_a_run_are_red(serve):
    server = serve()
    Path("council.toml").write_text("quorum = 9")
    ran = council("doctor")
    assert (ran.code, "quorum of 9" in ran.err, server.requests) == (2, True, [])
