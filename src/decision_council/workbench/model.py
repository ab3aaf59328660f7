"""Runs a decision model: checks it, reads its figures and tables, and adds the odds."""

import keyword
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from decision_council.protocol import base
from decision_council.protocol.decision_model import Cell, Input, Model, Table
from decision_council.workbench import limits, odds
from decision_council.workbench.database import SLOTS, Database, Load
from decision_council.workbench.program import Program, figure, number
from decision_council.workbench.ranges import DRAWS
from decision_council.workbench.sandbox import CodeError, open_sandbox, shorten


def run_model(model: Model, tables: Sequence[base.Table], load: Load, seed: int) -> Model:
    """A copy with every result set afresh. A fault of the model is its `error` or `draws_error`."""
    model = without_results(model)
    try:
        check(model)
        if not (model.code.strip() or model.figures or model.tables):
            return model
        with SLOTS, closing(Database(tables, load)) as database, open_sandbox(database) as sandbox:
            program = Program(model, sandbox)
            started = time.monotonic()
            computed = with_figures(program)
            spent = time.monotonic() - started - sandbox.query_seconds
            return with_odds(computed, program, seed, limits.SCRIPT_SECONDS - spent)
    except CodeError as error:
        return model.model_copy(update={"error": shorten(str(error))})


def without_results(model: Model) -> Model:
    return Model(
        inputs=model.inputs,
        code=model.code,
        figures=[item.model_copy(update={"value": None}) for item in model.figures],
        tables=[table.model_copy(update={"rows": []}) for table in model.tables],
        outcomes=model.outcomes,
        better=model.better,
    )


def check(model: Model) -> None:
    inputs = [item.name for item in model.inputs]
    figures = [item.name for item in model.figures]
    tables = [table.name for table in model.tables]
    for name in inputs + figures + tables:
        is_plain = name.isidentifier() and name == unicodedata.normalize("NFKC", name)
        if not is_plain or keyword.iskeyword(name) or name == "sql":
            raise CodeError(f"`{name}` cannot name a variable. Use a name such as `monthly_cost`.")
    # An input may be a figure too, as when today's salary is the outcome of staying.
    for name in repeated(inputs + tables) + repeated(figures + tables):
        raise CodeError(f"The name `{name}` is declared twice.")
    if len(tables) > limits.TABLES:
        raise CodeError(f"The model has {len(tables)} tables, and the limit is {limits.TABLES}.")
    for item in model.inputs:
        check_input(item, model.code)
    for outcome in model.outcomes:
        if outcome.figure not in figures:
            raise CodeError(
                f"The outcome of {outcome.option} is `{outcome.figure}`, which is not a declared figure."
            )
    for option in repeated([outcome.option for outcome in model.outcomes]):
        raise CodeError(f"The option {option} has more than one outcome.")


def repeated(names: list[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def check_input(item: Input, code: str) -> None:
    # Draws and what-ifs would then change nothing, and the winner would look certain.
    if re.search(rf"^{item.name} *= *[-+]?[\d.][\d._eE+-]*\s*(#.*|;.*)?$", code, re.MULTILINE):
        raise CodeError(
            f"The code overwrites the input `{item.name}`. Inputs are already variables: remove that line."
        )
    if item.low is None and item.high is None:
        return
    if item.low is None or item.high is None:
        raise CodeError(f"The input `{item.name}` needs both a low and a high, or neither.")
    if not item.low <= item.value <= item.high:
        raise CodeError(
            f"The input `{item.name}` is {item.value:.12g}, outside its range of {item.low:.12g} to {item.high:.12g}."
        )
    if item.high - item.low > 1e100:
        raise CodeError(f"The range of the input `{item.name}` is too wide to draw from.")


def with_figures(program: Program) -> Model:
    model = program.model
    names = [item.name for item in model.figures] + [table.name for table in model.tables]
    variables = program.variables(names, {})
    figures = [item.model_copy(update={"value": figure(variables, item.name)}) for item in model.figures]
    for item in model.inputs:
        if item.name in variables and figure(variables, item.name) != item.value:
            raise CodeError(f"`{item.name}` names both an input and a different figure. Rename the figure.")
    tables = [table.model_copy(update={"rows": read_table(variables, table)}) for table in model.tables]
    return model.model_copy(update={"figures": figures, "tables": tables})


def with_odds(model: Model, program: Program, seed: int, seconds: float) -> Model:
    if len(model.outcomes) < 2:
        return model
    values = {item.name: item.value for item in model.figures}
    given = [figure(values, outcome.figure) for outcome in model.outcomes]
    best = odds.leaders(model, given)
    results: dict[str, Any] = {}
    if len(best) == 1:
        results["winner"] = model.outcomes[best[0]].option
    too_slow = (
        f"The {DRAWS:,} draws took more than {limits.SCRIPT_SECONDS:g} s. "
        "Use fewer steps, aggregate in SQL, and see that every loop ends for all values in the ranges."
    )
    try:
        with program.sandbox.deadline(seconds, too_slow):
            if ranges := odds.uncertain(program):
                chances = odds.chances(program, ranges, seed)
                drivers = odds.drivers(program, ranges, given, best[0]) if len(best) == 1 else []
                results.update(draws=DRAWS, chances=chances, drivers=drivers)
    except CodeError as error:
        results["draws_error"] = str(error)
    return model.model_copy(update=results)


def read_table(variables: dict[str, Any], table: Table) -> list[list[Cell]]:
    subject = f"The table `{table.name}`"
    if table.name not in variables:
        raise CodeError(f"The code does not set the table `{table.name}`.")
    rows = variables[table.name]
    if not isinstance(rows, list | tuple) or not all(isinstance(row, list | tuple) and row for row in rows):
        raise CodeError(f"{subject} must be a list of rows, the header first, and each row a list of cells.")
    if len(rows) < 2:
        raise CodeError(f"{subject} needs a header and at least one row.")
    if len(rows) > limits.TABLE_ROWS or len(rows[0]) > limits.TABLE_COLUMNS:
        raise CodeError(
            f"{subject} has {len(rows)} rows and {len(rows[0])} columns. The limit is {limits.TABLE_ROWS} rows, "
            f"with the header, and {limits.TABLE_COLUMNS} columns."
        )
    cells = []
    for at, row in enumerate(rows, 1):
        where = f"row {at} of the table `{table.name}`"
        if len(row) != len(rows[0]):
            raise CodeError(f"There are {len(row)} cells in {where}, and {len(rows[0])} in its header.")
        cells.append([read_cell(cell, f"A cell in {where}") for cell in row])
    return cells


def read_cell(cell: object, subject: str) -> Cell:
    match cell:
        case None:
            return Cell()
        case str(text) | [_, str(text)] if len(text) > limits.CELL_CHARACTERS:
            raise CodeError(f"{subject} is longer than {limits.CELL_CHARACTERS} characters.")
        case str(text):
            return Cell(text=text)
        case [value, str(unit)]:
            return Cell(value=number(value, subject), unit=unit)
        case list() | tuple() | dict():
            raise CodeError(f"{subject} must be text, a number or a (number, unit) pair.")
        case _:
            return Cell(value=number(cell, subject))
