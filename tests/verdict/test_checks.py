from datetime import date

import pytest

from decision_council.protocol.decision_model import Figure, Input, Model
from decision_council.protocol.language import Language
from decision_council.protocol.replies import Account, Advice
from decision_council.protocol.verdict import filling
from decision_council.protocol.verdict.audit import audit
from decision_council.protocol.verdict.case import Case, Evidence

RAISE, KEEP = "Raise", "Keep"
VOTES = dict.fromkeys(("a", "b", "c", "d", "e"), RAISE)
ASKED = (
    "Pro is $49 a month or $490 a year. We have 1,200 users, 95.000 € and -4% growth. Clause 9: no refunds."
)
MODEL = Model(
    figures=[
        Figure(name="loss", value=-12_000, unit="USD"),
        Figure(name="gain", value=49_980, unit="USD a month"),
        Figure(name="yen", value=3_000_000, unit="JPY"),
        Figure(name="share", value=0.031, unit="%"),
        Figure(name="euros", value=45_000, unit="EUR"),
    ]
)


def checked(text="It pays.", *, model=MODEL, tag="en", evidence=None, record=None, **fields):
    written = {"choice": RAISE, "bottom_line": "Raise it.", "first_step": "Test it.", "confidence": "high"}
    language = Language(tag)
    advice = filling.filled(Advice(**written | fields, recommendation=text), model, language)
    panel = {"names": {seat: seat.upper() for seat in VOTES}, "votes": VOTES, "reviews": 5} | (record or {})
    given = Evidence(**{"given": (ASKED,)} | (evidence or {}))
    return audit(Case(advice, date(2027, 1, 11), language, model, given, **panel))


def messages(*args, **fields):
    return " ".join(finding.message for finding in checked(*args, **fields).findings)


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        ("en", "Every one of the five advisors agrees. Have your 8 advisors call."),
        ("en", "Charge $49 a month ($490 a year) to all 1,200 users."),
        ("en", "Move three environments to Terraform 1.10 by 2028, under ISO 27001 and section 409A."),
        ("en", "You wait 105 days, on a 120-month loan. See clause 14.2 and § 613."),
        ("en", "You make {gain}, or about $50,000, at {share}. The result is {loss}."),
        ("en", "Sign by Friday 15 January, or on March 1, 2027."),
        ("de", "Sie haben 95.000 € und warten 180 Tage, bis Freitag, den 15. Januar. Es bleiben {euros}."),
        ("de", "Beobachten Sie, ob 404-Fehler auftreten."),
        ("es", "Quedan 45 mil euros."),
        ("ja", "利益は300万円です。2027年3月1日までに決めてください。"),
    ],
)
def test_sound_advice_draws_no_finding(tag, text):
    assert messages(text, tag=tag) == ""


@pytest.mark.parametrize(
    ("tag", "text", "named"),
    [
        ("en", "That is a profit of $12,000.", "$12,000"),
        ("en", "You make $52,980.", "$52,980"),
        ("en", "You make €49,980.", "€49,980"),
        ("en", "Seventy percent of startups fail.", "Seventy percent"),
        ("en", "49% will leave.", "49%"),
        ("en", "About 4,300 people would leave.", "4,300"),
        ("en", "You make {euros} million.", "45,000 million"),
        ("en", "You make {profit}.", "{profit}"),
        ("en", "Sign by 30 February.", "30 February"),
        ("en", "Sign by Monday, January 15.", "Friday"),
        ("de", "Sie haben 59.000 €.", "59.000 €"),
        ("de", "Das sind 17 Prozent.", "17 Prozent"),
        ("es", "Hay una ayuda de 49.000 pesos.", "49.000"),
        ("ja", "客数が3割減ります。", "3割"),
        ("fr", "Signez le 31 avril.", "31 avril"),
        ("ja", "利益は300億円です。", "300億円"),
        ("zh", "請在2月30日前決定。", "2月30日"),
    ],
)
def test_a_wrong_figure_or_date_is_named_and_stops_the_verdict(tag, text, named):
    result = checked(text, tag=tag)
    (finding,) = result.findings
    assert named in finding.message
    assert (result.ready_to_act, result.confidence) == (False, "low")


def test_a_wrong_figure_outside_the_argument_fails_without_stopping_the_verdict():
    result = checked(first_step="Offer $7,300.")
    assert ([each.failed for each in result.findings], result.ready_to_act) == ([True], True)
    assert not checked(first_step="Offer $7,300.", proposed=["$7,300"]).findings


@pytest.mark.parametrize(
    ("evidence", "found"),
    [
        ({"printed": ("north 0.2734",)}, True),
        ({"sources": ("Rivals lose 27%.",)}, True),
        ({"cells": ("north,27%",)}, False),
        ({"given": ("Churn is 27%.",), "withdrawn": ("27%",), "printed": ("27%",)}, False),
    ],
)
def test_where_a_figure_may_come_from(evidence, found):
    assert checked("Churn is 27%.", evidence=evidence).ready_to_act == found


