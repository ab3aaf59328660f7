"""When a written figure is a fair rounding of a number, and how to write a number back."""

import math
import re
from decimal import Decimal

from decision_council.protocol.figures import Figure

# Months, weeks and days in a year and the like, which nobody has to supply.
CONSTANTS = {0, 1, 4, 7, 12, 24, 30, 52, 60, 100, 365, 1000}

HEDGE = (
    r"(?:(?:just |only |a little |a bit |well )?(?:about|around|roughly|approximately"
    r"|approx\.|nearly|almost|some"
    r"|close to|under|over|above|below|more than|less than|at least|at most|up to|just|only) |[~≈] ?)"
)
_HEDGED = re.compile(rf"(?<![a-z]){HEDGE}[-−+]?$", re.IGNORECASE)


def hedge(text: str, figure: Figure) -> str:
    """The "about" or "under" that stands before a figure, if any."""
    found = _HEDGED.search(text, max(0, figure.start - 24), figure.start)
    return found[0].lower() if found else ""


def rounds_to(actual: float, claimed: float, step: float | None = None, hedged: str = "") -> bool:
    """Whether an honest writer could put `claimed`, whose last digit is worth `step`, for `actual`."""
    coarse = 10.0 ** int(Decimal(f"{claimed:.12g}").normalize().as_tuple().exponent) if claimed else 1
    step = step or min(coarse, 1)
    size, gap = abs(actual), abs(actual - claimed)
    # 50,000 may stand for 49,980, but 100 may not stand for 149.
    room = max(min(step / 2, size / 4), min(coarse / 2, size * 0.03), size * 0.001, 1e-9)
    if hedged:
        room = max(room, size * 0.02, min(coarse, size * 0.08))
    beyond = ("under|below|less|most|up to", "over|above|more|least")[size > abs(claimed)]
    if re.search(beyond, hedged):
        room = max(room, size * 0.15)
    # 11.6 months is fairly called 11, and 40.2 sales 41.
    whole = step == 1 and gap < 1 and gap < size * 0.07
    return whole or gap <= room * (1 + 1e-9)


def digits(value: float) -> str:
    """Its significant digits: 125 for 1,250 and for 0.125."""
    return f"{abs(value):.9e}".partition("e")[0].replace(".", "").rstrip("0")


def says(figure: Figure, actual: float, hedged: str = "") -> bool:
    """Whether a figure stands for `actual`, sign aside. A percentage stands for its fraction."""
    size = abs(actual) * (100 if figure.percent else 1)
    return math.isfinite(size) and any(
        abs(size - value) <= size / 3 + 1e-9 and rounds_to(size, value, figure.step, hedged)
        for value in figure.readings
    )


def show(value: float, unit: str | None = None) -> str:
    if value and not 1e-6 <= abs(value) < 1e15:
        number = f"{abs(value):.3g}"
    else:
        places = 1 if unit == "%" else 2
        if 0 < abs(value) < 1:
            places = 2 - math.floor(math.log10(abs(value)))
        number = f"{abs(value):,.{places}f}".rstrip("0").rstrip(".")
    sign, unit = "-" * (value < 0), (unit or "").strip()
    if unit.startswith(tuple("$€£¥₹")):
        return f"{sign}{unit[0]}{number}{unit[1:]}"
    return f"{sign}{number}{unit}" if unit[:1] in ("", "%") else f"{sign}{number} {unit}"


def show_like(figure: Figure, value: float) -> str:
    return show(value * 100, "%") if figure.percent else show(value, figure.currency)
