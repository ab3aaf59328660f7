"""Find a table's header among the rows at its top, and name the columns."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from decision_council.inputs.tables.columns import kind
from decision_council.inputs.tables.sheet import Indices, Sheet, written

YEAR = re.compile(r"(19|20)\d\d")
NOTE_LABEL = re.compile(r"(?i)(notes?|sources?|n\.?b\.?|\w+ed (by|on|for))\s*[:：]?|\*+")
FIGURES = ("number", "date")
MOST_TIERS = 5


@dataclass
class Header:
    """It takes a table's rows from `start` up to `end`, which is none if the first row is data."""

    start: int
    end: int
    names: list[str]
    full_names: list[str] = field(default_factory=list)
    """With their groups' names, where SQL can do without those."""
    units: list[str] = field(default_factory=list)


def find(sheet: Sheet, rows: Indices, columns: Indices) -> Header:
    start = _fullest(sheet, rows, columns)
    start += _notes_above(sheet, rows[start:], columns)
    start += _better_header(sheet, rows[start:], columns)
    end = start + 1
    # Merges say which rows belong together.
    while start and end - start < MOST_TIERS and _spans(sheet, rows[start - 1], rows[start], columns):
        start -= 1
    while end + 1 < len(rows) and end - start < MOST_TIERS:
        upper, lower = rows[end - 1 : end + 1]
        if not _spans(sheet, upper, lower, columns) or _may_head(sheet, upper, lower, columns):
            break
        end += 1
    if start and _groups_columns(sheet.row(rows[start - 1], columns), _spread(sheet, rows[start], columns)):
        start -= 1
    tiers = [_spread(sheet, row, columns) for row in rows[start:end]]
    if len(tiers) == 1 and _is_data(tiers[0], figure_columns(sheet, rows[end:], columns)):
        return Header(start, start, [""] * len(columns))

    units = []
    if len(rows) > end + 1:
        below = sheet.row(rows[end], columns)
        if _continues_header(tiers[-1], below, figure_columns(sheet, rows[end + 1 :], columns)):
            end += 1
            if _are_distinct(_joined(tiers)):
                units = [written(cell) if kind(cell) != "missing" else "" for cell in below]
            else:
                tiers.append(below)
    if len(tiers) > 1 and _are_distinct(tiers[-1]):
        return Header(start, end, _joined(tiers[-1:]), _joined(tiers), units)
    return Header(start, end, _joined(tiers), units=units)


def is_header(cells: list[str]) -> bool:
    """Words, or periods that run across."""
    filled = [written(cell) for cell in cells if cell]
    figures = [cell for cell in filled if kind(cell) in FIGURES]
    if not figures:
        return True
    if all(YEAR.fullmatch(cell) for cell in figures):
        return len(figures) > 1 and all(abs(int(a) - int(b)) in (1, 5, 10) for a, b in pairwise(figures))
    counting = figures in ([str(n + start) for n in range(len(figures))] for start in (0, 1))
    return len(figures) > 2 and (
        all(kind(cell) == "date" for cell in figures) or (counting and len(figures) > 3)
    )


def stands_out(cells: list[str], figures: dict[int, str]) -> bool:
    """Only words or periods over a column of figures show that a row is no entry like those below it."""
    if is_header(cells):
        return any(kind(cells[at]) != "missing" for at in figures)
    over_figures = [kind(cells[at]) for at in figures]
    return over_figures.count("text") * 2 > len(over_figures)


def figure_columns(sheet: Sheet, rows: Indices, columns: Indices) -> dict[int, str]:
    """The places of the columns that hold mostly numbers or dates, and which."""
    found = {}
    for place, cells in enumerate(zip(*(sheet.row(row, columns) for row in rows[:50]), strict=True)):
        kinds = Counter(map(kind, cells))
        if kinds["number"] + kinds["date"] > kinds["text"]:
            found[place] = "number" if kinds["number"] > kinds["date"] else "date"
    return found


def is_labelled(cells: list[str]) -> bool:
    """Such as "Prepared by", or "Client:" beside a value."""
    label, *rest = filter(None, cells)
    colon = label.endswith((":", "：")) and not any(cell.endswith((":", "：")) for cell in rest)
    return colon or bool(NOTE_LABEL.fullmatch(label))


def _fullest(sheet: Sheet, rows: Indices, columns: Indices) -> int:
    """The first row as full as the rest. Titles and export details above it are shorter."""
    top = [sheet.row(row, columns) for row in rows[:200]]
    filled = [sum(map(bool, row)) for row in top]
    if not figure_columns(sheet, rows, columns):  # then nothing but its width tells a header from data
        spread = [sum(map(bool, _spread(sheet, row, columns))) for row in rows[:200]]
        filled = [wide if own > 1 else own for own, wide in zip(filled, spread, strict=True)]
    usual = max(Counter(filled).items(), key=lambda item: (item[0] * item[1], item[0]))[0]
    for place, row in enumerate(top[:40]):
        blank_corner = not row[0] and filled[place] > 1
        words = filled[place] > 2 and filled[place] + 1 >= usual and is_header(row)
        if filled[place] + blank_corner >= usual or words:
            if is_header(row) or place == 0:
                return place
            # That row is data, so the header is one with gaps.
            headers = [earlier for earlier in range(place) if filled[earlier] > 1 and is_header(top[earlier])]
            figures = any(sum(kind(cell) == "number" for cell in row) > 1 for row in top[:place])
            if headers and filled[headers[-1]] * 2 > usual:
                return headers[-1]
            return 0 if figures else place
    return 0


