"""Which files a client may have read. Its model chooses the paths, and can be talked into choosing any."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp.server.mcpserver import Context, ListRoots, Resolve
from mcp.types import ListRootsResult

from decision_council.errors import InputError


def _roots(ctx: Context) -> ListRoots | ListRootsResult:
    declared = ctx.client_capabilities
    return ListRoots() if declared and declared.roots else ListRootsResult(roots=[])


Roots = Annotated[ListRootsResult, Resolve(_roots)]


def _real(name: str) -> Path:
    try:
        return Path(os.path.realpath(os.path.expanduser(name)))
    except ValueError as error:
        raise InputError(f"{name[:200]!r} is not a path: {error}.") from None


def confined(names: Sequence[str], roots: ListRootsResult) -> list[Path]:
    """Judged with links followed, so that none leads out."""
    folders = [_real(url2pathname(urlsplit(str(root.uri)).path)) for root in roots.roots]
    # Desktop apps start their servers in `/`, which is nobody's project.
    if (here := _real(".")) not in _real("~").parents and here != here.parent:
        folders.append(here)
    paths = list(map(_real, names))
    for name, path in zip(names, paths, strict=True):
        inside = [path.relative_to(folder) for folder in folders if path.is_relative_to(folder)]
        if not inside:
            allowed = ", ".join(map(str, folders)) or "there are none"
            raise InputError(f"{name} is outside the client's roots and the working folder ({allowed}).")
        if path.name.startswith(".") or all(any(part[0] == "." for part in each.parts) for each in inside):
            raise InputError(f"{name} is hidden, or in a hidden folder, and is not read for a client.")
    return paths
