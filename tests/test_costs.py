from collections import Counter

import pytest

from decision_council.protocol.text import dollars
from decision_council.service import costs
from tests import fakes


@pytest.mark.parametrize(
    "settings",
    [
        {"depth": "quick", "moderator": "on"},
        {"frame": False, "models": ["a", "b"], "reviewer_models": ["r"], "chair": "c"},
        {"depth": "deep", "models": ["a", "b"]},
        {"seats": ["executor"]},
    ],
)
def test_the_plan_is_the_calls_that_are_made(settings):
    council = fakes.Council(**settings)
    planned = {
        (row.role, row.model): row.calls for row in costs.estimate(council.record.spec).plan if row.certain
    }
    assert planned == Counter((request.role, request.model) for request in council.router.requests)


def test_no_run_makes_more_calls_than_the_most_that_was_planned():
    claims = [{"claim": f"Rival {name} charges more.", "topic": name, "key": True} for name in "ABCDEF"]
    failing = {"scripts": [{"code": "1 / 0"}]}
    changes = {
        "frame": {"facts": [], "figures_matter": True},
        "work": failing,
        "straight_work": failing,
        "answer": {"choice": fakes.RAISE},
        "model": {"code": "1 / 0"},
        "chair": {"outside_facts": claims},
    }
    council = fakes.Council(lambda role, *_: changes.get(role), models=["openai:gpt-4o"], research="on")
    planned = Counter()
    for row in costs.estimate(council.record.spec).plan:
        planned[row.role] += row.calls
    made = Counter(request.role for request in council.router.requests)
    assert made <= planned and made["fact_check"] == planned["fact_check"]


def test_one_unknown_price_makes_the_total_unknown():
    priced = costs.estimate(fakes.spec(models=["openai:gpt-4o"]))
    assert 0 < priced.cost < priced.most_cost
    assert costs.estimate(fakes.spec(models=["openai:gpt-4o"], chair="own")).cost is None
    assert costs.estimate(fakes.spec(models=["local:"])).cost == 0


def test_a_small_cost_is_never_shown_as_nothing():
    shown = [dollars(amount) for amount in (None, 0, 0.00001, 0.00123, 1234.5)]
    assert shown == ["unknown", "$0.00", "under $0.0001", "$0.0012", "$1,234.50"]