def _notes_above(sheet: Sheet, rows: Indices, columns: Indices) -> int:
    """A note as wide as the table opens with a label or holds a stray figure, and a whole header follows."""
    top = [sheet.row(row, columns) for row in rows[:10]]
    for place, (note, row) in enumerate(pairwise(top[:-1]), 1):
        if is_header(note) and not is_labelled(note):
            break
        names = [cell for cell in row if kind(cell) == "text"]
        figures = figure_columns(sheet, rows[place + 1 :], columns)
        if figures and len(set(names)) == len(row) and not is_labelled(row):
            # With no label, a first row of data above a lone "tbd" would look the same.
            return place if is_labelled(top[0]) or len(figures) > 1 else 0
    return 0


def _better_header(sheet: Sheet, rows: Indices, columns: Indices) -> int:
    """Notes and filters can fill a row too. The true header, below them, has more names."""
    top = [sheet.row(row, columns) for row in rows[:10]]
    figures = figure_columns(sheet, rows[1:], columns)
    names = [len(set(row) - {""}) for row in top]
    best = 0
    for place, row in enumerate(top[1:-1], 1):
        if not figures or any(kind(row[at]) in FIGURES for at in figures):
            break
        one_header = place == 1 and rows[1] == rows[0] + 1 and _continues_header(top[0], row, figures)
        if names[place] > names[best] and all(row[at] for at in figures) and not one_header:
            best = place
    return best


def _spans(sheet: Sheet, upper: int, lower: int, columns: Indices) -> bool:
    """Whether merges make two rows one header: a cell joins both, or groups stand over the lower row's names."""
    over, under = sheet.merged(upper, columns), sheet.merged(lower, columns)
    first, second = sheet.row(upper, columns), sheet.row(lower, columns)
    if not any(over) or not is_header(first):
        return False
    if any(merge and merge == other for merge, other in zip(over, under, strict=True)):
        return any(cell and not (merge and merge in over) for merge, cell in zip(under, second, strict=True))
    groups = [
        place for place, cell in enumerate(first) if cell and over[place] and over.count(over[place]) > 1
    ]
    is_title = groups == [0] and not any(first[1:])
    two_labels = bool(first[0] and second[0]) and not over[0]
    return (
        bool(groups) and not is_title and not two_labels and sum(map(bool, second)) > 1 and is_header(second)
    )


def _may_head(sheet: Sheet, upper: int, lower: int, columns: Indices) -> bool:
    """With no merge that joins the rows, a plain heading over a filled cell may well stand over data."""
    over, under = sheet.merged(upper, columns), sheet.merged(lower, columns)
    cells = zip(over, sheet.row(upper, columns), sheet.row(lower, columns), strict=True)
    return not any(set(over) & set(under)) and any(top and cell and not merge for merge, top, cell in cells)


def _spread(sheet: Sheet, row: int, columns: Indices) -> list[str]:
    """A merged heading stands over each of its columns."""
    pairs = list(zip(sheet.merged(row, columns), sheet.row(row, columns), strict=True))
    headings = {merge: cell for merge, cell in pairs if merge and cell}
    return [headings.get(merge, cell) for merge, cell in pairs]


def _is_data(cells: list[str], figures: dict[int, str]) -> bool:
    alike = all(
        kind(cells[at]) == found and not YEAR.fullmatch(written(cells[at])) for at, found in figures.items()
    )
    return bool(figures) and alike and not is_header(cells)


def _are_distinct(names: list[str]) -> bool:
    return all(names) and len(set(names)) == len(names)


def _groups_columns(above: list[str], header: list[str]) -> bool:
    """Names that repeat, such as "net" for each year, are told apart by the row above."""
    names = list(filter(None, header))
    return len(set(names)) < len(names) and is_header(header) and sum(map(bool, above[1:])) > 1


def _continues_header(first: list[str], second: list[str], figures: dict[int, str]) -> bool:
    """Words above figures may be data too, such as "tbd", so the layout must bear them out."""
    over_figures = [second[place] for place in figures if kind(second[place]) != "missing"]
    if not over_figures or not any(second[1:]) or not is_header(over_figures):
        return False
    units = not any(cell for place, cell in enumerate(second) if place == 0 or place not in figures)
    under_group_names = any(second[at] and (not first[at] or first.count(first[at]) > 1) for at in figures)
    return units or under_group_names


def _joined(tiers: list[list[str]]) -> list[str]:
    names = [[written(cell)] for cell in tiers[-1]]
    for tier in tiers[-2::-1]:
        lower = [" ".join(filter(None, parts)) for parts in names]
        for parts, group in zip(names, _groups(tier, lower), strict=True):
            parts.insert(0, written(group))
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in names]


def _groups(upper: list[str], lower: list[str]) -> list[str]:
    """With no merge, a group's name stands over any one of its columns. The next begins where a name recurs."""
    runs: list[list[int]] = [[]]
    for place, name in enumerate(lower):
        if not name or lower.count(name) == 1:
            continue
        if any(lower[other] == name for other in runs[-1]):
            runs.append([])
        runs[-1].append(place)
    groups = list(upper)
    for run in filter(None, runs):
        named = [place for place in range(run[0], run[-1] + 1) if upper[place]]
        group = upper[named[0]] if named else next(filter(None, upper[run[0] :: -1]), "")
        for place in run:
            groups[place] = group = next(filter(None, upper[run[0] : place + 1][::-1]), group)
    return groups
