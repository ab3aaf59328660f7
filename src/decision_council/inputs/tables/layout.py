"""Find the tables on a sheet, and each one's titles, header and footnotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from decision_council.inputs.tables import headers
from decision_council.inputs.tables.columns import kind
from decision_council.inputs.tables.headers import FIGURES, figure_columns, is_header, is_labelled
from decision_council.inputs.tables.sheet import Indices, Sheet, listed, short, written

FOOTNOTE = re.compile(r"(?i)[*#(†]|(notes?|sources?|generated|exported|printed|page|end of)\b")
GUESSED_HEADER = "is read as the header, though it may be the first entry"
MOST_NOTES = 100  # lines under a table
MOST_GAPS = 500  # with more, empty rows are spacing and part nothing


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
        return titled and is_header(first)
    old, new = (sheet.grid[np.ix_(rows, columns)].any(axis=0) for rows in (before[-20:], run))
    old_figures, new_figures = (
        figure_columns(sheet, before[1:][-20:], columns),
        figure_columns(sheet, after[1:], columns),
    )
    if len(run) > 1 and is_header(first):
        if any(kind(first[place]) != "missing" for place in old_figures.keys() & new_figures.keys()):
            return True
        if (old != new).any() and old_figures.keys() != new_figures.keys():
            return True
    return len(run) > 1 and bool((old & new).sum() * 2 <= (old | new).sum())


def _apart(sheet: Sheet, rows: Indices, left: Indices, right: Indices) -> bool:
    """Whether an empty column parts two tables, or is only spacing within one."""
    if len(left) < 2 or len(right) < 2:
        return False
    ours, theirs = (rows[(sheet.grid[np.ix_(rows, side)] != 0).sum(axis=1) > 1] for side in (left, right))
    if len(ours) < 2 or len(theirs) < 2:
        return False
    figures = figure_columns(sheet, theirs[1:], right)
    if not figures or (figures.get(0) == "number" and theirs[0] == ours[0] and len(ours) == len(theirs)):
        return False
    if sheet.row(ours[0], left[:1]) == sheet.row(theirs[0], right[:1]):
        return True
    unbroken = len(theirs) >= 0.8 * ((rows >= theirs[0]) & (rows <= theirs[-1])).sum()
    labelled = figures.get(0) != "number" and "number" in figure_columns(sheet, ours[1:], left).values()
    in_left, in_right = (
        sheet.grid[np.ix_(rows[rows >= min(ours[0], theirs[0])], side)].any(axis=1) for side in (left, right)
    )
    return bool(labelled and unbroken and (in_left != in_right).any())


def _table(sheet: Sheet, rows: Indices, columns: Indices) -> Block:
    header = headers.find(sheet, rows, columns)
    details = _details(sheet, rows[header.end :], columns)
    body = rows[header.end + len(details) :]
    end, remarks = _end(sheet, body, columns)
    if not end or header.end - header.start + end < 2:
        return Block(rows[:0], columns, above=rows.tolist())
    above, below = rows[: header.start].tolist() + details, body[end:].tolist()
    block = Block(body[:end], columns, header.names, header.full_names, header.units, above, below)
    heads, figures = rows[header.start : header.end], figure_columns(sheet, block.rows, columns)
    if not len(heads):
        block.remarks.append(f"row {body[0] + 1} looks like data, so the columns are numbered")
    elif len(heads) > 1:
        link = "and" if len(heads) == 2 else "to"
        block.remarks.append(f"rows {heads[0] + 1} {link} {heads[-1] + 1} are read together as the header")
    elif not headers.stands_out(sheet.row(heads[0], columns), figures):
        titles = ", and what is above it as titles" if header.start else ""
        block.remarks.append(f"row {heads[0] + 1} {GUESSED_HEADER}{titles}")
    elif header.start:
        before = rows[header.start - 1]
        has_rival = before == heads[0] - 1 and sum(map(bool, sheet.row(before, columns))) > 1
        if has_rival or not is_header(header.names):
            block.remarks.append(f"row {heads[0] + 1} is read as the header, and what is above it as titles")
    if details:
        block.remarks.append(f"the data starts with the first date, in row {body[0] + 1}")
    block.remarks += remarks
    if len(heads) and figures:
        _drop_repeats(sheet, block, heads)
    block.remarks += _oddities(sheet, block, figures)
    return block


def _oddities(sheet: Sheet, block: Block, figures: dict[int, str]) -> Iterator[str]:
    """What a query of the table would not show."""
    filled = sheet.grid[np.ix_(block.rows, block.columns)] != 0
    if any(block.names) and not block.names[-1] and filled[:, -1].any():
        row = block.rows[filled[:, -1].argmax()]
        yield f"row {row + 1} has more cells than the header, so its values may be in the wrong columns"
    alone = filled.sum(axis=1) == 1
    if (
        len(figures) > 1
        and 0 not in figures
        and len(headings := block.rows[:-1][alone[:-1] & filled[:-1, 0] & ~alone[1:]])
    ):
        yield f"row {listed((headings + 1).tolist())}: only a name, which may head the rows below it"
    if sheet.merges is not None:
        merges = sheet.merges[np.ix_(block.rows, block.columns)]
        if ((merges[1:] == merges[:-1]) & (merges[1:] != 0)).any():
            yield "a label merged over several rows is repeated in each; an amount counts once"


def _details(sheet: Sheet, body: Indices, columns: Indices) -> list[int]:
    """Rows between a time series' header and its first date, such as each column's unit, source and code."""
    figures = figure_columns(sheet, body, columns)
    top = [sheet.row(row, columns) for row in body[:20]]
    start = next((place for place, row in enumerate(top) if kind(row[0]) == "date"), 0)
    if figures.get(0) != "date" or len(figures) < 2 or not start:
        return []
    # A row such as "Opening balance" has its figures, and is data.
    return list(body[:start].tolist()) if all(kind(top[start - 1][at]) == "text" for at in figures) else []


def _end(sheet: Sheet, body: Indices, columns: Indices) -> tuple[int, list[str]]:
    """How many rows are data. The rest are notes, and a remark names any guess."""
    if len(columns) < 2 or not len(body):
        return len(body), []
    figures, end = figure_columns(sheet, body, columns), len(body)
    sample = [sheet.row(row, columns) for row in body[:200]]
    all_labelled = is_labelled(sample[0])
    while end > max(0, len(body) - MOST_NOTES):
        if not _is_note(sheet.row(body[end - 1], columns), figures, all_labelled):
            break
        end -= 1
    touching = end
    while touching < len(body) and (not touching or body[touching] == body[touching - 1] + 1):
        touching += 1
    rows = [sheet.row(row, columns) for row in body[end:touching]]
    if not rows:
        wide = any(sum(map(bool, sheet.row(row, columns))) > 1 for row in body[end:])
        return end, [f"from row {body[end] + 1} on, the rows are read as notes"] if wide else []
    first = f'row {body[end] + 1} ("{short(next(filter(None, rows[0])), 24)}")'
    if all(_may_be_data(row, sample[:end], bool(figures)) for row in rows):
        return touching, [f"{first} has only one cell, and is counted as data"]
    return end, [f"from {first} on, the rows are read as notes"]


def _may_be_data(cells: list[str], others: list[list[str]], has_figures: bool) -> bool:
    """A name whose figures are missing stands with the other names, and has no more words than they."""
    cell, *more = filter(None, cells)
    if more or FOOTNOTE.match(cell):
        return False
    if not has_figures:
        return len(cell) < 50
    return cell == cells[0] and any(len(cell.split()) <= len(row[0].split()) for row in others)


def _is_note(cells: list[str], figures: dict[int, str], all_labelled: bool) -> bool:
    """Lone words, or words where figures belong in a row that is labelled or has gaps and no figure."""
    filled = [cell for cell in cells if cell]
    if len(filled) == 1:
        return kind(filled[0]) == "text"
    kinds = {kind(cells[place]) for place in figures}
    if is_labelled(cells) and not all_labelled:
        return "text" in kinds or kinds == {"missing"}
    return "text" in kinds and kinds.isdisjoint(FIGURES) and len(filled) < len(cells)


def _drop_repeats(sheet: Sheet, block: Block, heads: Indices) -> None:
    """Printed reports and joined exports repeat the header."""
    cells = sheet.grid[np.ix_(block.rows, block.columns)]
    again = np.any([(cells == sheet.grid[head, block.columns]).all(axis=1) for head in heads], axis=0)
    if again.any():
        block.rows = block.rows[~again]
        block.remarks.append("repeats of the header are left out")
