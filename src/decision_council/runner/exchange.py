"""One request to a model, from sending it to the attempt that the journal keeps."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from decision_council.engine import judge, now
from decision_council.models.seam import Model, ModelError, Request, Response
from decision_council.protocol.events import Attempt, Call
from decision_council.protocol.parsing import MAX_REPLY_BYTES, without_thinking
from decision_council.runner import budget
from decision_council.runner.throttle import Throttle

LONGEST_WAIT = 600.0
"""A provider that asks for a longer wait than this is not waited for."""
TOTAL_TIMEOUTS = 12
"""A reply that never goes silent is still ended, after this many times the timeout."""


class Exchange:
    def __init__(self, call: Call, request: Request, addition: str, *, second: bool = False) -> None:
        self.call, self.request, self.addition, self.second = call, request, addition, second
        self.reservation: str | None = None
        self.sent: float | None = None
        self._started_at = now()
        self._heard: float | None = None

    @property
    def silence(self) -> float:
        """Seconds since it was sent or last showed life. Waiting for a turn is not silence."""
        return 0 if self.sent is None else monotonic() - (self._heard or self.sent)

    async def send(
        self, model: Model, throttle: Throttle, timeout: float, on_text: Callable[[str], None] | None
    ) -> Attempt:
        """Streams when there is `on_text`, which gets the text so far."""
        self._started_at, self.sent = now(), monotonic()
        total = timeout * TOTAL_TIMEOUTS
        try:
            async with asyncio.timeout(total) as ceiling:
                response = await self._listen(model, timeout, on_text)
        except TimeoutError:
            what = (
                f"was still writing after {total:g}"
                if ceiling.expired()
                else f"sent nothing within {timeout:g}"
            )
            error = f"{self.request.model} {what} s. Try a longer --timeout."
            return self._unfinished(failure="timeout", error=error)
        except ModelError as error:
            return self._failed(error, throttle, self.sent)
        throttle.passed(self.sent)
        return judge(self.call, self._attempt(text=response.text, usage=response.usage))

    def dropped(self, why: str) -> Attempt:
        if self.sent is None:
            return self._attempt(outcome="unused", error=f"{why} It had not been sent.")
        return self._unfinished(outcome="unused", error=why)

    async def _listen(self, model: Model, timeout: float, on_text: Callable[[str], None] | None) -> Response:
        """Raises TimeoutError after `timeout` seconds of silence."""
        pieces: list[str] = []

        def hear(piece: str) -> None:
            self._heard = monotonic()
            if piece and on_text:
                pieces.append(piece)
                on_text("".join(pieces))

        async def watch(deadline: asyncio.Timeout) -> None:
            while (left := timeout - self.silence) > 0:
                await asyncio.sleep(left)
            deadline.reschedule(0)

        async with asyncio.timeout(None) as deadline:
            watching = asyncio.create_task(watch(deadline))
            try:
                return await model(replace(self.request, on_text=hear if on_text else None))
            finally:
                watching.cancel()

    def _attempt(self, **outcome: object) -> Attempt:
        blank = Attempt(
            call=self.call.id,
            at=self._started_at,
            model=self.request.model,
            addition=self.addition,
            second=self.second,
            reservation=self.reservation,
            seconds=None if self.sent is None else round(monotonic() - self.sent, 3),
        )
        return blank.model_copy(update=outcome)

    def _unfinished(self, **outcome: object) -> Attempt:
        """A vendor may bill in full for a reply that never arrived, and does not say so."""
        return self._attempt(usage=budget.likely_usage(self.request), estimated=True, **outcome)

    def _failed(self, error: ModelError, throttle: Throttle, sent: float) -> Attempt:
        failure: str = "crowded" if error.in_turn else error.failure
        message = str(error)
        if (error.retry_after or 0) > LONGEST_WAIT:
            failure = "fatal"
            message += f" It asks for a wait of {error.retry_after:.0f} s: resume then."
        elif failure == "busy" or (error.retry_after and failure != "no_search"):
            throttle.refused(sent, error.retry_after)
        if error.partial:
            raw = error.partial.text.encode(errors="replace")
            text = without_thinking(raw.decode()) if len(raw) <= MAX_REPLY_BYTES else ""
            return self._attempt(failure=failure, error=message, text=text, usage=error.partial.usage)
        if self._heard:
            return self._unfinished(failure=failure, error=message)
        return self._attempt(failure=failure, error=message, room=error.room)
