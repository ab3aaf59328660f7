"""The result: one object for the CLI's JSON, the library, HTTP and MCP. Keys may be added, never removed."""

from datetime import datetime
from typing import Literal

from decision_council.protocol import replies
from decision_council.protocol.base import (
    Capture,
    Computation,
    Depth,
    Frozen,
    Isolation,
    LeftOut,
    Level,
    Status,
)
from decision_council.protocol.claims import CheckedFact
from decision_council.protocol.decision_model import Model
from decision_council.protocol.events import Outcome, Pass, Stressed
from decision_council.protocol.scoreboard import Agreement
from decision_council.protocol.verdict import stored
from decision_council.protocol.verdict.findings import Audit


class Provenance(Frozen):
    call: str
    model: str | None
    capture: Capture
    isolation: Isolation


class Finding(Frozen):
    claim: str
    evidence: str
    changes: str
    script: int | None
    """Which of its seat's `work` shows it, from 1."""


class AddedFinding(Finding):
    """One that the chair kept."""

    seat: str
    name: str


class LineNote(Frozen):
    line: str
    problem: str


class Rebuttal(Frozen):
    reason: str
    stance: Literal["hold", "update"]
    position: str
    choice: str
    confidence: int


class Answer(Provenance):
    """An advisor's first answer, as written."""

    questions: list[str]
    argument: str
    findings: list[Finding] = []
    best_other_case: str | None = None
    line_notes: list[LineNote]
    position: str
    choice: str
    rest_ranked: list[str]
    confidence: int
    weakest_assumption: str | None
    would_change_mind: str | None
    work: list[Computation] = []
    seat: str
    name: str
    letter: str
    removed: list[str]
    """Self-identification that reviewers did not see."""
    rebuttal: Rebuttal | None


class StraightAnswer(Provenance):
    """What the chair's model advised alone."""

    advice: str
    choice: str
    work: list[Computation]


class Critique(Frozen):
    letter: str
    critique: str


class Moderation(Frozen):
    consideration: str
    why_it_matters: str | None
    findings: list[Finding] = []
    """What the straight answer gets wrong or misses."""


class RedTeam(Frozen):
    case_against: str
    shakiest_fact: str | None
    severity: Literal["fatal", "serious", "minor"]


class Review(Provenance):
    """`order`, `ranking` and `left_out` use the answers' own letters, whichever the reviewer saw."""

    order: list[str]
    ranking: list[str]
    left_out: list[str]
    """The reviewer's own seat, whose rank is not counted."""
    letters: dict[str, str]
    """Letter to seat as this reviewer saw them, and so as its texts and `critiques` use them."""
    critiques: list[Critique]
    strongest: str | None
    blind_spot: str | None
    all_missed: str | None
    verified: str | None = None
    """The letter of the answer whose scripts and findings this reviewer went through."""
    verification: str | None = None


class Score(Frozen):
    seat: str
    letter: str
    mean_rank: float
    place: int
    """Tied seats share a place."""


class Verdict(stored.Verdict):
    """The chair's words, unedited. Only `confidence` is the audit's: the chair's own level, capped."""

    chair_confidence: Level


class FollowUp(Frozen):
    parent: str
    kind: Literal["dig", "disagree", "update", "stress"]
    text: str
    changed: bool | None
    """Whether an objection changed the choice. None for other kinds, and until the chair has ruled."""
    earlier_bottom_line: str


class CallState(Frozen):
    id: str
    role: str
    seat: str | None
    label: str
    state: Literal["open", "returned", "failed"]
    model: str | None
    seconds: float | None
    error: str | None
    """Why it failed or, while it is open, why its last attempt did."""
    computing: list[str] = []
    """What each of its scripts is for."""


class Source(Frozen):
    name: str
    kind: Literal["attachment", "workspace"]
    characters: int
    note: str | None


class Totals(Frozen):
    """None means unknown. Calls reused from a parent run are not counted."""

    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


class Result(Frozen):
    run: str
    status: Status
    created: datetime
    question: str
    depth: Depth
    seed: int
    language: str = "en"
    """The asker's, as a tag such as `de` or `pt-BR`."""
    brief: replies.Brief | None
    blocker: str | None
    waiting_for: Literal["question", "brief", "replies"] | None
    clarifying_question: str | None
    """Set while the run waits for its answer."""
    follow_up: FollowUp | None
    verdict: Verdict | None
    audit: Audit | None
    model: Model | None
    straight_answer: StraightAnswer | None = None
    added: list[AddedFinding] = []
    """What the council added to one answer."""
    chair_stand_in: str | None = None
    """Says so if the planned chair failed and another model ruled."""
    superseded_by: str | None = None
    """The run that holds this decision's current verdict, if this one no longer does."""
    digs: list[str] = []
    """Runs that asked a narrower question about this decision."""
    drew_on: list[str] = []
    """Runs of past decisions whose verdicts the framer was given."""
    answers: list[Answer]
    reviews: list[Review]
    scoreboard: list[Score]
    agreement: Agreement | None
    moderator: Moderation | None
    red_team: RedTeam | None
    evidence: list[CheckedFact]
    claims: list[CheckedFact]
    """The outside facts of the draft and the verdict, each with its standing."""
    gaps: list[str]
    """What is missing."""
    notes: list[str]
    """What limits the trust that even a complete run deserves."""
    passes: dict[str, Pass]
    sources: list[Source]
    left_out: list[LeftOut]
    calls: list[CallState]
    stress: Stressed | None
    outcome: Outcome | None
    files: list[str]
    usage: Totals
