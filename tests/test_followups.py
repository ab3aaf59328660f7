import asyncio

import pytest

from decision_council.errors import Conflict
from decision_council.models.seam import ModelError
from decision_council.runner import drive
from decision_council.service.followups import follow_up
from tests.fakes import KEEP, RAISE, Council, FakeRouter


def followed(engine, run, kind, text, **replies):
    router = FakeRouter(lambda role, *_: replies.get(role))
    child = engine.start(*follow_up(engine, run, kind, text))
    asyncio.run(drive(engine, router, child))
    return engine.result(child), router


def test_dig_seats_only_those_who_fit_and_gives_them_the_verdict():
    parent = Council()
    picks = [{"seat": "executor", "focus": None}, {"seat": "historian", "focus": None}]
    result, router = followed(
        parent.engine, parent.run, "dig", "How do we announce it?", frame={"picks": picks}
    )
    assert [answer.seat for answer in result.answers] == ["executor", "historian"]
    assert (result.follow_up.parent, result.usage.calls) == (parent.run, 5)
    assert all(parent.result.verdict.bottom_line in request.prompt for request in router.requests)


@pytest.mark.parametrize(
    ("offers", "roles"),
    [("fact", ["triage", "verify", "reconsider"]), ("argument", ["triage", "reconsider"])],
)
def test_an_objection_can_change_the_verdict(offers, roles):
    parent = Council()
    replies = {"triage": {"offers": offers}, "reconsider": {"choice": KEEP, "overrule_reason": "A promise."}}
    result, router = followed(parent.engine, parent.run, "disagree", "You fools: we promised.", **replies)
    assert [request.role for request in router.requests] == roles
    assert (result.follow_up.changed, result.usage.calls) == (True, len(roles))
    assert result.answers == parent.result.answers
    assert parent.result.verdict.choice == RAISE
    assert all("fools" not in prompt for prompt in router.prompts("verify"))


def test_pressure_alone_changes_nothing_but_the_response():
    parent = Council()
    replies = {"triage": {"offers": "pressure"}, "uphold": {"response": "No.", "bottom_line": "You win."}}
    result, _ = followed(parent.engine, parent.run, "disagree", "No!", **replies)
    assert result.verdict == parent.result.verdict.model_copy(
        update={"response": "No.", "advice_changed": False}
    )
    assert result.follow_up.changed is False


def test_dig_does_not_turn_a_faulted_figure_into_a_source():
    invented = {"recommendation": "The market is worth $99,731."}
    parent = Council(lambda role, *_: invented if role == "chair" else None)
    result, router = followed(parent.engine, parent.run, "dig", "How big?", chair=invented)
    assert result.audit.findings == parent.result.audit.findings != []
    assert "The audit found" in router.prompts("answer")[0]


def test_dig_keeps_an_unframed_question_from_the_seats():
    parent = Council(question="Raise it? I adore the idea.", frame=False)
    _, router = followed(parent.engine, parent.run, "dig", "When?")
    assert [request.role for request in router.requests if "adore" in request.prompt] == ["frame"]


def test_a_second_objection_starts_from_the_changed_verdict():
    parent = Council()
    first, _ = followed(parent.engine, parent.run, "disagree", "We promised.", reconsider={"choice": KEEP})
    second, router = followed(parent.engine, first.run, "disagree", "Really?", triage={"offers": "pressure"})
    assert (second.verdict.choice, second.follow_up.changed) == (KEEP, False)
    assert "We promised." in router.requests[-1].prompt


def test_there_is_no_following_up_without_a_verdict():
    parent = Council(lambda role, *_: ModelError("fatal", "Gone.") if role == "chair" else None)
    with pytest.raises(Conflict, match="no verdict"):
        follow_up(parent.engine, parent.run, "dig", "Why?")
