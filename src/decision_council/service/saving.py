"""Writes reports to disk: whole sets or nothing, and never over another file."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import TypedDict

from filelock import FileLock

from decision_council.engine import Engine
from decision_council.engine.result import Result
from decision_council.errors import CouncilError, InputError
from decision_council.inputs import paths
from decision_council.protocol import events as ev
from decision_council.protocol.record import Record
from decision_council.reports.kinds import filename, kind_of, known, render, unavailable

# A name that starts with a date is not record number 2026.
_NUMBERED = re.compile(r"(?!(?:19|20)\d\d-)(\d{3,5})[-_].*\.md", re.ASCII)


class Saving(TypedDict):
    save: tuple[str, ...]
    out: str
    private: bool


def _absolute(folder: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(folder)))


def _missing(folder: Path) -> list[Path]:
    """Innermost first."""
    return list(takewhile(lambda each: not each.exists(), [folder, *folder.parents]))


def _unwritable(folder: Path, error: OSError | ValueError) -> InputError:
    return InputError(f"Cannot write to {folder}: {getattr(error, 'strerror', None) or error}.")


def check(kinds: Sequence[str], out: Path) -> tuple[str, ...]:
    """The kinds, once each. If there are any, proves that `out` can be written, and leaves nothing behind."""
    if not (kinds := known(kinds)):
        return ()
    if out.suffix.lower() in (".md", ".html", ".xlsx") and not os.path.isdir(out):
        raise InputError(f"{out} looks like a file. Name a folder: the files in it are named for you.")
    try:
        folder = _absolute(out)
        base = folder.parents[len(missing) - 1] if (missing := _missing(folder)) else folder
        # In a scratch folder, since removing the real one could pull it from under another run.
        with tempfile.TemporaryDirectory(prefix=".council-", dir=base) as scratch:
            trial = scratch / folder.relative_to(base)
            trial.mkdir(parents=True, exist_ok=True)
            (trial / "trial").write_bytes(b"\n")
    except (OSError, ValueError) as error:
        raise _unwritable(out, error) from None
    return kinds


def requested(
    save: str | Sequence[str] | None, out: str | os.PathLike[str] | None, private: bool = False
) -> Saving:
    """Checked, as fields of a spec. Naming only a folder asks for the verdict."""
    named = [save] if isinstance(save, str) else save or (["verdict"] if out else [])
    kinds = [kind.strip() for each in named for kind in each.split(",")]
    folder = Path(os.path.expanduser(out or ".")).absolute()
    return {"save": check(kinds, folder), "out": str(folder), "private": private}


def _create(texts: Mapping[Path, str | bytes], mode: int) -> None:
    made: list[Path] = []
    try:
        for path, text in texts.items():
            with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                made.append(path)
                file.write(text if isinstance(text, bytes) else text.encode(errors="replace"))
    except BaseException:
        for path in made:
            path.unlink()
        raise


def _next_number(folder: Path, result: Result) -> int:
    taken = [int(found[1]) for name in os.listdir(folder) if (found := _NUMBERED.fullmatch(name))]
    numbers = count(1 + max(taken, default=0))
    return next(n for n in numbers if not os.path.lexists(folder / filename("adr", result, number=n)))


def _write(texts: Mapping[str, str | bytes], result: Result, folder: Path) -> tuple[str, ...]:
    private = folder.is_relative_to(_absolute(paths.home()))
    for each in reversed(_missing(folder)):
        each.mkdir(0o700 if private else 0o777, exist_ok=True)
    copies = count(1)
    while True:
        copy, number = next(copies), _next_number(folder, result) if "adr" in texts else 0
        files = {folder / filename(kind, result, copy=copy, number=number): texts[kind] for kind in texts}
        try:
            _create(files, 0o600 if private else 0o666)
        except FileExistsError:
            continue
        return tuple(map(str, files))


def _save(
    engine: Engine, run: str, out: Path, private: bool, wanted: Callable[[Record, Result], Sequence[str]]
) -> Result:
    try:
        locks = paths.home() / "locks"
        for folder in (locks.parent, locks):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        # Savers take turns, so that no ending is saved twice and no two decision records share a number.
        with FileLock(locks / "saving"):
            record, result = engine.record(run), engine.result(run)
            texts = {kind: render(kind, record, result, private=private) for kind in wanted(record, result)}
            if not texts:
                return result
            saved = ev.Saved(files=_write(texts, result, _absolute(out)))
            engine.change(run, lambda _: [saved])
    except OSError as error:
        raise _unwritable(out, error) from None
    return engine.result(run)


def export(engine: Engine, run: str, kinds: Sequence[str], out: Path, private: bool = False) -> Result:
    """Writes the files, and returns the result that lists them."""
    return _save(engine, run, out, private, lambda *_: known(kinds))


def _leaves_ending(event: ev.Event) -> bool:
    if isinstance(event, ev.Attempt):
        return event.outcome != "accepted"
    return isinstance(event, ev.Afterwards)


def _owed(kinds: Sequence[str], out: Path, record: Record, result: Result) -> list[str]:
    """Those of `kinds` that the run has not saved there since it last ended."""
    if result.status in ("running", "waiting"):
        return []
    folder, since = _absolute(out), takewhile(_leaves_ending, reversed(record.events))
    files = [Path(file) for event in since if isinstance(event, ev.Saved) for file in event.files]
    done = {kind_of(file.name) for file in files if file.parent == folder}
    return [kind for kind in kinds if kind not in done and not unavailable(kind, result)]


def conclude(engine: Engine, run: str, *, keep_deep: bool = False) -> Result:
    """Saves what an ended run was asked to save and, with `keep_deep`, a deep run's transcript in private."""
    record, result = engine.record(run), engine.result(run)
    wanted = [(record.spec.save, Path(record.spec.out or "."))]
    if keep_deep and result.depth == "deep" and result.verdict and "transcript" not in record.spec.save:
        wanted.append((("transcript",), paths.run_folder(run)))
    gaps = []
    for kinds, out in wanted:
        if owed := _owed(kinds, out, record, result):
            try:
                result = _save(engine, run, out, record.spec.private, partial(_owed, kinds, out))
            except CouncilError as error:  # the models are paid by now, so this is only a gap
                again = f"council export {run} {' '.join(f'--save {kind}' for kind in owed)} --out DIR"
                gaps.append(
                    f"Saving the files failed. {error} The run is in the journal; save it with: {again}"
                )
    return result.with_changes(gaps=[*result.gaps, *gaps])
