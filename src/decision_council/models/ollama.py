"""Ollama's own API. Unlike its Chat Completions, it lets a call set the context size and forbid cutting."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from decision_council.models import network, wire
from decision_council.models.names import Endpoint
from decision_council.models.seam import ModelError
from decision_council.models.wire import Call, Rejection, Reply
from decision_council.protocol.base import Usage

if TYPE_CHECKING:
    import httpx2

LEAST_CONTEXT = 8192
TOKENS_A_PICTURE = 2000
ROOM_TO_THINK = 4000
LOOK_SECONDS = 5


@dataclass(frozen=True)
class Card:
    """What the server says of a model."""

    billions: float | None = None
    context: int | None = None
    abilities: tuple[str, ...] = ()

    @classmethod
    def read(cls, shown: dict[str, Any]) -> "Card":
        facts = shown.get("model_info") or {}
        weights = facts.get("general.parameter_count")
        return cls(
            billions=weights / 1e9 if weights else None,
            context=facts.get(f"{facts.get('general.architecture')}.context_length"),
            abilities=tuple(shown.get("capabilities") or ()),
        )


def card(endpoint: Endpoint, model: str) -> Card | None:
    """None if the server does not say. The first call then reports why."""
    shown = _look(endpoint, "POST", "/api/show", {"model": model})
    return Card.read(shown) if shown else None


def installed(endpoint: Endpoint) -> list[str] | None:
    """The server's models, largest first, or None if no Ollama answers there."""
    listed = _look(endpoint, "GET", "/api/tags", None)
    if listed is None or "models" not in listed:
        return None
    return [each["name"] for each in sorted(listed["models"] or [], key=lambda each: -each.get("size", 0))]


def _look(endpoint: Endpoint, method: str, path: str, body: object) -> dict[str, Any] | None:
    import httpx2

    with suppress(httpx2.HTTPError, ValueError), network.client(httpx2.Client, endpoint.url) as http:
        url, headers = endpoint.url + path, endpoint.all_headers
        found = http.request(method, url, json=body, headers=headers, timeout=LOOK_SECONDS).raise_for_status()
        return answer if isinstance(answer := found.json(), dict) else None
    return None


class Ollama:
    """One model on one server."""

    def __init__(self) -> None:
        self._card: Card | None = None
        # Kept while it is near what is needed, because the server loads the model anew for each size.
        self._context = LEAST_CONTEXT

    async def ask(self, http: "httpx2.AsyncClient", call: Call) -> Reply:
        if self._card is None:
            self._card = await self._show(http, call)
        request, most = call.request, self._card.context
        prompt = wire.likely_tokens(request.prompt) * 1.25 + TOKENS_A_PICTURE * len(request.pictures)
        # Context takes memory, and few replies use half their room. One that does is asked again with more.
        needed = LEAST_CONTEXT
        while needed < prompt + request.max_tokens / 2:
            needed *= 2
        if not needed <= self._context <= 4 * needed:
            self._context = needed
        context = min(self._context, most or self._context)
        try:
            reply = await self._chat(http, call, context, "thinking" in self._card.abilities)
        except Rejection as rejection:
            if "memory" in rejection.said:
                self._context = LEAST_CONTEXT
            if "context" not in rejection.said or "exceed" not in rejection.said or context == most:
                raise
            self._context = context * 2
            message = (
                f"{request.model}: the prompt did not fit {context:,} tokens, so it now gets twice that."
            )
            raise ModelError("setting", message, retry_after=0) from None
        if (
            reply.ending == "length"
            and context == most
            and (reply.usage.output_tokens or 0) < request.max_tokens
        ):
            raise Rejection(
                200, f"all {context:,} tokens of its context were used", cause="context", paid=reply.usage
            )
        return reply

    async def _show(self, http: "httpx2.AsyncClient", call: Call) -> Card:
        try:
            async with wire.post(http, call.endpoint, "/api/show", {"model": call.model}) as response:
                return Card.read(json.loads(await response.aread()))
        except Rejection as rejection:
            if rejection.status == 0 or "model" in rejection.said:
                raise
            return Card()  # a gateway may pass on chat alone

    async def _chat(self, http: "httpx2.AsyncClient", call: Call, context: int, thinks: bool) -> Reply:
        request = call.request
        captions = "".join(map(wire.caption, request.pictures))
        message: dict[str, Any] = {"role": "user", "content": captions + request.prompt}
        if request.pictures:
            message["images"] = [wire.encoded(picture) for picture in request.pictures]
        body: dict[str, Any] = {
            "model": call.model,
            "messages": [message],
            "stream": True,
            # Left on, these drop the start of a prompt that does not fit, and say nothing.
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": context, "num_predict": request.max_tokens},
        }
        if request.native_schema:
            body["format"] = call.schema
        if thinks and request.max_tokens < ROOM_TO_THINK:
            body["think"] = False
        elif thinks and call.sends("effort"):
            body["think"] = request.effort
        reply = Reply()
        async with wire.post(http, call.endpoint, "/api/chat", body) as response:
            async for line in wire.lines(response):
                if line.strip():
                    _add(json.loads(line), call, reply)
        return reply


def _add(chunk: dict[str, Any], call: Call, reply: Reply) -> None:
    if error := chunk.get("error"):
        raise Rejection(int(chunk.get("status") or 200), wire.words(error))
    message = chunk.get("message") or {}
    piece = message.get("content") or ""
    reply.text += piece
    reply.thinking += message.get("thinking") or ""
    call.on_text(piece)
    if chunk.get("done"):
        reply.ending = "length" if chunk.get("done_reason") == "length" else "stop"
        read, written = chunk.get("prompt_eval_count") or None, chunk.get("eval_count") or None
        reply.usage = Usage(input_tokens=read, output_tokens=written)
