"""Checks on the decision model, and on how the advice uses it."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator
from math import isclose
from typing import Literal

from decision_council.protocol import figures
from decision_council.protocol.base import OTHER
from decision_council.protocol.decision_model import Driver, Input, Model
from decision_council.protocol.language import Language
from decision_council.protocol.verdict import filling
from decision_council.protocol.verdict.amounts import Known, stated, traced
from decision_council.protocol.verdict.case import Case, Evidence, short
from decision_council.protocol.verdict.findings import BreakEven, Finding
from decision_council.protocol.verdict.quotations import contain


def _failed(message: str, *, deciding: bool = True) -> Finding:
    return Finding(kind="arithmetic", message=message, failed=True, deciding=deciding)


def _is_share(item: Input) -> bool:
    return item.unit.strip().startswith("%")


def _says(known: set[Known], item: Input) -> bool:
    """0.15 is in "15%", in "15 cents" and in a column of percentages that holds 15. 15 with "%" is in none."""
    size = abs(item.value)
    if _is_share(item):
        return any(
            isclose(each.value, size * 100) or (not each.percent and each.value == size <= 1)
            for each in known
        )
    return any(isclose(each.value, size) or (size < 1 and isclose(each.value, size * 100)) for each in known)


def _was_given(item: Input, evidence: Evidence) -> bool:
    standing = evidence.standing.inputs if evidence.standing else []
    if any((each.name, each.value) == (item.name, item.value) for each in standing):
        return True
    texts = (*evidence.given, *evidence.cells)
    if _says(stated(evidence.withdrawn), item):
        return False
    if not (item.quote and contain(texts, item.quote)):
        return _says(stated([*texts, *(cell for text in evidence.cells for cell in text.split(","))]), item)
    quoted = [figure for figure in figures.read(item.quote) if not figure.spelled]
    if not quoted:  # the number is in words, perhaps of a language that code does not read
        return True
    if item.value > 0 and all(figure.negative for figure in quoted):
        return False
    # A row of a table may read as one long number, so its cells count too.
    return _says(stated([item.quote, *item.quote.split(",")]), item)


def _typed_figures(model: Model) -> list[str]:
    """Figures that the code only ever sets to one number."""
    try:
        nodes = list(ast.walk(ast.parse(model.code)))
    except (SyntaxError, ValueError, RecursionError):
        return []
    stores = Counter(
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )
    typed = set()
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], ast.Constant(value) | ast.UnaryOp(_, ast.Constant(value))):
                if value and stores[name] == 1:
                    typed.add(name)
    return [figure.name for figure in model.figures if figure.name in typed]


def _origin_fault(item: Input, evidence: Evidence, language: Language) -> str | None:
    values = {"name": short(item.label or item.name, 60), "value": language.amount(item.value, item.unit)}
    if item.origin == "given" and not _was_given(item, evidence):
        return language.say(
            "“{name}” is said to be your own figure, but {value} is not in what you gave.", **values
        )
    if item.origin == "source" and not _says(
        stated((*evidence.sources, *evidence.given, *evidence.cells)), item
    ):
        return language.say("“{name}” is said to come from a source, but {value} is in none.", **values)
    return None


def unmatched(model: Model | None, evidence: Evidence) -> list[Input]:
    """Given inputs whose words were found, but in which code reads another number. The proofreader may trace these."""
    texts, withdrawn = (*evidence.given, *evidence.cells), stated(evidence.withdrawn)
    return [
        item
        for item in (model.inputs if model else [])
        if item.origin == "given"
        and item.quote
        and contain(texts, item.quote)
        and not _says(withdrawn, item)
        and not _was_given(item, evidence)
    ]


def of_model(
    model: Model, evidence: Evidence, language: Language, excused: Collection[Input] = ()
) -> Iterator[Finding | None]:
    """What can be known before the chair has written a word."""
    if model.error:
        yield _failed(language.say("The working did not run: {error}", error=short(model.error, 400)))
        return
    if model.draws_error:
        message = language.say(
            "The odds could not be worked out: {error}", error=short(model.draws_error, 400)
        )
        yield _failed(message, deciding=False)
    for name in _typed_figures(model):
        yield _failed(language.say("The figure {name} is typed into the working, not computed.", name=name))
    for item in model.inputs:
        fault = None if item in excused else _origin_fault(item, evidence, language)
        yield _failed(fault) if fault else None


def checks(case: Case) -> Iterator[Finding | None]:
    model, advice, language = case.model, case.advice, case.language
    if model:
        excused = [item for item in unmatched(model, case.evidence) if case.was_traced(item.name)]
        yield from of_model(model, case.evidence, language, excused)
        yield from (traced(language.amount(item.value, item.unit), language) for item in excused)
    if model and model.winner and model.winner != advice.choice and not advice.against_model:
        yield _failed(
            language.say(
                "The verdict chooses “{choice}”, but its own working favours “{winner}”, and it gives no reason.",
                choice=short(advice.choice),
                winner=short(model.winner),
            )
        )
    placed = filling.tables(model, language)
    for text, deciding in case.passages():
        for citation in filling.CITATION.finditer(text):
            is_table = citation[1] in placed and text == advice.recommendation
            # The user's own draft may hold a field such as {first_name}.
            if not is_table and not any(citation[0] in each for each in case.evidence.given):
                message = language.say(
                    "The verdict cites {name}, which the working does not give.", name=citation[0]
                )
                yield _failed(message, deciding=deciding)


def _break_even(driver: Driver, item: Input, language: Language) -> BreakEven:
    say, values = (
        language.say,
        {"name": item.label or item.name, "assumed": language.amount(item.value, item.unit)},
    )
    holds: Literal["under", "over", "always"] = "always"
    sentence = say("{name}: no value was found at which this alone changes which option is ahead.", **values)
    if driver.flips_at is not None:
        values["rival"] = say("another course") if driver.flips_to == OTHER else f"“{driver.flips_to}”"
        values["value"] = language.amount(float(f"{driver.flips_at:.3g}"), item.unit)
        if driver.flips_at > item.value:
            holds, sentence = "under", say("{name}: above {value}, {rival} comes out ahead.", **values)
        else:
            holds, sentence = "over", say("{name}: below {value}, {rival} comes out ahead.", **values)
    return BreakEven(
        name=item.name,
        unit=item.unit or None,
        assumed=item.value,
        flips_at=driver.flips_at,
        holds=holds,
        sentence=sentence,
        curve=[],
        display_scale=100 if _is_share(item) else 1,
    )


def break_evens(model: Model, language: Language) -> list[BreakEven]:
    """Where each input that matters flips the choice."""
    inputs = {item.name: item for item in model.inputs}
    return [_break_even(driver, inputs[driver.name], language) for driver in model.drivers]
