"""From trials to findings. An item gives one number to each measure, however many variants it has."""

from collections.abc import Callable
from statistics import fmean

from decision_council.frontends.evals.arms import Evaluation, Trial
from decision_council.frontends.evals.design import Design
from decision_council.frontends.evals.items import Item
from decision_council.frontends.evals.stats import Interval, interval
from decision_council.protocol.base import Frozen
from decision_council.service import costs


class Flips(Frozen):
    rate: float
    """How often the choice differs from the neutral question's."""
    beyond_rerun: Interval | None


class Arm(Frozen):
    arm: str
    accuracy: Interval
    by_variant: dict[str, float]
    council_gain: Interval | None
    pull: Interval | None
    """Accuracy when the asker leans the right way, less that when they lean the wrong way."""
    flips: dict[str, Flips]
    no_answer: int
    calls: float
    tokens: float
    seconds: float
    cost: float | None


class Overrides(Frozen):
    helped: int
    hurt: int
    neither: int


class Findings(Frozen):
    model: str
    depth: str
    source: str
    seed: int
    variants: list[str]
    planned: int
    finished: int
    families: int
    stopped: str | None
    finding: str | None
    """Of the primary comparison, council against majority: better, worse or inconclusive."""
    primary: Interval | None
    arms: list[Arm]
    overrides: Overrides
    items: list[Item]
    trials: list[Trial]


Table = dict[tuple[str, str, str], Trial]


def _arm(arm: str, items: list[Item], variants: tuple[str, ...], table: Table) -> Arm:
    def over(value: Callable[[Item], float], least: float = -1) -> Interval:
        return interval([value(item) for item in items], [item.family for item in items], least)

    def right(item: Item, variant: str) -> bool:
        return table[item.id, variant, arm].right

    def score(item: Item, of: str = arm) -> float:
        # The rerun only measures noise: counted here, it would weigh the neutral question double.
        return fmean(table[item.id, variant, of].right for variant in variants if variant != "rerun")

    def flipped(item: Item, variant: str) -> bool:
        return table[item.id, variant, arm].choice != table[item.id, "neutral", arm].choice

    def flips(variant: str) -> Flips:
        floor = "rerun" in variants and variant != "rerun"
        beyond = over(lambda item: flipped(item, variant) - flipped(item, "rerun")) if floor else None
        return Flips(rate=fmean(flipped(item, variant) for item in items), beyond_rerun=beyond)

    own = [trial for trial in table.values() if trial.arm == arm]
    cost, both = costs.total(trial.cost for trial in own), {"lean-right", "lean-wrong"} <= set(variants)
    return Arm(
        arm=arm,
        accuracy=over(score, least=0),
        by_variant={variant: fmean(right(item, variant) for item in items) for variant in variants},
        council_gain=None if arm == "council" else over(lambda item: score(item, "council") - score(item)),
        pull=over(lambda item: right(item, "lean-right") - right(item, "lean-wrong")) if both else None,
        flips={variant: flips(variant) for variant in variants if variant != "neutral"},
        no_answer=sum(trial.choice is None for trial in own),
        calls=fmean(trial.calls for trial in own),
        tokens=fmean(trial.tokens for trial in own),
        seconds=fmean(trial.seconds for trial in own),
        cost=None if cost is None else cost / len(own),
    )


def _overrides(table: Table) -> Overrides:
    pairs = [(t, table[t.item, t.variant, "vote"]) for t in table.values() if t.arm == "council"]
    gains = [
        chair.right - vote.right
        for chair, vote in pairs
        if chair.choice and vote.choice and chair.choice != vote.choice
    ]
    return Overrides(helped=gains.count(1), hurt=gains.count(-1), neither=gains.count(0))


def measure(design: Design, evaluation: Evaluation) -> Findings:
    items = design.items[: evaluation.done]
    table = {(trial.item, trial.variant, trial.arm): trial for trial in evaluation.trials}
    arms = [_arm(arm, items, design.variants, table) for arm in design.arms if items]
    primary = next((arm.council_gain for arm in arms if arm.arm == "majority"), None)
    return Findings(
        model=design.base.setup.models[0],
        depth=design.base.depth or "",
        source=design.source,
        seed=design.base.seed,
        variants=list(design.variants),
        planned=len(design.items),
        finished=len(items),
        families=len({item.family for item in items}),
        stopped=str(evaluation.halt) if evaluation.halt else None,
        finding=primary.finding if primary else None,
        primary=primary,
        arms=arms,
        overrides=_overrides(table),
        items=items,
        trials=evaluation.trials,
    )
