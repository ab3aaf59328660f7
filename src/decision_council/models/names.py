"""What a model's name means: who serves it, at which address, and with which key."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from decision_council.errors import InputError
from decision_council.models import keys


@dataclass(frozen=True)
class Vendor:
    title: str
    url: str
    url_variable: str
    key_variables: tuple[str, ...]
    defaults: tuple[str, str]  # a cheap panel and a strong chair


VENDORS = {
    "openai": Vendor(
        "OpenAI",
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        ("OPENAI_API_KEY",),
        ("gpt-6-luna", "gpt-6.2-sol"),
    ),
    "anthropic": Vendor(
        "Anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
        ("claude-haiku-5-5", "claude-opus-5-5"),
    ),
    "google": Vendor(
        "Google",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ("gemini-3.5-flash-lite", "gemini-3.8-flash"),  # the strongest that a free key may call
    ),
    "openrouter": Vendor(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_BASE_URL",
        ("OPENROUTER_API_KEY",),
        ("openai/gpt-6-luna", "anthropic/claude-opus-5.5"),
    ),
}
_PREFIXES = (*VENDORS, "ollama", "local")


@dataclass(frozen=True)
class Endpoint:
    provider: str | None  # None for the server at --base-url
    url: str = field(repr=False)
    query: str = field(repr=False)  # goes after any path that is added to `url`
    key_variable: str
    key: str = field(repr=False)  # empty where the server needs none
    key_is_stored: bool = False
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # the user's own

    @property
    def address(self) -> str:
        return _address(self.url)

    @property
    def is_vendor(self) -> bool:
        return self.provider in VENDORS

    @property
    def is_redirected(self) -> bool:
        return self.provider in VENDORS and self.url != VENDORS[self.provider].url

    @property
    def key_source(self) -> str:
        return "the stored key" if self.key_is_stored else f"the key in {self.key_variable}"

    @property
    def all_headers(self) -> dict[str, str]:
        """For servers that follow OpenAI, some of which want a key even if they check none."""
        headers = {"Authorization": "Bearer none", **dict(self.headers)}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        if self.key and ("api-version=" in self.query or _is_azure(self.url)):
            headers.setdefault("Api-Key", self.key)
        return headers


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
            "or set base_url to the address of the server that has it."
        )
    if provider == "openrouter" and "/" not in model:
        raise InputError(f"{name!r} lacks the model's maker. Write it as openrouter:maker/name.")
    server_url(provider, base_url)
    return f"{provider}:{model}" if provider else model


def is_local(name: str) -> bool:
    return split(name)[0] == "local"


def vendor(name: str, base_url: str | None) -> str:
    """Who receives the text sent to this model."""
    provider = split(name)[0]
    if provider == "local":
        return "this machine"
    address = _address(server_url(provider, base_url))
    if known := VENDORS.get(provider or ""):
        return known.title if address == _address(known.url) else f"{known.title} via {address}"
    return f"Ollama at {address}" if provider else address


def defaults(environ: Mapping[str, str]) -> tuple[str, str] | None:
    """The panel's model and the chair's, from the first vendor whose key is set."""
    for provider, known in VENDORS.items():
        if any(environ.get(variable, "").strip() for variable in known.key_variables):
            return f"{provider}:{known.defaults[0]}", f"{provider}:{known.defaults[1]}"
    return None


def check_key(name: str, base_url: str | None, api_key_env: str | None) -> None:
    """InputError, naming the variable, if a key that this model needs is missing or malformed."""
    if not is_local(name):
        endpoint(name, base_url, api_key_env)


def has_key(provider: str) -> bool:
    return any(map(_setting, VENDORS[provider].key_variables)) or bool(
        keys.stored(provider, server_url(provider, None))
    )


def endpoint(name: str, base_url: str | None, api_key_env: str | None, on_trial: str = "") -> Endpoint:
    """The one place that pairs a key with an address, so that no key can reach another party.

    A key that is `on_trial`, before it is stored, outranks any other.
    """
    provider = split(resolve(name, base_url))[0]
    if provider in VENDORS:
        variables, needed = VENDORS[provider].key_variables, True
    elif provider == "ollama":
        variables, needed = ("OLLAMA_API_KEY",), False
    elif api_key_env and not api_key_env.isidentifier():
        # Not quoted, as it is likely the key itself.
        raise InputError("--api-key-env takes the name of an environment variable, not the key.")
    else:
        variables, needed = (api_key_env or "COUNCIL_API_KEY",), bool(api_key_env)
    url, _, query = server_url(provider, base_url).partition("?")
    variable = next(filter(_setting, variables), variables[0])
    stored = "" if _setting(variable) or (api_key_env and not provider) else keys.stored(provider, url)
    stored = on_trial or stored
    key = stored or _setting(variable)
    if needed and not key:
        offer = ", or run `council init`" if provider else ""
        raise InputError(f"{name} needs a key: set {' or '.join(variables)}{offer}.")
    check_shape(key, str(keys.path()) if stored else variable)
    headers = _headers({None: "COUNCIL_HEADERS", "openai": "OPENAI_CUSTOM_HEADERS"}.get(provider))
    return Endpoint(provider, url, query, variable, key, bool(stored), headers)


def check_shape(key: str, source: str) -> None:
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise InputError(f"{source} holds a space, line break or other character that no key has.")


def _headers(variable: str | None) -> tuple[tuple[str, str], ...]:
    lines = _setting(variable).splitlines() if variable else []
    headers = []
    for line in filter(str.strip, lines):
        if not (found := re.fullmatch(r"([\w-]+) *: *([ -~]*)", line.strip(), re.ASCII)):
            raise InputError(f"{variable} must hold one header a line, each written as Name: value.")
        headers.append((found[1].title(), found[2]))
    return tuple(headers)


def _setting(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def server_url(provider: str | None, base_url: str | None) -> str:
    """Where a provider's paths start, followed by any query that the user gave."""
    if provider == "ollama":
        variable = "OLLAMA_BASE_URL" if _setting("OLLAMA_BASE_URL") else "OLLAMA_HOST"
        url = _setting(variable).rstrip("/") or "localhost"
        if "://" not in url:  # Ollama's own shorthand: a host, a port, or both
            host, _, port = url.partition(":")
            url = f"http://{host or 'localhost'}:{port or 11434}"
        return _checked(url, variable).removesuffix("/v1")
    if provider in VENDORS:
        known = VENDORS[provider]
        url = _checked(_setting(known.url_variable) or known.url, known.url_variable)
    else:
        url = _checked((base_url or "").strip(), "--base-url")
    # People paste the whole address of a call, as Azure's portal shows it.
    parts = urlsplit(url)
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    if _is_azure(url) and path in ("", "/openai"):
        return parts._replace(path="/openai/v1", query="", fragment="").geturl()
    return parts._replace(path=path, fragment="").geturl()


def _is_azure(url: str) -> bool:
    return (urlsplit(url).hostname or "").endswith((".openai.azure.com", ".cognitiveservices.azure.com"))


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
