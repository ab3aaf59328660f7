"""The record type and the few words that everything else shares."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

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

    def with_changes(self, **changes: object) -> Self:
        """A copy. Unlike `model_copy`, it refuses an unknown field or a value of the wrong type."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)}.")
        return self.model_validate(dict(self) | changes)


class Blob(Frozen):
    """Bytes that the journal keeps apart from the events."""

    digest: str
    """SHA-256 of the bytes, in hex."""
    data: bytes = Field(b"", exclude=True, repr=False)
    """Only between reading a file and starting a run. After that, ask the journal."""


class Column(Frozen):
    name: str
    type: str
    """As SQL names it."""


class Table(Blob):
    """A whole table, as Parquet."""

    name: str
    """Its name in SQL, which no other table of the run has."""
    rows: int
    columns: tuple[Column, ...]


class Picture(Blob):
    name: str
    """As the user would point to it, such as `deck.pptx, slide 3`."""
    media_type: str


class Attachment(Frozen):
    name: str
    text: str
    note: str | None = None
    """What was left out or guessed. Models and user see it."""
    tables: tuple[Table, ...] = ()
    """`text` then describes them, and holds a small one whole."""
    pictures: tuple[Picture, ...] = ()


class Computation(Frozen):
    """A script that a seat wrote, and what came of it."""

    purpose: str = ""
    code: str
    output: str
    error: str | None = None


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
