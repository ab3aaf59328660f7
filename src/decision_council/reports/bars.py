"""Lays out the decision model's two drawings: the options' spreads, and the inputs by their effect."""

import math
from collections.abc import Callable
from typing import NamedTuple

from decision_council.engine.result import Result
from decision_council.reports import words, working

_MARGIN = 1.0


class Bar(NamedTuple):
    """Places are percentages of the drawing's width."""

    label: str
    note: str
    """What the bar shows, in words, so that nothing is told by the picture alone."""
    start: float
    end: float
    middle: float | None = None
    marked: bool = False


class Drawing(NamedTuple):
    bars: list[Bar]
    zero: float | None


def _scale(values: list[float]) -> Callable[[float], float] | None:
    low, high = min(values), max(values)
    if not 0 < high - low < math.inf:
        return None
    return lambda value: round(_MARGIN + (100 - 2 * _MARGIN) * ((value - low) / (high - low)), 2)


def spreads(result: Result) -> Drawing | None:
    model = result.model
    if not model or not model.chances:
        return None
    ends = [end for chance in model.chances for end in (chance.low, chance.high)]
    if not (place := _scale(ends)):
        return None
    lang, unit = words.language(result), working.outcome_unit(model)
    labels = {figure.name: figure.label for figure in model.figures}
    measures = {outcome.option: labels.get(outcome.figure) for outcome in model.outcomes}
    bars = []
    for chance in sorted(model.chances, key=lambda chance: -chance.share):
        amounts = lang.amount(chance.median, unit)
        if chance.low != chance.high:
            amounts += f" ({working.spread(result, chance.low, chance.high, unit)})"
        if measure := measures.get(chance.option):
            amounts = f"{measure}: {amounts}"
        note = lang.say("{amounts} · ahead {often}", amounts=amounts, often=working.tries(result, chance))
        chosen = bool(result.verdict and result.verdict.choice == chance.option)
        label = words.option(result, chance.option)
        bars.append(Bar(label, note, place(chance.low), place(chance.high), place(chance.median), chosen))
    return Drawing(bars, place(0) if min(ends) < 0 < max(ends) else None)


def effects(result: Result) -> Drawing | None:
    model = result.model
    if not model or not model.winner or not model.drivers:
        return None
    leads = [lead for driver in model.drivers for lead in (driver.lead_at_low, driver.lead_at_high)]
    if not (place := _scale([0, *leads])):
        return None
    lang, unit = words.language(result), working.outcome_unit(model)
    inputs = {each.name: each for each in model.inputs}
    bars = []
    for driver in model.drivers:
        moved = inputs[driver.name]
        if moved.low is None or moved.high is None:
            continue
        note = lang.say(
            "At {low} the lead is {lead_at_low}; at {high} it is {lead_at_high}",
            low=lang.amount(moved.low, moved.unit),
            high=lang.amount(moved.high, moved.unit),
            lead_at_low=lang.amount(driver.lead_at_low, unit),
            lead_at_high=lang.amount(driver.lead_at_high, unit),
        )
        start, end = sorted([place(driver.lead_at_low), place(driver.lead_at_high)])
        bars.append(Bar(working.label(moved), note, start, end, marked=True))
    return Drawing(bars, place(0)) if bars else None
