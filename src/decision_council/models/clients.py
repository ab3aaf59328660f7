"""Builds pydantic-ai's model for an endpoint. Only the provider in use is imported."""

import gc
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING

from decision_council.models.names import Endpoint

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx2
    from pydantic_ai.models import Model

received: ContextVar[list["httpx2.Response"]] = ContextVar("received")
"""The current call's HTTP response. The SDKs lose a provider's message when it comes with status 200."""

_DAY = 86_400  # the runner times calls, but some SDKs read "no timeout" as "use mine"
_PLAIN_HEADERS = ("host", "accept", "content-", "connection", "user-agent", "authorization")


@contextmanager
def importing() -> Iterator[None]:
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


def connect(endpoint: Endpoint) -> "httpx2.AsyncClient":
    import httpx2

    borrows_sdk = endpoint.provider not in ("openai", "anthropic", "google")
    return httpx2.AsyncClient(
        verify=_tls(),
        timeout=httpx2.Timeout(_DAY),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        event_hooks={"request": [_strip_headers] if borrows_sdk else [], "response": [_keep]},
    )


def build(model: str, endpoint: Endpoint, http: "httpx2.AsyncClient") -> "Model":
    import pydantic_ai

    pydantic_ai.BANNER_ENABLED = False  # the version check runs only with the banner
    # These address a programmer: a setting that a model ignores, or counts that it left out.
    warnings.filterwarnings("ignore", category=pydantic_ai.exceptions.UnsupportedSettingWarning)
    warnings.filterwarnings("ignore", message="Failed to extract usage")
    builder = {"anthropic": _anthropic, "google": _google}.get(endpoint.provider or "", _openai)
    return builder(model, endpoint, http)


def _anthropic(model: str, endpoint: Endpoint, http: "httpx2.AsyncClient") -> "Model":
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=endpoint.key, base_url=endpoint.url, http_client=http, max_retries=0)
    return AnthropicModel(model, provider=AnthropicProvider(anthropic_client=client))


def _google(model: str, endpoint: Endpoint, http: "httpx2.AsyncClient") -> "Model":
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=endpoint.key, base_url=endpoint.url, http_client=http)
    return GoogleModel(model, provider=provider)


def _openai(model: str, endpoint: Endpoint, http: "httpx2.AsyncClient") -> "Model":
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.profiles.openai import OpenAIModelProfile

    key = endpoint.key or "none"  # given no key, the SDK would take OPENAI_API_KEY
    client = AsyncOpenAI(
        api_key=key,
        base_url=endpoint.url,
        http_client=http,
        max_retries=0,
        default_headers={"Authorization": f"Bearer {key}"},  # outranks OPENAI_CUSTOM_HEADERS
    )
    if endpoint.provider == "openai":
        from pydantic_ai.providers.openai import OpenAIProvider

        provider = OpenAIProvider(openai_client=client)
        # By default the Responses API keeps a copy of each exchange in the user's account.
        settings = OpenAIResponsesModelSettings(openai_store=False)
        return OpenAIResponsesModel(model, provider=provider, settings=settings)

    from decision_council.models.chat import Chat, RouterChat

    profile = OpenAIModelProfile(
        # Off, for it also cuts tags that a reply quotes, and passes unclosed thinking as the reply.
        thinking_tags=("<\0>", "</\0>"),
        supports_json_schema_output=True,  # until the server says otherwise
        native_output_requires_schema_in_instructions=False,
        openai_chat_streaming_requires_finish_reason=True,
        openai_chat_supports_max_completion_tokens=False,
    )
    if endpoint.provider == "openrouter":
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return RouterChat(model, provider=OpenRouterProvider(openai_client=client), profile=profile)

    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    profile["json_schema_transformer"] = None  # it would drop the bounds that stop a small model looping
    if endpoint.provider == "ollama":
        return Chat(model, provider=OllamaProvider(openai_client=client), profile=profile)
    server = OpenAICompatibleProvider("compatible", openai_client=client)
    return Chat(model, provider=server, profile=profile)


@cache
def _tls() -> "SSLContext":
    import httpx2

    return httpx2.create_ssl_context()


async def _strip_headers(request: "httpx2.Request") -> None:
    """OpenAI's SDK adds the organisation, project and custom headers that it finds in the environment."""
    for name in list(request.headers):
        if not name.startswith(_PLAIN_HEADERS):
            del request.headers[name]


async def _keep(response: "httpx2.Response") -> None:
    received.get().append(response)
    if "json" in response.headers.get("content-type", ""):
        await response.aread()  # an error may come as plain JSON where a stream was asked for
