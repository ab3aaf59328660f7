"""Reads the reruns: what held, what flipped, and how much that shows."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from decision_council.engine import Engine
from decision_council.errors import Conflict
from decision_council.protocol import briefing
from decision_council.protocol.base import OTHER
from decision_council.protocol.events import Stressed, Trial
from decision_council.protocol.record import Record
from decision_council.protocol.replies import Solo
from decision_council.service.stress.changes import PLAIN, UNCHANGED
from decision_council.service.stress.reruns import at_once, begun, under_way


def trial(engine: Engine, child: str) -> Trial:
    record = engine.record(child)
    parent = record.spec.parent
    assert parent
    choice = line = None
    if solo := record.latest("solo", Solo):
        choice, line = solo.choice, solo.position
    elif verdict := engine.result(child).verdict:
        choice, line = verdict.choice, verdict.bottom_line
    comparable = choice is not None and not choice == parent.verdict.choice == OTHER
    # A reversed question that lost a figure is another question.
    comparable = comparable and not briefing.lost_in_mirror(record)
    held = choice == parent.verdict.choice if comparable else None
    return Trial(run=child, change=parent.text, choice=choice, bottom_line=line, held=held)


def _count(trials: Sequence[Trial]) -> list[str]:
    decided = [each for each in trials if each.held is not None]
    flips: dict[str | None, list[str]] = {}
    for each in decided:
        if not each.held:
            flips.setdefault(each.choice, []).append(each.change)
    held = sum(bool(each.held) for each in decided)
    said = [
        f"The verdict held in {held} of {len(decided)} rerun{'s' if len(decided) > 1 else ''}."
        if decided
        else "No rerun could be compared with the verdict."
    ]
    for choice, causes in flips.items():
        course = "a course outside the options" if choice == OTHER else f"“{choice}”"
        said.append(f"It flipped to {course} with: {', '.join(causes)}.")
    if any(UNCHANGED in causes for causes in flips.values()):
        rest = ", so the other flips may be noise too" if len(decided) - held > 1 else ""
        said.append(f"A flip with nothing changed is noise: the council does not repeat itself{rest}.")
    apart = {
        "reached no verdict": [each.change for each in trials if each.choice is None],
        "went outside the options as the verdict did, perhaps another way": [
            each.change for each in trials if each.choice == OTHER and each.held is None
        ],
        "lost a figure when the question was rewritten": [
            each.change for each in trials if each.choice not in (None, OTHER) and each.held is None
        ],
    }
    return said + [
        f"Undecidable and not counted: {len(names)} that {why} ({', '.join(names)})."
        for why, names in apart.items()
        if names
    ]


def _models(record: Record) -> set[str | None]:
    return {task.accepted.model for task in record.tasks() if task.accepted}


def _limits(engine: Engine, record: Record, trials: Sequence[Trial]) -> list[str]:
    ruled = {each.change: engine.record(each.run) for each in trials if each.choice}
    gapped = [name for name, rerun in ruled.items() if not all(task.accepted for task in rerun.tasks())]
    applies = {
        "With one named option, the order of options could not be tested.": (
            len(briefing.brief(record).options) < 3
        ),
        f"Some calls failed in: {', '.join(gapped)}.": bool(gapped),
        "Other models took part than in the first run, which alone could cause a flip.": any(
            _models(rerun) - _models(record) for rerun in ruled.values()
        ),
        "Reversing the leaning meant a new brief, without any edits made to the first.": bool(
            record.approved
        ),
    }
    return [note for note, holds in applies.items() if holds]


def conclude(engine: Engine, run: str, children: Sequence[str]) -> Stressed:
    """Keeps the finding with the run. Concluding the same test twice changes nothing."""
    every = [trial(engine, child) for child in children]
    trials = tuple(each for each in every if each.change != PLAIN)
    stressed = Stressed(
        summary=" ".join([*_count(trials), *_limits(engine, engine.record(run), trials)]),
        trials=trials,
        plain=next((each for each in every if each.change == PLAIN), None),
    )

    def decide(record: Record) -> list[Stressed]:
        if record.stress == stressed:
            return []
        if any(begun(engine, record, each.change) != each.run for each in every):
            raise Conflict(f"Run {run} changed during the stress test. Start the test again.")
        return [stressed]

    engine.change(run, decide)
    return stressed


async def see_through(engine: Engine, run: str, drive: Callable[[str], Awaitable[None]]) -> Stressed:
    """Has `drive` take each rerun of a test that has begun to its end, and concludes the test."""
    reruns, record = await asyncio.to_thread(lambda: (under_way(engine, run), engine.record(run)))
    if not reruns:
        raise Conflict(f"Run {run} changed during the stress test. Start the test again.")
    setup = (await asyncio.to_thread(engine.record, reruns[0])).spec.setup
    # A rerun's own limit on calls in flight is already its share of the run's.
    places = asyncio.Semaphore(at_once(record, setup.with_changes(concurrency=record.spec.setup.concurrency)))

    async def in_turn(rerun: str) -> None:
        async with places:
            await drive(rerun)

    # One rerun's trouble cancels no other: their calls are paid for.
    for outcome in await asyncio.gather(*map(in_turn, reruns), return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
    return await asyncio.to_thread(conclude, engine, run, reruns)
