"""95% intervals for a mean over items that come in families."""

from collections.abc import Sequence
from statistics import fmean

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
    import numpy as np
    from scipy import stats

    mean = fmean(values)
    names, cluster = np.unique(families, return_inverse=True)
    count = len(names)
    # Kish's effective number: one family that holds most of the items makes the others count for little.
    effective = len(values) ** 2 / (np.bincount(cluster) ** 2).sum()
    # Two made-up items, one at each extreme, keep identical values from passing for certainty.
    padded, cluster = np.append(values, [least, 1.0]), np.append(cluster, [count, count + 1])
    sums, sizes = np.bincount(cluster, padded), np.bincount(cluster)
    without_each = (sums.sum() - sums) / (sizes.sum() - sizes)
    jackknife = np.sqrt((len(sizes) - 1) * without_each.var())
    # Families that happen to agree are never taken for more evidence than unrelated items.
    error = max(jackknife, stats.sem(padded))
    reach = stats.t.ppf(1 - TAIL, max(effective - 1, 1)) * error if count > 1 else np.inf
    low, high = min(padded.mean() - reach, mean), max(padded.mean() + reach, mean)
    if (worth := round(effective)) < FEW_FAMILIES:
        # So few say little about their spread: this share of all families could be unlike any that was seen.
        unseen = stats.binomtest(0, worth).proportion_ci(1 - 2 * TAIL).high
        low, high = min(low, mean + unseen * (least - mean)), max(high, mean + unseen * (1 - mean))
    return Interval(mean=mean, low=max(float(low), least), high=min(float(high), 1.0))
