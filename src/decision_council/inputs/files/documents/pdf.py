"""PDF files: each page's text, what was typed or ticked on it, and its figures."""

import ctypes
import re
import threading
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files.documents.pdf_layout import Layout, Letter
from decision_council.inputs.files.documents.pdf_page import Box, Page
from decision_council.inputs.files.reading import LONG_SIDE, MAX_PICTURES, SMALLEST_FIGURE, UNSENT, Reading

MAX_PAGES = 5_000
UNSHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_lock = threading.RLock()  # PDFium crashes if two threads enter it, even for different files


@contextmanager
def opened(data: bytes) -> Iterator[Any]:
    with _lock:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise InputError("encrypted; save a copy with no password") from error
            raise InputError("damaged, or not a PDF file") from error
        with closing(document):
            yield document


def read(data: bytes, reading: Reading) -> str:
    with opened(data) as document:
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise InputError("an XFA form, which only Adobe's programs show; print it to a new PDF")
        document.init_forms()
        _check_size(document, reading)
        if document.count_attachments():
            reading.leave_out("files attached to it")
        reader, pages = _Reader(document, reading), []
        for index in range(len(document)):
            with closing(document[index]) as page:
                if text := reader.page(page, f"page {index + 1}"):
                    pages.append(f"[Page {index + 1}]\n{text}")
    text = re.sub(
        "[\ufb00-\ufb06]", lambda joined: unicodedata.normalize("NFKC", joined[0]), "\n\n".join(pages)
    )
    if not text:
        raise InputError("empty: its pages are blank")
    return text


def _check_size(document: Any, reading: Reading) -> None:
    """Counting is far quicker than reading, so a file that is too long is refused first."""
    count, size, scanned = len(document), 0, 0
    if count > MAX_PAGES:
        raise TooLarge(f"{count:,} pages, over the limit of {MAX_PAGES:,}")
    for index in range(count):
        with closing(document[index]) as page:
            letters = len(" ".join(page.get_textpage().get_text_range().split()))
            if letters < 100 and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                scanned += 1
        size += letters
        reading.check_length(size, f" by page {index + 1} of {count}")
    if scanned > max(MAX_PICTURES, 0.8 * count):
        raise TooLarge(
            f"a scan of {scanned} pages, over the limit of {MAX_PICTURES} pictures for one file; "
            "run it through OCR, or attach the pages that matter"
        )


