"""From a file's sheets to its attachment: each table cleaned, stored as Parquet and described."""

import hashlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from zipfile import BadZipFile

import numpy as np

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files import secrets
from decision_council.inputs.files.text import tidy
from decision_council.inputs.tables import (
    delimited,
    describe,
    layout,
    ods,
    parquet,
    records,
    totals,
    workbook,
    xls,
    xlsx,
)
from decision_council.inputs.tables.columns import Column, interpret
from decision_council.inputs.tables.names import heading, quoted, sql_name, unused
from decision_council.inputs.tables.privacy import StandIns, check_cells, check_secrets
from decision_council.inputs.tables.sheet import (
    MAX_COLUMNS,
    MAX_ROWS,
    Indices,
    Mask,
    Sheet,
    counted,
    listed,
    short,
    written,
)
from decision_council.protocol import base

WHOLE = 50_000  # characters for one table; most calls of a run carry every attachment
WHOLE_FILE = 150_000
MOST_TABLES = 200
MOST_CAPTIONS = 100
LONGEST_NOTE = 600
READERS: dict[str, Callable[[bytes], list[Sheet]]] = {
    ".csv": delimited.read,
    ".tsv": delimited.read,
    ".parquet": parquet.read,
    ".json": records.read,
    ".jsonl": records.read,
    ".ndjson": records.read,
}


@dataclass
class Cleaned:
    """One table, or only words if it has no columns."""

    sheet: str
    above: list[str]
    below: list[str]
    remarks: list[str]
    columns: list[Column] = field(default_factory=list)
    totals: dict[int, list[str]] = field(default_factory=dict)
    """Rows set aside, by the number of rows before them."""


def load(name: str, data: bytes, limit: int, stand_ins: bool) -> base.Attachment | None:
    path = PurePosixPath(name)
    reader = READERS.get(path.suffix.lower(), _workbook)
    masks = StandIns() if stand_ins else None
    try:
        sheets = _read(reader, data, path.suffix)
    except records.Malformed as file:
        secrets.check_text(file.text)
        text = masks.in_text(file.text) if masks else file.text
        replaced = "; stand-ins replace personal identifiers" if text != file.text else ""
        return base.Attachment(name=name, text=text, note=file.note + replaced)
    if not sheets and reader is records.read:
        return None
    parts: list[Cleaned] = []
    by_sheet = []
    for sheet in sheets:
        by_sheet.append(_sheet(sheet, masks))
        parts += by_sheet[-1]
        if (count := sum(bool(part.columns) for part in parts)) > MOST_TABLES:
            raise TooLarge(f"at least {count} tables, over the limit of {MOST_TABLES} in one file")

    if not all(_is_cover(part) for part in parts if part.columns):
        for part in filter(_is_cover, parts):
            (column,) = part.columns
            part.above += [
                column.name,
                *(written(column.cells[place]) for place in column.places),
                *part.below,
            ]
            part.columns = []
            part.remarks = [remark for remark in part.remarks if layout.GUESSED_HEADER not in remark]
    notes: list[tuple[str, str]] = []
    for sheet, found in zip(sheets, by_sheet, strict=True):
        remarks = sheet.notes + [remark for part in found for remark in part.remarks]
        notes += [(sheet.name if len(sheets) > 1 else "", remark) for remark in remarks]
    note = _note(notes)
    if not parts:
        raise InputError("empty: it holds no text" + (f" ({note})" if note else ""))

    names = iter(_names(path.stem, [part for part in parts if part.columns]))
    room, texts, tables = min(limit, WHOLE_FILE), [], []
    for part in parts:
        if not part.columns:
            texts.append(
                "\n".join([f"Words on sheet {part.sheet}:" if part.sheet else "", *part.above]).strip()
            )
            continue
        tables.append(_stored(next(names), part.columns))
        texts.append(_described(tables[-1], part, min(room, WHOLE)))
        room -= len(texts[-1])
    text = "\n\n".join(texts)
    secrets.check_text(text)
    return base.Attachment(name=name, text=text, note=note, tables=tuple(tables))


def _is_cover(part: Cleaned) -> bool:
    """A few lines of words. Beside a real table they are none, which leaves that one its file's name."""
    return [column.type for column in part.columns] == ["VARCHAR"] and len(part.columns[0].places) < 6


