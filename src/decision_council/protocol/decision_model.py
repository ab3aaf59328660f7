"""The chair's small program, and what running it showed. Journals store these, so add fields with defaults."""

from typing import Literal

from decision_council.protocol.base import Frozen

Origin = Literal["given", "source", "assumption", "proposal"]


class Input(Frozen):
    name: str
    """A variable of the code."""
    label: str = ""
    value: float
    low: float | None = None
    high: float | None = None
    """With `low`, the 10th and 90th percentiles of an uncertain input, whose median is `value`."""
    unit: str = ""
    """A currency or `%`, then any words such as a period. With `%`, 0.15 is 15%."""
    origin: Origin = "assumption"
    quote: str | None = None
    """For a given input, the asker's words."""


class Figure(Frozen):
    name: str
    """A variable that the code sets."""
    label: str = ""
    unit: str = ""
    value: float | None = None
    """None until the model has run."""


class Cell(Frozen):
    """Either words or a number."""

    text: str = ""
    value: float | None = None
    unit: str = ""


class Table(Frozen):
    name: str
    """A variable that the code sets to a list of rows. A cell is text, a number or a `(number, unit)` pair."""
    rows: list[list[Cell]] = []
    """The header first. Empty until the model has run."""


class Outcome(Frozen):
    """The figure by which one option is compared with the others."""

    option: str
    figure: str


class Chance(Frozen):
    option: str
    share: float
    """Of the draws in which this option came out ahead. A tie is shared."""
    low: float
    median: float
    high: float
    """With `low`, the 10th and 90th percentiles of its outcome."""


class Driver(Frozen):
    """An uncertain input, moved alone with the others at their values."""

    name: str
    lead_at_low: float
    lead_at_high: float
    """How far the winner is ahead of the best other option at each end of the range. Negative is behind."""
    flips_at: float | None = None
    """The nearest possible value at which another option wins."""
    flips_to: str | None = None


class Model(Frozen):
    inputs: list[Input] = []
    code: str = ""
    figures: list[Figure] = []
    tables: list[Table] = []
    outcomes: list[Outcome] = []
    better: Literal["higher", "lower"] = "higher"

    error: str | None = None
    """Why it did not run at the given values. It then has no results."""
    winner: str | None = None
    """At the given values. None with a tie, or with fewer than two outcomes."""
    draws: int = 0
    chances: list[Chance] = []
    """Empty when no input is uncertain, or when the draws failed."""
    draws_error: str | None = None
    """Why the draws give no odds, though the model ran at the given values."""
    drivers: list[Driver] = []
    """Those that matter most, first; three at most."""
