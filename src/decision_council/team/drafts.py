"""The text so far of calls in flight, where any server can read it. Losing it loses nothing."""

import asyncio
from contextlib import suppress
from time import monotonic

from decision_council.errors import StorageError
from decision_council.journal.sql import Journal, storable

Key = tuple[str, str]
"""A run and one of its calls."""

_WRITE_SECONDS, _TOUCH_SECONDS = 0.25, 2.0
_FRESH = "seen > now() - interval '8 seconds'"


def read(journal: Journal, run: str) -> dict[str, str]:
    """Has an entry, if only an empty one, for each call that a living worker is on."""
    with journal.transaction(write=False) as execute:
        return dict(execute(f"SELECT call, text FROM drafts WHERE run = ? AND {_FRESH}", (run,)).fetchall())


class Publisher:
    """One transaction carries all of a worker's changes, however fast the models write."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.texts: dict[Key, str] = {}
        self._written: dict[Key, str] = {}
        self._touched = 0.0

    def _write(self, changed: dict[Key, str], gone: set[Key], touch: bool) -> None:
        with self.journal.transaction(write=True) as execute:
            execute("SET LOCAL synchronous_commit = off")
            # In one order, so that two workers with the same calls cannot deadlock.
            for run, call in sorted(changed.keys() | gone):
                if (run, call) in gone:
                    execute("DELETE FROM drafts WHERE run = ? AND call = ?", (run, call))
                    continue
                execute(
                    """INSERT INTO drafts SELECT run, ?, ?, now() FROM runs WHERE run = ?
                       ON CONFLICT (run, call) DO UPDATE SET text = excluded.text, seen = excluded.seen""",
                    (call, storable(changed[run, call]), run),
                )
            if touch:
                execute("DELETE FROM drafts WHERE seen < now() - interval '1 minute'")

    async def flush(self) -> None:
        texts, touch = dict(self.texts), monotonic() - self._touched > _TOUCH_SECONDS
        changed = {key: text for key, text in texts.items() if touch or self._written.get(key) != text}
        if changed or texts.keys() != self._written.keys():
            with suppress(StorageError):
                await asyncio.to_thread(self._write, changed, self._written.keys() - texts.keys(), touch)
                self._written, self._touched = texts, monotonic() if touch else self._touched

    async def publish(self) -> None:
        while True:
            await self.flush()
            await asyncio.sleep(_WRITE_SECONDS)
