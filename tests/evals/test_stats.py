import numpy as np
import pytest

from decision_council.frontends.evals.stats import critical_t, interval


def simulated(seed, sizes, gain=0.0, spread=0.0):
    """Paired right-or-wrong answers. `spread` makes a method better in some families and worse in others."""
    random = np.random.default_rng(seed)
    family = np.repeat(np.arange(len(sizes)), sizes)
    edge = gain + random.choice([-spread, spread], len(sizes))[family]
    first, second = (random.random(len(family)) < 0.5 + side * edge / 2 for side in (1, -1))
    return interval((first.astype(int) - second).tolist(), family.astype(str).tolist())


@pytest.mark.parametrize("sizes", [[1] * 24, [8] * 24, [30] * 3, [20] * 10, [30] * 3 + [5] * 15])
@pytest.mark.parametrize("spread", [0, 0.3])
def test_level_methods_are_seldom_told_apart(sizes, spread):
    runs = 300
    alarms = sum(simulated(seed, sizes, spread=spread).finding != "inconclusive" for seed in range(runs))
    # At a true rate of 5%, more than 24 of 300 has a chance of under 1%.
    assert alarms <= 24


@pytest.mark.parametrize(
    ("freedom", "tabled"), [(1, 12.706), (2, 4.303), (9, 2.262), (30, 2.042), (1000, 1.962)]
)
def test_critical_values_are_those_of_the_tables(freedom, tabled):
    assert critical_t(freedom) == pytest.approx(tabled, abs=0.001)


def test_a_planted_gain_is_found_and_covered():
    found = [simulated(seed, [10] * 24, gain=0.2) for seed in range(200)]
    assert np.mean([each.finding == "better" for each in found]) > 0.9
    assert np.mean([each.low <= 0.2 <= each.high for each in found]) >= 0.94


@pytest.mark.parametrize("value", [-1, 0, 0.25, 1])
@pytest.mark.parametrize("count", [1, 2, 9, 10, 24])
def test_identical_differences_are_not_certainty(value, count):
    found = interval([value] * count, [str(number) for number in range(count)])
    assert -1 <= found.low <= found.mean == value <= found.high <= 1
    assert found.high - found.low > 0.2


@pytest.mark.parametrize("count", range(1, 6))
def test_many_items_do_not_make_up_for_few_families(count):
    assert interval([1] * 200 * count, [str(n % count) for n in range(200 * count)]).finding == "inconclusive"


def test_with_plenty_of_unrelated_items_it_is_the_textbook_interval():
    found = interval([1] * 300 + [-1] * 200 + [0] * 500, [str(number) for number in range(1000)])
    assert (found.low, found.high) == pytest.approx((0.0566, 0.1434), abs=0.001)
