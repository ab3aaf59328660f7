"""Declared fields, held against the record."""

import re
from importlib.resources import files

import pytest

from decision_council.protocol.verdict.run import run as audit
from tests.verdict.test_audit import VOTES, case


def messages(*args, **fields):
    return " ".join(finding.message for finding in audit(case(*args, **fields)).findings)


def expect(found, words):
    assert words in found if words else not found


@pytest.mark.parametrize(
    ("spot", "record", "words"),
    [
        ({"origin": "chair"}, {"reviews": 0}, None),
        ({"origin": "advisor"}, {}, None),
        ({"origin": "moderator"}, {"moderated": True}, None),
        ({"origin": "moderator"}, {}, "none took part"),
        ({"origin": "reviewers", "reviewers": 5}, {}, None),
        ({"origin": "reviewers", "reviewers": 6}, {}, "there were 5"),
        ({"origin": "reviewers"}, {"reviews": 0}, "there were 0"),
    ],
)
def test_blind_spot_origins(spot, record, words):
    expect(messages(record=record, blind_spots=[{"point": "Tax.", **spot}]), words)


@pytest.mark.parametrize(
    ("choice", "reason", "words"),
    [
        ("Keep $29", None, "overrules the 4 of 5"),
        ("Keep $29", " ", "gives no reason"),
        ("Keep $29", "Most advisors chose to raise, but ignore churn.", None),
        ("Raise to $49", "Most advisors chose to keep it.", "1 for “Keep $29”"),
        ("Raise to $49", None, None),
    ],
)
def test_overrules(choice, reason, words):
    expect(messages(choice=choice, overrule_reason=reason), words)


@pytest.mark.parametrize(
    ("before", "words"), [("go to $49", None), ("(none)", None), ("We love you", "not in what you gave")]
)
def test_a_fix_rewrites_words_that_were_given(before, words):
    expect(messages(fixes=[{"before": before, "after": "New.", "why": "Clearer."}]), words)


@pytest.mark.parametrize(
    ("day", "words"),
    [("2027-01-11", None), ("2027-01-10", "already 2027-01-11"), ("2027-02-29", "no such date")],
)
def test_tripwire_dates(day, words):
    expect(messages(tripwires=[{"signal": "Churn.", "date": day, "action": "Stop."}]), words)


@pytest.mark.parametrize(
    ("value", "origin", "words"),
    [
        (29, "brief", None),
        (0.24, "brief", None),
        (7200, "brief", None),
        (0.65, "source", None),
        (37, "assumption", None),
        (37, "brief", "come from the brief"),
        (0.9, "source", "come from a source"),
    ],
)
def test_input_origins(value, origin, words):
    record = {"given": ("It is $29, 24 cents a unit, for 7.2 kW.",), "sources": ("Odds are 60-70%.",)}
    row = {"inputs": [{"name": "x", "value": value, "origin": origin}], "expression": "x", "result": value}
    expect(messages(record=record, calculations=[row]), words)


@pytest.mark.parametrize(
    ("expression", "result", "unit", "text", "words"),
    [
        ("1200*29", 34800, "$ a month", "You make $34,800 a month. That is $417,600 a year.", None),
        ("1200*29", 34800, "$ a month", "You make $34,800 a year.", "gives $34,800 a month"),
        ("1200*29", 34800, "$", "You make €34,800.", "gives $34,800"),
        ("1200*29", 34800, "$", "You make $57,300.", "is not in what you gave"),
        ("29/49", 0.592, "%", "That is 59 cents on the dollar.", None),
        ("29/49", 0.7, "%", "Do it.", "gives 70% for 29/49, but that comes to 59.2%"),
        ("1200/50", 24, "months", "It pays back in two years.", None),
        ("1200/50", 24, "months", "It pays back in three months.", "figure three"),
    ],
)
def test_prose_is_held_to_the_declared_result(expression, result, unit, text, words):
    expect(messages(text, calculations=[{"expression": expression, "result": result, "unit": unit}]), words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("You have 18 days until 29 January.", None),
        ("14 June is three months away.", "14 June is 5 months"),
        ("The price doubles from $29 to $49.", None),
        ("The price triples from $29 to $49.", "comes to $87"),
        ("It is $49 against $29, three times as much.", "comes to 1.69 times"),
        ("Outsider and Executor both chose to raise.", None),
        ("Contrarian, Outsider and Executor all chose to raise.", "has Contrarian choosing"),
        ("Every advisor reached the same answer.", "the vote was"),
        ('Executor is blunt: "nobody will ever pay".', "nowhere in the record"),
    ],
)
def test_claims_in_prose(text, words):
    expect(messages(text, record={"first_votes": VOTES}), words)


def test_a_bottom_line_that_gives_no_answer_is_not_ready():
    prompt = (files("decision_council.protocol") / "prompts" / "_verdict.md").read_text(encoding="utf-8")
    instructions = re.findall(r"^- bottom_line: (.+)", prompt, re.MULTILINE)
    assert instructions
    for line in [*instructions, "It depends.", "..."]:
        result = audit(case(bottom_line=line))
        assert (result.ready_to_act, result.confidence) == (False, "low")
    assert audit(case(bottom_line="It depends on churn: raise only if it holds.")).ready_to_act


@pytest.mark.parametrize(
    "text", ["Do it.", "The council is unanimous.", "All five advisors chose to raise.", "The vote was 4-1."]
)
def test_a_vote_of_nothing_but_other_cannot_be_counted(text):
    votes = dict.fromkeys(VOTES, "other")
    result = audit(case(text, {"votes": votes, "first_votes": votes}))
    assert len(result.findings) == 1 + (text != "Do it.")
    assert all("vote cannot be counted" in f.message and not f.failed for f in result.findings)
    assert (result.ready_to_act, result.confidence) == (True, "medium")
    assert "vote cannot be counted" in result.cap_reasons[0]
