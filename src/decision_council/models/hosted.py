"""Models behind an HTTP API. A call is one attempt, with no retry, and fails only with ModelError."""

import asyncio
import gc
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from decision_council.errors import InputError
from decision_council.models import chat, failures, names, network
from decision_council.models.names import Endpoint
from decision_council.models.ollama import Ollama
from decision_council.models.seam import ModelError, Request, Response
from decision_council.models.thinking import ThinkingFilter
from decision_council.models.wire import Call, Rejection, Reply
from decision_council.protocol.parsing import without_thinking

if TYPE_CHECKING:
    import httpx2

_DAY = 86_400  # the runner times calls, but some SDKs read "no timeout" as "use mine"
# One for the process: threads that import the same SDK at once can see it half made.
_loading = threading.Lock()


@dataclass
class _Connection:
    endpoint: Endpoint
    http: "httpx2.AsyncClient"
    ask: Callable[[Call], Awaitable[Reply]]
    refused: set[str] = field(default_factory=set)
    was_cut: bool = False


class Hosted:
    """Holds connections, so use it on one event loop and close it there."""

    def __init__(
        self,
        base_url: str | None = None,
        api_key_env: str | None = None,
        keys_on_trial: Mapping[str | None, str] | None = None,
    ) -> None:
        self._keys_on_trial = keys_on_trial or {}
        self._base_url = base_url
        self._api_key_env = api_key_env
        self._models: dict[str, _Connection] = {}
        self._http: dict[Endpoint, httpx2.AsyncClient] = {}

    def load(self, name: str) -> None:
        """Do the slow imports ahead of the first call. Sends nothing; InputError for a bad name or key."""
        with _loading, _importing():
            if name not in self._models:
                self._models[name] = self._connect(name)

    def has(self, name: str) -> bool:
        return name in self._models

    def _connect(self, name: str) -> _Connection:
        import httpx2

        on_trial = self._keys_on_trial.get(names.split(name)[0], "")
        endpoint = names.endpoint(name, self._base_url, self._api_key_env, on_trial)
        if endpoint not in self._http:
            limits = httpx2.Limits(max_connections=None, max_keepalive_connections=32)
            self._http[endpoint] = network.client(
                httpx2.AsyncClient, endpoint.url, timeout=_DAY, limits=limits
            )
        http = self._http[endpoint]
        if endpoint.is_vendor:
            from decision_council.models import sdk

            return _Connection(
                endpoint, http, partial(sdk.ask, sdk.build(names.split(name)[1], endpoint, http))
            )
        return _Connection(endpoint, http, partial(Ollama().ask if endpoint.provider else chat.ask, http))

    async def __call__(self, request: Request) -> Response:
        connection = await self._loaded(request.model)
        visible, on_text = ThinkingFilter(), request.on_text or (lambda _: None)
        # A copy, so that a call is judged by what it sent, whatever others learn meanwhile.
        refused = set(connection.refused)
        model = names.split(request.model)[1]
        call = Call(request, connection.endpoint, model, refused, lambda piece: on_text(visible(piece)))
        try:
            reply = await _ask(connection, call)
            return failures.check(replace(reply, text=without_thinking(reply.text)), call)
        except Rejection as rejection:
            error = failures.explain(rejection, call)
            connection.refused |= refused
            if rejection.status == 200 and rejection.cause == "connection":
                error.in_turn = self._displaced(connection)
            if error.failure == "fatal":
                self._models.pop(request.model, None)  # so that a resume reads a newly stored key
            raise error from None  # the original may quote the key

    def _displaced(self, connection: _Connection) -> bool:
        """A server that swaps models may just hang up. Once is taken for chance."""
        again, connection.was_cut = connection.was_cut, True
        sharing = [each for each in list(self._models.values()) if each.endpoint == connection.endpoint]
        return again and len(sharing) > 1 and not connection.endpoint.is_vendor

    async def aclose(self) -> None:
        self._models.clear()
        while self._http:
            await self._http.popitem()[1].aclose()

    async def _loaded(self, name: str) -> _Connection:
        while name not in self._models:
            try:
                await asyncio.to_thread(self.load, name)
            except InputError as error:
                raise ModelError("fatal", str(error)) from None
            except Exception as error:  # an SDK may object to any variable that it reads
                raise ModelError("fatal", f"{name}: its client could not be set up: {error}") from None
        return self._models[name]


async def _ask(connection: _Connection, call: Call) -> Reply:
    if call.sends("own_api"):
        return await connection.ask(call)
    # A gateway that stands for OpenAI or Ollama, but speaks only Chat Completions.
    if call.request.search:
        raise ModelError("no_search", f"{call.request.model}: {call.endpoint.address} offers no web search.")
    if call.endpoint.provider == "ollama":
        call = replace(call, endpoint=replace(call.endpoint, url=f"{call.endpoint.url}/v1"))
    return await chat.ask(connection.http, call)


@contextmanager
def _importing() -> Iterator[None]:
    """The SDKs create a great many objects and no garbage, so collecting meanwhile only costs time."""
    collecting, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        # Straight to the oldest generation, unexamined, unless the host program keeps objects frozen.
        if len(sys.modules) > modules and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        if collecting:
            gc.enable()
