"""What a reader sees of a worksheet, from its values and its markup, in any workbook format."""

import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, time

import numpy as np

from decision_council.errors import TooLarge
from decision_council.inputs.files.documents.marks import STRUCK, mark, marked
from decision_council.inputs.files.text import tidy
from decision_council.inputs.tables import formats
from decision_council.inputs.tables.columns import kind
from decision_council.inputs.tables.sheet import Area, Sheet, counted, gather, listed, short, written

MAX_UNPACKED = 3_000_000_000  # the most cells allowed, at 60 bytes of XML each

Place = tuple[int, int]  # row and column, counted from 0
Colour = tuple[int, int, int]
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
FAINTEST = 24  # the least that red, green or blue must differ from the fill for text to show


@dataclass(frozen=True)
class Font:
    colour: Colour | None = BLACK
    """None if it is not known, or follows the fill."""
    struck: bool = False
    raised: bool = False


def from_hex(code: str) -> Colour | None:
    if not re.fullmatch(r"(#|\w\w)?[0-9a-fA-F]{6}", code):
        return None
    red, green, blue = bytes.fromhex(code[-6:])
    return red, green, blue


def blends(ink: Colour | None, paper: Colour | None) -> bool:
    if ink is None or paper is None:
        return False
    return all(abs(one - other) < FAINTEST for one, other in zip(ink, paper, strict=True))


@dataclass
class Markup:
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[Area] = field(default_factory=list)
    struck: list[Place] = field(default_factory=list)
    comments: dict[Place, str] = field(default_factory=dict)
    boxes: list[str] = field(default_factory=list)
    errors: list[Place] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)
    invisible: list[Place] = field(default_factory=list)
    """Cells whose number format shows nothing."""
    blended: list[Place] = field(default_factory=list)
    """Cells in the colour of their fill."""
    shortened: list[Place] = field(default_factory=list)
    """Cells of which only some words have that colour."""
    unapplied: dict[str, int] = field(default_factory=dict)
    """Number formats that were not understood, each with its first row."""
    notes: list[str] = field(default_factory=list)

    def spell(self, value: object, code: str, place: Place) -> str:
        """A cell's value, with the unit that its number format shows."""
        if value != "" and formats.hides(code, isinstance(value, str)):
            self.invisible.append(place)
        elif code and isinstance(value, float):
            if shown := formats.show(code, value):
                return shown
            self.unapplied.setdefault(short(" ".join(tidy(code).split()), 60), place[0] + 1)
        return spell(value)

    def style(self, font: Font, paper: Colour | None, place: Place) -> None:
        """For a cell that is all in one font."""
        if blends(font.colour, paper):
            self.blended.append(place)
        elif font.struck:
            self.struck.append(place)

    def rich(self, runs: Iterable[tuple[str, Font]], paper: Colour | None, place: Place) -> str:
        """The text of a cell whose parts have fonts of their own."""
        shown: list[tuple[str, str | None]] = []
        for text, font in runs:
            if not text.strip() or not blends(font.colour, paper):
                raised = font.raised and shown and text.strip()
                shown.append((f"^{text.lstrip()}" if raised else text, STRUCK if font.struck else None))
            elif re.search(r"\w", text):  # a white dot is only an indent
                self.shortened.append(place)
        return marked(shown)


def spell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return formats.stored(value)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).upper() if isinstance(value, bool) else str(value)


def archive(data: bytes) -> zipfile.ZipFile:
    opened = zipfile.ZipFile(io.BytesIO(data))
    size = sum(item.file_size for item in opened.infolist())
    # Real sheets pack to a twentieth or so.
    if size > (most := min(MAX_UNPACKED, max(200_000_000, 100 * len(data)))):
        raise TooLarge(f"unpacks to {size:,} bytes, over the limit of {most:,}")
    return opened


def letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (letters(before - 1) if before else "") + chr(65 + last)


def address(place: Place) -> str:
    return f"{letters(place[1])}{place[0] + 1}"


def unread(name: str, why: str) -> Sheet:
    sheet = gather([])
    sheet.notes.append(why.format(f'"{short(tidy(name))}"'))
    return sheet


def hidden_sheet(name: str) -> Sheet:
    return unread(name, "hidden sheet {} is not sent")


