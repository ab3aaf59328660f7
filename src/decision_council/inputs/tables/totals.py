"""Rows that add up others, and would be counted twice.

A row must add up, and there must be a reason to think that this is no chance: it is named like a total, it
leaves out what other rows have, or the sum is too long to be an accident.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from decision_council.inputs.tables import averages
from decision_council.inputs.tables.amounts import shapes
from decision_council.inputs.tables.averages import Figures
from decision_council.inputs.tables.columns import Column, Kind, figures, kind
from decision_council.inputs.tables.sheet import Indices, Mask

WORDS = (
    r"(sub|grand)?(totals?|total[ei]|totaux|totaal|totalt)|(del|zwischen|gesamt|end)?(sum|summ?[ae])"
    r"|gesamt\w*|insgesamt|ergebnis|somm[ae]|soma|i alt|yhteensä|razem|celkem|összesen|toplam|jumlah|tổng"
    r"|итого?|всего|разом|σύνολο|المجموع|الإجمالي|कुल|รวม|합계|소계|총계|average|mean"
)
TOTAL = re.compile(rf"\b(?:{WORDS})\b|[合总總小総][计計]|汇总|集計")
MEAN = re.compile(r"\b(average|mean)\b", re.IGNORECASE)
MOST_GROUPS = 200  # under one subtotal; a grand total may cover any number
MOST_MISSES = 50  # after which rows of that look are taken for data
UNLIKELY = 7  # rows added up plus significant digits, from which a sum is no accident


@dataclass(frozen=True)
class Look:
    """Why a row may be a total. Rows that look alike stand or fall together."""

    label: str = ""
    blanks: bytes = b""


@dataclass
class Totals:
    spans: dict[int, range]
    """Each total's row, and the rows that it covers."""
    doubted: list[int]
    """Rows that look like a total, and are counted as data."""
    means: list[int] = field(default_factory=list)
    """Rows that are the mean of others, perhaps by chance, and are counted as data."""


def find(columns: list[Column]) -> Totals:
    kinds = [column.mostly() for column in columns]
    numeric = [column for column, found in zip(columns, kinds, strict=True) if found == "number"]
    if not numeric:
        return Totals({}, [])
    dated = np.zeros(len(columns[0].places), bool)
    for column, found in zip(columns, kinds, strict=True):
        if found == "date":
            dated |= column.where([kind(shape) == "date" for shape in shapes(column.cells)])
    looks = _looks(columns, kinds, dated)
    if dated.all() and not looks:
        return Totals({}, [])
    table = np.column_stack([figures(column) for column in numeric])
    last = len(table) - 1
    below = _confirmed(table, looks, dated)
    flipped = _confirmed(table[::-1], {last - row: look for row, look in looks.items()}, dated[::-1])
    above = {last - row: range(last - row + 1, last - span.start + 1) for row, span in flipped.items()}
    spans = max(below, above, key=len)
    if spans:  # a grand total may stand at the other end
        spans |= _grand(table, looks, spans)
    means, certain = _means(numeric, table, dated, spans)
    if certain:
        spans |= means
    named = [row for row, look in looks.items() if look.label and row not in spans]
    labels = Counter(looks[row].label for row in named)
    doubted = [row for row in named if labels[looks[row].label] < 20 and table[row].any()]
    return Totals(spans, doubted, sorted(means.keys() - spans.keys()))


def _means(
    numeric: list[Column], table: Figures, dated: Mask, totals: dict[int, range]
) -> tuple[dict[int, range], bool]:
    """Among the rows that are no totals. A mean counts a zero and skips a gap, so the two are told apart."""
    rows = np.delete(np.arange(len(table)), list(totals))
    if len(rows) < 4 or dated[rows[[0, -1]]].all():
        return {}, False
    values = table[rows]
    for own, column in zip(values.T, numeric, strict=True):
        places = column.places[rows]
        gaps = [place for place in np.unique(places[own == 0]) if kind(column.cells[place]) != "number"]
        own[np.isin(places, gaps)] = np.nan
    filled = ~np.isnan(values).all(axis=1)
    if not filled.all():
        rows, values = rows[filled], values[filled]
    spans, certain = averages.find(values, dated[rows])
    return {int(rows[row]): range(rows[s[0]], rows[s[-1]] + 1) for row, s in spans.items()}, certain


def _looks(columns: list[Column], kinds: list[Kind], dated: Mask) -> dict[int, Look]:
    # Columns after the last figure are often remarks, which any row may leave empty.
    leading = columns[: len(kinds) - kinds[::-1].index("number")]
    filled = np.column_stack([column.where([cell != "" for cell in column.cells]) for column in leading])
    gaps = ~filled[:, filled.mean(axis=0) > 0.5]
    looks = {row: Look(blanks=gaps[row].tobytes()) for row in _rows(gaps.any(axis=1) & ~dated)}
    unlabelled = np.ones(len(dated), bool)
    for column, found in zip(columns[:4], kinds, strict=False):
        if column is not columns[0] and found != "text":
            continue
        cells, places = column.cells, column.places
        named = np.isin(places, _named(cells, places[unlabelled]))
        for row in _rows(named & unlabelled):
            if not dated[row] or _is_only_total(cells[places[row]]):
                looks[row] = Look(label=cells[places[row]])
        if found == "text":
            unlabelled &= column.where([cell == "" for cell in cells])
    return looks


