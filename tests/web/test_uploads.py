from datetime import timedelta

import pytest

from decision_council.engine.journal import uploads
from decision_council.inputs import paths
from tests.fakes import QUESTION, lens_of
from tests.journal.conftest import place  # noqa: F401
from tests.web.site import SALES, SALES_TOTAL, SUMMING, finish, only, picture, settled, start, upload

ANN, BO = ({"Authorization": f"Bearer {name}"} for name in ("ann", "bo"))


def count(client, table):
    with client.engine.journal.transaction(write=False) as execute:
        return execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0]


def ask(client, item, **request):
    return client.post("/api/runs", json={"question": QUESTION, "attachments": [item]}, **request)


@pytest.mark.usefixtures("place")
def test_a_table_and_a_picture_sent_to_one_server_reach_a_run_on_another_whole(serve):
    one, two = serve(), serve(only(work=SUMMING), settings={"vision_models": ["fake", "spare"]})
    upload(one, "sales.csv", SALES)  # left behind, as by a closed tab
    items = [upload(one, "sales.csv", SALES), upload(one, "chart.png", picture())]
    assert (items[0]["tables"], items[1]["pictures"]) == ({"sales": 5000}, ["chart.png"])
    plan = two.post("/api/estimate", json={"question": QUESTION, "attachments": items}).json()
    assert "the picture chart.png" in plan["recipients"][0]["receives"]

    asked = {"headers": {"Idempotency-Key": "once"}, "attachments": items, "depth": "quick"}
    run = start(two, **asked)
    assert SALES_TOTAL in settled(two, run)["answers"][0]["work"][0]["output"]
    assert [len(each.pictures) for each in two.router.requests if each.role == "look"] == [1]
    assert start(two, **asked) == run and count(one, "upload_blobs") == 0

    query = {"attachments": items, "sql": "select sum(revenue) total from sales"}
    assert one.post("/api/attachments/query", json=query).json() == [{"total": int(SALES_TOTAL)}]

    assert two.delete(f"/api/runs/{run}").status_code == 204
    assert count(one, "uploads") == count(one, "blobs") == 0
    assert "Attach the file again" in ask(one, items[0]).json()["detail"]
    assert not any(b"revenue" in file.read_bytes() for file in paths.home().rglob("*") if file.is_file())


def test_a_handle_is_private_and_ends_when_it_expires_or_is_discarded(serve, monkeypatch):
    client = serve(identify=lambda token: token)
    item = upload(client, "sales.csv", SALES, headers=ANN)
    assert ask(client, item, headers=BO).status_code == 422
    client.post("/sign-out", json={"handles": [item["handle"]]})
    assert ask(client, item, headers=ANN).status_code == 422 and count(client, "upload_blobs") == 0

    monkeypatch.setattr(uploads, "LIFETIME", timedelta(seconds=-1))
    item = upload(client, "sales.csv", SALES, headers=ANN)
    assert ask(client, item, headers=ANN).json()["detail"].startswith("sales.csv: its upload has expired")
    uploads.discard(client.engine.journal)
    assert count(client, "upload_blobs") == 0 and not client.router.requests


def test_text_is_not_kept_and_waiting_files_have_a_limit(serve, monkeypatch):
    client = serve()
    assert upload(client, "notes.txt", b"Words")["handle"] is None and count(client, "uploads") == 0
    monkeypatch.setattr(uploads, "MAX_WAITING_BYTES", 100)
    assert client.post("/api/attachments?name=sales.csv", content=SALES).status_code == 413


def test_a_question_is_asked_again_with_its_tables(serve):
    # One seat is enough, and each that queries starts a process.
    client = serve(
        lambda role, prompt, _: SUMMING if (role, lens_of(prompt)) == ("work", "Contrarian") else None
    )
    first = finish(client, attachments=[upload(client, "sales.csv", SALES)])["run"]
    again = client.post("/api/runs", json=client.post(f"/api/runs/{first}/question").json()).json()["run"]
    assert again != first and SALES_TOTAL in settled(client, again)["answers"][0]["work"][0]["output"]


def test_an_update_brings_a_corrected_table_beside_the_old(serve):
    client = serve()
    first = finish(client, attachments=[upload(client, "sales.csv", SALES)])["run"]
    update = {
        "kind": "update",
        "text": "New sales.",
        "attachments": [upload(client, "sales.csv", SALES + b"r1,7\n")],
    }
    run = client.post(f"/api/runs/{first}/followups", json=update).json()["run"]
    assert settled(client, run)["status"] == "complete"
    tables = {
        table.name: table.rows for file in client.engine.record(run).spec.attachments for table in file.tables
    }
    assert sorted(tables.values()) == [5000, 5001]


def test_a_table_sent_as_name_and_text_gets_stand_ins(serve):
    client = serve()
    item = {"name": "people.csv", "text": "email,seats\nann@corp.com,3"}
    settled(client, start(client, attachments=[item], depth="quick"))
    sent = client.router.prompts("frame")[0]
    assert "email_" in sent and "ann@corp.com" not in sent
