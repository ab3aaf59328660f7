"""Chat Completions, as the many servers that imitate it really speak it.

OpenAI's SDK expects OpenAI's own replies, and takes a second to import. These servers stream unasked or not
at all, leave fields out, and keep finished streams open, so the exchange is made here.
"""

import asyncio
import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from decision_council.models import prices, wire
from decision_council.models.wire import Call, Ending, Rejection, Reply
from decision_council.protocol.base import Usage

if TYPE_CHECKING:
    import httpx2

# Seconds to wait once the reply is whole: for the counts that follow it, and for the connection to come free.
WAIT_FOR_COUNTS, WAIT_FOR_END = 2.0, 0.05
_ENDINGS: dict[str, Ending] = {"length": "length", "content_filter": "filter", "error": "cut", "abort": "cut"}


async def ask(http: "httpx2.AsyncClient", call: Call) -> Reply:
    reply = Reply()
    try:
        async with wire.post(http, call.endpoint, "/chat/completions", _body(call)) as response:
            with suppress(TimeoutError):
                await _read(response, call, reply)
    except Rejection as rejection:
        if not (rejection.cause == "connection" and reply.ending == "stop"):
            raise
    return reply


def _body(call: Call) -> dict[str, Any]:
    request = call.request
    parts: list[dict[str, Any]] = []
    for picture in request.pictures:
        address = f"data:{picture.media_type};base64,{wire.encoded(picture)}"
        parts.append({"type": "text", "text": wire.caption(picture)})
        parts.append({"type": "image_url", "image_url": {"url": address}})
    content = [*parts, {"type": "text", "text": request.prompt}] if parts else request.prompt
    body: dict[str, Any] = {
        "model": call.model,
        "messages": [{"role": "user", "content": content}],
        "stream": call.sends("stream"),
    }
    if call.sends("stream") and call.sends("stream_options"):
        body["stream_options"] = {"include_usage": True}
    if call.sends("max_tokens"):
        # Few servers know the newer name, and OpenAI's reasoning models take no other.
        name = "max_tokens" if call.sends("older_limit") else "max_completion_tokens"
        body[name] = request.max_tokens
    if call.sends("effort"):
        body["reasoning_effort"] = request.effort
    if request.native_schema:
        form = {"name": "reply", "schema": call.schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": form}
    return body


async def _read(response: "httpx2.Response", call: Call, reply: Reply) -> None:
    """Takes a stream or a whole reply, whichever was asked for."""
    clock, streamed, other_lines = asyncio.get_running_loop().time, False, []
    async with asyncio.timeout(None) as limit:
        async for line in wire.lines(response):
            if not line.startswith(b"data:"):
                other_lines.append(line)
                call.on_text("")
                continue
            streamed, data = True, line.removeprefix(b"data:").strip()
            if data == b"[DONE]":
                if not reply.said:
                    reply.ending = "stop"
                limit.reschedule(clock() + WAIT_FOR_END)
            elif data:
                _add(json.loads(data), call, reply)
                if reply.said:
                    limit.reschedule(clock() + WAIT_FOR_COUNTS)
    if not streamed:
        _add(json.loads(b"\n".join(other_lines)), call, reply)
    if not reply.said and (not streamed or wire.is_object(reply.text)):
        reply.ending = "stop"


def _add(chunk: dict[str, Any], call: Call, reply: Reply) -> None:
    if error := chunk.get("error"):
        code = error.get("code") if isinstance(error, dict) else None
        raise Rejection(code if isinstance(code, int) and 400 <= code < 600 else 200, wire.words(error))
    if counts := chunk.get("usage"):
        # A count of 0, which no real prompt or reply has, stands for unknown.
        read, written = counts.get("prompt_tokens") or None, counts.get("completion_tokens") or None
        cost = prices.cost(call.request.model, read, written)
        reply.usage = Usage(input_tokens=read, output_tokens=written, cost=cost)
    for choice in (chunk.get("choices") or [])[:1]:
        message = choice.get("delta") or choice.get("message") or {}
        piece = message.get("content") or ""
        if isinstance(piece, list):  # Mistral sends parts, its thinking among them
            piece = "".join(part["text"] for part in piece if part.get("type") == "text")
        reply.text += piece
        reply.thinking += str(message.get("reasoning_content") or message.get("reasoning") or "")
        call.on_text(piece)
        if refusal := message.get("refusal"):
            reply.ending, reply.said = "filter", reply.said + refusal
        elif (reason := choice.get("finish_reason")) and reply.ending != "filter":
            reply.ending, reply.said = _ENDINGS.get(reason, "stop"), reason
