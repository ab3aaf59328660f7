"""What a model's name means: who serves it, at which address, and with which key."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from decision_council.errors import InputError


@dataclass(frozen=True)
class _Vendor:
    title: str
    url: str
    url_variable: str
    key_variables: tuple[str, ...]
    defaults: tuple[str, str]  # a cheap panel and a strong chair


_VENDORS = {
    "openai": _Vendor(
        "OpenAI",
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        ("OPENAI_API_KEY",),
        ("gpt-6-luna", "gpt-6.2-sol"),
    ),
    "anthropic": _Vendor(
        "Anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
        ("claude-haiku-5-5", "claude-opus-5-5"),
    ),
    "google": _Vendor(
        "Google",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ("gemini-3.5-flash-lite", "gemini-3.8-flash"),  # the strongest that a free key may call
    ),
    "openrouter": _Vendor(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_BASE_URL",
        ("OPENROUTER_API_KEY",),
        ("openai/gpt-6-luna", "anthropic/claude-opus-5.5"),
    ),
}
_PREFIXES = (*_VENDORS, "ollama", "local")


@dataclass(frozen=True)
class Endpoint:
    provider: str | None  # None for the server at --base-url
    url: str = field(repr=False)
    key_variable: str
    key: str = field(repr=False)  # empty where the server needs none

    @property
    def address(self) -> str:
        return _address(self.url)


def split(name: str) -> tuple[str | None, str]:
    """The known prefix, if there is one, and the name that the server knows."""
    prefix, colon, model = name.strip().partition(":")
    return (prefix.lower(), model.strip()) if colon and prefix.lower() in _PREFIXES else (None, name.strip())


def resolve(name: str, base_url: str | None) -> str:
    """The name as it is recorded, or InputError."""
    provider, model = split(name)
    if provider == "local":
        return f"local:{model}"
    if not model:
        raise InputError(f"{name!r} names no model. Write it as provider:name.")
    if provider is None and not base_url:
        prefixes = ", ".join(f"{prefix}:" for prefix in _PREFIXES)
        raise InputError(
            f"The model {name!r} has no known provider. Start it with one of {prefixes} "
            "or give the --base-url of the server that has it."
        )
    if provider == "openrouter" and "/" not in model:
        raise InputError(f"{name!r} lacks the model's maker. Write it as openrouter:maker/name.")
    _url(provider, base_url)
    return f"{provider}:{model}" if provider else model


def is_local(name: str) -> bool:
    return split(name)[0] == "local"


def has_search(name: str) -> bool:
    """Whether the provider offers a web search of its own."""
    return split(name)[0] in _VENDORS


def vendor(name: str, base_url: str | None) -> str:
    """Who receives the text sent to this model."""
    provider = split(name)[0]
    if provider == "local":
        return "this machine"
    address = _address(_url(provider, base_url))
    if known := _VENDORS.get(provider or ""):
        return known.title if address == _address(known.url) else f"{known.title} via {address}"
    return f"Ollama at {address}" if provider else address


def defaults(environ: Mapping[str, str]) -> tuple[str, str] | None:
    """The panel's model and the chair's, from the first vendor whose key is set."""
    for provider, known in _VENDORS.items():
        if any(environ.get(variable, "").strip() for variable in known.key_variables):
            return f"{provider}:{known.defaults[0]}", f"{provider}:{known.defaults[1]}"
    return None


def check_key(name: str, base_url: str | None, api_key_env: str | None) -> None:
    """InputError, naming the variable, if a key that this model needs is missing or malformed."""
    if not is_local(name):
        endpoint(name, base_url, api_key_env)


def endpoint(name: str, base_url: str | None, api_key_env: str | None) -> Endpoint:
    """The one place that pairs a key with an address, so that no key can reach another party."""
    provider = split(resolve(name, base_url))[0]
    if provider in _VENDORS:
        variables, needed = _VENDORS[provider].key_variables, True
    elif provider == "ollama":
        variables, needed = ("OLLAMA_API_KEY",), False
    elif api_key_env and not api_key_env.isidentifier():
        # Not quoted, as it is likely the key itself.
        raise InputError("--api-key-env takes the name of an environment variable, not the key.")
    else:
        variables, needed = (api_key_env or "COUNCIL_API_KEY",), bool(api_key_env)
    variable = next(filter(_setting, variables), variables[0])
    key = _setting(variable)
    if needed and not key:
        raise InputError(f"{name} needs a key: set {' or '.join(variables)}.")
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise InputError(f"{variable} holds a space, line break or other character that no key has.")
    return Endpoint(provider, _url(provider, base_url), variable, key)


def _setting(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _url(provider: str | None, base_url: str | None) -> str:
    if provider in _VENDORS:
        known = _VENDORS[provider]
        return _checked(_setting(known.url_variable) or known.url, known.url_variable)
    if provider == "ollama":
        variable = "OLLAMA_BASE_URL" if _setting("OLLAMA_BASE_URL") else "OLLAMA_HOST"
        url = _setting(variable).rstrip("/") or "localhost"
        if "://" not in url:  # Ollama's own shorthand: a host, with or without a port
            url = f"http://{url}" if url.partition(":")[2] else f"http://{url}:11434"
        return _checked(url, variable).removesuffix("/v1") + "/v1"
    return _checked((base_url or "").strip(), "--base-url").removesuffix("/chat/completions")


def _checked(url: str, source: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"{source} must be an http:// or https:// address, like http://localhost:8000/v1.")
    return url.rstrip("/")


def _address(url: str) -> str:
    """Host and port alone: the rest of a URL may hold credentials."""
    return urlsplit(url).netloc.rpartition("@")[2]
