"""Working that a chair may do in its head, and whether it can explain a figure or would fit any."""

import math
from collections.abc import Iterator
from itertools import groupby, permutations, product

from decision_council.protocol.verdict import grammar
from decision_council.protocol.verdict.mention import Mention
from decision_council.protocol.verdict.quantity import ONCE, Quantity
from decision_council.protocol.verdict.rounding import digits, hedge, says

MAX_OPERANDS = 24


def one_step(operands: list[Quantity]) -> list[Quantity]:
    operands = list({(q.value, q.kind): q for q in operands}.values())[:MAX_OPERANDS]
    made = [q for a, b in permutations(operands, 2) for q in _combine(a, b)]
    for a in operands:
        if a.kind == "share":
            made.append(a._replace(value=1 - a.value))
        elif a.kind == "money" and not a.per:
            made += [a._replace(value=a.value / 12, per=(12,)), a._replace(value=a.value * 12, per=(1,))]
    return made


def side_by_side(operands: list[Quantity]) -> list[Quantity]:
    """One step between figures that were given in one sentence."""
    return [
        q for _, group in groupby(operands[: 2 * MAX_OPERANDS], lambda q: q.topic) for q in one_step([*group])
    ]


def two_steps(operands: list[Quantity]) -> list[Quantity]:
    return [
        q
        for a, b in product(one_step(operands[:5]), operands[:5])
        for q in (*_combine(a, b), *_combine(b, a))
    ]


def luck(made: list[Quantity], mention: Mention) -> float:
    """How many of these would fit such a figure by chance alone. Infinite if none fits this one."""
    target, figure = mention.quantity, mention.figure
    # From 400 to 300 is 25% less and never 33% less.
    wrong_way = {"less": "more", "more": "less"}.get(grammar.way(mention.before, mention.after) or "")
    sizes = (abs(value) for q in made if q.text != wrong_way for value in q.written_as(target)[:1])
    values = {float(f"{size:.6g}") for size in sizes if target.value / 2 < size < target.value * 2}
    # With no "about", a figure must fit to its last digit.
    room = target.value * 10.0 ** (1 - len(digits(target.value)))
    # An "about" widens the target, but is not held against a figure that fits without it.
    for hedged in ("", hedge(mention.sentence.text, figure)):
        if any(
            says(figure, value, hedged) and (hedged or abs(value - target.value) < room) for value in values
        ):
            width = sum(says(figure, target.value * (1 + n / 200), hedged) for n in range(-30, 31) if n) / 200
            return len(values) * max(width, 0.002) / math.log(4)
    return math.inf


def _combine(a: Quantity, b: Quantity) -> Iterator[Quantity]:
    x, y = a.value, b.value
    if not (x and y):
        return

    def made(value: float, per: tuple[float, ...] = a.per) -> Quantity:
        return Quantity(value, a.kind, a.currency, a.size, per)

    for same in filter(None, b.written_as(a)[:1]):
        yield from (made(x + same), made(x - same), Quantity(x / same, "count"), Quantity(x / same, "share"))
        yield Quantity(x / same - 1, "share", text="more" if x > same else "less")
    # An amount over a rate is a time.
    if a.like(b) and b.per not in ((), ONCE) and a.per != b.per:
        yield Quantity(x / y, "time", size=365 / b.per[0])
    if b.kind == "share":
        yield from map(made, (x * y, x * (1 - y), x * (1 + y), x / y))
    elif b.kind == "time" and a.kind != "time":
        periods = b.size * a.per[0] / 365 if a.per and not b.per else 1
        yield made(x * y * (round(periods) if periods > 0.9 else periods), b.per)
        yield made(x / y, (365 / b.size,))
    elif b.kind != "money" and a.kind != "share":
        yield from (made(x * y, b.per or a.per), made(x / y, () if b.per else a.per))
    elif a.kind == b.kind == "money":
        # A budget over a price is so many hours, or tonnes, or anything.
        yield Quantity(x / y, "time", size=1 / 24) if b.per[:1] == (2080,) else Quantity(x / y)
