"""What each role returns. Fields stand in the order a model should think in: reasons before conclusions.

A field with a default is still required by the schema we send; the default only forgives a model that
leaves it out. The prompts say what each field is for, because many servers never show a model the schema.
"""

from typing import Annotated, Literal

from pydantic import Field

from decision_council.protocol.base import Frozen, Level

# Each call fills these in as enums: see schemas.py.
Option = Annotated[str, Field(json_schema_extra={"among": "options"})]
Seat = Annotated[str, Field(json_schema_extra={"among": "seats"})]
Letter = Annotated[str, Field(json_schema_extra={"among": "letters"})]
Percent = Annotated[int, Field(ge=0, le=100)]


class Fact(Frozen):
    fact: str
    source: str = "the asker"


class Clarification(Frozen):
    question: str
    assumption: str


class Span(Frozen):
    first_words: str
    last_words: str


class Pick(Frozen):
    seat: Seat
    focus: str | None = None


class Brief(Frozen):
    decision: str
    options: list[str]
    objectives: list[str] = []
    constraints: list[str] = []
    facts: list[Fact] = []
    stakes: str | None = None
    assumptions: list[str] = []
    kind: Literal["decision", "options", "content"] = "decision"
    trivial: bool = False
    pasted_content: Span | None = None
    research_questions: list[str] = []
    picks: list[Pick] = []
    clarifying_question: Clarification | None = None


class Evidence(Frozen):
    fact: str
    url: str
    quote: str | None = None
    date: str | None = None


class Research(Frozen):
    facts: list[Evidence]


class LineNote(Frozen):
    line: str
    problem: str


class Answer(Frozen):
    questions: list[str] = []
    argument: str
    line_notes: list[LineNote] = []
    position: str
    choice: Option
    rest_ranked: list[Option] = []
    confidence: Percent
    weakest_assumption: str | None = None
    would_change_mind: str | None = None


class Critique(Frozen):
    letter: Letter
    critique: str


class Review(Frozen):
    critiques: list[Critique] = []
    strongest: str | None = None
    blind_spot: str | None = None
    all_missed: str | None = None
    ranking: list[Letter]


class Rebuttal(Frozen):
    reason: str
    stance: Literal["hold", "update"]
    position: str
    choice: Option
    confidence: Percent


class Moderation(Frozen):
    consideration: str
    why_it_matters: str | None = None


class Input(Frozen):
    name: str
    value: float
    unit: str | None = None
    origin: Literal["brief", "source", "assumption"] = "assumption"


class Calculation(Frozen):
    """`expression` may use its own inputs, and the inputs and names of earlier calculations."""

    name: str = ""
    inputs: list[Input] = []
    expression: str
    result: float
    unit: str | None = None


class Comparison(Frozen):
    """The two calculations, by name, that decide between the verdict's option and its rival."""

    chosen: str
    rival: str
    better: Literal["higher", "lower"]


class View(Frozen):
    point: str
    seats: list[Seat]


class Clash(Frozen):
    sides: list[View]
    crux: str


class BlindSpot(Frozen):
    point: str
    origin: Literal["reviewers", "moderator", "advisor", "chair"]
    reviewers: int | None = None


class Quotation(Frozen):
    text: str
    seat: Seat | None = None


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
    # Not "reasoning": a vendor may take that name for a bid to extract hidden thinking, and refuse.
    assessment: str = ""
    calculations: list[Calculation] = []
    comparison: Comparison | None = None
    agreements: list[View] = []
    clashes: list[Clash] = []
    dissent: str | None = None
    blind_spots: list[BlindSpot] = []
    response: str | None = None
    """To the red team and fact-checks, or to the user's objection."""
    choice: Option
    runner_up: Option | None = None
    overrule_reason: str | None = None
    bottom_line: str
    recommendation: str
    fixes: list[Fix] = []
    first_step: str
    pre_mortem: str | None = None
    tripwires: list[Tripwire] = []
    professional: str | None = None
    quotations: list[Quotation] = []
    outside_facts: list[Claim] = []
    door: Literal["one-way", "two-way"] | None = None
    confidence_reason: str = ""
    confidence: Level


class RedTeam(Frozen):
    case_against: str
    shakiest_fact: str | None = None
    severity: Literal["fatal", "serious", "minor"]


class Check(Frozen):
    number: int
    finding: Literal["confirmed", "partly", "unverified", "false"]
    correction: str | None = None
    url: str | None = None
    quote: str | None = None


class FactCheck(Frozen):
    checks: list[Check]


class Triage(Frozen):
    restated: str
    offers: Literal["fact", "argument", "pressure"]


class Upholding(Frozen):
    response: str


class Mirror(Frozen):
    question: str


class Solo(Frozen):
    argument: str
    position: str
    choice: Option
