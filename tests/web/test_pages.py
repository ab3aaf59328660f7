import re
import shutil
from pathlib import Path

import pytest

import decision_council
from decision_council.frontends.web import views
from decision_council.inputs import paths
from decision_council.protocol.decision_model import Driver, Input, Model
from tests.fakes import Council, spec
from tests.web.site import finish, only, settled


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


def test_tripwires_are_paged_with_the_due_ones_first(serve, monkeypatch):
    monkeypatch.setattr("decision_council.frontends.web.pages.PAGE_OF_TRIPWIRES", 2)
    wires = [
        {"signal": f"Sign of {year}", "date": f"{year}-01-15", "action": "Look"}
        for year in (2099, 2020, 2098)
    ]
    client = serve(only(chair={"tripwires": wires}))
    finish(client)
    first, second = (client.get(f"/tripwires?page={number}").text for number in (1, 2))
    assert re.findall(r"Sign of (\d+)", first + "|" + second) == ["2020", "2098", "2099"]
    assert "1 due" in first and "Later ones" in first and "Later ones" not in second


def test_a_damaged_run_is_named_and_can_be_deleted(serve):
    run = Council(depth="quick").run
    client = serve()
    with client.engine.journal.transaction(write=True) as execute:
        execute("UPDATE events SET body = 'x' WHERE seq = 2")
    page = client.get(f"/runs/{run}")
    assert page.status_code == 409 and f"Run {run} is damaged" in page.text
    assert client.delete(re.search(r'action="(/api[^"]+)"', page.text)[1]).status_code == 204


def test_runs_of_the_first_release_open_and_keep_their_sliders(serve):
    paths.home().mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).parents[1] / "journal/released/format-1-cases.db", paths.home() / "journal.db")
    client = serve()
    shown = {
        card.run: client.get(f"/runs/{card.run}") for card in client.engine.journal.summaries(unlisted=True)
    }
    assert {page.status_code for page in shown.values()} == {200}
    run, page = next((run, page.text) for run, page in shown.items() if "Where the choice flips" in page.text)
    name, value = re.findall(r'name="(\w+)" type="number" step="any" value="([^"]+)"', page)[-1]
    assert "churn" in name and value == "2"
    assert [
        client.post(f"/runs/{run}/tried", json={"values": {name: churn}}).json()["flips"]
        for churn in ("3%", "9%")
    ] == [False, True]


@pytest.mark.parametrize(
    ("fields", "ends", "possible"),
    [
        ({"value": 0.03, "low": 0.01, "high": 0.07, "unit": "%"}, ("0", "10"), ("0", "100")),
        ({"value": 0.9, "unit": "%"}, ("0", "100"), ("0", "100")),
        ({"value": -0.04, "low": -0.1, "high": 0.02, "unit": "%"}, ("-16", "8"), ("-100", None)),
        ({"value": 1200}, ("0", "2400"), ("0", None)),
        ({"value": -500, "unit": "$"}, ("-1000", "0"), (None, "0")),
        ({"value": 0, "unit": "$"}, ("0", "100"), ("0", None)),
        ({"name": "far", "value": 10, "low": 8, "high": 12, "unit": "$"}, ("0", "56"), ("0", None)),
    ],
)
def test_a_slider_offers_only_possible_values_and_reaches_the_flip(fields, ends, possible):
    model = Model(drivers=[Driver(name="far", lead_at_low=1, lead_at_high=1, flips_at=40)])
    dial = views.dial(Input(**{"name": "x"} | fields), model)
    assert ((dial.low, dial.high), (dial.floor, dial.ceiling)) == (ends, possible)


def test_each_advice_that_is_reworded_for_the_page_is_still_given_somewhere():
    files = Path(decision_council.__file__).parent.rglob("*.py")
    source = "".join(file.read_text("utf-8") for file in files if "frontends" not in file.parts)
    assert [advice for advice in views.INSTEAD_OF_FLAGS if advice not in source] == []
