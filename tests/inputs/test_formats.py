import io
import zipfile

import pytest

from decision_council.inputs.files import read_upload
from tests.inputs.files import saved, xlsx, zipped

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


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
        [(1234.5, "#,##0", "1234.5"), (5, "0.00E+00", "5"), (0.5, "# ?/?", "0.5"), (7, "@", "7")],
    ],
)
def test_a_sheet_gives_the_facts_of_its_csv(cells):
    book = xlsx(S=[["item", "value"], *(["x", (value, code)] for value, code, _ in cells)])
    text = "item,value\n" + "\n".join(f"x,{shown}" for *_, shown in cells)
    assert read_upload("a.xlsx", book).text == "## Sheet: S\n" + read_upload("a.csv", text.encode()).text


def test_built_in_formats_away_from_the_corner():
    from openpyxl import Workbook

    book = Workbook()
    book.active["C3"], book.active["C4"] = "rise", 0.01234
    book.active["C4"].number_format = "0.00%"
    read = read_upload("a.xlsx", saved(book.save))
    assert (read.text, read.note) == ("## Sheet: Sheet\nrise (%)\n1.234", None)


@pytest.mark.parametrize("code", ['"$"#,##0,"k"', '0.0,,"M"', "000-0000", '0" CR";0" DR"', '"Yes";;"No"'])
def test_a_format_that_is_not_applied_is_named(code):
    read = read_upload("a.xlsx", xlsx(S=[["value"], [(9000, code)]]))
    assert read.text.endswith("value\n9000")
    assert "not applied" in read.note
    assert f"{code} (from row 2)" in read.note


def test_unreadable_styles_lose_no_value():
    book = zipfile.ZipFile(io.BytesIO(xlsx(S=[["rise"], [(0.05, "0%")]])))
    parts = {name: book.read(name).replace(b"<xf ", b'<xf odd="1" ') for name in book.namelist()}
    read = read_upload("a.xlsx", zipped(parts))
    assert read.text.endswith("rise\n0.05")
    assert "number formats cannot be read" in read.note
