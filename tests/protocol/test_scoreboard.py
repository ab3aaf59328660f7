from collections import Counter
from itertools import permutations

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from decision_council.protocol.scoreboard import agreement, mean_ranks

SEATS = "ABCDE"


def test_mean_ranks_are_best_first():
    assert mean_ranks(["BAC", "BCA", "ABC", "BAC"]) == {"B": 1.25, "A": 2.0, "C": 2.75}
    assert list(mean_ranks(["CAB", "CBA", "CAB"])) == ["C", "A", "B"]


def test_identical_ballots_agree_fully():
    found = agreement([SEATS] * 5)
    assert (found.w, found.chance, found.level) == (1, 0.2, "clear")


def test_own_votes_left_out_take_durbins_form():
    found = agreement([SEATS.replace(own, "") for own in SEATS])
    assert (found.w, found.chance, found.level) == (1, 0.278, "clear")


def test_rotated_ballots_are_at_chance():
    found = agreement([SEATS[cut:] + SEATS[:cut] for cut in range(5)])
    assert (found.w, found.level) == (0, "at chance")


@pytest.mark.parametrize("ballots", [[], ["AB"], ["A", "B"], ["AB", "CD"]])
def test_ballots_that_do_not_overlap_say_nothing(ballots):
    assert agreement(ballots) is None


def every_spread(panels):
    """For each spread of rank totals: how many sets of ballots give it, and one of them."""
    counts, examples = Counter({(0,) * 5: 1}), {(0,) * 5: []}
    complete = len(set(panels)) == 1
    for panel in panels:
        grown, found = Counter(), {}
        ranks = [(b, [b.index(s) if s in b else 0 for s in SEATS]) for b in permutations(panel)]
        for totals, count in counts.items():
            for ballot, added in ranks:
                new = [a + b for a, b in zip(totals, added, strict=True)]
                # With complete ballots the seats are interchangeable, which keeps the states few.
                key = tuple(sorted(new) if complete else new)
                grown[key] += count
                if key not in found:
                    names = dict(zip(sorted(SEATS, key=lambda s: new[SEATS.index(s)]), SEATS, strict=True))
                    cast = [*examples[totals], ballot]
                    found[key] = [[names[s] for s in b] for b in cast] if complete else cast
        counts, examples = grown, found
    spreads = {}
    for totals, count in counts.items():
        entry = spreads.setdefault(sum(total**2 for total in totals), [0, examples[totals]])
        entry[0] += count
    return [spreads[spread] for spread in sorted(spreads, reverse=True)]


@pytest.mark.parametrize("panels", [[SEATS] * 5, [SEATS.replace(own, "") for own in SEATS]])
def test_agreement_is_clear_exactly_when_the_exact_test_says_so(panels):
    spreads = every_spread(panels)
    total, at_least = sum(count for count, _ in spreads), 0
    for count, ballots in spreads:
        at_least += count
        found = agreement(ballots)
        assert (found.level == "clear") == (at_least / total < 0.05)
        assert found.p == pytest.approx(at_least / total, abs=0.04)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(st.sampled_from(SEATS), unique=True, min_size=1), max_size=5))
@example([list("CAEB"), list("EBD")])
def test_any_uneven_ballots_give_figures_in_range(ballots):
    found = agreement(ballots)
    assert found is None or (0 <= found.w <= 1 and 0 <= found.p <= 1)
