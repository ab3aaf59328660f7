"""An XLSX file's styles, as far as they change what a cell says or whether it shows."""

import colorsys
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from xlrd.formatting import excel_default_palette_b8 as PALETTE  # type: ignore[import-untyped]

from decision_council.inputs.tables import formats
from decision_council.inputs.tables.workbook import BLACK, WHITE, Colour, Font, blends, from_hex

# The built-in formats that show a unit. Those for money show the reader's own currency, which is unknown.
BUILT_IN = {"9": "0%", "10": "0.00%"}
THEME = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)))
YES = ("1", "true")

Runs = list[tuple[str, Font | None]]
"""The parts of a cell's text. One with no font has the cell's."""


@dataclass(frozen=True)
class Style:
    code: str = ""
    font: Font = field(default_factory=Font)
    paper: Colour | None = WHITE
    """None for a pattern or a gradient."""


class Styles:
    def __init__(self, root: Element, theme: Element) -> None:
        self._theme: list[Colour | None] = [WHITE, BLACK]
        if (scheme := theme.find(".//{*}clrScheme")) is not None:
            found = [scheme.find(f"{{*}}{name}/*") for name in THEME]
            self._theme = [None if e is None else from_hex(e.get("lastClr", e.get("val", ""))) for e in found]
        own = [from_hex(entry.get("rgb", "")) for entry in root.iterfind("{*}colors/{*}indexedColors/*")]
        self._palette = own or [*PALETTE[:8], *PALETTE]

        codes = {e.get("numFmtId", ""): e.get("formatCode", "") for e in root.iterfind("{*}numFmts/*")}
        fonts = {str(n): self._font(font) for n, font in enumerate(root.iterfind("{*}fonts/{*}font"))}
        # Excel ignores what the first two fills say.
        fills = {str(n): self._paper(e) for n, e in enumerate(root.iterfind("{*}fills/{*}fill")) if n > 1}
        self.all: dict[str, Style] = {}
        for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            code = (BUILT_IN | codes).get(style.get("numFmtId", ""), "")
            self.all[str(number)] = Style(
                "" if formats.is_plain(code) else code,
                fonts.get(style.get("fontId", ""), Font()),
                fills.get(style.get("fillId", ""), WHITE),
            )
        self.notable = {
            number: style
            for number, style in self.all.items()
            if style.code or style.font.struck or blends(style.font.colour, style.paper)
        }

        # What a conditional format may do to a cell, by its number.
        self.hiding: set[str] = set()
        self.painting: set[str] = set()
        for number, change in enumerate(root.iterfind("{*}dxfs/{*}dxf")):
            ink = self._colour(change.find("{*}font/{*}color"))
            paper = self._colour(change.find("{*}fill/{*}patternFill/{*}bgColor"))
            if blends(ink, paper or WHITE) or change.find("{*}numFmt[@formatCode=';;;']") is not None:
                self.hiding.add(str(number))
            elif ink or paper:
                self.painting.add(str(number))

    def runs(self, item: Element) -> Runs:
        return [
            (run.findtext("{*}t", ""), None if (font := run.find("{*}rPr")) is None else self._font(font))
            for run in item.iterfind("{*}r")
        ]

    def _font(self, font: Element) -> Font:
        colour = font.find("{*}color")
        return Font(
            colour=BLACK if colour is None or colour.get("auto") in YES else self._colour(colour),
            struck=any(strike.get("val", "1") in YES for strike in font.iterfind("{*}strike")),
            raised=font.find("{*}vertAlign[@val='superscript']") is not None,
        )

    def _paper(self, fill: Element) -> Colour | None:
        pattern = fill.find("{*}patternFill")
        if pattern is None:
            return None
        kind = pattern.get("patternType", "none")
        if kind == "solid":
            return self._colour(pattern.find("{*}fgColor"))
        return WHITE if kind == "none" else None

    def _colour(self, element: Element | None) -> Colour | None:
        if element is None:
            return None
        colour = from_hex(element.get("rgb", ""))
        for key, colours in (("theme", self._theme), ("indexed", self._palette)):
            number = element.get(key, "")
            if number.isdecimal() and int(number) < len(colours):
                colour = colours[int(number)]
        return colour and _tinted(colour, float(element.get("tint", 0)))


def _tinted(colour: Colour, tint: float) -> Colour:
    hue, light, saturation = colorsys.rgb_to_hls(*(part / 255 for part in colour))
    light += tint * (light if tint < 0 else 1 - light)
    red, green, blue = (round(part * 255) for part in colorsys.hls_to_rgb(hue, light, saturation))
    return red, green, blue
