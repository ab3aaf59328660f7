"""95% intervals for a mean over items that come in families."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from statistics import fmean, pvariance, stdev

from decision_council.protocol.base import Frozen

TAIL = 0.025
FEW_FAMILIES = 10


class Interval(Frozen):
    mean: float
    low: float
    high: float

    @property
    def finding(self) -> str:
        """For a difference."""
        return "better" if self.low > 0 else "worse" if self.high < 0 else "inconclusive"


def interval(values: Sequence[float], families: Sequence[str], least: float = -1.0) -> Interval:
    """`values` lie between `least` and 1, one for each item: a score, or a paired difference of scores."""
    mean, sizes = fmean(values), Counter(families)
    sums = dict.fromkeys(sizes, 0.0)
    for family, value in zip(families, values, strict=True):
        sums[family] += value
    # Kish's effective number: one family that holds most of the items makes the others count for little.
    effective = len(values) ** 2 / sum(size**2 for size in sizes.values())
    # Two made-up items, one at each extreme, keep identical values from passing for certainty.
    padded = [*values, least, 1.0]
    clusters = [*zip(sums.values(), sizes.values(), strict=True), (least, 1), (1.0, 1)]
    whole = sum(padded)
    without_each = [(whole - part) / (len(padded) - size) for part, size in clusters]
    jackknife = math.sqrt((len(clusters) - 1) * pvariance(without_each))
    # Families that happen to agree are never taken for more evidence than unrelated items.
    error = max(jackknife, stdev(padded) / math.sqrt(len(padded)))
    reach = critical_t(max(effective - 1, 1)) * error if len(sizes) > 1 else math.inf
    low, high = min(fmean(padded) - reach, mean), max(fmean(padded) + reach, mean)
    if (worth := round(effective)) < FEW_FAMILIES:
        # So few say little about their spread: this share of all families could be unlike any that was seen.
        unseen = 1 - TAIL ** (1 / worth)  # the exact binomial bound for none in `worth`
        low, high = min(low, mean + unseen * (least - mean)), max(high, mean + unseen * (1 - mean))
    return Interval(mean=mean, low=max(low, least), high=min(high, 1.0))


@cache
def critical_t(freedom: float) -> float:
    """Student's t with `TAIL` beyond it. With t = √freedom · tan(angle), the density is a power of the cosine."""
    scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(math.pi)
    angle, left, step = 0.0, 0.5 - TAIL, 0.001 / math.sqrt(freedom)
    while (area := scale * math.cos(angle + step / 2) ** (freedom - 1) * step) < left:
        angle, left = angle + step, left - area
    return math.sqrt(freedom) * math.tan(angle + step * left / area)
