"""Keys that `council init` stored, in a file that only the user can read.

Each is kept under its provider and address, and is found under no other, so it cannot reach another party.
"""

import json
import os
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from decision_council.errors import InputError
from decision_council.inputs import paths


def path() -> Path:
    return paths.config() / "keys.json"


def stored(provider: str | None, url: str) -> str:
    return _read().get(_owner(provider, url), "")


def store(provider: str | None, url: str, key: str) -> None:
    write_private(path(), json.dumps(_read() | {_owner(provider, url): key}, indent=2) + "\n")


def write_private(target: Path, text: str) -> None:
    """Replaces the file at once. A temporary file is private from the moment that it is made."""
    target = target.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        handle, draft = tempfile.mkstemp(dir=target.parent)
        try:
            with open(handle, "w", encoding="utf-8") as file:
                file.write(text)
            os.replace(draft, target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from None


def _owner(provider: str | None, url: str) -> str:
    parts = urlsplit(url)
    return f"{provider or 'server'} at {parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _read() -> dict[str, str]:
    try:
        found = json.loads(path().read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise InputError(f"{path()} cannot be read: {error.strerror}.") from None
    except ValueError:
        found = None
    if not isinstance(found, dict) or not all(isinstance(key, str) for key in found.values()):
        raise InputError(f"{path()} is damaged. Delete it, and run `council init` again.")
    return found
