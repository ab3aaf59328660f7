"""The values that an uncertain input can take, and how likely each is."""

import math
import random
import unicodedata
from dataclasses import dataclass, replace
from functools import cache
from statistics import NormalDist

from decision_council.protocol.decision_model import Input

DRAWS = 2_000
Z_90 = NormalDist().inv_cdf(0.9)


@dataclass(frozen=True)
class Range:
    name: str
    low: float
    value: float
    high: float
    floor: float
    ceiling: float
    whole: bool

    @classmethod
    def of(cls, item: Input, whole: bool) -> "Range":
        assert item.low is not None and item.high is not None
        floor, ceiling = -math.inf, math.inf
        if item.low >= 0:
            floor = 1 if whole and item.low >= 1 else 0
        if item.high < 0:
            ceiling = -1 if whole and item.high <= -1 else 0
        if is_share(item) and item.low >= 0 and item.high <= 1:
            ceiling = 1
        if is_share(item) and -1 <= item.low < 0:
            floor = -1  # Nothing falls by more than all of it.
        return cls(item.name, item.low, item.value, item.high, floor, ceiling, whole)

    def at(self, z: float) -> float:
        """The value `z` standard deviations out. Each side of the median is half of a bell curve."""
        end, bound = (self.low, self.floor) if z < 0 else (self.high, self.ceiling)
        value = self.value + (end - self.value) * abs(z) / Z_90
        if abs(z) > Z_90 and math.isfinite(bound):
            # The tail bends towards its bound. Clipping would pile draws on zero, for models to divide by.
            room = end - bound
            value = bound + room * math.exp((value - end) / room) if room else bound
        return self.fit(value)

    def fit(self, value: float) -> float:
        value = min(max(value, self.floor), self.ceiling)
        return round(value) if self.whole else as_number(value)

    def draw(self, seed: int) -> list[float]:
        """Evenly spaced percentiles in an order of this input's own, which other inputs do not disturb."""
        values = [self.at(z) for z in percentiles()]
        random.Random(f"{seed} {self.name}").shuffle(values)
        return values

    def outwards(self, direction: int, beyond: bool) -> list[float]:
        """Possible values on one side, nearest first: finely to the end of the range, then far beyond it."""
        end = self.low if direction < 0 else self.high
        values = [self.value + (end - self.value) * step / 16 for step in range(1, 17)]
        if beyond:
            values += [end + direction * (self.high - self.low) * 2 ** (step / 2) for step in range(-8, 11)]
        return list(dict.fromkeys(self.fit(value) for value in values))


@cache
def percentiles() -> list[float]:
    return [NormalDist().inv_cdf((rank + 0.5) / DRAWS) for rank in range(DRAWS)]


def as_number(value: float) -> float:
    """An int where it is whole, since `range(12.0)` fails."""
    return int(value) if value == int(value) and abs(value) < 2**53 else value


def possible(item: Input) -> Range:
    """What a person may try for an input, whether or not it is uncertain."""
    known = [number for number in (item.low, item.value, item.high) if number is not None]
    item = item.with_changes(low=min(known), high=max(known))
    found = Range.of(item, is_count(item))
    # A count may be tried at none.
    return replace(found, floor=min(found.floor, 0), ceiling=max(found.ceiling, 0))


def is_share(item: Input) -> bool:
    return item.unit.lstrip().startswith("%")


def is_count(item: Input) -> bool:
    """Months or people, say. Drawn as 6.3, a month would never equal the month of a loop."""
    from babel.numbers import is_currency  # Its data is slow to load.

    if is_share(item) or any(number is None or number % 1 for number in (item.low, item.value, item.high)):
        return False
    unit = item.unit.strip()
    has_sign = any(unicodedata.category(letter) == "Sc" for letter in unit)
    return not has_sign and not (is_currency(unit[:3]) and not unit[3:4].isalpha())
