"""Find the tables on a sheet, and each one's titles, header and footnotes."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from decision_council.inputs.tables.columns import kind
from decision_council.inputs.tables.sheet import Indices, Sheet, written

YEAR = re.compile(r"(19|20)\d\d")
FOOTNOTE = re.compile(r"(?i)[*#(†]|(notes?|sources?|generated|exported|printed|page|end of)\b|.{50}")
NOTE_LABEL = re.compile(r"(?i)(notes?|sources?|n\.?b\.?|\w+ed (by|on|for))\s*[:：]?|\*+")
MOST_GAPS = 500  # with more, empty rows are spacing and part nothing
FIGURES = ("number", "date")


@dataclass
class Block:
    """A table's place on its sheet. With no rows, it is only words."""

    rows: Indices
    columns: Indices
    names: list[str] = field(default_factory=list)
    full_names: list[str] = field(default_factory=list)
    """With their groups' names, where SQL can do without those."""
    units: list[str] = field(default_factory=list)
    above: list[int] = field(default_factory=list)
    below: list[int] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def blocks(sheet: Sheet) -> list[Block]:
    rows, columns = np.arange(len(sheet.grid)), np.arange(sheet.grid.shape[1])
    if sheet.records:
        return [Block(rows[1:], columns, [written(name) for name in sheet.row(0, columns)])]
    hidden = np.isin(rows, list(sheet.hidden))
    found = [_table(sheet, *area) for area in _areas(sheet, rows[~hidden], columns)]
    # Hidden rows rejoin the table that they lie in, since its totals may include them.
    unseen = rows[hidden & sheet.grid.any(axis=1)]
    for block in found:
        if len(block.rows) and len(unseen):
            first = block.rows[0]
            while first - 1 in sheet.hidden:
                first -= 1
            block.rows = np.union1d(block.rows, unseen[(unseen >= first) & (unseen < block.rows[-1])])
    return found


def _areas(sheet: Sheet, rows: Indices, columns: Indices) -> list[tuple[Indices, Indices]]:
    filled = sheet.grid[np.ix_(rows, columns)] != 0
    rows, columns = rows[filled.any(axis=1)], columns[filled.any(axis=0)]
    if not len(rows):
        return []
    if len(stacked := _stacked(sheet, rows, columns)) > 1:
        return [area for part in stacked for area in _areas(sheet, part, columns)]
    for cut in np.flatnonzero(np.diff(columns) > 1)[:20] + 1:
        if _apart(sheet, rows, columns[:cut], columns[cut:]):
            return _areas(sheet, rows, columns[:cut]) + _areas(sheet, rows, columns[cut:])
    return [(rows, columns)]


def _stacked(sheet: Sheet, rows: Indices, columns: Indices) -> list[Indices]:
    """An empty row parts two tables only if what follows it begins anew."""
    gaps = [int(gap) + 1 for gap in np.flatnonzero(np.diff(rows) > 1)[: MOST_GAPS + 1]]
    gaps = [gap for gap in gaps if rows[gap] - 1 not in sheet.hidden]
    if not gaps or len(gaps) > MOST_GAPS:
        return [rows]
    wide = np.flatnonzero((sheet.grid[np.ix_(rows, columns)] != 0).sum(axis=1) > 1)
    cuts = [0]
    for gap in gaps:
        before = rows[wide[(wide >= cuts[-1]) & (wide < gap)]]
        following = wide[wide >= gap][:20]
        if len(before) < 2 or len(following) < 2:
            continue
        run = following[following < next((later for later in gaps if later > following[0]), len(rows))]
        if _begins_anew(sheet, before, rows[following], rows[run], columns, titled=following[0] > gap):
            cuts.append(gap)
    return np.split(rows, cuts[1:])


def _begins_anew(
    sheet: Sheet, before: Indices, after: Indices, run: Indices, columns: Indices, titled: bool
) -> bool:
    first = sheet.row(after[0], columns)
    if any(first == sheet.row(row, columns) for row in before[:5]):  # the header again
        return titled and _is_header(first)
    old, new = (sheet.grid[np.ix_(rows, columns)].any(axis=0) for rows in (before[-20:], run))
    old_figures, new_figures = _figures(sheet, before[1:][-20:], columns), _figures(sheet, after[1:], columns)
    if len(run) > 1 and _is_header(first):
        if any(kind(first[place]) != "missing" for place in old_figures.keys() & new_figures.keys()):
            return True
        if (old != new).any() and old_figures.keys() != new_figures.keys():
            return True
    return len(run) > 1 and bool((old & new).sum() * 2 <= (old | new).sum())


def _is_header(cells: list[str]) -> bool:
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


