"""How often verdicts held, at each confidence level."""

from collections import Counter
from math import sqrt

from decision_council.engine import Engine
from decision_council.protocol.base import Frozen, Level
from decision_council.service.decisions.cards import decisions, last_reported

ENOUGH = 10
_LEVELS: tuple[Level, ...] = ("high", "medium", "low")
_Z = 1.96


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


def _interval(held: int, count: int) -> tuple[float, float]:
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
        interval=_interval(went["well"], count) if count else None,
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
    cards = [last_reported(verdicts) for verdicts in decisions(engine, owner)]
    went: dict[Level, Counter[str]] = {level: Counter() for level in _LEVELS}
    for card in cards:
        if card.confidence and card.outcome and card.outcome.followed and card.outcome.went:
            went[card.confidence][card.outcome.went] += 1
    levels = [_score(level, went[level]) for level in _LEVELS]
    ignored = sum(card.outcome is not None and not card.outcome.followed for card in cards)
    return TrackRecord(
        summary=_reading(levels),
        levels=levels,
        decisions=len(cards),
        not_followed=ignored,
        no_result=len(cards) - ignored - sum(score.counted for score in levels),
    )
