"""Settings: flags, then COUNCIL_* variables, then the workspace's council.toml, then the user's own."""

import logging
import os
import tomllib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from decision_council.errors import InputError
from decision_council.inputs import paths
from decision_council.inputs.files.text import decode
from decision_council.protocol.base import Depth, Frozen, Switch

log = logging.getLogger("decision_council")

FILE = "council.toml"
LENS_SUFFIXES = (".md", ".txt")
# A cloned repository may shape the debate, but never say where text or keys go.
WORKSPACE_KEYS = ("depth", "seats", "lenses", "reviewers", "letters", "moderator", "quorum")
# The flags are singular, and people name settings after them.
_ALIASES = {"model": "models", "seat": "seats", "reviewer": "reviewer_models"}
# COUNCIL_* variables that are read where they are used, and never from a file.
_OTHER_VARIABLES = ("home", "api_key", "headers", "database_url", "temporal_address")
_SERVER_VARIABLES = ("host", "port", "public_host", "max_runs", "token")
_SWITCHES = {"true": "on", "false": "off"}


def _split(value: Any, info: ValidationInfo) -> Any:
    """Commas part names, except in the path of something that exists."""
    parts = [value] if isinstance(value, str | os.PathLike) else value
    if not isinstance(parts, list | tuple) or not all(isinstance(part, str | os.PathLike) for part in parts):
        raise ValueError("it must be a name, or a list of names")
    names = []
    for part in map(str, parts):
        path = os.path.join(info.context or "", os.path.expanduser(part.removeprefix("local:")))
        names += [part] if os.path.exists(path) else part.split(",")
    return [name.strip() for name in names if name.strip()]


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _hint(name: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {near}?" for near in get_close_matches(name, list(known), 1))


def _address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with http:// or https://")
    if parts.username or parts.password:
        raise ValueError("it may not hold a user name or password, because a run remembers its addresses")
    return url.strip()


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]
Address = Annotated[str, AfterValidator(_address)]
AnyCase = BeforeValidator(_word)
Gate = Annotated[Switch, BeforeValidator(lambda value: _SWITCHES.get(word := _word(str(value)), word))]
Positive = Annotated[int, Field(gt=0)]


class Settings(Frozen):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    depth: Annotated[Depth, AnyCase] | None = None
    seats: Names = ()
    lenses: Names = ()
    frame: bool = True
    scan: bool = True
    stand_ins: bool = True
    memory: bool = True
    reviewers: Annotated[Literal["fresh", "lens"], AnyCase] = "fresh"
    letters: Annotated[Literal["rotate", "reshuffle"], AnyCase] = "rotate"
    research: Gate = "auto"
    moderator: Gate = "auto"
    fact_check: Gate = "auto"
    workbench: Gate = "auto"
    quorum: Annotated[Positive | Literal["all"], AnyCase] | None = None
    seed: int | None = None
    max_attachment_chars: Positive = 400_000
    models: Names = ()
    reviewer_models: Names = ()
    chair: str | None = None
    base_url: Address | None = None
    api_key_env: str | None = None
    effort: Annotated[Literal["low", "medium", "high"], AnyCase] = "high"
    timeout: Annotated[float, Field(gt=0)] | None = None
    max_cost: Annotated[float, Field(ge=0)] | None = None
    concurrency: Positive = 12
    second_attempts: Annotated[int, Field(ge=0)] = 3
    threads: Positive | None = None
    searxng_url: Address | None = None
    allow_private_fetch: bool = False
    google_search: bool = False
    small_models: Names = ()
    capable_models: Names = ()
    vision_models: Names = ()


