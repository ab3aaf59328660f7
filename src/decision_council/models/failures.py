"""Turns whatever went wrong with a hosted call into a ModelError: its kind, its cause and the fix.

A message may be read in a terminal, a web page or an agent's chat, so no fix names a flag.
"""

import re
import ssl
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from decision_council.models import network, wire
from decision_council.models.names import Endpoint
from decision_council.models.seam import Failure, ModelError, Request, Response
from decision_council.models.wire import Call, Rejection, Reply

LEAST_ROOM = 500
"""Tokens. No reply is worth asking for in fewer."""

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
_BOUNDS = re.compile(r"(m(in|ax)(imum|Length|Items)).{0,60}not (supported|permitted|allowed)", re.I)
_LIMIT = re.compile(r"max.?(new|output|completion)?.?tokens|in the (completion|output)\)", re.I)
_EFFORT = re.compile(r"reasoning|\bthink|effort", re.I)
_NO_ROUTE = re.compile(r"no endpoints found that can handle", re.I)
_PICTURES = re.compile(r"image|vision|multi-?modal", re.I)
# LM Studio and llama-server, when a call for another model takes the memory.
_DISPLACED = re.compile(
    r"model (is |was |has been )?unloaded|operation cancell?ed|proxy error: failed to read connection", re.I
)
_PER_MINUTE = re.compile(r"request too large.*?limit:? (\d+), requested:? (\d+)", re.I | re.S)
_AFFORDABLE = re.compile(r"can only afford (\d+)")
_MOST_OUTPUT = re.compile(r"(?:\d > |at most |limit is |less than or equal to `?)(\d+)")
_WAIT = re.compile(r"(?:retry|try again) in (\d+(?:\.\d+)?)s\b", re.I)
_KEY_SHAPED = re.compile(r"\b(sk-|AIza|gsk_)[\w*-]{8,}")
# Each match is at least one token in any common vocabulary.
_TOKEN = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|\d{1,3}|[^\W\d]{1,20}")


def explain(rejection: Rejection, call: Call) -> ModelError:
    """A refused setting is added to `call.refused`, so that the next attempt leaves it out."""
    return _Diagnosis(rejection, call).error()


