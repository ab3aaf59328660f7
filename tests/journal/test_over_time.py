"""One decision, one current verdict and one outcome, whatever happens to it."""

import random
from collections import Counter
from datetime import date

import pytest

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.errors import Conflict, Damaged
from decision_council.service import decisions, followups
from decision_council.service.decisions import record_outcome, scores, settle_tripwire
from tests.fakes import KEEP, RAISE
from tests.journal.living import WIRES, ask, finish, follow


@pytest.fixture
def engine(journal):
    return Engine(journal)


def states(engine, run):
    return [each.state for each in decisions.decision(engine, run).tripwires]


def test_a_verdict_stands_until_the_chair_has_ruled_again_and_a_dig_is_linked_both_ways(engine):
    first = ask(engine)
    second = engine.start(*followups.follow_up(engine, first, "disagree", "Rivals are cheaper."))
    assert [(entry.run, entry.unfinished) for entry in decisions.listed(engine)] == [(first, second)]
    assert engine.result(first).superseded_by is None
    finish(engine, second, choice=KEEP)
    dig = follow(engine, second, "dig", "What about annual plans?")
    assert [engine.result(run).superseded_by for run in (first, second, dig)] == [second, None, None]
    assert [(entry.run, entry.dug_from) for entry in decisions.listed(engine)] == [
        (dig, second),
        (second, None),
    ]
    assert engine.result(first).digs == [dig]
    assert [step.choice_changed for step in decisions.decision(engine, first).steps] == [None, True]


def test_tripwires_are_settled_one_by_one_and_outlive_a_verdict_that_repeats_them(engine):
    first = ask(engine)
    record_outcome(engine, first, "1", "well")
    assert states(engine, first) == ["due", "due"]
    assert settle_tripwire(engine, first, 2, "fired", "Zebra").update
    assert [each.number for each in decisions.due(engine, date.today())] == [1]
    second = follow(engine, first, tripwires=[WIRES[1], WIRES[0] | {"date": "2021-01-01"}])
    assert states(engine, first) == ["fired", "due"]
    assert decisions.listed(engine, search="zebra refunds rivals")[0].fired == 0, "the chair has ruled since"
    with pytest.raises(Conflict, match=second):
        settle_tripwire(engine, first, 1, "clear")
    settle_tripwire(engine, second, 2, "clear")
    assert decisions.due(engine, date.today()) == []
    assert settle_tripwire(engine, first, 2, "open").number == 1
    assert [(each.run, each.number) for each in decisions.due(engine, date.today())] == [(second, 1)]


def test_an_outcome_is_right_after_any_edit_and_safe_from_a_stale_page(engine):
    first = ask(engine)
    record_outcome(engine, first, "raise", note="Only for new customers.", followed=False, revision=0)
    assert record_outcome(engine, first, RAISE, "well").followed is False
    assert record_outcome(engine, first, "Went to $39", followed=True).went == "well"
    assert record_outcome(engine, first, "2", note="Gave up.").followed is False
    for stale in (record_outcome, decisions.remove_outcome):
        with pytest.raises(Conflict, match="changed elsewhere"):
            stale(engine, first, revision=1)
    second = follow(engine, first, choice=KEEP)
    assert engine.result(second).outcome == engine.result(first).outcome
    assert (kept := record_outcome(engine, second, went="badly")).followed is False and kept.run == first
    assert decisions.decision(engine, second).revision == 5
    assert decisions.listed(engine, search="only gave")
    decisions.remove_outcome(engine, second, revision=5)
    assert engine.result(first).outcome is None
    assert decisions.listed(engine, search="gave") == []
    assert record_outcome(engine, first, KEEP).run == second
    assert record_outcome(engine, first, RAISE).run == first


