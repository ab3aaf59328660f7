"""What one page of a PDF shows.

A file can hide text in many ways, so none is looked for. The page is drawn with and without its text, and a
letter that changes no pixel is one that nobody sees.
"""

import ctypes
import hashlib
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from decision_council.inputs.files.documents.marks import symbols
from decision_council.inputs.files.documents.pdf_layout import Letter

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's points."""
CONTRAST = 10  # of 255 shades of grey
DINGBATS = {
    "3": "✓",
    "4": "✔",
    "5": "✕",
    "6": "✖",
    "7": "✗",
    "8": "✘",
    "l": "●",
    "n": "■",
    "o": "☐",
    "q": "☐",
}
COMMON_SIGNS = str.maketrans("\uf0b7\uf0a7\uf02d", "••−")
FONTS = {
    "Wingdings2": "Wingdings 2",
    "Wingdings3": "Wingdings 3",
    "Wingdings": "Wingdings",
    "Symbol": "Symbol",
}


@dataclass
class Text:
    """One run of text, as the file draws it."""

    handle: Any
    depth: int
    font: str
    size: float
    embedded: bool
    recognised: bool
    """Drawn in no ink, as the text that OCR lays over a scan is."""
    shade: float
    covers: list[Box]
    clips: list[Box]
    """It is drawn only inside all of these, as a spreadsheet's long text is inside its cell."""


