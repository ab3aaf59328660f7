"""Checks on the calculations and the comparison that the chair declared."""

from typing import NamedTuple

from decision_council.protocol.replies import Calculation, Input, Verdict
from decision_council.protocol.verdict import periods, quantity
from decision_council.protocol.verdict.break_even import compared, sides, wins
from decision_council.protocol.verdict.expression import Unworkable
from decision_council.protocol.verdict.findings import Finding
from decision_council.protocol.verdict.known import Known
from decision_council.protocol.verdict.prose import MAX_FIGURES, Checks, Sentence, amounts, brief
from decision_council.protocol.verdict.quantity import Quantity
from decision_council.protocol.verdict.rounding import CONSTANTS, digits, rounds_to, show
from decision_council.protocol.verdict.sheet import MAX_INPUTS, Sheet, is_percent


def stands_in(sentences: list[Sentence], value: float) -> bool:
    return any(s.says(figure, value) for s in sentences for figure in s.figures if not figure.label)


class Declared(NamedTuple):
    """What the calculations offer the prose as sources."""

    results: list[Quantity]
    conclusions: list[Quantity]
    """The results that no later calculation takes up."""
    inputs: list[Quantity]


def declared(sheet: Sheet, known: Known) -> Declared:
    found = Declared([], [], [])
    used = {at for row in sheet.rows for at in row.earlier.values()}
    for at, (row, true) in enumerate(zip(sheet.rows, sheet.work({}), strict=True)):
        name, unit, claimed = row.calculation.name, row.calculation.unit, row.calculation.result
        literals = list(row.formula.literals.values()) if row.formula else []
        # "5000000", or "5000000 * 1", works nothing out and so is no source for its own result.
        if claimed in literals and len(set(literals) - {0, 1}) <= 1 and not (row.inputs or row.earlier):
            continue
        values = _meanings(claimed, unit) + ([] if isinstance(true, Unworkable) else [true])
        results = [quantity.declared(value, unit, name, row.calculation.expression) for value in values]
        found.results.extend(results)
        if at not in used:
            found.conclusions.append(results[is_percent(unit) and abs(claimed) > 5])
        for item in row.calculation.inputs[:MAX_INPUTS]:
            # What the user gave is read from the user's words, where it has its unit and period.
            if item.origin == "assumption" or all(given.value != item.value for given in known.quantities):
                found.inputs.extend(
                    quantity.declared(v, item.unit, item.name) for v in _meanings(item.value, item.unit)
                )
        found.inputs.extend(Quantity(value) for value in literals if value <= 365)
    return found


def _flows(deciding: list[Sentence], sheet: Sheet, known: Known, wrong: Calculation) -> bool:
    """Whether a figure of the prose is one step from a wrong result: a gain, a total, a year's worth."""
    others = [row.calculation.result for row in sheet.rows if row.calculation is not wrong]
    others += [item.value for item in sheet.inputs()] + [given.value for given in known.quantities]
    x = wrong.result
    made = [v for y in (12, *others[:MAX_INPUTS]) if y for v in (x - y, x + y, x * y, x / y, x / y - 1)]
    figures = [(s, f) for s in deciding for f in amounts(s) if len(digits(f.value)) > 1][:MAX_FIGURES]
    return any(any(s.says(f, value) for value in made) and not known.has_value(f.value) for s, f in figures)


def _meanings(value: float, unit: str | None) -> list[float]:
    return [value, value / 100] if is_percent(unit) else [value]


