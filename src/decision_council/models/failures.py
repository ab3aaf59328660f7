"""Turns whatever went wrong with a hosted call into a ModelError: its kind, its cause and the fix."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from decision_council.models.names import Endpoint
from decision_council.models.seam import Failure, ModelError, Request, Response

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.messages import ModelResponse

# Google answers 429 with "limit: 0" for a model that the account's tier does not include.
_CREDIT = re.compile(
    r"credit balance|insufficient.(quota|credit|balance|funds)|out of credit|limit: 0\b", re.I
)
_CONTEXT = re.compile(
    r"context.(length|window|size|limit)|(prompt|input) is too (long|large)|too many (input )?tokens"
    r"|input token count|request too large",
    re.I,
)
# Of a schema that is too much for it, Google says only "Request contains an invalid argument".
_SCHEMA = re.compile(
    r"schema|response.?format|structured.output|output_config\.format|grammar|an invalid argument", re.I
)
_SETTINGS = {
    "max_tokens": re.compile(r"max.?(new|output|completion)?.?tokens|in the (completion|output)\)", re.I),
    "stream": re.compile(r"\bstream", re.I),
    "thinking": re.compile(r"reasoning|thinking|effort", re.I),
}
_KEY_SHAPED = re.compile(r"\b(sk-|AIza)[\w*-]{8,}")
# Each match is at least one token in any common vocabulary.
_TOKEN = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|\d{1,3}|[^\W\d]{1,20}")


class SettingRefused(ModelError):
    """The server rejects an optional setting, so an attempt without it may work."""

    def __init__(self, setting: str, message: str) -> None:
        super().__init__("setting", message, retry_after=0)
        self.setting = setting


def explain(
    error: Exception, request: Request, endpoint: Endpoint, http: "httpx2.Response | None", sent: set[str]
) -> ModelError:
    """The failure behind an exception. `sent` names the optional settings that the request carried."""
    from pydantic import ValidationError
    from pydantic_ai import exceptions as kinds

    if isinstance(error, ModelError):
        return error
    # Only the provider's own words are searched for a cause: an exception's may quote the reply.
    said = _message(_body(http)) or _message(getattr(error, "body", None))
    status = getattr(error, "status_code", None) or (http.status_code if http else 0)
    retry_after = getattr(error, "retry_after", None)
    if (
        retry_after is None
        and http
        and re.fullmatch(r"\d+\.\d+", told := http.headers.get("retry-after", ""))
    ):
        retry_after = float(told)  # the library reads whole seconds only

    def worded(cause: str) -> str:
        code = f" (HTTP {status})" if status >= 300 else ""
        quoted = _quote(said or _root(error), endpoint)
        return f"{request.model}: {cause} {'Provider' if said else 'Detail'}{code}: {quoted}"

    def failed(failure: Failure, cause: str) -> ModelError:
        return ModelError(failure, worded(cause), retry_after=retry_after)

    if status == 402 and retry_after is not None:  # OpenRouter holds credit back for the calls in flight
        return failed("busy", "too many calls for the credit left. Add some, or make fewer calls at once.")
    if isinstance(error, kinds.ModelQuotaExceededError) or status == 402 or _CREDIT.search(said):
        return failed("fatal", "the account is out of credit or quota. Add some, or name another model.")
    if status == 403:  # a moderation filter gives this for one prompt and passes the next
        cause = f"access was denied. Check what the key in {endpoint.key_variable} may use."
        return failed("rejected", cause)
    if status == 401 or isinstance(error, kinds.ModelAuthenticationError):
        cause = "the key was rejected. Check" if endpoint.key else "the server wants a key. Set"
        return failed("fatal", f"{cause} {endpoint.key_variable}.")
    if status == 429 and "request too large" not in said.lower():  # no wait makes that one fit
        return failed("busy", "rate limited. Wait, or make fewer calls at once.")
    rejected = status in (400, 422)
    for setting, pattern in _SETTINGS.items():
        if rejected and setting in sent and pattern.search(said) and not _SCHEMA.search(said):
            return SettingRefused(setting, worded(f"the {setting} setting was refused, and is now left out."))
    if isinstance(error, kinds.ModelContextWindowExceededError) or status == 413 or _CONTEXT.search(said):
        return failed("context", f"{_size(request)} does not fit. Attach less, or use a larger context.")
    # The libraries themselves refuse, before sending, a schema that they know the model cannot take.
    refusal = isinstance(error, kinds.ModelSchemaTooComplexError) or _SCHEMA.search(
        said if http else str(error)
    )
    if request.native_schema and refusal and status not in (200, 502, 504):
        return failed("schema", "structured output was refused. The schema has to go in the prompt.")
    if request.search and status in (400, 404, 422):
        return failed("rejected", "a request with web search was refused. Check that the account allows it.")
    if status in (404, 410):
        cause = f"{endpoint.address} has no such model. It may be retired: check it, or give another --model."
        return failed("fatal", cause)
    if status >= 500 or status in (408, 409, 425):
        return failed("transient", "the provider failed. Try again later, or name another model.")
    if status >= 300:
        return failed("rejected", f"{endpoint.address} refused the request. Check the model and address.")
    garbled = request.on_text and not said and isinstance(error.__cause__ or error, ValidationError)
    if garbled or (http and ignored_stream(request, http)):
        return _no_stream(request)
    if http:
        return failed("transient", "the reply was an error, cut off or unreadable. Try again.")
    if isinstance(error, kinds.ModelConnectionError):
        cause = f"no answer from {endpoint.address}. Check the address, and that the server is running."
        return failed("transient", cause)
    return failed("fatal", "the request could not be made. Name another model.")


def check(
    reply: "ModelResponse", response: Response, request: Request, endpoint: Endpoint, http: "httpx2.Response"
) -> None:
    """Raise unless a reply that arrived without an exception is whole, and answers the whole prompt."""

    def failed(failure: Failure, cause: str, said: object = None) -> ModelError:
        quoted = f" Provider: {_quote(str(said), endpoint)}" if said else ""
        return ModelError(failure, f"{request.model}: {cause}{quoted}", partial=response)

    if ignored_stream(request, http):
        raise _no_stream(request)
    details = reply.provider_details or {}
    read = reply.usage.input_tokens
    # Another server may be Ollama too, or may report one made-up count for every prompt.
    may_cut = endpoint.provider == "ollama" or (endpoint.provider is None and _is_context_size(read))
    if may_cut and _was_cut(request.prompt, read):
        raise failed(
            "context",
            f"the server read only {read:,} tokens of {_size(request)}. Attach less, or give the model a "
            "larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH on the server).",
        )
    if reply.finish_reason == "length":
        raise failed("length", f"the reply ran out of room ({request.max_tokens:,} tokens were asked for).")
    if reply.finish_reason == "content_filter":
        cause = "the model refused, or a content filter stopped it. Reword the question, or change model."
        raise failed("transient", cause, details.get("refusal") or details.get("finish_reason"))
    # On the chat wire the library has checked this, and it knows no word for some servers' endings.
    stopped = request.on_text and not reply.finish_reason and not details.get("finish_reason")
    if stopped or reply.finish_reason == "error" or reply.state != "complete":
        said = _error_in(http) or details.get("error") or details.get("finish_reason")
        raise failed("transient", "the reply stopped before its end. Try again.", said)
    if not response.text.strip():
        raise failed("transient", "the reply was empty. Try again.", _error_in(http))


def ignored_stream(request: Request, http: "httpx2.Response") -> bool:
    return bool(request.on_text and _body(http) and not _error_in(http))


def _no_stream(request: Request) -> SettingRefused:
    return SettingRefused(
        "stream", f"{request.model}: the server gave no usable stream, so streaming is now off."
    )


def _is_context_size(tokens: int) -> bool:
    return (tokens + 8) % 256 <= 16 or tokens % 1000 == 0


def _was_cut(prompt: str, read: int) -> bool:
    """Errs towards no: a count too small to be a context's size is a placeholder, or omits cached text."""
    if (read < 1024 and read not in (256, 512)) or len(prompt) < max(8000, 4 * read):
        return False
    # Reading exactly a context's worth is suspect enough to need no margin.
    return read < (1 if _is_context_size(read) else 0.75) * min(len(_TOKEN.findall(prompt)), len(prompt) / 4)


