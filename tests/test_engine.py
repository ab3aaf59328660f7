import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from decision_council.engine import Engine, judge, now
from decision_council.engine.cards import summarise
from decision_council.engine.journal import open_journal
from decision_council.errors import Conflict, NotFound
from decision_council.models.seam import ModelError
from decision_council.protocol import rounds
from decision_council.protocol.base import Attachment
from decision_council.protocol.events import Attempt, Resumed
from decision_council.protocol.packets import redo_note
from decision_council.protocol.planner import plan
from decision_council.protocol.record import Record
from decision_council.runner import drive
from decision_council.service.decisions import record_outcome
from tests.fakes import Council, FakeRouter, lens_of, scripted, spec

PROPERTY = settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
REASON = "To be sure."
SHAPES = st.sampled_from([("quick", "rotate"), ("standard", "reshuffle"), ("deep", "rotate")])


@cache
def clean(shape):
    council = Council(depth=shape[0], letters=shape[1], moderator="on")
    return council.record.events, essence(council.engine, council.run)


def essence(engine, run):
    """All that must not depend on how the run got to its end."""
    ids = {"__all__": {"call"}}
    varying = {
        "run": True,
        "calls": True,
        "usage": True,
        "answers": ids,
        "reviews": ids,
        "straight_answer": {"call"},
    }
    return engine.result(run).model_dump(exclude=varying), [
        task.prompt.removesuffix(redo_note(REASON)) for task in engine.record(run).tasks()
    ]


def restored(events, name):
    engine, record = Engine(open_journal()), Record(name, events)
    engine.journal.delete([name])
    engine.journal.create(summarise(record, plan(record)[0]), events)
    return engine, FakeRouter()


@PROPERTY
@given(SHAPES, st.data(), st.booleans())
def test_stopping_at_any_event_and_resuming_ends_like_a_clean_run(shape, data, cancelled):
    events, expected = clean(shape)
    cut = data.draw(st.integers(1, len(events)))
    engine, router = restored(events[:cut], "cut")
    if cancelled:
        engine.stop("cut", "Cancelled.")
    engine.resume("cut")
    asyncio.run(drive(engine, router, "cut"))
    assert essence(engine, "cut") == expected
    assert len(router.requests) == sum(isinstance(event, Attempt) for event in events[cut:])


@PROPERTY
@given(SHAPES, st.data())
def test_replacing_any_call_ends_like_a_clean_run(shape, data):
    events, expected = clean(shape)
    engine, router = restored(events, "redo")
    before = engine.record("redo")
    old = data.draw(st.sampled_from(before.tasks()))
    engine.replace("redo", old.call.id, REASON)
    asyncio.run(drive(engine, router, "redo"))
    assert essence(engine, "redo") == expected
    assert router.requests[0].prompt == old.prompt + redo_note(REASON)
    rounds = list(before.rounds)
    later = [task for task in before.tasks() if rounds.index(task.round) > rounds.index(old.round)]
    assert len(router.requests) == 1 + len(later)
    kept = engine.record("redo").history[old.call.id]
    assert (kept.accepted, kept.voided) == (old.accepted, "Replaced: To be sure.")


def relayed(task, **changes):
    text = scripted(lambda *_: changes, task.prompt, task.call.reply_schema)
    return judge(task.call, Attempt(call=task.call.id, at=now(), text=text, capture="copied"))


@pytest.fixture
def answering():
    engine = Engine(open_journal())
    run = engine.start(spec(frame=False, workbench="off", fields={"driver": "agent"}))
    return engine, run, engine.next(run).tasks


def test_the_same_reply_twice_is_harmless_and_another_is_refused(answering):
    engine, run, (task, *_) = answering
    length = len(engine.submit(run, relayed(task)).events)
    assert len(engine.submit(run, relayed(task)).events) == length
    with pytest.raises(Conflict, match="different reply"):
        engine.submit(run, relayed(task, argument="On second thoughts."))


def test_racing_writers_issue_the_next_round_once(answering):
    engine, run, tasks = answering
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda task: Engine(open_journal()).submit(run, relayed(task)), tasks * 2))
    record = engine.record(run)
    assert (len(record.attempts), len(record.history), len(engine.next(run).tasks)) == (6, 12, 6)


def test_a_late_reply_is_kept_and_not_used(answering):
    engine, run, (replaced, failed, *_) = answering
    engine.replace(run, replaced.call.id, "Wrong worker.")
    engine.give_up(run, failed.call.id, "It vanished.")
    for task in engine.next(run).tasks:
        engine.submit(run, relayed(task))
    for task in (replaced, failed):
        record = engine.submit(run, relayed(task, argument="Late."))
        assert [attempt.outcome for attempt in record.history[task.call.id].attempts] == ["unused"]
    assert len(engine.result(run).answers) == 4


