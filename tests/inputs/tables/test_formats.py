import io
import json
import struct
import subprocess
import sys
import zipfile
from datetime import date

import duckdb
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files import read_upload
from tests.inputs.files import xlsx, zipped
from tests.inputs.tables.support import book, names, query, rows, table

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


def parts_of(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(
    "cells",
    [
        [(9000, '"$"#,##0', "$9000"), (900000, "[$¥-411]#,##0", "¥900000")],
        [(0.005, "0.00%", "0.5%"), (1.2, "0.00%", "120%"), (-0.07, "+0%;[Red]-0%", "-7%")],
        [(12.5, ACCOUNTING, "$12.5"), (-3, ACCOUNTING, "($3)"), (0, ACCOUNTING, "$0")],
        [(12.5, "#,##0.00\\ [$€-407];\\-#,##0.00\\ [$€-407]", "12.5 €"), (7, "[$€-2]\\ 0", "€7")],
        [(5, '0"%"', "5%")],
        [(5, "[$CHF]\\ #,##0", "CHF 5")],
        [(5, 'General" kg"', "5 kg")],
        [(5, '0" months"', "5 months")],
        [(1234, "00000", "01234")],
        [(1234.5, "#,##0", "1234.5"), (5, "0.00E+00", "5"), (0.5, "# ?/?", "0.5"), (1.234, "@", "1.234")],
    ],
)
def test_a_sheet_gives_the_facts_of_its_csv(cells):
    read = read_upload(
        "t.xlsx", xlsx(S=[["item", "value"], *(["x", (value, code)] for value, code, _ in cells)])
    )
    text = "item,value\n" + "\n".join(f"x,{shown}" for *_, shown in cells)
    assert read.text.replace(", from sheet S", "") == table(text).text


@pytest.mark.parametrize("code", ['"$"#,##0,"k"', '0.0,,"M"', "000-0000", '0" CR";0" DR"', '"Yes";;"No"'])
def test_a_format_that_is_not_applied_is_named(code):
    read = read_upload("a.xlsx", xlsx(S=[["value"], [(9000, code)]]))
    assert rows(read) == [(9000,)]
    assert f"{code} (from row 2)" in read.note


def test_every_sheet_is_a_table():
    read = read_upload(
        "A b.xlsx", xlsx(Plans=[["plan", "rate"], ["Pro", 1.234]], No=[], Costs=[["rent"], [900]])
    )
    assert query("SELECT rate, rent FROM a_b_plans, a_b_costs", read) == [(1.234, 900)]
    assert read.note is None


def test_a_cover_sheet_is_words():
    read = read_upload("a.xlsx", xlsx(About=[["Export"], ["Draft only"]], Costs=[["rent"], [900]]))
    assert [stored.name for stored in read.tables] == ["a"]
    assert "Export\nDraft only" in read.text


def test_merged_labels_cover_their_cells_and_amounts_count_once():
    def merge(sheet):
        for area in ("A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "D4:D5"):
            sheet.merge_cells(area)

    header = [["Plan"], ["region", "sales", None, "rent"], [None, "new", "old"]]
    read = book([*header, ["East", 1, 2, 50], [None, 3, 4], ["West", 9, 8, 70]], merge)
    assert names(read) == ["region", "new", "old", "rent"]
    assert "region | sales new | sales old | rent" in read.text
    assert rows(read) == [("East", 1, 2, 50), ("East", 3, 4, None), ("West", 9, 8, 70)]
    assert "merged over several rows is repeated" in read.note


def test_what_is_hidden_stays_home_and_what_is_seen_is_kept():
    def mark(sheet):
        sheet.row_dimensions[3].hidden = sheet.column_dimensions["C"].hidden = True
        sheet["B2"].comment, sheet["B3"].comment = Comment("Doubles in March", ""), Comment("MARKER", "")
        sheet["A5"].font = Font(strike=True)
        sheet["D2"], sheet["D2"].number_format = "MARKER", ";;;"
        other = sheet.parent.create_sheet("Pay")
        other["A1"], other.sheet_state = "MARKER", "hidden"

    cells = [["item", "cost", "MARKER"], ["Rent", 20, 1], ["MARKER", 99, 2], ["Van", 7, 3], ["Desk", 4, 4]]
    read = book([*cells, ["Total", 130]], mark)
    assert rows(read) == [("Rent", 20), ("Van", 7), ("[struck out: Desk]", 4)]
    assert "MARKER" not in read.text + read.note
    assert '[Comment on B2, in the row of "Rent"] Doubles in March' in read.text
    assert all(words in read.note for words in ("1 row (3) and 1 column (C)", 'hidden sheet "Pay"', "D2"))


def test_a_text_box():
    parts = parts_of(xlsx(S=[["cost"], [5]]))
    parts["xl/worksheets/_rels/1.xml.rels"] = '<r><l Id="a" Type="x/drawing" Target="../drawings/d.xml"/></r>'
    parts["xl/drawings/d.xml"] = "<d><sp><txBody><p><t>All in </t><t>THOUSANDS</t></p></txBody></sp></d>"
    assert "[Text box] All in THOUSANDS" in read_upload("a.xlsx", zipped(parts)).text


@pytest.mark.parametrize(("result", "recalculate", "value"), [("", 0, None), ("0", 1, None), ("0", 0, 0)])
def test_a_formula_that_was_never_calculated_is_not_zero(result, recalculate, value):
    header = "".join(f'<c r="{name}1" t="inlineStr"><is><t>{name}</t></is></c>' for name in "AB")
    cells = f'<c r="A2"><v>4</v></c><c r="B2"><f>A2*2</f><v>{result}</v></c>'
    parts = parts_of(xlsx(S=f'<row r="1">{header}</row><row r="2">{cells}</row>'))
    setting = f'</sheets><calcPr fullCalcOnLoad="{recalculate}"/>'
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(b"</sheets>", setting.encode())
    read = read_upload("a.xlsx", zipped(parts))
    assert rows(read) == [(4, value)]
    assert ("no saved result" in (read.note or "")) == (value is None)


def test_ods():
    def row(*cells, extra=""):
        return f"<table:table-row {extra}>{''.join(cells)}</table:table-row>"

    def cell(shown, extra=""):
        return f"<table:table-cell {extra}><text:p>{shown}</text:p></table:table-cell>"

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    share = cell("3 %", 'office:value-type="percentage" office:value="0.031"')
    day = cell("31.01.24", 'office:value-type="date" office:date-value="2024-01-31"')
    body = row(cell("plan"), cell("churn"), cell("day"))
    body += row(cell("Pro"), share, day, extra='table:number-rows-repeated="2"')
    body += row(cell("MARKER"), share, day, extra='table:visibility="collapse"')
    body += row(
        '<table:table-cell table:number-columns-repeated="1024"/>',
        extra='table:number-rows-repeated="999999"',
    )
    content = f'<content {spaces}><table:table table:name="S">{body}</table:table></content>'
    read = read_upload("a.ods", zipped({"content.xml": content, "META-INF/manifest.xml": "<m/>"}))
    assert rows(read) == [("Pro", 3.1, date(2024, 1, 31))] * 2
    assert "1 row (4)" in read.note


def record(kind, form, *values):
    return struct.pack(f"<HH{form}", kind, struct.calcsize(f"<{form}"), *values)


def test_an_xls_gives_its_visible_text_boxes_and_names_its_pictures():
    def shape(kind, flags=0x20000):
        return record(0xEC, "HI", 0x3BF, flags) + record(0x5D, "HHHH18x", 0x15, 18, kind, 1)

    def words(first, rest):
        wide = rest.encode("utf-16-le")
        parts = record(0x3C, f"B{len(first)}s", 0, first) + record(0x3C, f"B{len(wide)}s", 1, wide)
        return record(0x1B6, "10xHH4x", len(first) + len(rest), 16) + parts + record(0x3C, "16x")

    def book(sheet_at):
        styles = record(0x31, "HHHH6xBB1s", 200, 0, 8, 400, 1, 0, b"A") + record(0xE0, "20x")
        sheets = record(0x85, "IBBBB1s", sheet_at, 0, 0, 1, 0, b"S")
        return record(0x809, "HH12x", 0x600, 5) + styles + sheets + record(10, "")

    sheet = record(0x809, "HH12x", 0x600, 0x10) + record(0x203, "HHHd", 0, 0, 0, 2350)
    sheet += shape(6) + words(b"In thousands", " of €") + shape(8)
    sheet += shape(6, flags=0x20002) + words(b"Walk away", " at 5") + record(10, "")
    read = read_upload("a.xls", book(len(book(0))) + sheet)
    assert "[Text box] In thousands of €" in read.text and "Walk away" not in read.text
    assert "not read: 1 drawing" in read.note


def test_xls():
    # The oldest form of the format, which is a bare run of records.
    cells = record(4, "HH3xB4s", 0, 0, 4, b"cost") + record(3, "HH3xd", 1, 0, 1.234)
    read = read_upload(
        "a.xls",
        record(9, "HH", 2, 0x10) + record(0x31, "HHB5s", 200, 0, 5, b"Arial") + cells + record(10, ""),
    )
    assert (names(read), rows(read)) == (["cost"], [(1.234,)])


RECORDS = [{"plan": "Pro", "price": {"net": 1.234}}, {"plan": "Team", "day": "2024-01-31"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(RECORDS)),
        ("a.json", f"```json\n{json.dumps(RECORDS)}\n```"),
        ("a.json", json.dumps({"count": 2, "data": RECORDS})),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
    ],
)
def test_json_records(name, text):
    read = table(text, name)
    assert names(read) == ["plan", "price.net", "day"]
    assert query("FROM a", read) == [("Pro", 1.234, None), ("Team", None, date(2024, 1, 31))]


@pytest.mark.parametrize("text", ['{"name": "app", "scripts": {"a": "b"}}', "[1, 2]", "[]", '{"a": // no'])
def test_other_json_stays_text(text):
    read = table(text, "a.json")
    assert (read.text, read.tables) == (text, ())


def test_records_with_a_slip_go_as_text_and_say_so():
    read = table('[\n{"to": "ann@example.org"},\n]', "a.json")
    assert read.text.startswith('[\n{"to": "email_')
    assert read.note.startswith("not valid JSON at line")


def test_parquet(tmp_path):
    cells = "1.234::DOUBLE AS a, DATE '2024-01-31' AS b, [1, 2] AS c, 'x@example.org' AS d, NULL::INT AS e"
    duckdb.execute(f"COPY (SELECT {cells}) TO '{tmp_path}/a.parquet'")
    ((*values, email, nothing),) = rows(read_upload("a.parquet", (tmp_path / "a.parquet").read_bytes()))
    assert (values, email[:6], nothing) == ([1.234, date(2024, 1, 31), "[1,2]"], "email_", None)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.xlsx", xlsx(S=[["a"], [1]])[:300], "damaged"),
        ("a.xls", b"<html><table>", "a web page"),
        ("a.parquet", b"PAR1 and no more", "damaged"),
        ("a.jsonl", b'{"a": 1}\n{"a": 2}\n{"a": ', "line 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_by_name(name, data, cause):
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        read_upload(name, data)


def test_a_stray_cell_in_a_far_corner():
    with pytest.raises(TooLarge, match="XFD1048576"):
        read_upload("a.xlsx", xlsx(S='<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'))


def test_no_table_loads_no_database():
    code = "import sys; from decision_council.inputs.files import read_upload; read_upload('a.json', b'{}')"
    assert (
        subprocess.check_output([sys.executable, "-c", code + "; print('duckdb' in sys.modules)"])
        == b"False\n"
    )


def test_an_archive_whose_two_listings_differ_by_a_date():
    data = bytearray(xlsx(S=[["cost"], [5]]))
    data[10:14] = struct.pack("<HH", 0x6000, 0x5021)  # the first part's own time and date
    assert rows(read_upload("a.xlsx", bytes(data))) == [(5,)]


def test_a_part_that_fails_its_checksum():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, part in parts_of(xlsx(S=[["cost"], [12345]])).items():
            archive.writestr(name, part)
    with pytest.raises(InputError, match="fails its checksum"):
        read_upload("a.xlsx", out.getvalue().replace(b"12345", b"54321"))


def old_workbook(cells, declared):
    """Its second style has white text."""

    def start(sheet_at):
        fonts = b"".join(record(0x31, "HHHH6xBB1s", 200, 0, ink, 400, 1, 0, b"A") for ink in (8, 9))
        styles = record(0xE0, "20x") + record(0xE0, "H18x", 1)
        strings = record(0xFC, "IIHB4s", declared, declared, 4, 0, b"cost")
        sheets = record(0x85, "IBBBB1s", sheet_at, 0, 0, 1, 0, b"S")
        return record(0x809, "HH12x", 0x600, 5) + fonts + styles + sheets + strings + record(10, "")

    sheet = record(0x809, "HH12x", 0x600, 0x10) + record(0xFD, "HHHI", 0, 0, 0, 0)
    sheet += b"".join(record(0x203, "HHHd", row, 0, *cell) for row, cell in enumerate(cells, 1))
    return read_upload("a.xls", start(len(start(0))) + sheet + record(10, ""))


def test_an_xls_that_declares_too_many_strings():
    read = old_workbook([(0, 5)], declared=3)
    assert (names(read), rows(read)) == (["cost"], [(5,)])


def test_white_text_in_an_xls_stays_home():
    read = old_workbook([(0, 5), (1, 4321), (0, 7)], declared=1)
    assert rows(read) == [(5,), (7,)] and "not sent: A3" in read.note
