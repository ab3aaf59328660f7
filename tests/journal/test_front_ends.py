"""The same life of a decision through the library, the HTTP API and MCP."""

import asyncio

import pytest
from mcp import Client

import decision_council as library
from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.frontends.mcp.server import Server
from decision_council.frontends.mcp.tools import Tools
from decision_council.service.core import Service
from decision_council.service.requests import Question
from tests.fakes import KEEP, QUESTION
from tests.journal.living import ask, finish, follow
from tests.web.conftest import serve  # noqa: F401


@pytest.fixture
def engine():
    return Engine(open_journal())


@pytest.fixture
def runs(engine):
    return (first := ask(engine)), follow(engine, first, choice=KEEP)


def test_the_library(runs):
    first, second = runs
    assert [entry.run for entry in library.list_decisions("refunds")] == [second]
    assert library.settle_tripwire(second, 1, "fired").update
    assert [each.number for each in library.due()] == [2]
    library.record_outcome(first, "keep")
    assert library.record_outcome(first, went="well").followed
    assert "1 of 1 went well" in library.track_record().summary
    library.remove_outcome(second)
    assert library.get_decision(first).revision == 3
    with pytest.raises(library.InputError, match=second):
        library.delete(first)
    assert library.delete(first, with_followups=True).followups == [second]


def test_the_http_api(runs, serve):  # noqa: F811
    (first, second), client = runs, serve()

    def outcome(**body):
        return client.post(f"/api/runs/{second}/outcome", json=body)

    assert [entry["run"] for entry in client.get("/api/decisions?search=refunds").json()] == [second]
    assert client.post(f"/api/runs/{second}/tripwires/1", json={"state": "fired"}).json()["update"]
    assert [each["number"] for each in client.get("/api/due").json()] == [2]
    assert f"/runs/{second}" in client.get("/api/due.ics").text
    outcome(chose=KEEP, followed=False, note="Late.", revision=0)
    kept = outcome(chose=KEEP, went="well").json()
    assert (kept["followed"], kept["note"]) == (False, "Late.")
    assert outcome(went="badly", revision=1).status_code == 409
    assert outcome(note=None, revision=2).json() | {"at": kept["at"]} == kept | {"note": None}
    assert client.get("/api/track-record").json()["not_followed"] == 1
    assert len(client.get("/api/decisions?group=not-followed").json()) == 1
    assert client.delete(f"/api/runs/{first}/outcome?revision=3").status_code == 204
    assert client.get(f"/api/decisions/{first}").json()["outcome"] is None
    assert client.get(f"/api/runs/{first}/deletion").json()["followups"] == [second]
    assert client.delete(f"/api/runs/{first}").status_code == 409
    assert client.delete(f"/api/runs/{first}?with_followups=true").status_code == 204
    assert client.get("/api/runs").json() == []


def test_mcp(engine, runs):
    first, second = runs

    async def live():
        async with Client(Server(Tools(engine))) as client:

            async def call(name, **arguments):
                reply = await client.call_tool(name, arguments)
                return reply.content[0].text if reply.is_error else reply.structured_content

            assert (await call("list_decisions", search="refunds"))["result"][0]["run"] == second
            assert (await call("tripwire", run=second, number=1, state="fired"))["update"]
            assert [each["number"] for each in (await call("due"))["result"]] == [2]
            await call("outcome", run=first, chose="keep", went="well")
            assert "1 of 1 went well" in (await call("track_record"))["summary"]
            await call("outcome", run=first, remove=True)
            assert (await call("get_decision", run=first))["outcome"] is None
            assert second in await call("delete", run=first)
            assert (await call("delete", run=first, with_followups=True))["deleted"]

    asyncio.run(live())


def test_a_question_builds_on_those_asked_in_its_folder_unless_told_not_to(engine, tmp_path):
    service = Service(engine)

    def proposed(workspace=None, **choices):
        models = {"models": ["fake"], "base_url": "http://127.0.0.1:9/v1", "seats": ["executor"]}
        return service.ask(Question(text=QUESTION, workspace=workspace, choices=models | choices))

    finish(engine, first := service.start(proposed()))
    assert proposed(memory=False).spec.memories == proposed(tmp_path).spec.memories == ()
    assert f"1200 subscribers. · run {first}" in proposed().estimate.model_dump_json()
