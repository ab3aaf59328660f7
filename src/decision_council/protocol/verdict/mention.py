"""A figure where it stands in the verdict, and what its words make of it."""

import re
from collections.abc import Iterator
from functools import cached_property

from decision_council.protocol.figures import Figure
from decision_council.protocol.verdict import grammar
from decision_council.protocol.verdict.agreement import counts_seats
from decision_council.protocol.verdict.dates import counts_days
from decision_council.protocol.verdict.prose import Sentence, amounts, brief
from decision_council.protocol.verdict.quantity import Quantity, written
from decision_council.protocol.verdict.rounding import CONSTANTS, digits

_NO_FIGURES = re.compile(r'\b\d\d/\d\d\b|\b40\d\(?[kb]\b|https?://\S+|"[^"]*"|“[^“”]*”')
_NAMED = re.compile(r"(?<=\S )[A-Z]\w+ $|[A-Za-z]-$|\b(?:aged?|turns?|call|dial|(?i:week|day|month)s?) $")
_AGE = re.compile(r"\b(?:at|by|until|from|be|(?:daughter|son|wife|husband|partner)(?: is)?) $")
_WINDOW = re.compile(
    r"\b(?:within|next|first|last|every|than|in|for|after|over|another) (?:\w+(?:-|–| to ))?$"
)
_PAYBACK = re.compile(
    r"\b(?:back|itself|themselves|even|runs? out|pa\w+ off|repaid) (?:in|within|after) (?:\w+ ){0,2}$"
)


class Mention:
    def __init__(self, sentence: Sentence, figure: Figure) -> None:
        self.sentence, self.figure, self.quantity = sentence, figure, written(sentence, figure)
        self.before, self.after = sentence.text[: figure.start].lower(), sentence.text[figure.end :].lower()
        self.definite = grammar.definite(self.before)
        self.owned = bool(re.search(r"(?:\b(?:your|their)|\w['’]s) [a-z]?$", self.before[-12:]))
        self.window = bool(_WINDOW.search(self.before[-40:]) and not _PAYBACK.search(self.before[-60:]))

    @cached_property
    def general(self) -> bool:
        return grammar.general(self.before, self.after)

    @cached_property
    def proposed(self) -> bool:
        """A round figure that the chair only puts forward is its own to choose, and has no source to find."""
        number = digits(self.figure.value)
        places = 4 if number.endswith(("9", "5")) else 3 if self.figure.value % 1000 == 0 else 2
        round_ = len(number) <= places
        return round_ and not _PAYBACK.search(self.before[-60:]) and grammar.proposes(self.before, self.after)

    @cached_property
    def casual(self) -> bool:
        """Three calls, for six months, a third: no source is asked, but none may be contradicted."""
        figure, kind = self.figure, self.quantity.kind
        if figure in self.sentence.fractions:
            return not (self.general or (re.match(r" (?:\w+ )?\w+s ", self.after) and " in " in figure.text))
        if kind == "time":
            loose = figure.spelled or self.window or self.after.startswith("-")
            return loose and not (self.general or self.owned or _PAYBACK.search(self.before[-60:]))
        if kind not in ("", "count") or re.match(r"x\b|×| times(?! (?:a|per) )", self.after):
            return figure.percent and figure.value == 100
        ranked = re.search(r"\b(?:first|top|next|last|\w+est) $", self.before[-20:])
        return bool(ranked or (re.match("-[a-z]", self.after) and not self.definite)) or (
            figure.value <= 12 and figure.step >= 1
        )

    def says(self, source: Quantity) -> bool:
        return any(self.sentence.says(self.figure, value) for value in source.written_as(self.quantity))

    def __str__(self) -> str:
        text, figure = self.sentence.text, self.figure
        words = text[: figure.start].split(" ")[-5:], text[figure.end :].split(" ")[:5]
        return brief(" ".join(words[0]) + figure.text + " ".join(words[1])).rstrip(".,;:")


def mentions(sentence: Sentence) -> Iterator[Mention]:
    """The figures that measure something: no names, ages, quoted words, countdowns or counts of advisors."""
    text = sentence.text
    spans = counts_seats(text) + counts_days(text) + [match.span() for match in _NO_FIGURES.finditer(text)]
    for figure in (*amounts(sentence), *sentence.fractions):
        mention, before = Mention(sentence, figure), text[max(0, figure.start - 30) : figure.start]
        age = (
            figure.value < 100
            and _AGE.search(mention.before[-30:])
            and not (mention.quantity.kind or mention.after.startswith("x"))
        )
        named = figure.text.isdigit() and (age or _NAMED.search(before))
        factor = figure.value in CONSTANTS and before.rstrip().endswith((*"×*÷/", " per"))
        if figure.value and not (named or factor or any(start <= figure.start < end for start, end in spans)):
            yield mention