def checks(verdict: Verdict, sheet: Sheet, deciding: list[Sentence], known: Known) -> Checks:
    calculations = [row.calculation for row in sheet.rows]
    worked = list(zip(calculations, sheet.work({}), sheet.work({}, trusting=True), strict=True))
    shown = {
        at
        for at, (calculation, true, trusted) in enumerate(worked)
        if any(stands_in(deciding, value) for value in _meanings(calculation.result, calculation.unit))
        or (_result(calculation, true, trusted, False) and _flows(deciding, sheet, known, calculation))
    }
    decides = sheet.behind(shown | set(compared(verdict, sheet) or ()))
    yield from (_result(*row, deciding=at in decides) for at, row in enumerate(worked))
    for at, row in enumerate(sheet.rows):
        if problem := periods.mixed(sheet, row):
            subject = f"{show(row.calculation.result)} for {brief(row.calculation.name, 60) or 'a sum'}"
            yield Finding(
                kind="unit", message=f"The result {subject} {problem}.", failed=False, deciding=at in decides
            )
    deciding_inputs = sheet.inputs(decides)
    for item in sheet.inputs():
        if item.origin != "assumption":
            yield _origin(item, sheet, known, item in deciding_inputs)
    if verdict.comparison:
        yield _comparison(verdict, sheet, verdict.comparison.chosen, verdict.comparison.rival)


def _result(
    calculation: Calculation, true: float | Unworkable, trusted: float | Unworkable, deciding: bool
) -> Finding | None:
    """A row that builds correctly on a wrong one passes: the mistake is reported once, where it was made."""
    percent, claimed = is_percent(calculation.unit), calculation.result
    values = [value for value in (true, trusted) if not isinstance(value, Unworkable)]
    expression = brief(calculation.expression.strip())
    subject = f"{brief(calculation.name, 60)} ({expression})" if calculation.name else expression
    if not values:
        message = f"The result {show(claimed)} for {subject} could not be checked: {trusted}."
        return Finding(kind="arithmetic", message=message, failed=False, deciding=deciding)
    scales = (1, 100, 0.01) if percent else (1,)
    if any(rounds_to(value * scale, claimed) for value in values for scale in scales):
        return None
    actual = min((values[0] * scale for scale in scales), key=lambda value: abs(value - claimed))
    size = 100 if percent and abs(claimed) <= 1 else 1
    said, right = (show(value * size, "%" if percent else None) for value in (claimed, actual))
    message = f"The verdict gives {said} for {subject}, but that comes to {right}."
    return Finding(kind="arithmetic", message=message, failed=True, deciding=deciding)


def _origin(item: Input, sheet: Sheet, known: Known, deciding: bool) -> Finding | None:
    # Retention of 85% is in a brief that gives churn of 15%, and a monthly price in one that gives a yearly.
    value = item.value
    forms = [*_meanings(value, item.unit), value * 12, value / 12, *([1 - value] if 0 < value < 2 else [])]
    # A table may keep its percent sign in the heading, $0.24 be given in cents, and 7,200 W in kW.
    forms += [value * 100] * (is_percent(item.unit) or value < 1)
    forms += [value / 1000] * (value % 1000 != 0)
    measured = quantity.declared(value, item.unit, item.name)
    converted = any(
        rounds_to(given.value * given.size / measured.size, value)
        for given in known.quantities
        if given.kind == measured.kind and given.size != measured.size
    )
    if value in CONSTANTS or converted or any(map(known.has_value, forms)):
        return None
    where = "the brief" if item.origin == "brief" else "a source"
    shown = show(value * sheet.display_scale(item), "%" if is_percent(item.unit) else None)
    message = f"The input {brief(item.name, 60)} = {shown} is said to come from {where}, but is not there."
    return Finding(kind="figure", message=message, failed=False, deciding=deciding)


def _comparison(verdict: Verdict, sheet: Sheet, chosen: str, rival: str) -> Finding | None:
    rows = compared(verdict, sheet)
    pair = rows and sides(sheet, rows, {})
    chosen, rival = brief(chosen, 60), brief(rival, 60)
    if not pair:
        message = f"The comparison of {chosen} with {rival} could not be checked: it needs two workable sums."
        return Finding(kind="arithmetic", message=message, failed=False, deciding=True)
    if wins(verdict, pair):
        return None
    message = (
        f"The verdict chooses “{brief(verdict.choice)}”, but its own comparison favours the rival: "
        f"{chosen} comes to {show(pair[0])} and {rival} to {show(pair[1])}."
    )
    return Finding(kind="arithmetic", message=message, failed=True, deciding=True)
