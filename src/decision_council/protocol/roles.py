"""One row for each part that a model can play. Its prompt is `prompts/NAME.md`."""

from dataclasses import dataclass
from typing import Literal

from decision_council.protocol import replies
from decision_council.protocol.base import Frozen

Content = Literal[
    "question", "objection", "attachments", "notes", "brief", "searches", "replies"
]  # fmt: skip
"""What a piece of a packet holds, as a user is told before anything is sent."""

Stage = Literal["brief", "answers", "review", "verdict"]


@dataclass(frozen=True)
class Role:
    name: str
    label: str
    """May hold `{name}`, the seat's, and `{number}`."""
    stage: Stage
    reply: type[Frozen]
    receives: tuple[Content, ...]
    """No packet is built that holds anything else, so the dry run can be believed."""
    required: tuple[str, ...] = ()
    """Texts of the reply that may not be blank."""
    read: int = 1000
    """Rough tokens of a packet, without the user's own text."""
    read_per_seat: int = 0
    written: int = 1000
    """Rough tokens of a reply, with room for hidden reasoning."""
    model: Literal["panel", "reviewers", "chair", "not the chair"] = "panel"
    strong: bool = False
    """The whole verdict rests on this one call, so an outside agent should use its best model."""
    rules: bool = False
    """Its reply is a draft or a verdict."""


_DOSSIER: tuple[Content, ...] = ("question", "attachments", "brief", "replies")
_RULING = ("bottom_line", "recommendation")

# fmt: off
_ROWS = (
    Role("mirror", "Reversed question", "brief", replies.Mirror, ("question", "brief"), ("question",)),
    Role("frame", "Brief", "brief", replies.Brief, ("question", "attachments", "notes"), ("decision",),
         read=800, written=900, strong=True),
    Role("research", "Research", "brief", replies.Research, ("searches",), read=12_000, written=1200),
    Role("answer", "{name}", "answers", replies.Answer, ("attachments", "brief", "replies"),
         ("argument", "position"), read=1200),
    Role("review", "Reviewer {number}", "review", replies.Review, ("attachments", "brief", "replies"),
         read_per_seat=550, written=900, model="reviewers"),
    Role("rebut", "{name}'s rebuttal", "review", replies.Rebuttal, ("brief", "replies"), ("reason", "position"),
         read=2200, written=500),
    Role("moderate", "Moderator", "review", replies.Moderation, ("brief", "replies"), ("consideration",),
         read=700, read_per_seat=200, written=400),
    Role("chair", "Chair", "verdict", replies.Verdict, _DOSSIER, _RULING,
         read=2200, read_per_seat=900, written=4000, model="chair", strong=True, rules=True),
    Role("red_team", "Red team", "verdict", replies.RedTeam, ("brief", "replies"), ("case_against",),
         read=2200, written=800, model="not the chair", strong=True),
    Role("fact_check", "Fact-check {number}", "verdict", replies.FactCheck, ("searches",),
         read=12_000, written=900),
    Role("revise", "Chair's revision", "verdict", replies.Verdict, _DOSSIER, _RULING,
         read=4000, read_per_seat=900, written=4000, model="chair", strong=True, rules=True),
    Role("triage", "Reading of the objection", "verdict", replies.Triage, ("objection", "brief", "replies"),
         ("restated",)),
    Role("verify", "Contrarian on the objection", "verdict", replies.Moderation,
         ("objection", "attachments", "brief", "replies"), ("consideration",)),
    Role("reconsider", "Chair on the objection", "verdict", replies.Verdict, ("objection", *_DOSSIER), _RULING,
         read=4000, read_per_seat=900, written=4000, model="chair", strong=True, rules=True),
    Role("uphold", "Chair on the objection", "verdict", replies.Upholding, ("objection", "brief", "replies"),
         ("response",), model="chair", strong=True, rules=True),
    Role("solo", "Lone answer {number}", "answers", replies.Solo, ("attachments", "brief"), ("position",),
         model="chair"),
)
# fmt: on
ROLES = {role.name: role for role in _ROWS}
