"""What a column holds: numbers, dates or text. A value that can be read two ways is never read in silence."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

MISSING = {"", "-", "–", "—", "?", "n/a", "na", "nan", "null", "none", "#n/a"}
CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|kr\.?)"
AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]{0,40}\d)?)(?P<power>[eE][-+]?\d{1,2})?(?P<minus>-)?"
    rf"(?: ?(?P<after>{CURRENCY}|%)| (?P<word>[^\W\d][^\s\d()]{{0,4}}))?(?P<close>\))?"
)
PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})")
DIGITS = {
    ".": re.compile(r"(0?|[1-9]\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?"),
    ",": re.compile(r"(0?|[1-9]\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d+))?"),
}
MOMENT = re.compile(r"(.{6,20}?)((?:[T ]\d\d?:\d\d.{0,20})?)")
DAY = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}|\d\d? \w{3,9} \d{4}|\w{3,9} \d\d?, \d{4}")
DATED = re.compile(r"^(date|day|datum|fecha)$|[ _]date$", re.IGNORECASE)
FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d/%m/%y", "%m/%d/%y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)

Reading = dict[str, tuple[str, str]]  # a cell as written -> its plain number and its unit


class Stored(str):
    """A number that a workbook stores as one, so that its point is a decimal point."""

    __slots__ = ()


class Formatted(Stored):
    """A stored number with the unit that its format shows."""

    __slots__ = ()


@dataclass
class Column:
    name: str
    cells: Sequence[str]
    kind: Literal["number", "date", "text"] = "text"
    values: dict[str, str] = field(default_factory=dict)
    """The plain spelling of each cell that was understood."""
    remarks: list[str] = field(default_factory=list)


def shape(cell: str) -> str:
    """A first impression of one cell."""
    if cell.casefold() in MISSING:
        return "missing"
    if not any(map(str.isdigit, cell[:20])):
        return "text"
    if (moment := MOMENT.fullmatch(cell)) and DAY.fullmatch(moment[1]) and not _numbers([cell])[","]:
        return "date"
    return "number" if any(_numbers([cell]).values()) else "text"


def interpret(columns: list[Column], lines: Sequence[int], usual_mark: str | None) -> None:
    """Type each column. Those that show their decimal mark settle it for those that do not."""
    numeric = []
    for column in columns:
        filled = [cell for cell in dict.fromkeys(column.cells) if cell.casefold() not in MISSING]
        shapes = [shape(cell) for cell in filled[:: len(filled) // 200 + 1]]
        if shapes.count("date") * 2 > len(shapes):
            _as_dates(column, filled)
        elif "number" in shapes:
            numeric.append((column, filled, _numbers(filled)))
    shown = {mark for *_, readings in numeric if (mark := _shown_mark(readings))}
    for column, filled, readings in numeric:
        _as_numbers(column, filled, readings, next(iter(shown)) if len(shown) == 1 else None, usual_mark)
    for column in columns:
        if column.kind != "text":
            _remark_on_strays(column, lines)


def amounts(cells: Sequence[str]) -> list[float]:
    """Each cell's likeliest value, whatever its unit, or 0."""
    readings = _numbers(set(cells))
    reading = readings[_shown_mark(readings) or "."]
    return [float(reading[cell][0]) if cell in reading else 0 for cell in cells]


def _numbers(cells: Collection[str]) -> dict[str, Reading]:
    """Read cells once with a decimal point and once with a decimal comma."""
    readings: dict[str, Reading] = {".": {}, ",": {}}
    for cell in cells:
        if type(cell) is Stored or PLAIN.fullmatch(cell):
            readings["."][cell] = readings[","][cell] = (cell, "")
            continue
        typed = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-").replace("’", "'")
        match = AMOUNT.fullmatch(typed)
        if not match or bool(match["close"]) != ("(" in typed) or (match["before"] and match["word"]):
            continue
        negative = match["sign"] == "-" or match["inner"] or match["minus"] or match["close"]
        sign = "-" if negative else match["sign"] or ""
        unit = (match["before"] or "") + (match["after"] or match["word"] or "")
        for mark in DIGITS:
            if parts := DIGITS["." if isinstance(cell, Stored) else mark].fullmatch(match["digits"]):
                whole = re.sub(r"\D", "", parts[1]) or "0"
                plain = sign + whole + (f".{parts[2]}" if parts[2] else "") + (match["power"] or "")
                if len(whole) <= 15 and math.isfinite(float(plain)):  # any longer is an identifier
                    readings[mark][cell] = (plain, unit)
    return readings


