"""How often each option wins, which inputs matter, and where each flips the choice."""

import math
from collections.abc import Sequence
from contextlib import suppress
from statistics import quantiles

from decision_council.protocol.decision_model import Chance, Driver, Input, Model
from decision_council.workbench.program import Changes, Program, number
from decision_council.workbench.ranges import DRAWS, Range, is_count
from decision_council.workbench.sandbox import CodeError, OverLimit

DRIVERS = 3
HALVINGS = 40
BEYOND_SECONDS = 2.0

Flip = tuple[float, str]
"""An input's value, and the option that wins from there on."""


def leaders(model: Model, outcomes: Sequence[float]) -> list[int]:
    """The positions of the best options. A difference in the last digits of a float is a tie."""
    best = max(outcomes) if model.better == "higher" else min(outcomes)
    return [
        at for at, value in enumerate(outcomes) if math.isclose(value, best, rel_tol=1e-12, abs_tol=1e-12)
    ]


def lead(model: Model, outcomes: Sequence[float], winner: int) -> float:
    others = [value for at, value in enumerate(outcomes) if at != winner]
    ahead = outcomes[winner] - max(others) if model.better == "higher" else min(others) - outcomes[winner]
    return number(ahead, "The gap between the options")


def uncertain(program: Program) -> list[Range]:
    return [
        Range.of(item, whole=is_count(item) or needs_whole(program, item))
        for item in program.model.inputs
        if item.low != item.high
    ]


def needs_whole(program: Program, item: Input) -> bool:
    """Whether the code refuses a fraction for this input, as `range` does."""
    if item.value % 1:
        return False
    return "TypeError" in (program.fault({item.name: item.value + 1e-6}) or "")


def chances(program: Program, ranges: Sequence[Range], seed: int) -> list[Chance]:
    model = program.model
    columns = {each.name: each.draw(seed) for each in ranges}
    draws = all_outcomes(program, [{name: columns[name][at] for name in columns} for at in range(DRAWS)])
    wins = [0.0 for _ in model.outcomes]
    for outcomes in draws:
        best = leaders(model, outcomes)
        for at in best:
            wins[at] += 1 / len(best)
    found = []
    for at, outcome in enumerate(model.outcomes):
        tenths = quantiles([outcomes[at] for outcomes in draws], n=10)
        low, median, high = (number(tenths[rank], f"The spread of `{outcome.figure}`") for rank in (0, 4, 8))
        found.append(Chance(option=outcome.option, share=wins[at] / DRAWS, low=low, median=median, high=high))
    return found


def all_outcomes(program: Program, cases: Sequence[Changes]) -> list[list[float]]:
    """Odds from only the cases that ran would be biased, so one failure fails them all."""
    found = program.outcomes(cases)
    failed = [case for case, outcomes in zip(cases, found, strict=True) if outcomes is None]
    if failed:
        where = ", ".join(f"{name} = {value:.6g}" for name, value in failed[0].items())
        raise CodeError(
            f"The model fails in {len(failed):,} of {len(cases):,} tries, such as with {where}. "
            f"{program.fault(failed[0]) or 'It does not give the same result each time.'}"
        )
    return [outcomes for outcomes in found if outcomes is not None]


def drivers(program: Program, ranges: Sequence[Range], given: Sequence[float], winner: int) -> list[Driver]:
    model = program.model
    effects = []
    for each in ranges:
        ends = all_outcomes(program, [{each.name: each.fit(each.low)}, {each.name: each.fit(each.high)}])
        at_low, at_high, at_value = (lead(model, outcomes, winner) for outcomes in (*ends, given))
        effect = max(at_low, at_value, at_high) - min(at_low, at_value, at_high)
        # An input that moves every option alike leaves only rounding error.
        if effect > 1e-12 * max(abs(value) for outcomes in ends for value in outcomes):
            effects.append((effect, each, at_low, at_high))
    effects.sort(key=lambda entry: entry[0], reverse=True)
    strongest = effects[:DRIVERS]
    flips = {each.name: nearest_flip(program, each, winner, beyond=False) for _, each, _, _ in strongest}
    # Far outside the ranges a sound model may never end, as with a loan that is never paid off.
    with suppress(OverLimit), program.sandbox.deadline(BEYOND_SECONDS, "The search took too long."):
        for _, each, _, _ in strongest:
            flips[each.name] = nearest_flip(program, each, winner, beyond=True)
    found = []
    for _, each, at_low, at_high in strongest:
        at, to = flips[each.name] or (None, None)
        found.append(
            Driver(name=each.name, lead_at_low=at_low, lead_at_high=at_high, flips_at=at, flips_to=to)
        )
    return found


def nearest_flip(program: Program, each: Range, winner: int, beyond: bool) -> Flip | None:
    sides = [find_flip(program, each, each.outwards(direction, beyond), winner) for direction in (-1, 1)]
    return min(filter(None, sides), key=lambda flip: abs(flip[0] - each.value), default=None)


def find_flip(program: Program, each: Range, steps: Sequence[float], winner: int) -> Flip | None:
    """Walks outwards until another option is ahead, then halves the last step."""

    def rival(value: float) -> str | None:
        [outcomes] = program.outcomes([{each.name: value}])
        if outcomes is None:
            return None
        best = leaders(program.model, outcomes)
        return None if winner in best else program.model.outcomes[best[0]].option

    near = each.value
    for far in steps:
        if option := rival(far):
            break
        near = far
    else:
        return None
    for _ in range(HALVINGS):
        middle = each.fit((near + far) / 2)
        if middle in (near, far):
            break
        if other := rival(middle):
            far, option = middle, other
        else:
            near = middle
    # The last digits are noise from the search. Near zero, significant digits alone would keep them.
    digits = 8 - math.floor(math.log10(each.high - each.low))
    return round(far, digits) or 0.0, option
