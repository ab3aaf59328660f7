"""The vendors' own APIs, through pydantic-ai. It is slow to import, as is each vendor's SDK, so all load late."""

import warnings
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import parse_qsl

import pydantic_ai
from pydantic import ValidationError
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.native_tools import WebSearchTool
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from decision_council.models import prices, wire
from decision_council.models.names import Endpoint
from decision_council.models.wire import Call, Cause, Ending, Rejection, Reply
from decision_council.protocol.base import Usage
from decision_council.protocol.packets import schema_note

if TYPE_CHECKING:
    import httpx2

MOST_PAUSES = 4

_received: ContextVar[list["httpx2.Response"]] = ContextVar("received")
"""The current call's HTTP responses. The SDKs lose a provider's message when it comes with status 200."""
_PLAIN_HEADERS = ("host", "accept", "content-", "connection", "user-agent", "authorization")
_CAUSES: dict[type[Exception], Cause] = {
    exceptions.ModelQuotaExceededError: "credit",
    exceptions.ModelAuthenticationError: "key",
    exceptions.ModelContextWindowExceededError: "context",
    exceptions.ModelSchemaTooComplexError: "schema",
    exceptions.ModelConnectionError: "connection",
}


def build(model: str, endpoint: Endpoint, http: "httpx2.AsyncClient") -> Model:
    pydantic_ai.BANNER_ENABLED = False  # the version check runs only with the banner
    # These address a programmer: a setting that a model ignores, or counts that it left out.
    warnings.filterwarnings("ignore", category=exceptions.UnsupportedSettingWarning)
    warnings.filterwarnings("ignore", message="Failed to extract usage")
    before = [_strip_headers] if endpoint.provider == "openrouter" else []
    http.event_hooks = {"request": before, "response": [_keep]}
    builders = {"openai": _openai, "anthropic": _anthropic, "google": _google, "openrouter": _openrouter}
    return builders[endpoint.provider or ""](model, endpoint, http)


def _client_options(endpoint: Endpoint, http: "httpx2.AsyncClient") -> dict[str, Any]:
    return {
        "api_key": endpoint.key,
        "base_url": endpoint.url,
        "default_query": dict(parse_qsl(endpoint.query)),
        "http_client": http,
        "max_retries": 0,
    }


def _anthropic(model: str, endpoint: Endpoint, http: "httpx2.AsyncClient") -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(**_client_options(endpoint, http))
    return AnthropicModel(model, provider=AnthropicProvider(anthropic_client=client))


def _google(model: str, endpoint: Endpoint, http: "httpx2.AsyncClient") -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=endpoint.key, base_url=endpoint.url, http_client=http)
    return GoogleModel(model, provider=provider)


def _openai(model: str, endpoint: Endpoint, http: "httpx2.AsyncClient") -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(**_client_options(endpoint, http), default_headers=endpoint.all_headers)
    # By default the Responses API keeps a copy of each exchange in the user's account.
    settings = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(model, provider=OpenAIProvider(openai_client=client), settings=settings)


def _openrouter(model: str, endpoint: Endpoint, http: "httpx2.AsyncClient") -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    class Lenient(OpenRouterModel):
        def validate_completion(self, response: Any) -> Any:
            # The library would throw a paid reply away for a null count. 0 is read as unknown later.
            for count in ("prompt_tokens", "completion_tokens", "total_tokens") if response.usage else ():
                setattr(response.usage, count, getattr(response.usage, count, None) or 0)
            return super().validate_completion(response)

    client = AsyncOpenAI(**_client_options(endpoint, http), default_headers=endpoint.all_headers)
    profile = OpenAIModelProfile(
        # Off, for it also cuts tags that a reply quotes, and passes unclosed thinking as the reply.
        thinking_tags=("<\0>", "</\0>"),
        supports_json_schema_output=True,  # until the server says otherwise
        native_output_requires_schema_in_instructions=False,
        openai_chat_streaming_requires_finish_reason=True,
        openai_chat_supports_max_completion_tokens=False,
    )
    return Lenient(model, provider=OpenRouterProvider(openai_client=client), profile=profile)


async def _strip_headers(request: "httpx2.Request") -> None:
    """OpenAI's SDK adds the organisation, project and custom headers that it finds in the environment."""
    for name in list(request.headers):
        if not name.startswith(_PLAIN_HEADERS):
            del request.headers[name]


async def _keep(response: "httpx2.Response") -> None:
    _received.get([]).append(response)
    if "json" in response.headers.get("content-type", ""):
        await response.aread()  # an error may come as plain JSON where a stream was asked for


async def ask(model: Model, call: Call) -> Reply:
    """Anthropic may pause a long search. The turn is then continued, within the call's own limits."""
    received: list[httpx2.Response] = []
    token = _received.set(received)
    prompt, turns = _prompt(call), list[ModelResponse]()
    try:
        while not turns or _may_continue(call, turns):
            received.clear()
            turns.append(await _send(model, call, prompt, turns))
    except Exception as error:  # three SDKs, each of which can raise anything on a malformed reply
        rejection = _rejection(error, call, next(iter(received), None))
        rejection.paid = _usage(call, turns) if turns else None
        raise rejection from error
    finally:
        _received.reset(token)
    if _ignored_stream(call, received[0]):
        raise Rejection(200, cause="stream")
    last = turns[-1]
    details = last.provider_details or {}
    said = wire.words(wire.body_of(received[0])) or details.get("refusal") or details.get("error")
    answer = replace(last, parts=[part for turn in turns for part in turn.parts if not _is_commentary(part)])
    return Reply(
        text=answer.text or "",
        thinking=answer.thinking or "",
        ending=_ending(call, last),
        usage=_usage(call, turns),
        said=str(said or details.get("finish_reason") or ""),
    )


