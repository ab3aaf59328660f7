"""Rows that are the mean of others, and that no name marks as such.

As with a total, the row stands first or last, or is one of several that cut the whole table into groups. But a
mean lies among its rows, so their number is no evidence. What counts is how finely it hits, given their spread.
"""

from math import log10

import numpy as np
from numpy.typing import NDArray

from decision_council.inputs.tables.sheet import Mask

UNLIKELY = 3  # powers of ten against chance, from which a mean is no accident
LONGEST_GROUP = 5_000  # rows under one of several means; a lone mean may cover any number
MOST_GROUPS = 2_000
MOST_FLAT = 20  # groups of equal figures, after which a column is taken to repeat itself

Figures = NDArray[np.float64]
Spans = dict[int, range]


def find(table: Figures, dated: Mask) -> tuple[Spans, bool]:
    """Each mean's row with the rows that it covers, and whether chance is ruled out. A gap in `table` is NaN."""
    table = np.asfortranarray(table)  # each column in one piece, which is far quicker to add up
    last = len(table) - 1
    below, below_odds = _best(table, dated)
    flipped, above_odds = _best(table[::-1], dated[::-1])
    above = {last - row: range(last - span.stop + 1, last - span.start + 1) for row, span in flipped.items()}
    spans = below if below_odds >= above_odds else above
    # A base case is the mean of the cases spread evenly around it, and is data.
    lopsided = any(
        _is_lopsided(values[span.start : span.stop]) for span in spans.values() for values in table.T
    )
    return spans, lopsided and max(below_odds, above_odds) >= UNLIKELY


def _best(table: Figures, dated: Mask) -> tuple[Spans, float]:
    """The likeliest reading in which means stand below their rows, and its odds."""
    best: Spans = {}
    best_odds, last = 0.0, len(table) - 1
    if last < 3 or dated[last]:
        return best, best_odds
    spreads = np.nan_to_num(np.fmax.reduce(table) - np.fmin.reduce(table))
    lone = {last: range(last)}
    for values, spread in zip(table.T[:20], spreads, strict=False):
        for spans in (lone, _chain(values, last, spread), _chain(values, last - 1, spread)):
            if not spans or dated[list(spans)].any():
                continue
            odds = _odds(values, spans, spread)
            if odds <= best_odds:
                continue
            if not all(
                _mostly_agree(table[row], table[s.start : s.stop], spreads) for row, s in spans.items()
            ):
                continue
            if last not in spans:  # then it must be the mean of all rows, or of the groups' means
                data = np.delete(table[:last], list(spans), axis=0)
                if not any(_mostly_agree(table[last], rows, spreads) for rows in (data, table[list(spans)])):
                    continue
            best, best_odds = lone | spans, odds
    return best, best_odds


def _chain(values: Figures, end: int, spread: float) -> Spans:
    """From the end backwards, each mean shows where its group began, and so where the mean before it is."""
    spans: Spans = {}
    flat = 0
    while end > 0 and len(spans) < MOST_GROUPS and flat < MOST_FLAT:
        before = values[max(0, end - LONGEST_GROUP) : end][::-1]
        means = np.nancumsum(before) / np.maximum(np.cumsum(~np.isnan(before)), 1)
        sizes = (np.flatnonzero(_agrees(values[end], means, spread)) + 1).tolist()
        if not sizes:
            break
        # A group's first row may equal its mean, so a group of one is the last resort.
        size = end if end in sizes[:3] else next((size for size in sizes if size > 1), 1)
        spans[end] = range(end - size, end)
        if (before[:size] == values[end]).all():
            flat += 1
        end -= size + 1
    several = len(spans) > 1 and sum(map(len, spans.values())) >= 2 * len(spans)
    return spans if end < 0 and several else {}


def _mean(rows: Figures) -> Figures:
    means: Figures = np.nansum(rows, axis=0) / np.maximum((~np.isnan(rows)).sum(axis=0), 1)
    return means


def _agrees(own: float, means: Figures, spread: float) -> Mask:
    """To within its rounding, unless that is so coarse that many a row would agree."""
    decimals = len(f"{own:.6f}".rstrip("0").partition(".")[2])
    return abs(means - own) <= min(0.501 * 10.0**-decimals, 0.01 * spread)


def _mostly_agree(own: Figures, rows: Figures, spreads: Figures) -> bool:
    means = _mean(rows)
    agree = [
        _agrees(own[at], means[at], spreads[at]) for at in np.flatnonzero(~np.isnan(own) & (spreads > 0))
    ]
    return bool(agree) and int(np.count_nonzero(agree)) * 2 >= len(agree)


def _odds(values: Figures, spans: Spans, spread: float) -> float:
    """In powers of ten: how many other values each mean might have had, less the freedom to choose its group."""
    odds = 0.0
    for row, span in spans.items():
        group = values[span.start : span.stop]
        if not _agrees(values[row], _mean(group), spread):
            return 0
        width = np.fmax.reduce(group) - np.fmin.reduce(group)
        if width > 0 and values[row]:
            millionths = f"{values[row] * 1e6:.0f}"
            step = 10.0 ** (len(millionths) - len(millionths.rstrip("0")) - 6)
            odds += log10(width / step)
        if span.start:
            odds -= log10(len(span))
    return odds


def _is_lopsided(group: Figures) -> bool:
    ordered = np.sort(group[~np.isnan(group)])
    return len(ordered) > 2 and not np.allclose(ordered + ordered[::-1], ordered[0] + ordered[-1])
