"""The verdict's own words, cut into sentences, and what the checks of them share."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from decision_council.protocol.figures import WORDS, Figure, read
from decision_council.protocol.replies import Verdict
from decision_council.protocol.verdict.findings import Finding
from decision_council.protocol.verdict.grammar import stems
from decision_council.protocol.verdict.rounding import hedge, says, show_like

MAX_PROSE = 30_000
MAX_FIGURES = 80
MAX_SENTENCE = 1_000

_BREAK = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][\"”]))(?<!vs\.)(?<!approx\.)(?<!\.\.) (?=[^a-z\d])|\n")
_MARKUP = re.compile(r"`|(?<![\w)])\*\*(?=\S)|(?<=\S)\*\*(?![\w(])")
_PARTS = {"a": 1, "half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_FRACTION = re.compile(
    r"\b(?:(a|one|two|three|four)[ -]|(?=half))(half|third|quarter|fifth|tenth)s?(?= (?:of|the|your)\b)"
    r"|\b([1-9]|one|two|three|four|seven|eight|nine) in ([2-9]|10|20|three|four|five|six|eight|ten)\b"
    r"(?![-–.,]?\d|[ -](?:hour|day|week|month|year))"
)

# Spelled out, because the calendar module follows the machine's locale.
MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August", "September"]
MONTHS += ["October", "November", "December"]
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:{'|'.join(month[:3] for month in MONTHS)}|Sept)\.?)(?![a-z])"
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d%a-z]|[.,]\d)"
DATE = re.compile(
    rf"\b(?:(?P<weekday>{'|'.join(WEEKDAYS)}),? (?:the |\()?)?(?<![$€£.,])(?:"
    rf"(?P<iso>\d{{4}}-\d\d-\d\d)(?!\d)"
    rf"|(?P<named>{_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? (?P<year>(?:19|20)\d\d)\b)?)"
    rf"(?: \((?:a )?(?P<weekday_after>{'|'.join(WEEKDAYS)})\))?"
)

Checks = Iterator[Finding | None]
"""One item for each check that ran: None if it passed."""


@dataclass(frozen=True)
class Sentence:
    text: str
    figures: list[Figure]
    deciding: bool

    @cached_property
    def topic(self) -> frozenset[str]:
        return stems(self.text)

    @cached_property
    def fractions(self) -> list[Figure]:
        """A third, or one in three, as the loose percentage that it is."""
        found = []
        for m in _FRACTION.finditer(self.text.lower()):
            part, whole = (
                _PARTS.get(w) or WORDS.get(w) or int(w) for w in (m[1] or m[3] or "a", m[2] or m[4])
            )
            found += [Figure(m[0], *m.span(), (100 * part / whole,), 10, True, "", True, False)] * (
                part < whole
            )
        return found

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
    sure: bool = True

    @property
    def right(self) -> bool:
        return any(self.sentence.says(self.figure, answer) for answer in self.answers)

    @property
    def message(self) -> str:
        unit = self.sentence.text[self.figure.end :][: len(self.unit)]
        actual = show_like(self.figure, self.answers[0])
        return f"The verdict gives {self.figure.text}{unit} for {self.how}, but that comes to {actual}{unit}."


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
        found += cut(passage[:room], deciding=at < 2)
        room = max(0, room - len(passage))
    return found


def cut(text: str, deciding: bool = False) -> list[Sentence]:
    text = re.sub(r"[^\S\n]+", " ", _MARKUP.sub("", text))
    pieces = (piece for part in _BREAK.split(text) for piece in textwrap.wrap(part, MAX_SENTENCE))
    return [Sentence(piece, read(piece), deciding) for piece in pieces]


def amounts(sentence: Sentence) -> list[Figure]:
    """Its figures, less list numbers, years and the days of dates."""
    dated = {at for date in DATE.finditer(sentence.text) for at in range(*date.span())}
    figures = (figure for figure in sentence.figures if not figure.label and figure.start not in dated)
    return [figure for figure in figures if not re.fullmatch(r"(?:19|20)\d\d", figure.text)]


def brief(text: str, limit: int = 120) -> str:
    """A model's words, fit to stand inside one sentence of a finding."""
    text = " ".join(text[: limit * 2].split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