class _Diagnosis:
    def __init__(self, rejection: Rejection, call: Call) -> None:
        self.rejection, self.call = rejection, call
        self.request, self.endpoint = call.request, call.endpoint
        self.status, self.said, self.cause = rejection.status, rejection.said, rejection.cause

    def error(self) -> ModelError:
        return (
            self._unreachable()
            or self._search()
            or self._room()
            or self._account()
            or self._setting()
            or self._content()
            or self._server()
        )

    def _failed(self, failure: Failure, cause: str, room: int | None = None) -> ModelError:
        code = f" (HTTP {self.status})" if self.status >= 300 else ""
        # The SDKs say only "Connection error"; the exception beneath says which.
        detail = next((str(each) for each in reversed(list(_causes(self.rejection))) if str(each)), "")
        quoted = _quote(self.said or detail, self.endpoint)
        wait, paid = self.rejection.retry_after, self.rejection.paid
        if wait is None and failure == "busy" and (told := _WAIT.search(self.said)):
            wait = float(told[1])
        return ModelError(
            failure,
            f"{self.request.model}: {cause} {'Provider' if self.said else 'Detail'}{code}: {quoted}",
            retry_after=0 if failure in ("setting", "room") else wait,
            partial=Response("", paid) if paid else None,
            room=room,
        )

    def _leave_out(self, setting: str, cause: str | None = None) -> ModelError:
        self.call.refused.add(setting)
        return self._failed("setting", cause or f"the {setting} setting was refused, and is now left out.")

    def _unreachable(self) -> ModelError | None:
        address, proxy = self.endpoint.address, network.proxy_variable(self.endpoint.url)
        if self.status == 407:
            return self._failed("fatal", f"the proxy wants a sign-in. Put it in the address in {proxy}.")
        if self.status or self.cause != "connection":
            return None
        if any(isinstance(each, ssl.SSLCertVerificationError) for each in _causes(self.rejection)):
            return self._failed(
                "fatal",
                f"the certificate of {address} is not trusted. If your company or server issues its own, "
                "set SSL_CERT_FILE, where the council runs, to a file that holds its authority's certificate.",
            )
        if proxy:
            fix = f"through the proxy in {proxy}. Check that proxy, or add the host to NO_PROXY."
            return self._failed("transient", f"no answer from {address} {fix}")
        if self.endpoint.provider == "ollama":
            fix = "Start Ollama (`ollama serve`), or correct OLLAMA_HOST."
        elif self.endpoint.is_vendor:
            fix = "Check the network connection."
        else:
            fix = "Check the address, and that the server is running."
        return self._failed("transient", f"no answer from {address}. {fix}")

    def _search(self) -> ModelError | None:
        """Google refuses a free key its search with a 429 that names no allowance."""
        bare = self.status == 429 and not re.search(r"limit: [1-9]", self.said)
        if self.request.search and bare and self.endpoint.provider == "google":
            return self._failed("no_search", "web search was refused. A free key has none: turn billing on.")
        return None

    def _room(self) -> ModelError | None:
        """Some accounts are charged for `max_tokens` up front, however short the reply will be."""
        asked = self.request.max_tokens
        if found := _PER_MINUTE.search(self.said):
            limit, prompt = int(found[1]), max(0, int(found[2]) - asked)
            room = limit - prompt - 50
            cause = f"the account's plan allows {limit:,} tokens a minute, and the prompt takes {prompt:,}."
            if room < LEAST_ROOM:
                return self._failed("context", f"{cause} Raise the plan, or {_choose_larger(self.request)}.")
            return self._failed("room", f"{cause} Raise the plan, or choose another model.", room)
        if (found := _AFFORDABLE.search(self.said)) and LEAST_ROOM <= (room := int(found[1])) < asked:
            return self._failed("room", f"the credit left covers a reply of {room:,} tokens. Add some.", room)
        too_high = self.status in (400, 422) and self.endpoint.is_vendor and _LIMIT.search(self.said)
        if too_high and (found := _MOST_OUTPUT.search(self.said)) and LEAST_ROOM <= int(found[1]) < asked:
            return self._failed("room", f"it writes {int(found[1]):,} tokens at most.", int(found[1]))
        return None

    def _account(self) -> ModelError | None:
        status, endpoint = self.status, self.endpoint
        if status == 402 and self.rejection.retry_after is not None:
            # OpenRouter holds credit back for the calls in flight.
            return self._failed("busy", "too many calls at once for the credit left. Add some.")
        if self.cause == "credit" or status == 402 or _CREDIT.search(self.said):
            cause = "the account is out of credit or quota. Add some, or choose another model."
            return self._failed("fatal", cause)
        if status == 429 and "PerDay" in self.said:
            cause = "the account's quota for today is used up. Resume tomorrow, or choose another model."
            return self._failed("fatal", cause)
        if status == 403:  # a moderation filter gives this for one prompt and passes the next
            if self.request.search:
                return self._failed("no_search", "web search was refused. Check that the account allows it.")
            return self._failed("rejected", f"access was denied. Check what {endpoint.key_source} may use.")
        if status == 401 or self.cause == "key":
            if endpoint.key and not endpoint.key_is_stored:
                cause = f"the key was rejected. Correct {endpoint.key_variable} where the council runs."
            else:
                cause = "the key was rejected." if endpoint.key else "the server wants a key."
                cause += f" Run `council init`, or set {endpoint.key_variable}, where the council runs."
            if endpoint.provider is None:
                cause += " A gateway that wants a header of its own gets it from COUNCIL_HEADERS."
            return self._failed("fatal", cause)
        if status == 429 and "request too large" not in self.said.lower():  # no wait makes that one fit
            return self._failed("busy", "rate limited. Wait a little and resume, or raise the plan's limits.")
        return None

    def _setting(self) -> ModelError | None:
        said, sends, provider = self.said, self.call.sends, self.endpoint.provider
        if self.cause == "stream":
            return self._leave_out("stream", "the server gave no usable stream, so streaming is now off.")
        gateway = provider == "ollama" or (provider == "openai" and self.endpoint.is_redirected)
        if gateway and sends("own_api") and self.status in (404, 405, 501) and "model" not in said.lower():
            path = "/api/chat" if provider == "ollama" else "/responses"
            cause = f"{self.endpoint.address} has no {path}, so Chat Completions is now used."
            return self._leave_out("own_api", cause)
        if _NO_ROUTE.search(said) and sends("effort"):
            return self._leave_out("effort")
        if self.status not in (400, 422):
            return None
        if sends("bounds") and _BOUNDS.search(said):
            return self._leave_out("bounds")
        if _SCHEMA.search(said):
            return None
        if sends("older_limit") and re.search(r"use .?max_completion_tokens", said, re.I):
            return self._leave_out("older_limit", "max_tokens was refused, and now goes by its newer name.")
        # With a price, the limit is what bounds a call's cost, so it stays.
        if sends("max_tokens") and not self.endpoint.is_vendor and _LIMIT.search(said):
            return self._leave_out("max_tokens")
        if sends("stream_options") and "stream_options" in said:
            return self._leave_out("stream_options")
        if sends("stream") and re.search(r"\bstream", said, re.I):
            return self._leave_out("stream")
        if sends("effort") and _EFFORT.search(said):
            return self._leave_out("effort")
        return None

    def _content(self) -> ModelError | None:
        request, status = self.request, self.status
        if self.cause == "context" or status == 413 or _CONTEXT.search(self.said):
            raise_it = "" if self.endpoint.provider else "raise its context size on the server, or "
            return self._failed(
                "context", f"{_size(request)} does not fit. Please {raise_it}{_choose_larger(request)}."
            )
        if request.pictures and status != 200 and _PICTURES.search(self.said):
            return self._failed(
                "rejected", "it refused the attached pictures. Choose a model that reads them."
            )
        refused = self.cause == "schema" or _SCHEMA.search(self.said) or _NO_ROUTE.search(self.said)
        if request.native_schema and refused and status not in (200, 502, 504):
            return self._failed(
                "schema", "structured output was refused. The schema has to go in the prompt."
            )
        if request.search and status in (400, 404, 422):
            return self._failed("no_search", "web search was refused. Check that the account allows it.")
        return None

    def _server(self) -> ModelError:
        status, endpoint = self.status, self.endpoint
        if not endpoint.is_vendor and _DISPLACED.search(self.said):
            error = self._failed(
                "transient", "the server dropped this call for another. Use one model on it."
            )
            error.in_turn = True
            return error
        if endpoint.provider == "ollama" and "memory" in self.said:
            return self._failed("rejected", "Ollama has too little memory for it. Choose a smaller model.")
        if status in (404, 410):
            return self._failed("fatal", self._missing())
        if status in (503, 529):
            return self._failed(
                "overloaded", "the provider is overloaded. Resume later, or choose another model."
            )
        if status >= 500 or status in (408, 409, 425):
            return self._failed("transient", "the provider failed. Resume later, or choose another model.")
        if status in (400, 422) and not endpoint.is_vendor and self.call.sends("effort"):
            return self._leave_out("effort")  # a strict server need not say which field it does not know
        if status >= 300:
            cause = f"{endpoint.address} refused the request. Check the model's name and the address."
            return self._failed("rejected", cause)
        if status:
            return self._failed("transient", "the reply was an error, cut off or unreadable. Try again.")
        return self._failed("fatal", "the request could not be made. Choose another model.")

    def _missing(self) -> str:
        address, provider = self.endpoint.address, self.endpoint.provider
        if provider == "ollama":
            return f"Ollama at {address} does not have it. Run `ollama pull {self.call.model}` there."
        if provider is None and not re.search(r"model|deployment", self.said, re.I):
            return f"{address} has no such model or path. Check the name, and the address: most end in /v1."
        return f"{address} has no such model. It may be retired: check its name, or choose another."


