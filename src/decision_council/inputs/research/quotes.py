"""Whether a text holds a quotation: blind to typography, exact about words and figures."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator

MIN_WORDS = 4
MIN_WORDS_A_PART = 2
MAX_GAP = 1_000  # characters that an ellipsis may stand for; scraps from all over a page prove nothing

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where a word may end at any character
TOKEN = re.compile(rf"((?:(?<![\w%-])-)?(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*)|[^\W\d_{UNSPACED}]+|\S")
TYPOGRAPHY = str.maketrans("‐‑‒–−", "-----", "\u00ad\u200b`´ʼ|")
ELLIPSIS = re.compile(r"…|\.(?: ?\.){2,}")
LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


class Text:
    """A text with its spaces squeezed out, since PDFs and inline markup break words anywhere."""

    def __init__(self, text: str) -> None:
        tokens = list(_tokens(text))
        self.letters = "".join(tokens)
        # Where tokens start, so that "legal" is not found in "illegal".
        self.edges = "".join("|".ljust(len(token)) for token in tokens) + "|"

    def holds(self, quote: str) -> bool:
        ends: list[int] | None = None
        for part in map("".join, _parts(quote)):
            ends = [at + len(part) for at in self._find(part) if ends is None or _follows(at, ends)]
        return bool(ends)

    def _find(self, part: str) -> Iterator[int]:
        at = -1
        while (at := self.letters.find(part, at + 1)) >= 0:
            if self.edges[at] == self.edges[at + len(part)] == "|":
                yield at


def too_short(quote: str) -> bool:
    sizes = [sum(map(_words, part)) for part in _parts(quote)]
    return sum(sizes) < MIN_WORDS or min(sizes) < MIN_WORDS_A_PART


def _words(token: str) -> float:
    return 0.5 if re.match(f"[{UNSPACED}]", token) else 1


def _follows(start: int, ends: list[int]) -> bool:
    before = bisect_right(ends, start)
    return before > 0 and start - ends[before - 1] <= MAX_GAP


def _parts(quote: str) -> list[list[str]]:
    return [tokens for part in ELLIPSIS.split(quote) if (tokens := list(_tokens(part)))]


def _tokens(text: str) -> Iterator[str]:
    plain = TAG.sub(" ", LINK_TARGET.sub("", text)).translate(TYPOGRAPHY)
    for match in TOKEN.finditer(unicodedata.normalize("NFKC", plain).casefold()):
        token = match[0]
        if match[1]:
            yield f"({token})"  # closed at both ends, so that the cells 1 and 5 do not make 15
        elif token in "%‰" or unicodedata.category(token[0])[0] not in "PC":
            yield token
