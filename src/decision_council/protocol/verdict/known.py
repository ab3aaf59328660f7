"""The figures that a set of texts holds, for asking whether one of the verdict's is among them."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from decision_council.protocol.figures import RANGE, Figure, held
from decision_council.protocol.verdict.prose import amounts, cut
from decision_council.protocol.verdict.quantity import written
from decision_council.protocol.verdict.rounding import rounds_to

SHORT = 6_000
MAX_READ = 30_000
_ROW = re.compile(r"[|\t]|[^\d\s][,;]\S|\d[,;][^\d\s]|^\S+$")


class Known:
    def __init__(self, texts: Iterable[str]) -> None:
        prose, room = [], MAX_READ
        # A table's cells carry no units, so they match any kind of figure. So does a text too long to read.
        self._documents = []
        for text in texts:
            if len(text) > min(SHORT, room):
                self._documents.append(text)
                continue
            room -= len(text)
            prose.append(text)
            self._documents += filter(_ROW.search, text.splitlines() if "\n" in text else ())
        self.sentences = [sentence for text in prose for sentence in cut(text)]
        self.figures = [figure for s in self.sentences for figure in s.figures if not figure.label]
        self.quantities = [
            written(sentence, figure._replace(readings=(reading,)))
            for sentence in self.sentences
            for figure in (*amounts(sentence), *sentence.fractions)
            for reading in figure.readings
        ]
        self._midpoints = [
            (low.value + high.value) / (200 if high.percent else 2)
            for sentence in self.sentences
            for low, high in pairwise(sentence.figures)
            if RANGE.fullmatch(sentence.text, low.end, high.start)
        ]

    @cached_property
    def _numbers(self) -> list[float]:
        """Left until needed, since most figures come from the question and attachments can be huge."""
        return sorted(set().union(*map(held, self._documents)))

    def _nearest(self, value: float) -> list[float]:
        at = bisect_left(self._numbers, value)
        return self._numbers[max(0, at - 1) : at + 1]

    def tabulates(self, figure: Figure) -> bool:
        return any(
            rounds_to(near, value, figure.step if value in figure.readings else figure.step / 100)
            for value in figure.values
            for near in self._nearest(value)
        )

    def has_value(self, value: float) -> bool:
        value = abs(value)
        stated = [v for figure in self.figures for v in figure.values] + self._midpoints
        return any(_same(v, value) for v in stated) or any(_same(v, value) for v in self._nearest(value))


def _same(known: float, value: float) -> bool:
    return abs(known - value) <= known * 0.03 and rounds_to(known, value)
