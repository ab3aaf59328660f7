"""What each role returns. Fields stand in the order a model should think in: reasons before conclusions.

A field with a default is still required by the schema we send; the default only forgives a model that
leaves it out. The prompts say what each field is for, because many servers never show a model the schema.
"""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from decision_council.protocol.base import Frozen, Level
from decision_council.protocol.lenses import seat_id

# Each call fills these in as enums: see schemas.py.
Option = Annotated[str, Field(json_schema_extra={"among": "options"})]
Seat = Annotated[str, Field(json_schema_extra={"among": "seats"})]
Letter = Annotated[str, Field(json_schema_extra={"among": "letters"})]
# Vendors limit a schema's size, and the chair's is the largest, so there a blank stands for null.
Blank = Annotated[str, BeforeValidator(lambda text: text or "")]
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
    asks: list[str] = []
    objectives: list[str] = []
    constraints: list[str] = []
    facts: list[Fact] = []
    stakes: str | None = None
    assumptions: list[str] = []
    kind: Literal["decision", "options", "content"] = "decision"
    language: str = ""
    figures_matter: bool = False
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


class Reading(Frozen):
    description: str
    transcription: str = ""


class Script(Frozen):
    purpose: str = ""
    code: str


class Scripts(Frozen):
    scripts: list[Script]
    look_again: bool = False


class Straight(Frozen):
    advice: str
    choice: Option


class Finding(Frozen):
    claim: str
    evidence: str = ""
    changes: str = ""
    script: int | None = None


class LineNote(Frozen):
    line: str
    problem: str


class Answer(Frozen):
    questions: list[str] = []
    argument: str
    findings: list[Finding] = []
    line_notes: list[LineNote] = []
    best_other_case: str | None = None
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
    verification: str | None = None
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
    findings: list[Finding] = []
    consideration: str
    why_it_matters: str | None = None


class Input(Frozen):
    name: str
    label: str = ""
    value: float
    low: float | None = None
    high: float | None = None
    unit: str = ""
    origin: Literal["given", "source", "assumption", "proposal"] = "assumption"
    quote: str = ""


class Figure(Frozen):
    name: str
    label: str = ""
    unit: str = ""


class Outcome(Frozen):
    option: Option
    figure: str


class Program(Frozen):
    inputs: list[Input] = []
    code: str
    figures: list[Figure] = []
    tables: list[str] = []
    outcomes: list[Outcome] = []
    better: Literal["higher", "lower"] = "higher"


class Plan(Frozen):
    plan: str = ""


class PlannedProgram(Program, Plan):
    """The plan's field comes first."""


class Ruling(Frozen):
    finding: int
    ruling: Literal["kept", "covered", "untrue", "uncheckable", "minor"]


class View(Frozen):
    point: str
    seats: list[Annotated[str, AfterValidator(seat_id)]]


class Clash(Frozen):
    sides: list[View]
    crux: str


class BlindSpot(Frozen):
    point: str
    origin: Literal["reviewers", "moderator", "advisor", "chair"]
    reviewers: int | None = None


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


class Account(Frozen):
    """Of the panel. The chair gives it once, with its first draft."""

    # Not "reasoning": a vendor may take that name for a bid to extract hidden thinking, and refuse.
    assessment: str = ""
    rulings: list[Ruling] = []
    agreements: list[View] = []
    clashes: list[Clash] = []
    blind_spots: list[BlindSpot] = []


class Advice(Frozen):
    """Its text may cite the decision model as `{name}`."""

    amended_model: Program | None = None
    response: Blank = ""
    advice_changed: bool = False
    language: str = ""
    choice: Option
    runner_up: Blank = ""
    overrule_reason: str | None = None
    dissent: Blank = ""
    bottom_line: str
    recommendation: str
    first_step: str
    against_model: str | None = None
    fixes: list[Fix] = []
    tripwires: list[Tripwire] = []
    pre_mortem: Blank = ""
    proposed: list[str] = []
    quoted: list[str] = []
    outside_facts: list[Claim] = []
    door: Literal["one-way", "two-way"] | None = None
    confidence_reason: str = ""
    confidence: Level


class Draft(Advice, Account):
    """The account's fields come first."""


class Slip(Frozen):
    words: str
    wrong: str


class Trace(Frozen):
    figure: str
    source: str


class Proof(Frozen):
    workings: str = ""
    traced: list[Trace] = []
    slips: list[Slip]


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
