"""XLSX and XLSM. Calamine gives the values, and the XML gives what it leaves out."""

import io
import posixpath
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring, iterparse

from python_calamine import CalamineError, CalamineWorkbook

from decision_council.inputs.tables import workbook
from decision_council.inputs.tables.sheet import Area, Sheet, check_size, counted, listed
from decision_council.inputs.tables.workbook import Markup, Place
from decision_council.inputs.tables.xlsx_styles import YES, Runs, Style, Styles

MOST_RULES = 200  # past so many conditional formats, text in the colour of its own fill stays home


@dataclass
class Cells:
    """What one pass over a sheet's XML found."""

    markup: Markup = field(default_factory=Markup)
    codes: dict[Place, str] = field(default_factory=dict)
    rich: dict[Place, str] = field(default_factory=dict)
    painted: list[Area] = field(default_factory=list)
    """Where a conditional format may give other colours."""
    doubtful: list[str] = field(default_factory=list)
    """Where such a format decides what shows."""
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

    def repacked(self) -> bytes:
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in self._names.values():
                archive.writestr(name, self.opened.read(name))
        return out.getvalue()

    def beside(self, part: str, name: str) -> str | None:
        found = posixpath.join(posixpath.dirname(part), name)
        return found if found.lower() in self._names else None


def read(data: bytes) -> list[Sheet]:
    package = Package(workbook.archive(data))
    (main,) = package.linked("", "officeDocument") or ["xl/workbook.xml"]
    book = package.xml(main)
    styles = _styles(package, main)
    rich = _rich_strings(package, main, styles)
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
            _repaint(package, part, cells)
            size += cells.height * cells.width
            check_size(2, size - cells.width)

    # A program that cannot calculate saves 0 for each formula, and asks Excel to work them out on opening.
    stale = any(settings.get("fullCalcOnLoad") in YES for settings in book.iterfind("{*}calcPr"))
    never = stale and not any(cells.calculated for cells in scanned.values())
    try:
        values = _values(data, scanned)
    except CalamineError:  # it refuses an archive whose two lists of parts differ, even by a date
        values = _values(package.repacked(), scanned)
    sheets = []
    for name, cells in scanned.items():
        if never:
            cells.markup.uncalculated = sorted(cells.markup.uncalculated + cells.zeros)
        elif stale and cells.zeros:
            first = workbook.address(cells.zeros[0])
            cells.markup.notes.append(f"formulas saved as 0, such as {first}, may never have been calculated")
        rows = _rows(values.pop(name), cells)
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


def _styles(package: Package, main: str) -> Styles:
    parts = package.beside(main, "styles.xml"), next(iter(package.linked(main, "theme")), None)
    return Styles(*(package.xml(part) if part else Element("none") for part in parts))


def _rich_strings(package: Package, main: str, styles: Styles) -> dict[str, Runs]:
    """The shared strings whose parts have fonts of their own."""
    part = package.beside(main, "sharedStrings.xml")
    if not part or b"rPr" not in package.opened.read(package.name(part)):
        return {}
    return {str(number): runs for number, item in enumerate(package.xml(part)) if (runs := styles.runs(item))}


def _values(data: bytes, names: Iterable[str]) -> dict[str, Sequence[Sequence[object]]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}


@lru_cache(maxsize=20_000)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1


def _place(address: str) -> Place:
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :]) - 1, _column(letters)


def _area(reference: str) -> Area:
    first, _, last = reference.replace("$", "").partition(":")
    if first.isalpha():  # whole columns
        return 0, _column(first), 2**20, _column(last or first)
    return (*_place(first), *_place(last or first))


def _scan(package: Package, part: str, styles: Styles, rich: dict[str, Runs]) -> Cells:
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
            elif not tag.endswith(("}col", "}mergeCell", "}conditionalFormatting")):
                continue
            elif areas := element.get("sqref", "").split():
                changes = {rule.get("dxfId") for rule in element}
                if changes & styles.hiding:
                    cells.doubtful += areas
                if changes & styles.painting or element.find("*/{*}colorScale") is not None:
                    cells.painted += map(_area, areas)
            elif area := element.get("ref"):
                markup.merged.append(_area(area))
            elif element.get("hidden") in YES or element.get("width") == "0":
                first, last = int(element.get("min", 1)), int(element.get("max", 0))
                markup.hidden_columns.update(range(first - 1, min(last, 2**14)))
    return cells


def _scan_row(element: Element, row: int, cells: Cells, styles: Styles, rich: dict[str, Runs]) -> None:
    column, last = -1, -1
    for cell in element:
        address = cell.get("r")
        column = _column(address.rstrip("0123456789")) if address else column + 1
        if not len(cell):
            continue
        last, place, kind = max(last, column), (row, column), cell.get("t")
        runs = rich.get(cell[0].text or "") if kind == "s" else None
        if kind == "inlineStr" and len(cell[0]) and cell[0][0].tag.endswith("}r"):
            runs = styles.runs(cell[0])
        if runs:
            own = styles.all.get(cell.get("s", "0"), Style())
            parts = [(text, font or own.font) for text, font in runs]
            cells.codes[place] = own.code
            if (shown := cells.markup.rich(parts, own.paper, place)) != "".join(text for text, _ in runs):
                cells.rich[place] = shown
        elif style := styles.notable.get(cell.get("s", "0")):
            cells.codes[place] = style.code
            cells.markup.style(style.font, style.paper, place)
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
    if last >= 0:
        # Calamine allocates the whole rectangle, so one stray cell in a far corner would exhaust memory.
        cells.height, cells.width = max(cells.height, row + 1), max(cells.width, last + 1)
        corner = workbook.address((cells.height - 1, cells.width - 1))
        check_size(cells.height, cells.width, f" (a sheet reaches {corner})")


def _repaint(package: Package, part: str, cells: Cells) -> None:
    """White text shows where a table's style or a conditional format puts a fill behind it."""

    def within(places: list[Place], areas: list[Area]) -> list[Place]:
        return [
            (row, column)
            for row, column in places
            if any(top <= row <= bottom and left <= column <= right for top, left, bottom, right in areas)
        ]

    markup, styled = cells.markup, []
    for table in map(package.xml, package.linked(part, "table")):
        for style in table.iterfind("{*}tableStyleInfo[@name]"):
            top, left, bottom, right = _area(table.get("ref", "A1"))
            styled.append((top, left, bottom if "Dark" in style.get("name", "") else top, right))
    conditional = within(markup.blended, cells.painted[:MOST_RULES])
    shown = {*within(markup.blended, styled), *conditional}
    markup.blended = [place for place in markup.blended if place not in shown]
    if doubtful := cells.doubtful + [workbook.address(place) for place in conditional]:
        markup.notes.append(f"conditional formats may hide cells, which are sent: {listed(doubtful)}")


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