def _size(request: Request) -> str:
    return f"the prompt ({len(request.prompt):,} characters, about {len(request.prompt) // 4:,} tokens)"


def _body(http: "httpx2.Response | None") -> object:
    with suppress(ValueError, RuntimeError):  # not JSON, or a stream
        return http and http.json()
    return None


def _error_in(http: "httpx2.Response") -> str:
    return _message(_body(http))


def _message(body: object) -> str:
    """The words in an error body, wherever this server puts them."""
    if isinstance(body, list):
        return "; ".join(filter(None, map(_message, body)))
    if isinstance(body, dict):
        # OpenRouter passes on the maker's own words under metadata.raw.
        places = ("error", "message", "detail", "loc", "msg", "metadata", "raw")
        return _message([body.get(place) for place in places])
    return body if isinstance(body, str) else ""


def _root(error: BaseException) -> str:
    """The SDKs say only "Connection error"; the exception beneath says which."""
    return (error.__cause__ and _root(error.__cause__)) or str(error)


def _quote(said: str, endpoint: Endpoint) -> str:
    password = urlsplit(endpoint.url).password or ""
    for secret in filter(None, (endpoint.key, password, unquote(password))):
        # A placeholder key such as "x" must not be blanked out of every word.
        edge = r"\b" if len(secret) < 8 else ""
        said = re.sub(edge + re.escape(secret) + edge, "[redacted]", said)
    said = " ".join(_KEY_SHAPED.sub("[redacted]", said).split()) or "no message"
    return said if len(said) <= 600 else f"{said[:600]}…"
