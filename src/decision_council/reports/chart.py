"""Lays out the break-even curves that the first release stored: two options against one assumption."""

import math
from itertools import pairwise
from typing import NamedTuple

from decision_council.protocol.language import Language, split_unit
from decision_council.protocol.verdict.findings import BreakEven

WIDTH, HEIGHT = 360, 232
LEFT, RIGHT, TOP, BOTTOM = 48, 352, 28, 186


class Mark(NamedTuple):
    at: float
    label: str
    anchor: str = "end"


class Chart(NamedTuple):
    chosen: str
    rival: str
    """Both are SVG point lists."""
    winning: list[tuple[float, float]]
    """The start and width of each stretch where the verdict's option wins."""
    levels: list[Mark]
    ends: list[Mark]
    assumed: Mark
    flip: Mark | None
    width: int = WIDTH
    height: int = HEIGHT
    left: int = LEFT
    right: int = RIGHT
    top: int = TOP
    bottom: int = BOTTOM


def _round_levels(low: float, high: float) -> list[float]:
    rough = (high - low) / 4
    step = next(s for n in (1, 2, 5, 10) if (s := n * 10.0 ** math.floor(math.log10(rough))) >= rough)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _short(value: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


def _amount(found: BreakEven, value: float) -> str:
    shown, unit = value * found.display_scale, found.unit or ""
    return Language().amount(shown / 100 if split_unit(unit)[0] == "%" else shown, unit)


def _winning(found: BreakEven, higher: bool) -> list[list[float]]:
    leads = [(p.value, (p.chosen - p.rival) * (1 if higher else -1)) for p in found.curve]
    stretches: list[list[float]] = []
    for (start, before), (end, after) in pairwise(leads):
        if before < 0 and after < 0:
            continue
        if before < 0 or after < 0:
            crossing = start + (end - start) * before / (before - after)
            if found.flips_at is not None and start <= found.flips_at <= end:
                crossing = found.flips_at
            start, end = (crossing, end) if before < 0 else (start, crossing)
        if stretches and stretches[-1][1] == start:
            stretches[-1][1] = end
        else:
            stretches.append([start, end])
    return stretches


def draw(found: BreakEven, better: str) -> Chart | None:
    """None when there is too little to draw."""
    amounts = [amount for point in found.curve for amount in (point.chosen, point.rival)]
    if len(found.curve) < 2 or not 1e-100 < max(amounts) - min(amounts) < 1e100:
        return None
    marked = [found.assumed, *([] if found.flips_at is None else [found.flips_at])]
    values = [*marked, *(point.value for point in found.curve)]
    low, high, levels = min(values), max(values), _round_levels(min(amounts), max(amounts))
    if low == high or levels[0] == levels[-1]:
        return None

    def x(value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (value - low) / (high - low), 1)

    def y(amount: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (amount - levels[0]) / (levels[-1] - levels[0]), 1)

    def mark(value: float, lead: str = "") -> Mark:
        anchor = "start" if x(value) < LEFT + 30 else "end" if x(value) > RIGHT - 70 else "middle"
        return Mark(x(value), lead + _amount(found, value), anchor)

    return Chart(
        chosen=" ".join(f"{x(point.value)},{y(point.chosen)}" for point in found.curve),
        rival=" ".join(f"{x(point.value)},{y(point.rival)}" for point in found.curve),
        winning=[
            (x(start), round(x(end) - x(start), 1)) for start, end in _winning(found, better == "higher")
        ],
        levels=[Mark(y(level), _short(level)) for level in levels],
        ends=[mark(low), mark(high)],
        assumed=mark(found.assumed, "Assumed "),
        flip=None if found.flips_at is None else mark(found.flips_at, "Flips at "),
    )
