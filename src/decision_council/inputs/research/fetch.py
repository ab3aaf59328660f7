"""Fetch a page whose address came from a model, and so cannot be trusted."""

from __future__ import annotations

import asyncio
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from decision_council.inputs.research.addresses import Address, is_public, literal, web_address

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx2

MAX_BYTES = 10_000_000
MAX_REDIRECTS = 5
CONNECT_SECONDS = 5  # short enough to leave time for a host's next address
HEADERS = {"User-Agent": "decision-council (citation check)", "Accept": "*/*", "Accept-Encoding": "gzip"}


class LimitReached(Exception):
    """One of our own limits stopped the fetch. The message says which."""


@dataclass(frozen=True)
class Page:
    status: int
    content_type: str = ""
    body: bytes = b""


async def fetch(url: str, allow_private: bool, tls: SSLContext) -> Page:
    """The page at the end of any redirects. The caller limits the time."""
    import httpx2

    for _ in range(MAX_REDIRECTS + 1):
        addresses = await _checked_addresses(url, allow_private)
        # A bare transport has no cookies, proxy or .netrc. A new one for each hop shares no connection
        # between two names at one address, so each name's certificate is checked.
        async with httpx2.AsyncHTTPTransport(verify=tls) as transport:
            response = await _get(transport, url, addresses)
            try:
                if response.is_success:
                    body = await read_capped(response)
                    return Page(response.status_code, response.headers.get("content-type", ""), body)
            finally:
                await response.aclose()
        if not response.has_redirect_location:
            return Page(response.status_code)
        target = web_address(urljoin(url, response.headers["location"]))
        if target is None:
            raise LimitReached("it redirects to something that is not a web address")
        url = target
    raise LimitReached(f"it redirects more than {MAX_REDIRECTS} times")


async def read_capped(response: httpx2.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():  # decompressed a bounded piece at a time
        body += chunk
        if len(body) > MAX_BYTES:
            raise LimitReached(f"the reply is larger than {MAX_BYTES:,} bytes")
    return bytes(body)


async def _checked_addresses(url: str, allow_private: bool) -> list[Address]:
    import httpx2

    parts = urlsplit(url)
    if "@" in parts.netloc:
        raise LimitReached("the address holds a user name or password")
    if spelled := literal(parts.hostname or ""):
        addresses = [spelled]
    else:
        name = httpx2.URL(url).raw_host.decode()
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
        addresses = [ip_address(entry[4][0]) for entry in found]
    if not allow_private and not all(map(is_public, addresses)):
        raise LimitReached("it leads to a private address, and allow_private_fetch is off")
    return addresses


async def _get(transport: httpx2.AsyncHTTPTransport, url: str, addresses: list[Address]) -> httpx2.Response:
    """Connect by number, since a second look-up of the name could give an address that was never checked."""
    import httpx2

    named = httpx2.URL(url)
    request = httpx2.Request(
        "GET",
        named.copy_with(host=str(addresses[0])),
        headers={"Host": named.netloc.decode(), **HEADERS},
        extensions={"sni_hostname": named.raw_host.decode(), "timeout": {"connect": CONNECT_SECONDS}},
    )
    try:
        return await transport.handle_async_request(request)
    except (httpx2.ConnectError, httpx2.ConnectTimeout):
        if len(addresses) == 1:
            raise
        return await _get(transport, url, addresses[1:])
