"""How far each assumption of the deciding comparison can move before the choice flips."""

import re
from collections.abc import Callable, Mapping
from typing import Literal

from decision_council.protocol.base import OTHER
from decision_council.protocol.replies import Input, Verdict
from decision_council.protocol.verdict.expression import Unworkable, key
from decision_council.protocol.verdict.findings import BreakEven, Point
from decision_council.protocol.verdict.rounding import show
from decision_council.protocol.verdict.sheet import Sheet, is_percent

MAX_BREAK_EVENS = 8
POINTS = 25

Sides = tuple[float, float]


def compare(verdict: Verdict, values: Mapping[str, float]) -> Sides | None:
    """The chosen side and its rival, with the named inputs set to `values`, on their declared scale."""
    sheet = Sheet(verdict)
    rows = compared(verdict, sheet)
    if rows is None:
        return None
    inputs = _by_name(sheet, rows)
    return sides(sheet, rows, {inputs[key(n)]: value for n, value in values.items() if key(n) in inputs})


def compared(verdict: Verdict, sheet: Sheet) -> tuple[int, int] | None:
    if verdict.comparison is None:
        return None
    chosen, rival = sheet.find(verdict.comparison.chosen), sheet.find(verdict.comparison.rival)
    return None if chosen is None or rival is None or chosen == rival else (chosen, rival)


def sides(sheet: Sheet, rows: tuple[int, int], changed: Mapping[Input, float]) -> Sides | None:
    results = sheet.work(changed)
    chosen, rival = results[rows[0]], results[rows[1]]
    return None if isinstance(chosen, Unworkable) or isinstance(rival, Unworkable) else (chosen, rival)


def wins(verdict: Verdict, pair: Sides) -> bool:
    """A tie goes to the chair."""
    lower = verdict.comparison is not None and verdict.comparison.better == "lower"
    lead = pair[1] - pair[0] if lower else pair[0] - pair[1]
    return lead >= -1e-12 * abs(pair[0])


def break_evens(verdict: Verdict, sheet: Sheet) -> list[BreakEven]:
    rows = compared(verdict, sheet)
    if rows is None or sides(sheet, rows, {}) is None:
        return []
    assumed = [item for item in _by_name(sheet, rows).values() if item.origin == "assumption"]
    return [
        _solve(verdict, sheet, rows, item) for item in assumed[:MAX_BREAK_EVENS] if abs(item.value) < 1e90
    ]


def _by_name(sheet: Sheet, rows: tuple[int, int]) -> dict[str, Input]:
    """Where two inputs share a name, it means the assumed one, and then the first."""
    inputs: dict[str, Input] = {}
    for item in sorted(sheet.inputs(sheet.behind(set(rows))), key=lambda i: i.origin != "assumption"):
        inputs.setdefault(key(item.name), item)
    return inputs


def _solve(verdict: Verdict, sheet: Sheet, rows: tuple[int, int], item: Input) -> BreakEven:
    scale = sheet.display_scale(item)
    unit = "%" if is_percent(item.unit) else item.unit

    def winning(value: float) -> bool | None:
        pair = sides(sheet, rows, {item: value})
        return None if pair is None else wins(verdict, pair)

    def shown(value: float) -> str:
        return show(value * scale, unit)

    low, high = _range(item, scale)
    now = winning(item.value)
    flips = [at for end in (low, high) if (at := _flip(winning, item.value, end)) is not None]
    flips.sort(key=lambda at: abs(at - item.value))
    option = "The recommended course" if verdict.choice == OTHER else f"“{verdict.choice}”"
    name = item.name.replace("_", " ")
    holds: Literal["under", "over", "always"] = "always"
    if flips:
        holds = "under" if (flips[0] > item.value) == now else "over"
        limit = f"{holds} {shown(flips[0])}"
        if now and len(flips) == 2:
            limit = f"between {shown(min(flips))} and {shown(max(flips))}"
        # A name that may be plural gets a wording with no verb to agree with it.
        condition = f"with {name}" if re.search(r"s\b", name) else f"while {name} stays"
        claim = f"wins {condition} {limit}" if now else f"wins only with {name} {limit}"
        reach = abs(flips[0] - item.value) * 0.6 or (high - low) / 20
        low, high = max(low, min(flips[0], item.value) - reach), min(high, max(flips[0], item.value) + reach)
    else:
        claim = (
            f"{'wins' if now else 'loses'} at every value of {name} tried from {shown(low)} to {shown(high)}"
        )
    grid = [low + (high - low) * n / (POINTS - 1) for n in range(POINTS)]
    return BreakEven(
        name=item.name,
        unit=item.unit,
        assumed=item.value,
        flips_at=flips[0] if flips else None,
        holds=holds,
        sentence=f"{option} {claim}; the council assumed {shown(item.value)}.",
        curve=[Point(value=v, chosen=p[0], rival=p[1]) for v in grid if (p := sides(sheet, rows, {item: v}))],
        display_scale=scale,
    )


def _range(item: Input, scale: float) -> tuple[float, float]:
    """A share stays between none and all; anything else keeps its sign and may grow tenfold."""
    whole = 100 / scale if is_percent(item.unit) else 1
    if 0 <= item.value < whole and (is_percent(item.unit) or not item.unit):
        return 0, whole
    far = item.value * 10 or 100
    return (0, far) if far > 0 else (far, -far)


def _flip(winning: Callable[[float], bool | None], start: float, end: float) -> float | None:
    """The first value on the way from `start` to `end` at which the winner changes."""
    now, near = winning(start), start
    # The last step stops just short, because a formula often divides by zero at the very end.
    for share in [(n / 24) ** 2 for n in range(1, 24)] + [1 - 1e-6]:
        far = start + (end - start) * share
        if winning(far) in (now, None):
            near = far
            continue
        for _ in range(30):
            middle = (near + far) / 2
            near, far = (middle, far) if winning(middle) == now else (near, middle)
        return far
    return None
