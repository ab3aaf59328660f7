"""OpenDocument spreadsheets."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring, iterparse

from decision_council.errors import InputError
from decision_council.inputs.files.documents.marks import STRUCK, marked
from decision_council.inputs.tables import formats, workbook
from decision_council.inputs.tables.amounts import forms
from decision_council.inputs.tables.sheet import Sheet, check_size
from decision_council.inputs.tables.workbook import WHITE, Colour, Font, Markup, Place, from_hex

OFFICE, TABLE, TEXT, STYLE, DRAW = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style", "drawing")
)
RESULT_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
STYLES = ("}style", "}number-style", "}currency-style", "}percentage-style")
HIDDEN = ("collapse", "filter")
MOST_ROWS, MOST_COLUMNS = 2**21, 2**14

Look = dict[str, str]  # a style's properties, with those of its parents


def read(data: bytes) -> list[Sheet]:
    opened = workbook.archive(data)
    if b"encryption-data" in opened.read("META-INF/manifest.xml"):
        raise InputError("encrypted; save a copy with no password")
    styles = Styles()
    if "styles.xml" in opened.namelist():
        for style in fromstring(opened.read("styles.xml")).iter():
            if style.tag.endswith(STYLES):
                styles.add(style)
    sheets, page, size = [], Page(styles), 0
    with opened.open("content.xml") as file:
        for _, element in iterparse(file):
            if element.tag == f"{TABLE}table-row":
                page.add_row(element)
                element.clear()
            elif element.tag == f"{TABLE}table-column":
                page.add_column(element)
            elif element.tag.endswith(STYLES):
                styles.add(element)
            elif element.tag == f"{TABLE}shapes":
                page.add_shapes(element)
            elif element.tag == f"{TABLE}table":
                name = element.get(f"{TABLE}name", "")
                if styles.of(element.get(f"{TABLE}style-name")).get("display") == "false":
                    sheets.append(workbook.hidden_sheet(name))
                else:
                    sheets.append(workbook.seen(name, page.rows, page.markup))
                size += sheets[-1].grid.size
                check_size(2, size)
                page = Page(styles)
    return sheets


class Styles:
    def __init__(self) -> None:
        self.looks: dict[str, Look] = {}

    def add(self, style: Element) -> None:
        look = dict(self.of(style.get(f"{STYLE}parent-style-name")))
        for part in style:
            look |= {key.rpartition("}")[2]: value for key, value in part.items()}
        # A number format may have a colour, which outranks the font's.
        number = self.of(style.get(f"{STYLE}data-style-name"))
        if "color" in number and "apply-style-name" not in number:
            look |= {"color": number["color"], "use-window-font-color": "false"}
        self.looks[style.get(f"{STYLE}name", "")] = look

    def of(self, name: str | None) -> Look:
        return self.looks.get(name or "", {})

    def runs(self, element: Element, look: Look) -> list[tuple[str, Font]]:
        """Of all its paragraphs, with a space between them."""
        runs = []
        for paragraph in element.iterfind(f"{TEXT}p"):
            runs += [(" ", _font(look)), *self._pieces(paragraph, look)]
        return [(text, font) for text, font in runs[1:] if text]

    def words(self, element: Element) -> str:
        return marked((text, STRUCK if font.struck else None) for text, font in self.runs(element, {}))

    def _pieces(self, element: Element, look: Look) -> Iterator[tuple[str, Font]]:
        yield element.text or "", _font(look)
        for child in element:
            if child.text or len(child):
                yield from self._pieces(child, look | self.of(child.get(f"{TEXT}style-name")))
            else:  # a space, tab or break
                yield " ", _font(look)
            yield child.tail or "", _font(look)


def _font(look: Look) -> Font:
    return Font(
        colour=None if look.get("use-window-font-color") == "true" else from_hex(look.get("color", "")),
        struck=look.get("text-line-through-style", "none") != "none",
        raised=bool(re.match("super|[1-9]", look.get("text-position", ""))),
    )


def _paper(look: Look) -> Colour | None:
    if "apply-style-name" in look:  # a condition may give it another
        return None
    return from_hex(look.get("background-color", "")) or WHITE


class Page:
    """One sheet, as it is read. Runs of equal rows and cells are saved once, with a count."""

    def __init__(self, styles: Styles) -> None:
        self.styles, self.markup = styles, Markup()
        self.rows: list[list[str]] = []
        self.column_styles: list[str] = []
        self.height = self.width = 0

    def add_column(self, element: Element) -> None:
        first = len(self.column_styles)
        count = min(int(element.get(f"{TABLE}number-columns-repeated", 1)), MOST_COLUMNS - first)
        self.column_styles += [element.get(f"{TABLE}default-cell-style-name", "")] * count
        if element.get(f"{TABLE}visibility") in HIDDEN:
            self.markup.hidden_columns.update(range(first, first + count))

    def add_shapes(self, element: Element) -> None:
        for shape in element.iter():
            if shape.tag.startswith(DRAW) and (text := self.styles.words(shape).strip()):
                self.markup.boxes.append(text)
        if element.find(f".//{DRAW}frame/{DRAW}image") is not None:
            self.markup.notes = ["its charts and pictures are not read"]

    def add_row(self, element: Element) -> None:
        row: list[str] = []
        column = 0
        for cell in element:
            count = int(cell.get(f"{TABLE}number-columns-repeated", 1))
            if text := self._cell(cell, (self.height, column), min(count, MOST_COLUMNS)):
                self.width = max(self.width, column + count)
                check_size(max(2, self.height + 1), self.width)
                row += [""] * (column - len(row)) + [text] * count
            column += count
        count = int(element.get(f"{TABLE}number-rows-repeated", 1))
        if element.get(f"{TABLE}visibility") in HIDDEN:
            self.markup.hidden_rows.update(range(self.height, min(self.height + count, MOST_ROWS)))
        if row:
            check_size(self.height + count, self.width)
            self.rows += [[] for _ in range(self.height - len(self.rows))]
            self.rows += [row.copy() for _ in range(count)]
        self.height += count

    def _cell(self, cell: Element, place: Place, count: int) -> str:
        (row, column), markup = place, self.markup
        for child in cell:
            if child.tag == f"{OFFICE}annotation":
                markup.comments[place] = self.styles.words(child)
            elif child.tag.startswith(DRAW):
                self.add_shapes(child)
        down, across = (int(cell.get(f"{TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if down * across > 1:
            markup.merged.append((row, column, row + down - 1, column + across - 1))
        default = self.column_styles[column] if column < len(self.column_styles) else ""
        look = self.styles.of(cell.get(f"{TABLE}style-name", default))
        runs = self.styles.runs(cell, look)
        if len({font for _, font in runs}) > 1:
            return markup.rich(runs, _paper(look), place)
        text = _value(cell, "".join(text for text, _ in runs))
        if cell.get(RESULT_TYPE) == "error":
            markup.errors.append(place)
        elif cell.get(f"{TABLE}formula") and not text and not len(cell):
            markup.uncalculated.append(place)
        for step in range(count if text else 0):
            if runs:
                markup.style(runs[0][1], _paper(look), (row, column + step))
            elif cell.find(f"{TEXT}p") is not None:  # its format shows nothing
                markup.invisible.append((row, column + step))
        return text


def _value(cell: Element, shown: str) -> str:
    kind = cell.get(f"{OFFICE}value-type")
    if kind == "date":
        return cell.get(f"{OFFICE}date-value", shown).removesuffix("T00:00:00")
    if kind == "boolean":
        return cell.get(f"{OFFICE}boolean-value", shown).upper()
    if kind not in ("float", "percentage", "currency") or not cell.get(f"{OFFICE}value"):
        return shown
    value = float(cell.get(f"{OFFICE}value", ""))
    if shown.isdigit() and shown.startswith("0") and int(shown) == value:  # postcodes and the like
        return shown
    form = forms([" ".join(shown.split())])[1][0]
    unit = form.unit if form else cell.get(f"{OFFICE}currency", "")
    code = "0%" if kind == "percentage" else f'0.0"{unit}"'
    return formats.show(code, value) or formats.stored(value)