def seen(name: str, rows: list[list[str]], markup: Markup) -> Sheet:
    def within(places: list[Place]) -> list[Place]:
        return [
            (row, column)
            for row, column in places
            if row < len(rows) and column < len(rows[row]) and is_shown((row, column))
        ]

    def is_shown(place: Place) -> bool:
        return place[0] not in markup.hidden_rows and place[1] not in markup.hidden_columns

    unseen = [(row, column) for row, column in within(markup.invisible + markup.blended) if rows[row][column]]
    for row, column in within(markup.errors + markup.uncalculated) + unseen:
        rows[row][column] = ""
    struck = [(row, column) for row, column in within(markup.struck) if rows[row][column].strip()]
    for row, column in struck:
        rows[row][column] = mark(written(rows[row][column]), STRUCK)
    sheet = gather(rows)
    sheet.name = " ".join(tidy(name).split())
    _unmerge(sheet, markup)
    _hide(sheet, markup)
    for places, what in (
        (sorted({*unseen, *markup.shortened}), "hidden by their format or colour, and not sent"),
        (
            markup.uncalculated,
            "formulas with no saved result, read as empty (open and save the file to get them)",
        ),
        (markup.errors, "errors such as #DIV/0!, read as empty"),
        (struck, "struck out, and marked so"),
    ):
        if shown := [address(place) for place in places if is_shown(place)]:
            sheet.notes.append(f"{what}: {listed(shown)}")
    if markup.unapplied:
        codes = listed([f"{code} (from row {row})" for code, row in markup.unapplied.items()])
        sheet.notes.append(f"number formats not applied, so their cells are bare stored values: {codes}")
    sheet.notes += markup.notes
    sheet.captions = [f"[Text box] {box}" for box in markup.boxes]
    for (row, column), comment in markup.comments.items():
        if is_shown((row, column)):
            label = next(filter(None, rows[row] if row < len(rows) else []), "")
            anchor = f', in the row of "{written(label)}"' if kind(label) == "text" and column else ""
            sheet.captions.append(f"[Comment on {address((row, column))}{anchor}] {comment}")
    return sheet


def _unmerge(sheet: Sheet, markup: Markup) -> None:
    """A merged label belongs to each row that it spans. A merged amount still counts once."""
    grid = sheet.grid
    if not markup.merged or not grid.any():
        return
    sheet.merges = merges = np.zeros_like(grid)
    kept = []
    for number, (top, left, bottom, right) in enumerate(markup.merged, 1):
        if top >= grid.shape[0] or left >= grid.shape[1]:
            continue
        area, code = np.s_[top : bottom + 1, left : right + 1], grid[top, left]
        grid[area], merges[area] = 0, number  # a merge may cover old values
        while left in markup.hidden_columns and left < min(right, grid.shape[1] - 1):
            left += 1
        grid[top, left] = code
        kept.append((top, left, bottom, code))

    # A row with no cell of its own only makes the row above it taller.
    own_rows = np.count_nonzero(grid, axis=1) > 0
    leftmost = int(grid.any(axis=0).argmax())
    for top, left, bottom, code in kept:
        is_label = kind(sheet.cells[code]) != "number" or left == leftmost
        if code and is_label and np.count_nonzero(grid[top]) > 1:  # alone in its row, it is a title
            sheet.hidden.update((top + np.flatnonzero(~own_rows[top : bottom + 1])).tolist())
            grid[top : bottom + 1, left][own_rows[top : bottom + 1]] = code


def _hide(sheet: Sheet, markup: Markup) -> None:
    height, width = sheet.grid.shape
    sheet.hidden |= {row for row in markup.hidden_rows if row < height}
    columns = sorted(column for column in markup.hidden_columns if column < width)
    named = []
    if rows := [row + 1 for row in sorted(sheet.hidden) if sheet.grid[row].any()]:
        named.append(f"{counted(len(rows), 'row')} ({listed(rows)})")
    if filled := [letters(column) for column in columns if sheet.grid[:, column].any()]:
        named.append(f"{counted(len(filled), 'column')} ({listed(filled)})")
    if named:
        sheet.notes.append(f"hidden or filtered out, and not sent: {' and '.join(named)}")
    sheet.grid = np.delete(sheet.grid, columns, axis=1)
    if sheet.merges is not None:
        sheet.merges = np.delete(sheet.merges, columns, axis=1)
