"""Keeps a past decision's text from the runs and vendors that may not have it."""

import json
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from decision_council.engine.cards import remembered
from decision_council.engine.journal.summary import Summary
from decision_council.errors import StorageError
from decision_council.inputs import paths
from decision_council.protocol import events as ev
from decision_council.protocol.base import Attachment
from decision_council.protocol.spec import Setup

FORGOTTEN = "(The text of a past decision was removed.)"


def may_be_sent(verdict: Summary, setup: Setup) -> bool:
    """Only when every vendor of `setup` has had it. An outside agent's vendor is unknown."""
    traits = [setup.traits_of(model) for model in setup.every_model]
    return bool(traits) and all(each.built_in or each.vendor in verdict.vendors for each in traits)


def texts_of(memories: Sequence[Attachment]) -> list[str]:
    """Each holds its run's id, so no other words of a later run can be mistaken for one."""
    return [text for memory in memories for text in (memory.text, memory.name)]


def without_memories(events: Sequence[ev.Event], runs: Collection[str]) -> list[ev.Event]:
    """The same events, less these runs' memories and every whole copy of them, as in the framer's packets."""
    started = events[0]
    assert isinstance(started, ev.Started)
    gone = [memory for memory in started.spec.memories if remembered(memory) in runs]
    if not gone:
        return list(events)
    kept = tuple(memory for memory in started.spec.memories if memory not in gone)
    new: list[ev.Event] = [
        started.model_copy(update={"spec": started.spec.model_copy(update={"memories": kept})})
    ]
    for event in events[1:]:
        stored = before = event.model_dump_json()
        for text in texts_of(gone):
            stored = stored.replace(json.dumps(text, ensure_ascii=False)[1:-1], FORGOTTEN)
        new.append(event if stored == before else ev.load_event(stored))
    return new


def _private_folders(run: str) -> list[Path]:
    """The run's own, after those that step mode was told to put its packets in."""
    folders = [paths.run_folder(run)]
    with suppress(FileNotFoundError):
        moves = set(map(Path, (folders[0] / "packets-folder").read_text("utf-8").splitlines()))
        folders = [*(moved for moved in moves if moved.name == f"council-{run}"), *folders]
    return [folder for folder in folders if folder.is_dir()]


def remove_files(run: str) -> None:
    try:
        for folder in _private_folders(run):
            shutil.rmtree(folder)
    except OSError as error:
        raise StorageError(
            f"{error.filename} cannot be removed: {error.strerror}. Run {run} stays."
        ) from None


def remove_from_files(run: str, texts: Sequence[str]) -> None:
    """From the transcripts and packets that were kept for the run without being asked for."""
    try:
        for file in (file for folder in _private_folders(run) for file in folder.rglob("*.md")):
            data = before = file.read_bytes()
            for text in texts:
                data = data.replace(text.encode(), FORGOTTEN.encode())
            if data != before:
                file.write_bytes(data)
    except OSError as error:
        raise StorageError(f"{error.filename} cannot be rewritten: {error.strerror}.") from None
