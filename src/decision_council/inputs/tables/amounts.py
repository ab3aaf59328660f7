"""Numbers as people write them.

Cells that differ only in their digits are read alike, so a million amounts need a few hundred readings.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from decision_council.inputs.tables.sheet import STORED

CURRENCY = (
    r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿₴₦₱]|USD|EUR|GBP|CHF|JPY|CAD|AUD|NZD|INR|CNY|RMB|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|BRL|MXN|ZAR|SGD|HKD|AED|kr\.?|Rs\.?|Fr\.|zł|円|元|원)"
)
AMOUNT = re.compile(
    rf"{STORED}?(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]{0,40}\d)?)(?P<power>[eE][-+]?\d{1,2})?(?P<minus>-)?"
    rf"(?: ?(?P<after>{CURRENCY}|%)| (?P<word>[^\W\d][^\s\d()]{{0,4}}))?(?P<close>\))?",
)
DIGITS = {
    ".": re.compile(r"(0?|[1-9]\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?"),
    ",": re.compile(r"(0?|[1-9]\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d+))?"),
}
TO_POINT = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
ALIKE = bytes.maketrans(b"23456789", b"11111111")  # zero stays, since a leading one makes a code
LONGEST = 60


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    """How to read the cells of one shape."""

    marks: str
    """The decimal marks with which it is a number."""
    ambiguous: bool
    """The two marks give different numbers."""
    sign: str
    unit: str
    start: int
    end: int
    stored: bool


def plain(cells: Sequence[str], read: Sequence[Form | None], mark: str) -> list[str]:
    """Each cell as a bare number with a decimal point, or empty if it is no number with that mark."""
    numbers = [
        form.sign + cell[form.start : form.end] if form and mark in form.marks else ""
        for cell, form in zip(cells, read, strict=True)
    ]
    if mark == ",":
        pairs = zip(numbers, read, strict=True)
        numbers = [number.replace(".", ",") if form and form.stored else number for number, form in pairs]
    return "\n".join(numbers).translate(TO_POINT[mark]).split("\n") if numbers else []


def shapes(cells: Sequence[str]) -> list[str]:
    """Cells that differ only in their digits have the same shape."""
    return "\n".join(cells).encode().translate(ALIKE).decode().split("\n") if cells else []


def forms(cells: Sequence[str]) -> tuple[list[str], list[Form | None]]:
    """The cells with plain signs and digits, and how to read each."""
    if not cells:
        return [], []
    joined = "\n".join(cells)
    if not joined.isascii():
        # NFKC would make a footnote's raised digit part of the number.
        joined = re.sub("[¹²³⁰-⁹①-⑳]", "^", joined)
        joined = unicodedata.normalize("NFKC", joined).replace("−", "-").replace("–", "-").replace("’", "'")
        cells = joined.split("\n")
    found = shapes(cells)
    known = {shape: _form(shape) if len(shape) < LONGEST else None for shape in set(found)}
    return list(cells), list(map(known.__getitem__, found))


@lru_cache(maxsize=100_000)
def _form(shape: str) -> Form | None:
    match = AMOUNT.fullmatch(shape)
    if not match or bool(match["close"]) != ("(" in shape) or (match["before"] and match["word"]):
        return None
    stored, digits = shape.startswith(STORED), match["digits"]
    wholes = {}
    for mark in DIGITS:
        if digits.isascii() and (parts := DIGITS["." if stored else mark].fullmatch(digits)):
            whole = re.sub(r"\D", "", parts[1])
            if len(whole) <= 15:  # any longer is an identifier
                wholes[mark] = whole
    if not wholes:
        return None
    negative = match["sign"] == "-" or match["inner"] or match["minus"] or match["close"]
    return Form(
        marks="".join(wholes),
        ambiguous=len(set(wholes.values())) > 1,
        sign="-" if negative else "",
        unit=(match["before"] or "") + (match["after"] or match["word"] or ""),
        start=match.start("digits"),
        end=max(match.end("digits"), match.end("power")),
        stored=stored,
    )


def shown_marks(read: Sequence[Form | None]) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    return {form.marks for form in set(read) if form and len(form.marks) == 1}
