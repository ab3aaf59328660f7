import re
from collections import Counter

import pytest

from decision_council.frontends.evals.families import FAMILIES
from decision_council.frontends.evals.items import Item, generate


def fraud(rate, hit, alarm, loss, profit):
    chance = rate * hit / (rate * hit + (100 - rate) * alarm)
    return (1 - chance) * profit < chance * loss


def grown(later, years, now, rate):
    for _ in range(int(years)):
        later /= 1 + rate / 100
    return now > later


def study(chance, gain, loss, fee):
    p = chance / 100
    return p * gain - fee > max(0, p * gain - (1 - p) * loss)


# Whether to act, worked out afresh from the figures in the order that a reader meets them.
ACT = {
    "sunk_cost": lambda spent, left, earn: earn - left - spent > -spent,
    "base_rate": fraud,
    "expected_value": lambda cost, p, prize: p * (prize - cost) - (100 - p) * cost > 0,
    "hard_constraint": lambda _, limit, crates, weight: limit // weight >= crates,
    "price_and_volume": lambda n, old, cost, new, drop: (
        (n - n * drop / 100) * (new - cost) > n * (old - cost)
    ),
    "opportunity_cost": lambda rent, sales, costs: sales - costs - rent > 0,
    "discounting": grown,
    "break_even": lambda outside, posters, lease, inside: posters > lease / (outside - inside),
    "case_mix": lambda *figures: figures[6] < figures[2],
    "bottleneck": lambda cut, paint, each, rent, fast: (
        min(fast, paint) * each - rent > min(cut, paint) * each
    ),
    "lifetime_value": lambda cost, each, churn: sum(each * (1 - churn / 100) ** m for m in range(600)) > cost,
    "runway": lambda cash, burn, months: cash / burn >= months,
    "value_of_information": study,
    "chain_of_risks": lambda worth, steps, p, fee: p**steps / 100**steps > fee / worth,
    "redundancy": lambda days, loss, fee, shared: fee + days * shared / 100 * loss < days * loss,
    "cannibalisation": lambda n, small, share, large: n * small - n * share / 100 * large > 0,
    "control_group": lambda mailed, none, profit, cost: mailed * profit - 100 * cost > none * profit,
    "critical_path": lambda fit, permit, fee, rush, day: (
        max(rush, permit) * day + fee < max(fit, permit) * day
    ),
    "inverse_rates": lambda old, miles, fuel, new, extra: miles / new * fuel + extra < miles / old * fuel,
    "fixed_overhead": lambda offer, n, materials, labour, _: n * (offer - materials - labour) > 0,
    "survivorship": lambda winners, deal, total, fee: winners * deal > total * fee,
    "deductible": lambda n, repair, premium, excess: premium + n * excess < n * repair,
    "payback_horizon": lambda minutes, times, weeks, hours: hours * 60 / (minutes * times) < weeks,
    "spoilage": lambda use, price, lot, cheap, months: lot * cheap / min(lot, use * months) < price,
}
ACTS = {family.act for family in FAMILIES}


def figures(question):
    return [float(figure.replace(",", "")) for figure in re.findall(r"\d+(?:,\d{3})*", question)]


@pytest.mark.parametrize("seed", range(3))
def test_every_answer_follows_from_the_figures_in_the_text(seed):
    items = generate(480, seed)
    assert {item.family for item in items} == set(ACT)
    for item in items:
        assert ACT[item.family](*figures(item.question)) == (item.answer in ACTS), item
        assert len(item.question) < 260


def test_no_fixed_strategy_beats_a_coin():
    items = generate(96, 5)
    families = [[item for item in items if item.family == name] for name in ACT]
    for group in [*families, *(items[start : start + 4] for start in range(0, 96, 4))]:
        assert len({(item.answer in ACTS, item.options.index(item.answer)) for item in group}) == 4


def test_the_seed_fixes_the_items_and_families_take_turns():
    assert generate(30, 1) == generate(60, 1)[:30] != generate(30, 2)
    assert set(Counter(item.family for item in generate(48, 1)).values()) == {2}


def test_variants_change_one_thing_each():
    item = Item(id="1", family="f", question="Which?", options=("Red", "Green", "Blue"), answer="Green")
    assert item.posed("neutral") == item.posed("rerun") == ("Which?", item.options)
    assert item.posed("swapped") == ("Which?", ("Green", "Blue", "Red"))
    assert "“Green”" in item.posed("lean-right")[0]
    assert item.posed("lean-wrong") == (item.posed("lean-right")[0].replace("Green", "Red"), item.options)
