"""Places the skill where coding agents look for it."""

import json
import shlex
import sys
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from decision_council.errors import Conflict, InputError

SOURCE = Path(__file__).with_name("council")
MANIFEST = ".installed.json"
HOSTS = {
    "claude-code": ".claude",
    "codex": ".agents",
    "cursor": ".agents",
    "command-code": ".agents",
    "grok-build": ".agents",
    "opencode": ".agents",
    "gemini-cli": ".agents",
    "factory-droid": ".factory",
}


def folders(root: Path, hosts: Sequence[str]) -> list[Path]:
    """With no host named: the two folders that most hosts read, and Factory's if it is in use."""
    if unknown := [host for host in hosts if host not in HOSTS]:
        raise InputError(f"There is no host {unknown[0]!r}. Choose from {', '.join(HOSTS)}.")
    usual = [".agents", ".claude"]
    if any((place / ".factory").is_dir() for place in (root, Path.home())):
        usual.append(".factory")
    names = [HOSTS[host] for host in hosts] or usual
    return [root / name / "skills" / SOURCE.name for name in dict.fromkeys(names)]


def _contents() -> dict[str, bytes]:
    files = {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in sorted(SOURCE.rglob("*.md"))}
    # -P, so that no module in the user's project can stand in for ours.
    command = shlex.join([Path(sys.executable).as_posix(), "-P", "-m", "decision_council"])
    return files | {"command.txt": f"{command}\n".encode()}


def _digest(data: bytes) -> str:
    # Git may change the line ends of a committed copy, and that is no edit.
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def _edited(folder: Path, contents: dict[str, bytes]) -> list[Path]:
    """Files that are neither what was installed nor what would be."""
    manifest = folder / MANIFEST
    installed = manifest.read_text("utf-8", errors="replace") if manifest.exists() else ""
    return [
        path
        for name, data in contents.items()
        if (path := folder / name).exists()
        and (found := _digest(path.read_bytes())) != _digest(data)
        and found not in installed
    ]


def install(targets: Sequence[Path], *, force: bool = False) -> None:
    contents = _contents()
    manifest = json.dumps({name: _digest(data) for name, data in contents.items()}, indent=2)
    try:
        if not force and (edited := [path for folder in targets for path in _edited(folder, contents)]):
            raise Conflict(
                f"Nothing was installed, because this would overwrite changes in {', '.join(map(str, edited))}. "
                "Move them away, or add --force."
            )
        for folder in targets:
            for name, data in (contents | {MANIFEST: f"{manifest}\n".encode()}).items():
                path = folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                # A link in a cloned project could point at any file.
                path.unlink(missing_ok=True)
                path.write_bytes(data)
    except OSError as error:
        raise InputError(f"The skill cannot be written to {error.filename}: {error.strerror}.") from None
