"""The seam between the runner and any model: one async callable, one attempt a call, no hidden retries."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from decision_council.protocol.base import Picture, Usage

Failure = Literal[
    "busy",  # rate limited: wait, slow down, try again
    "overloaded",  # 503 or 529: the provider is short of capacity, and that tends to last a while
    "transient",  # any other 5xx, cut connection, blank reply, error in a 200
    "setting",  # an optional setting was refused and is now left out: try again at once
    "room",  # `max_tokens` is more than the account may reserve: try again with `ModelError.room`
    "no_search",  # the provider refuses this account its web search, though the model works
    "length",  # ran out of room: try again with more
    "schema",  # the server refuses structured output: put the schema in the prompt
    "context",  # the prompt does not fit this model, or was silently cut
    "rejected",  # this request was turned down, and the model may yet take others
    "fatal",  # key, credit, unknown model: this model is of no more use
]


@dataclass(frozen=True)
class Request:
    model: str
    role: str
    shared: str
    """The start of the prompt, common to several calls. May be empty."""
    rest: str
    schema: dict[str, Any]
    native_schema: bool = True
    """When false the schema is already in the prompt, and no response format may be sent."""
    max_tokens: int = 4096
    effort: Literal["low", "medium", "high"] | None = None
    search: bool = False
    """Give the model its provider's own web search."""
    pictures: tuple[Picture, ...] = ()
    """Each with its `data`. They go before the text, each under its name. Only for a model that sees."""
    attached: bool = False
    """The prompt holds attachments, so a message may advise attaching less."""
    on_text: Callable[[str], None] | None = None
    """When set, stream. Gets each new piece of text, and "" for other signs of life such as thinking."""

    @property
    def prompt(self) -> str:
        return self.shared + self.rest


@dataclass(frozen=True)
class Response:
    text: str
    usage: Usage = field(default_factory=Usage)


class ModelError(Exception):
    """One failed attempt. The message names model, cause and fix, and holds no key."""

    def __init__(
        self,
        failure: Failure,
        message: str,
        *,
        retry_after: float | None = None,
        partial: Response | None = None,
        room: int | None = None,
        in_turn: bool = False,
    ) -> None:
        super().__init__(message)
        self.failure = failure
        self.retry_after = retry_after
        self.partial = partial
        """What came back and was paid for, though it cannot be used."""
        self.room = room
        """With the failure "room": the most `max_tokens` that the provider allows beside this prompt."""
        self.in_turn = in_turn
        """The server dropped this call for another. Send it one call at a time, whatever the model."""


Model = Callable[[Request], Awaitable[Response]]
