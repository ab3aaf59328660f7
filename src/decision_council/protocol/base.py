"""The record type and the few words that everything else shares."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Depth = Literal["quick", "standard", "deep"]
Switch = Literal["auto", "on", "off"]
Level = Literal["low", "medium", "high"]
Capture = Literal["verified", "copied", "reconstructed"]
Isolation = Literal["separate", "shared", "unverified"]
Status = Literal["complete", "partial", "incomplete", "simulated", "running", "waiting"]

OTHER = "other"  # always the last option; two of them are not agreement
EARLIER_VERDICT = "an earlier verdict"  # opens the note of a scanned file that the council wrote


class Frozen(BaseModel):
    # Deferred, so that a command builds only the validators it uses.
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Attachment(Frozen):
    name: str
    text: str
    note: str | None = None
    """Set when `text` is not the file's own content, such as a table's profile. Models and user see it."""


class LeftOut(Frozen):
    name: str
    reason: str


class Citation(Frozen):
    """What fetching a cited page showed."""

    url: str
    quote: str | None
    state: Literal["quoted", "not_quoted", "missing", "unreachable"]
    detail: str


class Usage(Frozen):
    """None means unknown, which is never the same as zero."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
