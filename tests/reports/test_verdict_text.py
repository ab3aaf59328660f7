import re

import pytest

from decision_council import reports
from decision_council.engine.result import Totals
from decision_council.protocol import events as ev
from decision_council.service.followups import follow_up
from tests.fakes import KEEP, RAISE, Council, spec
from tests.reports.councils import ARGUMENT, DRAFT, FIGURES, PROGRAM, REASONING, council, pricing
from tests.reports.results import COUNTER, FLIP, SIGN, finished


def both(result):
    return reports.verdict(result), reports.render("html", None, result, private=True)


def in_order(text, *pieces):
    places = [text.index(piece) for piece in pieces]
    return places == sorted(places)


def test_a_real_runs_advice_comes_first_and_its_account_after_the_rule():
    run = council(pricing(**FIGURES), depth="deep")
    advice, account = reports.verdict(run.result).split("\n---\n")
    assert advice == reports.advice(run.result)
    assert in_order(
        advice,
        "**Raise Pro to $49 for new",
        "from $34,800 to $49,980",
    )
    assert in_order(
        account,
        "Confidence: medium** (lowered from high: 5 of 7 advisors",
        "**First step:**",
        "ranges assumed (Share who leave: 5% to 45%)",
        "comes out ahead in about 9 of 10 tries",
        "above 40.8%",
        "Two-way door",
        "If this goes wrong",
        "**Not confirmed by a source:** The nearest rival",
        "Runner-up",
        "(Contrarian, Executor)",
        "raised by 3 reviewers",
        "Nothing: the chair kept none",
        "Raise Pro to $49: 4 of 7",
        "Outsider moved from",
        "Red team",
        "A tripwire now watches",
        "Kendall's W",
        "One model sat in every seat",
        "Research did not run",
        "| Share who leave | churn | 15% | 5% to 45% | assumed |",
        PROGRAM["code"],
        "| Raised | raised | $49,980 |",
    )
    assert not re.search("check|Contrarian|Red team", advice) and REASONING not in advice + account
    transcript = reports.transcript(run.record, run.result)
    assert in_order(transcript, "**Script 1:** Revenue today", "```text\n34800", "model, as run", "{raised}")


@pytest.mark.parametrize("kind", ["verdict", "html", "adr"])
def test_every_format_has_every_part_of_the_advice(kind):
    text = reports.render(kind, None, finished())
    parts = [
        "Do not sign",
        "would not last",
        "−$143,100",
        "Only the smaller",
        "Faster payment",
        "Send the counter",
    ]
    parts += ["We propose", "Declining is right", "commercial lawyer", "Ask your importer"]
    assert in_order(text, "Ask your importer", "Bags sold: 4,000 to 9,000", "about 7 of 10 tries", FLIP)
    parts += ["Chains often pay"]
    parts += ["sign in relief", "January 15, 2027", "How the council"]
    assert in_order(text, *parts, "already peaks", "24 * bags * margin", "No price flips")


def test_empty_sections_vanish_and_a_tie_is_a_tie():
    empty = dict.fromkeys(["pre_mortem"], "")
    text = reports.verdict(Council(lambda role, *_: empty if role == "chair" else None).result)
    assert re.findall("^## (.*)", text, re.M) == [
        "How the council got there",
        "About this run",
    ]
    assert "tied at 3.00" in text and "at chance" in text


@pytest.mark.parametrize(("deciding", "headline"), [(True, "Not ready to act on"), (False, "A check failed")])
def test_only_a_failed_check_stands_above_the_bottom_line(deciding, headline):
    findings = [
        {"kind": "claim", "message": "The red team was ignored.", "failed": False, "deciding": True},
        {"kind": "figure", "message": "$9 comes from nowhere.", "failed": True, "deciding": deciding},
    ]
    result = finished(audit={"ready_to_act": not deciding, "findings": findings})
    for text in both(result):
        assert in_order(text, headline, "$9 comes from", "Do not sign", "How the council", "was ignored")
    assert reports.recap(result).startswith(headline)


