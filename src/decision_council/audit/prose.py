"""The verdict's own words, cut into sentences, and what the checks of them share."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from decision_council.audit.findings import Finding
from decision_council.audit.rounding import hedge, says, show_like
from decision_council.protocol.figures import Figure, read
from decision_council.protocol.replies import Verdict

MAX_PROSE = 30_000
MAX_SENTENCE = 1_000

_BREAK = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][\"”]))(?<!vs\.)(?<!approx\.)(?<!\.\.) (?=[^a-z\d])|\n")
_MARKUP = re.compile(r"`|(?<![\w)])\*\*(?=\S)|(?<=\S)\*\*(?![\w(])")

Checks = Iterator[Finding | None]
"""One item for each check that ran: None if it passed."""


@dataclass(frozen=True)
class Sentence:
    text: str
    figures: list[Figure]
    deciding: bool

    def between(self, left: Figure, right: Figure) -> str:
        return self.text[left.end : right.start].lower()

    def before(self, figure: Figure) -> str:
        return self.text[max(0, figure.start - 60) : figure.start].lower()

    def after(self, figure: Figure) -> str:
        return self.text[figure.end : figure.end + 60].lower()

    def says(self, figure: Figure, actual: float) -> bool:
        return says(figure, actual, hedge(self.text, figure))


@dataclass(frozen=True)
class Working:
    """A figure that its own sentence shows how to work out."""

    kind: Literal["arithmetic", "percentage", "unit"]
    sentence: Sentence
    figure: Figure
    how: str
    answers: tuple[float, ...]
    """The plain reading first, then any other that the words allow."""
    unit: str = ""

    @property
    def right(self) -> bool:
        return any(self.sentence.says(self.figure, answer) for answer in self.answers)

    @property
    def message(self) -> str:
        claimed = self.figure.text + self.sentence.text[self.figure.end :][: len(self.unit)]
        actual = show_like(self.figure, self.answers[0]) + self.unit
        return f"The verdict gives {claimed} for {self.how}, but that comes to {actual}."


def passages(verdict: Verdict) -> list[str]:
    """The two that decide, then the rest. Fixes and tripwires only propose words and targets."""
    texts = [
        verdict.bottom_line,
        verdict.recommendation,
        verdict.confidence_reason,
        verdict.first_step,
        verdict.overrule_reason,
        verdict.dissent,
        verdict.response,
        verdict.pre_mortem,
        *(view.point for view in verdict.agreements),
        *(text for clash in verdict.clashes for text in (clash.crux, *(side.point for side in clash.sides))),
        *(spot.point for spot in verdict.blind_spots),
        verdict.assessment,
    ]
    return [text or "" for text in texts]


def sentences(verdict: Verdict) -> list[Sentence]:
    found, room = [], MAX_PROSE
    for at, passage in enumerate(passages(verdict)):
        text = re.sub(r"[^\S\n]+", " ", _MARKUP.sub("", passage[:room]))
        room = max(0, room - len(passage))
        pieces = (piece for part in _BREAK.split(text) for piece in textwrap.wrap(part, MAX_SENTENCE))
        found += [Sentence(piece, read(piece), deciding=at < 2) for piece in pieces]
    return found


def brief(text: str, limit: int = 120) -> str:
    """A model's words, fit to stand inside one sentence of a finding."""
    text = " ".join(text[: limit * 2].split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