def check(reply: Reply, call: Call) -> Response:
    """The response, if the reply is whole and answers the whole prompt."""
    request, provider = call.request, call.endpoint.provider
    response = Response(reply.text, reply.usage)

    def failed(failure: Failure, cause: str, said: str = "") -> ModelError:
        quoted = f" Provider: {_quote(said, call.endpoint)}" if said else ""
        return ModelError(failure, f"{request.model}: {cause}{quoted}", partial=response)

    read = reply.usage.input_tokens or 0
    if not call.endpoint.is_vendor and _was_cut(request.prompt, read, honest=provider == "ollama"):
        raise failed(
            "context",
            f"the server read only {read:,} tokens of {_size(request)}. Raise its context size (for Ollama, "
            f"name the model as ollama:NAME or set OLLAMA_CONTEXT_LENGTH), or {_choose_larger(request)}.",
        )
    if reply.ending == "length":
        raise failed("length", f"the reply ran out of room ({request.max_tokens:,} tokens were asked for).")
    if reply.ending == "filter":
        cause = "the model refused, or a content filter stopped it. Reword the question, or change model."
        raise failed("transient", cause, reply.said)
    if reply.ending == "cut":
        raise failed("transient", "the reply stopped before its end. Try again.", reply.said)
    if reply.text.strip():
        return response
    if reply.thinking.strip() and request.native_schema and not call.endpoint.is_vendor:
        # LM Studio holds a thinking model to the schema from its first word, so the reply is filed as thought.
        if wire.is_object(reply.thinking):
            return Response(reply.thinking, reply.usage)
        raise failed("schema", "it thought, but gave no reply. The schema has to go in the prompt.")
    raise failed("transient", "the reply was empty. Try again.", reply.said)