def _figures(sheet: Sheet, rows: Indices, columns: Indices) -> dict[int, str]:
    """The places of the columns that hold mostly numbers or dates, and which."""
    found = {}
    for place, cells in enumerate(zip(*(sheet.row(row, columns) for row in rows[:50]), strict=True)):
        kinds = Counter(map(kind, cells))
        if kinds["number"] + kinds["date"] > kinds["text"]:
            found[place] = "number" if kinds["number"] > kinds["date"] else "date"
    return found


def _apart(sheet: Sheet, rows: Indices, left: Indices, right: Indices) -> bool:
    """Whether an empty column parts two tables, or is only spacing within one."""
    if len(left) < 2 or len(right) < 2:
        return False
    ours, theirs = (rows[(sheet.grid[np.ix_(rows, side)] != 0).sum(axis=1) > 1] for side in (left, right))
    if len(ours) < 2 or len(theirs) < 2:
        return False
    figures = _figures(sheet, theirs[1:], right)
    if not figures or (figures.get(0) == "number" and theirs[0] == ours[0] and len(ours) == len(theirs)):
        return False
    if sheet.row(ours[0], left[:1]) == sheet.row(theirs[0], right[:1]):
        return True
    unbroken = len(theirs) >= 0.8 * ((rows >= theirs[0]) & (rows <= theirs[-1])).sum()
    labelled = figures.get(0) != "number" and "number" in _figures(sheet, ours[1:], left).values()
    in_left, in_right = (
        sheet.grid[np.ix_(rows[rows >= min(ours[0], theirs[0])], side)].any(axis=1) for side in (left, right)
    )
    return bool(labelled and unbroken and (in_left != in_right).any())


def _table(sheet: Sheet, rows: Indices, columns: Indices) -> Block:
    start, end = _header_row(sheet, rows, columns), _last_row(sheet, rows, columns) + 1
    start += _notes_above(sheet, rows[start:end], columns)
    start += _better_header(sheet, rows[start:end], columns)
    notes = _notes_below(sheet, rows[start:end], columns)
    if notes:
        end = _last_row(sheet, rows[: end - notes], columns) + 1
    if start and _groups_columns(*(sheet.row(row, columns) for row in rows[start - 1 : start + 1])):
        start -= 1
    if end - start < 2:
        return Block(rows[:0], columns, above=rows.tolist())
    block = Block(rows[start:end], columns, above=rows[:start].tolist(), below=rows[end:].tolist())
    _take_header(sheet, block)
    if notes:
        block.remarks.append(f"from row {rows[end] + 1} on, the rows are read as notes and not as data")
    return block


def _header_row(sheet: Sheet, rows: Indices, columns: Indices) -> int:
    """The first row as full as the rest. Titles and export details above it are shorter."""
    top = [sheet.row(row, columns) for row in rows[:200]]
    filled = [sum(map(bool, row)) for row in top]
    usual = max(Counter(filled).items(), key=lambda item: (item[0] * item[1], item[0]))[0]
    for place, row in enumerate(top[:40]):
        blank_corner = not row[0] and filled[place] > 1
        words = filled[place] > 2 and filled[place] + 1 >= usual and _is_header(row)
        if filled[place] + blank_corner >= usual or words:
            if _is_header(row) or place == 0:
                return place
            # That row is data, so the header is one with gaps.
            headers = [
                earlier for earlier in range(place) if filled[earlier] > 1 and _is_header(top[earlier])
            ]
            figures = any(sum(kind(cell) == "number" for cell in row) > 1 for row in top[:place])
            if headers and filled[headers[-1]] * 2 > usual:
                return headers[-1]
            return 0 if figures else place
    return 0


def _groups_columns(above: list[str], header: list[str]) -> bool:
    """Names that repeat, such as "net" for each year, are told apart by the row above."""
    names = list(filter(None, header))
    return len(set(names)) < len(names) and _is_header(header) and sum(map(bool, above[1:])) > 1


def _is_labelled(cells: list[str]) -> bool:
    """Such as "Prepared by", or "Client:" beside a value."""
    label, *rest = filter(None, cells)
    colon = label.endswith((":", "：")) and not any(cell.endswith((":", "：")) for cell in rest)
    return colon or bool(NOTE_LABEL.fullmatch(label))


def _notes_above(sheet: Sheet, rows: Indices, columns: Indices) -> int:
    """A note as wide as the table opens with a label or holds a stray figure, and a whole header follows."""
    top = [sheet.row(row, columns) for row in rows[:10]]
    for place, (note, row) in enumerate(pairwise(top[:-1]), 1):
        if _is_header(note) and not _is_labelled(note):
            break
        names = [cell for cell in row if kind(cell) == "text"]
        figures = _figures(sheet, rows[place + 1 :], columns)
        if figures and len(set(names)) == len(row) and not _is_labelled(row):
            # With no label, a first row of data above a lone "tbd" would look the same.
            return place if _is_labelled(top[0]) or len(figures) > 1 else 0
    return 0