class _Reader:
    def __init__(self, document: Any, reading: Reading) -> None:
        self.form, self.reading = document.formenv, reading
        self.layout = Layout()
        self.seen: set[str] = set()

    def page(self, source: Any, place: str) -> str:
        page = Page(source)
        typed, comments, drawn = self._annotations(page)
        by_angle = page.letters()
        upright = by_angle.setdefault(0, [])
        figures = page.figures(upright)
        notes = [f"[Comment{_quote(upright, box)}: {text}]" for box, text in comments]
        upright += typed
        if not typed:  # a form's own fields say better what is ticked
            upright += page.ticks()
        flows = sorted(by_angle.values(), key=lambda letters: -len(letters))
        text = "\n".join(filter(None, [*map(self.layout.text, flows), *notes]))
        if page.hid:
            self.reading.leave_out("hidden or blacked-out text", place)
        if page.recognised:
            self.reading.remark("its text was made by OCR and may have errors")
        if notes:
            self.reading.remark("its comments are included")
        if page.garbled:
            self.reading.leave_out("letters that its fonts do not name", place)
        new = [area for key, area in figures if key not in self.seen]
        self.seen.update(key for key, _ in figures)
        if drawn or page.garbled or any(area >= SMALLEST_FIGURE for area in new) or (figures and not text):
            return f"{text}\n{self._picture(page, place)}".strip()
        if page.images:
            self.reading.leave_out("logos and repeated pictures")
        return text

    def _picture(self, page: Page, place: str) -> str:
        """The whole page as it is drawn, so that crops and black bars hold and a chart keeps its labels."""
        if not self.reading.has_room(place):
            return UNSENT
        with closing(page.page.render(LONG_SIDE / max(page.page.get_size()))) as bitmap:
            image = bitmap.to_pil().copy()
        for left, bottom, right, top in page.redacted:
            corners = [_pixel(page.page, image.size, x, y) for x, y in ((left, bottom), (right, top))]
            (x0, x1), (y0, y1) = map(sorted, zip(*corners, strict=True))
            image.paste("black", (x0, y0, x1 + 1, y1 + 1))
        return self.reading.add(image, place)

    def _annotations(self, page: Page) -> tuple[list[Letter], list[tuple[Box, str]], bool]:
        """What is typed on the page, its comments, and whether anyone drew or stamped on it."""
        typed: list[Letter] = []
        comments: list[tuple[Box, str]] = []
        drawn = False
        for annotation in _each(page.page):
            kind, rect = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, rect)
            (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
            text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            areas = _areas(annotation) or [(left, bottom, right, top)]
            if kind == raw.FPDF_ANNOT_WIDGET:
                text = self._field(annotation)
            if raw.FPDFAnnot_GetFlags(annotation) & UNSHOWN:
                page.hid = page.hid or bool(text)
            elif kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
                size = min(10.0, max(4.0, top - bottom))
                base = max(top - 1.3 * size, (top + bottom) / 2 - 0.35 * size)
                if text:
                    shown = text if kind == raw.FPDF_ANNOT_WIDGET else f"[Typed on: {text}]"
                    typed.append(Letter(shown, left, right, -base, size, spaced=True))
            elif kind == raw.FPDF_ANNOT_REDACT:
                page.redacted += areas
            elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                if kind == raw.FPDF_ANNOT_STRIKEOUT:
                    page.struck += areas
                elif kind == raw.FPDF_ANNOT_LINE and top - bottom < 12:
                    page.rules.append((left, bottom, right, top))
                drawn = drawn or kind in (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_CIRCLE)
                if text:
                    comments.append((areas[0], text))
        return typed, comments, drawn

    def _field(self, widget: Any) -> str:
        if not self.form:
            value = _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
            return value and f"[{_string(raw.FPDFAnnot_GetStringValue, widget, b'T')}: {value}]"
        kind = raw.FPDFAnnot_GetFormFieldType(self.form, widget)
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, self.form, widget)
        name = (name or _string(raw.FPDFAnnot_GetFormFieldName, self.form, widget).rpartition(".")[2])[:80]
        value = _string(raw.FPDFAnnot_GetFormFieldValue, self.form, widget)
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
            choice = _string(raw.FPDFAnnot_GetFormFieldExportValue, self.form, widget)
            state = _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
            ticked = state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(self.form, widget))
            if kind == raw.FPDF_FORMFIELD_RADIOBUTTON:
                name = f"{name}: {choice}"
            return f"[{'☒' if ticked else '☐'} {name}]"
        options = range(max(0, raw.FPDFAnnot_GetOptionCount(self.form, widget)))
        chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(self.form, widget, at)]
        value = (
            ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, self.form, widget, at) for at in chosen) or value
        )
        masked = raw.FPDFAnnot_GetFormFieldFlags(self.form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        return f"[{name}: {value}]" if value and not masked else ""


def _each(page: Any) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, index):
            yield annotation
            raw.FPDFPage_CloseAnnot(annotation)


def _areas(annotation: Any) -> list[Box]:
    areas, quad = [], raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        across, up = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        areas.append((min(across), min(up), max(across), max(up)))
    return areas


def _quote(letters: list[Letter], box: Box) -> str:
    """The words that a comment marks or, if it is in the margin, the line beside it."""
    line = [letter for letter in letters if box[1] - 2 <= -letter.base <= box[3]]
    under = [letter for letter in line if box[0] <= (letter.left + letter.right) / 2 <= box[2]]
    words = "".join(f" {one.text}" if one.spaced else one.text for one in (under if len(under) > 3 else line))
    return f" on “{words.strip()[:60]}”" if words else ""


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())


def _pixel(page: Any, size: tuple[int, int], x: float, y: float) -> tuple[int, int]:
    across, down = ctypes.c_int(), ctypes.c_int()
    raw.FPDF_PageToDevice(page, 0, 0, *size, 0, x, y, across, down)
    return across.value, down.value
