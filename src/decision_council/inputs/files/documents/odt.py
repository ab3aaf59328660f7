"""OpenDocument text, by way of HTML."""

import re
from html import escape

from decision_council.errors import InputError
from decision_council.inputs.files.documents import html, office
from decision_council.inputs.files.documents.marks import numeral, symbols
from decision_council.inputs.files.documents.office import Element, attribute, find, tag
from decision_council.inputs.files.reading import HIDDEN, UNSENT, Reading

POINTS = {"in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1, "pc": 12, "px": 0.75}
SPACES = {"s": " ", "tab": " ", "line-break": "<br>"}
UNSEEN = {"forms", "desc", "title", "covered-table-cell", "number", "note-citation"}


def read(data: bytes, reading: Reading) -> str:
    return html.read(_Document(data, reading).source(), reading)


class _Document:
    def __init__(self, data: bytes, reading: Reading) -> None:
        self.package, self.reading = office.archive(data, office.MAX_XML), reading
        self.names = set(self.package.namelist())
        if "META-INF/manifest.xml" in self.names and b"encryption-data" in self.package.read(
            "META-INF/manifest.xml"
        ):
            raise InputError("encrypted; save a copy with no password")
        self.content = office.parse(self.package.read("content.xml"))
        self.shared = office.parse(self.package.read("styles.xml") if "styles.xml" in self.names else b"<a/>")
        self.styles: dict[str | None, Element] = {}
        self.notes: list[str] = []
        self.counts: dict[str | None, list[int]] = {}
        self.label = ""  # of a list item, for its first paragraph

    def source(self) -> str:
        self._learn(self.shared)
        margins = {
            f"<p>[{tag(margin).title()}]</p>{self._inside(margin)}": None
            for margin in self.shared.iter("{*}header", "{*}footer")
            if "".join(margin.itertext()).strip() and attribute(margin, "display") != "false"
        }
        self._learn(self.content)
        body = self._inside(find(self.content, "body"))
        return "".join([body, *self.notes, *margins])

    def _learn(self, root: Element) -> None:
        self.styles |= {attribute(style, "name"): style for style in root.iter("{*}style", "{*}list-style")}
        for style in root.iter("{*}outline-style"):
            self.styles["outline"] = style

    def _look(self, element: Element, name: str) -> str:
        style = self.styles.get(attribute(element, "style-name") or "")
        for _ in range(20):  # styles may be based on each other in a loop
            if style is None:
                break
            for properties in style:
                if value := attribute(properties, name):
                    return value
            style = self.styles.get(attribute(style, "parent-style-name") or "")
        return ""

    def _inside(self, element: Element) -> str:
        return escape(element.text or "") + "".join(
            self._html(child) + escape(child.tail or "") for child in element
        )

    def _html(self, element: Element) -> str:
        kind = tag(element)
        if kind in UNSEEN or kind.endswith(("-decls", "-source")):
            return ""
        if kind in SPACES:
            return SPACES[kind]
        if kind == "tracked-changes":
            if len(element):
                self.reading.remark("tracked changes are read as accepted")
            return ""
        if self._is_hidden(element):
            self.reading.leave_out(HIDDEN)
            return ""
        if kind == "note":
            self.notes.append(
                f"<p>[^{len(self.notes) + 1}]: {re.sub('</?p>', ' ', self._inside(element))}</p>"
            )
            return f"[^{len(self.notes)}]"
        if kind == "annotation":
            self.reading.remark("its comments are included")
            words = " ".join("".join(line.itertext()) for line in element.iter("{*}p"))
            return escape(f" [Comment by {element.findtext('{*}creator') or 'a reader'}: {words}] ")
        if kind == "list":
            return self._list(element)
        if kind == "frame" and find(element, "text-box") is None:
            return self._frame(element)
        if kind == "table-cell":
            spans = (attribute(element, f"number-{way}-spanned") or "1" for way in ("columns", "rows"))
            cell = '<td colspan="{}" rowspan="{}">'.format(*map(int, spans)) + f"{self._inside(element)}</td>"
            return cell * min(64, int(attribute(element, "number-columns-repeated") or 1))
        if kind in ("p", "h", "span"):
            return self._text(element)
        wrapper = {"table": "table", "table-row": "tr"}.get(kind)
        return f"<{wrapper}>{self._inside(element)}</{wrapper}>" if wrapper else self._inside(element)

    def _is_hidden(self, element: Element) -> bool:
        if tag(element) == "section":
            return attribute(element, "display") == "none"
        if tag(element) == "p" and attribute(find(element, "hidden-paragraph"), "is-hidden") == "true":
            return True
        blacked_out = tag(element) == "span" and self._look(element, "background-color") == "#000000"
        if blacked_out and self._look(element, "color") in ("", "#000000"):
            return True
        return self._look(element, "display") == "none" or attribute(element, "is-hidden") == "true"

    def _text(self, element: Element) -> str:
        kind, label = tag(element), ""
        depth = min(6, int(attribute(element, "outline-level") or 1))
        if kind != "span":
            label, self.label = self.label, ""
        if kind == "h" and not label and attribute(element, "is-list-header") != "true":
            label = self._count("outline", depth, None)
        text = self._inside(element)
        if not len(element):
            text = escape(symbols(element.text or "", self._look(element, "font-name").rstrip("1")))
        if self._look(element, "text-line-through-style") not in ("", "none"):
            text = f"<s>{text}</s>"
        height = self._look(element, "text-position")
        if re.match(r"super|[1-9]", height):
            text = f"<sup>{text}</sup>"
        elif re.match(r"sub|-", height):
            text = f"<sub>{text}</sub>"
        wrapper = f"h{depth}" if kind == "h" else kind
        return f"<{wrapper}>{escape(label)}{text}</{wrapper}>"

    def _list(self, element: Element) -> str:
        lists = [element, *element.iterancestors("{*}list")]
        style = next(filter(None, (attribute(outer, "style-name") for outer in lists)), None)
        continued = attribute(element, "continue-numbering") == "true" or attribute(element, "continue-list")
        if len(lists) == 1 and not continued:
            self.counts.pop(style, None)
        parts = []
        for item in element:
            if tag(item) == "list-item" and len(item) and tag(item[0]) != "list":
                self.label = self._count(style, len(lists), attribute(item, "start-value"))
            parts.append(self._inside(item))
        return "".join(parts)

    def _count(self, style: str | None, depth: int, restart: str | None) -> str:
        levels = {int(attribute(level, "level") or 0): level for level in self.styles.get(style or "", ())}
        level = levels.get(depth)
        if not attribute(level, "num-format"):
            return "" if style == "outline" else "- "
        starts = [int(attribute(levels.get(at), "start-value") or 1) for at in range(1, depth + 1)]
        counts = self.counts.get(style, [])[:depth]
        if len(counts) == depth:
            counts[-1] += 1
        counts += starts[len(counts) :]
        if restart:
            counts[-1] = int(restart)
        self.counts[style] = counts
        numerals = [
            numeral(n, attribute(levels.get(at), "num-format") or "1") for at, n in enumerate(counts, 1)
        ]
        shown = ".".join(numerals[-int(attribute(level, "display-levels") or 1) :])
        return f"{attribute(level, 'num-prefix') or ''}{shown}{attribute(level, 'num-suffix') or ''} "

    def _frame(self, frame: Element) -> str:
        if (embedded := find(frame, "object")) is not None:
            name = f"{(attribute(embedded, 'href') or '').removeprefix('./').rstrip('/')}/content.xml"
            root = office.parse(self.package.read(name)) if name in self.names else embedded
            if (values := find(root, "body/chart//table")) is not None:
                for description in list(values.iter("{*}g")):  # each names a range of cells
                    description.getparent().remove(description)
                title = escape(root.findtext(".//{*}title/{*}p") or "")
                return f"<br>[Chart{': ' if title else ''}{title}]{self._html(values)}"
            if formula := root.findtext(".//{*}annotation"):
                return escape(formula)
            self.reading.leave_out("embedded files")
            return ""
        name = attribute(find(frame, "image"), "href") or ""
        if name not in self.names:
            self.reading.leave_out("pictures that are linked, not held in the file")
            return UNSENT
        if any(_points(cut) for cut in re.findall(r"[\d.]+[a-z]+", self._look(frame, "clip"))):
            self.reading.leave_out("cropped pictures")  # the cut is measured by a resolution that files omit
            return UNSENT
        area = _points(attribute(frame, "width")) * _points(attribute(frame, "height"))
        return escape(self.reading.figure(self.package.read(name), area=area or None))


def _points(length: str | None) -> float:
    found = re.fullmatch(r"([\d.]+)([a-z]+)", length or "")
    return float(found[1]) * POINTS.get(found[2], 1) if found else 0
