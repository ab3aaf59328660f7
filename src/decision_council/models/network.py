"""How a server is reached: through which proxy, and trusting which certificates."""

import os
import socket
import ssl
from functools import cache
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from decision_council.errors import InputError

if TYPE_CHECKING:
    import httpx2

Client = TypeVar("Client", "httpx2.Client", "httpx2.AsyncClient")


def client(kind: type[Client], url: str, **options: Any) -> Client:
    """A client for one server. Text for this machine never goes through a proxy."""
    # Loading the trusted certificates takes time, and plain HTTP needs none.
    verify = _trusted() if urlsplit(url).scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if is_loopback(url):
        return kind(verify=verify, trust_env=False, **options)
    try:
        return kind(verify=verify, **options)
    except ValueError:  # httpx gives up on any variable that it cannot use, even one meant for other hosts
        variable = proxy_variable(url)
    proxy = os.environ[variable] if variable else None
    if proxy:  # GNOME writes socks:// for version 5
        proxy = proxy.replace("socks://", "socks5://", 1) if "://" in proxy else f"http://{proxy}"
    try:
        return kind(verify=verify, trust_env=False, proxy=proxy, **options)
    except ValueError:
        raise InputError(
            f"The proxy in {variable} cannot be used: it must start with http://, https:// or socks5://. "
            f"Correct it where the council runs, or add {urlsplit(url).hostname} to NO_PROXY."
        ) from None


def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").removesuffix(".")
    try:
        address = ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    # People copy 0.0.0.0 from the address that their server listens on.
    return address.is_loopback or address.is_unspecified


def proxy_variable(url: str) -> str | None:
    """The variable that sends requests for this address through a proxy."""
    from urllib.request import proxy_bypass  # slow to import, and needed only after a failure

    parts = urlsplit(url)
    if is_loopback(url) or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    variables = (f"{parts.scheme}_proxy", f"{parts.scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY")
    return next(filter(os.environ.get, variables), None)


@cache
def _trusted() -> ssl.SSLContext:
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise InputError(
            f"SSL_CERT_FILE names no readable file of certificates ({error.strerror or error}). "
            "Correct it where the council runs."
        ) from None
