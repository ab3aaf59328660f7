"""The built-in model behind the seam: a request in, a reply that fits its schema out."""

import asyncio
import json
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from decision_council.errors import InputError
from decision_council.models.local.runtime import RUNTIME, Chunk
from decision_council.models.local.store import locate
from decision_council.models.seam import Failure, ModelError, Request, Response
from decision_council.protocol.base import Usage

SAMPLING = {
    "temperature": 0.3,
    "min_p": 0.05,
    # DRY penalises only a long run of tokens said again, so figures and names can still be copied.
    "dry_multiplier": 0.8,
    "dry_allowed_length": 12,
    "dry_penalty_last_n": 512,
}
# One line of JSON, spaced as models are used to seeing it, with no room to pad.
LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Local:
    """A model for names that `prepare` returned. Every instance shares the one that is loaded."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads

    async def __call__(self, request: Request) -> Response:
        loop = asyncio.get_running_loop()
        # None ends the reply.
        inbox: asyncio.Queue[Chunk | Exception | None] = asyncio.Queue()
        stop = threading.Event()

        def post(item: Chunk | Exception | None) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(inbox.put_nowait, item)

        def stopped() -> bool:
            return stop.is_set() or loop.is_closed()

        def work() -> None:
            try:
                RUNTIME.chat(self, locate(request.model), self._threads, _body(request), post, stopped)
            except Exception as error:
                post(error)
            post(None)

        # A daemon, because Python waits for other threads before it runs the hook that stops this one.
        threading.Thread(target=work, name="council-local", daemon=True).start()
        reply = _Reply(request)
        try:
            while (item := await inbox.get()) is not None:
                if isinstance(item, Exception):
                    cause = item if isinstance(item, InputError) else f"{request.model} failed: {item}"
                    raise ModelError("fatal", str(cause)) from item
                reply.add(item)
        finally:
            stop.set()
        return reply.finish()

    async def aclose(self) -> None:
        await asyncio.to_thread(RUNTIME.leave, self)


def _body(request: Request) -> dict[str, Any]:
    import xllamacpp  # type: ignore[import-untyped, unused-ignore]

    return {
        # Spaced out, a quoted <|im_end|> stays text and cannot end the user's turn.
        "messages": [{"role": "user", "content": request.prompt.replace("<|", "< |")}],
        "grammar": xllamacpp.json_schema_to_grammar(json.dumps({**request.schema, "x-guidance": LAYOUT})),
        "max_tokens": request.max_tokens,
        "chat_template_kwargs": {"enable_thinking": False},
        "cache_prompt": True,
        "stream": True,
        "stream_options": {"include_usage": True},
        "return_progress": True,  # signs of life, and chances to stop, while the prompt is read
        **SAMPLING,
    }


class _Reply:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._on_text: Callable[[str], None] = request.on_text or (lambda _: None)
        self._text = ""
        self._ending: str | None = None
        self._usage = Usage(cost=0.0)

    def add(self, chunk: Chunk) -> None:
        if error := chunk.get("error"):
            raise self._refusal(error)
        if usage := chunk.get("usage"):
            self._usage = Usage(
                input_tokens=usage["prompt_tokens"], output_tokens=usage["completion_tokens"], cost=0.0
            )
        for choice in chunk.get("choices", []):
            piece = choice["delta"].get("content") or ""
            self._text += piece
            self._ending = choice["finish_reason"] or self._ending
            self._on_text(piece)

    def finish(self) -> Response:
        model, limit = self._request.model, self._request.max_tokens
        response = Response(self._text, self._usage)
        if self._ending is None:
            raise ModelError("transient", f"{model} stopped before its reply ended.", partial=response)
        if self._ending != "length":
            try:
                if self._request.native_schema:
                    json.loads(self._text)
            except ValueError:  # llama.cpp drops a grammar it cannot compile, and does not say so
                raise ModelError("schema", f"{model} cannot follow this schema.", partial=response) from None
            return response
        read, written = self._usage.input_tokens or 0, self._usage.output_tokens or 0
        if written >= limit:
            raise ModelError("length", f"{model} used all {limit} tokens allowed.", partial=response)
        raise ModelError(
            "context",
            f"{model} holds {read + written} tokens, and a prompt of {read} left too few for the reply. "
            "Give less context, or name a larger model.",
            partial=response,
        )

    def _refusal(self, error: dict[str, Any]) -> ModelError:
        model = self._request.model
        if error.get("type") == "exceed_context_size_error":
            return ModelError(
                "context",
                f"The prompt has {error['n_prompt_tokens']} tokens, but {model} holds {error['n_ctx']}. "
                "Give less context, or name a larger model.",
            )
        failure: Failure = "fatal" if error.get("code") == 400 else "transient"
        return ModelError(failure, f"{model} failed: {error.get('message')}")
