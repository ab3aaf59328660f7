"""What every journal must do. Each test runs on SQLite and on Postgres."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import pytest

from decision_council.engine import Engine, judge, now
from decision_council.engine.cards import summarise
from decision_council.engine.journal import open_journal, sql
from decision_council.errors import Conflict, NotFound, StorageError
from decision_council.frontends.team import identify, tokens
from decision_council.protocol.events import Attempt, Stopped
from decision_council.protocol.planner import plan
from tests.fakes import Council, scripted, spec
from tests.team.services import until


def start(journal, question="Should we move?", key=None, **fields):
    return Engine(journal).start(spec(question, fields=fields), key=key)


def runs(journal, **filters):
    return [card.run for card in journal.summaries(**filters)]


def found(journal, search):
    return [cards[0].run for cards in journal.decisions(search=search)]


def at_once(action, count=6):
    """Each racer has a connection of its own."""
    journals, line = [open_journal() for _ in range(count)], Barrier(count)

    def race(number):
        line.wait()
        return action(journals[number], number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(race, range(count)))


def python(code):
    opening = "from decision_council.engine.journal import open_journal\n"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", opening + code], text=True, **pipes)


def test_a_council_reads_back_as_it_was_written(journal):
    council = Council(question="Move to 東京?\0 100% 'sure' \\ %s 🙂", engine=Engine(journal))
    assert council.result.status == "complete"
    assert open_journal().read(council.run) == council.record.events
    assert journal.read(council.run, 3) == council.record.events[3:]
    assert journal.read(council.run, 999) == []
    assert runs(journal, status="complete") == found(journal, "NEW customers") == [council.run]


@pytest.mark.parametrize("name", ["nothing", "", "a\0b", "\ud800", "%"])
def test_an_unknown_run_is_not_found(journal, name):
    start(journal)
    with pytest.raises(NotFound):
        journal.read(name)
    with pytest.raises(NotFound):
        Engine(journal).find(name)


def test_one_of_several_racing_appends_wins(journal):
    record = Engine(journal).record(start(journal))
    card, at = summarise(record, plan(record)[0]), len(record.events)
    won = at_once(lambda own, number: own.append(card, at, [Stopped(reason=str(number))] * 2))
    assert won.count(True) == 1
    assert journal.read(record.run, at) == [Stopped(reason=str(won.index(True)))] * 2


def test_racing_replies_are_all_kept_once_and_one_is_used(journal):
    run = start(journal)
    (task,) = Engine(journal).next(run).tasks
    text = scripted(None, task.prompt, task.call.reply_schema)

    def submit_twice(own, number):
        attempt = judge(task.call, Attempt(call=task.call.id, at=now(), text=text, model=str(number)))
        for _ in range(2):
            Engine(own).submit(run, attempt)

    at_once(submit_twice)
    assert [each.outcome for each in Engine(journal).record(run).attempts] == ["accepted"] + ["unused"] * 5


def test_a_key_starts_one_run_for_each_owner(journal):
    made = at_once(lambda own, number: start(own, key="k", owner="ab"[number % 2]))
    assert len(set(made[::2])) == len(set(made[1::2])) == 1
    assert sorted(runs(journal)) == sorted(made[:2])
    assert start(journal) != start(journal)


def test_a_failed_transaction_leaves_nothing(journal):
    run = start(journal)
    with pytest.raises(StorageError), journal.transaction(write=True) as execute:
        execute("DELETE FROM runs")
        execute("SELECT * FROM nowhere")
    assert runs(journal) == [run]


def test_search_finds_words_however_they_are_typed(journal):
    words = [
        "50%",
        "a_bc",
        "wow!",
        "c:\\dir",
        "o'brien",
        "why?",
        "%s",
        "引っ越す東京都",
        "NOT",
        "1,200",
        "किराया",
    ]
    made = {word: start(journal, f"Move {word} then") for word in words}
    for word, run in made.items():
        assert found(journal, word) == found(journal, f'"{word}" move') == [run], word
    street = start(journal, "The Straße, the CAFÉ and l’école in Łódź")
    assert found(journal, "cafe STRASSE? ecole lodz") == found(journal, "cafe\u0301 stra") == [street]
    assert found(journal, "東京") == found(journal, "都") == [made["引っ越す東京都"]]
    assert found(journal, "1200") == [made["1,200"]]
    for nothing in ("café 東京", "京東", "x\0y \ud800", '";--', "* OR ' | & :*", "é" * 5000):
        assert found(journal, nothing) == []


def test_lists_are_newest_first_and_keep_owners_apart(journal):
    first, second, third = (start(journal, owner=owner) for owner in ("ann", "", "ann"))
    hidden = start(journal, owner="ann", listed=False)
    assert runs(journal) == runs(journal, limit=10**30) == [third, second, first]
    assert runs(journal, owner="ann") == [third, first]
    assert runs(journal, owner="") == [second]
    assert runs(journal, owner="ann", unlisted=True, limit=2) == [hidden, third]
    assert runs(journal, prefix=first[:10]) == [first]
    assert runs(journal, prefix=first, owner="bob") == []


def test_a_run_has_one_holder(journal):
    other = open_journal()
    with journal.hold("a"), other.hold("b"):
        assert [each.held(run) for each in (journal, other) for run in "abc"] == [True, True, False] * 2
        for each in (journal, other):
            with pytest.raises(Conflict, match="under way"), each.hold("a"):
                pass
        assert other.held("a")
    assert not other.held("a")
    with other.hold("a"):
        assert journal.held("a")


def test_one_process_can_hold_hundreds_of_runs(journal):
    with ExitStack() as stack:
        for number in range(150):
            stack.enter_context(journal.hold(str(number)))
        assert journal.held("0") and journal.held("149")


def test_a_hold_ends_with_its_process(journal):
    with python("with open_journal().hold('a'): print(flush=True); input()") as holder:
        holder.stdout.readline()
        assert journal.held("a")
        holder.kill()
    until(lambda: not journal.held("a"))


def test_an_upgrade_keeps_the_runs_and_then_bars_the_older_release(journal, monkeypatch):
    run = start(journal)
    with monkeypatch.context() as later:
        later.setattr(sql, "MIGRATIONS", [*sql.MIGRATIONS, ["ALTER TABLE runs ADD mark TEXT DEFAULT 'new'"]])
        open_journal()
        with (upgraded := open_journal()).transaction(write=False) as execute:
            assert execute("SELECT run, mark FROM runs").fetchall() == [(run, "new")]
        assert Engine(upgraded).next(run).tasks
    known = len(sql.MIGRATIONS)
    with pytest.raises(StorageError, match=f"format {known + 1}, .* up to format {known}. Upgrade"):
        open_journal()


def test_an_upgrade_that_fails_changes_nothing(journal, monkeypatch):
    run = start(journal)
    with monkeypatch.context() as later, pytest.raises(StorageError):
        later.setattr(sql, "MIGRATIONS", [*sql.MIGRATIONS, ["DROP TABLE events"], ["NONSENSE"]])
        open_journal()
    assert open_journal().read(run)


def test_several_processes_can_be_first_to_open(place, every_core):
    code = "import decision_council.engine.journal.sqlite; print(flush=True); input(); open_journal().summaries()"
    with ExitStack() as stack:
        openers = [stack.enter_context(python(code)) for _ in range(4)]
        for opener in openers:
            opener.stdout.readline()
        for opener in openers:
            print(file=opener.stdin, flush=True)
        assert [opener.wait(60) for opener in openers] == [0] * 4


def test_tokens_name_their_owners_and_are_not_stored(journal):
    owner = identify(open_journal())
    assert owner(None) == owner("anything") == ""
    (lost, first), (_, second), (_, bobs) = (tokens.issue(journal, name) for name in ("Ann ", "ann", "bob"))
    assert [owner(each) for each in (first, second, bobs)] == ["ann", "ann", "bob"]
    assert {owner(each) for each in (None, "", first[:-1], lost.id, sql.digest(first), "\0\ud800")} == {None}
    with journal.transaction(write=False) as execute:
        assert first[8:] not in str(execute("SELECT * FROM tokens").fetchall())
    tokens.revoke(journal, lost.id)
    assert (owner(first), owner(second)) == (None, "ann")
    for name in ("ANN", "bob"):
        tokens.revoke(journal, name)
    assert {owner(each) for each in (None, second, bobs)} == {None}
    with pytest.raises(NotFound):
        tokens.revoke(journal, "carol")
