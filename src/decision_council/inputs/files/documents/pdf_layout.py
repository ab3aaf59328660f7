"""From the letters on a page to its lines, columns and tables."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from decision_council.inputs.files.documents import marks

Span = tuple[float, float]


@dataclass(slots=True)
class Letter:
    """Measured in the direction of its writing, with `base` growing down the page."""

    text: str
    left: float
    right: float
    base: float
    size: float
    struck: bool = False
    spaced: bool = False
    """Whether a space comes before it."""
    apart: bool = False
    """Whether the text before it was cut off, as at the edge of a cell."""


@dataclass
class Phrase:
    left: float
    right: float
    base: float
    size: float
    order: int
    """Its place in the order of drawing."""
    apart: bool
    runs: list[tuple[str, str | None]] = field(default_factory=list)

    def text(self) -> str:
        return marks.marked(self.runs).strip()


Line = list[Phrase]


class Layout:
    """One for a document, so that a table keeps its columns from page to page."""

    def __init__(self) -> None:
        self.columns: list[Span] = []

    def text(self, letters: list[Letter]) -> str:
        return "\n\n".join(filter(None, map(self._block, _flows(_lines(_phrases(letters))))))

    def _block(self, lines: list[Line]) -> str:
        parts, start = [], 0
        while start < len(lines):
            end = start + 1
            if len(lines[start]) > 1:  # a table runs on past a wrapped cell or a subheading
                for place in range(start + 1, len(lines)):
                    if place - end > 3 or _gap(lines[place - 1], lines[place]) > 4:
                        break
                    if len(lines[place]) == 1 and _runs_across(lines[place][0], lines[end - 1]):
                        break
                    if len(lines[place]) > 1:
                        end = place + 1
            if start and _gap(lines[start - 1], lines[start]) > 1.9:
                parts.append("")
            parts.append(self._table(lines[start:end]) if len(lines[start]) > 1 else lines[start][0].text())
            start = end
        return "\n".join(parts)

    def _table(self, lines: list[Line]) -> str:
        columns = _columns(lines)
        # The next page of a statement may have no heading, and no entry in one of its columns.
        fits = [[at for at, old in enumerate(self.columns) if _overlap(old, new) > 0] for new in columns]
        if len(columns) > 2 and all(len(fit) == 1 for fit in fits) and len({f[0] for f in fits}) == len(fits):
            columns = self.columns
        elif len(lines) == 1:
            return " | ".join(phrase.text() for phrase in lines[0])
        elif len(columns) > 2:
            self.columns = columns
        rows = []
        for line in lines:
            cells = [""] * len(columns)
            for phrase in line:
                overlaps = [_overlap(column, (phrase.left, phrase.right)) for column in columns]
                place = next(
                    (at for at, size in enumerate(overlaps) if size > 0), overlaps.index(max(overlaps))
                )
                cells[place] += f" {phrase.text()}"
            rows.append(cells)
        return marks.table(rows)


def _phrases(letters: list[Letter]) -> list[Phrase]:
    phrases: list[Phrase] = []
    for letter in letters:
        style = marks.STRUCK if letter.struck else None
        last = phrases[-1] if phrases else None
        if last and _continues(last, letter):
            rise, size = last.base - letter.base, max(last.size, letter.size)
            if letter.size > 1.15 * last.size and rise < -0.15 * size and len(last.runs) < 4:
                last.runs = [(text, marks.RAISED) for text, _ in last.runs]  # a footnote's own number
                last.base, last.size = letter.base, letter.size
            elif len(last.runs) == 1 and not last.runs[0][0].isalnum() and letter.text.isalpha():
                last.base, last.size = letter.base, letter.size  # a bullet has a height of its own
            elif rise > 0.2 * size or (rise > 0.1 * size and letter.size < 0.85 * last.size):
                style = style or marks.RAISED
            elif rise < -0.08 * size and letter.size < 0.85 * last.size:
                style = style or marks.LOWERED
            if letter.spaced or letter.left - last.right > 0.25 * size:
                last.runs.append((" ", style if style == last.runs[-1][1] else None))
            last.left, last.right = min(last.left, letter.left), max(last.right, letter.right)
        else:
            last = Phrase(letter.left, letter.right, letter.base, letter.size, len(phrases), letter.apart)
            phrases.append(last)
        last.runs.append((letter.text, style))
    return phrases


def _continues(phrase: Phrase, letter: Letter) -> bool:
    size = max(phrase.size, letter.size)
    if letter.apart or abs(letter.base - phrase.base) > 0.6 * size:
        return False
    if -size < letter.left - phrase.right < 0.75 * size:
        return True
    backwards = any(
        unicodedata.bidirectional(text[0]) in ("R", "AL")
        for text, _ in [*phrase.runs[-20:], (letter.text, None)]
    )
    return backwards and _overlap((phrase.left, phrase.right), (letter.left, letter.right)) > -8 * size


def _lines(phrases: list[Phrase]) -> list[Line]:
    lines: list[Line] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.base):
        if lines and phrase.base - lines[-1][0].base < 0.55 * max(phrase.size, lines[-1][0].size):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [_joined(sorted(line, key=lambda phrase: phrase.left)) for line in lines]


def _joined(line: Line) -> Line:
    """Phrases that touch are one, and so are a bullet, a number or a currency sign and what follows."""
    joined = [line[0]]
    for phrase in line[1:]:
        last, gap = joined[-1], phrase.left - joined[-1].right
        sign = len(last.runs) < 13 and re.fullmatch(
            r"[•◦▪●■·$€£☐☒]|\(?\w{1,3}[.)]|(\d\d?\.){2,4}", last.text()
        )
        leads = sign and ((len(joined) == 1 and gap < 3 * last.size) or last.text() in "$€£☐☒")
        if phrase.apart or phrase.text() in ("☐", "☒") or (not leads and gap > 0.5 * last.size):
            joined.append(phrase)
            continue
        if phrase.size < 0.85 * last.size and last.base - phrase.base > 0.1 * last.size:
            phrase.runs = [(text, style or marks.RAISED) for text, style in phrase.runs]
        elif abs(gap) > 0.15 * last.size:
            last.runs.append((" ", None))
        last.runs += phrase.runs
        last.right = max(last.right, phrase.right)
    return joined


def _flows(lines: list[Line], depth: int = 0) -> list[list[Line]]:
    """Prose in columns is read one column at a time. A table, which is drawn row by row, stays whole."""
    starts = Counter(round(phrase.left) for line in lines for phrase in line[1:] if _is_prose(phrase))
    for edge, count in starts.most_common(3):
        if count < 3 or depth > 6:
            break
        gutter = edge - 2
        crossing = [at for at, line in enumerate(lines) if any(p.left < gutter < p.right for p in line)]
        bounds = [-1, *crossing, len(lines)]
        before, end = max(pairwise(bounds), key=lambda pair: pair[1] - pair[0])
        left = [[p for p in line if p.left < gutter] for line in lines[before + 1 : end]]
        right = [[p for p in line if p.left >= gutter] for line in lines[before + 1 : end]]
        if _is_column(left) and _is_column(right):
            drawn = sorted((p.order, p.left < gutter) for line in lines[before + 1 : end] for p in line)
            switches = sum(one[1] != other[1] for one, other in pairwise(drawn))
            if switches <= 1 + (end - before) // 8:
                parts = [
                    lines[: before + 1],
                    list(filter(None, left)),
                    list(filter(None, right)),
                    lines[end:],
                ]
                return [flow for part in parts for flow in _flows(part, depth + 1)]
    return [lines]


def _is_prose(phrase: Phrase) -> bool:
    return phrase.right - phrase.left > 9 * phrase.size


def _runs_across(phrase: Phrase, row: Line) -> bool:
    """Whether a line is prose that follows a table, and no cell of it."""
    met = sum(_overlap((phrase.left, phrase.right), (cell.left, cell.right)) > 0 for cell in row)
    return met > 1 and phrase.right - phrase.left > 25 * phrase.size


def _is_column(lines: list[Line]) -> bool:
    prose = sum(any(map(_is_prose, line)) for line in lines)
    return prose >= 3 and prose >= 0.4 * sum(map(bool, lines))


def _columns(lines: list[Line]) -> list[Span]:
    """The fullest lines set the columns. A phrase that spans several, such as a heading, moves none."""
    columns: list[Span] = []
    for line in sorted((line for line in lines if len(line) > 1), key=lambda line: -len(line)):
        spans = [(phrase.left, phrase.right) for phrase in line]
        for column in list(columns):
            inside = [span for span in spans if _overlap(column, span) > 0]
            if len(inside) > 1:  # what looked like one column was a heading over these
                columns.remove(column)
        for span in spans:
            met = [column for column in columns if _overlap(column, span) > 0]
            if not met:
                columns.append(span)
            elif len(met) == 1:
                columns[columns.index(met[0])] = (min(met[0][0], span[0]), max(met[0][1], span[1]))
    return _merged(sorted(columns), lines)


def _merged(columns: list[Span], lines: list[Line]) -> list[Span]:
    """A heading set to the left of its column, over figures set to the right, is still that column's."""
    merged = columns[:1]
    for column in columns[1:]:
        left, right = (
            {at: p for at, line in enumerate(lines) for p in line if _overlap(span, (p.left, p.right)) > 0}
            for span in (merged[-1], column)
        )
        heading = len(left) == 1 and not any(re.search(r"\d", phrase.text()) for phrase in left.values())
        if not left.keys() & right.keys() and (heading or column[0] - merged[-1][1] < lines[0][0].size):
            merged[-1] = (merged[-1][0], column[1])
        else:
            merged.append(column)
    return merged


def _overlap(one: Span, other: Span) -> float:
    return min(one[1], other[1]) - max(one[0], other[0])


def _gap(above: Line, below: Line) -> float:
    """In lines of text."""
    return (below[0].base - above[0].base) / max(1, median(phrase.size for phrase in above + below))
