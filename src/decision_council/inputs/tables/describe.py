"""What models are told of a table. Its length does not depend on the number of rows."""

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from decision_council.inputs.tables.columns import Column
from decision_council.inputs.tables.names import quoted
from decision_council.inputs.tables.sheet import counted, short, written

SAMPLE_ROWS = 6
MOST_CATEGORIES = 20
MOST_COLUMNS = 150


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue().rstrip("\n")


def whole(columns: list[Column], totals: dict[int, list[str]], room: int) -> str | None:
    """Every row, if they fit. `totals` are shown in their places, by the number of rows before each."""
    count = len(columns[0].places)
    if count * len(columns) > room:
        return None
    lines = []
    for row in range(count + 1):
        lines += totals.get(row, [])
        if row < count:
            lines.append(as_csv([[_value(column, row) for column in columns]]))
    listing = ", ".join(_declared(column) for column in columns)
    text = "\n".join([f"Columns: {listing}", "All its rows:", as_csv([[c.name for c in columns]]), *lines])
    return text if len(text) <= room else None


def outline(columns: list[Column]) -> str:
    count, shown = len(columns[0].places), columns[:MOST_COLUMNS]
    lines = ["Columns:", *(f"- {_declared(column)}: {_facts(column)}" for column in shown)]
    if len(columns) > len(shown):
        lines.append(f"- and {len(columns) - len(shown):,} more, which DESCRIBE lists")
    rows = np.unique(np.linspace(0, count - 1, min(count, SAMPLE_ROWS)).astype(int)).tolist()
    sample = [[short(_value(column, row), 120) for column in shown] for row in rows]
    lines.append(
        f"Only {counted(len(rows), 'row')}, evenly spaced, to show the form. Query it for any figure:"
    )
    return "\n".join([*lines, as_csv([[column.name for column in shown], *sample])])


def _declared(column: Column) -> str:
    unit = f" (in {column.unit})" if column.unit else ""
    return f"{quoted(column.name)} {column.type}{unit}"


def _value(column: Column, row: int) -> str:
    return column.values[column.places[row]] or ""


def _facts(column: Column) -> str:
    rows = np.bincount(column.places, minlength=len(column.values))
    empty = int(rows[np.array([value is None for value in column.values], bool)].sum())
    known = list(filter(None, column.values))
    if len(known) <= 1000:  # two spellings may give one value
        known = list(dict.fromkeys(known))
    if not known:
        return "all NULL"
    if len(known) <= MOST_CATEGORIES:
        counts: Counter[str] = Counter()
        for value, count in zip(column.values, rows.tolist(), strict=True):
            if value is not None:
                counts[value] += count
        facts = ", ".join(f"{short(value, 60)} ({count:,})" for value, count in counts.most_common())
    elif column.type in ("BIGINT", "DOUBLE"):
        numbers = np.array(list(map(float, known)))
        facts = f"from {known[numbers.argmin()]} to {known[numbers.argmax()]}"
    elif column.type == "VARCHAR":
        facts = f"{len(set(known)):,} distinct"
    else:
        facts = f"from {min(known)} to {max(known)}"
    if column.type == "VARCHAR" and len(known) <= 1000:
        facts += _look_alikes(sorted(known))
    if column.type == "BOOLEAN":
        facts += "; cast it to INT to average it"
    return f"{facts}; {empty:,} NULL" if empty else facts


def _look_alikes(values: list[str]) -> str:
    seen: dict[str, str] = {}
    for value in values:
        other = seen.setdefault(unicodedata.normalize("NFKC", written(value)).casefold().rstrip("."), value)
        if other != value:
            return f'; "{short(other)}" and "{short(value)}" differ, but may mean the same'
    return ""
