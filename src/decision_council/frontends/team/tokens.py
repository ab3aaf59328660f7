"""Who is asking. A token is shown once, and the journal keeps only its digest."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from unicodedata import normalize

from decision_council.engine.journal.sql import Journal, digest
from decision_council.errors import InputError, NotFound

MAX_NAME_CHARS = 100
_ID_CHARS = 12


@dataclass(frozen=True)
class Token:
    id: str
    owner: str
    issued: str
    revoked: str | None


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def person(name: str) -> str:
    """One spelling a person, so that a second token opens the same runs."""
    name = normalize("NFC", " ".join(name.split()).lower())
    if not (0 < len(name) <= MAX_NAME_CHARS and name.isprintable()):
        raise InputError(f"A person's name takes 1 to {MAX_NAME_CHARS} printable characters.")
    return name


def issue(journal: Journal, name: str) -> tuple[Token, str]:
    secret = f"council_{secrets.token_urlsafe(32)}"
    token = Token(digest(secret)[:_ID_CHARS], person(name), _now(), None)
    with journal.transaction(write=True) as execute:
        execute("INSERT INTO tokens VALUES (?, ?, ?, NULL)", (digest(secret), token.owner, token.issued))
    return token, secret


def listed(journal: Journal) -> list[Token]:
    with journal.transaction(write=False) as execute:
        rows = execute("SELECT digest, owner, issued, revoked FROM tokens ORDER BY owner, issued").fetchall()
    return [Token(whole[:_ID_CHARS], *rest) for whole, *rest in rows]


def revoke(journal: Journal, name: str) -> list[Token]:
    """One token by its id, or all of a person's. The rows stay, so that the server stays closed."""
    name = person(name)
    with journal.transaction(write=True) as execute:
        execute(
            "UPDATE tokens SET revoked = ? WHERE revoked IS NULL AND ? IN (owner, substr(digest, 1, ?))",
            (_now(), name, _ID_CHARS),
        )
    if not (found := [token for token in listed(journal) if name in (token.id, token.owner)]):
        raise NotFound("No token has that id or owner. `council token list` shows them.")
    return found


def identify(journal: Journal) -> Callable[[str | None], str | None]:
    """From a token to its owner, or None. Until one is issued all are "", whom only loopback admits."""

    def owner(token: str | None) -> str | None:
        with journal.transaction(write=False) as execute:
            query = "SELECT owner FROM tokens WHERE digest = ? AND revoked IS NULL"
            if token and (row := execute(query, (digest(token),)).fetchone()):
                return str(row[0])
            return "" if not execute("SELECT 1 FROM tokens LIMIT 1").fetchone() else None

    return owner