def _notes_below(sheet: Sheet, rows: Indices, columns: Indices) -> int:
    """How many of the last rows are notes of several cells: labelled, with words where figures belong."""
    figures, count = _figures(sheet, rows[1:], columns), 0
    for row in rows[2:][:-31:-1]:
        cells = sheet.row(row, columns)
        lone = sum(map(bool, cells)) == 1 and kind("".join(cells)) == "text"
        if not (lone or (_is_labelled(cells) and any(kind(cells[at]) == "text" for at in figures))):
            break
        count += 1
    while count and sum(map(bool, sheet.row(rows[-count], columns))) == 1:  # `_last_row` judges those
        count -= 1
    labels_every_row = len(rows) > 1 and _is_labelled(sheet.row(rows[1], columns))
    return 0 if labels_every_row else count


def _better_header(sheet: Sheet, rows: Indices, columns: Indices) -> int:
    """Notes and filters can fill a row too. The true header, below them, has more names."""
    top = [sheet.row(row, columns) for row in rows[:10]]
    figures = _figures(sheet, rows[1:], columns)
    names = [len(set(row) - {""}) for row in top]
    best = 0
    for place, row in enumerate(top[1:-1], 1):
        if not figures or any(kind(row[at]) in FIGURES for at in figures):
            break
        one_header = place == 1 and rows[1] == rows[0] + 1 and _continues_header(top[0], row, figures)
        if names[place] > names[best] and all(row[at] for at in figures) and not one_header:
            best = place
    return best


def _last_row(sheet: Sheet, rows: Indices, columns: Indices) -> int:
    """Lone words under the table are footnotes, if they stand apart or read like one."""
    last = end = len(rows) - 1
    while len(columns) > 1 and end > max(0, len(rows) - 30):
        cells = [cell for cell in sheet.row(rows[end], columns) if cell]
        if len(cells) > 1 or kind(cells[0]) != "text":
            break
        if rows[end] - rows[end - 1] > 1 or FOOTNOTE.match(cells[0]):
            last = end - 1
        end -= 1
    return last


def _take_header(sheet: Sheet, block: Block) -> None:
    head, body = block.rows[0], block.rows[1:]
    first, second = sheet.row(head, block.columns), sheet.row(body[0], block.columns)
    figures = _figures(sheet, body, block.columns)
    alike = all(
        kind(first[at]) == found and not YEAR.fullmatch(written(first[at])) for at, found in figures.items()
    )
    if figures and alike and not _is_header(first):
        block.names = [""] * len(first)
        block.remarks.append(f"row {head + 1} looks like data, so the columns are numbered")
        return
    block.names, block.rows = [written(cell) for cell in first], body
    if len(body) > 1 and _continues_header(first, second, _figures(sheet, body[1:], block.columns)):
        if all(first) and len(set(first)) == len(first):
            block.units = [written(cell) if kind(cell) != "missing" else "" for cell in second]
        elif all(second) and len(set(second)) == len(second):
            block.names = [written(cell) for cell in second]
            block.full_names = _joined(first, second)
        else:
            block.names = _joined(first, second)
        block.rows = body[1:]
        block.remarks.append(f"rows {head + 1} and {body[0] + 1} are read together as the header")
    # Printed reports and joined exports repeat it.
    again = (sheet.grid[np.ix_(block.rows, block.columns)] == sheet.grid[head, block.columns]).all(axis=1)
    if figures and again.any():
        block.rows = block.rows[~again]
        block.remarks.append("repeats of the header are left out")
    if any(block.names) and not block.names[-1]:
        longer = block.rows[sheet.grid[block.rows, block.columns[-1]] != 0]
        if len(longer):
            block.remarks.append(
                f"row {longer[0] + 1} has more cells than the header, so its values may be in the wrong columns"
            )


def _joined(first: list[str], second: list[str]) -> list[str]:
    """A group's name is written once, over the first of its columns."""
    names, group = [], ""
    for upper, lower in zip(first, second, strict=True):
        in_group = bool(lower) and second.count(lower) > 1
        group = written(upper) or (group if in_group else "")
        names.append(" ".join(dict.fromkeys(filter(None, (group, written(lower))))))
    return names


def _continues_header(first: list[str], second: list[str], figures: dict[int, str]) -> bool:
    """Words above figures may be data too, such as "tbd", so the layout must bear them out."""
    over_figures = [second[place] for place in figures if kind(second[place]) != "missing"]
    if not over_figures or not _is_header(over_figures):
        return False
    units = not any(cell for place, cell in enumerate(second) if place == 0 or place not in figures)
    under_group_names = any(second[at] and (not first[at] or first.count(first[at]) > 1) for at in figures)
    return units or under_group_names
