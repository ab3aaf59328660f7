"""What Word and PowerPoint files share: the package, charts, diagrams, equations and crops."""

import io
import posixpath
import re
import zipfile
from datetime import date, timedelta
from functools import cache
from typing import Any

from lxml import etree

from decision_council.errors import TooLarge
from decision_council.inputs.files.documents.marks import table
from decision_council.inputs.files.reading import Crop, Patch

MAX_UNPACKED = 200_000_000
MAX_XML = 50_000_000  # its tree takes about ten times as much memory
POINT = 12_700  # in the units of a drawing

Element = Any  # lxml's
Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


def archive(data: bytes, most_xml: int = MAX_UNPACKED) -> zipfile.ZipFile:
    """Open an Office file, unless it would unpack to more than is safe."""
    opened = zipfile.ZipFile(io.BytesIO(data))
    for ending, most in (("", MAX_UNPACKED), (".xml", most_xml)):
        size = sum(item.file_size for item in opened.infolist() if item.filename.endswith(ending))
        if size > most:
            raise TooLarge(f"unpacks to {size:,} bytes, over the limit of {most:,}")
    return opened


def parse(data: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(data, parser)


def tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str = "val") -> str | None:
    """By its local name, since namespaces differ between editions of the format."""
    if element is None:
        return None
    return next((str(value) for key, value in element.items() if key.rpartition("}")[2] == name), None)


def find(element: Element | None, path: str) -> Element | None:
    """By local names, as in `pPr/numPr` or `.//blip`."""
    return None if element is None else element.find(_any_namespace(path))


@cache
def _any_namespace(path: str) -> str:
    return re.sub(r"(\w+)", r"{*}\1", path)


