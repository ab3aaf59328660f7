"""The decision model in words and rows: its assumptions, its odds, and the working behind them."""

from decision_council.engine.result import Result, Verdict
from decision_council.protocol.base import Computation
from decision_council.protocol.decision_model import Chance, Figure, Input, Model, Table
from decision_council.protocol.language import split_unit
from decision_council.protocol.verdict.stored import Calculation
from decision_council.reports import words
from decision_council.reports.words import language

Rows = list[list[str]]


def label(named: Input | Figure) -> str:
    return named.label or words.spaced(named.name)


def outcome_unit(model: Model) -> str:
    units = {figure.name: figure.unit for figure in model.figures}
    return units.get(model.outcomes[0].figure, "") if model.outcomes else ""


def spread(result: Result, low: float | None, high: float | None, unit: str) -> str:
    """It stands beside a value, which has already given the unit's words."""
    if low is None or high is None:
        return ""
    lang, mark = language(result), split_unit(unit)[0]
    return lang.say("{low} to {high}", low=lang.amount(low, mark), high=lang.amount(high, mark))


def _ranges(result: Result, model: Model) -> str:
    ranged = [(each, spread(result, each.low, each.high, each.unit)) for each in model.inputs]
    return "; ".join(f"{label(each)}: {between}" for each, between in ranged if between)


def tries(result: Result, chance: Chance) -> str:
    """Round words, because the ranges behind them are rough."""
    say = language(result).say
    if chance.share >= 0.95:
        return say("in nearly every try")
    if chance.share < 0.05:
        return say("in almost no tries")
    return say("in about {tenths} of 10 tries", tenths=min(9, int(chance.share * 10 + 0.5)))


def odds(result: Result) -> str:
    if not result.model or not result.model.chances:
        return ""
    say = language(result).say
    chosen = result.verdict.choice if result.verdict else None
    first, *rest = sorted(result.model.chances, key=lambda chance: -chance.share)
    shares = [
        say(
            "{option} comes out ahead {often}",
            option=words.quoted(result, first.option),
            often=tries(result, first),
        )
    ]
    for chance in rest:
        if chance.share >= 0.05 or chance.option == chosen:
            shares.append(
                say(
                    "{option} {often}",
                    option=words.quoted(result, chance.option),
                    often=tries(result, chance),
                )
            )
    return say(
        "Over the ranges assumed ({ranges}), {odds}. That follows from those assumptions, and is not a forecast.",
        ranges=_ranges(result, result.model),
        odds="; ".join(shares),
    )


def is_close(result: Result) -> bool:
    """False where the verdict's choice wins nearly every try. Odds and flips then only distract from the advice."""
    chances = result.model.chances if result.model else []
    return not any(
        result.verdict and each.option == result.verdict.choice and each.share >= 0.95 for each in chances
    )


def close_call(result: Result) -> str:
    """The odds and what flips them, unless the choice wins nearly every try."""
    if not is_close(result):
        return ""
    found = result.audit.break_evens if result.audit else []
    return words.sentences(odds(result), *(each.sentence for each in found if each.flips_at is not None))


def likelihood(result: Result, ruling: Verdict) -> str:
    """A close call, and why the chair went against the model if it did."""
    return words.sentences(close_call(result), ruling.against_model)


def far_flips(result: Result) -> list[str]:
    """What `likelihood` leaves for the working."""
    found = result.audit.break_evens if result.audit else []
    if is_close(result):
        return [each.sentence for each in found if each.flips_at is None]
    return [odds(result), *(each.sentence for each in found)]


def origin(result: Result, of: Input) -> str:
    say = language(result).say
    said = {
        "given": say("given"),
        "source": say("from a source"),
        "assumption": say("assumed"),
        "proposal": say("proposed"),
    }[of.origin]
    return f"{said}: {words.quoted(result, of.quote)}" if of.quote else said


def inputs(result: Result, model: Model) -> Rows:
    lang = language(result)
    rows = [
        [lang.say("Input"), lang.say("In the code"), lang.say("Value"), lang.say("Range"), lang.say("Origin")]
    ]
    for each in model.inputs:
        between = spread(result, each.low, each.high, each.unit)
        rows.append(
            [label(each), each.name, lang.amount(each.value, each.unit), between, origin(result, each)]
        )
    return rows


def figures(result: Result, model: Model) -> Rows:
    lang = language(result)
    rows = [[lang.say("Figure"), lang.say("In the code"), lang.say("Value")]]
    for each in model.figures:
        if each.value is not None:
            rows.append([label(each), each.name, lang.amount(each.value, each.unit)])
    return rows


def cells(result: Result, table: Table) -> Rows:
    amount = language(result).amount
    return [[c.text if c.value is None else amount(c.value, c.unit) for c in row] for row in table.rows]


def other_tables(result: Result, model: Model) -> list[Rows]:
    """Those that the advice does not already show."""
    placed = [block.rows for block in result.verdict.why] if result.verdict else []
    return [rows for table in model.tables if (rows := cells(result, table)) and rows not in placed]


def method(result: Result, model: Model) -> str:
    lang = language(result)
    if model.error:
        return lang.say("The model did not run: {why}", why=model.error)
    if model.draws_error:
        return lang.say("There are no odds: {why}", why=model.draws_error)
    if not model.chances:
        return ""
    return lang.say(
        "The odds come from {draws} tries. Each draws every ranged input on its own, with its value as the median "
        "and its range as the 10th and 90th percentiles.",
        draws=lang.amount(model.draws),
    )


def declared(ruling: Verdict) -> list[Calculation]:
    """The formulas of a run from the first release, whose model is only there for its sliders.

    In later runs each calculation merely names a figure of the model.
    """
    return [each for each in ruling.calculations if each.expression != each.name]


def calculation(formula: Calculation) -> str:
    """Unrounded, and the unit stands apart, because 0.15 with % may mean 15%."""

    def number(value: float, unit: str | None) -> str:
        return f"{value:,.15g} [{unit}]" if unit else f"{value:,.15g}"

    given = "; ".join(
        f"{each.name} = {number(each.value, each.unit)} ({each.origin})" for each in formula.inputs
    )
    return words.sentences(f"{formula.expression} = {number(formula.result, formula.unit)}", given)


def script(work: list[Computation], number: int | None) -> Computation | None:
    return work[number - 1] if number and 0 < number <= len(work) else None


def proposed(ruling: Verdict) -> str:
    return "; ".join(ruling.proposed)
