"""Rows that add up others, and would be counted twice. A label only raises the suspicion."""

import re
from collections import Counter

from decision_council.inputs.files.columns import amounts, shape

TOTAL = re.compile(
    r"(.* )?(sub-? ?)?totals?\W*|totals? .*"
    r"|(sum|average|summe|gesamt\w*|total[ei]|totaal|итого|[合总小][计計])\W*",
    re.IGNORECASE,
)
MOST_GROUPS = 200  # under one subtotal; a grand total may cover any number

Row = tuple[int, list[str]]  # its number in the file, and its cells


def find(body: list[Row]) -> tuple[set[int], list[str]]:
    """The totals rows' numbers, and a remark on those that only look like one."""
    labels = {line: label for line, row in body if (label := _label(row))}
    if len(body) > 3 and not body[-1][1][0] and {*map(shape, body[-1][1])} <= {"number", "missing"}:
        labels[body[-1][0]] = ""
    if not labels:
        return set(), []
    columns = [amounts([row[place] for _, row in body]) for place in range(len(body[0][1]))]
    figures = list(zip((line for line, _ in body), zip(*columns, strict=True), strict=True))
    totals = max(_confirmed(figures, labels), _confirmed(figures[::-1], labels), key=len)
    doubted = [line for line, label in labels.items() if label and line not in totals]
    if not doubted:
        return totals, []
    more = f" and {len(doubted) - 1:,} more" if len(doubted) > 1 else ""
    return totals, [
        f'row {doubted[0]} ("{labels[doubted[0]]}"){more}: named like a total, '
        "but not the sum of other rows, so counted as data"
    ]


def _label(row: list[str]) -> str | None:
    label = next(filter(None, row))
    if len(label) >= 60 or not TOTAL.fullmatch(label):
        return None
    shapes = [shape(cell) for cell in row]
    return label if shapes.count("text") == 1 and "date" not in shapes else None


def _confirmed(figures: list[tuple[int, tuple[float, ...]]], labels: dict[int, str]) -> set[int]:
    """A customer's row may add up by chance, but most of that customer's rows will not."""
    rows = Counter(labels.values())
    sums = Counter(labels[line] for line in _spans(figures, labels))
    chance = {name for name in sums if sums[name] * 2 <= rows[name]}
    spans = _spans(figures, {line: name for line, name in labels.items() if name not in chance})
    # A row equal to its neighbour is a subtotal only in a table that has others.
    return set(spans) if any(span > 1 for span in spans.values()) else set()


def _spans(figures: list[tuple[int, tuple[float, ...]]], labels: dict[int, str]) -> dict[int, int]:
    """For each labelled row that adds up those before it, how many it covers."""
    import numpy as np

    running = np.zeros(1 + len(figures[0][1]))  # a count of rows, then each column's sum
    starts, spans = [running], {}
    for line, row in figures:
        if line in labels:
            since = running - np.array([starts[0], *starts[-MOST_GROUPS:]])
            counts, sums, own = since[:, :1], since[:, 1:], np.array(row)
            mean = labels[line].casefold().startswith("average")
            expected, rounding = (sums / np.maximum(counts, 1), 0.05) if mean else (sums, 0.001)
            agreeing = (abs(expected - own) < rounding * abs(own)).sum(axis=1)
            if agreeing.any():
                spans[line] = int(counts[agreeing.argmax(), 0])
                starts.append(running)
                continue
        running = running + np.array((1, *row))
    return spans
