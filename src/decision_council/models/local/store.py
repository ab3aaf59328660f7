"""From a `local:` name to a GGUF file on this machine: downloaded once, converted once."""

import hashlib
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from decision_council.errors import InputError
from decision_council.inputs import paths
from decision_council.models.local import hub
from decision_council.models.local.names import PREFIX, Hub, parse

DEFAULT = Hub("unsloth/Qwen3-4B-Instruct-2507-GGUF", "Qwen3-4B-Instruct-2507-Q4_K_M.gguf")
FALLBACK = Hub("HuggingFaceTB/SmolLM3-3B")


def prepare(name: str, notify: hub.Notify) -> str:
    """Make the model ready to load, and return the exact name of the one that will answer."""
    if find_spec("xllamacpp") is None:
        raise InputError(
            "The built-in model needs xllamacpp, which is not installed: it has no wheel for some platforms. "
            "Build it with `pip install xllamacpp`, or name another model, such as ollama:NAME."
        )
    source = parse(name) or _default(notify)
    _check(_obtain(source, notify))
    return f"{PREFIX}{source}"


def locate(name: str) -> Path:
    """The file of a prepared model. Uses no network."""
    source = parse(name)
    if source and (path := _ready(source)):
        return path
    raise InputError(f"{name} is not on this machine yet. Start a council with it here to download it.")


def has_default() -> bool:
    """Whether `local:` can answer with no download."""
    return bool(_ready(DEFAULT) or _ready(FALLBACK))


def _default(notify: hub.Notify) -> Hub:
    try:
        _obtain(DEFAULT, notify)
    except hub.HubRefused:
        notify(f"The model hub refused {DEFAULT.repo}, so the weaker {FALLBACK} will answer.")
    except hub.Unreachable:
        if not _ready(FALLBACK):
            raise
        notify(f"Cannot reach the model hub for {DEFAULT.repo}, so the weaker {FALLBACK} will answer.")
    else:
        return DEFAULT
    return FALLBACK


def _ready(source: Hub | Path) -> Path | None:
    if isinstance(source, Hub) and source.file:
        return hub.cached(source.repo, source.file)
    if isinstance(source, Path) and not source.is_dir():
        return source
    target = _converted(source)
    return target if target.exists() else None


def _obtain(source: Hub | Path, notify: hub.Notify) -> Path:
    if isinstance(source, Hub) and source.file:
        return hub.fetch(source.repo, source.file, notify)
    try:
        return _ready(source) or _convert(source, notify)
    except OSError as error:
        raise InputError(
            f"Cannot convert {source} into {_folder()}: {error.strerror or error}. "
            "Check the free space there, and the permissions of both."
        ) from error


def _folder() -> Path:
    return paths.cache() / "models"


def _converted(source: Hub | Path) -> Path:
    if isinstance(source, Hub):
        return _folder() / f"{source.repo.replace('/', '--')}.gguf"
    # A folder's files can change under the same name.
    files = [
        (str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(source.iterdir()) if f.is_file()
    ]
    return _folder() / f"{source.name}-{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}.gguf"


def _convert(source: Hub | Path, notify: hub.Notify) -> Path:
    from filelock import FileLock, Timeout

    from decision_council.models.local.convert import convert

    def file(name: str) -> Path | None:
        if isinstance(source, Path):
            return source / name if (source / name).is_file() else None
        with suppress(hub.Missing):
            return hub.fetch(source.repo, name, notify)
        return None

    target = _converted(source)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial, lock = target.with_suffix(".partial"), FileLock(target.with_suffix(".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        notify(f"Waiting for another council that is preparing {source}.")
        lock.acquire()
    try:
        if not target.exists():
            convert(file, partial, lambda: notify(f"Converting {source} for llama.cpp. This happens once."))
            partial.replace(target)
    except (hub.HubRefused, hub.Unreachable):
        raise
    except InputError as error:
        raise InputError(f"Cannot use {source}. {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"Cannot convert {source}: its files are damaged or unusual ({error!r}). "
            "Download it again, or name a GGUF file."
        ) from error
    finally:
        partial.unlink(missing_ok=True)
        lock.release()
    return target


def _check(path: Path) -> None:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    if magic != b"GGUF":
        raise InputError(f"{path} is not a GGUF file. Name a .gguf model, or a folder of safetensors.")
