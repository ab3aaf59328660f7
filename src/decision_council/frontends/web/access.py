"""Who may reach the server, and whose runs they then see."""

import asyncio
import ipaddress
import os
import secrets
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from filelock import FileLock

from decision_council.engine.journal.sql import digest
from decision_council.errors import StorageError

Identify = Callable[[str | None], str | None]
"""From a token, or none, to its owner; None refuses it. It may block."""

LOCAL_OWNER = ""
COOKIE = "council_token"
WRONG_TOKEN_SECONDS = 0.5


def hostname(address: str) -> str:
    """Of a Host header, an origin, or a name as a deployment writes it. Blank if it has none."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def _ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _loopback(name: str) -> bool:
    address = _ip(name)
    return address.is_loopback if address else name == "localhost"


def sendable(token: str) -> bool:
    """Whether a header or a cookie can carry it."""
    return token.isascii() and token.isprintable()


def exposed(host: str, public_hosts: Sequence[str]) -> bool:
    """A public name on a loopback address means a proxy, and so other machines."""
    return bool(public_hosts) or not _loopback(host)


def kept_token(file: Path) -> str:
    """Made on first use, in a file that only this user can read."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (
            FileLock(file.with_suffix(".lock")),
            open(os.open(file, os.O_RDWR | os.O_CREAT, 0o600), "r+") as kept,
        ):
            file.chmod(0o600)
            if not (token := kept.read().strip()):
                token = secrets.token_urlsafe(32)
                kept.write(token)
            return token
    except (OSError, UnicodeError) as error:
        raise StorageError(
            f"The token cannot be kept in {file}: {error}. Set COUNCIL_TOKEN instead."
        ) from None


class Access:
    def __init__(
        self, host: str, public_hosts: Sequence[str], token: str | None, identify: Identify | None
    ) -> None:
        self.host, self.public_hosts, self.token, self.identify = host, public_hosts, token, identify
        self._codes: dict[str, float] = {}
        self._proven: set[tuple[str, str]] = set()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def _public(self, name: str) -> bool:
        return bool(name) and name in map(hostname, self.public_hosts)

    def knows(self, host_header: str) -> bool:
        """A foreign name is how a web page would reach us by DNS rebinding. A bare address cannot be rebound."""
        name = hostname(host_header)
        bound = name == self.host.lower() or (_ip(name) is not None and not _loopback(self.host))
        return bound or _loopback(name) or self._public(name)

    def same_site(self, origin: str, host_header: str) -> bool:
        """A proxy may rewrite Host, so a public name is accepted too, with the port it was given."""
        named = [host_header, *(name.split("://")[-1].rstrip("/") for name in self.public_hosts)]
        return origin.lower().partition("://")[2] in [name.lower() for name in named if name]

    def new_code(self, seconds: float) -> str:
        """Signs the local owner in, once. A link that holds it is worthless in a browser's history."""
        code = secrets.token_urlsafe(24)
        self._codes[digest(code)] = time.time() + seconds
        return code

    def redeem(self, code: str) -> str | None:
        """The token, for a code that is still good."""
        return self.token if self._codes.pop(digest(code), 0) > time.time() else None

    def _owner(self, token: str | None) -> str | None:
        if self.token and token and secrets.compare_digest(token.encode(), self.token.encode()):
            return LOCAL_OWNER
        demanded = bool(self.token) or exposed(self.host, self.public_hosts)
        if demanded and not token:
            return None
        owner = self.identify(token) if self.identify else LOCAL_OWNER
        return None if demanded and not owner else owner

    async def owner(self, token: str | None, address: str) -> str | None:
        """An address tries new tokens one at a time, with a pause after each wrong one.

        A token that has already worked from there does not queue, so guessing locks nobody out.
        """
        if not token:
            return await asyncio.to_thread(self._owner, None)
        tried = (address, digest(token))
        if tried in self._proven and (owner := await asyncio.to_thread(self._owner, token)) is not None:
            return owner
        async with self._turns.setdefault(address, asyncio.Lock()):
            owner = await asyncio.to_thread(self._owner, token)
            if owner is None:
                await asyncio.sleep(WRONG_TOKEN_SECONDS)
            else:
                self._proven.add(tried)
            return owner
