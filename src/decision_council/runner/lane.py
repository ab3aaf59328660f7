"""What one run has learnt about how fast a model may be called."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

_WIDEST_SPACING = 20.0


class Lane:
    def __init__(self, room: asyncio.Semaphore) -> None:
        self._room = room
        self._gate = asyncio.Lock()
        self._opens = self._spacing = self._slowed = 0.0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self._room:
            async with self._gate:
                while (wait := self._opens - monotonic()) > 0:
                    await asyncio.sleep(wait)
                self._opens = monotonic() + self._spacing
            yield

    def ease(self, sent: float) -> None:
        """A call that got through at this spacing narrows it, more gently than a refusal widens it."""
        if sent >= self._slowed:
            self._spacing *= 0.9

    def slow_down(self, wait: float, sent: float) -> None:
        """Holds every call back for `wait`, then lets them go one by one rather than in a new burst."""
        # Calls sent before the last slowing say nothing about whether it was enough.
        if sent >= self._slowed:
            self._spacing = min(max(self._spacing * 1.5, min(wait, 1.0) * 1.1), _WIDEST_SPACING)
            self._slowed = monotonic()
        self._opens = max(self._opens, monotonic() + wait)
