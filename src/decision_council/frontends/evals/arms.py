"""Puts each question to every arm, item by item."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from decision_council.frontends.evals.design import MAX_SAMPLES, Design
from decision_council.frontends.evals.driver import Driver, Halt
from decision_council.frontends.evals.items import Item
from decision_council.protocol import panel
from decision_council.protocol.base import OTHER, Frozen
from decision_council.protocol.planner import inherit
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import Solo
from decision_council.protocol.rounds import FRAMING, WORK
from decision_council.runner import budget
from decision_council.service import costs

_FRAMING = [each.name for each in FRAMING]
_ADVISING = [*(each.name for each in WORK), "answer"]


class Spent(Frozen):
    calls: int
    tokens: int
    tokens_estimated: bool
    seconds: float
    cost: float | None


class Trial(Spent):
    """What one arm made of one variant of one item."""

    item: str
    variant: str
    arm: str
    choice: str | None
    right: bool


@dataclass(frozen=True)
class Evaluation:
    trials: list[Trial]
    """Of the items that finished every variant and arm, and of no other."""
    done: int
    halt: Halt | None


def spent(tasks: Iterable[Task]) -> Spent:
    """Repairs count. Where a server reports no tokens, they are estimated from the text."""
    paid = [(task, each, each.usage) for task in tasks for each in task.attempts if each.usage]
    tokens, estimated = 0, False
    for task, attempt, usage in paid:
        if usage.input_tokens and usage.output_tokens is not None:
            tokens += usage.input_tokens + usage.output_tokens
        else:
            tokens += len(task.prompt + attempt.addition + attempt.text) // budget.CHARACTERS_PER_TOKEN
            estimated = True
    return Spent(
        calls=len(paid),
        tokens=tokens,
        tokens_estimated=estimated,
        seconds=round(sum(attempt.seconds or 0 for _, attempt, _ in paid), 3),
        cost=costs.total(usage.cost for _, _, usage in paid),
    )


def plurality(choices: Iterable[str]) -> str | None:
    """A tie is no answer, and `other` is no vote."""
    top = Counter(choice for choice in choices if choice != OTHER).most_common(2)
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None


def _by_a_seat(task: Task) -> bool:
    return task.call.seat is not None


def _answers(tasks: list[Task]) -> int:
    """Lone answers, not counting the calls in which they wrote scripts."""
    return sum(task.call.role == "solo" for task in tasks)


def _lone(tasks: list[Task]) -> tuple[str | None, list[Task]]:
    said = (task.reply(Solo).choice for task in tasks if task.call.role == "solo" and task.accepted)
    return plurality(said), tasks


def _ruling(council: Record) -> str | None:
    verdict = council.closed.verdict if council.closed else None
    return verdict.choice if verdict and verdict.choice != OTHER else None


async def _trials(design: Design, driver: Driver, item: Item, variant: str) -> list[Trial]:
    async def run(arm: str, samples: int = 1, part: str = "", framed: Record | None = None) -> Record:
        key, spec = f"{item.id}, {variant}: {arm}{part}", design.spec(item, variant, arm, samples)
        return await driver.finish(key, spec, inherit(framed, _FRAMING[-1]) if framed else ())

    council = await run("council")
    framing = council.tasks(*_FRAMING)
    found = {
        "council": (_ruling(council), council.tasks()),
        "vote": (
            plurality(panel.first_votes(council).values()),
            [*framing, *filter(_by_a_seat, council.tasks(*_ADVISING))],
        ),
    }
    if "briefed" in design.arms:
        # A brief that could not be written fails this arm as it failed the council.
        briefed = (await run("briefed", framed=council)).tasks() if "answer" in council.rounds else framing
        found["briefed"] = _lone(briefed)
    if "all-lenses" in design.arms:
        found["all-lenses"] = _lone((await run("all-lenses")).tasks())
    if {"plain", "majority"} & set(design.arms):
        found["plain"] = _lone((await run("plain")).tasks())
    if "majority" in design.arms:
        samples, budget = found["plain"][1], spent(council.tasks()).tokens
        # Topped up, since the first sample may be far longer than those that follow.
        while (more := _shortfall(samples, budget)) > 0:
            part = f", samples {_answers(samples) + 1} to {_answers(samples) + more}"
            samples = [*samples, *(await run("majority", more, part)).tasks()]
        found["majority"] = _lone(samples)
    return [
        Trial(
            item=item.id,
            variant=variant,
            arm=arm,
            choice=found[arm][0],
            right=found[arm][0] == item.answer,
            **spent(found[arm][1]).model_dump(),
        )
        for arm in design.arms
    ]


def _shortfall(samples: list[Task], budget: int) -> int:
    each = max(spent(samples).tokens, 1) / _answers(samples)
    return min(round(budget / each), MAX_SAMPLES) - _answers(samples)


async def evaluate(design: Design, driver: Driver, announce_from: int = 0) -> Evaluation:
    trials: list[Trial] = []
    for done, item in enumerate(design.items):
        try:
            new = [
                each for variant in design.variants for each in await _trials(design, driver, item, variant)
            ]
        except Halt as halt:
            return Evaluation(trials, done, halt)
        trials += new
        if done >= announce_from:
            scores = ", ".join(f"{arm} {sum(t.right for t in new if t.arm == arm)}" for arm in design.arms)
            driver.notify(
                f"Item {done + 1} of {len(design.items)} done. Right, of {len(design.variants)}: {scores}."
            )
    return Evaluation(trials, len(design.items), None)
