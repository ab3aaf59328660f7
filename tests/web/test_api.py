from concurrent.futures import ThreadPoolExecutor
from threading import Timer

import httpx2
import pytest
from fastapi.testclient import TestClient

from decision_council.frontends.web.stream import POLL_SECONDS
from decision_council.models.seam import ModelError
from decision_council.protocol.events import Saved
from tests.fakes import KEEP, QUESTION, RAISE
from tests.web.site import CURIOUS, build, events, finish, listening, only, settled, start, until

KEY = {"Idempotency-Key": "first"}


def test_a_bare_question_runs_to_its_end_with_no_pause(serve, workspace):
    (workspace / "README.md").write_text("Pro costs $29 for subscribers. MARKER")
    client = serve(only(frame=CURIOUS))
    result = settled(client, start(client))
    assert (result["status"], result["verdict"]["choice"], len(result["answers"])) == ("complete", RAISE, 5)
    assert not any("MARKER" in request.prompt for request in client.router.requests)
    assert [card["run"] for card in client.get("/api/runs", params={"search": "subscribers"}).json()] == [
        result["run"]
    ]
    assert client.get("/api/runs", params={"search": "hiring"}).json() == []
    assert client.delete("/api/runs/last").status_code == 204
    assert client.get(f"/api/runs/{result['run']}").status_code == 404


def test_the_question_and_the_brief_wait_for_those_who_ask(serve):
    client = serve(only(frame=CURIOUS))
    result = finish(client, can_ask=True, approve_brief=True)
    assert result["clarifying_question"] == "Are plans annual?"
    assert client.post("/api/runs/last/brief", json={"brief": result["brief"]}).status_code == 409
    client.post("/api/runs/last/answer", json={"answer": "Mostly annual"})
    brief = settled(client, "last")["brief"] | {"constraints": ["CORRECTED"]}
    assert "Mostly annual" in client.router.prompts("frame")[-1] and not client.router.prompts("answer")
    client.post("/api/runs/last/brief", json={"brief": brief})
    assert settled(client, "last")["status"] == "complete"
    assert all("CORRECTED" in prompt for prompt in client.router.prompts("answer"))


def test_an_upload_reaches_the_seats_and_an_estimate_sends_nothing(serve):
    client = serve()
    document = client.post(
        "/api/attachments?name=../../notes.txt", content="Café churn".encode("utf-16")
    ).json()
    plan = client.post("/api/estimate", json={"question": QUESTION, "attachments": [document]}).json()
    assert (plan["calls"], plan["texts"], client.router.requests) == (14, {"notes.txt": "Café churn"}, [])
    finish(client, attachments=[document], models=["spare"])
    assert "Café churn" in client.router.prompts("answer")[0]
    assert {request.model for request in client.router.requests} == {"spare"}


def test_a_retry_pays_once_even_in_a_burst_at_the_limit(serve):
    client = serve(held=["frame"], max_runs=1)
    with ThreadPoolExecutor(4) as pool:
        (run,) = set(pool.map(lambda _: start(client, headers=KEY), range(4)))
    client.router.held.clear()
    settled(client, run)
    assert start(client, headers=KEY) == run and len(client.router.requests) == 14
    for change in ({"question": "Another?"}, {"depth": "deep"}, {"models": ["spare"]}, {"can_ask": True}):
        assert client.post("/api/runs", json={"question": QUESTION} | change, headers=KEY).status_code == 409


@pytest.mark.parametrize(
    ("route", "body", "other"),
    [
        ("followups", {"kind": "dig", "text": "When?"}, {"kind": "disagree"}),
        ("followups", {"kind": "disagree", "text": "Churn is high."}, {"text": "No."}),
        ("replace", {"call": "chair", "reason": "Garbled"}, {"call": "frame"}),
    ],
)
def test_the_key_covers_later_requests_too(serve, route, body, other):
    client = serve()
    url = f"/api/runs/{finish(client)['run']}/{route}"
    run = client.post(url, json=body, headers=KEY).json()["run"]
    assert settled(client, run)["status"] == "complete"
    paid = len(client.router.requests)
    assert client.post(url, json=body, headers=KEY).json()["run"] == run
    assert settled(client, run) and len(client.router.requests) == paid > 5
    assert client.post(url, json=body | other, headers=KEY).status_code == 409


def test_cancel_frees_a_place_and_resume_repeats_nothing(serve):
    client = serve(held=["chair"], max_runs=1)
    run = start(client, depth="quick")
    until(lambda: len(client.get(f"/api/runs/{run}").json()["answers"]) == 3)
    refused = client.post("/api/runs", json={"question": "Another?"})
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
    assert client.delete(f"/api/runs/{run}").status_code == 409
    assert client.post(f"/api/runs/{run}/cancel").json()["status"] == "incomplete"
    other = start(client)
    assert client.post(f"/api/runs/{run}/resume").status_code == 429
    client.post(f"/api/runs/{other}/cancel")
    client.router.held.clear()
    client.post(f"/api/runs/{run}/resume")
    assert settled(client, run)["usage"]["calls"] == 6