def _shown_mark(readings: dict[str, Reading]) -> str | None:
    point, comma = readings["."].keys(), readings[","].keys()
    return "." if point > comma else "," if comma > point else None


def _as_numbers(
    column: Column, filled: list[str], readings: dict[str, Reading], table_mark: str | None, usual: str | None
) -> None:
    point, comma = readings["."], readings[","]
    count = sum(cell in point or cell in comma for cell in column.cells)
    if count * 2 <= sum(cell.casefold() not in MISSING for cell in column.cells):
        return
    if any(re.fullmatch(r"0\d+|\+\d[\d ]{8,}", cell) for cell in filled):  # postcodes, phone numbers
        return
    mark = _shown_mark(readings)
    if not mark and point.keys() != comma.keys():
        one, other = min(point.keys() - comma.keys()), min(comma.keys() - point.keys())
        column.remarks.append(f'mixes decimal marks ("{one}", "{other}"), so it is left as written')
        return
    if DATED.search(column.name) and all(re.fullmatch(r"[34]\d{4}(\.\d+)?", cell) for cell in filled):
        column.remarks.append("seems to hold a spreadsheet's day numbers, not dates, and is left as written")
        return
    mark = mark or table_mark
    if usual and mark == "," and (odd := next((c for c in comma if point.get(c) != comma[c]), None)):
        column.remarks.append(f'is read with a decimal comma, so "{odd}" is {comma[odd][0]}')
    if not mark and (unclear := next((cell for cell in point if point[cell] != comma[cell]), None)):
        either = f'"{unclear}" could be {point[unclear][0]} or {comma[unclear][0]}'
        if not usual:
            column.remarks.append(f"is left as written, because {either}")
            return
        column.remarks.append(f"is read with a decimal point, as is usual between commas, though {either}")
    reading = readings[mark or "."]
    units = {unit for plain, unit in reading.values() if unit or float(plain)} or {""}
    signs = [unit for unit in units if re.fullmatch(CURRENCY, unit)]
    # In a long list the sign was typed on some rows only. In a short one, rows may be different things.
    if signs and units == {signs[0], ""} and count > 100:
        units.remove("")
        column.remarks.append(f"has {signs[0]} on some rows only, and all are counted as {signs[0]}")
    if len(units) > 1:
        listed = ", ".join(unit or "none" for unit in sorted(units)[:5])
        column.remarks.append(f"mixes units ({listed}), so it is left as written")
        return
    if (unit := units.pop()) and f"({unit})" not in column.name:
        column.name += f" ({unit})"
    column.kind, column.values = "number", {cell: plain for cell, (plain, _) in reading.items()}


def _as_dates(column: Column, filled: list[str]) -> None:
    moments = {cell: match for cell in filled if (match := MOMENT.fullmatch(cell))}
    days = [day for day in dict.fromkeys(match[1] for match in moments.values()) if DAY.fullmatch(day)]
    readings = [_dates(days, form) for form in FORMATS if _dates(days[:: len(days) // 20 + 1], form)]
    readings.sort(key=len, reverse=True)
    if not readings or len(readings[0]) * 2 <= len(days):
        return
    best = readings[0]
    for rival in readings[1:]:
        day = next((day for day in best if rival.get(day, best[day]) != best[day]), None)
        if day and not best.keys() > rival.keys():
            column.remarks.append(f'is left as written, because "{day}" could be {best[day]} or {rival[day]}')
            return
    column.kind = "date"
    column.values = {cell: best[match[1]] + match[2] for cell, match in moments.items() if match[1] in best}


def _dates(days: list[str], form: str) -> dict[str, str]:
    dates = {}
    for day in days:
        try:
            dates[day] = datetime.strptime(day, form).date().isoformat()
        except ValueError:
            continue
    return dates


def _remark_on_strays(column: Column, lines: Sequence[int]) -> None:
    strays = [
        (line, cell)
        for line, cell in zip(lines, column.cells, strict=True)
        if cell not in column.values and cell.casefold() not in MISSING
    ]
    if strays:
        line, cell = strays[0]
        more = f" and {len(strays) - 1:,} more" if len(strays) > 1 else ""
        column.remarks.append(f'has "{cell[:40]}" in row {line}{more}, not counted as a {column.kind}')
