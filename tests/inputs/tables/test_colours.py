import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill
from openpyxl.styles.colors import Color
from openpyxl.worksheet.table import Table, TableStyleInfo

from decision_council.inputs.files import read_upload
from tests.inputs.files import zipped
from tests.inputs.tables.support import book, names, rows

OFFERS = [["offer", "price"], ["Lowest", 4321], ["Opening", 5000], ["Rival's", 4800]]


@pytest.mark.parametrize(
    ("ink", "fill", "code", "shows"),
    [
        ("FFFFFF", None, "General", False),
        (Color(theme=0, tint=-0.05), None, "General", False),
        (Color(indexed=9), None, "General", False),
        (None, "FF000000", "General", False),
        ("4F81BD", Color(theme=4), "General", False),
        (None, None, "[White]0", False),
        (None, None, ";;", False),
        ("FFFFFF", "1F3864", "General", True),
        ("BBBBBB", None, "General", True),
        (Color(theme=0, tint=-0.5), None, "General", True),
    ],
)
def test_a_cell_is_sent_only_if_it_shows(ink, fill, code, shows):
    def paint(sheet):
        sheet["B2"].font, sheet["B2"].number_format = Font(color=ink), code
        if fill:
            sheet["B2"].fill = PatternFill("solid", fgColor=fill)

    read = book(OFFERS, paint)
    assert rows(read)[0] == ("Lowest", 4321 if shows else None)
    assert read.note == (None if shows else "hidden by their format or colour, and not sent: B2")


def test_white_words_within_a_cell_stay_home():
    def paint(sheet):
        white, struck = InlineFont(color="FFFFFF"), InlineFont(strike=True)
        sheet["A2"] = CellRichText("Lowest ", TextBlock(white, "MARKER"), TextBlock(struck, "yet"))

    read = book(OFFERS, paint)
    assert rows(read)[0] == ("Lowest [struck out: yet]", 4321) and "not sent: A2" in read.note


def test_white_shows_on_the_fill_of_a_table_or_a_condition():
    def paint(sheet):
        for place in ("A1", "B1", "B2", "B3"):
            sheet[place].font = Font(color="FFFFFF")
        sheet.add_table(
            Table(displayName="T", ref="A1:B4", tableStyleInfo=TableStyleInfo("TableStyleMedium2"))
        )
        rule = CellIsRule("greaterThan", ["0"], fill=PatternFill(bgColor="C00000"))
        sheet.conditional_formatting.add("B3", rule)

    read = book(OFFERS, paint)
    assert (names(read), [price for _, price in rows(read)]) == (OFFERS[0], [None, 5000, 4800])
    assert "may hide cells, which are sent: B3" in read.note


def test_what_does_not_show_in_an_ods_stays_home():
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    styles = (
        '<style:style style:name="white"><style:text-properties color="#ffffff"/></style:style>'
        '<style:style style:name="head" style:parent-style-name="white"><p background-color="#000080"/></style:style>'
    )
    cells = [
        ('table:style-name="head"', "offer"),
        ('table:style-name="white"', "MARKER"),
        ('office:value-type="float" office:value="4321"', ""),
        ("", 'Opening <text:span text:style-name="white">MARKER</text:span>'),
    ]
    body = "".join(
        f"<table:table-row><table:table-cell {extra}><text:p>{shown}</text:p></table:table-cell></table:table-row>"
        for extra, shown in cells
    )
    content = f'<content {spaces}>{styles}<table:table table:name="S">{body}</table:table></content>'
    read = read_upload("a.ods", zipped({"content.xml": content, "META-INF/manifest.xml": "<m/>"}))
    assert (names(read), rows(read)) == (["offer"], [("Opening",)])
    assert "not sent: A2, A3, A4" in read.note
