from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_council.protocol.replies import Verdict
from decision_council.protocol.verdict.break_even import compare
from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.run import run as audit

SEATS = ["contrarian", "first_principles", "expansionist", "outsider", "executor"]
VOTES = dict.fromkeys(SEATS, "Raise to $49") | {"contrarian": "Keep $29"}


def case(text="Do it.", record=None, **fields):
    verdict = {"choice": "Raise to $49", "bottom_line": "Raise.", "first_step": "Ask.", "confidence": "high"}
    defaults = {
        "given": ("1,200 customers pay $29. Go to $49?",),
        "assumptions": ("15% leave",),
        "names": {seat: seat.title() for seat in SEATS},
        "votes": VOTES,
        "reviews": 5,
    }
    verdict = Verdict(recommendation=text, **verdict | fields)
    return Case(verdict=verdict, today=date(2027, 1, 11), **defaults | (record or {}))


def pricing(churn=0.15, expression="1200 * (1 - monthly_churn) * $49", result=49980):
    inputs = [{"name": "Monthly Churn", "value": churn, "unit": "%"}]
    return {
        "calculations": [
            {"name": "new", "inputs": inputs, "expression": expression, "result": result},
            {"name": "old", "expression": "1,200 × 29 = 34,800", "result": 34800},
        ],
        "comparison": {"chosen": "New", "rival": "old", "better": "higher"},
    }


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("written", [True, False])
def test_a_wrong_sum_is_shown_beside_the_right_one(declared, written):
    def claiming(result):
        text = f"You get 1200 * 0.85 * 49 = {result:,}." if written else f"You get ${result:,}."
        return audit(case(text, **pricing(0.15, "1200 * 0.85 * 49", result) if declared else {}))

    wrong = claiming(52980)
    (finding,) = wrong.findings
    assert "52,980" in finding.message
    if declared or written:
        assert "49,980" in finding.message
        assert (wrong.ready_to_act, wrong.confidence) == (False, "low")
        assert claiming(49980).findings == []
    else:
        assert wrong.ready_to_act


@pytest.mark.parametrize(
    "fields",
    [pricing(), pricing(15), pricing(15, "1200*(1-Monthly Churn/100)*49"), pricing(0.15, "1200*0.85*49")],
)
def test_break_even(fields):
    result = audit(case(**fields))
    (even,) = result.break_evens
    assert result.findings == []
    assert (
        even.sentence == "“Raise to $49” wins while Monthly Churn stays under 40.8%; the council assumed 15%."
    )
    assert len(even.curve) == 25
    sides = compare(case(**fields).verdict, {even.name: even.flips_at})
    assert sides == pytest.approx((34800, 34800))


def test_a_comparison_that_the_rival_wins_fails():
    result = audit(case(**pricing(0.5, result=29400)))
    assert not result.ready_to_act
    assert "favours the rival" in result.findings[0].message


def test_a_wrong_result_decides_when_it_flows_into_the_recommendation():
    rows = [
        {"name": "kept", "expression": "1200*0.85", "result": 1080},
        {"name": "revenue", "expression": "kept*49", "result": 52920},
    ]
    assert not audit(case("You get $52,920.", calculations=rows)).ready_to_act
    assert audit(case(calculations=rows)).ready_to_act


@pytest.mark.parametrize("expression", ["999999**999999", "__import__('os')", "1/0", "(" * 400, "a.b", ""])
def test_an_unworkable_expression_is_a_finding_and_no_failure(expression):
    (finding,) = audit(case(calculations=[{"expression": expression, "result": 1}])).findings
    assert not finding.failed


@pytest.mark.parametrize(
    ("text", "ready"),
    [
        ("The council is unanimous.", False),
        ("All five advisors chose to raise.", False),
        ("All five advisors flagged churn.", True),
        ("The vote was not unanimous.", True),
        ("From $29 to $49 is a 41% rise.", False),
        ("That is $49 a month ($488 a year).", False),
        ("Look again on February 30.", False),
        ('The Outsider said "nobody will ever pay that".', False),
    ],
)
def test_prose(text, ready):
    assert audit(case(text)).ready_to_act == ready


@pytest.mark.parametrize(
    ("record", "level"),
    [
        ({}, "high"),
        ({"missing_seats": 1}, "medium"),
        ({"missing_reviews": 1}, "medium"),
        ({"reviews": 0}, "medium"),
        ({"votes": VOTES | {"outsider": "other"}}, "medium"),
        ({"unverified_claims": ("x",)}, "medium"),
        ({"refuted_claims": ("x",)}, "low"),
        ({"small_model": True}, "low"),
    ],
)
def test_confidence_caps(record, level):
    result = audit(case(record=record))
    assert (result.confidence, len(result.cap_reasons)) == (level, int(level != "high"))


PIECES = "0|1|15%|$49|1e308|9999-12-31|May 0| from | to | of | = | * | / |^|(|)"
PIECES += '| days after |a| rise| is |"|4-1 vote'
JUNK = st.lists(st.sampled_from(PIECES.split("|")), max_size=20).map("".join) | st.text(max_size=30)
NUMBER = st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(JUNK, JUNK | st.just("monthly_churn^2"), NUMBER, NUMBER)
def test_junk_is_audited_and_never_raises(text, expression, value, result):
    found = audit(case(text, **pricing(value, expression, result)))
    assert found.ready_to_act or found.confidence == "low"


@pytest.mark.parametrize(
    "text",
    [
        "Today you make $417,600 a year (1,200 × $29 × 12).",
        "From $29 to $49 is a 69% rise. Four of five advisors back it.",
        "1. Email the first 100 accounts by Friday, January 15.\n2. Aim for 20 replies in Q3 2027.",
    ],
)
def test_sound_prose_has_no_findings(text):
    assert audit(case(text)).findings == []


@pytest.mark.parametrize(("value", "findings"), [(0.016, 0), (0.026, 1)])
def test_a_percentage_is_found_in_a_table_that_keeps_its_sign_in_the_heading(value, findings):
    table = "Segment,Churn (%)\nFull-time,1.6\nSide,4.8"
    inputs = [{"name": "churn", "value": value, "unit": "%", "origin": "brief"}]
    calculation = {"name": "kept", "inputs": inputs, "expression": "1 - churn", "result": 1 - value}
    assert len(audit(case(record={"given": (table,)}, calculations=[calculation])).findings) == findings


def test_a_plural_input_reads_well_in_the_break_even():
    fields = pricing(expression="1200 * (1 - extra_cancellations) * 49")
    fields["calculations"][0]["inputs"][0]["name"] = "extra_cancellations"
    assert "wins with extra cancellations under 40.8%;" in audit(case(**fields)).break_evens[0].sentence
