"""PDF and Word files."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files.text import tidy

MAX_PAGES = 5_000
MAX_UNPACKED = 200_000_000
MAX_WORD_XML = 50_000_000  # its tree takes about ten times as much memory
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "p": "\n"}
# Deleted or moved away under tracked changes, a text box's second copy, and formatting.
UNSEEN = {"del", "moveFrom", "Fallback", "pPr"}


def pdf(data: bytes, limit: int) -> tuple[str, list[str]]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports each small repair on stderr
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError("encrypted; save a copy with no password")
    count = len(reader.pages)
    if count > MAX_PAGES:
        raise TooLarge(f"{count:,} pages, over the limit of {MAX_PAGES:,}")
    pages, blank, size = [], [], 0
    for number, page in enumerate(reader.pages, 1):
        if text := tidy(page.extract_text()).strip():
            pages.append(f"[Page {number}]\n{text}")
        else:
            blank.append(number)
        size += len(text)
        if size > limit:
            raise TooLarge(f"{size:,} characters by page {number} of {count}, over the limit of {limit:,}")
    if not pages:
        raise InputError("a PDF with no text, probably a scan; run it through OCR first")
    notes = []
    if blank:
        which = ", ".join(map(str, blank[:20])) + (", …" if len(blank) > 20 else "")
        notes.append(f"no text on {len(blank)} of {count} pages ({which}); scans and pictures are not read")
    if fields := {key: value for key, value in (reader.get_form_text_fields() or {}).items() if value}:
        pages.append(tidy("[Form fields]\n" + "\n".join(f"{key}: {value}" for key, value in fields.items())))
    return "\n\n".join(pages), notes


def archive(data: bytes, most_xml: int = MAX_UNPACKED) -> zipfile.ZipFile:
    """Open an Office file, unless it would unpack to more than is safe."""
    opened = zipfile.ZipFile(io.BytesIO(data))
    for ending, most in (("", MAX_UNPACKED), (".xml", most_xml)):
        size = sum(item.file_size for item in opened.infolist() if item.filename.endswith(ending))
        if size > most:
            raise TooLarge(f"unpacks to {size:,} bytes, over the limit of {most:,}")
    return opened


def word(data: bytes) -> tuple[str, list[str]]:
    # python-docx's own `.text` drops tracked insertions, content controls and text boxes, so walk its tree.
    import docx
    from docx.oxml.parser import parse_xml

    opened = archive(data, MAX_WORD_XML)
    blocks = list(_blocks(docx.Document(io.BytesIO(data)).element.body))
    for name in sorted(opened.namelist()):
        if part := re.fullmatch(r"word/(header|footer|footnotes|endnotes|comments)\d*\.xml", name):
            text = "\n".join(_blocks(parse_xml(opened.read(name))))
            if text and (block := f"[{part[1].title()}]\n{text}") not in blocks:
                blocks.append(block)
    pictures = any(name.startswith(("word/media/", "word/charts/")) for name in opened.namelist())
    return tidy("\n\n".join(blocks)), ["its pictures and charts are not read"] if pictures else []


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _blocks(parent: Any) -> Iterator[str]:
    for element in parent:
        if _tag(element) == "tbl":
            yield "\n".join(_blocks(element))
        elif _tag(element) == "tr":
            yield "| " + " | ".join(_cells(element)) + " |"
        elif _tag(element) == "p":
            if text := "".join(_words(element)).strip():
                yield _prefix(element) + text
        elif _tag(element) not in UNSEEN:
            yield from _blocks(element)


def _cells(row: Any) -> Iterator[str]:
    for element in row:
        if _tag(element) == "tc":
            yield " ".join(_blocks(element)).replace("\n", " ").replace("|", "\\|")
            span = element.find(f"{W}tcPr/{W}gridSpan")
            if span is not None:  # later cells must stay under their own headings
                yield from [""] * (min(int(span.get(f"{W}val")), 63) - 1)
        else:
            yield from _cells(element)


def _words(parent: Any) -> Iterator[str]:
    for element in parent:
        if _tag(element) == "t":
            yield element.text or ""
        elif _tag(element) not in UNSEEN:
            yield MARKS.get(_tag(element), "")
            yield from _words(element)


def _prefix(paragraph: Any) -> str:
    style = paragraph.style or ""
    if heading := re.fullmatch(r"Heading(\d)", style):
        return "#" * int(heading[1]) + " "
    return "- " if style.startswith("List") or paragraph.find(f"{W}pPr/{W}numPr") is not None else ""