def test_replacing_a_missing_seat_makes_a_partial_run_complete():
    council = Council(
        lambda _, prompt, __: ModelError("context", "No.") if lens_of(prompt) == "Outsider" else None
    )
    assert (council.result.status, len(council.result.reviews)) == ("partial", 4)
    council.router.script = None
    council.engine.replace(council.run, "answer:outsider", "Try again.")
    assert (council.drive().status, len(council.result.reviews), council.result.gaps) == ("complete", 5, [])


def test_a_run_that_nobody_drives_is_incomplete():
    engine = Engine(open_journal())
    run = engine.start(spec())
    assert engine.result(run).status == engine.history()[0].status == "incomplete"
    with engine.journal.hold(run):
        assert engine.result(run).status == engine.history()[0].status == "running"


def test_runs_are_found_by_prefix_and_gone_once_deleted():
    first, second = Council(depth="quick"), Council(depth="quick")
    engine = first.engine
    assert (engine.find("last"), engine.find(first.run[:10])) == (second.run, first.run)
    engine.delete(first.run)
    for name in (first.run, "", "%"):
        with pytest.raises(NotFound):
            engine.find(name)
    with pytest.raises(NotFound):
        engine.record(first.run)


def test_a_run_keeps_its_depth_when_its_models_change():
    engine = Engine(open_journal())
    run = engine.start(spec(models=["local:"]))
    engine.resume(run, Resumed(setup=spec().setup, driver="process"))
    assert engine.result(run).depth == "quick"


def test_a_finished_run_outlives_new_rounds_and_new_checks(monkeypatch):
    council = Council()
    before = council.result
    monkeypatch.setattr(rounds, "COUNCIL", (*rounds.COUNCIL, rounds.Round("solo", rounds.solo, lambda _: [])))
    monkeypatch.setattr("decision_council.protocol.verdict.closing.audit", None)
    assert council.drive() == before


def test_resuming_after_an_outage_makes_the_lost_round_too():
    council = Council(lambda role, *_: ModelError("fatal", "No credit.") if role == "review" else None)
    assert council.result.status == "incomplete"
    council.router = FakeRouter()
    council.engine.resume(council.run)
    assert council.drive().status == "complete"
    assert [request.role for request in council.router.requests] == ["review"] * 5 + ["chair"]


def test_a_verdict_with_an_outcome_is_not_replaced():
    council = Council(depth="quick")
    record_outcome(council.engine, council.run, "1", "well", None)
    with pytest.raises(Conflict, match="has an outcome"):
        council.engine.replace(council.run, "chair", "Second thoughts.")


def test_a_wrong_name_for_a_call_lists_handles_that_work():
    record = Council(depth="deep", moderator="on").record
    assert [record.task(record.handle(task)) for task in record.tasks()] == record.tasks()
    with pytest.raises(NotFound, match=r"frame, answer:contrarian, .* review:1, .* chair"):
        record.task("answer:contrarain")


def test_a_quorum_is_not_lowered_for_a_trivial_question():
    result = Council(lambda role, *_: {"trivial": True} if role == "frame" else None, quorum=5).result
    assert (result.depth, len(result.answers)) == ("standard", 5)


@pytest.mark.parametrize(("reviewers", "warned"), [("edcba", False), ("a", True)])
def test_self_votes_are_left_out_fairly_or_else_disclosed(reviewers, warned):
    result = Council(models=list("abcde"), reviewer_models=list(reviewers)).result
    assert {score.place for score in result.scoreboard} == {1}
    assert any("may favour its own" in note for note in result.notes) == warned


@pytest.mark.parametrize(("note", "traced"), [(None, True), ("an earlier verdict", False)])
def test_a_saved_verdict_is_no_source(note, traced):
    council = Council(depth="quick")
    notes = (Attachment(name="old.md", text="Churn is only 2.7%.", note=note),)
    council.run = council.engine.start(council.record.spec.model_copy(update={"notes": notes}))
    council.router.script = lambda role, *_: (
        {"recommendation": "Churn is only 2.7%."} if role == "chair" else None
    )
    assert (not council.drive().audit.findings) == traced


@pytest.mark.parametrize(("revision", "flagged"), [({}, True), ({"bottom_line": "Test it first."}, False)])
def test_a_fatal_flaw_that_changed_nothing_is_a_finding(revision, flagged):
    replies = {"red_team": {"severity": "fatal"}, "revise": revision}
    findings = Council(lambda role, *_: replies.get(role), depth="deep").result.audit.findings
    assert any("fatal flaw" in finding.message for finding in findings) == flagged
