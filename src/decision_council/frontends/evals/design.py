"""What an evaluation will do, fixed before any call, and what that is likely to cost."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from decision_council.errors import InputError
from decision_council.frontends.evals import suite as suites
from decision_council.frontends.evals.families import FAMILIES
from decision_council.frontends.evals.items import MAX_ITEMS, VARIANTS, Item, generate
from decision_council.inputs import intake
from decision_council.inputs.settings import Settings
from decision_council.models import choice
from decision_council.protocol.base import Frozen
from decision_council.protocol.spec import Setup, Spec
from decision_council.service import costs

ARMS = ("plain", "briefed", "all-lenses", "majority", "vote", "council")
MAX_SAMPLES = 100
MANIFEST = "council-eval-design.json"
_METHODS = {"plain": "plain", "majority": "plain", "briefed": "briefed", "all-lenses": "all_lenses"}


@dataclass(frozen=True)
class Design:
    source: str
    items: list[Item]
    variants: tuple[str, ...]
    arms: tuple[str, ...]
    base: Spec
    """What all its runs share."""

    def spec(self, item: Item, variant: str, arm: str, samples: int = 1) -> Spec:
        question, options = item.posed(variant)
        return self.base.with_changes(
            question=question,
            options=options,
            # Each item has its own letters, and keeps them through its variants.
            seed=int(sha256(f"{self.base.seed}:{item.id}".encode()).hexdigest()[:7], 16),
            method=_METHODS.get(arm, "council"),
            frame=arm in ("council", "briefed"),
            samples=samples,
        )

    def on(self, setup: Setup) -> "Design":
        return replace(self, base=self.base.with_changes(setup=setup))


def _chosen(given: Sequence[str], known: tuple[str, ...], always: set[str], what: str) -> tuple[str, ...]:
    names = {name.strip().lower().replace("_", "-") for each in given for name in each.split(",")} - {""}
    if unknown := sorted(names - set(known)):
        raise InputError(f"There is no {what} {unknown[0]!r}. Choose from {', '.join(known)}.")
    return tuple(name for name in known if not names or name in names | always)


def build(
    settings: Settings,
    *,
    suite: Path | None = None,
    size: int | None = None,
    variants: Sequence[str] = (),
    arms: Sequence[str] = (),
) -> Design:
    if len(settings.models) > 1:
        raise InputError("An evaluation uses one model in every arm. Name one with --model.")
    if size is not None and not 0 < size <= MAX_ITEMS:
        raise InputError(f"--items must be from 1 to {MAX_ITEMS:,}.")
    seed = settings.seed or 0
    items = suites.spread(suites.read(suite), seed) if suite else generate(size or len(FAMILIES), seed)
    if size and size > len(items):
        raise InputError(f"--items is {size}, but {suite} has only {len(items)}.")
    alone = settings.model_copy(update={"chair": None, "reviewer_models": (), "searxng_url": None})
    # A vendor's defaults include a stronger chair, and a second attempt would blur the token counts.
    setup = choice.choose(alone).with_changes(chair=None, can_search=False, second_attempts=0)
    # Left open, the framer would run these questions quick for having one right answer.
    depth = settings.depth or ("quick" if setup.small else "standard")
    pinned = alone.model_copy(update={"depth": depth, "seed": seed, "research": "off", "fact_check": "off"})
    return Design(
        source=suite.name if suite else "generated",
        items=items[:size],
        variants=_chosen(variants, VARIANTS, {"neutral"}, "variant"),
        arms=_chosen(arms, ARMS, {"vote", "council"}, "arm"),
        base=intake.build(items[0].question, pinned, setup, listed=False),
    )


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def claim(design: Design, folder: Path) -> None:
    """Writes the design into the folder, or refuses if it holds another. Limits and keys may change."""
    base = design.base
    wanted = {
        "model": base.setup.models[0],
        "server": base.setup.base_url,
        "seed": base.seed,
        "number of items": len(design.items),
        "questions": _digest([item.model_dump() for item in design.items]),
        "variants": list(design.variants),
        "arms": list(design.arms),
        "depth": base.depth,
        "workbench": None if base.workbench == "auto" else base.workbench,
        "effort": base.setup.effort,
        "council settings": _digest(
            base.model_dump(include={"lenses", "seats", "reviewers", "letters", "moderator", "quorum"})
        ),
    }
    path = folder / MANIFEST
    try:
        if not path.exists():
            path.write_text(json.dumps(wanted, indent=2), encoding="utf-8")
        found = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be used: {error}") from None
    if changed := [key for key in wanted if found.get(key) != wanted[key]]:
        raise InputError(
            f"{folder} holds an evaluation that differs in: {', '.join(changed)} (see {MANIFEST} there). "
            "Repeat its command to carry on, or choose another --out."
        )


class Planned(Frozen):
    arm: str
    calls: int
    tokens: int
    cost: float | None


def estimate(design: Design, done: int = 0) -> list[Planned]:
    """For the items after the first `done`, taking each to be as long as their average."""
    if not (left := design.items[done:]):
        return []
    length = sum(len(item.question) for item in left) // len(left)
    typical, trials = left[0].model_copy(update={"question": "x" * length}), len(left) * len(design.variants)

    def planned(arm: str, times: int = 1) -> Planned:
        rows = [row for row in costs.estimate(design.spec(typical, "neutral", arm)).plan if row.certain]
        if arm == "briefed":  # it takes the council's brief
            rows = [row for row in rows if row.role != "frame"]
        scale, cost = trials * times, costs.total(row.cost for row in rows)
        return Planned(
            arm=arm,
            calls=sum(row.calls for row in rows) * scale,
            tokens=sum(row.input_tokens + row.output_tokens for row in rows) * scale,
            cost=None if cost is None else cost * scale,
        )

    samples = min(round(planned("council").tokens / planned("plain").tokens), MAX_SAMPLES)
    # The plain answer is also the majority's first sample, and the vote comes with the council.
    times = {"majority": samples - ("plain" in design.arms), "vote": 0}
    return [planned(arm, times.get(arm, 1)) for arm in design.arms]


def whole(design: Design, done: int, spent: float) -> costs.Estimate:
    """What is left of the evaluation, against its one limit."""
    plan, council = estimate(design, done), costs.estimate(design.base)
    calls, cost = sum(row.calls for row in plan), costs.total(row.cost for row in plan)
    # One model takes every call, so one row can stand for them all.
    row = council.plan[0].with_changes(calls=calls, cost=cost, certain=True)
    return costs.summed(costs.unstarted(design.base), [row], council.recipients, spent, council.needs)
