"""The figures that a set of texts holds, for asking whether one of the verdict's is among them."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from decision_council.audit.rounding import rounds_to, says
from decision_council.protocol.figures import RANGE, Figure, held, read

SHORT = 6_000


class Known:
    def __init__(self, texts: Iterable[str]) -> None:
        texts = list(texts)
        short = {text: [f for f in read(text) if not f.label] for text in texts if len(text) <= SHORT}
        self.figures = [figure for figures in short.values() for figure in figures]
        self._midpoints = [
            (low.value + high.value) / (200 if high.percent else 2)
            for text, figures in short.items()
            for low, high in pairwise(figures)
            if RANGE.fullmatch(text, low.end, high.start)
        ]
        # A table's cells carry no signs, so its numbers match any kind of figure.
        self._documents = [text for text in texts if len(text) > SHORT or text.count("\n") > 1]

    @cached_property
    def _numbers(self) -> list[float]:
        """Left until needed, since most figures come from the question and attachments can be huge."""
        return sorted(set().union(*map(held, self._documents)))

    def _nearest(self, value: float) -> list[float]:
        at = bisect_left(self._numbers, value)
        return self._numbers[max(0, at - 1) : at + 1]

    def has_figure(self, figure: Figure, hedged: str = "") -> bool:
        for known in self.figures:
            # 7% is not seven people, but 15% is 0.15.
            comparable = known.percent == figure.percent or (known if figure.percent else figure).value < 1
            scale = 100 if known.percent else 1
            if comparable and any(says(figure, value / scale, hedged) for value in known.readings):
                return True
        step = figure.step
        return any(
            rounds_to(near, value, step if value in figure.readings else step / 100)
            for value in figure.values
            for near in self._nearest(value)
        )

    def has_value(self, value: float) -> bool:
        value = abs(value)
        stated = [v for figure in self.figures for v in figure.values] + self._midpoints
        return any(_same(v, value) for v in stated) or any(_same(v, value) for v in self._nearest(value))


def _same(known: float, value: float) -> bool:
    return abs(known - value) <= known * 0.03 and rounds_to(known, value)
