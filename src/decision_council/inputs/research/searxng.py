"""Search through the user's own SearXNG, for models that have no search of their own."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, ValidationError

from decision_council.errors import CouncilError
from decision_council.inputs.research.addresses import web_address
from decision_council.inputs.research.fetch import LimitReached, read_capped

if TYPE_CHECKING:
    import httpx2

MAX_QUERIES = 8
RESULTS_A_QUERY = 5
MAX_URL = 500
MAX_CHARACTERS = 20_000
SECONDS = 20.0
HINTS = {
    403: ", which usually means that its JSON format is off: add json to search.formats in its settings.yml",
    404: ": check that searxng_url is its base address",
    429: ": its limiter is turning requests away",
}
# At the start of a word these choose an engine, a language or a timeout, or redirect to another site.
OPERATORS = re.compile(r"(?<!\S)[!:<]+")


class SearchError(CouncilError):
    """The search gave nothing to cite."""


class Hit(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    date: str | None = Field(default=None, alias="publishedDate")


class Reply(BaseModel):
    results: list[Hit]
    unresponsive_engines: list[list[str]] = []


async def search(address: str, queries: Sequence[str]) -> str:
    """The top results of each query as plain text. Queries that failed or were not sent are named in it."""
    import httpx2

    base = web_address(address)
    if base is None:
        raise SearchError("searxng_url must be an http:// or https:// address")
    endpoint = base.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
    asked = list(dict.fromkeys(text for query in queries if (text := _line(OPERATORS.sub("", query), 300))))
    if not asked:
        raise SearchError("there was nothing to search for")
    sent = asked[:MAX_QUERIES]
    tls = httpx2.create_ssl_context()
    async with httpx2.AsyncClient(verify=tls, trust_env=False, follow_redirects=True, timeout=None) as client:
        answers = await asyncio.gather(*(_ask(client, endpoint, query) for query in sent))
    failures = [answer for answer in answers if isinstance(answer, str)]
    if len(failures) == len(sent):
        raise SearchError("; ".join(dict.fromkeys(failures)))
    seen: set[str | None] = set()
    room = MAX_CHARACTERS // len(sent)
    sections = [_section(query, answer, seen, room) for query, answer in zip(sent, answers, strict=True)]
    if unsent := len(asked) - len(sent):
        sections.append(f"Not searched: {unsent} more past the limit of {MAX_QUERIES} queries.")
    return "\n\n".join(sections)


async def _ask(client: httpx2.AsyncClient, endpoint: str, query: str) -> list[Hit] | str:
    """The hits, or why there are none. The reason never repeats the address, which may hold a password."""
    import httpx2

    params = {"q": query, "format": "json"}
    try:
        async with asyncio.timeout(SECONDS), client.stream("GET", endpoint, params=params) as response:
            if not response.is_success:
                return f"SearXNG answered HTTP {response.status_code}{HINTS.get(response.status_code, '')}"
            reply = Reply.model_validate_json(await read_capped(response))
    except TimeoutError:
        return f"SearXNG did not answer within {SECONDS:g} s"
    except ValidationError:
        return "searxng_url did not answer with SearXNG's JSON"
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, LimitReached) as error:
        return f"the request to SearXNG failed: {_line(str(error), 200) or type(error).__name__}"
    if hits := [hit for hit in reply.results if _citable(hit.url or "")]:
        return hits
    # When every engine fails the status is still 200.
    down = _line(", ".join(": ".join(engine) for engine in reply.unresponsive_engines), 300)
    return "SearXNG found nothing" + (f" (engines that failed: {down})" if down else "")


def _citable(url: str) -> bool:
    return len(url) <= MAX_URL and url.isprintable() and web_address(url) is not None


def _section(query: str, answer: list[Hit] | str, seen: set[str | None], room: int) -> str:
    heading = f"Search: {query}"
    if isinstance(answer, str):
        return f"{heading}\nNo results: {answer}"
    blocks = [heading]
    for hit in answer:
        block = (
            f"Title: {_line(hit.title, 150)}\nURL: {hit.url}\n"
            f"Date: {_line(hit.date, 30)[:10] or 'unknown'}\nSnippet: {_line(hit.content, 400)}"
        )
        if len(blocks) > RESULTS_A_QUERY or sum(map(len, blocks)) + len(block) > room:
            break
        if hit.url not in seen:
            seen.add(hit.url)
            blocks.append(block)
    return "\n\n".join(blocks) if blocks[1:] else f"{heading}\nOnly results listed above."


def _line(text: str | None, limit: int) -> str:
    """One line with no control codes, so that a snippet cannot pose as another result."""
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text or "").strip()
    return line if len(line) <= limit else line[: limit - 1] + "…"
