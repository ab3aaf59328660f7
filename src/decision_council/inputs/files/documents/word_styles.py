"""What a Word file's styles and lists make of its text: how a run looks, and a paragraph's number."""

import re

from decision_council.inputs.files.documents.marks import numeral
from decision_council.inputs.files.documents.office import Element, attribute, find, tag

SERIES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}


class Styles:
    def __init__(self, root: Element | None) -> None:
        styles = [] if root is None else root.findall("{*}style")
        self._styles = {attribute(style, "styleId"): style for style in styles}
        self._merged: dict[tuple[str | None, str], dict[str, Element]] = {}

    def properties(self, style: str | None, kind: str) -> dict[str, Element]:
        """A style's `rPr` or `pPr` by tag, with what it inherits."""
        if (style, kind) not in self._merged:
            self._merged[style, kind] = {}  # ends a loop of styles that are based on each other
            if (element := self._styles.get(style)) is not None:
                inherited = self.properties(attribute(find(element, "basedOn")), kind)
                self._merged[style, kind] = inherited | children(find(element, kind))
        return self._merged[style, kind]

    def name(self, style: str | None) -> str:
        return attribute(find(self._styles.get(style), "name")) or ""


def children(element: Element | None) -> dict[str, Element]:
    return {} if element is None else {tag(child): child for child in element}


def is_on(properties: dict[str, Element], name: str) -> bool:
    return name in properties and attribute(properties[name]) not in ("0", "false", "off")


class Numbering:
    """Counts paragraphs as Word does, so ask for each one's label once, in order."""

    def __init__(self, root: Element | None, styles: Styles) -> None:
        self._styles = styles
        parts = [] if root is None else list(root)
        self._lists = {attribute(part, "numId"): part for part in parts if tag(part) == "num"}
        self._designs = {
            attribute(part, "abstractNumId"): part for part in parts if tag(part) == "abstractNum"
        }
        self._counts: dict[Element, dict[int, int]] = {}
        self._begun: set[tuple[str | None, int]] = set()

    def label(self, style: str | None, own: Element | None) -> str:
        settings = children(self._styles.properties(style, "pPr").get("numPr")) | children(find(own, "numPr"))
        identity = attribute(settings.get("numId"))
        listing = self._lists.get(identity)
        design = self._design(listing)
        if design is None:
            return ""
        levels = {int(attribute(level, "ilvl") or 0): level for level in design.findall("{*}lvl")}
        linked = [
            depth for depth, level in levels.items() if style and attribute(find(level, "pStyle")) == style
        ]
        depth = int(attribute(settings.get("ilvl")) or (linked[0] if linked else 0))
        restart = None
        for override in listing.findall("{*}lvlOverride") if listing is not None else ():
            place = int(attribute(override, "ilvl") or 0)
            if find(override, "lvl") is not None:
                levels[place] = find(override, "lvl")
            if place == depth and (identity, depth) not in self._begun:
                restart = attribute(find(override, "startOverride"))
        self._begun.add((identity, depth))
        if depth not in levels:
            return ""
        if attribute(find(levels[depth], "numFmt")) == "bullet":
            return "- " * (depth + 1)

        def start(place: int) -> int:
            return int(attribute(find(levels.get(place), "start")) or 0)

        def shown(slot: re.Match[str]) -> str:
            place = int(slot[1]) - 1
            kind = attribute(find(levels.get(place), ".//numFmt"))
            legal = find(levels[depth], "isLgl") is not None
            number = counts.setdefault(place, start(place))
            return "" if kind == "none" else numeral(number, "1" if legal else SERIES.get(kind or "", "1"))

        counts = self._counts.setdefault(design, {})
        counts[depth] = int(restart) if restart else counts.get(depth, start(depth) - 1) + 1
        for place in range(depth):
            counts.setdefault(place, start(place))
        for place in list(counts):
            if place > depth and depth < int(attribute(find(levels.get(place), "lvlRestart")) or place):
                del counts[place]
        label = re.sub(r"%([1-9])", shown, attribute(find(levels[depth], "lvlText")) or "")
        return f"{label} " if label else ""

    def _design(self, listing: Element | None) -> Element | None:
        design = self._designs.get(attribute(find(listing, "abstractNumId")))
        if style := attribute(find(design, "numStyleLink")):
            shared = (
                other for other in self._designs.values() if attribute(find(other, "styleLink")) == style
            )
            return next(shared, design)
        return design
