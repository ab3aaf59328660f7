"""Deleting a run or a whole decision, and saying what that reaches."""

from contextlib import suppress
from pathlib import Path

from decision_council.engine import Engine
from decision_council.errors import Damaged, StorageError
from decision_council.inputs import paths
from decision_council.protocol.base import Frozen
from decision_council.service.decisions import outcomes
from decision_council.service.decisions.listing import Entry, entries


class Deletion(Frozen):
    run: str
    deleted: bool
    followups: list[str]
    """They hold its text, and so must go with it."""
    stays: str | None
    """The first run of its decision, when earlier runs of it are left."""
    drawn_on_by: list[Entry]
    """Later decisions. Their copies of its text are removed. What models wrote after reading it is not."""
    files: list[str]
    """Saved at the user's request, and left alone."""
    not_erased: str | None = None
    """Why the database's files may still hold the text."""


def preview_deletion(engine: Engine, run: str) -> Deletion:
    """What deleting it, with its follow-ups, would reach."""
    followups, first = engine.followups(run), engine.card(run).decision
    runs = [run, *(card.run for card in followups)]
    later = [card.run for each in runs for card in engine.journal.drawing_on(each) if card.run not in runs]
    files = []
    for each in runs:
        with suppress(Damaged):
            private = paths.run_folder(each).resolve()
            saved = map(Path, engine.record(each).files)
            files += [str(file) for file in saved if file.exists() and not file.is_relative_to(private)]
    return Deletion(
        run=run,
        deleted=False,
        followups=[card.run for card in followups if card.listed],
        stays=None if first == run else first,
        drawn_on_by=entries(engine, later),
        files=files,
    )


def delete(engine: Engine, run: str, *, with_followups: bool = False) -> Deletion:
    """A decision's first run, with its follow-ups, is the whole decision."""
    reach, reported = preview_deletion(engine, run), engine.card(run).outcome
    cards = engine.journal.decision(run)
    advised = next((card.choice for card in cards if reported and card.run == reported.run), None)
    engine.delete(run, with_followups=with_followups)
    if reach.stays and reported:
        with suppress(Damaged):
            outcomes.judge_again(engine, reach.stays, advised)
    try:
        engine.journal.erase()
    except StorageError as error:
        why = f"{error} The text stays in the database's files until the next deletion."
        return reach.model_copy(update={"deleted": True, "not_erased": why})
    return reach.model_copy(update={"deleted": True})
