"""CSV, TSV and Excel files as rows of text."""

import csv
import io
import re
import zipfile
from collections import Counter
from datetime import datetime, time

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files import secrets, tables
from decision_council.inputs.files.columns import Stored
from decision_council.inputs.files.documents import office as documents
from decision_council.inputs.files.formats import Formats
from decision_council.inputs.files.tables import MAX_CELLS
from decision_council.inputs.files.text import tidy

FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]{0,80}?\br="([A-Z]{1,3})(\d{1,9})"[^>]{0,80}(?<!/)>')
# A formula whose result is the empty string has the type "str", and has lost nothing.
NO_RESULT = re.compile(rb'<c (?![^>]{0,80}t="str")[^>]{0,80}><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
# Any but the built-in formats of plain numbers, dates and text.
UNIT_FORMAT = re.compile(rb"numFmtId=.(?!(?:[0-4]|1[1-9]|2[0-2]|49)\b)")


def delimited(text: str, room: int) -> tuple[str, list[str]]:
    secrets.check_text(text)  # all of it, since a profile shows only some cells
    text = re.sub(r"\A\s*```\w*\n(.*)\n```\s*\Z", r"\1", text, flags=re.DOTALL)
    if declared := re.match(r'"?sep=(.)"?\n', text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = max("\t;,|", key=lambda candidate: _regularity(text[:100_000], candidate))
    if (cells := text.count(separator) + text.count("\n")) > MAX_CELLS:
        raise TooLarge(f"about {cells:,} cells, over the limit of {MAX_CELLS:,}")
    # Strict, because an unclosed quote would swallow the rows after it.
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    rows: list[list[str]] = []
    try:
        for row in reader:
            rows.append(row)
    except csv.Error as error:
        raise InputError(
            f"row {len(rows) + 1} has a quotation mark that is not closed or not doubled ({error})"
        ) from error
    return tables.render(rows, room, "." if separator == "," else None)


def _regularity(text: str, separator: str) -> tuple[bool, int]:
    """How well a separator splits the first rows. csv.Sniffer is misled by titles and decimal commas."""
    lines = [line for line in text.split("\n") if line.strip()][:200]
    widths = Counter(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    split = [count for width, count in widths.items() if width > 1]
    if not split:
        return False, 0
    # Values like "12,5" under a lone heading are one column.
    if separator not in lines[0] and all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in lines[1:]):
        return False, -1
    return sum(split) * 2 >= widths.total(), max(split)


def workbook(data: bytes, room: int) -> tuple[str, list[str]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    opened = documents.archive(data)
    lost = _inspect(opened)
    notes = [f"cells read as empty, for an error or a formula with no saved result: {lost:,}"] * bool(lost)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    styles = (opened.read(name) for name in opened.namelist() if name.endswith("styles.xml"))
    formats = Formats(data) if any(map(UNIT_FORMAT.search, styles)) else None  # reading them is slow
    parts = []
    for sheet in book.sheets_metadata:
        if sheet.typ != SheetTypeEnum.WorkSheet:
            continue
        values = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
        rows = [[_spell(value) for value in row] for row in values]
        unapplied = formats.apply(sheet.name, rows) if formats else []
        secrets.check_text("\n".join(map("\t".join, rows)))
        text, remarks = tables.render(rows, room, None)
        title = tidy(sheet.name) + ("" if sheet.visible == SheetVisibleEnum.Visible else " (hidden)")
        if text:
            parts.append(f"## Sheet: {title}\n{text}")
            notes += [f"sheet {title}: {remark}" for remark in remarks + unapplied]
    return "\n\n".join(parts), notes


def _inspect(opened: zipfile.ZipFile) -> int:
    """Count the cells whose value was not saved, and refuse a grid too large to hold.

    The reader allocates the whole rectangle, so one stray cell in a far corner would exhaust memory.
    """
    lost = cells = 0
    for name in opened.namelist():
        if "worksheets/" not in name or not name.endswith(".xml"):
            continue
        xml = opened.read(name)
        height, letters = 0, {b"A"}
        for cell in FILLED_CELL.finditer(xml):
            letters.add(cell[1])
            height = max(height, int(cell[2]))
        last = max(letters, key=lambda column: (len(column), column))
        cells += height * sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
        if cells > MAX_CELLS:
            raise TooLarge(
                f"{cells:,} cells (a sheet reaches {last.decode()}{height}), over the limit of {MAX_CELLS:,}"
            )
        lost += xml.count(b't="e"') + len(NO_RESULT.findall(xml))
    return lost


def _spell(value: object) -> str:
    if isinstance(value, float):
        return Stored(f"{value:.15g}")  # the digits that Excel itself shows
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).upper() if isinstance(value, bool) else tidy(str(value))
