"""Turns what a user asks for into a run's spec, and refuses bad input before anything is paid for."""

import os
import secrets
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import TypedDict, Unpack

from decision_council.errors import InputError, TooLarge
from decision_council.inputs import paths
from decision_council.inputs.files import attach, check_total
from decision_council.inputs.files.secrets import check_text
from decision_council.inputs.files.text import decode, printable
from decision_council.inputs.settings import LENS_SUFFIXES, Settings
from decision_council.inputs.tables import name_apart
from decision_council.inputs.workspace import ADDRESS, FILE_NAME, Survey, survey
from decision_council.protocol.base import Attachment, LeftOut
from decision_council.protocol.briefing import tidy_options
from decision_council.protocol.lenses import PANELS, Lens, built_in, parse_lens, seat_id
from decision_council.protocol.spec import Driver, Setup, Spec

MAX_TEXT_BYTES = 200_000
MAX_SEATS = 12
MAX_OPTIONS, MAX_OPTION_CHARS = 20, 300
MAX_LENS_CHARS = 20_000
_DELIBERATION = {
    "frame",
    "reviewers",
    "letters",
    "research",
    "moderator",
    "fact_check",
    "workbench",
    "quorum",
}


class Purpose(TypedDict, total=False):
    """The fields of a spec that come from the front end, and from no setting."""

    save: tuple[str, ...]
    out: str
    private: bool
    driver: Driver
    can_ask: bool
    approve_brief: bool
    one_context: bool
    listed: bool
    owner: str


def checked_text(text: str, what: str) -> str:
    try:
        size = len(text.encode())
    except UnicodeError:
        raise InputError(f"The {what} is not valid UTF-8 text.") from None
    if size > MAX_TEXT_BYTES:
        raise TooLarge(
            f"The {what} is {size:,} bytes; the limit is {MAX_TEXT_BYTES:,} (200 KB). Attach long material instead."
        )
    if not text.strip():
        raise InputError(f"The {what} is empty.")
    try:
        check_text(text)
    except InputError as error:
        raise InputError(f"The {what} {error}.") from None
    return text.strip()


def checked_question(text: str, what: str = "question") -> str:
    text = checked_text(text, what)
    lost = text.count("?") + text.count("\ufffd")
    if lost > max(2, sum(map(str.isalpha, text))):
        raise InputError(
            f"The {what} arrived as {text[:40]!r}: a console or pipe that cannot encode its letters has replaced "
            "them. Save it in a UTF-8 file, and pass that with --question-file."
        )
    return text


def read_text(path: Path, limit: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > limit:
        raise TooLarge(f"{path} is {path.stat().st_size:,} bytes; the limit is {limit:,}.")
    try:
        return decode(data)
    except InputError as error:
        raise InputError(f"{path} is {error}.") from None


def attached(
    files: Sequence[Path],
    uploads: Sequence[Attachment],
    settings: Settings,
    earlier: Sequence[Attachment] = (),
) -> tuple[list[Attachment], list[LeftOut]]:
    """The files and uploads, each once, named apart from a parent run's `earlier` ones."""
    read, left_out = attach(files, settings.max_attachment_chars, stand_ins=settings.stand_ins)
    names = {file.name for file in earlier}
    new = [
        file.with_changes(name=f"{file.name} (new)") if file.name in names else file
        for file in dict.fromkeys([*read, *uploads])
    ]
    check_total([*earlier, *new], settings.max_attachment_chars)
    return name_apart(new, earlier), left_out


def _unread(question: str, attachments: Sequence[Attachment]) -> list[LeftOut]:
    """The files that a question names, where there is no workspace to find them in."""
    names = [file.name.casefold() for file in attachments]
    return [
        LeftOut(name=written, reason="named in the question, but not attached, so not read")
        for written in dict.fromkeys(FILE_NAME.findall(ADDRESS.sub(" ", question).replace("\\", "/")))
        if not any(name.endswith(written.casefold().rpartition("/")[2]) for name in names)
    ]


def text_attachment(name: str, text: str, note: str | None = None) -> Attachment:
    name = printable(name)
    try:
        check_text(text)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not name or not text.strip():
        raise InputError(f"The attachment {name!r} needs a name and some text.")
    return Attachment(name=name, text=text, note=note)


def _options(given: Sequence[str]) -> tuple[str, ...]:
    if len(given) > MAX_OPTIONS:
        raise TooLarge(f"{len(given)} options were named; the limit is {MAX_OPTIONS}.")
    if (longest := max(map(len, given), default=0)) > MAX_OPTION_CHARS:
        raise TooLarge(f"An option is {longest:,} characters long; the limit is {MAX_OPTION_CHARS}.")
    options = tidy_options(checked_text(option, "option") for option in given)[:-1]
    if given and len(options) < 2:
        raise InputError("Name at least two different options, each on its own, or none.")
    return tuple(options)


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name))