def test_a_superseded_verdict_and_a_stand_in_chair_are_said_first_and_once():
    said = "Chair: small stood in for large, which failed."
    result = finished(superseded_by="ba9876543210", chair_stand_in=said, notes=[said])
    for text in (*both(result), reports.render("adr", None, result)):
        assert in_order(text, "Superseded", "council show ba9876543210", said, "Do not sign")
        assert text.count(said) == 1


@pytest.mark.parametrize(
    ("share", "said"),
    [
        (0.949, "9 of 10"),
        (0.85, "9 of 10"),
        (0.05, "1 of 10"),
        (0.049, "almost no tries"),
    ],
)
def test_odds_are_round_and_the_chosen_option_always_has_them(share, said):
    chances = [
        {"option": option, "share": part, "low": 0, "median": 1, "high": 2}
        for option, part in ((COUNTER, share), (SIGN, 1 - share))
    ]
    text = reports.verdict(finished({"against_model": "Cash comes first."}, model={"chances": chances}))
    assert re.search(f"“{COUNTER}”[a-z ]* in (about )?{said}", text)
    assert in_order(text, "\n---\n", "Cash comes first.", "not a forecast")


def test_odds_that_are_no_contest_stand_with_the_working():
    chances = [
        {"option": option, "share": part, "low": 0, "median": 1, "high": 2}
        for option, part in ((COUNTER, 1), (SIGN, 0))
    ]
    advice, account = reports.verdict(finished(model={"chances": chances})).split("\n---\n")
    assert "tries" not in advice and FLIP not in advice
    assert in_order(account, "## The working", "in nearly every try", FLIP)


def test_the_chairs_bold_lists_and_quotations_are_kept_and_nothing_else():
    written = "**Act <b>now</b>.** See [it](x).\n> One\n>\n> **Two**\n1. First\n- Dash\n# Heading"
    markdown, page = both(finished({"why": [{"text": written}]}))
    assert (
        "**Act &lt;b>now&lt;/b>.** See [it]\\(x).\n\n> One\n>\n> **Two**\n\n1. First\n\n- Dash\n\n\\# Heading"
        in markdown
    )
    assert "<strong>Act &lt;b&gt;now&lt;/b&gt;.</strong> See [it](x)." in page
    assert "<blockquote><p>One</p><p><strong>Two</strong></p></blockquote>" in page


@pytest.mark.parametrize(
    ("kind", "changed", "advice_changed", "said"),
    [
        ("disagree", True, True, "The verdict changed."),
        ("disagree", False, False, "The verdict stands."),
        ("update", False, True, "The choice stands, but the advice within it is revised."),
        ("update", None, True, "The advice is revised."),
        ("dig", None, False, "This closer look bears out"),
        ("dig", None, True, "This closer look does not bear out"),
        ("dig", None, None, "A closer look at"),
    ],
)
def test_a_follow_up_says_what_changed(kind, changed, advice_changed, said):
    asked = {
        "parent": "ba9876543210",
        "kind": kind,
        "text": "News.",
        "changed": changed,
        "earlier_bottom_line": "Wait.",
    }
    for text in both(finished({"advice_changed": advice_changed}, follow_up=asked)):
        assert in_order(text, said, "News.", "Do not sign")
        assert ("The advice was: Wait." in text) == (kind != "dig" and advice_changed)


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
    replies = {
        "triage": {"offers": "argument"},
        "reconsider": {"choice": choice, "response": "Weighed.", "overrule_reason": "Loyalty."},
    }
    run = Council(lambda role, *_: replies.get(role))
    run.run = run.engine.start(*follow_up(run.engine, run.run, "disagree", "Loyalty matters."))
    for text in both(run.drive()):
        assert said in text and "Loyalty matters." in text and "Weighed." in text
    assert "Reused from the parent run" in reports.transcript(run.record, run.result)


def test_fixes_stress_and_outcome_are_shown():
    fix = {"before": "We have 1200 subscribers", "after": "New words", "why": "Clearer"}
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


@pytest.mark.parametrize(("level", "on_top"), [("low", True), ("medium", False)])
def test_low_confidence_is_said_before_the_reasons(level, on_top):
    result = finished({"confidence": level})
    assert ("Confidence:" in reports.advice(result), reports.verdict(result).count("Confidence:")) == (
        on_top,
        1,
    )
