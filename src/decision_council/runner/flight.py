"""One request to a model, from sending it to the attempt that the journal keeps."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from time import monotonic

from decision_council.engine import judge, now
from decision_council.models.failures import SettingRefused
from decision_council.models.seam import Model, ModelError, Request, Response
from decision_council.protocol.events import Attempt, Call
from decision_council.protocol.parsing import MAX_REPLY_BYTES, without_thinking
from decision_council.runner.lane import Lane

LONGEST_WAIT = 600.0


class Flight:
    def __init__(self, call: Call, request: Request, addition: str, *, second: bool = False) -> None:
        self.call, self.request = call, request
        self.heard: float | None = None
        """When it last showed life. None while it waits for its turn."""
        self._blank = Attempt(call=call.id, at=now(), model=request.model, addition=addition, second=second)
        self._sent = 0.0

    @property
    def silence(self) -> float:
        return 0 if self.heard is None else monotonic() - self.heard

    def attempt(self, **outcome: object) -> Attempt:
        return self._blank.model_copy(update={"seconds": round(monotonic() - self._sent, 3), **outcome})

    def _send(self, model: Model, watch: Callable[[str], None] | None) -> Awaitable[Response]:
        pieces: list[str] = []

        def hear(piece: str) -> None:
            self.heard = monotonic()
            if piece and watch:
                pieces.append(piece)
                watch("".join(pieces))

        self._sent = self.heard = monotonic()
        self._blank = self._blank.model_copy(update={"at": now()})
        return model(replace(self.request, on_text=hear if watch else None))

    async def fly(
        self, model: Model, lane: Lane, timeout: float, watch: Callable[[str], None] | None
    ) -> Attempt:
        try:
            async with lane.turn(), asyncio.timeout(timeout):
                response = await self._send(model, watch)
        except TimeoutError:
            error = f"{self.request.model} did not finish within {timeout:g} s. Try a longer --timeout."
            return self.attempt(failure="timeout", error=error)
        except ModelError as error:
            return self._failed(error, lane)
        lane.ease(self._sent)
        return judge(self.call, self.attempt(text=response.text, usage=response.usage))

    def _failed(self, error: ModelError, lane: Lane) -> Attempt:
        failure, message = "setting" if isinstance(error, SettingRefused) else error.failure, str(error)
        if (error.retry_after or 0) > LONGEST_WAIT:
            failure, message = (
                "fatal",
                f"{message} It asks for a wait of {error.retry_after:.0f} s: resume then.",
            )
        elif error.failure == "busy" or error.retry_after:
            lane.slow_down(2.0 if error.retry_after is None else error.retry_after, self._sent)
        text = error.partial.text.encode(errors="replace") if error.partial else b""
        return self.attempt(
            failure=failure,
            error=message,
            text=without_thinking(text.decode()) if len(text) <= MAX_REPLY_BYTES else "",
            usage=error.partial.usage if error.partial else None,
        )