def _lens(path: Path) -> Lens:
    if path.suffix.lower() not in LENS_SUFFIXES or os.path.isdir(path):
        raise InputError(f"The lens {path} is neither a .md or .txt file nor, in `lenses`, a folder of them.")
    try:
        (file,), _ = attach([path], MAX_LENS_CHARS)
    except TooLarge:
        size = path.stat().st_size
        raise TooLarge(
            f"The lens {path} is {size:,} bytes; the limit is {MAX_LENS_CHARS:,} characters."
        ) from None
    lens = parse_lens(path.stem, file.text)
    if not lens.text or not lens.id:
        raise InputError(f"The lens {path} needs a name, and some text under it.")
    return lens


def _lens_files(settings: Settings) -> list[Path]:
    own = paths.config() / "lenses"
    files = []
    for place in [*([own] if own.is_dir() else []), *map(_path, settings.lenses)]:
        if not os.path.isdir(place):
            files.append(place)
            continue
        # A link in a cloned folder could point at any private file.
        files += [
            p
            for p in sorted(place.glob("[!.]*"))
            if p.suffix.lower() in LENS_SUFFIXES and (place == own or not p.is_symlink())
        ]
    return files


def panel(settings: Settings) -> tuple[tuple[Lens, ...], tuple[str, ...]]:
    """Every lens that could sit, and the seats that were named. A user's lens replaces ours of the same name."""
    if len(settings.seats) > MAX_SEATS:
        raise TooLarge(f"{len(settings.seats)} seats were named; the limit is {MAX_SEATS}.")
    named_files = {
        name: _lens(_path(name)) for name in settings.seats if name.lower().endswith(LENS_SUFFIXES)
    }
    known = {
        lens.id: lens for lens in (*built_in(), *map(_lens, _lens_files(settings)), *named_files.values())
    }
    by_name = {seat_id(lens.name): lens.id for lens in known.values()} | {key: key for key in known}
    seats = []
    for name in settings.seats:
        seat = named_files[name].id if name in named_files else by_name.get(seat_id(name))
        if seat is None:
            raise InputError(
                f"There is no lens {name!r}. Choose from {', '.join(known)}, or give a .md or .txt file."
            )
        if seat in seats:
            raise InputError(f"The lens {seat} is seated twice.")
        seats.append(seat)
    return tuple(known.values()), tuple(seats)


def build(
    question: str,
    settings: Settings,
    setup: Setup,
    *,
    options: Sequence[str] = (),
    files: Sequence[Path] = (),
    uploads: Sequence[Attachment] = (),
    workspace: Path | None = None,
    accept: Callable[[Path], bool] = lambda _: False,
    **fields: Unpack[Purpose],
) -> Spec:
    """`workspace` is scanned if given. A file there that only seems to fit is sent if `accept` says so."""
    question, options = checked_question(question), _options(options)
    lenses, seats = panel(settings)
    depth = settings.depth or ("quick" if setup.small else None)
    size = len(seats) or len(PANELS[depth or "standard"])
    if isinstance(settings.quorum, int) and settings.quorum > size:
        raise InputError(f"A quorum of {settings.quorum} cannot be met by {size} seats.")
    attachments, left_out = attached(files, uploads, settings)
    found = Survey(unread=_unread(question, attachments))
    if workspace and settings.scan:
        room = settings.max_attachment_chars - sum(len(file.text) for file in attachments)
        skip = [*files, *(workspace / file.name for file in uploads)]
        found = survey(workspace, question, skip, room, stand_ins=settings.stand_ins)
    agreed = [path for path in found.offers if accept(path)]
    more, refused = attached(agreed, found.named, settings, attachments)
    attachments += more
    sent = {file.name for file in attachments}
    left_out += [each for each in (*refused, *found.unread) if each.name not in sent]
    # Notes are for the framer, and too much for a small one.
    notes = found.notes if settings.frame and not setup.small else []
    return Spec(
        question=question,
        today=date.today(),
        seed=secrets.randbelow(2**31) if settings.seed is None else settings.seed,
        lenses=lenses,
        seats=seats,
        setup=setup,
        options=options,
        attachments=tuple(attachments),
        notes=tuple(notes),
        left_out=tuple(left_out),
        depth=depth,
        **settings.model_dump(include=_DELIBERATION),
        **fields,
    )
