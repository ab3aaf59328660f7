"""Word files. Mammoth reads them, once what it would miss or wrongly pass on has been put into plain runs."""

import io
import re
import zipfile
from collections.abc import Iterator

import mammoth
from lxml import etree, html

from decision_council.inputs.files.documents import html as pages
from decision_council.inputs.files.documents import office
from decision_council.inputs.files.documents.marks import BOXES, rejoined, symbols
from decision_council.inputs.files.documents.office import POINT, Element, attribute, find, tag
from decision_council.inputs.files.documents.word_styles import Numbering, Styles, children, is_on
from decision_council.inputs.files.reading import HIDDEN, UNSENT, Reading

SIDES = ("left", "top", "right", "bottom")
NOTES = ("footnotes", "endnotes")
# Mammoth drops these with all that is in them.
WRAPPERS = ("fldSimple", "dir", "bdo", "ruby", "rubyBase")
# Markers that carry a chart's table, which a run cannot hold, through the conversion.
SLOT = re.compile("\ufdd0(\\d+)\ufdd1")


def read(data: bytes, reading: Reading) -> str:
    package = office.archive(data, office.MAX_XML)
    main = next(name for kind, name in office.links(package, "").values() if kind == "officeDocument")
    return _Document(package, main, reading).text()


class _Document:
    def __init__(self, package: zipfile.ZipFile, main: str, reading: Reading) -> None:
        self.package, self.main, self.reading = package, main, reading
        self.links = office.links(package, main)
        self.parts = dict(self.links.values())
        self.root = office.parse(package.read(main))
        self.w = self.root.tag.partition("}")[0] + "}"
        self.styles = Styles(self._part("styles"))
        self.numbering = Numbering(self._part("numbering"), self.styles)
        self.slots: list[str] = []
        self.backdrop = attribute(find(self.root, "background"), "color") or "FFFFFF"
        self.has_backdrops = any(anchor.get("behindDoc") == "1" for anchor in self.root.iter("{*}anchor"))

    def text(self) -> str:
        body = find(self.root, "body")
        if body is None:
            raise ValueError("it has no body")
        self._prepare(body, self.main)
        self.reading.check_length(sum(len(text.text or "") for text in body.iter(f"{self.w}t")))
        self._add_margins(body)
        changed = {self.main: self.root}
        for kind in NOTES:
            if (notes := self._part(kind)) is not None:
                self._prepare(notes, self.parts[kind])
                changed[self.parts[kind]] = notes
        converted = mammoth.convert_to_html(
            self._repacked(changed),
            style_map="\n".join(f"p.Level{level} => h{level}:fresh" for level in range(1, 7)),
            include_default_style_map=False,
            include_embedded_style_map=False,
        )
        for message in converted.messages:
            if "w:sym" in message.message:
                self.reading.leave_out("symbols from a font that is not known")
            elif "altChunk" in message.message:
                self.reading.leave_out("an embedded document")
        text = pages.read(_with_footnotes(converted.value.translate(BOXES)), self.reading)
        text = SLOT.sub(lambda slot: self.slots[int(slot[1])], text)
        return re.sub(r"\n{3,}", "\n\n", rejoined(text)).strip()

    def _part(self, kind: str) -> Element | None:
        return office.parse(self.package.read(self.parts[kind])) if kind in self.parts else None

    def _repacked(self, changed: dict[str, Element]) -> io.BytesIO:
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as package:
            for name in self.package.namelist():
                if name in changed:
                    package.writestr(name, etree.tostring(changed[name]))
                elif name.endswith(".rels"):
                    package.writestr(name, self.package.read(name))
        return out

    def _add_margins(self, body: Element) -> None:
        """The headers and footers that pages show, each once."""
        seen = set()
        even = is_on(children(self._part("settings")), "evenAndOddHeaders")
        first = any(is_on(children(section), "titlePg") for section in body.iter("{*}sectPr"))
        shown = {"default": True, "even": even, "first": first}
        for reference in list(body.iter("{*}headerReference", "{*}footerReference")):
            link = self.links.get(attribute(reference, "id") or "")
            if not link or not shown.get(attribute(reference, "type") or "default"):
                continue
            margin = office.parse(self.package.read(link[1]))
            self._prepare(margin, link[1])
            words = "".join(text.text or "" for text in margin.iter(f"{self.w}t")).strip()
            if words and not words.isdigit() and words not in seen:  # a page number says nothing
                seen.add(words)
                etree.SubElement(body, f"{self.w}p").append(self._run(f"[{link[0].title()}]"))
                body.extend(margin)

    def _prepare(self, root: Element, part: str) -> None:
        w = self.w
        for choice in list(root.iter("{*}AlternateContent")):  # each holds the same thing twice
            for other in choice[1:]:
                choice.remove(other)
        etree.strip_tags(root, "{*}AlternateContent", "{*}Choice", "{*}Fallback", f"{w}hyperlink")
        etree.strip_tags(root, *(w + name for name in WRAPPERS))
        if any(next(root.iter(w + name), None) is not None for name in ("ins", "del", "moveFrom")):
            self.reading.remark("tracked changes are read as accepted")
        for gone in list(root.iter(f"{w}del", f"{w}moveFrom", f"{w}rt")):
            if tag(gone.getparent()) == "trPr":
                gone = gone.getparent().getparent()
            if tag(gone.getparent()) != "rPr":
                gone.getparent().remove(gone)
        for math in list(root.iter("{*}oMath")):
            math.getparent().replace(math, self._run(office.equation(math)))
        etree.strip_tags(root, "{*}oMathPara")
        for row in root.iter(f"{w}tr"):  # a row may start some columns in
            for _ in range(min(63, int(attribute(find(row, "trPr/gridBefore")) or 0))):
                row.insert(0, etree.Element(f"{w}tc"))
        for paragraph in list(root.iter(f"{w}p")):
            self._paragraph(paragraph)
        if part == self.main:
            self._comments(root)
        etree.strip_elements(root, f"{w}commentReference", f"{w}bookmarkStart", f"{w}tblPr", f"{w}tblGrid")
        links = office.links(self.package, part)
        drawings = list(root.iter(f"{w}drawing", f"{w}pict", f"{w}object"))
        texts = [self._drawing(drawing, links) for drawing in drawings]
        for drawing, text in reversed(list(zip(drawings, texts, strict=True))):
            paragraph = next(drawing.iterancestors(f"{w}p"), drawing)
            for box in reversed(list(drawing.iter("{*}txbxContent"))):
                for block in reversed(box):
                    paragraph.addnext(block)
            slot = etree.Element(f"{w}t")
            if text:
                slot.text = f"\ufdd0{len(self.slots)}\ufdd1"
                self.slots.append(f"\n{text}\n" if "\n" in text else text)
            drawing.getparent().replace(drawing, slot)

    def _paragraph(self, paragraph: Element) -> None:
        w = self.w
        own = paragraph.find(f"{w}pPr")
        style = attribute(find(own, "pStyle"))
        settings = self.styles.properties(style, "pPr") | children(own)
        inherited = self.styles.properties(style, "rPr")
        runs = [run for run in paragraph.iter(f"{w}r") if next(run.iterancestors(f"{w}p")) is paragraph]
        if any(map(office.is_black_bar, _bars(paragraph))):
            # Which words lie under it is known only on the page, so the whole paragraph stays home.
            self.reading.leave_out("paragraphs with a black bar over them")
            for run in runs:
                etree.strip_elements(run, f"{w}t")
        hidden = [self._restyle(run, inherited, settings) for run in runs]
        ending = inherited | children(find(own, "rPr"))
        deleted = "del" in ending or "moveFrom" in ending
        label = ""
        if not ((deleted or is_on(ending, "vanish")) and all(hidden)):
            label = self.numbering.label(style, own)
        if label and not (label.startswith("- ") and all(hidden)):
            paragraph.insert(0, self._run(label))

        # Only what mammoth needs is kept, which also makes it several times quicker.
        plain = etree.Element(f"{w}pPr")
        heading = re.fullmatch(r"heading ([1-6])|title", self.styles.name(style).lower())
        if heading:
            etree.SubElement(plain, f"{w}pStyle", {f"{w}val": f"Level{heading[1] or 1}"})
        if deleted and paragraph.getnext() is not None and tag(paragraph.getnext()) == "p":
            etree.SubElement(etree.SubElement(plain, f"{w}rPr"), f"{w}del")
        if "sectPr" in children(own):
            plain.append(settings["sectPr"])
        if own is not None:
            paragraph.remove(own)
        paragraph.insert(0, plain)

    def _restyle(self, run: Element, inherited: dict[str, Element], paragraph: dict[str, Element]) -> bool:
        """Leave a run with only the looks that change its meaning. Returns whether it is hidden."""
        w = self.w
        own = run.find(f"{w}rPr")
        looks = children(own)
        looks = inherited | self.styles.properties(attribute(looks.get("rStyle")), "rPr") | looks
        if own is not None:
            run.remove(own)
        if is_on(looks, "vanish") or self._is_camouflaged(run, looks, paragraph):
            shown = [child for child in run if tag(child) not in ("fldChar", "instrText")]
            if any((child.text or "").strip() or len(child) for child in shown):
                self.reading.leave_out(HIDDEN)
            for child in shown:
                run.remove(child)
            if attribute(looks.get("highlight")) == "black" or _fill(looks) == "000000":
                etree.SubElement(run, f"{w}t").text = "█"
            return True
        font = attribute(looks.get("rFonts"), "ascii")
        for child in run:
            if tag(child) == "t":
                child.text = symbols(child.text or "", font)
            elif tag(child) in ("cr", "br", "ptab"):
                child.tag = w + ("tab" if tag(child) == "ptab" else "br")
                child.attrib.clear()
            elif tag(child) == "fldChar" and (choices := find(child, "ffData/ddList")) is not None:
                entries = [attribute(entry) for entry in choices.findall("{*}listEntry")]
                chosen = int(attribute(find(choices, "result")) or 0)
                run.addprevious(self._run("".join(filter(None, entries[chosen : chosen + 1]))))
        plain = etree.Element(f"{w}rPr")
        if is_on(looks, "strike") or is_on(looks, "dstrike"):
            etree.SubElement(plain, f"{w}strike")
        height = attribute(looks.get("vertAlign"))
        if re.fullmatch(r"[4-9]|\d\d", attribute(looks.get("position")) or ""):
            height = "superscript"
        if height and run.find(f"{w}t") is not None:
            etree.SubElement(plain, f"{w}vertAlign", {f"{w}val": height})
        if len(plain):
            run.insert(0, plain)
        return False

    def _is_camouflaged(self, run: Element, looks: dict[str, Element], paragraph: dict[str, Element]) -> bool:
        """Whether text has the colour of what is behind it: blacked out, or white on white."""
        colour = (attribute(looks.get("color")) or "auto").upper()
        highlight = attribute(looks.get("highlight"))
        if highlight not in (None, "none"):
            return highlight == "black" and colour in ("AUTO", "000000")
        if behind := _fill(looks) or _fill(paragraph):
            return colour == behind or (colour == "AUTO" and _fill(looks) == "000000")
        if colour not in ("FFFFFF", "000000") or run.find(f"{self.w}t") is None:
            return False
        holder = next(run.iterancestors("{*}tc", "{*}txbxContent"), None)
        if holder is not None:  # a table's style or a shape may colour it, so only a cell's own fill is sure
            return colour == _fill(children(find(holder, "tcPr")))
        return colour == self.backdrop.upper() and not self.has_backdrops

    def _comments(self, body: Element) -> None:
        """Each goes where it is anchored, and quotes the words that it is about."""
        part = self._part("comments")
        comments = {attribute(comment, "id"): comment for comment in (part if part is not None else ())}
        if not comments:
            return
        self._prepare(part, self.parts["comments"])
        open_ranges: set[str | None] = set()
        quotes: dict[str | None, str] = {}
        for element in list(
            body.iter("{*}commentRangeStart", "{*}commentRangeEnd", "{*}commentReference", "{*}t")
        ):
            kind, identity = tag(element), attribute(element, "id")
            if kind == "commentRangeStart":
                open_ranges.add(identity)
            elif kind == "commentRangeEnd":
                open_ranges.discard(identity)
            elif kind == "t":
                quotes |= {key: (quotes.get(key, "") + (element.text or ""))[:61] for key in open_ranges}
            elif identity in comments:
                author, quote = attribute(comments[identity], "author"), quotes.get(identity, "").strip()
                about = f" on “{quote[:60]}{'…' if len(quote) > 60 else ''}”" if quote else ""
                by = f" by {author}" if author else ""
                element.getparent().addnext(
                    self._run(f" [Comment{by}{about}: {office.words(comments[identity])}]")
                )
                self.reading.remark("its comments are included")

    def _drawing(self, drawing: Element, links: dict[str, tuple[str, str]]) -> str:
        if attribute(find(drawing, ".//docPr"), "hidden") in ("1", "true"):
            self.reading.leave_out("hidden shapes")
            etree.strip_elements(drawing, "{*}txbxContent")
            return ""
        if find(drawing, ".//cNvCnPr") is not None:
            self.reading.leave_out("arrows between shapes")
        parts = []
        for item in drawing.iter(
            "{*}blip", "{*}imagedata", "{*}chart", "{*}relIds", "{*}textpath", "{*}OLEObject"
        ):
            if (
                next(item.iterancestors(f"{self.w}drawing", f"{self.w}pict", f"{self.w}object"))
                is not drawing
            ):
                continue
            link = links.get(attribute(item, "embed") or attribute(item, "dm") or attribute(item, "id") or "")
            if tag(item) == "textpath":
                parts.append(item.get("string", ""))  # a watermark
            elif tag(item) == "OLEObject":
                self.reading.leave_out("embedded files")
            elif not link:
                self.reading.leave_out("pictures that are linked, not held in the file")
                parts.append(UNSENT)
            elif tag(item) in ("chart", "relIds"):
                reader = office.chart if tag(item) == "chart" else office.diagram
                parts.append(reader(office.parse(self.package.read(link[1]))))
            else:
                parts.append(self._picture(drawing, item, self.package.read(link[1])))
        return " ".join(filter(None, parts))

    def _picture(self, drawing: Element, item: Element, data: bytes) -> str:
        if tag(item) == "imagedata":
            left, top, right, bottom = (_fraction(item.get(f"crop{side}", "0")) for side in SIDES)
            return self.reading.figure(data, crop=(left, top, right, bottom))
        # Where a floating shape lands is known only on the page, so a picture near an opaque one stays home.
        paragraph = next(drawing.iterancestors(f"{self.w}p"), drawing)
        near = [
            other for other in (paragraph.getprevious(), paragraph, paragraph.getnext()) if other is not None
        ]
        if any(_is_cover(shape) for other in near for shape in other.iter("{*}wsp")):
            self.reading.leave_out("pictures that a shape may partly cover")
            return UNSENT
        width, height = (float(attribute(find(drawing, ".//extent"), side) or 0) for side in ("cx", "cy"))
        return self.reading.figure(data, area=width * height / POINT**2, crop=office.crop(item.getparent()))

    def _run(self, text: str) -> Element:
        run = etree.Element(f"{self.w}r")
        etree.SubElement(run, f"{self.w}t").text = text
        return run


