"""The result: one object for the CLI's JSON, the library, HTTP and MCP. Keys may be added, never removed."""

from datetime import datetime
from typing import Literal

from decision_council.protocol import replies
from decision_council.protocol.base import Capture, Depth, Frozen, Isolation, LeftOut, Level, Status
from decision_council.protocol.claims import CheckedFact
from decision_council.protocol.events import Outcome, Pass, Stressed
from decision_council.protocol.scoreboard import Agreement
from decision_council.protocol.verdict.findings import Audit


class Provenance(Frozen):
    call: str
    model: str | None
    capture: Capture
    isolation: Isolation


class Answer(replies.Answer, Provenance):
    """An advisor's first answer, as written."""

    seat: str
    name: str
    letter: str
    removed: list[str]
    """Self-identification that reviewers did not see."""
    rebuttal: replies.Rebuttal | None


class Review(Provenance):
    """`order`, `ranking` and `left_out` use the answers' own letters, whichever the reviewer saw."""

    order: list[str]
    ranking: list[str]
    left_out: list[str]
    """The reviewer's own seat, whose rank is not counted."""
    letters: dict[str, str]
    """Letter to seat as this reviewer saw them, and so as its texts and `critiques` use them."""
    critiques: list[replies.Critique]
    strongest: str | None
    blind_spot: str | None
    all_missed: str | None


class Score(Frozen):
    seat: str
    letter: str
    mean_rank: float
    place: int
    """Tied seats share a place."""


class Verdict(replies.Verdict):
    """The chair's words, unedited. Only `confidence` is the audit's: the chair's own level, capped."""

    chair_confidence: Level


class FollowUp(Frozen):
    parent: str
    kind: Literal["dig", "disagree", "stress"]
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
    brief: replies.Brief | None
    blocker: str | None
    waiting_for: Literal["question", "brief", "replies"] | None
    clarifying_question: str | None
    """Set while the run waits for its answer."""
    follow_up: FollowUp | None
    verdict: Verdict | None
    audit: Audit | None
    answers: list[Answer]
    reviews: list[Review]
    scoreboard: list[Score]
    agreement: Agreement | None
    moderator: replies.Moderation | None
    red_team: replies.RedTeam | None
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
