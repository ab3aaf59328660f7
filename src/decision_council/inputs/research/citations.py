"""Check that cited pages exist and hold the words quoted from them."""

from __future__ import annotations

import asyncio
import socket
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from decision_council.inputs.research.addresses import web_address
from decision_council.inputs.research.fetch import LimitReached, Page, fetch
from decision_council.inputs.research.quotes import Text, too_short
from decision_council.inputs.research.text import page_text
from decision_council.protocol.base import Citation

if TYPE_CHECKING:
    from ssl import SSLContext

MAX_PAGES = 20
SECONDS = 20.0

Outcome = tuple[Literal["quoted", "not_quoted", "missing", "unreachable"], str]
Outcomes = dict[str | None, Outcome]  # by quote


async def check_citations(cited: Sequence[tuple[str, str | None]], allow_private: bool) -> list[Citation]:
    """One citation for each (url, quote), in order. A failure is a state, never an exception."""
    import httpx2

    deadline = time.monotonic() + SECONDS
    quotes: dict[str, list[str | None]] = {}
    for url, quote in cited:
        if address := web_address(url):
            quotes.setdefault(address, []).append(quote)
    tls = httpx2.create_ssl_context()
    chosen = list(quotes)[:MAX_PAGES]
    checks = (_check_page(address, quotes[address], allow_private, tls, deadline) for address in chosen)
    pages = dict(zip(chosen, await asyncio.gather(*checks), strict=True))

    def citation(url: str, quote: str | None) -> Citation:
        address = web_address(url)
        outcome: Outcome
        if address is None:
            outcome = "missing", "not a web address"
        elif address not in pages:
            outcome = "unreachable", f"not fetched: only the first {MAX_PAGES} pages are checked"
        else:
            outcome = pages[address][quote]
        return Citation(url=url, quote=quote, state=outcome[0], detail=outcome[1])

    return [citation(url, quote) for url, quote in cited]


async def _check_page(
    url: str, quotes: list[str | None], allow_private: bool, tls: SSLContext, deadline: float
) -> Outcomes:
    outcome: Outcome
    try:
        async with asyncio.timeout(deadline - time.monotonic()):
            page = await fetch(url, allow_private, tls)
            if page.status < 300:
                return await asyncio.to_thread(_look_for, quotes, page, deadline)
        outcome = "missing" if page.status in (404, 410) else "unreachable", f"HTTP {page.status}"
    except TimeoutError:
        outcome = "unreachable", f"not read within {SECONDS:g} s"
    except LimitReached as refusal:
        outcome = "unreachable", f"refused: {refusal}"
    except socket.gaierror:
        outcome = "unreachable", "the host name could not be looked up"
    except Exception as error:
        # The type alone: a message can repeat the server's bytes, and details go on to the chair.
        outcome = "unreachable", f"the page could not be read ({type(error).__name__})"
    return dict.fromkeys(quotes, outcome)


def _look_for(quotes: list[str | None], page: Page, deadline: float) -> Outcomes:
    text = Text(page_text(page, deadline) if any(quotes) else "")
    return {quote: _judge(quote, text) for quote in quotes}


def _judge(quote: str | None, text: Text) -> Outcome:
    if not quote:
        return "not_quoted", "the page exists; no quotation was given"
    if too_short(quote):
        return "not_quoted", "the page exists; the quotation is too short to prove anything"
    if not text.letters:
        return "not_quoted", "the page exists but has no readable text"
    if not text.holds(quote):
        return "not_quoted", "the page exists but the quoted words were not found"
    return "quoted", "the page holds the quoted words"
