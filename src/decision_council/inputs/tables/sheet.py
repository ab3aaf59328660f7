"""A sheet of cells, as every reader hands it on.

Each distinct cell is held once, and the grid holds its place in that list. So rules run once for each
distinct value, and questions of layout are questions about an array.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice

import numpy as np
from numpy.typing import NDArray

from decision_council.errors import TooLarge
from decision_council.inputs.files.text import tidy

MAX_ROWS = 2_000_000
MAX_CELLS = 50_000_000
MAX_COLUMNS = 2_000
HEADINGS = 100  # lines allowed beyond the rows, for titles, headers and totals
STORED = "\ue000"  # opens a number that the file stores as one, so that its point is a decimal point

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Area = tuple[int, int, int, int]  # first row, first column, last row, last column, counted from 0


@dataclass
class Sheet:
    cells: list[str]
    """The first is the empty cell."""
    grid: NDArray[np.int32]
    name: str = ""
    hidden: set[int] = field(default_factory=set)
    """Rows that a reader does not see. They stay until totals are found, which may include them."""
    merges: NDArray[np.int32] | None = None
    """Like the grid, with one number for all the cells of a merge and 0 elsewhere."""
    captions: list[str] = field(default_factory=list)
    """Comments, text boxes and the like."""
    notes: list[str] = field(default_factory=list)
    usual_mark: str | None = None
    """The decimal mark that is usual in this kind of file."""
    records: bool = False
    """The format says that there is one table, with its header in the first row."""

    def row(self, row: int, columns: Indices) -> list[str]:
        return [self.cells[code] for code in self.grid[row, columns].tolist()]

    def merged(self, row: int, columns: Indices) -> list[int]:
        return [0] * len(columns) if self.merges is None else list(self.merges[row, columns].tolist())

    def column(self, rows: Indices, column: int) -> tuple[list[str], Indices]:
        """Its distinct cells, and each row's place among them."""
        codes, places = np.unique(self.grid[rows, column], return_inverse=True)
        return [self.cells[code] for code in codes.tolist()], places


def written(cell: str) -> str:
    return cell.removeprefix(STORED)


def check_size(rows: int, columns: int, where: str = "") -> None:
    if rows > MAX_ROWS + HEADINGS:
        raise TooLarge(f"at least {rows:,} rows{where}, over the limit of {MAX_ROWS:,}")
    if (cells := (rows - 1) * columns) > MAX_CELLS:
        raise TooLarge(f"at least {cells:,} cells{where}, over the limit of {MAX_CELLS:,}")


def gather(rows: Iterable[Sequence[str]]) -> Sheet:
    """Rows of any lengths as a sheet, with no stray spaces or control characters."""
    places: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
    codes, lengths, width = array("i"), array("i"), 0
    remaining = iter(rows)
    while batch := list(islice(remaining, 500)):
        lengths.extend(map(len, batch))
        width = max(width, *map(len, batch))
        check_size(len(lengths), width)
        codes.extend(map(places.__getitem__, chain.from_iterable(batch)))
    grid = np.zeros((len(lengths), width), np.int32)
    grid[np.arange(width) < np.asarray(lengths)[:, None]] = codes

    cells, same = list(places), np.arange(len(places), dtype=np.int32)
    joined = "|".join([*cells, ""])
    if joined.isascii() and joined.isprintable() and not any(gap in joined for gap in ("  ", " |", "| ")):
        return Sheet(cells, grid)
    for code, cell in enumerate(cells):
        if cell.isascii() and cell.isprintable() and "  " not in cell and cell == cell.strip():
            continue
        cells[code] = " ".join(tidy(cell).split())
        same[code] = places.get(cells[code], code)
    return Sheet(cells, same[grid])


def listed(items: Sequence[object], most: int = 3) -> str:
    """The first few, for a note that must stay short."""
    named = ", ".join(map(str, items[:most]))
    return f"{named} and {len(items) - most:,} more" if len(items) > most else named


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def short(cell: str, most: int = 40) -> str:
    cell = written(cell)
    return cell if len(cell) <= most else cell[:most] + "…"
