"""Packets and replies as private files, so that a coordinator passes paths and retypes nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp
from typing import Any

from pydantic_core import from_json

from decision_council.engine import Engine
from decision_council.errors import InputError
from decision_council.frontends.steps import steps
from decision_council.inputs import paths
from decision_council.inputs.intake import read_text
from decision_council.protocol.parsing import MAX_REPLY_BYTES

_OPENING = """\
# A task for one worker

This file is your whole task. Read all of it, down to the line "End of packet", in a way that cuts no long line.
Open no file that it does not name and run no other command, since your reply counts only if it is independent. {web}
{pictures}
Write your reply, one JSON object and nothing else, to this file:

{reply}

Then say only "done". If you cannot write files, give the JSON object as your final message instead.
{problem}
---

"""
_MEND = (
    "\nThe reply in that file could not be used. {} You may read it. Write it again, whole and corrected.\n"
)


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be used: {error.strerror}.") from None


def _write(path: Path, content: str | bytes) -> None:
    """Private, and whole or absent, since a worker may be reading it."""
    handle, draft = mkstemp(dir=path.parent, prefix=".")
    with open(handle, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    os.replace(draft, path)


def _syntax_error(text: str) -> str:
    try:
        from_json(text[max(text.find("{"), 0) :])
    except ValueError as error:
        return str(error)
    return ""


def check_folder(place: Path) -> None:
    with _named(place):
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(place, os.W_OK):
        raise InputError(f"{place} cannot be written.")


class Mailbox:
    """A run's folder of packets. `place` moves it, and is remembered."""

    def __init__(self, engine: Engine, run: str, place: Path | None = None) -> None:
        steps.own_record(engine, run)
        self.engine, self.run = engine, run
        pointer = paths.run_folder(run) / "packets-folder"
        with _named(pointer):
            # Every folder that it has used, so that deleting the run finds them all.
            moves = pointer.read_text("utf-8").splitlines() if pointer.exists() else []
            if place:
                check_folder(place)
                check_folder(pointer.parent)
                moves.append(str(place.absolute() / f"council-{run}"))
                _write(pointer, "\n".join(moves))
            self.folder = Path(moves[-1]) if moves else pointer.with_name("packets")

    def _files(self, call: str) -> tuple[Path, Path]:
        return self.folder / f"{call}.md", self.folder / f"{call}.reply.json"

    def post(
        self, step: steps.Step, problems: dict[str, str], *, packets: bool = True
    ) -> list[dict[str, Any]]:
        """Writes the step's pictures and packets, and returns its calls with their paths."""
        with _named(self.folder):
            self._sweep(finished=step.report is not None)
            if any(packets or packet.pictures for packet in step.calls):
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                _write(self.folder / ".gitignore", "*\n")
            calls = map(self._with_pictures, step.calls)
            if not packets:
                return [call.model_dump(by_alias=True) for call in calls]
            return [self._post(call, problems.get(call.id, call.problem)) for call in calls]

    def _with_pictures(self, packet: steps.Packet) -> steps.Packet:
        shown = []
        for number, picture in enumerate(self.engine.record(self.run).task(packet.id).call.pictures, 1):
            file = self.folder / f"{packet.id}.{number}.{picture.media_type.removeprefix('image/')}"
            _write(file, self.engine.journal.blob(picture.digest))
            shown.append(steps.Shown(name=picture.name, media_type=picture.media_type, path=str(file)))
        return packet.model_copy(update={"pictures": shown})

    def _post(self, packet: steps.Packet, problem: str | None) -> dict[str, Any]:
        file, reply = self._files(packet.id)
        opening = _OPENING.format(
            web="Do search the web: this task needs it." if packet.search else "Do not use the web.",
            reply=reply,
            pictures="".join(
                f"\nLook at the picture {each.name!r}: {each.path}\n" for each in packet.pictures
            ),
            problem=_MEND.format(problem) if problem and reply.exists() else "",
        )
        _write(file, f"{opening}{packet.prompt}\n\nEnd of packet\n")
        brief = packet.model_dump(exclude={"prompt", "reply_schema"})
        return brief | {"problem": problem, "packet": str(file), "reply": str(reply)}

    def _sweep(self, finished: bool) -> None:
        """The journal has them now, and left here they would show a reviewer who wrote what."""
        for call, task in self.engine.record(self.run).history.items():
            if finished or task.accepted or task.voided:
                for file in self.folder.glob(f"{call}.*"):
                    file.unlink(missing_ok=True)
        if finished:
            (self.folder / ".gitignore").unlink(missing_ok=True)
            with suppress(OSError):
                self.folder.rmdir()

    def collect(self, declared: steps.Declared, only: Sequence[str] = ()) -> tuple[list[str], dict[str, str]]:
        """Submits the replies that have arrived. Returns the calls accepted, and what is wrong with the rest."""
        record = self.engine.record(self.run)
        # Not only open calls: one reported as failed still counts until its round closes.
        tasks = [record.task(name) for name in only] or record.tasks(*list(record.rounds)[-1:])
        accepted, problems = [], {}
        for call in sorted({task.call.id for task in tasks if not task.accepted}):
            if (reply := self._files(call)[1]).exists():
                if problem := self._take(call, reply, declared):
                    problems[call] = problem
                else:
                    accepted.append(call)
        return accepted, problems

    def _take(self, call: str, reply: Path, declared: steps.Declared) -> str | None:
        try:
            syntax = _syntax_error(text := read_text(reply, MAX_REPLY_BYTES))
            if syntax.startswith("EOF"):
                # It may still be being written, so it is no attempt.
                return "The reply file is empty or stops part-way through its JSON."
            receipt = steps.submit(self.engine, self.run, call, text, declared)
            broken = receipt.outcome == "refused" and syntax and not syntax.startswith("trailing characters")
            return f"{receipt.problem} The JSON breaks: {syntax}." if broken else receipt.problem
        except InputError as error:
            return str(error)
