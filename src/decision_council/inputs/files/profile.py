"""The facts of a table that is too large to send."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from decision_council.inputs.files.columns import MISSING, Column

SAMPLE_ROWS = 20
MOST_GROUPS = 12
IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|no|number|code|zip|postcode|phone|sku|year))\W*$|[a-z]I[dD]$")
MEASURE = re.compile(r"(?i)(^|[\W_])(per|by|of|a|each|total|avg|average)[\s_-]|/\s*\w+\W*$")


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue().rstrip("\n")


def profile(columns: list[Column], totals: list[tuple[int, list[str]]]) -> str:
    count = len(columns[0].cells)
    parts = [
        f"[A computed profile, not the table itself. Its figures cover all {count:,} rows.]",
        "\n".join(["Columns:", *(f"- {column.name}: {_describe(column)}" for column in columns)]),
        *_groups(columns),
    ]
    if totals:
        shown = as_csv([f"row {line}", *row] for line, row in totals[-5:])
        parts.append(f"Totals rows left out of the figures: {len(totals):,}, ending with\n{shown}")
    places = sorted({step * (count - 1) // (SAMPLE_ROWS - 1) for step in range(SAMPLE_ROWS)}) if count else []
    sample = [[_short(c.values.get(c.cells[at], c.cells[at]), 200) for c in columns] for at in places]
    names = [column.name for column in columns]
    parts.append(f"Sample of {len(sample)} rows, evenly spaced:\n{as_csv([names, *sample])}")
    return "\n\n".join(parts)


def _describe(column: Column) -> str:
    import numpy as np

    if column.kind == "text":
        counts = Counter(filter(None, column.cells))
        facts = f"text; {len(column.cells) - counts.total()} missing; {len(counts)} distinct"
        top = [f"{_short(value)} ({n})" for value, n in counts.most_common(MOST_GROUPS) if n > 1]
        return facts + (f"; most common: {', '.join(top)}" if top else "") + _look_alikes(counts)
    known = [column.values[cell] for cell in column.cells if cell in column.values]
    missing = sum(cell.casefold() in MISSING for cell in column.cells)
    unread = len(column.cells) - len(known) - missing
    facts = f"{column.kind}; {missing} missing" + (f"; {unread} unreadable" if unread else "")
    if column.kind == "date":
        return f"{facts}; from {min(known)[:10]} to {max(known)[:10]}"
    numbers = np.array(known, dtype=float)
    if _identifies(column):
        return f"{facts}; {len(set(known))} distinct; from {_figure(min(numbers))} to {_figure(max(numbers))}"
    labels = ("sum", "mean", "min", "25%", "median", "75%", "max")
    figures = (numbers.sum(), numbers.mean(), *np.quantile(numbers, [0, 0.25, 0.5, 0.75, 1]))
    return "; ".join([facts, *(f"{label} {_figure(x)}" for label, x in zip(labels, figures, strict=True))])


def _identifies(column: Column) -> bool:
    """Whether its numbers are labels, which have no sum. Both its name and its values must say so."""
    if not (named := IDENTIFIER.search(column.name)) or MEASURE.search(column.name):
        return False
    qualified_year = named.start() > 0 and "year" in named[0].casefold()  # "sales last year"
    label = re.compile(r"(19|20|21)\d\d|\d" if qualified_year else r"\d+")
    return column.kind == "number" and all(map(label.fullmatch, column.values.values()))


def _look_alikes(counts: Counter[str]) -> str:
    seen: dict[str, str] = {}
    for value, _ in counts.most_common(100):
        other = seen.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)
        if other != value:
            return f'; "{_short(other)}" and "{_short(value)}" are counted apart but may be the same'
    return ""


def _groups(columns: list[Column]) -> Iterator[str]:
    """Sums by each column of a few categories, and by period."""
    import numpy as np

    measures = [c for c in columns if c.kind == "number" and not _identifies(c)][:6]
    amounts = [np.array([c.values.get(cell, "0") for cell in c.cells], dtype=float) for c in measures]
    groupings = [
        (c.name, [_short(cell) or "(missing)" for cell in c.cells])
        for c in columns
        if (c.kind == "text" or _identifies(c))
        and 1 < len(set(c.cells)) <= min(2 * MOST_GROUPS, len(c.cells) // 2)
    ][:3]
    for column in [c for c in columns if c.kind == "date"][:1]:
        monthly = len({day[:7] for day in column.values.values()}) <= 36
        keys = [column.values.get(cell, "")[: 7 if monthly else 4] or "(missing)" for cell in column.cells]
        groupings.append((f"{'month' if monthly else 'year'} of {column.name}", keys))
    for name, keys in groupings:
        labels = {label: place for place, label in enumerate(sorted(set(keys)))}
        member = np.array([labels[key] for key in keys])
        sums = [np.bincount(member), *(np.bincount(member, amount) for amount in amounts)]
        rows = [[label, *(_figure(total[place]) for total in sums)] for label, place in labels.items()]
        yield f"By {name}:\n" + as_csv([[name, "rows", *(f"sum of {c.name}" for c in measures)], *rows])


def _figure(number: float) -> str:
    if abs(number) < 1:
        return f"{round(number, 12) + 0:.6g}"
    return f"{number:.{4 if abs(number) < 1e9 else 2}f}".rstrip("0").rstrip(".")


def _short(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[:most] + "…"