def _was_cut(prompt: str, read: int, *, honest: bool) -> bool:
    """A count too small to be a context's size is a placeholder, or omits cached text.

    Unless its counts are known to be `honest`, a server may also report one made-up count for every prompt.
    """
    if (read < 1024 and read not in (256, 512)) or len(prompt) < max(read, 4000):
        return False
    if any(abs(read - 2**power) <= 8 for power in range(11, 22)):
        return wire.likely_tokens(prompt) > 1.1 * read
    round_size = (read + 8) % 256 <= 16 or read % 1000 == 0
    if len(prompt) < 8000 or not (round_size or honest):
        return False
    return read < (1 if round_size else 0.75) * min(len(_TOKEN.findall(prompt)), len(prompt) / 4)


def _size(request: Request) -> str:
    return f"the prompt ({len(request.prompt):,} characters, about {wire.likely_tokens(request.prompt):,} tokens)"


def _choose_larger(request: Request) -> str:
    return ("attach less, or " if request.attached else "") + "choose a model that takes longer prompts"


def _causes(error: BaseException) -> Iterator[BaseException]:
    while beneath := error.__cause__ or error.__context__:
        yield (error := beneath)


def _quote(said: str, endpoint: Endpoint) -> str:
    password = urlsplit(endpoint.url).password or ""
    for secret in filter(None, (endpoint.key, password, unquote(password), *dict(endpoint.headers).values())):
        # A placeholder key such as "x" must not be blanked out of every word.
        edge = r"\b" if len(secret) < 8 else ""
        said = re.sub(edge + re.escape(secret) + edge, "[redacted]", said)
    said = " ".join(_KEY_SHAPED.sub("[redacted]", said).split()) or "no message"
    return said if len(said) <= 600 else f"{said[:600]}…"
