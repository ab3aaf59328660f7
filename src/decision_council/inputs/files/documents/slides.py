"""PowerPoint decks: each slide's text, tables, charts and pictures, and the speaker's notes."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pptx import Presentation
from pptx.shapes.shapetree import SlideShapeFactory

from decision_council.inputs.files.documents import marks, office
from decision_council.inputs.files.documents.office import POINT, Box, Element, attribute, find, tag
from decision_council.inputs.files.reading import HIDDEN, UNSENT, Reading

SERIES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
Transform = tuple[float, float, float, float]
"""From a group's measures to the slide's: the scale and the shift, across and then down."""


@dataclass
class Shape:
    element: Element
    box: Box
    part: Any


def read(data: bytes, reading: Reading) -> str:
    office.archive(data, office.MAX_XML)
    deck = Presentation(io.BytesIO(data))
    area = (0, 0, deck.slide_width or 10**9, deck.slide_height or 10**9)
    slides, size = [], 0
    layouts = set()
    for number, slide in enumerate(deck.slides, 1):
        place = f"slide {number}"
        if slide.element.get("show") in ("0", "false"):
            reading.leave_out("hidden slides", place)
            continue
        blocks = _blocks(slide, area, reading, place)
        for layout in (slide.slide_layout, slide.slide_layout.slide_master):
            if slide.element.get("showMasterSp") in ("0", "false") or layout.part.partname in layouts:
                continue
            layouts.add(layout.part.partname)  # what many slides show is given once
            fixed = [s for s in _shapes(layout.shapes.element, layout, reading) if _role(s.element) is None]
            blocks += [_text(s.element, reading, place) for s in fixed if office.patch(s.box, area)]
        notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
        if notes is not None and (text := _text(notes.element, reading, place)):
            blocks.append(f"[Speaker's notes]\n{text}")
            reading.remark("speaker's notes are included")
        if any(link.reltype.endswith("/comments") for link in slide.part.rels.values()):
            reading.leave_out("comments", place)
        if find(slide.element, ".//cNvCxnSpPr/endCxn") is not None:
            reading.leave_out("arrows between shapes", place)
        if any(blocks):
            slides.append("\n".join([f"[Slide {number}]", *filter(None, blocks)]))
            size += len(slides[-1])
            reading.check_length(size, f" by slide {number}")
    return "\n\n".join(slides)


def _blocks(slide: Any, area: Box, reading: Reading, place: str) -> list[str]:
    shapes = list(_shapes(slide.shapes.element, slide, reading))
    opaque = [(depth, shape) for depth, shape in enumerate(shapes) if _is_cover(shape.element)]
    placed: list[tuple[Box, str]] = []
    for depth, shape in enumerate(shapes):
        covers = [cover.box for above, cover in opaque if above > depth]
        bars = [bar.box for above, bar in opaque if above > depth and _is_bar(bar)]
        sized = shape.box[2] > shape.box[0] or shape.box[3] > shape.box[1]
        if sized and not office.patch(shape.box, area):
            reading.leave_out("what lies off the slide", place)
        elif sized and any(_contains(cover, shape.box) for cover in covers):
            if office.words(shape.element) or tag(shape.element) == "pic":
                reading.leave_out("what a shape covers", place)
        elif office.words(shape.element) and any(office.patch(bar, shape.box) for bar in bars):
            # Where each word falls is known only on the screen, so the whole box stays home.
            reading.leave_out("text boxes with a black bar over them", place)
        elif _is_white_on_white(shape, shapes, slide):
            reading.leave_out(HIDDEN, place)
        elif text := _content(shape, covers, reading, place):
            if _role(shape.element) in ("title", "ctrTitle"):
                placed.append(((0, -(10**9), 0, -(10**9)), f"# {' '.join(text.split())}"))
            else:
                placed.append((shape.box, text))
    background = find(slide.element, "cSld/bg//blip")
    if background is not None and not placed:  # a slide that was exported as one picture
        placed.append((area, _content(Shape(background.getparent(), area, slide.part), [], reading, place)))
    return _in_rows(placed)


def _in_rows(placed: list[tuple[Box, str]]) -> list[str]:
    """Top to bottom. Short texts side by side form a row, so that a figure stays with its label."""
    rows: list[list[tuple[Box, str]]] = []
    for box, text in sorted(placed, key=lambda item: item[0][1]):
        if rows and box[1] - rows[-1][0][0][1] < 12 * POINT:
            rows[-1].append((box, text))
        else:
            rows.append([(box, text)])
    blocks = []
    for row in rows:
        texts = [text for _, text in sorted(row, key=lambda item: item[0][0])]
        if len(texts) > 1 and all(
            len(text) < 120 and text.count("\n") < 2 and "|" not in text for text in texts
        ):
            blocks.append(marks.table([texts]))
        else:
            blocks.append("\n\n".join(texts))
    return blocks


def _shapes(tree: Element, slide: Any, reading: Reading, outer: Transform = (1, 0, 1, 0)) -> Iterator[Shape]:
    """From the back to the front."""
    for element in tree:
        kind = tag(element)
        if kind == "AlternateContent":
            yield from _shapes(element[0], slide, reading, outer)
        elif attribute(find(element, "*/cNvPr"), "hidden") in ("1", "true"):
            reading.leave_out("hidden shapes")
        elif kind == "grpSp":
            yield from _shapes(element, slide, reading, _inside(find(element, "grpSpPr/xfrm"), outer))
        elif kind in ("sp", "pic", "graphicFrame"):
            # A placeholder takes its place from the layout, which the library looks up.
            shape = SlideShapeFactory(element, slide.shapes) if hasattr(slide, "slide_layout") else element
            sides = ("x", "y", "cx", "cy") if shape is element else ("left", "top", "width", "height")
            x, y, width, height = (getattr(shape, side) or 0 for side in sides)
            across, right, down, lower = outer
            box = (
                x * across + right,
                y * down + lower,
                (x + width) * across + right,
                (y + height) * down + lower,
            )
            yield Shape(element, box, slide.part)


def _inside(frame: Element | None, outer: Transform) -> Transform:
    def along(start: str, size: str, scale: float, shift: float) -> tuple[float, float]:
        offset, inner_offset = (float(attribute(find(frame, name), start) or 0) for name in ("off", "chOff"))
        extent, inner_extent = (float(attribute(find(frame, name), size) or 0) for name in ("ext", "chExt"))
        ratio = extent / inner_extent if inner_extent else 1
        return scale * ratio, scale * (offset - inner_offset * ratio) + shift

    return *along("x", "cx", outer[0], outer[1]), *along("y", "cy", outer[2], outer[3])


def _role(element: Element) -> str | None:
    placeholder = find(element, "*/nvPr/ph")
    return None if placeholder is None else str(placeholder.get("type", "body"))


def _is_cover(element: Element) -> bool:
    outline = attribute(find(element, "spPr/prstGeom"), "prst")
    return tag(element) == "sp" and outline in ("rect", "roundRect") and office.is_opaque(element)


def _is_bar(shape: Shape) -> bool:
    """A thinner black shape is a rule."""
    left, top, right, bottom = shape.box
    return office.is_black_bar(shape.element) and min(right - left, bottom - top) > 6 * POINT


def _is_white_on_white(shape: Shape, shapes: list[Shape], slide: Any) -> bool:
    """Only where that is sure: a plain box with nothing behind it, on the default background."""
    runs = shape.element.findall("{*}txBody/{*}p/{*}r")
    if not runs or any(attribute(find(run, "rPr/solidFill/*")) not in ("FFFFFF", "bg1") for run in runs):
        return False
    if find(shape.element, "spPr/noFill") is None:
        return False
    layout = slide.slide_layout
    pages = [slide.element, layout.element, layout.slide_master.element]
    grounds = [ground for page in pages if (ground := find(page, "cSld/bg")) is not None]
    if grounds and attribute(find(grounds[0], "bgRef/schemeClr")) != "bg1":
        return False
    decorated = any(
        _role(one.element) is None for page in (layout, layout.slide_master) for one in page.shapes
    )
    behind = any(
        other is not shape and not _role(other.element) and office.patch(other.box, shape.box)
        for other in shapes
    )
    return not decorated and not behind and attribute(find(pages[2], "clrMap"), "bg1") == "lt1"


def _contains(cover: Box, box: Box) -> bool:
    slack = 4 * POINT  # less than a text box's own margin
    return all(cover[at] <= box[at] + slack and cover[at + 2] >= box[at + 2] - slack for at in (0, 1))


def _content(shape: Shape, covers: list[Box], reading: Reading, place: str) -> str:
    element = shape.element

    def linked(item: Element, name: str) -> bytes | None:
        link = shape.part.rels.get(attribute(item, name))
        return None if link is None or link.is_external else bytes(link.target_part.blob)

    if _role(element) == "sldNum":
        return ""
    if (grid := find(element, "graphic/graphicData/tbl")) is not None:
        return marks.table(_rows(grid, reading, place))
    for name, key, reader in (("chart", "id", office.chart), ("relIds", "dm", office.diagram)):
        if data := linked(find(element, f"graphic/graphicData/{name}"), key):
            return reader(office.parse(data))
    if any(find(element, f".//{name}") is not None for name in ("oleObj", "videoFile", "audioFile")):
        reading.leave_out("embedded files, video and sound", place)
    text, blip = _text(element, reading, place), find(element, ".//blipFill/blip")
    if tag(element) == "blipFill":
        blip = find(element, "blip")
    if blip is None:
        return text
    data = linked(blip, "embed")
    if data is None:
        reading.leave_out("pictures that are linked, not held in the file", place)
        return f"{UNSENT} {text}".strip()
    left, top, right, bottom = shape.box
    patches = filter(None, (office.patch(cover, shape.box) for cover in covers))
    area = (right - left) * (bottom - top) / POINT**2 or None
    return f"{reading.figure(data, place, area, office.crop(blip.getparent()), patches)} {text}".strip()


def _rows(grid: Element, reading: Reading, place: str) -> Iterator[list[str]]:
    for row in grid.findall("{*}tr"):
        cells = []
        for cell in row.findall("{*}tc"):
            if cell.get("hMerge") in ("1", "true"):
                cells.append("")
            else:
                cells.append("〃" if cell.get("vMerge") in ("1", "true") else _text(cell, reading, place))
        yield cells


def _text(element: Element, reading: Reading, place: str) -> str:
    lines = []
    counts: dict[int, int] = {}
    for paragraph in element.iterfind("{*}txBody/{*}p"):
        text = marks.marked(_runs(paragraph, reading, place)).strip()
        if not text:
            continue
        depth = int(attribute(find(paragraph, "pPr"), "lvl") or 0)
        counts = {level: count for level, count in counts.items() if level <= depth}
        numbered, label = find(paragraph, "pPr/buAutoNum"), ""
        if numbered is not None:
            counts[depth] = counts.get(depth, int(numbered.get("startAt", 1)) - 1) + 1
            label = marks.numeral(counts[depth], SERIES.get(numbered.get("type", "")[:7], "1")) + ". "
        else:
            counts.pop(depth, None)
            if (bullet := find(paragraph, "pPr/buChar")) is not None:
                sign = marks.symbols(
                    bullet.get("char", ""), attribute(find(paragraph, "pPr/buFont"), "typeface")
                )
                label = f"{sign} " if re.fullmatch("[✓✔✗✘☐☑☒]", sign) else "- "
        lines.append("  " * depth + label + text)
    return "\n".join(lines)


def _runs(paragraph: Element, reading: Reading, place: str) -> Iterator[tuple[str, str | None]]:
    for run in paragraph:
        looks, text = find(run, "rPr"), run.findtext("{*}t") or ""
        height = float((attribute(looks, "baseline") or "0").rstrip("%"))
        colour = attribute(find(looks, "solidFill/*")) or "000000"
        if re.search("[\uf000-\uf0ff]", text):
            font = attribute(find(looks, "sym"), "typeface")
            text = "".join(marks.symbols(letter, font) if letter >= "\uf000" else letter for letter in text)
        text = marks.symbols(text, attribute(find(looks, "latin"), "typeface"))
        if tag(run) == "br":
            yield "\n", None
        elif tag(run) in ("m", "AlternateContent"):
            yield "".join(map(office.equation, run.iter("{*}oMath"))), None
        elif (
            attribute(find(looks, "highlight/*")) == colour
            or attribute(find(looks, "solidFill//alpha")) == "0"
        ):
            reading.leave_out(HIDDEN, place)
            yield "█", None
        elif attribute(looks, "strike") in ("sngStrike", "dblStrike"):
            yield text, marks.STRUCK
        elif height:
            yield text, marks.RAISED if height > 0 else marks.LOWERED
        else:
            yield text, None
