"""HTML as a browser shows it. Word files and mail pass through here too."""

import base64
import re
from collections.abc import Callable, Iterator

from lxml import html
from lxml.html import HtmlElement

from decision_council.inputs.files.documents.marks import LOWERED, RAISED, STRUCK, mark, numeral, table
from decision_council.inputs.files.reading import HIDDEN, Reading

UNSEEN = {"head", "script", "style", "template", "noscript", "datalist", "title"}
EMBEDDED = {"iframe", "object", "embed", "video", "audio", "canvas"}
BLOCKS = {"p", "blockquote", "pre", "table", "ul", "ol", "dl", "figure", "hr", "section", "article", "form"}
LINES = {"div", "li", "dt", "dd", "tr", "td", "th", "header", "footer", "nav", "main", "aside", "address"}
LINES |= {"caption", "figcaption", "details", "summary", "fieldset", "legend", "center"}
STYLES = {"s": STRUCK, "del": STRUCK, "strike": STRUCK, "sup": RAISED, "sub": LOWERED}
INVISIBLE = re.compile(r"display:none|visibility:hidden|(?:^|;)(?:opacity:0|color:transparent)(?:;|!|$)")
NO_SIZE = re.compile(r"font-size:0(px|pt|em)?(;|!|$)")
WHITE = re.compile(r"(^|;)color:(white|#fff|#ffffff)(;|!|$)")
# While the text is built, these stand for breaks that merge with their neighbours, and for a kept space.
LINE, BLOCK, SPACE = "\x01", "\x02", "\x03"


def read(source: str, reading: Reading, fetch: Callable[[str], bytes | None] = lambda _: None) -> str:
    """`fetch` gives the picture at an address, if the file itself holds it. Nothing is ever downloaded."""
    if not source.strip():
        return ""
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = html.document_fromstring(source.encode(), parser)
    page = _Page(root, reading, fetch, white=not re.search("(?i)background|bgcolor|stylesheet", source))
    title, text = " ".join((root.findtext("head/title") or "").split()), _settled(page.text(root))
    if text and title and title not in text:
        text = f"# {title}\n\n{text}"
    return text.replace(SPACE, " ")


def _settled(text: str) -> str:
    text = re.sub(" +", " ", text)
    text = re.sub(
        f" ?[{LINE}{BLOCK}][ {LINE}{BLOCK}]*", lambda gap: "\n\n" if BLOCK in gap[0] else "\n", text
    )
    return re.sub(r"\n{3,}", "\n\n", re.sub(" ?\n ?", "\n", text)).strip()


