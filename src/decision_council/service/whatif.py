"""Runs a verdict's decision model again with other values. No model is called, and nothing is kept."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal

from decision_council import workbench
from decision_council.engine import Engine
from decision_council.errors import Conflict, InputError
from decision_council.protocol.base import Frozen
from decision_council.protocol.decision_model import Chance, Figure, Input, Model, Outcome, Table
from decision_council.workbench.ranges import is_share, possible

Values = Mapping[str, float | str]
"""By an input's name or label. Text is read as typed: `40%`, `$1,200`, `1.5k`."""

_TYPED = re.compile(
    r"(?P<sign>[-+]?)[$€£¥₹]?(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+) ?(?P<scale>[%kM]?)",
    re.ASCII,
)
_SCALES = {"": "1", "%": "0.01", "k": "1e3", "M": "1e6"}


class WhatIf(Frozen):
    run: str
    choice: str | None
    """The option that comes out ahead. None with a tie, or if the model compares no options."""
    flips: bool
    """Whether another option came out ahead at the verdict's own values."""
    summary: str
    inputs: list[Input]
    figures: list[Figure]
    outcomes: list[Outcome]
    tables: list[Table]
    chances: list[Chance]
    """Over the inputs that are still uncertain."""


def _plain(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def _named(model: Model, name: str) -> Input:
    found = [each for each in model.inputs if each.name == name] or [
        each for each in model.inputs if _plain(name) and _plain(name) in map(_plain, (each.name, each.label))
    ]
    if len(found) != 1:
        known = ", ".join(each.name for each in model.inputs) or "none"
        raise InputError(f"{name[:80]!r} does not name one input of the model. Its inputs: {known}.")
    return found[0]


def _number(item: Input, given: float | str) -> float:
    if not isinstance(given, str):
        return float(given)
    if not (typed := _TYPED.fullmatch(given.strip().replace("−", "-"))):
        raise InputError(f"{item.name}: {given[:80]!r} is not a number. Write it like 1200, 0.5 or 15%.")
    value = float(
        Decimal(typed["sign"] + typed["digits"].replace(",", "")) * Decimal(_SCALES[typed["scale"]])
    )
    if typed["scale"] == "%" and not is_share(item):
        raise InputError(f"{item.name} is not a percentage. Give it in {item.unit or 'plain digits'}.")
    if typed["scale"] != "%" and is_share(item) and abs(value) >= 1:
        raise InputError(f"{item.name} is a percentage, so {given} could mean two things. Write it with %.")
    return value


def _set(item: Input, given: float | str) -> Input:
    if not math.isfinite(value := _number(item, given)):
        raise InputError(f"{item.name} must be a finite number.")
    bounds = possible(item)
    if not bounds.floor <= value <= bounds.ceiling:
        side, bound = ("below", bounds.floor) if value < bounds.floor else ("above", bounds.ceiling)
        written = f"{bound:.0%}" if is_share(item) else f"{bound:g}"
        raise InputError(
            f"{item.name} cannot be {side} {written} in this model. "
            "If it really can, say so in the words of an update, and the chair will amend the model."
        )
    return item.with_changes(value=value, low=None, high=None, origin="given", quote=f"{item.name} = {given}")


def rerun(engine: Engine, run: str, values: Values) -> Model:
    """The run's model with these values as given, and so no longer uncertain."""
    spec, model = engine.record(run).spec, engine.result(run).model
    if model is None or model.error or not model.figures:
        raise Conflict(f"Run {run} has no decision model whose inputs could be changed.")
    changed: dict[str, Input] = {}
    for name, given in values.items():
        if (item := _named(model, name)).name in changed:
            raise InputError(f"{item.name} is given twice.")
        changed[item.name] = _set(item, given)
    if not changed:
        return model
    tables = [table for file in spec.attachments for table in file.tables]
    model = model.with_changes(inputs=[changed.get(each.name, each) for each in model.inputs])
    model = workbench.run_model(model, tables, engine.journal.blob, spec.seed)
    if model.error:
        raise InputError(f"The model cannot be worked out with these values: {model.error}")
    return model


def _summary(before: Model, after: Model) -> str:
    if len(after.outcomes) < 2:
        return "The model compares no options."
    if after.winner is None:
        return "The best options tie."
    if after == before or before.winner is None:
        return f"“{after.winner}” comes out ahead."
    if after.winner == before.winner:
        return f"The choice holds: “{after.winner}” still comes out ahead."
    return f"The choice flips: “{after.winner}” comes out ahead of “{before.winner}”."


def what_if(engine: Engine, run: str, values: Values) -> WhatIf:
    before, after = rerun(engine, run, {}), rerun(engine, run, values)
    return WhatIf(
        run=run,
        choice=after.winner,
        flips=None not in (before.winner, after.winner) and before.winner != after.winner,
        summary=_summary(before, after),
        inputs=after.inputs,
        figures=after.figures,
        outcomes=after.outcomes,
        tables=after.tables,
        chances=after.chances,
    )