def checked(values: Mapping[str, Any], source: str, folder: Path | None = None) -> dict[str, Any]:
    """The values that were given, validated. Never echoes one, since it may be a key in the wrong place."""
    given: dict[str, Any] = {}
    for key, value in values.items():
        # Beside `models`, a list under `reviewers` can only be meant as their models.
        name = (
            "reviewer_models"
            if key == "reviewers" and isinstance(value, list | tuple)
            else _ALIASES.get(key, key)
        )
        if name not in Settings.model_fields:
            hint = _hint(key.lower(), Settings.model_fields)
            if isinstance(value, dict):
                hint = " Settings stand at the top of the file, under no [heading]."
            raise InputError(f"{source}: there is no setting {key!r}.{hint}")
        if value not in (None, [], ()):
            if name in given:
                raise InputError(f"{source}: {name} is given twice, once in the singular.")
            given[name] = value
    try:
        return Settings.model_validate(given, context=folder).model_dump(exclude_unset=True)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        reasons = [
            each["msg"]
            .removeprefix("Value error, ")
            .replace("Input should", "it must")
            .partition(", unable")[0]
            for each in error.errors()
            if each["loc"][0] == name
        ]
        raise InputError(f"{source}: {name} is not valid: {', or '.join(reasons)}.") from None


def _file(path: Path, *, trusted: bool) -> dict[str, Any]:
    if not os.path.lexists(path):
        return {}
    if not path.is_file():
        raise InputError(f"{path} cannot be read: it is not a file.")

    try:
        written = tomllib.loads(decode(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    values = checked(written, str(path), path.parent)
    if not trusted and (barred := sorted(values.keys() - set(WORKSPACE_KEYS))):
        raise InputError(
            f"{path}: a workspace may not set {', '.join(barred)}, since that could redirect keys or private "
            f"text. Set it in {paths.config() / FILE}, a COUNCIL_* variable or a flag."
        )

    def anchored(name: str) -> str:
        place = Path(os.path.realpath(path.parent / os.path.expanduser(name)))
        if not trusted and not place.is_relative_to(path.parent.resolve()):
            raise InputError(f"{path}: the lens {name} lies outside the workspace.")
        return str(place)

    if "lenses" in values:
        values["lenses"] = tuple(map(anchored, values["lenses"]))
    if "seats" in values:
        values["seats"] = tuple(
            anchored(name) if name.lower().endswith(LENS_SUFFIXES) else name for name in values["seats"]
        )
    return values


def _variables() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name in (*_ALIASES, *Settings.model_fields):
        if value := os.environ.get(variable := f"COUNCIL_{name.upper()}", "").strip():
            values |= checked({name: value}, variable)
    return values


def _warn_of_strays(api_key_env: str | None) -> None:
    """Not an error, since another program may use the same prefix."""
    known = [
        f"COUNCIL_{name.upper()}"
        for name in (*_ALIASES, *Settings.model_fields, *_OTHER_VARIABLES, *_SERVER_VARIABLES)
    ]
    for variable in sorted(os.environ.keys() - {*known, api_key_env}):
        if variable.startswith("COUNCIL_"):
            near = get_close_matches(variable, known, 1, 0.85)
            log.warning(f"{variable} is not a setting, and is ignored.{_hint(variable, near)}")


def layered(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """What was meant for one model or server is not inherited by another."""
    stale = ["chair", "reviewer_models"] if "models" in above else []
    if below.get("base_url") and above.get("base_url", below["base_url"]) != below["base_url"]:
        stale.append("api_key_env")
    return {**below, **{key: Settings.model_fields[key].default for key in stale if key in below}, **above}


def load(**flags: object) -> Settings:
    """A flag that is None or empty was not given."""
    own, here = paths.config() / FILE, Path(FILE).absolute()
    merged: dict[str, Any] = {}
    for layer in (
        _file(own, trusted=True),
        _file(here, trusted=here == own),
        _variables(),
        checked(flags, "Arguments"),
    ):
        merged = layered(merged, layer)
    _warn_of_strays(merged.get("api_key_env"))
    # Each layer has been checked, and a second pass would split the paths that were made absolute.
    return Settings.model_construct(**merged)
