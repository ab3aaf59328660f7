"""The journal's queries, in SQL that SQLite and Postgres both speak."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date, datetime
from hashlib import sha256
from typing import Any, ClassVar

from pydantic import ValidationError

from decision_council.engine.journal import search as fulltext
from decision_council.engine.journal.schema import MIGRATIONS, Execute
from decision_council.engine.journal.summary import Summary
from decision_council.errors import Conflict, Damaged, NotFound, StorageError
from decision_council.protocol.base import Picture, Table
from decision_council.protocol.events import Event, Started, load_event
from decision_council.protocol.spec import Spec

Filter = tuple[str, Any]
"""A condition with one mark, and its value. With None for a value it is left out."""

RUN_ID_CHARS = 12
_ALL = 2**31


def storable(text: str) -> str:
    """Neither database takes half a surrogate pair, and Postgres takes no NUL."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()


def number_for(name: str) -> int:
    """Fits a signed 64-bit integer."""
    return int(digest(name)[:15], 16)


def damaged(run: str, what: str) -> Damaged:
    return Damaged(
        f"Run {run} is damaged: {what} cannot be read. Other runs are not affected. "
        f"Restore the journal from a backup, or remove the run with: council delete {run}"
    )


def blobs_of(spec: Spec) -> list[Table | Picture]:
    files = (*spec.attachments, *spec.notes)
    return [blob for file in files for group in (file.tables, file.pictures) for blob in group]


def _where(filters: Sequence[Filter]) -> tuple[str, list[Any]]:
    used = [(clause, value) for clause, value in filters if value is not None]
    return " AND ".join(clause for clause, _ in used), [value for _, value in used]


def _first_due(summary: Summary) -> str | None:
    """The earliest day of its open tripwires, or blank if one has none."""
    closed = {number for number, event in summary.settled.items() if event.state != "open"}
    days = [str(day or "") for number, day in enumerate(summary.days, 1) if number not in closed]
    return min(days, default=None)


def unreadable(run: str, decision: str, created: str, parent: str | None) -> Summary:
    """The card of a run of which nothing else can be read."""
    return Summary(
        run=run,
        decision=decision,
        status="incomplete",
        created=datetime.fromisoformat(created),
        title="(damaged)",
        question="",
        parent=parent,
        damaged=True,
    )