class Page:
    def __init__(self, page: Any) -> None:
        self.page, self.box = page, page.get_bbox()
        self.texts: dict[int, Text] = {}
        self.images: list[tuple[Box, Any]] = []
        self.rules: list[Box] = []
        self.fills: list[tuple[int, Box]] = []
        self.curves: list[Box] = []
        self.bars: list[Box] = []
        self.squares: list[Box] = []
        """Tick boxes that are drawn with lines, as Word draws them."""
        self.struck: list[Box] = []
        """Areas that annotations strike out."""
        self.redacted: list[Box] = []
        self.hid = self.recognised = self.garbled = False
        self._inked: dict[int, Box] = {}
        for depth, (handle, kind, box, matrix) in enumerate(_objects(page)):
            self._sort(depth, handle, kind, box, matrix)

    def _sort(self, depth: int, handle: Any, kind: int, box: Box, matrix: Any) -> None:
        width, height = box[2] - box[0], box[3] - box[1]
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            self.images.append((box, handle))
            self.fills.append((depth, box))
        elif kind == raw.FPDF_PAGEOBJ_TEXT:
            font, name, size = (
                raw.FPDFTextObj_GetFont(handle),
                ctypes.create_string_buffer(256),
                ctypes.c_float(),
            )
            raw.FPDFFont_GetBaseFontName(font, name, 256)
            raw.FPDFTextObj_GetFontSize(handle, size)
            inkless = raw.FPDFTextObj_GetTextRenderMode(handle) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            embedded, shade = bool(raw.FPDFFont_GetIsEmbedded(font)), sum(_colour(handle)[:3]) / 3
            key = ctypes.addressof(handle.contents)
            self.texts[key] = Text(
                handle,
                depth,
                name.value.decode("latin-1"),
                size.value,
                embedded,
                inkless,
                shade,
                [],
                _clips(handle, matrix),
            )
            self._inked[key] = box
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            filled, stroked = ctypes.c_int(), ctypes.c_int()
            raw.FPDFPath_GetDrawMode(handle, filled, stroked)
            points = _points(handle)
            steps = [(abs(a[0] - b[0]), abs(a[1] - b[1])) for a, b in pairwise(points) if not b[2]]
            square = all(min(step) < 0.1 for step in steps)
            if height < 4.5 and width > height:
                self.rules.append(box)
            elif filled.value and min(width, height) > 3:
                self.fills.append((depth, box))
                if square and min(_colour(handle)[:3]) < 200:
                    self.bars.append(box)
            if square and stroked.value and len(points) > 3 and 6 < width < 18 and abs(width - height) < 1:
                self.squares.append(box)
            if not square:
                self.curves.append(box)

    def letters(self) -> dict[int, list[Letter]]:
        """The letters that show, by the angle of their writing in degrees."""
        by_angle: dict[int, list[Letter]] = {}
        if not self.texts:
            return by_angle
        self._draw()
        page = self.page.get_textpage()
        handle, spaced, gap, cut = page.raw, False, False, False
        x, y, matrix, loose = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), raw.FS_RECTF()
        taken: dict[tuple[str, int, int], Text] = {}
        crossed: dict[Box, list[Letter]] = {}
        previous, angle, size, cos, sin, rules = None, 0, 0.0, 1.0, 0.0, []
        for index in range(page.count_chars()):
            sign = _sign(handle, index)
            if not sign or sign.isspace():
                spaced = spaced or sign in (" ", "\xa0", "\t")
                continue
            owner = raw.FPDFText_GetTextObject(handle, index)
            key = ctypes.addressof(owner.contents) if owner else 0
            if key not in self.texts:
                continue
            text = self.texts[key]
            if text is not previous:
                previous = text
                raw.FPDFText_GetMatrix(handle, index, matrix)
                angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 5) * 5 % 360
                size = max(1.0, abs(text.size) * math.hypot(matrix.c, matrix.d))
                cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
                rules = [rule for rule in self.rules if _meet(rule, self._inked[key])]
            box = page.get_charbox(index)
            shows = self._shows(box, sign, text)
            if not shows:
                self.hid, cut = self.hid or sign.isalnum(), bool(text.clips)
                if gap or not self._is_dark(box):
                    continue
                sign = "█"
            gap = not shows
            self.recognised = self.recognised or (text.recognised and shows)
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            spot = (sign, round(x.value), round(y.value))
            if spot in taken and taken[spot] is not text:  # drawn twice, for weight or a shadow
                continue
            taken[spot] = text
            raw.FPDFText_GetLooseCharBox(handle, index, loose)
            left, base = x.value * cos + y.value * sin, x.value * sin - y.value * cos
            width = (loose.right - loose.left) * abs(cos) + (loose.top - loose.bottom) * abs(sin)
            letter = Letter(
                self._meaning(sign, text), left, left + min(width, 2 * size), base, size, spaced=spaced
            )
            flow = by_angle.setdefault(angle, [])
            if flow and flow[-1].left == left and unicodedata.bidirectional(sign) == "AL":
                flow[-1].text = sign + flow[-1].text  # the library reverses the letters of a ligature
                continue
            flow.append(letter)
            letter.apart, spaced, cut = cut, False, False
            middle = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
            letter.struck = any(_holds(area, *middle) for area in self.struck)
            for rule in rules:
                if rule[0] < middle[0] < rule[2] and 0.15 < ((rule[1] + rule[3]) / 2 - y.value) / size < 0.5:
                    crossed.setdefault(rule, []).append(letter)
        page.close()
        for (
            rule,
            letters,
        ) in crossed.items():  # a line that runs far past the words belongs to a chart or a table
            if max(one.right for one in letters) - min(one.left for one in letters) > 0.6 * (
                rule[2] - rule[0]
            ):
                for letter in letters:
                    letter.struck = True
        return by_angle

    def ticks(self) -> Iterator[Letter]:
        """Call it after `letters`, which draws the page."""
        for left, bottom, right, top in dict.fromkeys(self.squares if self.texts else ()):
            edge = 0.3 * (right - left)
            inside = self._bare[self._area((left + edge, bottom + edge, right - edge, top - edge))]
            if inside.size:
                sign = "☒" if np.ptp(inside) > 6 * CONTRAST or inside.max() < 80 else "☐"
                yield Letter(sign, left, right, -bottom - 2, min(10.0, top - bottom))

    def _meaning(self, sign: str, text: Text) -> str:
        if "Dingbats" in text.font:
            return DINGBATS.get(sign, sign)
        if "\uf000" <= sign <= "\uf0ff" or "Wingdings" in text.font:
            name = re.sub(r"[\W_]|OpenSymbol", "", text.font)  # that one stands in for any of them
            sign = symbols(sign, next((font for key, font in FONTS.items() if key in name), None))
            sign = sign.translate(COMMON_SIGNS)
        if sign < " " or "\ue000" <= sign <= "\uf8ff" or sign == "\ufffd":
            self.garbled = True
            return "\ufffd"
        return sign

    def _draw(self) -> None:
        width, height = self.box[2] - self.box[0], self.box[3] - self.box[1]
        self._scale = min(1.5, 3000 / max(width, height, 1))
        turned = self.page.get_rotation()
        self.page.set_rotation(0)
        whole = self._pixels([])
        self._bare = self._pixels(list(self.texts.values()))
        self._ink = np.abs(whole - self._bare) > CONTRAST
        # New text on a patch would lend its ink to the old text beneath, so that is tried apart.
        for key, text in self.texts.items():
            text.covers = [
                box for depth, box in self.fills if depth > text.depth and _meet(box, self._inked[key])
            ]
        covered = [text for text in self.texts.values() if text.covers]
        self._covered_ink = np.abs(whole - self._pixels(covered)) > CONTRAST if covered else self._ink
        self.page.set_rotation(turned)

    def _pixels(self, without: list[Text]) -> Any:
        for text in without:
            raw.FPDFPageObj_SetIsActive(text.handle, False)
        bitmap = self.page.render(self._scale, grayscale=True, may_draw_forms=False)
        pixels = bitmap.to_numpy().astype(np.int16)
        bitmap.close()
        for text in without:
            raw.FPDFPageObj_SetIsActive(text.handle, True)
        return pixels

    def _area(self, box: Box, trim: float = 0) -> tuple[slice, slice]:
        scale, cut = self._scale, trim * (box[3] - box[1])
        top, bottom = (self.box[3] - box[3] + cut) * scale, (self.box[3] - box[1] - cut) * scale
        left, right = (box[0] - self.box[0]) * scale, (box[2] - self.box[0]) * scale
        return slice(max(0, int(top)), max(0, int(bottom) + 1)), slice(
            max(0, int(left)), max(0, int(right) + 1)
        )

    def _shows(self, box: Box, sign: str, text: Text) -> bool:
        middle = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        if self.redacted and any(_holds(area, *middle) for area in self.redacted):
            return False
        if text.clips and not all(_holds(clip, *middle) for clip in text.clips):
            return False
        # The top and tail of a letter may stick out from a black bar.
        area = self._area(box, 0.3 if sign.isascii() and sign.isalnum() else 0)
        ink = (self._covered_ink if text.covers else self._ink)[area]
        if not ink.size or ink.any():
            return bool(ink.size)
        covered = any(_holds(cover, *middle) for cover in text.covers)
        if text.recognised:
            if not any(_holds(image, *middle) for image, _ in self.images):
                return False
            # OCR places letters loosely, so it is enough that the scan has some print nearby.
            pad = max(2.0, box[3] - box[1]) / 2
            near = self._bare[self._area((box[0] - 2 * pad, box[1], box[2] + 2 * pad, box[3] + pad))]
            return not self._is_dark(box) and bool(np.ptp(near) > 4 * CONTRAST)
        if covered or abs(float(self._bare[area].mean()) - text.shade) < 4 * CONTRAST:
            return False
        # A thin stroke may land in the next pixel. And this machine may lack a font that the reader's has.
        undrawn = (not text.embedded and not sign.isascii()) or min(box[2] - box[0], box[3] - box[1]) < 0.3
        return undrawn or bool(self._ink[self._area((box[0] - 1, box[1] - 1, box[2] + 1, box[3] + 1))].any())

    def _is_dark(self, box: Box) -> bool:
        behind = self._bare[self._area(box, 0.3)]
        return bool(behind.size and behind.max() < 40 and (box[2] - box[0]) * self._scale > 1)

    def figures(self, letters: list[Letter]) -> list[tuple[str, float]]:
        """Each picture or drawing: what tells it from others, and its area in square points."""
        found = []
        for box, handle in self.images:
            size = raw.FPDFImageObj_GetImageDataRaw(handle, None, 0)
            data = (ctypes.c_ubyte * size)()
            raw.FPDFImageObj_GetImageDataRaw(handle, data, size)
            found.append((hashlib.sha256(data).hexdigest(), _size(box)))
        if len(found) > 8:  # one picture may come in strips
            found.append(("".join(key for key, _ in found), sum(area for _, area in found)))
        # Coloured boxes with text in them are cells of a table. Those without are the bars of a chart.
        spots = [(letter.left, -letter.base + 1) for letter in letters[::2]]
        bars = [bar for bar in self.bars[:200] if not any(_holds(bar, *spot) for spot in spots)]
        if len({round(_size(bar)) for bar in bars}) < 3:
            bars = []
        if drawn := self.curves + bars:
            found.append((repr([tuple(map(round, box)) for box in drawn]), 2 * sum(map(_size, drawn))))
        return found


