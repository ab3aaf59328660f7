"""Excel's old format, XLS."""

import io
import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd  # type: ignore[import-untyped]

from decision_council.errors import InputError
from decision_council.inputs.tables import formats, workbook
from decision_council.inputs.tables.sheet import Sheet, check_size, counted
from decision_council.inputs.tables.workbook import BLACK, WHITE, Colour, Font, Markup, Place

# The first also wraps a password-protected XLSX. The others open the oldest files, which have no wrapper.
SIGNATURES = (b"\xd0\xcf\x11\xe0", b"\x09\x00\x04", b"\x09\x02", b"\x09\x04", b"\x09\x08")
ENCRYPTED = "encrypted; save a copy with no password"
START, END, DRAWING, OBJECT, TEXT, CONTINUE = 0x809, 0x0A, 0xEC, 0x5D, 0x1B6, 0x3C  # kinds of record
STRINGS, STRING_CELL = 0xFC, 0xFD
CHART, PICTURE, COMMENT = 5, 8, 25  # kinds of object
SHAPE_FLAGS, HIDDEN = re.compile(rb"\xbf\x03(.{4})", re.DOTALL), 0x20002


def read(data: bytes) -> list[Sheet]:
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise InputError(ENCRYPTED)
    try:
        book = _open(data)
    except AssertionError:
        book = _open(_recounted(data))
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise InputError(ENCRYPTED) from error
        raise
    check_size(2, sum(sheet.nrows * sheet.ncols for sheet in book.sheets()))
    return [workbook.hidden_sheet(s.name) if s.visibility else _sheet(book, s) for s in book.sheets()]


def _open(data: bytes) -> Any:
    return xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
    )


def _recounted(data: bytes) -> bytes:
    """Some programs declare more shared strings than they save. Excel does not mind, and xlrd does."""
    if data.startswith(SIGNATURES[0]):
        data = xlrd.compdoc.CompDoc(data, logfile=io.StringIO()).get_named_stream("Workbook")
    stream = bytearray(data)
    at = count_at = used = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind == STRINGS:
            count_at = at + 8
        elif kind == STRING_CELL:
            used = max(used, struct.unpack_from("<I", stream, at + 10)[0] + 1)
        at += 4 + size
    if count_at:
        struct.pack_into("<I", stream, count_at, used)
    return bytes(stream)


def _sheet(book: Any, sheet: Any) -> Sheet:
    markup = Markup(
        hidden_rows={row for row, info in sheet.rowinfo_map.items() if info.hidden},
        hidden_columns={column for column, info in sheet.colinfo_map.items() if info.hidden},
        merged=[(top, left, bottom - 1, right - 1) for top, bottom, left, right in sheet.merged_cells],
        comments={place: note.text for place, note in sheet.cell_note_map.items()},
    )
    if book.biff_version >= 80:
        _add_shapes(book.mem, book._sh_abs_posn[sheet.number], markup)
    rows = [
        [_cell(book, sheet, cell, (row, column), markup) for column, cell in enumerate(sheet.row(row))]
        for row in range(sheet.nrows)
    ]
    return workbook.seen(sheet.name, rows, markup)


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Those of the sheet that starts here, less those of the charts within it."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind == START:
            depth += 1
        elif kind == END:
            depth -= 1
        elif depth == 1:
            yield kind, stream[at + 4 : at + 4 + size]
        if not depth:
            return
        at += 4 + size


def _add_shapes(stream: bytes, start: int, markup: Markup) -> None:
    """xlrd passes over text boxes, charts and pictures."""
    drawing, shown, text, missing, unread = b"", False, "", 0, 0
    for kind, body in _records(stream, start):
        if kind == CONTINUE and missing > 0:
            text += (part := body[1:]).decode("utf-16-le" if body[0] else "latin-1", "replace")
            missing -= len(part) // 2 if body[0] else len(part)
            if missing <= 0 and shown:
                markup.boxes.append(" ".join(text.split()))
        elif kind in (DRAWING, CONTINUE):
            drawing = body
        elif kind == OBJECT:
            shape = int.from_bytes(body[4:6], "little")
            flags = [int.from_bytes(each, "little") for each in SHAPE_FLAGS.findall(drawing)]
            shown = shape != COMMENT and not any(each & HIDDEN == HIDDEN for each in flags)
            if shown and shape in (CHART, PICTURE):
                unread += 1
        elif kind == TEXT:
            text, missing = "", int.from_bytes(body[10:12], "little")
    if unread:
        markup.notes.append(f"not read: {counted(unread, 'drawing')} (charts or pictures)")


def _font(book: Any, number: int) -> Font:
    font = book.font_list[number]
    colour = book.colour_map.get(font.colour_index) or BLACK
    return Font(colour, struck=bool(font.struck_out), raised=font.escapement == 1)


def _paper(book: Any, fill: Any) -> Colour | None:
    if not fill.fill_pattern:
        return WHITE
    solid: Colour | None = book.colour_map.get(fill.pattern_colour_index)
    return solid if fill.fill_pattern == 1 else None


def _cell(book: Any, sheet: Any, cell: Any, place: Place, markup: Markup) -> str:
    if cell.value == "":
        return ""
    style = book.xf_list[cell.xf_index]
    paper = _paper(book, style.background)
    known = book.format_map.get(style.format_key)
    code = (known and known.format_str) or ""
    if formats.hides(code, cell.ctype == xlrd.XL_CELL_TEXT):
        return markup.spell(cell.value, code, place)
    if changes := sheet.rich_text_runlist_map.get(place):
        starts = [(0, style.font_index), *changes, (len(cell.value), 0)]
        runs = [(cell.value[start:end], _font(book, font)) for (start, font), (end, _) in pairwise(starts)]
        return markup.rich(runs, paper, place)
    markup.style(_font(book, style.font_index), paper, place)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        markup.errors.append(place)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return workbook.spell(bool(cell.value))
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_958_466:  # up to the year 9999
        moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
        return workbook.spell(moment.time() if cell.value < 1 else moment)
    return markup.spell(cell.value, "" if formats.is_plain(code) else code, place)