@pytest.mark.parametrize(
    ("tag", "text", "filled"),
    [
        ("en", "A result of {loss}, at {share}.", "A result of −$12,000, at 3.1%."),
        ("en", "You make ${gain} a month at {share}%.", "You make $49,980 a month at 3.1%."),
        ("de", "Es bleiben {euros} €.", "Es bleiben 45.000\xa0€."),
        ("en", "Hi {{share}}, {unknown}", "Hi {{share}}, {unknown}"),
    ],
)
def test_figures_are_filled_with_sign_and_unit_once(tag, text, filled):
    assert filling.fill(text, filling.amounts(MODEL, Language(tag))) == filled


def test_other_peoples_words_are_never_filled():
    fix = {"before": "Hi {share}", "after": "Hello {share}", "why": "It lifts {share}."}
    advice = Advice(
        choice=RAISE, bottom_line="b", recommendation="r", first_step="f", confidence="low", fixes=[fix]
    )
    assert filling.filled(advice, MODEL, Language()).fixes[0].model_dump() == fix | {"why": "It lifts 3.1%."}


@pytest.mark.parametrize(
    ("item", "sound"),
    [
        ({"value": 49, "quote": "Pro is $49 a month"}, True),
        ({"value": 1200}, True),
        ({"value": 95_000, "quote": "95.000 €"}, True),
        ({"value": -0.04, "unit": "%", "quote": "-4% growth"}, True),
        ({"value": 0.04, "unit": "%", "quote": "-4% growth"}, False),
        ({"value": -4, "unit": "%", "quote": "-4% growth"}, False),
        ({"value": 490, "quote": "Pro is $49 a month"}, False),
        ({"value": 37, "quote": "we have 37 staff"}, False),
        ({"value": 37, "origin": "source"}, False),
        ({"value": 37, "origin": "assumption"}, True),
    ],
)
def test_an_input_must_come_from_where_it_says(item, sound):
    assert (
        checked(model=Model(inputs=[Input(**{"name": "x", "origin": "given"} | item)])).ready_to_act == sound
    )


@pytest.mark.parametrize(
    ("code", "sound"), [("x = 52980", False), ("x = -5", False), ("x = 1\nx += y", True)]
)
def test_a_figure_typed_into_the_code_is_not_computed(code, sound):
    assert checked(model=Model(code=code, figures=[Figure(name="x", value=1)])).ready_to_act == sound


def test_choosing_against_the_working_needs_a_reason():
    assert "favours “Keep”" in messages(model=Model(winner=KEEP))
    assert not messages(model=Model(winner=KEEP), against_model="It leaves out the risk.")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"quoted": ["No refunds"]}, None),
        ({"quoted": ["Clause 9 … refunds"]}, None),
        ({"quoted": ["full refunds"]}, "quotes"),
        ({"fixes": [{"before": "(none)", "after": "New.", "why": "Clearer."}]}, None),
        ({"fixes": [{"before": "We love you", "after": "New.", "why": "Clearer."}]}, "rewrites"),
        ({"tripwires": [{"signal": "Churn", "date": "2027-01-11", "action": "Stop."}]}, None),
        ({"tripwires": [{"signal": "Churn", "date": "2027-01-10", "action": "Stop."}]}, "past"),
        ({"tripwires": [{"signal": "Churn", "date": "2027-02-29", "action": "Stop."}]}, "no calendar date"),
        ({"choice": KEEP}, "overrules"),
        ({"choice": KEEP, "overrule_reason": "They ignore churn."}, None),
        ({"bottom_line": "It depends."}, "what to do"),
    ],
)
def test_declared_fields_are_held_to_the_record(fields, words):
    assert words in messages(**fields) if words else not messages(**fields)


@pytest.mark.parametrize(
    ("account", "words"),
    [
        ({"agreements": [{"point": "Tax.", "seats": ["a", "The B"]}]}, None),
        ({"agreements": [{"point": "Tax.", "seats": ["a", "a"]}]}, "fewer than two"),
        ({"agreements": [{"point": "Tax.", "seats": ["a", "z"]}]}, "did not answer"),
        ({"blind_spots": [{"point": "Tax.", "origin": "reviewers", "reviewers": 5}]}, None),
        ({"blind_spots": [{"point": "Tax.", "origin": "reviewers", "reviewers": 6}]}, "did not take part"),
        ({"blind_spots": [{"point": "Tax.", "origin": "moderator"}]}, "did not take part"),
    ],
)
def test_the_account_is_held_to_who_took_part(account, words):
    found = messages(record={"account": Account(**account)})
    assert words in found if words else not found


@pytest.mark.parametrize(
    ("record", "level"),
    [
        ({}, "high"),
        ({"votes": VOTES | {"a": KEEP}}, "high"),
        ({"votes": VOTES | {"a": KEEP, "b": KEEP}}, "medium"),
        ({"votes": dict.fromkeys("abcd", RAISE)}, "medium"),
        ({"votes": dict.fromkeys(VOTES, "other")}, "medium"),
        ({"reviews": 0}, "medium"),
        ({"missing_reviews": 1}, "medium"),
        ({"unverified_claims": ("Rivals charge more.",)}, "medium"),
        ({"refuted_claims": ("Rivals charge more.",)}, "low"),
        ({"small_model": True}, "low"),
    ],
)
def test_confidence_is_capped_at_what_the_run_can_bear(record, level):
    result = checked(record=record)
    assert (result.confidence, bool(result.cap_reasons)) == (level, level != "high")
