"""Mean ranks, and how far the reviewers agree beyond chance. A ballot lists seats, best first."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist, fmean
from typing import Literal

from decision_council.protocol.base import Frozen

Ballots = Sequence[Sequence[str]]


class Agreement(Frozen):
    w: float
    """Kendall's W, in Durbin's form where own votes are left out. 1 is identical rankings."""
    chance: float
    """The W that random ballots give on average."""
    p: float
    level: Literal["at chance", "weak", "clear"]


def mean_ranks(ballots: Ballots) -> dict[str, float]:
    """Best first."""
    ranks = defaultdict(list)
    for ballot in ballots:
        for rank, seat in enumerate(ballot, 1):
            ranks[seat].append(rank)
    return dict(sorted(((seat, fmean(got)) for seat, got in ranks.items()), key=lambda pair: pair[1]))


def _spread(ballots: Ballots) -> float:
    totals: dict[str, float] = defaultdict(float)
    for ballot in ballots:
        for rank, seat in enumerate(ballot, 1):
            totals[seat] += rank - (len(ballot) + 1) / 2
    return sum(total**2 for total in totals.values())


def _covariance(one: Sequence[str], other: Sequence[str]) -> float:
    a, b, both = len(one), len(other), len(set(one) & set(other))
    return a * (a + 1) * b * (b + 1) / 144 * (both - both / a - both / b + both**2 / (a * b))


def _beta_tail(value: float, mean: float, variance: float) -> float:
    """The upper tail of the beta law with these moments, by Paulson's normal approximation."""
    size = mean * (1 - mean) / variance - 1
    if size <= 0:  # ballots so few and uneven that no spread would be surprising
        return 1
    a, b = 1 / (9 * mean * size), 1 / (9 * (1 - mean) * size)
    root = (value * (1 - mean) / ((1 - value) * mean)) ** (1 / 3)
    return 1 - NormalDist().cdf(((1 - b) * root - (1 - a)) / (b * root**2 + a) ** 0.5)


def agreement(ballots: Ballots) -> Agreement | None:
    """None where the ballots share no seat to agree or disagree about."""
    ballots = [ballot for ballot in ballots if len(ballot) > 1]
    variance = 4 * sum(_covariance(one, other) for one, other in combinations(ballots, 2))
    if not variance:
        return None
    order = list(mean_ranks(ballots))
    seen = _spread(ballots)
    most = max(seen, _spread([sorted(ballot, key=order.index) for ballot in ballots]))
    expected = sum((len(ballot) ** 3 - len(ballot)) / 12 for ballot in ballots)
    # The spread moves in steps of two, hence the continuity correction.
    p = _beta_tail(max(seen - 1, 0) / (most + 2), expected / (most + 2), variance / (most + 2) ** 2)
    level: Literal["at chance", "weak", "clear"] = (
        "at chance" if seen <= expected else "clear" if p < 0.05 else "weak"
    )
    return Agreement(w=round(seen / most, 3), chance=round(expected / most, 3), p=round(p, 3), level=level)
