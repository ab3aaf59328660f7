"""A workbook's number formats, which hold the units that its cells do not."""

import re
from functools import lru_cache

from decision_council.inputs.files.text import tidy
from decision_council.inputs.tables.sheet import STORED

# A quoted text, an escaped sign, a currency; then colours, conditions and padding, which show nothing.
PIECE = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|((?i:general)|.)')
BLANK = re.compile(r'(?i)[" ]*|\[(white|color ?2)\].*')
DIGIT = "\0"  # stands for a digit's place, and XML cannot hold it
NUMBER = re.compile(r"([^\0]*?)\.?\0(?:[\0,./ ]*\0)?\.?(?:[eE][-+]\0+)?(?![,\0])([^\0]*)")


def stored(value: float) -> str:
    return f"{STORED}{value + 0:.15g}"  # the digits that Excel itself shows


def show(code: str, value: float) -> str | None:
    """The value with its unit and all its digits, or None if the format is not understood."""
    if re.fullmatch("0{2,20}", code) and value.is_integer():  # postcodes and the like
        return f"{value:0{len(code)}.0f}"
    if not (parts := _affixes(code)):
        return None
    before, after, factor = parts
    sign = "-" if value < 0 else ""
    unit = f" {after}" if after not in ("", "%") else after
    return f"{STORED}{sign}{before}{abs(value) * factor:.15g}{unit}"


def is_plain(code: str) -> bool:
    """Whether the format adds nothing to the stored value."""
    return show(code, 1.0) == stored(1.0) and not hides(code, False)


@lru_cache(maxsize=1000)
def hides(code: str, is_text: bool) -> bool:
    """Whether it shows nothing, or only white. Its first three sections are for numbers, the fourth for text."""
    sections = code.split(";")
    used = sections[3:] if is_text else sections[:3]
    return bool(code and used) and all(BLANK.fullmatch(section) for section in used)


@lru_cache(maxsize=1000)
def _affixes(code: str) -> tuple[str, str, int] | None:
    """What stands before and after the digits, and their scale, if alike for gains and losses."""
    if len(code) > 255:  # Excel's own limit
        return None
    sections, factor = [""], 1
    for quoted, escaped, currency, bare in PIECE.findall(code):
        if bare == ";":
            sections.append("")
        elif bare.lower() in ("0", "#", "?", "@", "general"):
            sections[-1] += DIGIT
        else:
            sections[-1] += quoted + escaped + currency + bare
            factor = 100 if bare == "%" else factor
    found = set()
    for section in sections[:2]:
        if not (match := NUMBER.fullmatch(section)):
            return None
        before, after = (" ".join(tidy(side).split()) for side in match.groups())
        found.add((re.sub(r"^[-+( ]+|(?<![^\W\d])[-+( ]+$", "", before), after.strip("-() "), factor))
    return found.pop() if len(found) == 1 else None
