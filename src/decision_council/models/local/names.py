"""What a `local:` name points at."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from decision_council.errors import InputError

PREFIX = "local:"
ON_HUB = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:[/:]((?:\w[\w.+-]*/)*\w[\w.+-]*\.(?i:gguf)))?/?", re.ASCII)


@dataclass(frozen=True)
class Hub:
    repo: str
    file: str | None = None
    """A GGUF file. Without one, the repository's safetensors are converted."""

    def __str__(self) -> str:
        return f"{self.repo}/{self.file}" if self.file else self.repo


def parse(name: str) -> Hub | Path | None:
    """None asks for the default. Paths come back absolute, so that a run can resume from any folder."""
    text = name.removeprefix(PREFIX).strip()
    if not text:
        return None
    # Links stay unresolved: in a hub cache they lead to files named by a hash.
    path = Path(os.path.abspath(os.path.expanduser(text)))
    if os.path.exists(path):
        return path
    match = ON_HUB.fullmatch(text)
    if match and not match[1].lower().endswith(".gguf"):
        return Hub(match[1], match[2])
    raise InputError(
        f"There is no model at {path}. Write local:, local:PATH, local:ORG/REPO/FILE.gguf or local:ORG/REPO."
    )
