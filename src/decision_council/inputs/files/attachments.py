"""Files and folders that the user names."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files import readers, secrets
from decision_council.inputs.files.reading import MAX_PICTURES
from decision_council.inputs.files.text import printable
from decision_council.inputs.files.walk import walk
from decision_council.protocol.base import Attachment, LeftOut

MAX_ENTRIES = 2_000


def read_upload(
    name: str, data: bytes, limit: int = readers.MAX_BYTES, *, stand_ins: bool = True
) -> Attachment:
    name = printable(re.split(r"[/\\]", name)[-1])[-120:] or "upload"
    with _naming(name):
        return readers.read(name, data, limit, stand_ins=stand_ins)


def attach(
    paths: Sequence[Path], limit: int, *, stand_ins: bool = True
) -> tuple[list[Attachment], list[LeftOut]]:
    """Read files and folders. A named file must be usable; inside a folder, what is not is listed."""
    taken: dict[Path, Attachment] = {}
    left_out: dict[Path, LeftOut] = {}

    def take(path: Path, name: str, pictures: int = MAX_PICTURES) -> int:
        """Returns how many pictures it added."""
        real = path.resolve()
        if real in taken:
            return 0
        taken[real] = read_path(path, _unused(name, taken), limit, pictures=pictures, stand_ins=stand_ins)
        return len(taken[real].pictures)

    for given in paths:
        with _naming(printable(str(given))):
            path = Path(os.path.abspath(os.path.expanduser(given)))
            if not stat.S_ISDIR(path.stat().st_mode):
                take(path, _short_name(path))
                entries = []
            else:
                entries = _listing(path.resolve())
        check_total(list(taken.values()), limit)
        room = MAX_PICTURES  # for the whole folder
        for relative, reason in entries:
            inside = path.resolve() / relative
            name = printable(f"{_short_name(path)}/{relative}".removeprefix("./"))
            if not reason:
                try:
                    room -= take(inside, name, room)
                except TooLarge as error:
                    if not _is_binary(inside):
                        raise TooLarge(f"{name}: {error}") from error
                    reason = str(error)
                except InputError as error:
                    reason = str(error)
                check_total(list(taken.values()), limit)
            if reason:
                left_out[inside] = LeftOut(name=name, reason=reason)
        if entries and all(path.resolve() / relative in left_out for relative, _ in entries):
            why = [left_out[path.resolve() / relative] for relative, _ in entries[:3]]
            listed = "; ".join(f"{item.name}: {item.reason}" for item in why)
            raise InputError(f"{printable(str(given))}: nothing in this folder can be attached ({listed})")
    return list(taken.values()), [item for path, item in left_out.items() if path not in taken]


def check_total(attachments: Sequence[Attachment], limit: int) -> None:
    total = sum(len(attachment.text) for attachment in attachments)
    if total > limit:
        largest = sorted(attachments, key=lambda attachment: -len(attachment.text))[:3]
        sizes = ", ".join(f"{attachment.name} ({len(attachment.text):,})" for attachment in largest)
        raise TooLarge(
            f"Attachments reach {total:,} characters, over the limit of {limit:,}. Largest: {sizes}"
        )


def read_path(
    path: Path, name: str, limit: int, *, pictures: int = MAX_PICTURES, stand_ins: bool = True
) -> Attachment:
    try:
        secrets.check_name(path.resolve().name)
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("not a regular file")
        readers.check_size(status.st_size, name)
        return readers.read(name, path.read_bytes(), limit, pictures=pictures, stand_ins=stand_ins)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    except FileNotFoundError as error:
        raise InputError(f"{name}: no such file or folder") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be read ({getattr(error, 'strerror', error)})") from error


def _listing(folder: Path) -> list[tuple[str, str | None]]:
    entries = list(islice(walk(folder), MAX_ENTRIES + 1))
    if len(entries) > MAX_ENTRIES:
        raise TooLarge(f"more than the limit of {MAX_ENTRIES:,} files and folders; name the ones that matter")
    files = [(relative, reason) for relative, reason in entries if reason or not relative.endswith("/")]
    if not files:
        raise InputError("an empty folder")
    return sorted(files, key=lambda entry: entry[0])


def _is_binary(path: Path) -> bool:
    """A large video in a folder would not have been sent anyway, so it need not stop the run."""
    with path.open("rb") as file:
        start = file.read(8192)
    wide = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    return b"\0" in start and not wide and path.suffix.lower() not in {*readers.DOCUMENTS, *readers.TABLES}


def _short_name(path: Path) -> str:
    """Relative to the working folder, or the last part alone: a full path would tell a vendor who asks."""
    here = Path.cwd()
    if path.is_relative_to(here) and here.parent != here:
        return printable(path.relative_to(here).as_posix())
    return printable(path.name)


def _unused(name: str, taken: dict[Path, Attachment]) -> str:
    names = {attachment.name for attachment in taken.values()}
    stem, suffix = os.path.splitext(name)
    candidates = (name if copy == 1 else f"{stem} ({copy}){suffix}" for copy in range(1, len(names) + 2))
    return next(candidate for candidate in candidates if candidate not in names)
