"""What a client may send. No field names an endpoint, a key variable or a path on the server."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from decision_council.inputs.intake import MAX_TEXT_BYTES
from decision_council.protocol.base import Depth, Switch
from decision_council.protocol.replies import Brief
from decision_council.service.requests import FollowUpKind, Models

Handle = Annotated[str, Field(max_length=100)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _whole_characters(cls, given: Any) -> Any:
        """JSON can spell half of a surrogate pair, which no journal will take."""
        try:
            json.dumps(given, ensure_ascii=False, default=repr).encode()
        except UnicodeError:
            raise ValueError("it is not valid UTF-8 text") from None
        return given


class Document(Body):
    """A file to attach: your own `name` and `text`, or what `POST /api/attachments` returned."""

    name: str = Field(min_length=1, max_length=1000)
    text: str
    note: str | None = Field(None, max_length=MAX_TEXT_BYTES)
    handle: Handle | None = Field(None, description="Brings the file's whole tables and its pictures.")
    tables: dict[str, int] = Field({}, description="The rows of each, by name. Ignored in a request.")
    pictures: list[str] = Field([], description="Their names. Ignored in a request.")


class TableQuery(Body):
    attachments: list[Document] = Field(min_length=1, max_length=100)
    sql: str = Field(max_length=MAX_TEXT_BYTES)


class Handles(Body):
    handles: list[Handle] = Field(max_length=1000)


class Spending(Body):
    """For whatever sets models to work."""

    models: list[str] = Field(
        [], max_length=12, description="From `GET /api/models`. Empty keeps the usual ones."
    )
    max_cost: float | None = Field(
        None, ge=0, description="In dollars. A limit set for the server still holds."
    )

    def chosen(self) -> Models:
        return {"models": self.models, "max_cost": self.max_cost}


class Question(Spending):
    question: str = Field(examples=["Should we raise Pro from $29 to $49?"])
    options: list[str] = []
    attachments: list[Document] = Field([], max_length=100)
    depth: Depth | None = None
    workbench: Switch | None = None
    frame: bool | None = Field(None, description="False uses the question itself as the brief.")
    memory: bool | None = Field(None, description="False consults no past decision.")
    can_ask: bool = Field(False, description="Let the run wait for the answer to one clarifying question.")
    approve_brief: bool = Field(False, description="Wait until the brief is approved.")


class Reply(Body):
    answer: str = Field(description="Blank lets the council's assumption stand.")


class Approval(Body):
    brief: Brief


class Replacement(Spending):
    call: str = Field(max_length=99, description="A call's id, or a handle such as `chair`.")
    reason: str


class FollowUpRequest(Spending):
    kind: FollowUpKind
    text: str
    attachments: list[Document] = Field([], max_length=100)
    values: dict[str, float | str] = Field(
        {}, max_length=50, description="For an update, by the names in `model.inputs`."
    )


class WhatIf(Body):
    values: dict[str, float | str] = Field(
        max_length=50, description="By the names in `model.inputs`: `0.4`, or text such as `40%`."
    )


class OutcomeReport(Body):
    chose: str | None = Field(None, description="Needed the first time.")
    followed: bool | None = Field(None, description="Needed when `chose` is none of the options.")
    went: Literal["well", "mixed", "badly"] | None = None
    note: str | None = None
    revision: int | None = Field(None, description="The decision's, as last read. A stale one is refused.")


class Settlement(Body):
    state: Literal["clear", "fired", "open"]
    note: str | None = None


class SignIn(Body):
    token: str = Field(max_length=1000)
