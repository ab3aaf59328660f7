"""The verdict as the reader saw it. Journals store these, so add fields with defaults and rename nothing."""

from typing import Literal

from decision_council.protocol.base import Frozen, Level

Ruling = Literal["kept", "covered", "untrue", "uncheckable", "minor"]


class CalculationInput(Frozen):
    name: str
    value: float
    unit: str | None = None
    origin: Literal["brief", "source", "assumption"] = "assumption"


class Calculation(Frozen):
    name: str = ""
    inputs: list[CalculationInput] = []
    expression: str
    result: float
    unit: str | None = None


class Comparison(Frozen):
    """The two calculations, by name, that decide between the verdict's option and its rival."""

    chosen: str
    rival: str
    better: Literal["higher", "lower"]


class Block(Frozen):
    """Prose, which may hold lists and `> ` quotations, or a table with its header first. Both may hold `**bold**`."""

    text: str = ""
    rows: list[list[str]] = []


class RuledFinding(Frozen):
    seat: str
    """An advisor's, or `moderator`."""
    claim: str
    evidence: str = ""
    changes: str = ""
    script: int | None = None
    """Which of that seat's scripts shows it, from 1."""
    ruling: Ruling | None
    """None where the chair did not rule on it."""


class View(Frozen):
    point: str
    seats: list[str]


class Clash(Frozen):
    sides: list[View]
    crux: str


class BlindSpot(Frozen):
    point: str
    origin: Literal["reviewers", "moderator", "advisor", "chair"]
    reviewers: int | None = None


class Quotation(Frozen):
    text: str
    seat: str | None = None


class Claim(Frozen):
    claim: str
    topic: str = ""
    key: bool = False


class Fix(Frozen):
    before: str
    after: str
    why: str


class Tripwire(Frozen):
    signal: str
    date: str
    action: str


class Verdict(Frozen):
    """The chair's words, with code's figures filled in."""

    choice: str
    runner_up: str | None = None
    bottom_line: str
    confidence: Level
    """The chair's own. The audit holds the capped one."""
    confidence_reason: str = ""
    door: Literal["one-way", "two-way"] | None = None
    response: str | None = None
    """To the red team and fact-checks, or to the user's objection or update."""
    advice_changed: bool | None = None
    """After a follow-up: whether the chair says that what to do has changed."""

    recommendation: str
    """`why` as plain text: all of the advice between the bottom line and the first step."""
    why: list[Block] = []
    against_model: str | None = None
    """Why the choice is not the option that the decision model puts first."""
    fixes: list[Fix] = []
    first_step: str
    pre_mortem: str | None = None
    tripwires: list[Tripwire] = []
    professional: str | None = None
    outside_facts: list[Claim] = []
    proposed: list[str] = []
    """Amounts that the chair typed as its own suggestions."""
    quotations: list[Quotation] = []
    calculations: list[Calculation] = []
    comparison: Comparison | None = None

    assessment: str = ""
    """For the record: what the straight answer gets wrong, and how the advisors' cases compare."""
    findings: list[RuledFinding] = []
    agreements: list[View] = []
    clashes: list[Clash] = []
    dissent: str | None = None
    blind_spots: list[BlindSpot] = []
    overrule_reason: str | None = None
