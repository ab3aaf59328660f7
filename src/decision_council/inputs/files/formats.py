"""A workbook's number formats, which hold the units that its cells do not."""

import io
import re
import warnings
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from decision_council.inputs.files.columns import Formatted, Stored
from decision_council.inputs.files.text import tidy

if TYPE_CHECKING:
    from openpyxl import Workbook

GENERAL = "General"
# A quoted text, an escaped sign, a currency; then colours, conditions and padding, which show nothing.
PIECE = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|((?i:general)|.)')
DIGIT = "\0"  # stands for a digit's place, and XML cannot hold it
NUMBER = re.compile(r"([^\0]*?)\.?\0(?:[\0,./ ]*\0)?\.?(?:[eE][-+]\0+)?(?![,\0])([^\0]*)")


class Formats:
    """Calamine gives no formats. It still reads the values, because it opens files that openpyxl does not."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def _book(self) -> "Workbook":
        from openpyxl import load_workbook

        warnings.filterwarnings("ignore", module="openpyxl")  # it reports each feature that it skips
        return load_workbook(io.BytesIO(self._data), read_only=True, data_only=True, keep_links=False)

    def apply(self, sheet: str, rows: list[list[str]]) -> list[str]:
        """Give a sheet's numbers their units, and remark on the formats that could not be applied."""
        if not any(isinstance(cell, Stored) for row in rows for cell in row):
            return []
        failed: dict[str, int] = {}
        try:
            styled = self._book[sheet].iter_rows(max_row=len(rows), max_col=len(rows[0]))
            for line, (row, cells) in enumerate(zip(rows, styled, strict=False), 1):
                for place, cell in enumerate(cells):
                    if isinstance(row[place], Stored) and (code := cell.number_format or GENERAL) != GENERAL:
                        if shown := _show(code, float(row[place])):
                            row[place] = shown
                        else:
                            failed.setdefault(" ".join(tidy(code).split())[:60], line)
        except Exception:  # the values are still worth having
            return ["its number formats cannot be read, so units may be missing and 5% may appear as 0.05"]
        listed = [f"{code} (from row {line})" for code, line in failed.items()]
        named = ", ".join(listed[:10]) + ", …" * (len(listed) > 10)
        return [f"number formats not applied, so their cells are bare stored values: {named}"] * bool(failed)


def _show(code: str, value: float) -> str | None:
    """The value with its unit and all its digits, or None if the format is not understood."""
    if re.fullmatch("0{2,20}", code) and value.is_integer():  # postcodes and the like
        return f"{value:0{len(code)}.0f}"
    if not (parts := _affixes(code)):
        return None
    before, after, factor = parts
    sign, digits = "-" * (value < 0), f"{abs(value) * factor:.15g}"
    if not before and not after:
        return Stored(sign + digits)
    return Formatted(f"{sign}{before}{digits}{' ' * (after != '%')}{after}".rstrip())


@lru_cache(maxsize=1000)
def _affixes(code: str) -> tuple[str, str, int] | None:
    """What stands before and after the digits, and their scale, if alike for gains and losses."""
    if len(code) > 255:  # Excel's own limit
        return None
    sections, factor = [""], 1
    for quoted, escaped, currency, bare in PIECE.findall(code):
        if bare == ";":
            sections.append("")
        elif bare.lower() in ("0", "#", "?", "@", "general"):
            sections[-1] += DIGIT
        else:
            sections[-1] += quoted + escaped + currency + bare
            factor = 100 if bare == "%" else factor
    found = set()
    for section in sections[:2]:
        if not (match := NUMBER.fullmatch(section)):
            return None
        before, after = (" ".join(tidy(side).split()) for side in match.groups())
        found.add((re.sub(r"^[-+( ]+|(?<![^\W\d])[-+( ]+$", "", before), after.strip("-() "), factor))
    return found.pop() if len(found) == 1 else None
