"""Deleted means gone: markers planted in every private place are then in no byte that we can reach."""

import json
import os
from hashlib import sha256
from pathlib import Path

import pytest
from typer.testing import CliRunner

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.errors import Conflict, NotFound
from decision_council.frontends.cli import app, output
from decision_council.frontends.steps import steps
from decision_council.frontends.steps.mailbox import Mailbox
from decision_council.inputs import paths
from decision_council.protocol.base import Attachment, Picture
from decision_council.service import decisions, followups, saving
from tests.journal.living import ask, follow, question
from tests.journal.test_contract import at_once

# Unlike one another from the first letter, because the index keeps only where a word departs from the last.
MARKERS = {
    "question": "jqzvxkwq",
    "file": "kxwvzqjf",
    "picture": "qzzjxvwp",
    "verdict": "vwqjzxkv",
    "objection": "wjxqkzvo",
    "note": "xkqwvjzn",
    "tripwire": "zvjwqxkt",
}


@pytest.fixture
def engine(journal):
    return Engine(journal)


def on_disk(engine, *folders):
    """The markers in these folders, our own, and the files of a Postgres database."""
    files = [file for folder in (paths.home(), *folders) for file in folder.rglob("*") if file.is_file()]
    data = [file.read_bytes() for file in files]
    if "COUNCIL_DATABASE_URL" in os.environ:
        with engine.journal.transaction(write=False) as execute:
            execute("CHECKPOINT")
            data += [
                row[0] or b""
                for row in execute(
                    """SELECT pg_read_binary_file('base/' || oid || '/' || name, 0, 1 << 28, true)
                       FROM pg_database, pg_ls_dir('base/' || oid) AS name WHERE datname = current_database()"""
                )
            ]
    return {name for name, marker in MARKERS.items() if any(marker[1:].encode() in each for each in data)}


def test_a_deleted_decision_is_in_no_byte_on_disk(engine, tmp_path):
    if "COUNCIL_DATABASE_URL" in os.environ:
        with engine.journal.transaction(write=True) as execute:  # compression would hide a marker
            execute("ALTER TABLE events ALTER body SET STORAGE EXTERNAL")
    kept, dots = ask(engine, "Hire a designer?"), MARKERS["picture"].encode()
    picture = Picture(digest=sha256(dots).hexdigest(), data=dots, name="chart", media_type="image/png")
    file = Attachment(name="plan", text=MARKERS["file"], pictures=(picture,))
    ruling = {"bottom_line": f'Raise it, "{MARKERS["verdict"]}" é\\.\nToday.'}
    first = ask(
        engine,
        f'Raise the *price* of "Pro" <subscriptions>? {MARKERS["question"]}',
        ruling,
        attachments=(file,),
    )
    second = follow(engine, first, text=MARKERS["objection"], **ruling)
    dig = follow(engine, second, "dig", "And the annual plans?")
    rerun = followups.child(engine.record(first), followups.parent_of(engine, first, "stress", ""))
    engine.start(rerun.with_changes(listed=False))
    agent, inherited = followups.follow_up(engine, first, "dig", "And the students?")
    stepped = engine.start(agent.with_changes(driver="agent"), inherited)
    for place in (tmp_path / "one", tmp_path / "other"):
        Mailbox(engine, stepped, place).post(steps.next_step(engine, stepped), {})
    decisions.record_outcome(engine, second, "1", "well", MARKERS["note"])
    decisions.settle_tripwire(engine, second, 1, "fired", MARKERS["tripwire"])

    later = ask(engine, "Discount the price of Pro subscriptions?")
    objection = follow(engine, later)
    for run in (first, second, later):
        saving.export(engine, run, ["transcript"], paths.run_folder(run))
    (saved,) = saving.export(engine, dig, ["verdict"], Path("saved")).files
    server = Engine(open_journal())
    assert MARKERS["verdict"] in server.record(later).spec.memories[0].text
    if "COUNCIL_DATABASE_URL" in os.environ:
        with engine.journal.transaction(write=True) as execute:
            execute("ANALYZE")
    assert on_disk(engine, tmp_path) == set(MARKERS)

    with pytest.raises(Conflict, match=f"{second}, {dig}, {stepped}"):
        decisions.delete(engine, first)
    assert engine.result(dig).verdict
    deletion = decisions.delete(engine, first, with_followups=True)
    assert on_disk(engine, tmp_path) == set()
    assert ([entry.decision for entry in deletion.drawn_on_by], deletion.files) == ([later], [saved])
    assert {card.run for card in engine.journal.summaries(unlisted=True)} == {kept, later, objection}
    assert (server.record(later).spec.memories, server.result(objection).status) == ((), "complete")
    assert [entry.run for entry in decisions.listed(engine, search="designer")] == [kept]
    with pytest.raises(NotFound):
        server.record(first)


def test_nothing_new_can_be_built_on_a_run_as_it_is_deleted(engine):
    first = ask(engine)
    dig, remembering = followups.follow_up(engine, first, "dig", "And annual plans?"), question(engine)
    engine.delete(first)
    with pytest.raises(Conflict, match="just been deleted"):
        engine.start(*dig)
    assert engine.record(engine.start(remembering)).spec.memories == ()


def test_a_run_whose_follow_up_is_under_way_stays_whole(engine):
    second = follow(engine, first := ask(engine))
    with open_journal().hold(second), pytest.raises(Conflict, match="under way"):
        engine.delete(first, with_followups=True)
    assert engine.result(first).superseded_by == second


def test_deletions_at_once_are_all_erased(journal):
    runs = [ask(Engine(journal), f"{MARKERS['question']} {number}") for number in range(4)]
    done = at_once(lambda own, number: decisions.delete(Engine(own), runs[number]), len(runs))
    assert ([each.not_erased for each in done], on_disk(Engine(journal))) == ([None] * 4, set())


def test_an_erasure_cut_short_is_finished_when_the_journal_is_next_opened():
    engine = Engine(open_journal())
    engine.delete(ask(engine, MARKERS["question"]))
    assert on_disk(engine) == {"question"}
    assert on_disk(Engine(open_journal())) == set()


@pytest.mark.team
@pytest.mark.parametrize("place", ["postgres"], indirect=True)
def test_it_says_so_when_a_backup_can_still_read_the_rows(engine, monkeypatch):
    import psycopg

    monkeypatch.setattr("decision_council.engine.journal.postgres._PATIENCE_SECONDS", 0.2)
    first, second = ask(engine, MARKERS["question"]), ask(engine, "Hire a designer?")
    with psycopg.connect(os.environ["COUNCIL_DATABASE_URL"]) as backup:
        backup.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        assert "backup" in decisions.delete(engine, first).not_erased
    assert decisions.delete(engine, second).not_erased is None
    assert on_disk(engine) == set()


def test_the_command_needs_the_flag_or_a_yes_for_follow_ups(monkeypatch):
    engine, command = Engine(open_journal()), CliRunner().invoke
    third = follow(engine, second := follow(engine, first := ask(engine)))
    assert third in str(command(app, ["delete", second, "--yes"]).exception)
    done = json.loads(command(app, ["delete", third, "--with-followups", "--json"]).stdout)
    assert (done["deleted"], done["stays"]) == (True, first)
    monkeypatch.setattr(output, "interactive", lambda: True)
    assert second in command(app, ["delete", first], input="n\n").stderr
    assert len(engine.history()) == 2
    command(app, ["delete", first], input="y\n")
    assert engine.history() == []
