"""Find the table among a sheet's rows, and write it out whole or as a profile."""

import re
from collections import Counter
from collections.abc import Collection

from decision_council.errors import TooLarge
from decision_council.inputs.files.columns import Column, Stored, interpret, shape
from decision_council.inputs.files.profile import as_csv, profile
from decision_council.inputs.files.totals import Row, find

WHOLE = 50_000  # characters; most calls of a run carry every attachment
MAX_CELLS = 5_000_000


def render(cells: list[list[str]], room: int, usual_mark: str | None) -> tuple[str, list[str]]:
    """The table's text, and what the user must be told about it."""
    rows = _grid(cells)
    if not rows:
        return "", []
    start = _header_row(rows)
    above = [as_csv([row]).rstrip(",") for _, row in rows[:start]]
    names, body, remarks = _split_header(rows[start:])
    totals, doubts = find(body)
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
    figures = profile(columns, [(line, spell(row)) for line, row in body if line in totals])
    text = "\n".join([*heading, *(f"[Note: {doubt}]" for doubt in doubts), figures])
    what = f"a computed profile and sample of its {len(data):,} rows, not the whole table"
    return text, [what, *remarks, *doubts]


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
    if kinds and _continues_header(first, body[0][1], kinds):
        names = [" ".join(filter(None, pair)) for pair in zip(first, body[0][1], strict=True)]
        return names, body[1:], [f"rows {line} and {body[0][0]} are read together as the header"]
    return first, body, []


def _continues_header(first: list[str], second: list[str], figures: Collection[int]) -> bool:
    """Words above figures may be data too, such as "tbd", so the layout must bear them out."""
    if {shape(second[place]) for place in figures} - {"missing"} != {"text"}:
        return False
    units = not any(cell for place, cell in enumerate(second) if place == 0 or place not in figures)
    under_group_names = any(second[place] and not first[place] for place in figures)
    return units or under_group_names