def _is_cover(shape: Element) -> bool:
    outline = attribute(find(shape, "spPr/prstGeom"), "prst")
    return outline in ("rect", "roundRect", "ellipse") and office.is_opaque(shape) and not office.words(shape)


def _bars(paragraph: Element) -> Iterator[Element]:
    """The shapes that float over a paragraph and are thicker than a rule."""
    for anchor in paragraph.iter("{*}anchor"):
        height = float(attribute(find(anchor, "extent"), "cy") or 0)
        if anchor.get("behindDoc") != "1" and height > 6 * POINT:
            yield from anchor.iter("{*}wsp")


def _fraction(value: str) -> float:
    return float(value[:-1]) / 65_536 if value.endswith("f") else float(value)


def _fill(properties: dict[str, Element]) -> str | None:
    shading = properties.get("shd")
    fill = attribute(shading, "color" if attribute(shading) == "solid" else "fill")
    return None if fill in (None, "auto") else str(fill).upper()


def _with_footnotes(source: str) -> str:
    """Mammoth's links to and from footnotes, as Markdown writes them."""
    if not source:
        return ""
    root = html.document_fromstring(source)
    for link in root.xpath("//a[contains(@href, 'note-')]"):
        if "-ref-" in link.get("href"):
            link.drop_tree()
        else:
            link.text = link.text.replace("[", "[^")
            link.getparent().drop_tag()
    for number, note in enumerate(root.xpath("//li[contains(@id, 'note-')]"), 1):
        note.tag = note.getparent().tag = "div"
        first = note[0] if len(note) else note
        first.text = f"[^{number}]: {first.text or ''}"
    return str(html.tostring(root, encoding="unicode"))
