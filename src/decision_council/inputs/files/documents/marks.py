"""How every reader writes struck and raised text, symbols, list numbers and tables."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

SYMBOL_FONTS = ("Symbol", "Webdings", "Wingdings", "Wingdings 2", "Wingdings 3")
# Symbol fonts map to rare signs, which models know less well than these.
BOXES = str.maketrans("🗹🗷🗵🞎🞏🗸🗶🗴", "☑☒☒☐☐✓✗✗")
STRUCK, RAISED, LOWERED = "struck", "raised", "lowered"
SIGNS = {STRUCK: ("[struck out: ", "]"), RAISED: ("<sup>", "</sup>"), LOWERED: ("<sub>", "</sub>")}


def mark(text: str, style: str | None) -> str:
    if not style or not text.strip():
        return text
    opening, closing = SIGNS[style]
    return "\n".join(
        line.replace(line.strip(), opening + line.strip() + closing, 1) if line.strip() else line
        for line in text.split("\n")
    )


def marked(runs: Iterable[tuple[str, str | None]]) -> str:
    """Runs of text with their styles. Neighbours in one style share their marks."""
    groups = groupby(runs, key=lambda run: run[1])
    return "".join(mark("".join(text for text, _ in group), style) for style, group in groups)


def rejoined(text: str) -> str:
    """Word cuts a word into runs as it likes, and each comes with its own marks."""
    for opening, closing in SIGNS.values():
        first, last = re.escape(opening), re.escape(closing)
        piece = f"{first}(?:(?!{first}|{last}).)*{last}"
        parts = re.split(f"((?:{piece}){{2,}})", text)
        parts[1::2] = [part.replace(closing + opening, "") for part in parts[1::2]]
        text = "".join(parts)
    return text


def table(rows: Iterable[Sequence[str]]) -> str:
    """Empty cells are kept, so that each value stays under its heading."""
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |"
        for row in rows
        if any(cell.strip() for cell in row)
    )


def numeral(number: int, kind: str) -> str:
    """`kind` is the first numeral of its series: 1, 01, a, A, i or I."""
    if kind in ("a", "A") and number > 0:
        return chr(ord(kind) + (number - 1) % 26) * min(9, (number - 1) // 26 + 1)
    if kind in ("i", "I") and 0 < number < 4000:
        text = ""
        values = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)
        for value, letters in zip(
            values, ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"], strict=True
        ):
            count, number = divmod(number, value)
            text += letters * count
        return text if kind == "I" else text.lower()
    return f"{number:02}" if kind == "01" else str(number)


def symbols(text: str, font: str | None) -> str:
    """In a symbol font, a letter stands for a tick, a box or a sign."""
    if font not in SYMBOL_FONTS:
        return text
    from mammoth.docx.dingbats import dingbats

    codes = (ord(letter) - 0xF000 if "\uf000" <= letter <= "\uf0ff" else ord(letter) for letter in text)
    return "".join(chr(dingbats.get((font, code), code)) for code in codes).translate(BOXES)