def test_a_history_is_claimed_with_its_follow_ups_and_nobody_elses(engine):
    first, other = ask(engine), ask(engine, owner="bob")
    cached = Engine(open_journal())
    cached.record(first)
    assert decisions.claim(engine, "ann") == [first]
    second = follow(cached, first)
    owned = {owner: [entry.run for entry in decisions.listed(engine, owner)] for owner in ("", "ann", "bob")}
    assert owned == {"": [], "ann": [second], "bob": [other]}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE events SET body = '{\"type\": ' WHERE run = ? AND seq = 2",
        "DELETE FROM events WHERE run = ? AND seq = 3",
        "UPDATE events SET body = replace(body, 'frame-', 'lost-') WHERE run = ? AND seq = 2",
    ],
)
def test_a_damaged_run_is_named_and_skipped_and_can_be_deleted(engine, damage):
    sound, run = ask(engine), ask(engine, "Hire a designer?")
    with engine.journal.transaction(write=True) as execute:
        execute(damage, (run,))
        execute("UPDATE runs SET summary = 'x' WHERE run = ?", (run,))
    engine = Engine(open_journal())
    with pytest.raises(Damaged, match=f"Run {run} is damaged"):
        engine.result(run)
    assert [(entry.run, entry.status) for entry in decisions.listed(engine)] == [
        (run, "incomplete"),
        (sound, "complete"),
    ]
    assert decisions.track_record(engine).decisions == 1
    decisions.delete(engine, engine.find("last"))
    assert [card.run for card in engine.history()] == [sound]


class Expected:
    """A plain account of what the user did, to hold the journal against."""

    def __init__(self):
        self.runs, self.outcomes = {}, {}

    def add(self, engine, run, parent=None, continues=False):
        decision, verdict = self.runs[parent]["decision"] if continues else run, engine.result(run).verdict
        self.runs[run] = {
            "parent": parent,
            "decision": decision,
            "choice": verdict.choice,
            "level": verdict.confidence,
        }

    def current(self, run):
        return [each for each, its in self.runs.items() if its["decision"] == self.runs[run]["decision"]][-1]

    def remove(self, run):
        for each in [each for each, its in self.runs.items() if its["parent"] == run]:
            self.remove(each)
        del self.runs[run]

    def group(self, decision):
        if not (outcome := self.outcomes.get(decision)):
            return "no-result"
        verdict = self.runs[outcome["run"]]
        if outcome["chose"] != verdict["choice"]:
            return "not-followed"
        return f"{verdict['level']}-{outcome['went']}" if outcome["went"] else "no-result"


def act(engine, expected, draw):
    ruling = {"choice": draw.choice([RAISE, KEEP]), "confidence": draw.choice(["low", "medium"])}
    action = draw.choice(
        ["ask", "disagree", "disagree", "dig", "choose", "choose", "went", "went", "remove", "delete"]
    )
    if action == "ask" or not expected.runs:
        expected.add(engine, ask(engine, ruling=ruling))
        return
    run = draw.choice(list(expected.runs))
    decision = expected.runs[run]["decision"]
    outcome = expected.outcomes.get(decision)
    if action in ("disagree", "dig"):
        expected.add(engine, follow(engine, run, action, **ruling), run, action == "disagree")
    elif action == "choose":
        record_outcome(engine, run, chose := ruling["choice"])
        if not outcome or outcome["chose"] != chose:
            judged = run if expected.runs[run]["choice"] == chose else expected.current(run)
            expected.outcomes[decision] = {"chose": chose, "run": judged, "went": outcome and outcome["went"]}
    elif action == "went" and outcome:
        outcome["went"] = record_outcome(engine, run, went=draw.choice(["well", "badly"])).went
    elif action == "remove":
        decisions.remove_outcome(engine, run)
        expected.outcomes.pop(decision, None)
    elif action == "delete":
        decisions.delete(engine, run, with_followups=True)
        expected.remove(run)
        if outcome and decision in expected.runs and outcome["run"] not in expected.runs:
            outcome["run"] = expected.current(decision)


@pytest.mark.parametrize("seed", range(3))
def test_edits_follow_ups_and_deletions_keep_one_current_verdict_and_the_right_record(engine, seed):
    draw, expected = random.Random(seed), Expected()
    for _ in range(40):
        act(engine, expected, draw)
        firsts = {its["decision"] for its in expected.runs.values()}
        assert {entry.decision: (entry.run, entry.group) for entry in decisions.listed(engine)} == {
            first: (expected.current(first), expected.group(first)) for first in firsts
        }
        assert {card.run: card.superseded_by or card.run for card in engine.history()} == {
            run: expected.current(run) for run in expected.runs
        }
        record, counts = decisions.track_record(engine), Counter(map(expected.group, firsts))
        assert (record.not_followed, record.no_result) == (counts["not-followed"], counts["no-result"])
        for score in record.levels:
            assert (score.well, score.badly) == tuple(
                counts[f"{score.confidence}-{went}"] for went in ("well", "badly")
            )
    assert {group: len(decisions.listed(engine, group=group)) for group in scores.GROUPS} == {
        group: counts[group] for group in scores.GROUPS
    }
