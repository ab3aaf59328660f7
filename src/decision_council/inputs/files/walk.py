"""List a folder, nearest files first, saying which must stay on this machine."""

import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

INSTALLED = {"node_modules", "__pycache__", "site-packages", "venv"}

Rules = list[tuple[int, "GitIgnoreSpec"]]  # how much of a path lies above the rules, and the rules


def walk(root: Path, descend: bool = True) -> Iterator[tuple[str, str | None]]:
    """Each path below the resolved `root`, with the reason if it is left out. A folder ends in a slash."""
    queue = deque([(root, "", _inherited(root))])
    while queue:
        folder, prefix, rules = queue.popleft()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            rules = rules + _rules(folder, ".gitignore")
        except OSError as error:
            yield prefix, f"cannot be read ({error.strerror})"
            continue
        for entry in entries:
            slash = "/" if entry.is_dir(follow_symlinks=False) else ""
            reason = _reason(entry, slash, root, rules)
            if slash and not reason and descend:
                queue.append((Path(entry.path), f"{prefix}{entry.name}/", rules))
            yield prefix + entry.name + slash, reason


def _reason(entry: os.DirEntry[str], slash: str, root: Path, rules: Rules) -> str | None:
    if entry.name.startswith("."):
        return "hidden (its name starts with a dot)"
    if entry.is_symlink():  # never followed, so that no link can bring in a hidden or ignored file
        inside = Path(os.path.realpath(entry.path)).is_relative_to(root)
        return "a link to another place in the folder" if inside else "a link that leaves the folder"
    for above, spec in reversed(rules):
        ignored = spec.check_file(entry.path[above:] + slash).include
        if ignored:
            return "ignored by Git"
        if ignored is False:
            break
    if slash and entry.name in INSTALLED:
        return "installed or generated code"
    return None if slash or entry.is_file() else "not a regular file"


def _inherited(root: Path) -> Rules:
    """The rules of the folders above, as far as the top of the repository."""
    rules: Rules = []
    for folder in (root, *root.parents):
        try:
            if folder != root:
                rules = _rules(folder, ".gitignore") + rules
            if (folder / ".git").exists():
                return _rules(folder, ".git/info/exclude") + rules
        except PermissionError:
            continue
    return rules


def _rules(folder: Path, name: str) -> Rules:
    if not (folder / name).is_file():
        return []
    from pathspec import GitIgnoreSpec

    usable = []
    # Without its NULs, the UTF-16 file that PowerShell writes reads as it was meant.
    text = (folder / name).read_text("utf-8-sig", "ignore").replace("\0", "")
    for line in text.splitlines():
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):  # Git, too, passes over a broken pattern
            continue
        usable.append(line)
    return [(len(os.path.join(folder, "")), GitIgnoreSpec.from_lines(usable))]
