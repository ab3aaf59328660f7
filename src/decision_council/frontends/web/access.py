"""Who may reach the server, and whose runs they then see."""

import ipaddress
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

Identify = Callable[[str | None], str | None]
"""From a token, or none, to its owner; None refuses it. It may block."""

LOCAL_OWNER = ""
COOKIE = "council_token"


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


@dataclass(frozen=True)
class Access:
    host: str
    public_hosts: Sequence[str]
    token: str | None
    identify: Identify | None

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

    def owner(self, token: str | None) -> str | None:
        if self.token and token and secrets.compare_digest(token.encode(), self.token.encode()):
            return LOCAL_OWNER
        owner = self.identify(token) if self.identify else LOCAL_OWNER
        nameless_allowed = not self.token and not exposed(self.host, self.public_hosts)
        return owner if owner or nameless_allowed else None
