"""What a front end may ask for. A setting that is left out, or None, comes from the user's own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Literal, TypedDict

from decision_council.protocol.base import Attachment, Depth, Switch

AnyPath = str | PathLike[str]
FollowUpKind = Literal["dig", "disagree", "update"]


class Models(TypedDict, total=False):
    """Who performs the calls, and within what limits. A run can be carried on with others."""

    models: Sequence[str] | None
    reviewer_models: Sequence[str] | None
    chair: str | None
    base_url: str | None
    api_key_env: str | None
    timeout: float | None
    max_cost: float | None


class Choices(Models, total=False):
    """Every setting of a new run."""

    depth: Depth | None
    seats: Sequence[str]
    lenses: Sequence[AnyPath]
    frame: bool | None
    scan: bool
    stand_ins: bool | None
    memory: bool | None
    reviewers: Literal["fresh", "lens"] | list[str]
    letters: Literal["rotate", "reshuffle"]
    research: Switch
    moderator: Switch
    fact_check: Switch
    workbench: Switch | None
    quorum: int | Literal["all"]
    seed: int
    max_attachment_chars: int
    effort: Literal["low", "medium", "high"]
    concurrency: int
    second_attempts: int
    threads: int
    searxng_url: str
    allow_private_fetch: bool
    google_search: bool
    small_models: Sequence[str]
    capable_models: Sequence[str]
    vision_models: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Request:
    """What every new run takes: files to read, and files to write."""

    context: Sequence[Path] = ()
    uploads: Sequence[Attachment] = ()
    save: Sequence[str] | None = None
    out: AnyPath | None = None
    private: bool = False
    key: str | None = None
    """A repeat with the same key gives the same run, and pays nothing."""


@dataclass(frozen=True, kw_only=True)
class Agent:
    """What the outside agent of step mode says of itself."""

    searches: bool = False
    one_context: bool = False


@dataclass(frozen=True, kw_only=True)
class Question(Request):
    text: str
    options: Sequence[str] = ()
    choices: Choices = field(default_factory=Choices)
    workspace: Path | None = None
    """A folder to scan for notes, and for the files that the question names."""
    accept: Callable[[Path], bool] = lambda _: False
    """Asked of each file there whose name suggests that it matters. Only a person may say yes."""
    agent: Agent | None = None
    can_ask: bool = False
    approve_brief: bool = False
    owner: str = ""


@dataclass(frozen=True, kw_only=True)
class FollowUp(Request):
    kind: FollowUpKind
    text: str
    values: Mapping[str, float | str] = field(default_factory=dict)
    """For an update: new values for inputs of the decision model."""
    models: Models = field(default_factory=Models)
    stand_ins: bool | None = None