def _named(cells: list[str], places: Indices) -> list[int]:
    """The places of those that hold a word for a total."""
    used = np.flatnonzero(np.bincount(places)).tolist()
    found = shapes([cells[place] for place in used])
    named = {shape for shape in set(found) if len(shape) < 60 and TOTAL.search(shape.lower())}
    return [place for place, shape in zip(used, found, strict=True) if shape in named]


def _is_only_total(label: str) -> bool:
    return re.fullmatch(WORDS, label.lower().replace(" ", "").rstrip(":")) is not None


def _rows(mask: Mask) -> list[int]:
    return [int(row) for row in np.flatnonzero(mask)]


def _confirmed(table: Figures, looks: dict[int, Look], dated: Mask) -> dict[int, range]:
    """A customer's row may add up by chance, but most of that customer's rows will not."""
    chain = _chain(table, dated)
    looks = {row: Look() for row in [*chain, len(table) - 1] if not dated[row]} | looks
    rows = Counter(looks.values())
    spans = _spans(table, looks, chain)
    sums = Counter(looks[row] for row in spans)
    kept = {
        row: look
        for row, look in looks.items()
        if not 0 < sums[look] * 2 <= rows[look] or row in chain or len(spans.get(row, ())) > 2 * UNLIKELY
    }
    spans = _spans(table, kept, chain)
    # A row equal to its neighbour is a subtotal only in a table that has others.
    last = len(table) - 1
    if last in spans and _is_only_total(looks[last].label):
        return spans
    return spans if any(len(span) > 1 for span in spans.values()) else {}


def _spans(table: Figures, looks: dict[int, Look], chain: set[int]) -> dict[int, range]:
    """For each suspected row that adds up those before it, which rows it covers."""
    running = np.zeros(1 + table.shape[1])  # a count of rows, then each column's sum
    starts, firsts, spans, done = running[None, :], [0], {}, 0
    misses: Counter[Look] = Counter()
    for row in sorted({0, *looks}):
        look, own = looks.get(row, Look()), table[row]
        if misses[look] > MOST_MISSES and row < len(table) - 1:
            continue
        running = running + np.r_[table[done:row].any(axis=1).sum(), table[done:row].sum(axis=0)]
        done = row
        counts, sums = (running - starts)[:, 0], (running - starts)[:, 1:]
        if MEAN.search(look.label):
            agree = abs(sums / np.maximum(counts, 1)[:, None] - own) < 0.05 * abs(own)
        elif look.label:
            agree = abs(sums - own) < 0.001 * abs(own)
        else:
            agree = abs(sums - own) < np.minimum(0.001 * abs(own), 0.011 + 1e-9 * abs(own))
        best = len(starts) - 1 - int(agree.sum(axis=1)[::-1].argmax())  # of equals, the nearest
        if agree[best].any() and (row in chain or _credible(look, own, agree[best], int(counts[best]))):
            spans[row] = range(firsts[best], row)
            misses[look] -= 1
            starts = np.vstack([starts[:1], starts[1:][-MOST_GROUPS:], running])
            firsts = [0, *firsts[1:][-MOST_GROUPS:], row + 1]
            done = row + 1
        elif row == 0:  # perhaps a grand total, above the first group
            starts, firsts = np.vstack([starts, np.r_[1, own]]), [0, 1]
        else:
            misses[look] += 1
    return spans


def _credible(look: Look, own: Figures, agree: Mask, count: int) -> bool:
    if look.label:
        return True
    if look.blanks:
        return count > 1 or agree.sum() == np.count_nonzero(own)
    most = agree.sum() * 2 >= np.count_nonzero(own)
    return most and count > 2 and count + sum(map(_digits, own[agree])) >= UNLIKELY


def _digits(number: float) -> int:
    return len(f"{abs(number):.2f}".replace(".", "").strip("0"))


def _chain(table: Figures, dated: Mask) -> set[int]:
    """Subtotals that look like any other row. They are known by cutting the whole table into groups."""
    if dated[-2:].all():
        return set()
    for values in table.T[:20]:
        rows = np.flatnonzero(values)
        numbers = values[rows].tolist()
        for end in (len(numbers) - 1, len(numbers) - 2):  # a grand total may follow
            cuts = _cuts(numbers, end, rising=bool((values >= 0).all()))
            evidence = end - len(cuts) + sum(_digits(numbers[cut]) for cut in cuts)
            several = len(cuts) > 1 and end + 1 >= 3 * len(cuts)
            if several and evidence >= UNLIKELY + 2 * len(cuts) and not dated[rows[cuts]].any():
                return set(rows[cuts].tolist())
    return set()


def _cuts(numbers: list[float], end: int, rising: bool) -> list[int]:
    """From the end backwards, each sum shows where its group began, and so where the sum before it is."""
    cuts, gathered = [end], 0.0
    for place in range(end - 1, -1, -1):
        if place == cuts[-1]:
            continue
        gathered += numbers[place]
        if abs(gathered - numbers[cuts[-1]]) < 0.005:
            if place <= 1:  # a grand total may stand first
                return cuts
            cuts.append(place - 1)
            gathered = 0
        elif rising and gathered > numbers[cuts[-1]]:
            break
    return []


def _grand(table: Figures, looks: dict[int, Look], spans: dict[int, range]) -> dict[int, range]:
    whole = table.sum(axis=0) - table[list(spans)].sum(axis=0)
    return {
        row: range(len(table))
        for row in (0, len(table) - 1)
        if (row in looks or len(spans) > 1)
        and row not in spans
        and (abs(whole - 2 * table[row]) < 0.001 * abs(table[row])).any()
    }
