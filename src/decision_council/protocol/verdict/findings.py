"""What the audit returns."""

from typing import Literal

from decision_council.protocol.base import Frozen, Level


class Finding(Frozen):
    kind: Literal["arithmetic", "percentage", "unit", "date", "figure", "agreement", "quotation", "claim"]
    message: str
    """One plain sentence that holds both what was claimed and what is so."""
    failed: bool
    """False for what could not be evaluated or traced."""
    deciding: bool
    """The figure or claim stands in the bottom line or the recommendation."""


class Point(Frozen):
    value: float
    chosen: float
    rival: float


class BreakEven(Frozen):
    name: str
    unit: str | None
    assumed: float
    flips_at: float | None
    """None when no value in the range searched flips the choice."""
    holds: Literal["under", "over", "always"]
    sentence: str
    curve: list[Point]
    """Both sides of the comparison across the range worth drawing. Empty where there are odds to draw."""
    display_scale: float = 1
    """Values are on the scale the chair declared. Times this, they read in `unit`: 100 for 0.15 with "%"."""


class Audit(Frozen):
    ready_to_act: bool
    findings: list[Finding]
    checks: int
    """How many checks ran."""
    confidence: Level
    cap_reasons: list[str]
    """Why `confidence` is below the chair's own level; empty when it is not."""
    break_evens: list[BreakEven]