def _searches(turns: list[ModelResponse]) -> int:
    return sum(getattr(turn.usage, "web_searches", 0) or 0 for turn in turns)


def _room(call: Call, turns: list[ModelResponse]) -> int:
    return call.request.max_tokens - sum(turn.usage.output_tokens for turn in turns)


def _may_continue(call: Call, turns: list[ModelResponse]) -> bool:
    within = len(turns) <= MOST_PAUSES and _searches(turns) < prices.MOST_SEARCHES and _room(call, turns) > 0
    return turns[-1].state == "suspended" and within


def _takes_schema(call: Call) -> bool:
    """But at OpenAI, a search's citations and a response format exclude each other, on some models or all."""
    return call.request.native_schema and (not call.request.search or call.endpoint.provider == "openai")


def _prompt(call: Call) -> ModelRequest:
    request, rest = call.request, call.request.rest
    if request.native_schema and not _takes_schema(call):
        rest += schema_note(request.schema)
    content: list[UserContent] = []
    for picture in request.pictures:
        content += [wire.caption(picture), BinaryContent(picture.data, media_type=picture.media_type)]
    text = request.shared + rest
    return ModelRequest([UserPromptPart([*content, text] if content else text)])


async def _send(model: Model, call: Call, prompt: ModelRequest, turns: list[ModelResponse]) -> ModelResponse:
    provider, parameters = call.endpoint.provider, ModelRequestParameters()
    settings: dict[str, Any] = {"max_tokens": _room(call, turns)}
    if call.sends("effort"):
        settings["thinking"] = call.request.effort
    if call.request.search:
        # One is kept back, since a paused turn cannot be continued with none.
        left = max(1, prices.MOST_SEARCHES - 1 - _searches(turns))
        parameters.native_tools = [
            WebSearchTool(max_uses=left if provider in ("anthropic", "openrouter") else None)
        ]
        if provider == "openai":
            settings["extra_body"] = {"max_tool_calls": left}
    if _takes_schema(call):
        schema = call.schema
        if provider == "openrouter":
            # Otherwise it may pick a route that ignores the schema. Several routes refuse bounds.
            settings["openrouter_provider"] = {"require_parameters": True}
            schema = wire.without_bounds(schema)
        parameters.output_mode = "native"
        parameters.output_object = OutputObjectDefinition(schema, name="reply", strict=True)
    messages: list[ModelMessage] = [prompt, *turns]
    given = cast(ModelSettings, settings)
    if not call.sends("stream"):
        return await model_request(model, messages, model_settings=given, model_request_parameters=parameters)
    async with model_request_stream(
        model, messages, model_settings=given, model_request_parameters=parameters
    ) as stream:
        await _relay(stream, call.on_text)
        return stream.get()


def _is_commentary(part: object) -> bool:
    """OpenAI's remarks on the way to an answer. They may hold a draft."""
    return isinstance(part, TextPart) and (part.provider_details or {}).get("phase") == "commentary"


async def _relay(stream: StreamedResponse, on_text: Callable[[str], None]) -> None:
    shown = set()
    async for event in stream:
        match event:
            case PartStartEvent(part=TextPart(content=piece)) if not _is_commentary(event.part):
                shown.add(event.index)
                on_text(piece)
            case PartDeltaEvent(delta=TextPartDelta(content_delta=piece)) if event.index in shown:
                on_text(piece)
            case _:
                on_text("")


def _ending(call: Call, reply: ModelResponse) -> Ending:
    if reply.finish_reason == "length":
        return "length"
    if reply.finish_reason == "content_filter":
        return "filter"
    # The library knows no word for some endings, and then keeps the provider's own.
    ended = reply.finish_reason or (reply.provider_details or {}).get("finish_reason")
    if (call.sends("stream") and not ended) or reply.finish_reason == "error" or reply.state != "complete":
        return "cut"
    return "stop"


def _usage(call: Call, turns: list[ModelResponse]) -> Usage:
    # The library reports a missing count as 0, which no real prompt or reply has.
    read = sum(turn.usage.input_tokens for turn in turns) or None
    written = sum(turn.usage.output_tokens for turn in turns) or None
    if call.endpoint.provider == "openrouter" and (charged := turns[0].usage.cost) is not None:
        return Usage(input_tokens=read, output_tokens=written, cost=float(charged))
    costs = [prices.billed(call.request.model, turn.usage) or 0 for turn in turns if read and written]
    return Usage(input_tokens=read, output_tokens=written, cost=sum(costs) or None)


def _ignored_stream(call: Call, response: "httpx2.Response") -> bool:
    body = wire.body_of(response)
    return bool(call.sends("stream") and response.is_success and body and not wire.words(body))


def _rejection(error: Exception, call: Call, response: "httpx2.Response | None") -> Rejection:
    said = wire.words(wire.body_of(response)) or wire.words(getattr(error, "body", None))
    cause = next((cause for kind, cause in _CAUSES.items() if isinstance(error, kind)), None)
    if response is None:
        # The libraries themselves refuse, before sending, a schema that they know the model cannot take.
        if not cause and any(word in str(error).lower() for word in ("schema", "structured output")):
            cause = "schema"
        return Rejection(0, said, cause=cause)
    garbled = call.sends("stream") and not said and isinstance(error.__cause__ or error, ValidationError)
    if garbled or _ignored_stream(call, response):
        cause = "stream"
    wait = wire.retry_after(response)
    return Rejection(
        getattr(error, "status_code", None) or response.status_code,
        said,
        getattr(error, "retry_after", None) if wait is None else wait,
        cause,
    )
