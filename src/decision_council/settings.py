"""Settings: flags, then COUNCIL_* variables, then the workspace's council.toml, then the user's own."""

import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError

from decision_council import paths
from decision_council.errors import InputError
from decision_council.protocol.base import Depth, Frozen, Switch

FILE = "council.toml"
LENS_SUFFIXES = (".md", ".txt")
# A cloned repository may shape the debate, but never say where text or keys go.
WORKSPACE_KEYS = ("depth", "seats", "lenses", "reviewers", "letters", "moderator", "quorum")
# The flags are singular, and people name settings after them.
_ALIASES = {"model": "models", "seat": "seats", "reviewer": "reviewer_models"}


def _split(value: Any) -> Any:
    parts = [value] if isinstance(value, str) else value
    if not isinstance(parts, list | tuple):
        return value
    return [name.strip() for part in parts for name in str(part).split(",") if name.strip()]


def _address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with http:// or https://")
    if parts.username or parts.password:
        raise ValueError("it may not hold a user name or password, because a run remembers its addresses")
    return url.strip()


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]
Address = Annotated[str, AfterValidator(_address)]
Gate = Annotated[Switch, BeforeValidator(lambda v: ("on" if v else "off") if isinstance(v, bool) else v)]
Positive = Annotated[int, Field(gt=0)]


class Settings(Frozen):
    model_config = ConfigDict(extra="forbid")

    depth: Depth | None = None
    seats: Names = ()
    lenses: Names = ()
    frame: bool = True
    scan: bool = True
    reviewers: Literal["fresh", "lens"] = "fresh"
    letters: Literal["rotate", "reshuffle"] = "rotate"
    research: Gate = "auto"
    moderator: Gate = "auto"
    fact_check: Gate = "auto"
    quorum: Positive | Literal["all"] | None = None
    seed: int | None = None
    max_attachment_chars: Positive = 400_000
    models: Names = ()
    reviewer_models: Names = ()
    chair: str | None = None
    base_url: Address | None = None
    api_key_env: str | None = None
    effort: Literal["low", "medium", "high"] = "high"
    timeout: Annotated[float, Field(gt=0)] | None = None
    max_cost: Annotated[float, Field(ge=0)] | None = None
    concurrency: Positive = 12
    second_attempts: Annotated[int, Field(ge=0)] = 3
    threads: Positive | None = None
    searxng_url: Address | None = None
    allow_private_fetch: bool = False


def checked(values: Mapping[str, Any], source: str) -> dict[str, Any]:
    """The values that were given, validated. Never echoes one, since it may be a key in the wrong place."""
    given = {_ALIASES.get(key, key): value for key, value in values.items() if value not in (None, [], ())}
    for key in given.keys() - Settings.model_fields.keys():
        hint = "".join(
            f" Did you mean {near!r}?" for near in get_close_matches(key, Settings.model_fields, 1)
        )
        raise InputError(f"{source}: there is no setting {key!r}.{hint}")
    try:
        return Settings.model_validate(given).model_dump(exclude_unset=True)
    except ValidationError as error:
        name = error.errors()[0]["loc"][0]
        reasons = [
            each["msg"].removeprefix("Value error, ") for each in error.errors() if each["loc"][0] == name
        ]
        raise InputError(f"{source}: {name} is not valid: {', or '.join(reasons)}.") from None


def _file(path: Path, *, trusted: bool) -> dict[str, Any]:
    if not path.is_file():
        return {}
    from decision_council.context.text import decode

    try:
        written = tomllib.loads(decode(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    values = checked(written, str(path))
    if not trusted and (barred := sorted(values.keys() - set(WORKSPACE_KEYS))):
        raise InputError(
            f"{path}: a workspace may not set {', '.join(barred)}, since that could redirect keys or private "
            f"text. Set it in {paths.config() / FILE}, a COUNCIL_* variable or a flag."
        )

    def anchored(name: str) -> str:
        place = (path.parent / Path(name).expanduser()).resolve()
        if not trusted and not place.is_relative_to(path.parent.resolve()):
            raise InputError(f"{path}: the lens {name} lies outside the workspace.")
        return str(place)

    if "lenses" in values:
        values["lenses"] = [anchored(name) for name in values["lenses"]]
    if "seats" in values:
        values["seats"] = [
            anchored(name) if name.endswith(LENS_SUFFIXES) else name for name in values["seats"]
        ]
    return values


def _variables() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name in (*_ALIASES, *Settings.model_fields):
        if value := os.environ.get(variable := f"COUNCIL_{name.upper()}", "").strip():
            values |= checked({name: value}, variable)
    return values


def load(**flags: Any) -> Settings:
    """A flag that is None or empty was not given."""
    own, here = paths.config() / FILE, Path(FILE).absolute()
    merged: dict[str, Any] = {}
    for layer in (
        _file(own, trusted=True),
        _file(here, trusted=here == own),
        _variables(),
        checked(flags, "Options"),
    ):
        if "models" in layer:
            # Whoever names the models gets those alone: a chair left over from below would be another vendor.
            merged = {key: value for key, value in merged.items() if key not in ("chair", "reviewer_models")}
        merged |= layer
    return Settings.model_validate(merged)
