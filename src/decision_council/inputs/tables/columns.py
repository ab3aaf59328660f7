"""What a column holds. A value that can be read two ways is never read in silence."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from decision_council.inputs.tables import dates
from decision_council.inputs.tables.amounts import CURRENCY, Form, forms, plain, shown_marks
from decision_council.inputs.tables.sheet import STORED, Indices, Mask, short, written

MISSING = {"", "-", "--", "–", "—", "?", "n/a", "n.a.", "na", "nan", "null", "none", "#n/a", "\\n"}
DATED = re.compile(r"^(date|day|datum|fecha)$|[ _]date$", re.IGNORECASE)
CODE = re.compile(rf"^{STORED}?(0\d+|\+\d[\d ]{{8,}}|\d{{16,}})$", re.MULTILINE)  # postcodes and the like
Kind = Literal["missing", "number", "date", "text"]


@dataclass
class Column:
    name: str
    cells: list[str]
    """Each distinct cell, as written."""
    places: Indices
    """For each row, its cell's place in `cells`."""
    type: str = "VARCHAR"
    unit: str = ""
    mixed: bool = False
    """Its numbers have different units."""
    values: list[str | None] = field(default_factory=list)
    """Each cell as SQL will read it, once the column is typed."""
    remarks: list[str] = field(default_factory=list)

    def only(self, rows: Mask) -> "Column":
        kept, places = np.unique(self.places[rows], return_inverse=True)
        return Column(self.name, [self.cells[place] for place in kept.tolist()], places, unit=self.unit)

    def where(self, flags: list[bool]) -> Mask:
        """From a flag for each distinct cell, one for each row."""
        return np.array(flags, bool)[self.places]

    def kinds(self) -> list[Kind]:
        """Of an even sample of its rows."""
        sample = self.places[:: len(self.places) // 200 + 1]
        return [kind(self.cells[place]) for place in sample.tolist()]

    def mostly(self) -> Kind:
        """Judged by distinct cells as well, for a column that is nearly empty."""
        kinds: list[Kind] = [found for found in self.kinds() if found != "missing"]
        kinds = kinds or [kind(cell) for cell in self.cells[:200] if not is_missing(cell)]
        likely: tuple[Kind, ...] = ("date", "number")
        return next((found for found in likely if kinds.count(found) * 2 > len(kinds)), "text")


def is_missing(cell: str) -> bool:
    return len(cell) < 5 and cell.lower() in MISSING


@lru_cache(maxsize=10_000)
def kind(cell: str) -> Kind:
    """A first impression of one cell."""
    if is_missing(cell):
        return "missing"
    if forms([cell[:80]])[1][0]:
        return "number"
    return "date" if dates.MOMENT.fullmatch(cell) else "text"


def figures(column: Column) -> NDArray[np.float64]:
    """Each row's likeliest value, whatever its unit, or 0."""
    cells, read = forms(column.cells)
    mark = "," if shown_marks(read) == {","} else "."
    return np.array([float(number or 0) for number in plain(cells, read, mark)])[column.places]


def interpret(columns: list[Column], lines: Indices, usual_mark: str | None) -> list[Column]:
    """Type each column. The result has further columns for what the types cannot hold."""
    numeric = []
    for column in columns:
        mostly = column.mostly()
        if mostly == "date":
            _as_dates(column)
        elif mostly == "number":
            numeric.append((column, *forms(column.cells)))
        elif {cell.lower() for cell in column.cells[:20]} - MISSING in (
            {"true", "false"},
            {"true"},
            {"false"},
        ):
            column.type = "BOOLEAN"
            column.values = [c.lower() if c.lower() in ("true", "false") else None for c in column.cells]
    shown = {mark for *_, read in numeric for mark in shown_marks(read)}
    for column, cells, read in numeric:
        _as_numbers(column, cells, read, shown, usual_mark)
    beside = _units_by_row([entry for entry in numeric if entry[0].mixed])
    typed = []
    for column in columns:
        if column.mixed:
            column.type = "VARCHAR"
            column.remarks = [f"mixes units ({column.unit}), so it is left as written"]
            column.unit = ""
        typed.append(column)
        if column.type == "VARCHAR":
            column.values = [written(cell) or None for cell in column.cells]
        else:
            typed += _strays(column, lines)
    return typed + beside


def _as_dates(column: Column) -> None:
    try:
        found, zone = dates.read(column.cells)
    except dates.Unclear as why:
        column.remarks.append(f"is left as written, because {why}")
        return
    if len(found) * 2 > sum(not is_missing(cell) for cell in column.cells):
        column.values, column.unit = [found.get(cell) for cell in column.cells], zone or column.unit
        timed = any(moment[10:].strip(" 0:.") for moment in found.values())
        column.type = "TIMESTAMP" if timed else "DATE"
        if not timed:
            column.values = [value and value[:10] for value in column.values]


def _as_numbers(
    column: Column, cells: list[str], read: list[Form | None], elsewhere: set[str], usual: str | None
) -> None:
    if CODE.search("\n".join(cells)):
        return
    if DATED.search(column.name) and all(
        re.fullmatch(r"[34]\d{4}([.,]\d+)?", written(cell)) for cell in cells if not is_missing(cell)
    ):
        column.remarks.append("seems to hold a spreadsheet's day numbers, not dates, and is left as written")
        return
    if not (mark := _decimal_mark(column, cells, read, elsewhere, usual)):
        return
    column.values = [number or None for number in plain(cells, read, mark)]
    column.type = "DOUBLE" if re.search("[.eE]", "".join(filter(None, column.values))) else "BIGINT"

    units = {form.unit for form in set(read) if form}
    if len(units) > 1:  # zero needs no unit
        pairs = zip(read, column.values, strict=True)
        units = {form.unit for form, value in pairs if form and (form.unit or float(value or 0))}
    signs = [unit for unit in units if re.fullmatch(CURRENCY, unit)]
    # In a long list the sign was typed on some rows only. In a short one, rows may be different things.
    if signs and units == {signs[0], ""} and len(column.places) > 100:
        units.remove("")
        column.remarks.append(f"has {signs[0]} on some rows only, and all are counted as {signs[0]}")
    if any(units):
        column.unit = ", ".join(unit or "none" for unit in sorted(units)[:5])
        column.mixed = len(units) > 1


def _decimal_mark(
    column: Column, cells: list[str], read: list[Form | None], elsewhere: set[str], usual: str | None
) -> str | None:
    """None if the column must stay as written."""

    def example(marks: str, ambiguous: bool = False) -> tuple[str, Form]:
        pairs = zip(cells, read, strict=True)
        return next((c, f) for c, f in pairs if f and (f.marks, f.ambiguous) == (marks, ambiguous))

    own = shown_marks(read)
    if len(own) > 1:
        one, other = example(".")[0], example(",")[0]
        column.remarks.append(f'mixes decimal marks ("{one}", "{other}"), so it is left as written')
        return None
    if not any(form and form.ambiguous for form in set(read)):
        return own.pop() if own else "."
    cell, form = example(".,", ambiguous=True)
    (point,), (comma,) = plain([cell], [form], "."), plain([cell], [form], ",")
    if own:
        if own == {","} and usual:
            column.remarks.append(f'is read with a decimal comma, so "{cell}" is {comma}')
        return own.pop()
    if usual and "," not in elsewhere:
        if not elsewhere:
            column.remarks.append(
                f'is read with a decimal point, though "{cell}" could be {point} or {comma}'
            )
        return usual
    # A comma elsewhere may part a list, such as floors "1,2", so it never makes 12,500 a fraction.
    if elsewhere == {"."} or (elsewhere == {","} and "." in point):
        (mark,) = elsewhere
        column.remarks.append(
            f'takes the other columns\' decimal mark, so "{cell}" is {plain([cell], [form], mark)[0]}'
        )
        return mark
    column.remarks.append(f'is left as written, because "{cell}" could be {point} or {comma}')
    return None


def _units_by_row(mixed: list[tuple[Column, list[str], list[Form | None]]]) -> list[Column]:
    """Where months run across, a unit belongs to a row. It then moves to a column of its own."""
    if len(mixed) < 2:
        return []
    units = ["", *sorted({form.unit for *_, read in mixed for form in read if form and form.unit})]
    by_row = np.full(len(mixed[0][0].places), -1)
    for column, _, read in mixed:
        pairs = zip(read, column.values, strict=True)
        codes = [units.index(f.unit) if f and (f.unit or float(value or 0)) else -1 for f, value in pairs]
        own = np.array(codes)[column.places]
        if ((own >= 0) & (by_row >= 0) & (own != by_row)).any():
            return []
        by_row = np.maximum(by_row, own)
    for column, *_ in mixed:
        column.unit, column.mixed = "", False
    names = f'"{mixed[0][0].name}" to "{mixed[-1][0].name}"'
    unit = Column("unit", units, np.maximum(by_row, 0), values=[unit or None for unit in units])
    unit.remarks.append(f"was added, since the unit of {names} differs by row")
    return [unit]


def _strays(column: Column, lines: Indices) -> list[Column]:
    """A column for the cells that are not of this one's type, so that none is lost."""
    pairs = zip(column.cells, column.values, strict=True)
    strays = [written(cell) if value is None and not is_missing(cell) else None for cell, value in pairs]
    if not any(strays):
        return []
    rows = np.flatnonzero(column.where([stray is not None for stray in strays]))
    more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    name, first = f"{column.name} (as written)", short(column.cells[column.places[rows[0]]])
    column.remarks.append(f'has "{first}" in row {lines[rows[0]]}{more}, not counted but kept in "{name}"')
    return [Column(name, column.cells, column.places, values=strays)]
