"""How fast a model may be called, as learnt from its refusals."""

import asyncio
from time import monotonic

FIRST_PAUSE, LONGEST_PAUSE = 2.0, 12.0
WIDEST_SPACING = 20.0


class Throttle:
    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._next_call = 0.0
        self._spacing = 0.0
        self._slowed_at = 0.0
        self._refusals = 0  # in a row
        self._successes = 0  # in a row

    async def wait(self) -> None:
        async with self._queue:
            while (seconds := self._next_call - monotonic()) > 0:
                await asyncio.sleep(seconds)
            self._next_call = monotonic() + self._spacing

    def passed(self, sent: float) -> None:
        """Each success in a row narrows the spacing more than the one before."""
        if sent < self._slowed_at:
            return  # it says nothing of how things stand since the refusal
        self._refusals = 0
        self._successes += 1
        self._spacing *= 0.9 if self._successes < 3 else 0.25

    def refused(self, sent: float, retry_after: float | None) -> None:
        """Holds every call back, then lets them go one by one and not in a new burst."""
        pause = retry_after
        if pause is None:
            pause = min(FIRST_PAUSE * 2**self._refusals, LONGEST_PAUSE)
        if sent >= self._slowed_at:
            # While nothing gets through, the spacing is not the trouble, and widening it only slows recovery.
            if not self._refusals:
                self._spacing = min(max(self._spacing * 1.5, min(pause, 1.0) * 1.1), WIDEST_SPACING)
            self._refusals += 1
            self._successes = 0
            self._slowed_at = monotonic()
        self._next_call = max(self._next_call, monotonic() + pause)