def _objects(
    page: Any, form: Any = None, matrix: Any = None, level: int = 0
) -> Iterator[tuple[Any, int, Box, Any]]:
    """Everything that a page draws, in order, with its kind, its place, and the matrix of the form that holds it."""
    get: Callable[[Any, int], Any] = raw.FPDFFormObj_GetObject if form else raw.FPDFPage_GetObject
    count = raw.FPDFFormObj_CountObjects(form) if form else raw.FPDFPage_CountObjects(page)
    sides = [ctypes.c_float() for _ in range(4)]
    for index in range(count):
        handle = get(form or page, index)
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM and level < 30:
            own = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(handle, own)
            inner = pdfium.PdfMatrix.from_raw(own)
            yield from _objects(page, handle, inner.multiply(matrix) if matrix else inner, level + 1)
        elif raw.FPDFPageObj_GetBounds(handle, *sides):
            box = sides[0].value, sides[1].value, sides[2].value, sides[3].value
            yield handle, kind, matrix.on_rect(*box) if matrix else box, matrix


def _clips(handle: Any, matrix: Any) -> list[Box]:
    clip, boxes = raw.FPDFPageObj_GetClipPath(handle), []
    x, y = ctypes.c_float(), ctypes.c_float()
    for path in range(raw.FPDFClipPath_CountPaths(clip) if clip else 0):
        count, points = raw.FPDFClipPath_CountPathSegments(clip, path), []
        for index in range(count if count <= 5 else 0):  # other outlines are left to the pixels
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, index), x, y)
            points.append(matrix.on_point(x.value, y.value) if matrix else (x.value, y.value))
        if points:
            across, up = zip(*points, strict=True)
            boxes.append((min(across), min(up), max(across), max(up)))
    return boxes


def _sign(page: Any, index: int) -> str:
    code = raw.FPDFText_GetUnicode(page, index)
    if code == 2 and raw.FPDFText_IsHyphen(page, index):  # how the library gives a hyphen that ends a line
        return "-"
    if 0xD800 <= code < 0xDC00:
        code = 0x10000 + (code - 0xD800) * 0x400 + (raw.FPDFText_GetUnicode(page, index + 1) & 0x3FF)
    return "" if 0xDC00 <= code < 0xE000 or code > 0x10FFFF else chr(code)


def _points(path: Any) -> list[tuple[float, float, bool]]:
    """A path's first points, and whether each starts a new stroke."""
    x, y, points = ctypes.c_float(), ctypes.c_float(), []
    for index in range(min(12, raw.FPDFPath_CountSegments(path))):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((x.value, y.value, raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO))
    return points


def _colour(handle: Any) -> list[int]:
    parts = [ctypes.c_uint() for _ in range(4)]
    raw.FPDFPageObj_GetFillColor(handle, *parts)
    return [part.value for part in parts]


def _meet(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def _holds(box: Box, x: float, y: float) -> bool:
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


def _size(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
