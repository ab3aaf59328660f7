import re

import pytest

from decision_council import reports
from decision_council.engine.result import Totals
from decision_council.protocol import events as ev
from decision_council.service.followups import follow_up
from tests.fakes import KEEP, RAISE, Council, spec
from tests.reports.councils import ARGUMENT, DRAFT, REASONING, council, pricing


def both(result):
    return reports.verdict(result), reports.render("html", None, result, private=True)


def test_the_verdict_comes_in_the_readers_order():
    text = reports.verdict(council(depth="deep").result)
    order = [
        "**Raise Pro to $49 for new",
        "Confidence: medium** (lowered from high: ",
        "Two-way door",
        "If this goes wrong",
        "The nearest rival",
        "\n---\n",
        "Runner-up",
        "(Contrarian, Executor)",
        "raised by 3 reviewers",
        "Raise Pro to $49: 4 of 7",
        "Outsider moved from",
        "Red team",
        "A tripwire now watches",
        "Kendall's W",
        "One model sat in every seat",
        "Research did not run",
        "25 calls",
    ]
    places = [text.index(words) for words in order]
    assert places == sorted(places)
    assert REASONING not in text and "\\" not in text


def test_empty_sections_vanish_and_a_tie_is_a_tie():
    text = reports.verdict(Council().result)
    assert re.findall("^## (.*)", text, re.M) == [
        "Why",
        "What to do",
        "How the council got there",
        "About this run",
    ]
    assert "tied at 3.00" in text and "at chance" in text


@pytest.mark.parametrize(("revenue", "ready"), [(52980, False), (49980, True)])
def test_a_wrong_sum_is_flagged_before_the_untouched_recommendation(revenue, ready):
    for text in both(council(pricing(revenue)).result):
        before, after = text.split("Raise Pro to $49 for new", 1)
        assert ("Not ready to act on" not in before) == ready
        assert ready or ("49,980" in before and "52,980" in before)
        assert f"${revenue:,}" in after


def test_a_partial_run_says_so_first():
    text = reports.verdict(council(pricing(failing=["Outsider"])).result)
    assert text.startswith("> **Partial") and "Outsider is missing" in text.partition("# ")[0]


def test_an_incomplete_run_shows_the_answers_and_never_the_draft():
    run = council(pricing(failing=["revise"], chair={"bottom_line": DRAFT}), depth="deep")
    assert reports.verdict(run.result).startswith("> **Incomplete")
    for text in both(run.result):
        assert f"council resume {run.run}" in text and "does not fit" in text
        assert text.count(ARGUMENT[:40]) == 7
        assert DRAFT not in text


def test_a_waiting_run_gives_the_command():
    asks = {"clarifying_question": {"question": "How many pay yearly?", "assumption": "Few do."}}
    run = council(pricing(frame=asks), fields={"can_ask": True})
    text = reports.verdict(run.result)
    assert "How many pay yearly?" in text and f"council resume {run.run} --answer" in text
    stepped = run.engine.start(spec().model_copy(update={"driver": "agent"}))
    assert f"council next {stepped}" in reports.verdict(run.engine.result(stepped))


@pytest.mark.parametrize("options", [{"frame": False}, {"approve_brief": True}, {"method": "plain"}])
def test_sparse_runs_render_without_placeholders(options):
    run = Council()
    run.run = run.engine.start(spec().model_copy(update=options))
    for result in (run.result, run.drive()):
        for kind in ("verdict", "html", "adr") if result.verdict else ("verdict", "html"):
            text = reports.render(kind, run.record, result)
            assert run.run in text and "None" not in text
        assert run.run in reports.transcript(run.record, result)


def test_simulated_is_said_first_and_an_unknown_cost_is_not_zero():
    usage = Totals(calls=1, input_tokens=None, output_tokens=None, cost=None)
    text = reports.verdict(Council().result.model_copy(update={"status": "simulated", "usage": usage}))
    assert text.startswith("> **Simulated") and text.endswith("1 call · cost unknown\n")


def test_unlisted_courses_are_never_added_up():
    text = reports.verdict(Council(lambda role, *_: {"choice": "other"} if role == "answer" else None).result)
    assert text.count("Own course") == 5 and "5 of 5" not in text


@pytest.mark.parametrize(("choice", "said"), [(RAISE, "The verdict stands"), (KEEP, "The verdict changed")])
def test_an_objection_says_whether_the_verdict_changed(choice, said):
    replies = {"triage": {"offers": "argument"}, "reconsider": {"choice": choice, "response": "Weighed."}}
    run = Council(lambda role, *_: replies.get(role))
    run.run = run.engine.start(*follow_up(run.engine, run.run, "disagree", "Loyalty matters."))
    for text in both(run.drive()):
        assert said in text and "Loyalty matters." in text and "Weighed." in text
    assert "Reused from the parent run" in reports.transcript(run.record, run.result)


def test_fixes_stress_and_outcome_are_shown():
    fix = {"before": "Old words", "after": "New words", "why": "Clearer"}
    run = council(
        pricing(frame={"kind": "content"}, chair={"fixes": [fix], "overrule_reason": "They erred."})
    )
    trial = ev.Trial(run="x", change="Options reversed", choice=KEEP, bottom_line="Keep.", held=False)
    later = [
        ev.Stressed(summary="Held in 0 of 1.", trials=(trial,), plain=trial),
        ev.Outcome(at=run.record.created, chose=RAISE, followed=True, went="badly"),
    ]
    run.engine.change(run.run, lambda _: later)
    for text in both(run.result):
        for words in (*fix.values(), "They erred.", "Held in 0 of 1.", "reversed: flipped", "It went badly."):
            assert words in text


def test_a_deep_verdict_says_each_thing_once():
    replies = {
        "rebut": {"stance": "update"},
        "red_team": {"case_against": "The test can pass falsely. A long account follows."},
        "revise": {"outside_facts": [{"claim": "Rivals charge more.", "topic": "rivals", "key": True}]},
    }
    text = reports.verdict(Council(lambda role, *_: replies.get(role), depth="deep").result)
    counts = [text.count(words) for words in ("Rivals charge", "refined position", "falsely", "long account")]
    assert counts == [1, 1, 1, 0]
