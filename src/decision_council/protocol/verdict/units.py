"""An amount restated in another unit or period: 3 years (36 months), $49 a month ($588 a year)."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from decision_council.protocol.figures import Figure
from decision_council.protocol.verdict.prose import Sentence, Working
from decision_council.protocol.verdict.rounding import HEDGE


class Unit(NamedTuple):
    dimension: str
    size: float


_SIZES: dict[str, dict[str, float]] = {
    "time": {"ms|millisecond": 1 / 86.4e6, "second|sec": 1 / 86400, "minute|min": 1 / 1440, "hour|hr": 1 / 24}
    | {"day": 1, "week": 7, "month": 365 / 12, "quarter": 365 / 4, "year|yr": 365},
    "data": {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "pb": 1e15},
    "length": {"km|kilomet(?:er|re)": 1e3, "mile|mi": 1609.344, "met(?:er|re)": 1, "ft|feet|foot": 0.3048},
    "area": {
        "m²|m2|sqm|square met(?:er|re)": 1,
        "sq ?ft|square feet": 0.092903,
        "acre": 4046.86,
        "hectare": 1e4,
    },
    "mass": {"kg|kilo(?:gram)?": 1, "lb": 0.453592, "tonne": 1e3, "gram": 1e-3},
    "power": {"kw": 1, "mw": 1e3},
    "energy": {"kwh": 1, "mwh": 1e3, "gwh": 1e6},
}
_UNITS = [Unit(dimension, size) for dimension, sizes in _SIZES.items() for size in sizes.values()]
_NAMES = "|".join(f"({name})" for sizes in _SIZES.values() for name in sizes)
_UNIT = re.compile(rf"(?: more| extra| full| further)?[ -]?(?:{_NAMES})s?\b")
PERIOD = re.compile(
    r"(?: [a-z]+){0,2}?(?:(?: (?:a|per|each|every) | ?/ ?)(day|week|wk|month|mo|quarter|year|yr|annum)"
    r"| (?:in )?(daily|weekly|monthly|quarterly|yearly|annual(?:ly)?|mrr|arr|apr))\b"
)
# How many of a period make a year, by its first letter. Days and weeks may be working ones.
_A_YEAR = {"d": (365, 360, 260, 250), "w": (52, 50, 48), "m": (12,), "q": (4,), "y": (1,), "a": (1,)}
# The working hours in an hour, day, week, month and year, by their length in days.
_WORKING_HOURS = {1 / 24: (1,), 1: (8,), 7: (40,), 365 / 12: (160, 173), 365: (2080,)}
_RESTATES = re.compile(
    r"(?: ?\((?:or )?|,? (?:or|is|equals|means|comes to|adds up to|which is|that is|that's"
    rf"|i\.e\.) | ?[=≈] ?){HEDGE}?"
)
_SOMETHING_ELSE = re.compile(
    r" (?:if|when|with|without|for|after|at|more|less|extra|above|below|over|up ?front|paid|billed)\b"
)


def unit_of(after: str) -> tuple[Unit, int] | None:
    """The unit that these words open with, and where it ends."""
    found = _UNIT.match(after)
    return (_UNITS[found.lastindex - 1], found.end()) if found and found.lastindex else None


def measure(sentence: Sentence, figure: Figure) -> Unit | None:
    found = None if figure.currency or figure.percent else unit_of(sentence.after(figure))
    return found[0] if found else None


def a_year(period: str) -> tuple[int, ...]:
    return _A_YEAR[period[0]]


def _a_year(period: re.Match[str]) -> tuple[int, ...]:
    return a_year(period[1] or period[2])


def period_factors(sentence: Sentence, operands: list[Figure], result: Figure) -> list[float]:
    """What a sum may silently have been multiplied by, given the period of its result."""
    target = PERIOD.match(sentence.after(result))
    stated = [period for figure in operands if (period := PERIOD.match(sentence.after(figure)))]
    if not target:
        return []
    counts = [count for period in stated for count in _a_year(period)] or [12, 1]
    return [count / per for count in counts for per in _a_year(target)]


def workings(sentence: Sentence) -> Iterator[Working]:
    for old, new in pairwise(sentence.figures):
        alike = (old.currency, old.percent) == (new.currency, new.percent)
        part_of_a_sum = re.search(r"(?:[×*÷+/−]| [-–x]| of| at| plus| minus| less) ?$", sentence.before(old))
        part_of_a_sum = part_of_a_sum or re.match(
            r"(?: ?\S+){0,2}? (?:[×*÷+/−x]|plus|times) ", sentence.after(new)
        )
        if (
            alike
            and not part_of_a_sum
            and (working := _rate(sentence, old, new) or _amount(sentence, old, new))
        ):
            yield working


def _restated(sentence: Sentence, old: Figure, new: Figure, unit: re.Pattern[str]) -> list[re.Match[str]]:
    gap, rest = sentence.between(old, new), sentence.after(new)
    first, second = unit.match(gap), unit.match(rest)
    if first and second and _RESTATES.fullmatch(gap, first.end()):
        # A bare "or" offers a choice: six weeks or three months.
        choice = gap[first.end() :] == " or " or _SOMETHING_ELSE.match(rest, second.end())
        return [] if choice else [first, second]
    return []


def _rate(sentence: Sentence, old: Figure, new: Figure) -> Working | None:
    periods = _restated(sentence, old, new, PERIOD)
    if not periods or _a_year(periods[0]) == _a_year(periods[1]):
        return None
    # "$800 per washer each year" is shared out as well as restated.
    each = [re.findall(r"^ (?:per|an?|each) (\w+) \w+ ", period[0]) for period in periods]
    if measure(sentence, old) != measure(sentence, new) or each[0] != each[1]:
        return None
    factors = [a / b for a in _a_year(periods[0]) for b in _a_year(periods[1])]
    answers = [value * factor / (100 if old.percent else 1) for value in old.readings for factor in factors]
    if old.percent and old.value < 100:
        answers += [abs((1 + way * old.value / 100) ** factors[0] - 1) for way in (1, -1)]
    return Working("unit", sentence, new, f"{old.text}{periods[0][0]}", tuple(answers), periods[1][0])


def _amount(sentence: Sentence, old: Figure, new: Figure) -> Working | None:
    names = _restated(sentence, old, new, _UNIT)
    source, target = measure(sentence, old), measure(sentence, new)
    if not (names and source and target) or source.dimension != target.dimension or source == target:
        return None
    ratio = source.size / target.size
    ratios = [ratio]
    if source.dimension == "data":
        ratios += [ratio * 1.024**power for power in (1, 2, -1, -2)]
    if source.dimension == "time" and source.size in _WORKING_HOURS and target.size in _WORKING_HOURS:
        ratios += [a / b for a in _WORKING_HOURS[source.size] for b in _WORKING_HOURS[target.size]]
    how = f"{old.text}{names[0][0]}"
    return Working(
        "unit", sentence, new, how, tuple(v * r for r in ratios for v in old.readings), names[1][0]
    )
