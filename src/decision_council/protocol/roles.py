"""One row for each part that a model can play. Its prompt is `prompts/NAME.md`."""

from dataclasses import dataclass
from typing import Literal

from decision_council.protocol import replies
from decision_council.protocol.base import Frozen

# What a piece of a packet may hold, in the words that a user is told before anything is sent.
CONTENTS = {
    "question": "the question",
    "objection": "your follow-up",
    "brief": "the brief",
    "attachments": "the attachments",
    "pictures": "the pictures",
    "notes": "workspace notes",
    "memories": "related past decisions",
    "searches": "questions and claims for a web search",
    "results": "what scripts print from your figures and tables",
    "replies": "earlier replies",
}

Stage = Literal["brief", "answers", "review", "verdict"]


@dataclass(frozen=True)
class Role:
    name: str
    label: str
    """May hold `{name}`, the seat's, and `{number}`."""
    stage: Stage
    reply: type[Frozen]
    receives: tuple[str, ...]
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
    optional: bool = False
    """Its round can go on without it."""


_CASE = ("attachments", "brief", "replies", "results")
_DOSSIER = ("question", *_CASE)
_RULING = ("bottom_line", "recommendation")

# fmt: off
_ROWS = (
    Role("mirror", "Reversed question", "brief", replies.Mirror, ("question", "brief"), ("question",)),
    Role("look", "Picture {number}", "brief", replies.Reading, ("pictures",), ("description",),
         read=2500, model="chair"),
    Role("frame", "Brief", "brief", replies.Brief, ("question", "attachments", "notes", "memories", "replies"),
         ("decision",), read=900, written=900, strong=True),
    Role("research", "Research", "brief", replies.Research, ("searches",), read=12_000, written=1200),
    Role("work", "Scripts: {name}", "answers", replies.Scripts, _CASE, read=1500, written=1800),
    Role("straight_work", "Straight answer's scripts", "answers", replies.Scripts, _CASE,
         read=1300, written=2500, model="chair", strong=True),
    Role("study", "Chair's scripts", "verdict", replies.Scripts, ("objection", *_CASE),
         read=3000, written=2500, model="chair", strong=True),
    Role("answer", "{name}", "answers", replies.Answer, _CASE, ("argument", "position"), read=2500, written=1300),
    Role("straight", "Straight answer", "answers", replies.Straight, _DOSSIER, ("advice",),
         read=2200, written=2500, model="chair", strong=True, optional=True),
    Role("review", "Reviewer {number}", "review", replies.Review, _CASE,
         read=2000, read_per_seat=800, written=1000, model="reviewers"),
    Role("redraft", "Straight answer, rewritten", "review", replies.Straight, _DOSSIER, ("advice",),
         read=3200, written=3500, model="chair", strong=True, optional=True),
    Role("rebut", "{name}'s rebuttal", "review", replies.Rebuttal, ("brief", "replies"), ("reason", "position"),
         read=2700, written=500),
    Role("moderate", "Moderator", "review", replies.Moderation, ("attachments", "brief", "replies"),
         ("consideration",), read=1800, read_per_seat=300, written=900),
    Role("write", "Chair's text", "verdict", replies.Straight, _DOSSIER, ("advice",),
         read=3500, read_per_seat=900, written=3500, model="chair", strong=True),
    Role("model", "Decision model", "verdict", replies.PlannedProgram, _DOSSIER,
         read=4000, read_per_seat=900, written=4500, model="chair", strong=True),
    Role("update_model", "Decision model, updated", "verdict", replies.PlannedProgram, ("objection", *_DOSSIER),
         read=6500, read_per_seat=2000, written=4500, model="chair", strong=True),
    Role("chair", "Chair", "verdict", replies.Draft, _DOSSIER, _RULING,
         read=5000, read_per_seat=1800, written=4000, model="chair", strong=True, rules=True),
    Role("red_team", "Red team", "verdict", replies.RedTeam, _CASE, ("case_against",),
         read=4000, written=800, model="not the chair", strong=True),
    Role("fact_check", "Fact-check {number}", "verdict", replies.FactCheck, ("searches",),
         read=12_000, written=900),
    Role("revise", "Chair's revision", "verdict", replies.Advice, _DOSSIER, _RULING,
         read=7000, read_per_seat=1800, written=4000, model="chair", strong=True, rules=True),
    Role("proofread", "Proofreader", "verdict", replies.Proof, ("objection", *_DOSSIER),
         read=5000, written=1500, model="chair", strong=True),
    Role("mend", "Chair's repair", "verdict", replies.Advice, ("objection", *_DOSSIER), _RULING,
         read=7000, read_per_seat=600, written=3000, model="chair", strong=True, rules=True),
    Role("triage", "Reading of the objection", "verdict", replies.Triage, ("objection", "brief", "replies"),
         ("restated",), read=2000),
    Role("verify", "Contrarian on the objection", "verdict", replies.Moderation,
         ("objection", "attachments", "brief", "replies"), ("consideration",)),
    Role("reconsider", "Chair's new ruling", "verdict", replies.Advice, ("objection", *_DOSSIER), _RULING,
         read=7000, read_per_seat=1800, written=4000, model="chair", strong=True, rules=True),
    Role("uphold", "Chair on the objection", "verdict", replies.Upholding, ("objection", "brief", "replies"),
         ("response",), read=2000, model="chair", strong=True, rules=True),
    Role("solo", "Lone answer {number}", "answers", replies.Solo, ("attachments", "brief", "results"),
         ("position",), model="chair"),
)
# fmt: on
ROLES = {role.name: role for role in _ROWS}
