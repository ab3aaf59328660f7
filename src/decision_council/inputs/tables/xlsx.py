"""XLSX and XLSM. Calamine gives the values, and the XML gives what it leaves out."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring, iterparse

from python_calamine import CalamineWorkbook

from decision_council.inputs.tables import formats, workbook
from decision_council.inputs.tables.sheet import Sheet, check_size, counted
from decision_council.inputs.tables.workbook import Markup, Place

# The built-in formats that show a unit. Those for money show the reader's own currency, which is unknown.
BUILT_IN = {"9": "0%", "10": "0.00%"}
YES = ("1", "true")


@dataclass
class Cells:
    """What one pass over a sheet's XML found."""

    markup: Markup = field(default_factory=Markup)
    codes: dict[Place, str] = field(default_factory=dict)
    rich: dict[Place, str] = field(default_factory=dict)
    zeros: list[Place] = field(default_factory=list)
    """Formulas whose saved result is 0."""
    calculated: bool = False
    """Some formula has another result."""
    height: int = 0
    width: int = 0


class Package:
    def __init__(self, opened: zipfile.ZipFile) -> None:
        self.opened = opened
        self._names = {name.lower().replace("\\", "/"): name for name in opened.namelist()}

    def name(self, part: str) -> str:
        return self._names[part.lower()]

    def xml(self, part: str) -> Element:
        return fromstring(self.opened.read(self.name(part)))

    def links(self, part: str) -> Iterator[tuple[str, str, str]]:
        """The id, kind and target of each part that this one refers to."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        for link in self.xml(listing) if listing.lower() in self._names else ():
            target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            if target.lower() in self._names:
                yield link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target

    def linked(self, part: str, kind: str) -> list[str]:
        return [target for _, found, target in self.links(part) if found == kind]

    def beside(self, part: str, name: str) -> str | None:
        found = posixpath.join(posixpath.dirname(part), name)
        return found if found.lower() in self._names else None


def read(data: bytes) -> list[Sheet]:
    package = Package(workbook.archive(data))
    (main,) = package.linked("", "officeDocument") or ["xl/workbook.xml"]
    book = package.xml(main)
    styles, rich = _styles(package, main), _rich_strings(package, main)
    targets = {key: (kind, target) for key, kind, target in package.links(main)}
    unread, scanned, size = [], {}, 0
    for entry in book.iterfind("{*}sheets/{*}sheet"):
        name = entry.get("name", "")
        kind, part = targets.get(next((v for k, v in entry.items() if k.endswith("}id")), ""), ("", ""))
        if entry.get("state", "visible") != "visible":
            unread.append(workbook.hidden_sheet(name))
        elif kind != "worksheet":
            unread.append(workbook.unread(name, "sheet {} holds no cells, and is not read"))
        else:
            cells = scanned[name] = _scan(package, part, styles, rich)
            _annotations(package, part, cells.markup)
            size += cells.height * cells.width
            check_size(2, size - cells.width)

    # A program that cannot calculate saves 0 for each formula, and asks Excel to work them out on opening.
    stale = any(settings.get("fullCalcOnLoad") in YES for settings in book.iterfind("{*}calcPr"))
    never = stale and not any(cells.calculated for cells in scanned.values())
    values = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = []
    for name, cells in scanned.items():
        if never:
            cells.markup.uncalculated = sorted(cells.markup.uncalculated + cells.zeros)
        elif stale and cells.zeros:
            first = workbook.address(cells.zeros[0])
            cells.markup.notes.append(f"formulas saved as 0, such as {first}, may never have been calculated")
        rows = _rows(values.get_sheet_by_name(name).to_python(skip_empty_area=False), cells)
        sheets.append(workbook.seen(name, rows, cells.markup))
    return sheets + unread


def _rows(values: Sequence[Sequence[object]], cells: Cells) -> list[list[str]]:
    rows = [list(map(workbook.spell, row)) for row in values]
    for (row, column), code in cells.codes.items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = cells.markup.spell(values[row][column], code, (row, column))
    for (row, column), text in cells.rich.items():
        rows[row][column] = text
    return rows


def _styles(package: Package, main: str) -> dict[str, tuple[str, bool]]:
    """The number format and strike-out of each style that changes what a cell says."""
    if not (part := package.beside(main, "styles.xml")):
        return {}
    root = package.xml(part)
    own = {e.get("numFmtId", ""): e.get("formatCode", "") for e in root.iterfind("{*}numFmts/{*}numFmt")}
    struck = {str(n) for n, font in enumerate(root.iterfind("{*}fonts/{*}font")) if _is_struck(font)}
    inks = [_colour(font.find("{*}color")) for font in root.iterfind("{*}fonts/{*}font")]
    fills = [
        fill.find("{*}patternFill[@patternType='solid']/{*}fgColor")
        for fill in root.iterfind("{*}fills/{*}fill")
    ]
    unseen = {
        (str(font), str(fill))
        for fill, paint in enumerate(fills)
        if fill > 1 and paint is not None  # Excel ignores what the first two say
        for font, ink in enumerate(inks)
        if ink == _colour(paint)
    }
    styles = {}
    for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = (BUILT_IN | own).get(style.get("numFmtId", ""), "")
        code = "" if formats.is_plain(code) else code
        if (style.get("fontId"), style.get("fillId")) in unseen:
            code = ";;;"  # the format that shows nothing
        if code or style.get("fontId") in struck:
            styles[str(number)] = code, style.get("fontId") in struck
    return styles


def _colour(colour: Element | None) -> tuple[str, float]:
    """With its tint. Black and white each have several spellings."""
    if colour is None:
        return "000000", 0
    known = {"theme=0": "FFFFFF", "theme=1": "000000", "indexed=8": "000000", "indexed=9": "FFFFFF"}
    name = next((f"{key}={value}" for key, value in colour.items() if key != "tint"), "")
    return colour.get("rgb", "")[-6:].upper() or known.get(name, name), float(colour.get("tint", 0))


def _is_struck(font: Element) -> bool:
    return any(strike.get("val", "1") in YES for strike in font.iterfind("{*}strike"))


def _rich_strings(package: Package, main: str) -> dict[str, str]:
    """The shared strings of which a part is struck out or raised."""
    part = package.beside(main, "sharedStrings.xml")
    if not part or not re.search(rb"strike\b|superscript", package.opened.read(package.name(part))):
        return {}
    return {str(number): text for number, item in enumerate(package.xml(part)) if (text := _marked(item))}


def _marked(item: Element) -> str | None:
    plain, marked = "", ""
    for run in item.iterfind("{*}r"):
        text, font = run.findtext("{*}t", ""), run.find("{*}rPr")
        plain += text
        if font is not None and _is_struck(font):
            text = f"~~{text}~~"
        elif run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None and marked:
            text = f"^{text}"
        marked += text
    return marked if marked != plain else None


@lru_cache(maxsize=20_000)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1


def _place(address: str) -> Place:
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]) - 1, _column(letters)


def _scan(package: Package, part: str, styles: dict[str, tuple[str, bool]], rich: dict[str, str]) -> Cells:
    cells, row = Cells(), -1
    markup = cells.markup
    with package.opened.open(package.name(part)) as file:
        for _, element in iterparse(file):
            tag = element.tag
            if tag.endswith("}row"):
                row = int(element.get("r") or row + 2) - 1
                if element.get("hidden") in YES or element.get("ht") == "0":
                    markup.hidden_rows.add(row)
                _scan_row(element, row, cells, styles, rich)
                element.clear()
            elif not tag.endswith(("}col", "}mergeCell")):
                continue
            elif area := element.get("ref"):
                corners = area.split(":")
                markup.merged.append((*_place(corners[0]), *_place(corners[-1])))
            elif element.get("hidden") in YES or element.get("width") == "0":
                first, last = int(element.get("min", 1)), int(element.get("max", 0))
                markup.hidden_columns.update(range(first - 1, min(last, 2**14)))
    return cells


def _scan_row(
    element: Element, row: int, cells: Cells, styles: dict[str, tuple[str, bool]], rich: dict[str, str]
) -> None:
    column, last = -1, -1
    for cell in element:
        address = cell.get("r")
        column = _column(address.rstrip("0123456789")) if address else column + 1
        if not len(cell):
            continue
        last, place, kind = max(last, column), (row, column), cell.get("t")
        if style := styles.get(cell.get("s", "0")):
            cells.codes[place] = style[0]
            if style[1]:
                cells.markup.struck.append(place)
        if kind == "e":
            cells.markup.errors.append(place)
        elif cell[0].tag.endswith("}f"):
            result = cell.findtext("{*}v")
            if result == "0":
                cells.zeros.append(place)
            elif result:
                cells.calculated = True
            elif kind != "str":  # whose result is the empty string
                cells.markup.uncalculated.append(place)
        elif kind == "s" and cell[0].text in rich:
            cells.rich[place] = rich[cell[0].text or ""]
        elif kind == "inlineStr" and len(cell[0]) > 1 and (text := _marked(cell[0])):
            cells.rich[place] = text
    if last >= 0:
        # Calamine allocates the whole rectangle, so one stray cell in a far corner would exhaust memory.
        cells.height, cells.width = max(cells.height, row + 1), max(cells.width, last + 1)
        corner = workbook.address((cells.height - 1, cells.width - 1))
        check_size(cells.height, cells.width, f" (a sheet reaches {corner})")


def _annotations(package: Package, part: str, markup: Markup) -> None:
    def words(element: Element) -> str:
        return "".join(text.text or "" for text in element.iterfind(".//{*}t"))

    for target in package.linked(part, "comments"):
        for comment in package.xml(target).iterfind(".//{*}comment"):
            markup.comments[_place(comment.get("ref", "A1").partition(":")[0])] = words(comment)
    # A thread is also saved as a plain comment, behind a notice for older versions of Excel.
    threads: dict[Place, list[str]] = {}
    for target in package.linked(part, "threadedComment"):
        for comment in package.xml(target).iterfind("{*}threadedComment"):
            threads.setdefault(_place(comment.get("ref", "A1")), []).append(comment.findtext("{*}text", ""))
    markup.comments |= {place: " / ".join(texts) for place, texts in threads.items()}
    for target in package.linked(part, "drawing"):
        drawing = package.xml(target)
        for shape in drawing.iterfind(".//{*}sp"):
            text = " ".join(map(words, shape.iterfind("{*}txBody/{*}p"))).strip()
            if text and not any(e.get("hidden") in YES for e in shape.iterfind("{*}nvSpPr/{*}cNvPr")):
                markup.boxes.append(text)
        if count := len(drawing.findall(".//{*}pic") + drawing.findall(".//{*}graphicFrame")):
            markup.notes.append(f"not read: {counted(count, 'drawing')} (charts or pictures)")
