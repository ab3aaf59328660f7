"""How often verdicts held, at each confidence level."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt

from decision_council.engine import Engine
from decision_council.engine.journal.summary import Summary, current, outcome
from decision_council.protocol.base import Frozen, Level
from decision_council.service.decisions.outcomes import RESULTS

ENOUGH = 10
_LEVELS: tuple[Level, ...] = ("high", "medium", "low")
_Z = 1.96
GROUPS = (*(f"{level}-{went}" for level in _LEVELS for went in RESULTS), "not-followed", "no-result")
"""One for each count of the track record."""


class Score(Frozen):
    """Only verdicts that were followed and whose result is known. One held if things went well."""

    confidence: Level
    counted: int
    well: int
    mixed: int
    badly: int
    rate: float | None
    interval: tuple[float, float] | None
    """95%, by Wilson's method."""
    enough: bool


class TrackRecord(Frozen):
    summary: str
    levels: list[Score]
    decisions: int
    not_followed: int
    no_result: int


def group(cards: Sequence[Summary]) -> str | None:
    """Where the track record counts a decision: by the confidence of the verdict that was followed."""
    standing, reported = current(cards), outcome(cards)
    if not standing:
        return None
    if reported and not reported.followed:
        return "not-followed"
    if not (reported and reported.went):
        return "no-result"
    followed = next((card for card in cards if card.run == reported.run and card.confidence), standing)
    return f"{followed.confidence}-{reported.went}"


def wilson(held: int, count: int) -> tuple[float, float]:
    middle, spread = held + _Z**2 / 2, _Z * sqrt(held * (count - held) / count + _Z**2 / 4)
    low, high = ((middle + side) / (count + _Z**2) for side in (-spread, spread))
    return round(max(0.0, low), 3), round(min(1.0, high), 3)


def _score(level: Level, went: Counter[str]) -> Score:
    count = went.total()
    return Score(
        confidence=level,
        counted=count,
        well=went["well"],
        mixed=went["mixed"],
        badly=went["badly"],
        rate=round(went["well"] / count, 3) if count else None,
        interval=wilson(went["well"], count) if count else None,
        enough=count >= ENOUGH,
    )


def _reading(levels: list[Score]) -> str:
    if not (count := sum(score.counted for score in levels)):
        return "Too few to tell: no verdict that you followed has a known result yet."
    said = f"Of the verdicts that you followed, {sum(score.well for score in levels)} of {count} went well."
    told = [(score.confidence, score.interval) for score in levels if score.enough and score.interval]
    if len(told) < 2:
        return f"{said} Too few to tell whether confidence means anything: that takes {ENOUGH} at each of two levels."
    (surer, above), (unsure, below) = told[0], told[-1]
    if above[0] > below[1] or above[1] < below[0]:
        way = "more" if above[0] > below[1] else "less"
        return f"{said} Those given with {surer} confidence held {way} often than those with {unsure}."
    return (
        f"{said} The intervals for {surer} and {unsure} confidence overlap, so neither is shown to do better."
    )


def track_record(engine: Engine, owner: str | None = None) -> TrackRecord:
    every = [cards for cards in engine.journal.decisions(owner=owner) if current(cards)]
    counts = Counter(map(group, every))
    levels = [
        _score(level, Counter({went: counts[f"{level}-{went}"] for went in RESULTS})) for level in _LEVELS
    ]
    return TrackRecord(
        summary=_reading(levels),
        levels=levels,
        decisions=len(every),
        not_followed=counts["not-followed"],
        no_result=counts["no-result"],
    )
