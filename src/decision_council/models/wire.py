"""What the wire formats have in common: one call going out, and a reply or a rejection coming back."""

import json
import re
from base64 import b64encode
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from time import time
from typing import TYPE_CHECKING, Any, Literal

from decision_council.models.names import Endpoint
from decision_council.models.seam import Request
from decision_council.protocol.base import Picture, Usage

if TYPE_CHECKING:
    import httpx2

Ending = Literal["stop", "length", "filter", "cut"]
Cause = Literal["credit", "key", "context", "schema", "connection", "stream"]

_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)
# OpenRouter passes on the maker's own words under metadata.raw, and Google names a quota under details.
_PLACES = ("error", "message", "detail", "loc", "msg", "metadata", "raw", "details", "violations", "quotaId")
# Close to the count of a vocabulary that takes digits one by one, as most open models' do.
_TOKEN = re.compile(r"[A-Za-z]{1,10}|[\u00c0-\u07ff]{1,4}|([^\w\s])\1{1,3}|[^\w\s]{1,3}|\S")


@dataclass(frozen=True)
class Call:
    request: Request
    endpoint: Endpoint
    model: str
    """As the server knows it."""
    refused: set[str]
    """The optional settings that this model has turned down so far."""
    on_text: Callable[[str], None]

    def sends(self, setting: str) -> bool:
        wanted = {
            "effort": self.request.effort,
            "stream": self.request.on_text,
            "stream_options": self.request.on_text,
            "bounds": self.request.native_schema,
        }
        return bool(wanted.get(setting, True)) and setting not in self.refused

    @property
    def schema(self) -> dict[str, Any]:
        return self.request.schema if self.sends("bounds") else without_bounds(self.request.schema)


@dataclass
class Reply:
    text: str = ""
    thinking: str = ""
    ending: Ending = "cut"
    usage: Usage = field(default_factory=Usage)
    said: str = ""
    """The provider's own words on why it ended."""


@dataclass(eq=False)
class Rejection(Exception):
    """A call that gave no reply."""

    status: int = 0
    """0 if nothing came back."""
    said: str = ""
    """The provider's own words. Only these are searched for a cause, since others may quote the reply."""
    retry_after: float | None = None
    cause: Cause | None = None
    """Where the wire knows it."""
    paid: Usage | None = None


@asynccontextmanager
async def post(
    http: "httpx2.AsyncClient", endpoint: Endpoint, path: str, body: dict[str, Any]
) -> AsyncIterator["httpx2.Response"]:
    """A successful response, still to be read. Anything else is a Rejection."""
    import httpx2

    url = endpoint.url + path + (f"?{endpoint.query}" if endpoint.query else "")
    headers = {"content-type": "application/json", **endpoint.all_headers}
    status = 0
    try:
        async with http.stream("POST", url, content=json.dumps(body), headers=headers) as response:
            status = response.status_code
            if not response.is_success:
                await response.aread()
                said = words(body_of(response) or response.text)
                raise Rejection(status, said, retry_after(response))
            yield response
    except Rejection:
        raise
    except httpx2.HTTPError as error:
        raise Rejection(status, cause="connection") from error
    except Exception as error:  # a reply of another shape, or an address or proxy that makes no sense
        raise Rejection(status) from error


async def lines(response: "httpx2.Response") -> AsyncIterator[bytes]:
    """Split as bytes, because text has more kinds of line break, and a reply may hold them."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *whole, rest = (rest + chunk).split(b"\n")
        for line in whole:
            yield line
    yield rest


def body_of(response: "httpx2.Response | None") -> object:
    with suppress(ValueError, RuntimeError):  # not JSON, or a stream
        return response and response.json()
    return None


def words(body: object) -> str:
    """The words in an error body, wherever this server puts them."""
    if isinstance(body, list):
        return "; ".join(filter(None, map(words, body)))
    if isinstance(body, dict):
        return words([body.get(place) for place in _PLACES])
    return body if isinstance(body, str) else ""


def retry_after(response: "httpx2.Response") -> float | None:
    told = response.headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", told):
        return float(told)
    date = parsedate_tz(told)
    return max(0.0, mktime_tz(date) - time()) if date else None


def caption(picture: Picture) -> str:
    return f"Picture {json.dumps(picture.name, ensure_ascii=False)}:\n"


def encoded(picture: Picture) -> str:
    return b64encode(picture.data).decode()


def likely_tokens(text: str) -> int:
    return sum(1 for _ in _TOKEN.finditer(text))


def without_bounds(schema: Any) -> Any:
    """The schema with its bounds moved into descriptions, for a route that refuses those keywords."""
    if isinstance(schema, list):
        return [without_bounds(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    # A property may be called "minimum" too, but its value is then a schema.
    bounds = {key: value for key, value in schema.items() if key in _BOUNDS and not isinstance(value, dict)}
    plain = {key: without_bounds(value) for key, value in schema.items() if key not in bounds}
    if bounds:
        told = ", ".join(f"{key} {value}" for key, value in bounds.items())
        plain["description"] = f"{plain.get('description', '')} ({told})".strip()
    return plain


def is_object(text: str) -> bool:
    """Whether the text is one whole JSON object and nothing else."""
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), dict)
    return False
