"""Find the table among a sheet's rows, and write it out whole or as a profile."""

import math
import re
from collections import Counter

from decision_council.context.columns import Column, Stored, interpret, shape
from decision_council.context.profile import as_csv, profile
from decision_council.errors import TooLarge

WHOLE = 50_000  # characters; most calls of a run carry every attachment
MAX_CELLS = 5_000_000
TOTAL = re.compile(
    r"(.* )?(sub-? ?)?totals?\W*|totals? .*"
    r"|(sum|average|summe|gesamt\w*|total[ei]|totaal|итого|[合总小][计計])\W*",
    re.IGNORECASE,
)

Row = tuple[int, list[str]]  # its number in the file, and its cells


def render(cells: list[list[str]], room: int, usual_mark: str | None) -> tuple[str, list[str]]:
    """The table's text, and what the user must be told about it."""
    rows = _grid(cells)
    if not rows:
        return "", []
    start = _header_row(rows)
    above = [as_csv([row]).rstrip(",") for _, row in rows[:start]]
    names, body, remarks = _split_header(rows[start:])
    totals = _totals(body)
    data = [row for row in body if row[0] not in totals]
    columns = [
        Column(name or f"column {place + 1}", [row[place] for _, row in data])
        for place, name in enumerate(names)
    ]
    if overlong := [line for line, row in data if row[-1] and not names[-1] and any(names)]:
        remarks.append(
            f"row {overlong[0]} has more cells than the header, so its values may be in the wrong columns"
        )
    interpret(columns, [line for line, _ in data], usual_mark)
    remarks += [f'column "{column.name}" {remark}' for column in columns for remark in column.remarks]

    def spell(row: list[str]) -> list[str]:
        return [column.values.get(cell, cell) for column, cell in zip(columns, row, strict=True)]

    heading = [*above, *(f"[Note: {remark}]" for remark in remarks)]
    if len(body) * len(columns) <= room:
        lines = [[column.name for column in columns], *(spell(row) for _, row in body)]
        if len(text := "\n".join([*heading, as_csv(lines)])) <= room:
            return text, remarks
    text = "\n".join(
        [*heading, profile(columns, [(line, spell(row)) for line, row in body if line in totals])]
    )
    return text, [f"a computed profile and sample of its {len(data):,} rows, not the whole table", *remarks]


def _grid(cells: list[list[str]]) -> list[Row]:
    """A rectangle, with no empty row or column and no stray spaces."""
    rows = []
    for line, row in enumerate(cells, 1):
        row[:] = [cell if isinstance(cell, Stored) else " ".join(cell.split()) for cell in row]
        if any(row):
            rows.append((line, row))
    used = sorted({place for _, row in rows for place, cell in enumerate(row) if cell})
    if len(rows) * len(used) > MAX_CELLS:
        raise TooLarge(f"{len(rows) * len(used):,} cells, over the limit of {MAX_CELLS:,}")
    for _, row in rows:
        row[:] = [row[place] if place < len(row) else "" for place in used]
    return rows


def _header_row(rows: list[Row]) -> int:
    """The first row as full as the rest. Titles and export details above it are shorter."""
    filled = [sum(map(bool, row)) for _, row in rows[:200]]
    usual = max(Counter(filled).items(), key=lambda item: (item[0] * item[1], item[0]))[0]
    for place, (_, row) in enumerate(rows[:20]):
        blank_corner = not row[0] and filled[place] > 1
        if filled[place] + blank_corner >= usual:
            # Figures above it would be data, and no title.
            figures = any(sum(shape(cell) == "number" for cell in row) > 1 for _, row in rows[:place])
            return 0 if figures else place
    return 0


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row], list[str]]:
    """Column names, the rows under them, and remarks."""
    (line, first), body = rows[0], rows[1:]
    kinds = {}
    for place in range(len(first)):
        shapes = Counter(shape(row[place]) for _, row in body[:50])
        if shapes["number"] + shapes["date"] > shapes["text"]:
            kinds[place] = "number" if shapes["number"] > shapes["date"] else "date"
    if kinds and all(
        shape(first[place]) == kind and not re.fullmatch(r"(19|20)\d\d", first[place])
        for place, kind in kinds.items()
    ):
        return [""] * len(first), rows, [f"row {line} looks like data, so the columns are numbered"]
    second = [shape(body[0][1][place]) for place in kinds]
    if "text" in second and set(second) <= {"text", "missing"} and (len(second) > 2 or not body[0][1][0]):
        # Units, or names under group names.
        names = [" ".join(filter(None, pair)) for pair in zip(first, body[0][1], strict=True)]
        return names, body[1:], [f"rows {line} and {body[0][0]} are read together as the header"]
    return first, body, []


def _totals(body: list[Row]) -> set[int]:
    """Rows that add up others, and would be counted twice."""
    lines = set()
    for line, row in body:
        label = next(filter(None, row))
        if len(label) < 60 and TOTAL.fullmatch(label):
            shapes = [shape(cell) for cell in row]
            if shapes.count("text") == 1 and "date" not in shapes:
                lines.add(line)
    if len(body) > 3 and not body[-1][1][0] and _adds_up([row for line, row in body if line not in lines]):
        lines.add(body[-1][0])
    return lines if len(lines) * 2 < len(body) else set()


def _adds_up(rows: list[list[str]]) -> bool:
    """Whether the last row, which has no label, is the sum of the others."""
    if not rows or any(shape(cell) in ("text", "date") for cell in rows[-1]):
        return False
    columns = [Column("", [row[place] for row in rows]) for place, cell in enumerate(rows[-1]) if cell]
    interpret(columns, range(len(rows)), ".")
    figures = ([float(column.values.get(cell, 0)) for cell in column.cells] for column in columns)
    return any(last and math.isclose(math.fsum(rest), last, rel_tol=1e-6) for *rest, last in figures)