def links(package: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The parts that one refers to: by id, each one's kind and name."""
    folder, name = posixpath.split(part)
    listing, names = posixpath.join(folder, "_rels", f"{name}.rels"), set(package.namelist())
    found = {}
    for link in parse(package.read(listing)) if listing in names else ():
        target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
        if target in names:
            found[link.get("Id")] = (link.get("Type", "").rpartition("/")[2], target)
    return found


def crop(picture: Element) -> Crop:
    cut = find(picture, ".//srcRect")
    left, top, right, bottom = (_share(attribute(cut, side) or "0") for side in "ltrb")
    return left, top, right, bottom


def _share(value: str) -> float:
    return float(value[:-1]) / 100 if value.endswith("%") else float(value) / 100_000


def patch(cover: Box, picture: Box) -> Patch | None:
    """The part of a picture that a shape lies over."""
    left, top, right, bottom = picture
    if cover[0] >= right or cover[2] <= left or cover[1] >= bottom or cover[3] <= top:
        return None
    width, height = max(1, right - left), max(1, bottom - top)
    return (
        (cover[0] - left) / width,
        (cover[1] - top) / height,
        (cover[2] - left) / width,
        (cover[3] - top) / height,
    )


def is_opaque(shape: Element) -> bool:
    """Whether a shape has a solid fill, its own or its theme's."""
    properties = find(shape, "spPr")
    if find(properties, "noFill") is not None:
        return False
    if find(properties, "solidFill") is not None:
        return int(attribute(find(properties, "solidFill//alpha")) or 100_000) > 95_000
    return attribute(find(shape, "style/fillRef"), "idx") not in (None, "0")


def is_black_bar(shape: Element) -> bool:
    black = attribute(find(shape, "spPr/solidFill/*")) in ("000000", "tx1", "dk1", "black")
    return black and is_opaque(shape) and not words(shape)


def words(element: Element | None) -> str:
    if element is None:
        return ""
    lines = ["".join(text.text or "" for text in line.iter("{*}t")) for line in element.iter("{*}p")]
    return " ".join(filter(None, lines)) or " ".join(value.text or "" for value in element.iter("{*}v"))


def diagram(root: Element) -> str:
    points = filter(None, map(words, root.iter("{*}pt")))
    return "\n".join(["[Diagram]", *(f"- {point}" for point in points)])


def chart(root: Element) -> str:
    """The values that a chart plots, from the copy that it keeps. The workbook behind it stays home."""
    title = words(find(root, "chart/title"))
    lines = [f"[Chart: {title}]" if title else "[Chart]"]
    for axis in root.iterfind("{*}chart/{*}plotArea/*"):
        if tag(axis).endswith("Ax") and (label := words(find(axis, "title"))):
            lines.append(f"{'Values' if tag(axis) == 'valAx' else 'Categories'}: {label}")
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for number, series in enumerate(root.iterfind("{*}chart/{*}plotArea/*/{*}ser"), 1):
        name = words(find(series, "tx")) or f"Series {number}"
        labels = _points(find(series, "cat")) or _points(find(series, "xVal"))
        columns = tables.setdefault(tuple(labels.items()), [])
        columns.append((name, _points(find(series, "val")) or _points(find(series, "yVal"))))
        if sizes := _points(find(series, "bubbleSize")):
            columns.append((f"{name}, size", sizes))
    for data in root.iterfind("{*}chartData/{*}data"):  # the newer kinds, such as a waterfall
        values = _points(find(data, "numDim"))
        tables.setdefault(tuple(_points(find(data, "strDim")).items()), []).append(("Value", values))
    for pairs, columns in tables.items():
        labels = dict(pairs)
        places = sorted({place for _, values in columns for place in values})
        rows = [
            [labels.get(at, str(at + 1)), *(values.get(at, "") for _, values in columns)] for at in places
        ]
        lines.append(table([["", *(name for name, _ in columns)], *rows]))
    return "\n".join(lines)


def _points(source: Element | None) -> dict[int, str]:
    if source is None:
        return {}
    code = source.findtext(".//{*}formatCode") or attribute(find(source, "lvl"), "formatCode") or ""
    points: dict[int, str] = {}
    for depth, level in enumerate(source.findall(".//{*}lvl") or [source]):
        values = {
            int(pt.get("idx")): _shown("".join(pt.itertext()).strip(), code) for pt in level.iter("{*}pt")
        }
        if depth == 0:
            points = values
            continue
        group = ""  # an outer category is given once, at the first of its points
        for place in sorted(points):
            group = values.get(place, group)
            points[place] = f"{group} {points[place]}"
    return points


def _shown(value: str, code: str) -> str:
    try:
        number = float(value)
    except ValueError:
        return value
    if not code:
        return value
    plain = re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", code)
    if "%" in plain:
        return f"{number * 100:.12g}%"
    if re.search("yy|mmm|d", plain.lower()) and 0 < number < 2_000_000:
        return str(date(1899, 12, 30) + timedelta(int(number)))
    currency = re.search("[$€£¥₹]", code.replace("[$", "["))
    return f"{currency[0] if currency else ''}{number:.12g}"


def equation(element: Element) -> str:
    """Office's mathematics, on one line."""

    def part(name: str) -> str:
        child = find(element, name)
        text = "" if child is None else equation(child)
        return text if re.fullmatch(r"[\w.]*|\([^()]*\)", text) else f"({text})"

    def sign(name: str, default: str) -> str:
        given = attribute(find(element, f"{kind}Pr/{name}"))
        return default if given is None else given

    kind = tag(element)
    if kind == "t":
        return element.text or ""
    if kind == "f":
        return f"({part('num')}/{part('den')})"
    if kind == "rad":
        return f"{part('e')}^(1/{part('deg')})" if part("deg") else f"√{part('e')}"
    if kind == "d":
        inside = sign("sepChr", "|").join(map(equation, element.findall("{*}e")))
        return sign("begChr", "(") + inside + sign("endChr", ")")
    if kind in ("sSup", "sSub", "sSubSup", "nary", "limLow", "limUpp"):
        lower, upper = part("sub"), part("sup")
        if kind.startswith("lim"):
            lower, upper = (part("lim"), "") if kind == "limLow" else ("", part("lim"))
        limits = (f"_{lower}" if lower else "") + (f"^{upper}" if upper else "")
        return f"{sign('chr', '∫')}{limits} {part('e')}" if kind == "nary" else f"{part('e')}{limits} "
    if kind == "del" or kind.endswith("Pr"):
        return ""
    joint = {"m": "; ", "eqArr": "; ", "mr": ", ", "func": " "}.get(kind, "")
    return joint.join(filter(None, map(equation, element))).strip()