def _workbook(data: bytes) -> list[Sheet]:
    """By what it is, since programs save one kind under another's name."""
    if data.startswith(xls.SIGNATURES):
        return xls.read(data)
    if not data.startswith(b"PK"):
        if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise InputError(
                "a web page or XML, not a workbook; open it in a spreadsheet and save it as XLSX"
            )
        if b"\t" in data[:2000]:
            return delimited.read(data)
        raise InputError("damaged, or not a workbook")
    return ods.read(data) if "content.xml" in workbook.archive(data).namelist() else xlsx.read(data)


def _read(reader: Callable[[bytes], list[Sheet]], data: bytes, suffix: str) -> list[Sheet]:
    try:
        return reader(data)
    except (InputError, MemoryError, records.Malformed):
        raise
    except Exception as error:  # on a damaged file, parsers raise nearly anything
        if isinstance(error, BadZipFile) and "CRC" in str(error):
            raise InputError("damaged: a part of it fails its checksum; get a fresh copy") from error
        cause = tidy(str(error)).partition("'/")[0][:100].strip() or type(error).__name__
        raise InputError(f"damaged, or not a {suffix[1:].upper()} file ({cause})") from error


def _sheet(sheet: Sheet, masks: StandIns | None) -> list[Cleaned]:
    check_cells(sheet)
    if masks:
        sheet.name, *sheet.notes = map(masks.in_text, [sheet.name, *sheet.notes])
    parts = [_table(sheet, block, masks) for block in layout.blocks(sheet)]
    if parts:
        parts[0].remarks[:0], sheet.notes = sheet.notes, []
    if sheet.captions:
        parts = parts or [Cleaned(sheet.name, [], [], [])]
        captions = [" ".join(tidy(caption).split()) for caption in sheet.captions[:MOST_CAPTIONS]]
        shown = [masks.in_text(caption) for caption in captions] if masks else captions
        parts[0].above += shown
        if shown != captions:
            parts[0].remarks.append("stand-ins replace personal identifiers in its comments")
        if len(sheet.captions) > MOST_CAPTIONS:
            parts[0].remarks.append(f"only {MOST_CAPTIONS} of {len(sheet.captions):,} comments are sent")
    return parts


def _table(sheet: Sheet, block: layout.Block, masks: StandIns | None) -> Cleaned:
    personal: list[str] = []

    def line(cells: list[str], headings: Sequence[str] = ()) -> list[str]:
        shown = masks.in_row(cells, headings) if masks else cells
        if shown != cells and "its titles" not in personal:
            personal.append("its titles")
        return [written(cell) for cell in shown]

    def words(rows: list[int]) -> list[str]:
        # A row that was taken for a note may be a person's, so its columns' names count too.
        return [" | ".join(filter(None, line(sheet.row(row, block.columns), block.names))) for row in rows]

    part = Cleaned(sheet.name, words(block.above), words(block.below), block.remarks)
    if block.full_names:
        part.above.append("Headings in full: " + " | ".join(line(block.full_names)))
    if len(block.columns) > MAX_COLUMNS:
        raise TooLarge(f"{len(block.columns):,} columns, over the limit of {MAX_COLUMNS:,}")
    taken: set[str] = set()
    columns = [
        Column(unused(name[:200] or f"column {place}", taken), *sheet.column(block.rows, column))
        for place, (name, column) in enumerate(zip(line(block.names), block.columns, strict=False), 1)
    ]
    for column, unit in zip(columns, line(block.units), strict=False):
        column.unit = unit.strip("()[]")
    # A column that only a title reaches is no part of the table.
    columns = [column for column, name in zip(columns, block.names, strict=True) if name or any(column.cells)]
    if columns:
        visible = ~np.isin(block.rows, list(sheet.hidden))
        for column in columns:
            check_secrets(column.only(visible) if sheet.hidden else column)
        if masks:
            personal += [quoted(short(name)) for name in masks.in_table(columns)]
        _clean(part, columns, block.rows + 1, visible, sheet)
    if personal:
        part.remarks.insert(0, f"stand-ins replace personal identifiers in {listed(personal, 6)}")
    return part


