"""Models behind an HTTP API. A call is exactly one request, and fails only with ModelError."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from decision_council.errors import InputError
from decision_council.models import clients, failures, names, prices
from decision_council.models.names import Endpoint
from decision_council.models.seam import ModelError, Request, Response
from decision_council.models.thinking import Veil
from decision_council.protocol.base import Usage
from decision_council.protocol.packets import schema_note
from decision_council.protocol.parsing import without_thinking

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
    from pydantic_ai.settings import ModelSettings

    from decision_council.models.chat import Chat

# One for the process: threads that import the same SDK at once can see it half made.
_loading = threading.Lock()


class Hosted:
    """Holds connections, so use it on one event loop and close it there."""

    def __init__(self, base_url: str | None = None, api_key_env: str | None = None) -> None:
        self._base_url = base_url
        self._api_key_env = api_key_env
        self._models: dict[str, tuple[Model, Endpoint]] = {}
        self._http: dict[Endpoint, httpx2.AsyncClient] = {}
        self._refused: defaultdict[str, set[str]] = defaultdict(set)

    def load(self, name: str) -> None:
        """Do the slow imports ahead of the first call. Sends nothing; InputError for a bad name or key."""
        with _loading, clients.importing():
            if name not in self._models:
                endpoint = names.endpoint(name, self._base_url, self._api_key_env)
                if endpoint not in self._http:
                    self._http[endpoint] = clients.connect(endpoint)
                model = clients.build(names.split(name)[1], endpoint, self._http[endpoint])
                self._models[name] = model, endpoint

    def has(self, name: str) -> bool:
        return name in self._models

    async def __call__(self, request: Request) -> Response:
        model, endpoint = await self._loaded(request.model)
        wanted = {"max_tokens": request.max_tokens, "thinking": request.effort, "stream": request.on_text}
        settings = {k: v for k, v in wanted.items() if v and k not in self._refused[request.model]}
        sent = set(settings)
        if not settings.pop("stream", None):
            request = replace(request, on_text=None)
        received: list[httpx2.Response] = []
        token = clients.received.set(received)
        try:
            try:
                reply = await _ask(model, request, endpoint, cast("ModelSettings", settings))
            except Exception:
                if endpoint.provider or not (received and failures.ignored_stream(request, received[0])):
                    raise
                # A server that cannot stream has sent the whole reply, and asking again would pay twice.
                request, reply = replace(request, on_text=None), cast("Chat", model).read(received[0].json())
            response = Response(without_thinking(reply.text or ""), _usage(request.model, reply))
            failures.check(reply, response, request, endpoint, received[0])
        except Exception as error:  # three SDKs, each of which can raise anything on a malformed reply
            failure = failures.explain(error, request, endpoint, next(iter(received), None), sent)
            if isinstance(failure, failures.SettingRefused):
                self._refused[request.model].add(failure.setting)
            raise failure from None  # the original may quote the key
        finally:
            clients.received.reset(token)
        return response

    async def aclose(self) -> None:
        self._models.clear()
        while self._http:
            await self._http.popitem()[1].aclose()

    async def _loaded(self, name: str) -> tuple["Model", Endpoint]:
        if name not in self._models:
            try:
                await asyncio.to_thread(self.load, name)
            except InputError as error:
                raise ModelError("fatal", str(error)) from None
            except Exception as error:  # such as a proxy or certificate setting that cannot be used
                raise ModelError("fatal", f"{name}: its client could not be set up: {error}") from None
        return self._models[name]


async def _ask(
    model: "Model", request: Request, endpoint: Endpoint, settings: "ModelSettings"
) -> "ModelResponse":
    from pydantic_ai.direct import model_request, model_request_stream

    messages, parameters = _compose(model, request, endpoint)
    if request.on_text is None:
        return await model_request(
            model, messages, model_settings=settings, model_request_parameters=parameters
        )
    async with model_request_stream(
        model, messages, model_settings=settings, model_request_parameters=parameters
    ) as stream:
        await _relay(stream, request.on_text)
        return stream.get()


def _compose(
    model: "Model", request: Request, endpoint: Endpoint
) -> tuple[list["ModelMessage"], "ModelRequestParameters"]:
    from pydantic_ai.messages import CachePoint, ModelRequest, UserPromptPart
    from pydantic_ai.models import ModelRequestParameters
    from pydantic_ai.native_tools import WebSearchTool
    from pydantic_ai.output import OutputObjectDefinition

    parameters, rest = ModelRequestParameters(), request.rest
    if request.search:
        parameters.native_tools = [WebSearchTool()]
    if request.native_schema and request.search and endpoint.provider != "openai":
        # Elsewhere a search's citations and a response format exclude each other, on some models or all.
        rest += schema_note(request.schema)
    elif request.native_schema:
        parameters.output_mode = "native"
        parameters.output_object = OutputObjectDefinition(request.schema, name="reply", strict=True)
    marked = request.shared.strip() and rest.strip() and model.profile.get("supports_cache")
    prompt = UserPromptPart([request.shared, CachePoint(), rest] if marked else request.shared + rest)
    return [ModelRequest([prompt])], parameters


async def _relay(stream: "StreamedResponse", on_text: Callable[[str], None]) -> None:
    from pydantic_ai.messages import PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta

    veil = Veil()
    async for event in stream:
        match event:
            case PartStartEvent(part=TextPart(content=piece)):
                on_text(veil(piece))
            case PartDeltaEvent(delta=TextPartDelta(content_delta=piece)):
                on_text(veil(piece))
            case _:
                on_text("")


def _usage(name: str, reply: "ModelResponse") -> Usage:
    # The library reports a missing count as 0, which no real prompt or reply has.
    read, written = reply.usage.input_tokens or None, reply.usage.output_tokens or None
    cost = prices.billed(name, reply.usage) if read and written else None
    if names.split(name)[0] == "openrouter" and reply.usage.cost is not None:
        cost = float(reply.usage.cost)  # what it charged, search included
    return Usage(input_tokens=read, output_tokens=written, cost=cost)
