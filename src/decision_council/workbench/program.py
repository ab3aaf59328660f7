"""The decision model's code, as a function from inputs to the variables that it sets."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from decision_council.protocol.decision_model import Model
from decision_council.workbench.ranges import as_number
from decision_council.workbench.sandbox import CodeError, OverLimit, Sandbox, adapt

Changes = dict[str, float]
"""Inputs that are not at their given values."""

SOURCE = "<string>"  # Monty's name for code under `exec`

# This runs in the sandbox, so that 2,000 draws are one exchange. Each gets new variables and its own rows.
HARNESS = """
import copy, math, random

results = {}

def cached_sql(query):
    if query not in results:
        # A query that only some draws reach is sound if it is written out in the code.
        if drawing and query not in code:
            raise RuntimeError("A query may not depend on an uncertain input. Query first, then apply the input.")
        rows = sql(query)
        nested = any(isinstance(value, (list, dict)) for row in rows for value in row.values())
        results[query] = rows, nested
    rows, nested = results[query]
    return copy.deepcopy(rows) if nested else [row.copy() for row in rows]

def silent(*values, **options):
    pass

def evaluate(changes, names):
    variables = {"sql": cached_sql, "math": math, "next": next, "print": silent, "__name__": "__main__"}
    variables.update(given)
    variables.update(changes)
    if "random" in code:
        random.seed(0)
    exec(code, variables)
    return {name: variables[name] for name in names if name in variables}

def evaluate_all(cases, names):
    found = []
    for changes in cases:
        try:
            found.append(evaluate(changes, names))
        except (TimeoutError, MemoryError):
            raise
        except Exception:
            found.append(None)
    return found
"""


class Program:
    def __init__(self, model: Model, sandbox: Sandbox) -> None:
        self.model = model
        self.sandbox = sandbox
        given = {item.name: as_number(item.value) for item in model.inputs}
        sandbox.run(HARNESS, SOURCE, code=adapt(model.code), given=given)

    def variables(self, names: Sequence[str], changes: Changes) -> dict[str, Any]:
        """Those of the names that the code sets. Raises CodeError, with the line."""
        found: dict[str, Any] = self.sandbox.run(
            "evaluate(changes, names)", SOURCE, changes=changes, names=names, drawing=bool(changes)
        )
        return found

    def outcomes(self, cases: Sequence[Changes]) -> list[list[float] | None]:
        """Each option's outcome in each case, or None for a case that fails."""
        names = [outcome.figure for outcome in self.model.outcomes]
        found = self.sandbox.run("evaluate_all(cases, names)", SOURCE, cases=cases, names=names, drawing=True)
        return [numbers(variables, names) for variables in found]

    def fault(self, changes: Changes) -> str | None:
        """Why one case fails, if it does."""
        names = [outcome.figure for outcome in self.model.outcomes]
        try:
            variables = self.variables(names, changes)
            for name in names:
                figure(variables, name)
        except OverLimit:
            raise
        except CodeError as error:
            return str(error)
        return None


def numbers(variables: dict[str, Any] | None, names: Sequence[str]) -> list[float] | None:
    if variables is None:
        return None
    try:
        return [figure(variables, name) for name in names]
    except CodeError:
        return None


def figure(variables: dict[str, Any], name: str) -> float:
    if name not in variables:
        raise CodeError(f"The code does not set the figure `{name}`.")
    return number(variables[name], f"The figure `{name}`")


def number(value: object, subject: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        kind = "None" if value is None else f"of type {type(value).__name__}"
        raise CodeError(f"{subject} is {kind}, and must be a number.")
    try:
        result = float(value)
    except (OverflowError, ValueError):
        result = math.inf
    if not math.isfinite(result):
        raise CodeError(f"{subject} is {result}, and must be a finite number.")
    return result
