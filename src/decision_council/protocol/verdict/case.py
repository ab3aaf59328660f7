"""What the checks are given. They see no record, only this."""

from dataclasses import dataclass, field
from datetime import date

from decision_council.protocol.decision_model import Model
from decision_council.protocol.language import Language
from decision_council.protocol.replies import Account, Advice


@dataclass(frozen=True)
class Evidence:
    """Where a figure or a quotation may come from."""

    given: tuple[str, ...] = ()
    """The user's own words and documents."""
    cells: tuple[str, ...] = ()
    """What the seats were told of tables. Nearly any number is in some cell, so prose may not rest on these."""
    sources: tuple[str, ...] = ()
    """Confirmed research, and the corrections of fact-checks."""
    printed: tuple[str, ...] = ()
    """The output of the scripts behind the straight answer, and behind findings that the chair accepted."""
    withdrawn: tuple[str, ...] = ()
    """Figures of the question that the user corrected in the brief."""
    standing: Model | None = None
    """The model of the verdict being ruled on again. The user may have set its inputs."""


@dataclass(frozen=True)
class Case:
    advice: Advice
    """With its figures filled in."""
    today: date
    language: Language = field(default_factory=Language)
    model: Model | None = None
    evidence: Evidence = field(default_factory=Evidence)
    account: Account = field(default_factory=Account)
    names: dict[str, str] = field(default_factory=dict)
    """Seat to display name, for every planned seat."""
    votes: dict[str, str] = field(default_factory=dict)
    """Seat to option after any rebuttal, for the seats that answered."""
    reviews: int = 0
    missing_reviews: int = 0
    moderated: bool = False
    unverified_claims: tuple[str, ...] = ()
    """Key outside facts of the verdict that nothing confirmed."""
    refuted_claims: tuple[str, ...] = ()
    """Key outside facts found false that the verdict still rests on."""
    fatal_ignored: bool = False
    """The red team called the draft fatally flawed, and its advice stands word for word."""
    small_model: bool = False
    traced: tuple[str, ...] = ()
    """Amounts, and names of inputs, that code could not match and the proofreader could."""
    unanswered_slips: tuple[str, ...] = ()
    """What the proofreader reported, where the chair's repair never came."""

    def was_traced(self, text: str) -> bool:
        return text.split() in [each.split() for each in self.traced]

    def passages(self) -> list[tuple[str, bool]]:
        """Each text of the advice, and whether the decision rests on it."""
        advice = self.advice
        rest = [
            advice.response,
            advice.confidence_reason,
            advice.against_model,
            *(text for fix in advice.fixes for text in (fix.after, fix.why)),
            advice.first_step,
            advice.pre_mortem,
            *(text for wire in advice.tripwires for text in (wire.signal, wire.action)),
        ]
        return [
            (advice.bottom_line, True),
            (advice.recommendation, True),
            *((text, False) for text in rest if text),
        ]


def short(text: str, limit: int = 120) -> str:
    """A model's words, fit to stand inside one sentence of a finding."""
    text = " ".join(text[: limit * 2].split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
