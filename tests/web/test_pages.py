from tests.fakes import Council, spec
from tests.web.site import finish, settled


def test_a_first_visit_explains_itself_and_names_the_model(serve):
    client = serve()
    assert all(words in client.get("/").text for words in ("How it works", "Using fake (127.0.0.1:9)"))
    finish(client)
    assert "Raise the price for new customers." in client.get("/").text
    built_in = serve(settings={"models": [], "base_url": None})
    assert "its advice is weak" in built_in.get("/").text


def test_every_kind_of_run_has_a_page(serve):
    client = serve()
    runs = {
        "red team": Council(depth="deep").run,
        "outside agent": client.engine.start(spec(fields={"driver": "agent"})),
        "ended before it finished": client.engine.start(spec(frame=False)),
    }
    for words, run in runs.items():
        assert words in client.get(f"/runs/{run}").text.lower()
    assert client.get("/runs/last").url.path == f"/runs/{run}"
    missing = client.get("/runs/nothing")
    assert (missing.status_code, "There is no run" in missing.text) == (404, True)


def test_a_run_from_the_command_line_is_carried_on_in_the_page(serve):
    client = serve()
    waiting = Council(fields={"approve_brief": True}, depth="quick")
    client.post(f"/api/runs/{waiting.run}/brief", json={"brief": waiting.result.brief.model_dump()})
    assert settled(client, waiting.run)["status"] == "complete"
    assert waiting.record.spec.driver == "server"


def test_history_shows_a_page_at_a_time(serve):
    client = serve()
    older, newer = (client.engine.start(spec(f"Hire {name}?")) for name in ("Ann", "Bo"))
    page = client.get("/history?limit=1&search=hire").text
    assert newer in page and older not in page and "search=hire&amp;limit=51" in page