class Journal(ABC):
    """Append-only events, keyed by run and sequence so that racing writers cannot both append."""

    FORMAT_2: ClassVar[tuple[str, ...]]
    """What this database needs of its own, above all `blobs (digest, data)` and `search (rowid, words)`."""
    ADD_WORDS: ClassVar[str]
    MATCH: ClassVar[str]
    """A condition on `search`, with a mark for what `any_of` gives."""
    BEST_FIRST: ClassVar[str]
    """An order for matches. Any mark in it takes the same value."""

    @abstractmethod
    def any_of(self, terms: Sequence[str]) -> str:
        """A full-text query for words that start with any of these."""

    @abstractmethod
    def transaction(self, *, write: bool) -> AbstractContextManager[Execute]:
        """Raises StorageError for whatever goes wrong in the database."""

    @abstractmethod
    def hold(self, run: str) -> AbstractContextManager[None]:
        """The sole right to drive a run, which ends with its process. Raises Conflict when it is taken."""

    @abstractmethod
    def held(self, run: str) -> bool: ...

    @abstractmethod
    def lock(self, execute: Execute, name: str, *, shared: bool = False) -> None:
        """Until this transaction ends, writers that take the same name wait, unless both share it."""

    @abstractmethod
    def owe_erasure(self, execute: Execute, rows: str, values: Sequence[Any] = ()) -> None:
        """Notes that `rows`, a table and a WHERE clause, are about to be deleted or overwritten."""

    @abstractmethod
    def erase(self) -> None:
        """Removes deleted rows from the database's files, or raises StorageError."""

    def migrate(self, execute: Execute, where: str) -> None:
        """The caller keeps other processes out meanwhile."""
        execute("CREATE TABLE IF NOT EXISTS journal_format (version INTEGER PRIMARY KEY)")
        found = execute("SELECT MAX(version) FROM journal_format").fetchone()[0] or 0
        if found > len(MIGRATIONS):
            raise StorageError(
                f"The journal {where} has format {found}, and this release reads up to format "
                f"{len(MIGRATIONS)}. Upgrade decision-council to open it."
            )
        for version, steps in enumerate(MIGRATIONS[found:], found + 1):
            for step in steps:
                if isinstance(step, str):
                    execute(step)
                else:
                    step(self, execute)
            execute("INSERT INTO journal_format VALUES (?)", (version,))

    def create(
        self,
        summary: Summary,
        events: Sequence[Event],
        key: str | None = None,
        *,
        source: "Journal | None" = None,
    ) -> str:
        """Returns the run's id, which is an earlier run's if its owner has used `key` before.

        What it builds on must be in this journal, unless it is copied from `source`: its parent, the runs
        that it remembers, and any table or picture that comes without its bytes.
        """
        assert isinstance(events[0], Started)
        spec, run = events[0].spec, summary.run
        created = summary.created.isoformat(timespec="microseconds")
        with self.transaction(write=True) as execute:
            if not execute(
                """INSERT INTO runs (run, created, owner, request_key, parent, listed, workspace, decision,
                   status, length, summary, indexed_digest) VALUES (?, ?, ?, ?, ?, ?, ?, '', '', 0, '', '')
                   ON CONFLICT DO NOTHING""",
                (run, created, summary.owner, key, summary.parent, int(spec.listed), spec.workspace),
            ).rowcount:
                earlier = "SELECT run FROM runs WHERE run = ? OR (owner = ? AND request_key = ?)"
                return str(execute(earlier, (run, summary.owner, key)).fetchone()[0])
            self._append(execute, summary, 0, events)
            needed = [] if source else [*filter(None, [summary.parent]), *summary.drew_on]
            if needed or blobs_of(spec):
                self.lock(execute, "deletion", shared=True)
            for other in needed:
                if not execute("SELECT 1 FROM runs WHERE run = ?", (other,)).fetchone():
                    raise Conflict(f"Run {other}, which this one would build on, has just been deleted.")
            for other in set(summary.drew_on):
                execute("INSERT INTO memories VALUES (?, ?)", (run, other))
            for blob in blobs_of(spec):
                self._link(execute, run, blob, source)
        return run

    def _link(self, execute: Execute, run: str, blob: Table | Picture, source: "Journal | None") -> None:
        if not execute("SELECT 1 FROM blobs WHERE digest = ?", (blob.digest,)).fetchone():
            data = source.blob(blob.digest) if source else blob.data
            if not data:
                raise NotFound(f"The data of {blob.name} has been deleted. Attach its file again.")
            execute("INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING", (blob.digest, data))
        execute("INSERT INTO run_blobs VALUES (?, ?) ON CONFLICT DO NOTHING", (run, blob.digest))

    def _rows(self, query: str, values: Sequence[Any]) -> list[Any]:
        with self.transaction(write=False) as execute:
            return list(execute(query, tuple(values)).fetchall())

    def blob(self, digest: str) -> bytes:
        """The bytes of a table or picture that some run has attached."""
        if not (rows := self._rows("SELECT data FROM blobs WHERE digest = ?", [digest])):
            raise NotFound("An attached table or picture is no longer in the journal.")
        return bytes(rows[0][0])

    def keyed(self, owner: str, key: str) -> str | None:
        """The run that was created with this key."""
        rows = self._rows("SELECT run FROM runs WHERE owner = ? AND request_key = ?", [owner, key])
        return str(rows[0][0]) if rows else None

    def append(
        self, summary: Summary, at: int, events: Sequence[Event], rewritten: Mapping[int, Event] | None = None
    ) -> bool:
        """False when the run no longer has exactly `at` events: someone else wrote first.

        Earlier events are `rewritten`, by their place, only to take a deleted decision's text out of them.
        """
        with self.transaction(write=True) as execute:
            if not self._append(execute, summary, at, events):
                return False
            if rewritten:
                self.owe_erasure(execute, "events WHERE run = ?", (summary.run,))
            for seq, event in (rewritten or {}).items():
                values = (event.model_dump_json(), summary.run, seq)
                execute("UPDATE events SET body = ? WHERE run = ? AND seq = ?", values)
            return True

    def _append(self, execute: Execute, summary: Summary, at: int, events: Sequence[Event]) -> bool:
        values = (at + len(events), summary.run, at)
        if not execute("UPDATE runs SET length = ? WHERE run = ? AND length = ?", values).rowcount:
            return False
        for seq, event in enumerate(events, at):
            execute("INSERT INTO events VALUES (?, ?, ?)", (summary.run, seq, event.model_dump_json()))
        self.file(execute, summary)
        return True

    def file(self, execute: Execute, card: Summary) -> None:
        """Stores a run's card, and indexes its text if that has changed."""
        indexed, search_id = digest(card.text), number_for(card.run)
        before, owner = execute(
            "SELECT indexed_digest, owner FROM runs WHERE run = ?", (card.run,)
        ).fetchone()
        if owner != card.owner:
            # The key was the last owner's, and the new one may have used the same.
            execute("UPDATE runs SET owner = ?, request_key = NULL WHERE run = ?", (card.owner, card.run))
        stored = card.model_dump_json()
        execute(
            """UPDATE runs SET status = ?, summary = ?, decision = ?, first_due = ?, indexed_digest = ?,
               search_id = ? WHERE run = ?""",
            (card.status, stored, card.decision, _first_due(card), indexed, search_id, card.run),
        )
        if before != indexed:
            execute("DELETE FROM search WHERE rowid = ?", (search_id,))
            execute(self.ADD_WORDS, (search_id, fulltext.indexed(card.text)))

    def read(self, run: str, start: int = 0) -> list[Event]:
        run = storable(run)
        rows = self._rows(
            """SELECT length, seq, body FROM runs LEFT JOIN events ON events.run = runs.run AND seq >= ?
               WHERE runs.run = ? ORDER BY seq""",
            [start, run],
        )
        if not rows:
            raise NotFound(f"There is no run {run}.")
        bodies = {seq: body for _, seq, body in rows}
        events = []
        for seq in range(start, rows[0][0]):
            try:
                events.append(load_event(bodies.get(seq, "")))
            except ValidationError:
                raise damaged(run, f"its event {seq}") from None
        return events

    def _cards(self, rest: str, values: Sequence[Any]) -> list[Summary]:
        cards = []
        query = f"SELECT summary, runs.run, runs.decision, created, parent FROM runs {rest}"
        for stored, *columns in self._rows(query, values):
            try:
                cards.append(Summary.model_validate_json(stored))
            except ValidationError:
                cards.append(unreadable(*columns))
        return cards

    def _matching(self, search: str) -> list[Filter]:
        found = f"SELECT decision FROM runs WHERE search_id IN (SELECT rowid FROM search WHERE {self.MATCH})"
        terms = fulltext.terms(search)
        if search.strip() and not terms:
            return [("0 = ?", 1)]
        return [(f"decision IN ({found})", self.any_of([term])) for term in terms]

    def summaries(
        self,
        *,
        owner: str | None = None,
        prefix: str = "",
        status: str | None = None,
        parent: str | None = None,
        limit: int | None = None,
        unlisted: bool = False,
    ) -> list[Summary]:
        """Runs, newest first."""
        prefix = storable(prefix).lower()
        where, values = _where(
            [
                ("listed >= ?", int(not unlisted)),
                ("owner = ?", owner),
                ("status = ?", status),
                ("parent = ?", parent),
                (
                    "run = ?" if len(prefix) == RUN_ID_CHARS else f"substr(run, 1, {len(prefix)}) = ?",
                    prefix or None,
                ),
            ]
        )
        return self._cards(
            f"WHERE {where} ORDER BY created DESC LIMIT ?", [*values, min(limit or _ALL, _ALL)]
        )

    def decisions(
        self,
        *,
        owner: str | None = None,
        search: str = "",
        due_by: date | None = None,
        limit: int | None = None,
    ) -> list[list[Summary]]:
        """The cards of each decision, oldest first. The decision with the newest run leads.

        Each word of `search` must start a word in one of its runs. `due_by` keeps those in which some
        verdict, current or not, has a tripwire that it has not settled, undated or due by then.
        """
        where, values = _where(
            [
                ("listed = ?", 1),
                ("owner = ?", owner),
                ("decision IN (SELECT decision FROM runs WHERE first_due <= ?)", due_by and str(due_by)),
                *self._matching(search),
            ]
        )
        chosen = f"""SELECT decision, MAX(created) AS newest FROM runs WHERE {where}
            GROUP BY decision ORDER BY newest DESC LIMIT ?"""
        found: dict[str, list[Summary]] = {}
        for card in self._cards(
            f"JOIN ({chosen}) AS chosen ON chosen.decision = runs.decision ORDER BY newest DESC, created",
            [*values, min(limit or _ALL, _ALL)],
        ):
            found.setdefault(card.decision, []).append(card)
        return list(found.values())

    def decision(self, run: str) -> list[Summary]:
        """The cards of the decision that a run belongs to, oldest first."""
        own = "SELECT decision FROM runs WHERE run = ?"
        if not (cards := self._cards(f"WHERE decision = ({own}) ORDER BY created", [storable(run)])):
            raise NotFound(f"There is no run {storable(run)}.")
        return cards

    def digs(self, decision: str) -> list[Summary]:
        """The narrower questions asked of any of its verdicts, oldest first."""
        parents = "SELECT run FROM runs WHERE decision = ?"
        cards = self._cards(f"WHERE parent IN ({parents}) AND listed = 1 ORDER BY created", [decision])
        return [card for card in cards if card.follow_up == "dig"]

    def drawing_on(self, run: str) -> list[Summary]:
        """The runs whose framer was given this run's verdict, oldest first."""
        cards = self._cards(
            "WHERE run IN (SELECT run FROM memories WHERE source = ?) ORDER BY created", [run]
        )
        return [card for card in cards if card.damaged or run in card.drew_on]

    def resembling(self, terms: Sequence[str], owner: str, workspace: str, limit: int) -> list[str]:
        """Runs with the most telling of these words, best first."""
        query = f"""SELECT run FROM search CROSS JOIN runs WHERE search_id = search.rowid AND owner = ?
            AND workspace = ? AND listed = 1 AND {self.MATCH} ORDER BY {self.BEST_FIRST} LIMIT {limit}"""
        marks = 1 + self.BEST_FIRST.count("?")
        return [run for (run,) in self._rows(query, [owner, workspace, *[self.any_of(terms)] * marks])]

    def delete(self, runs: Collection[str]) -> None:
        """All of them or none, with the tables and pictures that only they had. `erase` must follow."""
        with self.transaction(write=True) as execute:
            self.lock(execute, "deletion")
            for run in runs:
                self.owe_erasure(execute, "events WHERE run = ?", (run,))
                self.owe_erasure(execute, "search WHERE rowid = ?", (number_for(run),))
                execute("DELETE FROM runs WHERE run = ?", (run,))
                execute("DELETE FROM search WHERE rowid = ?", (number_for(run),))
            for run in runs:
                if late := execute("SELECT run FROM runs WHERE parent = ?", (run,)).fetchone():
                    raise Conflict(f"Run {run} has a follow-up, {late[0]}. Nothing was deleted.")
            unused = "blobs WHERE digest NOT IN (SELECT digest FROM run_blobs)"
            self.owe_erasure(execute, unused)
            execute(f"DELETE FROM {unused}")
