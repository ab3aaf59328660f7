"""From settings to the models that will sit."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import Any

from decision_council.errors import InputError
from decision_council.inputs.files.text import decode
from decision_council.inputs.settings import Settings, checked, layered, load
from decision_council.models import names
from decision_council.models.traits import with_traits
from decision_council.protocol.spec import Setup

DOTENV = ".env"


def choose(settings: Settings) -> Setup:
    """With no model named: the first vendor whose key is set, or else the built-in model."""
    values = settings.model_dump(include=set(Setup.model_fields))
    if not settings.models:
        if settings.base_url:
            raise InputError("Name the server's model with --model or COUNCIL_MODEL, or run `council init`.")
        panel, chair = names.defaults(os.environ) or ("local:", None)
        values |= {"models": (panel,), "chair": settings.chair or chair}
    return _settled(values)


def amend(setup: Setup, flags: Mapping[str, Any]) -> Setup:
    """A run's own setup, with only what these flags change."""
    given = checked(flags, "Arguments")
    amended = layered(setup.model_dump(), given)
    if not amended["models"]:
        raise InputError(
            "An outside agent performed this run, so it has no models of its own. "
            "Name one with --model, or choose one on the page."
        )
    named = Setup.model_validate(amended).every_model
    if not amended["base_url"] and any(names.split(name)[0] is None for name in named):
        # The run had no server of its own, so a bare name can only mean the one in the user's settings.
        own = load()
        amended |= {"base_url": own.base_url, "api_key_env": given.get("api_key_env", own.api_key_env)}
    return _settled(amended)


def _settled(values: dict[str, Any]) -> Setup:
    url = values["base_url"]
    for key in ("models", "reviewer_models"):
        values[key] = tuple(names.resolve(name, url) for name in values[key])
    values["chair"] = values["chair"] and names.resolve(values["chair"], url)
    return with_traits(Setup.model_validate(values))


def check_keys(setup: Setup) -> None:
    for name in setup.every_model:
        names.check_key(name, setup.base_url, setup.api_key_env)


def describe(setup: Setup) -> str:
    """One line that says which models answer, and so who receives the text."""

    def named(models: tuple[str, ...]) -> str:
        shown = ("the built-in model" if name == "local:" else name for name in models)
        return ", ".join(
            f"{name} ({names.vendor(model, setup.base_url)})"
            for name, model in zip(shown, models, strict=True)
        )

    parts = [f"Using {named(setup.models)}"]
    parts += [f"reviewers {named(setup.reviewer_models)}"] if setup.reviewer_models else []
    parts += [f"chair {named((setup.chair,))}"] if setup.chair else []
    return "; ".join(parts) + "."


@dataclass(frozen=True)
class FoundKey:
    provider: str
    variable: str
    in_dotenv: bool
    key: str = field(repr=False)

    @property
    def place(self) -> str:
        return f"{self.variable} in {DOTENV if self.in_dotenv else 'the environment'}"


def found_keys() -> list[FoundKey]:
    """Vendors' keys in the environment, then in this folder's .env, which is read for nothing else."""
    return [
        FoundKey(provider, variable, in_dotenv, key)
        for in_dotenv, values in ((False, os.environ), (True, _dotenv()))
        for provider, vendor in names.VENDORS.items()
        for variable in vendor.key_variables
        if (key := (values.get(variable) or "").strip())
    ]


def _dotenv() -> dict[str, str | None]:
    path = Path(DOTENV)
    if not path.is_file():  # it is often the name of a virtual environment
        return {}
    from dotenv.parser import parse_stream

    with suppress(OSError, ValueError):
        return {
            line.key: line.value for line in parse_stream(StringIO(decode(path.read_bytes()))) if line.key
        }
    return {}


def unused_key_notice() -> str | None:
    """Names a key that someone who gets the built-in model unasked may believe to be in use."""
    found = found_keys()
    if not found or not found[0].in_dotenv or load().models:
        return None
    return (
        f"{found[0].place} is not used, because a folder's keys may belong to someone else. "
        "To use it in place of the built-in model, run `council init` here."
    )
