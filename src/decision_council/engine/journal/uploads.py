"""The tables and pictures of a file that was uploaded for a run. Any server on the journal can use them.

Once a run has them, their bytes are kept only with that run, and the handle ends when the run is deleted.
"""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from decision_council.engine.journal.sql import Journal, digest
from decision_council.errors import InputError, TooLarge
from decision_council.protocol.base import Attachment, Blob

LIFETIME = timedelta(hours=24)
MAX_WAITING_BYTES = 2 * 2**30
"""For one owner, of uploads that no run has yet."""


def _time(ahead: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) + ahead).isoformat(timespec="seconds")


def _outline(file: Attachment) -> str:
    """Its tables and pictures, without their bytes. The client holds the rest."""
    return file.with_changes(name="", text="", note=None).model_dump_json()


def keep(journal: Journal, owner: str, file: Attachment, run: str | None = None) -> str | None:
    """A new handle, or None for a file that is only text. With `run`, the file is one that the run has."""
    if not (file.tables or file.pictures):
        return None
    blobs: list[Blob] = [] if run else [*file.tables, *file.pictures]
    handle = secrets.token_urlsafe(24)
    with journal.transaction(write=True) as execute:
        waiting = "SELECT SUM(length(data)) FROM upload_blobs JOIN uploads USING (handle) WHERE owner = ?"
        size = (execute(waiting, (owner,)).fetchone()[0] or 0) + sum(len(blob.data) for blob in blobs)
        if size > MAX_WAITING_BYTES:
            raise TooLarge(
                f"{file.name}: your files that no run has used would pass "
                f"{MAX_WAITING_BYTES / 2**30:g} GB. Remove some, or wait a day for them to expire."
            )
        row = (digest(handle), owner, _time(LIFETIME), run, _outline(file))
        execute("INSERT INTO uploads VALUES (?, ?, ?, ?, ?)", row)
        for name, data in {blob.digest: blob.data for blob in blobs}.items():
            execute("INSERT INTO upload_blobs VALUES (?, ?, ?)", (digest(handle), name, data))
    return handle


def restore(journal: Journal, owner: str, handle: str, file: Attachment, *, whole: bool) -> Attachment:
    """`file` with the handle's tables and pictures. Their bytes are read only if `whole`."""
    with journal.transaction(write=False) as execute:
        query = "SELECT outline FROM uploads WHERE handle = ? AND owner = ? AND expires > ?"
        if not (row := execute(query, (digest(handle), owner, _time())).fetchone()):
            raise InputError(f"{file.name}: its upload has expired or was deleted. Attach the file again.")
        query = "SELECT digest, data FROM upload_blobs WHERE handle = ?"
        data = dict(execute(query, (digest(handle),)).fetchall()) if whole else {}
    kept = Attachment.model_validate_json(row[0])
    if not whole:
        return file.with_changes(tables=kept.tables, pictures=kept.pictures)

    def filled(blobs: Sequence[Blob]) -> list[Blob]:
        return [each.with_changes(data=data.get(each.digest) or journal.blob(each.digest)) for each in blobs]

    return file.with_changes(tables=filled(kept.tables), pictures=filled(kept.pictures))


def hand_over(journal: Journal, owner: str, handles: Sequence[str], run: str) -> None:
    """Ties these uploads, and any other of the same files, to the run that now holds their bytes."""
    same = """SELECT handle FROM uploads WHERE owner = ?
        AND outline = (SELECT outline FROM uploads WHERE handle = ?)"""
    with journal.transaction(write=True) as execute:
        for handle in map(digest, handles):
            execute(f"DELETE FROM upload_blobs WHERE handle IN ({same})", (owner, handle))
            execute(f"UPDATE uploads SET run = ? WHERE handle IN ({same})", (run, owner, handle))


def discard(journal: Journal, handles: Sequence[str] = ()) -> None:
    """Removes these uploads, and all that have expired."""
    with journal.transaction(write=True) as execute:
        execute("DELETE FROM uploads WHERE expires <= ?", (_time(),))
        for handle in handles:
            execute("DELETE FROM uploads WHERE handle = ?", (digest(handle),))