def test_resume_can_name_another_configured_model(serve):
    client = serve(only(chair=ModelError("fatal", "No credit.")))
    assert "No credit." in finish(client, models=["fake"])["blocker"]
    client.router.script = None
    client.post("/api/runs/last/resume", json={"models": ["spare"]})
    assert settled(client, "last")["calls"][-1]["model"] == "spare"


def test_a_restart_carries_on(serve):
    with TestClient(build(held=["chair"]), base_url="http://localhost") as first:
        run = start(first, depth="quick")
        until(lambda: len(first.get(f"/api/runs/{run}").json()["answers"]) == 3)
    second = serve()
    assert settled(second, run)["status"] == "complete"
    assert [request.role for request in second.router.requests] == ["chair"]


def test_events_replay_from_any_point_and_hold_nothing_private(serve):
    client = serve()
    run = finish(client)["run"]
    client.engine.change(run, lambda _: [Saved(files=("/private/folder/verdict.md",))])
    text = client.get(f"/api/runs/{run}/events").text
    *whole, end = events(text.splitlines())
    assert [int(event["id"]) for event in whole] == list(range(len(client.engine.record(run).events)))
    assert end == {"event": "end", "data": {"status": "complete"}}
    assert not any(private in text for private in ("subscribers", "127.0.0.1", "/private", "Your part"))
    rest = client.get(f"/api/runs/{run}/events", headers={"Last-Event-ID": "4"}).text
    assert list(events(rest.splitlines())) == [*whole[5:], end]
    assert client.get(f"/api/runs/{run}").json()["files"] == ["verdict.md"]


def test_events_follow_a_run_live_with_the_seats_drafts_and_never_the_chairs():
    app = build(held=["answer", "chair"])
    with listening(app) as url, httpx2.Client(base_url=url, timeout=30) as client:
        run, drafts = start(client, depth="quick"), []
        with client.stream("GET", f"/api/runs/{run}/events") as reply:
            for event in events(reply.iter_lines()):
                if event["event"] == "draft":
                    drafts.append(event["data"])
                    app.state.router.held.discard("answer")
                if event["data"].get("round") == "chair":
                    # Long enough for the chair's draft to be sent, if it ever were.
                    Timer(2 * POLL_SECONDS, app.state.router.held.clear).start()
    assert event["data"] == {"status": "complete"}
    assert drafts and all(d["call"].startswith("answer") and "Argument number" in d["text"] for d in drafts)


@pytest.mark.parametrize(
    ("fields", "code", "cause"),
    [
        ({"question": " "}, 422, "empty"),
        ({"question": "x" * 200_001}, 413, "200,001"),
        ({"depth": "huge"}, 422, "depth"),
        ({"options": [KEEP]}, 422, "two different options"),
        ({"models": ["local:/tmp/model.gguf"]}, 422, "fake, spare"),
        ({"attachments": [{"name": "big", "text": "x" * 400_001}]}, 413, "400,000"),
        ({"attachments": [{"name": "blank", "text": " "}]}, 422, "blank"),
        *(
            ({name: "x"}, 422, name)
            for name in ("base_url", "api_key_env", "context", "seats", "out", "owner")
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_by_cause(shared, fields, code, cause):
    reply = shared.post("/api/runs", json={"question": QUESTION} | fields)
    assert (reply.status_code, shared.router.requests) == (code, [])
    assert cause in reply.json()["detail"]


@pytest.mark.parametrize(
    ("body", "kind", "cause"),
    [
        (rb'{"question": "\ud800"}', "application/json", "UTF-8"),
        (b'{"question": ', "application/json", "JSON"),
        (b'{"question": "Why?"}', "text/plain", "Content-Type"),
    ],
)
def test_a_broken_body_is_refused_by_cause(shared, body, kind, cause):
    reply = shared.post("/api/runs", content=body, headers={"Content-Type": kind})
    assert reply.status_code == 422 and cause in reply.json()["detail"]


@pytest.mark.parametrize(("name", "data"), [("a.txt", b""), (".env", b"A=1"), ("a.pdf", b"%PDF-junk")])
def test_an_unusable_file_is_refused_by_name(shared, name, data):
    reply = shared.post("/api/attachments", params={"name": name}, content=data)
    assert reply.status_code == 422 and reply.json()["detail"].startswith(name)


def test_keys_are_checked_only_where_the_calls_are_made(serve):
    vendor = {"models": ["openai:gpt-5"], "base_url": None}
    assert (
        "OPENAI_API_KEY" in serve(settings=vendor).post("/api/runs", json={"question": "A?"}).json()["detail"]
    )
    assert finish(serve(settings=vendor, driver="workers"))["status"] == "complete"