def _clean(part: Cleaned, columns: list[Column], lines: Indices, visible: Mask, sheet: Sheet) -> None:
    aside, doubted, means = _totals(columns, visible)
    kept = visible.copy()
    kept[aside] = False
    if kept.sum() > MAX_ROWS:
        raise TooLarge(f"{kept.sum():,} rows, over the limit of {MAX_ROWS:,}")

    def cells(row: int) -> list[str]:
        return [written(column.cells[column.places[row]]) for column in columns]

    def named(rows: list[int]) -> str:
        return listed([f'{lines[row]} ("{short(next(filter(None, cells(row))), 24)}")' for row in rows])

    if aside:
        part.remarks.append(f"{counted(len(aside), 'row')} of totals set aside: row {named(aside)}")
    if doubted:
        part.remarks.append(
            f"row {named(doubted)}: named like a total, but not the sum of other rows, so counted as data"
        )
    if means:
        part.remarks.append(
            f"row {named(means)}: the average of the rows next to it, perhaps by chance, so counted as data"
        )
    before = np.cumsum(kept)
    for row in aside:
        shown = f"[A total, not in the SQL table] {describe.as_csv([cells(row)])}"
        part.totals.setdefault(int(before[row]), []).append(shown)
    data = columns if kept.all() else [column.only(kept) for column in columns]
    if not sheet.records:
        _fill_down(data)
    part.columns = interpret(data, lines[kept], sheet.usual_mark)
    taken: set[str] = set()
    alike = defaultdict(list)
    for column in part.columns:
        column.name = unused(column.name, taken)
        for remark in column.remarks:
            alike[remark.partition('"')[0]].append((quoted(short(column.name)), remark))
    for (name, remark), *others in alike.values():
        likewise = f" (likewise {listed([name for name, _ in others])})" if others else ""
        part.remarks.append(f"column {name} {remark}{likewise}")


def _totals(columns: list[Column], visible: Mask) -> tuple[list[int], list[int], list[int]]:
    """The totals among the visible rows, and the doubtful ones. A total may or may not count hidden rows."""
    found = totals.find(columns)
    aside = {row for row, span in found.spans.items() if visible[span.start : span.stop].any()}
    means = set(found.means)
    if not visible.all():
        rows, shown = np.flatnonzero(visible), totals.find([column.only(visible) for column in columns])
        aside |= {int(rows[row]) for row in shown.spans}
        means |= {int(rows[row]) for row in shown.means}
    doubted = [row for row in found.doubted if visible[row] and row not in aside]
    means = {row for row in means - aside if visible[row]}
    return sorted(row for row in aside if visible[row]), doubted, sorted(means)


def _fill_down(columns: list[Column]) -> None:
    """A report names a group once, and leaves the first column empty for the rest of it."""
    if len(columns) < 3 or columns[0].mostly() != "text":
        return
    first, second = (column.where([cell != "" for cell in column.cells]) for column in columns[:2])
    once_each = 1 < first.sum() == len(columns[0].cells) - 1
    if once_each and first[0] and first.mean() <= 0.5 and second[~first].all():
        named = np.maximum.accumulate(np.where(first, np.arange(len(first)), 0))
        columns[0].places = columns[0].places[named]
        columns[0].remarks.append("names each group once, so its empty cells take the name above them")


def _names(stem: str, parts: list[Cleaned]) -> list[str]:
    several = len({part.sheet for part in parts}) > 1
    taken: set[str] = set()
    return [unused(sql_name(f"{stem[:30]} {part.sheet}" if several else stem), taken) for part in parts]


def _stored(name: str, columns: list[Column]) -> base.Table:
    data = parquet.write(columns)
    return base.Table(
        name=name,
        data=data,
        digest=hashlib.sha256(data).hexdigest(),
        rows=len(columns[0].places),
        columns=tuple(base.Column(name=column.name, type=column.type) for column in columns),
    )


def _described(table: base.Table, part: Cleaned, room: int) -> str:
    source = f", from sheet {part.sheet}" if part.sheet else ""
    lines = [f"{heading(table.name)}{source}: {counted(table.rows, 'row')}", *part.above]
    lines += [f"[Note: {remark}]" for remark in part.remarks]
    lines.append(describe.whole(part.columns, part.totals, room) or describe.outline(part.columns))
    return "\n".join([*lines, *part.below])


def _note(notes: list[tuple[str, str]]) -> str | None:
    """Each remark once, with the sheets that it is about. The description has those that do not fit."""
    sheets: dict[str, list[str]] = defaultdict(list)
    for sheet, remark in notes:
        sheets[remark] += [short(sheet, 24)] if sheet else []
    # What stays home comes first, since only the note says so.
    remarks = sorted(sheets, key=lambda remark: not remark.startswith(("hidden", "stand-ins")))
    said = [f"{listed(sheets[remark])}: {remark}" if sheets[remark] else remark for remark in remarks]
    fitting = max(1, bisect(np.cumsum([len(remark) + 2 for remark in said]).tolist(), LONGEST_NOTE))
    if len(said) > fitting:
        said[fitting:] = [f"and {len(said) - fitting} more, which `council read` shows"]
    return "; ".join(said) or None