class _Page:
    def __init__(
        self, root: HtmlElement, reading: Reading, fetch: Callable[[str], bytes | None], white: bool
    ) -> None:
        """`white` is whether all of the page is sure to have a white background."""
        self.reading, self.fetch, self.white = reading, fetch, white
        self.rules: dict[str, str] = {}
        for sheet in root.iter("style"):
            if "print" not in sheet.get("media", ""):
                for selector, rule in _rules(sheet.text or ""):
                    self.rules[selector] = f"{self.rules.get(selector, '')};{rule}"

    def text(self, element: HtmlElement) -> str:
        tag, style = str(element.tag), self._style(element)
        if tag in UNSEEN:
            return ""
        faint = NO_SIZE.search(style) or (self.white and WHITE.search(style))
        if element.get("hidden") is not None or INVISIBLE.search(style) or (faint and not len(element)):
            if element.text_content().strip():
                self.reading.leave_out(HIDDEN)
            return ""
        text = self._content(element, tag)
        look = STYLES.get(tag)
        if "line-through" in style:
            look = STRUCK
        elif "vertical-align:super" in style:
            look = RAISED
        if look and re.search(f"[{LINE}{BLOCK}]", text):
            text = LINE + mark(_settled(text), look) + LINE
        else:
            text = mark(text, look)
        if re.fullmatch("h[1-6]", tag) and text.strip():
            return f"{BLOCK}{'#' * int(tag[1])} {_settled(text)}{BLOCK}"
        if tag in BLOCKS:
            return BLOCK + text + BLOCK
        return LINE + text + LINE if tag in LINES else text

    def _style(self, element: HtmlElement) -> str:
        classes = [f"{tag}.{name}" for name in element.get("class", "").split() for tag in ("", element.tag)]
        selectors = [str(element.tag), *classes, f"#{element.get('id')}"]
        rules = ";".join(
            [*(self.rules.get(selector, "") for selector in selectors), element.get("style", "")]
        )
        latest = dict(rule.partition(":")[::2] for rule in "".join(rules.lower().split()).split(";") if rule)
        return ";".join(f"{name}:{value}" for name, value in latest.items())

    def _content(self, element: HtmlElement, tag: str) -> str:
        if tag == "br":
            return "\n"
        if tag == "img":
            return self._picture(element)
        if tag == "pre":
            return str(element.text_content()).replace(" ", SPACE)
        if tag == "table":
            return self._table(element)
        if tag in ("ol", "ul"):
            return "".join(self._items(element))
        if tag in ("input", "select"):
            return _control(element)
        if tag in EMBEDDED:
            self.reading.leave_out("embedded frames and media")
            return ""
        parts = [_spaced(element.text)]
        for child in element:
            parts += [self.text(child), _spaced(child.tail)]
        return " ".join(parts) if tag in ("svg", "g") else "".join(parts)

    def _items(self, listing: HtmlElement) -> Iterator[str]:
        number = _number(listing, "start", 1)
        yield _spaced(listing.text)
        for item in listing:
            text = _settled(self.text(item))
            if item.tag == "li" and text:
                number = _number(item, "value", number)
                label = f"{numeral(number, listing.get('type', '1'))}." if listing.tag == "ol" else "-"
                text = f"{label} " + re.sub("\n+", f"\n{SPACE}{SPACE}", text)
                number += 1
            yield LINE + text + LINE + _spaced(item.tail)

    def _table(self, element: HtmlElement) -> str:
        rows = []
        spanning: dict[int, tuple[int, str]] = {}  # by column: the last row that a cell covers, and its text
        for number, row in enumerate(element.xpath("tr | *[not(self::table)]/tr")):
            if row.get("hidden") is not None or INVISIBLE.search(self._style(row)):
                self.reading.leave_out(HIDDEN)
                continue
            cells = {column: text for column, (last, text) in spanning.items() if last >= number}
            column = 0
            for cell in row.xpath("td | th"):
                if cell.get("hidden") is not None or "display:none" in self._style(cell):
                    self.reading.leave_out(HIDDEN)
                    continue
                while column in cells:
                    column += 1
                text = _settled(self.text(cell))
                if "line-through" in self._style(row):
                    text = mark(text, STRUCK)
                # A label is repeated down its rows. A figure is not, or it would count twice.
                repeated = text if re.search(r"[^\W\d]{2}", text) and len(text) < 80 else "〃"
                for _ in range(min(max(1, _number(cell, "colspan", 1)), 64)):
                    cells[column] = text
                    spanning[column] = (number + _number(cell, "rowspan", 1) - 1, text and repeated)
                    column, text = column + 1, ""
            rows.append([cells.get(column, "") for column in range(max(cells, default=-1) + 1)])
        caption = "".join(map(self.text, element.findall("caption")))
        # Mail and old pages use tables to lay out prose, and other tables.
        if all(len(row) < 2 for row in rows) or element.get("role") == "presentation":
            return caption + BLOCK.join(cell for row in rows for cell in row)
        if element.find(".//table") is not None and len(rows) < 2:
            return caption + BLOCK.join(rows[0])
        return caption + table(rows).replace("|  ", f"|{SPACE}{SPACE}")

    def _picture(self, element: HtmlElement) -> str:
        address, alt = element.get("src", ""), " ".join(element.get("alt", "").split())
        data = self.fetch(address)
        if re.match(r"data:[^,]*;base64,", address):
            try:
                data = base64.b64decode(address.partition(",")[2] + "==")
            except ValueError:
                data = b""
        if data is not None:
            return f" {self.reading.figure(data) or alt} "
        if _number(element, "width", 99) > 2:  # anything smaller only tracks the reader
            self.reading.leave_out("pictures that are linked, not held in the file")
        return f" [Picture, not read: {alt}] " if alt else ""


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Each selector with its declarations, but for those under a condition such as `@media`."""
    depth, selectors = 0, ""
    pieces = re.split(r"([{}])", re.sub(r"/\*.*?(\*/|$)|<!--|-->", "", sheet, flags=re.DOTALL))
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{" and depth == 0:
            selectors = text.rpartition(";")[2]
        elif brace == "}" and depth == 1 and "@" not in selectors:
            yield from ((selector.strip(), text) for selector in selectors.split(","))
        depth = depth + 1 if brace == "{" else max(0, depth - 1)


def _control(element: HtmlElement) -> str:
    if element.tag == "select":
        chosen = element.xpath(".//option[@selected]") or element.xpath(".//option")[:1]
        return f" [{', '.join(_spaced(option.text).strip() for option in chosen)}] "
    kind = element.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "☐ " if element.get("checked") is None else "☒ "
    return (
        f" [{element.get('value')}] " if element.get("value") and kind not in ("hidden", "password") else ""
    )


def _spaced(text: str | None) -> str:
    return re.sub(r"[ \t\r\n\xa0\x01-\x03]+", " ", text or "")


def _number(element: HtmlElement, attribute: str, default: int) -> int:
    digits = re.match(r"\s*(\d{1,6})", element.get(attribute, ""))
    return int(digits[1]) if digits else default
