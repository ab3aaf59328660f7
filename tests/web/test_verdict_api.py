import io

import openpyxl
import pytest
from fastapi.testclient import TestClient

from decision_council.protocol.events import Resumed
from decision_council.protocol.spec import Setup
from tests.fakes import Council
from tests.web.site import FIGURED, build, finish, only, until


def finding(client):
    return until(lambda: client.get("/api/runs/last").json()["stress"])


def test_changing_an_assumption_flips_the_choice(serve):
    client = serve(only(**FIGURED))
    finish(client)

    def compare(**values):
        return client.post("/api/runs/last/compare", json={"values": values})

    assert compare(churn=0.4).json() == {"chosen": pytest.approx(35280), "rival": 34800, "holds": True}
    assert compare(churn=0.41).json()["holds"] is False
    assert "churn" in compare(weather=1).json()["detail"]
    assert compare(churn=1e308).status_code == 422
    assert client.post("/api/runs/last/whatif", json={"values": {"churn": "45%"}}).json()["flips"]
    book = openpyxl.load_workbook(io.BytesIO(client.get("/api/runs/last/files/xlsx").content))
    assert 49980 in [cell for sheet in book for row in sheet.values for cell in row]


def test_all_four_files_download_under_a_readable_name(serve):
    client = serve(only(frame={"decision": "要不要涨价?\r\nSet-Cookie: a=b"}))
    finish(client)
    for kind in ("verdict", "transcript", "html", "adr"):
        reply = client.get(f"/api/runs/last/files/{kind}")
        assert "Raise the price for new customers." in reply.text
        assert "%E8%A6%81" in reply.headers["content-disposition"] and not reply.cookies


def test_a_download_holds_the_question_and_notes_only_when_asked(serve):
    client = serve()
    finish(client, "My MARKER cofounder wants to raise Pro from $29 to $49.")
    client.post("/api/runs/last/outcome", json={"chose": "1", "note": "A SECRET note"})
    for kind in ("verdict", "html", "adr"):
        shared, private = (
            client.get(f"/api/runs/last/files/{kind}?private={on}").text for on in (False, True)
        )
        assert "MARKER" not in shared and "SECRET" not in shared and "SECRET" in private


def test_a_stress_test_costs_what_it_said_however_often_it_is_asked_for(serve):
    client = serve(max_runs=1)
    finish(client)
    price = client.get("/api/runs/last/stress").json()
    for _ in range(2):
        assert client.post("/api/runs/last/stress").status_code == 202
    assert "held in 5 of 6" in finding(client)["summary"]
    client.post("/api/runs/last/stress")
    assert len(client.router.requests) == 6 + price["calls"]
    assert len(client.engine.journal.summaries(unlisted=True)) == 8


def test_a_stress_test_can_be_cancelled(serve):
    client = serve()
    finish(client)
    client.router.held.add("chair")
    client.post("/api/runs/last/stress")
    client.post("/api/runs/last/cancel")
    assert "No rerun could be compared" in finding(client)["summary"]
    assert client.get("/api/runs/last").json()["status"] == "complete"


@pytest.mark.parametrize("own_models", [{}, {"driver": "agent"}])
def test_a_stress_test_outlives_a_restart(serve, own_models):
    done = Council(depth="quick", fields=own_models)
    if own_models:
        done.engine.change(done.run, lambda _: [Resumed(setup=Setup(), driver="agent")])
    app = build()
    with TestClient(app, base_url="http://localhost") as first:
        app.state.router.held.add("chair")
        first.post("/api/runs/last/stress")
    assert "held in 5 of 6" in finding(serve())["summary"]
