"""Everything a run was started with. It is journalled whole, so a run never depends on files that change."""

from datetime import date
from typing import Literal

from decision_council.protocol.base import Attachment, Depth, Frozen, LeftOut, Switch
from decision_council.protocol.decision_model import Input, Model
from decision_council.protocol.lenses import Lens
from decision_council.protocol.verdict.findings import Audit
from decision_council.protocol.verdict.stored import Verdict

DEFAULT_LIMIT = 5.0
Driver = Literal["process", "server", "workers", "agent"]


class Traits(Frozen):
    """What a model can do. The defaults are those of a capable model behind a plain server."""

    model: str
    small: bool = False
    """It needs short packets, and cannot write scripts."""
    built_in: bool = False
    """It runs in this process: free, slow, and one call at a time."""
    searches: bool = False
    """Its provider offers a web search."""
    sees: bool = False
    """It reads pictures."""
    in_turn: bool = False
    """Its server takes one call at a time, whatever the model."""
    server: str = ""
    """Who serves it. Models that are `in_turn` on one server share one queue."""
    vendor: str = ""
    """Who receives what is sent to it, as the user is told."""


class Setup(Frozen):
    """Who performs the calls, and within what limits. `resume` may change it. It never holds a key."""

    models: tuple[str, ...] = ()
    reviewer_models: tuple[str, ...] = ()
    chair: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    effort: Literal["low", "medium", "high"] = "high"
    timeout: float | None = None
    max_cost: float | None = None
    concurrency: int = 12
    second_attempts: int = 3
    threads: int | None = None
    searxng_url: str | None = None
    allow_private_fetch: bool = False
    google_search: bool = False
    small_models: tuple[str, ...] = ()
    capable_models: tuple[str, ...] = ()
    vision_models: tuple[str, ...] = ()
    can_search: bool = False
    traits: tuple[Traits, ...] = ()

    def traits_of(self, model: str) -> Traits:
        return next((each for each in self.traits if each.model == model), Traits(model=model))

    @property
    def limit(self) -> float:
        """The most that the run may spend, in dollars."""
        return DEFAULT_LIMIT if self.max_cost is None else self.max_cost

    @property
    def small(self) -> bool:
        """Whether the whole panel is small, and so takes the short path."""
        return bool(self.models) and all(self.traits_of(model).small for model in self.models)

    @property
    def every_model(self) -> list[str]:
        return list(dict.fromkeys([*self.models, *self.reviewer_models, *filter(None, [self.chair])]))


class Parent(Frozen):
    run: str
    kind: Literal["dig", "disagree", "update", "stress"]
    text: str
    verdict: Verdict
    audit: Audit | None = None
    model: Model | None = None
    """For an update, with the user's new values set and run."""
    brought: tuple[str, ...] = ()
    """Names of the attachments that came with an objection or update."""
    earlier: tuple[str, ...] = ()
    """Objections that the parent had already heard."""
    decision: str | None = None
    """For an objection or update, the first run of the decision that it continues. The engine sets it."""

    @property
    def values_set(self) -> list[Input]:
        """The inputs that came with this update. Each is quoted on a line of its text."""
        lines = self.text.splitlines()
        return [each for each in self.model.inputs if each.quote in lines] if self.model else []


class Spec(Frozen):
    question: str
    today: date
    seed: int
    lenses: tuple[Lens, ...]
    setup: Setup = Setup()
    options: tuple[str, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    notes: tuple[Attachment, ...] = ()
    """Passages from the workspace scan, for the framer alone."""
    memories: tuple[Attachment, ...] = ()
    """Related past decisions, for the framer alone."""
    said_earlier: tuple[str, ...] = ()
    """For a narrower question: the asker's words in the run before. They lean, so only the framer gets them."""
    doubted: tuple[str, ...] = ()
    """Names of attached earlier verdicts that the audit faulted. Their figures count as no source."""
    left_out: tuple[LeftOut, ...] = ()
    depth: Depth | None = None
    seats: tuple[str, ...] = ()
    frame: bool = True
    reviewers: Literal["fresh", "lens"] = "fresh"
    letters: Literal["rotate", "reshuffle"] = "rotate"
    research: Switch = "auto"
    moderator: Switch = "auto"
    fact_check: Switch = "auto"
    workbench: Switch = "auto"
    quorum: int | Literal["all"] | None = None
    save: tuple[str, ...] = ()
    out: str | None = None
    private: bool = False
    """Whether saved reports hold the raw question, outcome notes and providers' messages."""
    driver: Driver = "process"
    can_ask: bool = False
    approve_brief: bool = False
    one_context: bool = False
    parent: Parent | None = None
    mirror: bool = False
    """Rewrite the question with the asker's leaning reversed before framing it."""
    method: Literal["council", "plain", "briefed", "all_lenses"] = "council"
    """Anything but a council is a baseline to compare one with: `samples` lone answers and no verdict."""
    samples: int = 1
    listed: bool = True
    owner: str = ""
    workspace: str = ""
    """The folder that it was asked in, if any. Decisions are remembered only within one."""

    def follows(self, kind: str) -> bool:
        return self.parent is not None and self.parent.kind == kind

    @property
    def standing(self) -> Parent | None:
        """The verdict that this run rules on again."""
        return self.parent if self.follows("disagree") or self.follows("update") else None
