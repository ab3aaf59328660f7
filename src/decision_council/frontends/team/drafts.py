"""The calls in flight: which worker is on each, and its text so far, where any server can read it.

Temporal also gives up on workers that are only slow, or that it could not hear. A claim here keeps the retry from
paying for a call that such a worker is still on. Losing a claim can cost money, but never a result.
"""

import asyncio
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic

from decision_council.engine.journal.sql import Journal, storable
from decision_council.errors import StorageError

Key = tuple[str, str]
"""A run and one of its calls."""

_WRITE_SECONDS, _RENEW_SECONDS = 0.25, 2.0
_LAPSED = "drafts.seen < now() - interval '20 seconds'"
_PUT = f"""INSERT INTO drafts SELECT run, ?, ?, ?, now() FROM runs WHERE run = ? ON CONFLICT (run, call)
    DO UPDATE SET worker = excluded.worker, text = excluded.text, seen = excluded.seen
    WHERE drafts.worker = excluded.worker OR {_LAPSED}"""


def read(journal: Journal, run: str) -> dict[str, str]:
    with journal.transaction(write=False) as execute:
        return dict(
            execute(f"SELECT call, text FROM drafts WHERE run = ? AND NOT {_LAPSED}", (run,)).fetchall()
        )


class Publisher:
    """One transaction carries all of a worker's changes, however fast the models write."""

    def __init__(self, journal: Journal) -> None:
        self.journal, self._worker = journal, secrets.token_hex(8)
        self._texts: dict[Key, str] = {}
        self._changed: set[Key] = set()
        self._renewed = 0.0
        # Its own, so that a renewal never queues behind the calls.
        self._thread = ThreadPoolExecutor(1)

    async def claim(self, run: str, call: str) -> bool:
        if won := await asyncio.to_thread(self._write, {(run, call): ""}):
            self._texts[run, call] = ""
        return won

    def hear(self, run: str, call: str, text: str) -> None:
        if (run, call) in self._texts:
            self._texts[run, call] = text
            self._changed.add((run, call))

    def release(self, run: str, call: str) -> None:
        del self._texts[run, call]
        self._changed.add((run, call))

    def _write(self, texts: dict[Key, str | None]) -> bool:
        """None removes a row. False when another worker has one of the calls."""
        ours = True
        with self.journal.transaction(write=True) as execute:
            # In one order, so that two workers with the same calls cannot deadlock.
            for (run, call), text in sorted(texts.items()):
                if text is None:
                    execute(
                        "DELETE FROM drafts WHERE (run, call, worker) = (?, ?, ?)", (run, call, self._worker)
                    )
                else:
                    ours &= bool(execute(_PUT, (call, self._worker, storable(text), run)).rowcount)
        return ours

    async def flush(self) -> None:
        if monotonic() - self._renewed > _RENEW_SECONDS:
            self._changed |= self._texts.keys()
            self._renewed = monotonic()
        texts, self._changed = {key: self._texts.get(key) for key in self._changed}, set()
        with suppress(StorageError):
            if texts:
                await asyncio.get_running_loop().run_in_executor(self._thread, self._write, texts)
            return
        # A crash empties the table, so everything is written as soon as Postgres is back.
        self._changed |= texts.keys() | self._texts.keys()

    async def publish(self) -> None:
        while True:
            await self.flush()
            await asyncio.sleep(_WRITE_SECONDS)
