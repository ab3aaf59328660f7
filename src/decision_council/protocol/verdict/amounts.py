"""Every amount in the advice must come from somewhere. No meaning is read, so this works in any language."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from decision_council.protocol import figures
from decision_council.protocol.decision_model import Model
from decision_council.protocol.figures import Figure
from decision_council.protocol.language import Language
from decision_council.protocol.verdict import filling
from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.findings import Finding

SMALL_COUNT = 100
MOST_ROUNDING = 0.05
_TWO_WAYS = re.compile(r"\d\.\d{3}")
_YEAR = re.compile(r"(?:19|20)\d\d")
# § 613, ISO 27001, "on Form 1099": a number after a name, where the capital is not that of a sentence.
_NAME_BEFORE = re.compile(r"(?:[§#]|\b[A-Z]{2,}|[a-z,] [A-Z]\w+\.?)[ \xa0-]?$")
_NAME_AFTER = re.compile(r"[A-Za-z]\b|\([a-z\d]\)|-[A-Z]")


class Known(NamedTuple):
    value: float
    """A percentage is in points."""
    percent: bool
    currency: str = ""


def stated(texts: Iterable[str]) -> set[Known]:
    """Magnitudes only: "a loss of 4%" restates -4%."""
    read = (figure for text in texts for figure in figures.read(text))
    return {Known(value, each.percent, each.currency) for each in read for value in each.readings}


def _written(text: str, language: Language) -> Iterator[Figure]:
    """The verdict is in one language, which settles whether 7.000 is seven or seven thousand."""
    for figure in figures.read(text):
        if _TWO_WAYS.search(figure.text):
            from babel.numbers import get_decimal_symbol

            meant = max if get_decimal_symbol(language.locale) == "," else min
            figure = figure._replace(readings=(meant(figure.readings),))
        yield figure


def _printed(texts: Iterable[str]) -> set[Known]:
    """A script may print a share as 0.15, as 15 or as 15%."""
    known = stated(texts)
    bare = [each.value for each in known if not each.percent and not each.currency]
    return known | {Known(value * scale, True) for value in bare for scale in (1, 100)}


def _computed(model: Model | None, language: Language) -> set[Known]:
    """With their signs, read back from what the reader sees."""
    if not model:
        return set()
    shown = list(filling.amounts(model, language).values())
    shown += [cell for rows in filling.tables(model, language).values() for row in rows for cell in row]
    flips = {driver.name: driver.flips_at for driver in model.drivers}
    for each in model.inputs:
        marks = (each.low, each.high, flips.get(each.name))
        shown += [language.amount(mark, each.unit) for mark in marks if mark is not None]
    read = (figure for text in shown for figure in _written(text, language))
    return {
        Known(-value if each.negative else value, each.percent, each.currency)
        for each in read
        for value in each.readings
    }


def _rounds_to(known: float, value: float, step: float) -> bool:
    """Trailing zeros may stand for rounding, but only so far."""
    while abs(value) >= step * 10 and round(value / step) % 10 == 0:
        step *= 10
    return abs(known - value) <= min(step / 2, abs(known) * MOST_ROUNDING) + 1e-9


def _same_kind(figure: Figure, known: Known) -> bool:
    other_currency = figure.currency and known.currency and figure.currency != known.currency
    return figure.percent == known.percent and not other_currency


def _among(figure: Figure, known: set[Known], sign: int = 1) -> bool:
    alike = (each.value for each in known if _same_kind(figure, each))
    return any(_rounds_to(each, value * sign, figure.step) for each in alike for value in figure.readings)


def _duration_words(language: Language) -> tuple[str, ...]:
    from babel.units import format_unit

    units = ("second", "minute", "hour", "day", "week", "month", "year")
    spelled = (format_unit(n, f"duration-{unit}", locale=language.locale) for unit in units for n in (1, 5))
    return tuple({re.sub(r"[\d\s]", "", text).casefold() for text in spelled})


def _is_free(figure: Figure, text: str, language: Language) -> bool:
    """Dates, years, version and clause numbers, small counts and durations."""
    if figure.percent or figure.currency:
        return False
    if figure.label or max(figure.readings) <= SMALL_COUNT:
        return True
    before, after = text[max(figure.start - 30, 0) : figure.start], text[figure.end : figure.end + 20]
    if after.lstrip(" \xa0-").casefold().startswith(_duration_words(language)):
        return True
    named = _YEAR.fullmatch(figure.text) or _NAME_BEFORE.search(before) or _NAME_AFTER.match(after)
    return figure.text.isdecimal() and bool(named)


class _Typed(NamedTuple):
    figure: Figure
    deciding: bool
    standing: Literal["found", "opposite sign", "withdrawn", "not found"]


def _typed(case: Case) -> Iterator[_Typed]:
    evidence = case.evidence
    typed = [
        (figure, deciding)
        for text, deciding in case.passages()
        for figure in _written(text, case.language)
        if not _is_free(figure, text, case.language)
    ]
    if not typed:
        return
    computed, withdrawn = _computed(case.model, case.language), stated(evidence.withdrawn)
    given = (stated(evidence.given) - withdrawn) | stated(evidence.sources)
    others = _printed(evidence.printed) | stated(case.advice.proposed)
    for figure, deciding in typed:
        sign = -1 if figure.negative else 1
        if _among(figure, computed, sign) or _among(figure, given):
            yield _Typed(figure, deciding, "found")
        elif _among(figure, computed, -sign):
            yield _Typed(figure, deciding, "opposite sign")
        elif _among(figure, withdrawn):
            yield _Typed(figure, deciding, "withdrawn")
        else:
            yield _Typed(figure, deciding, "found" if _among(figure, others) else "not found")


def unmatched(case: Case) -> list[str]:
    """People spell amounts in more ways than code can read, so the proofreader may trace these."""
    return [each.figure.text for each in _typed(case) if each.standing in ("opposite sign", "not found")]


def traced(figure: str, language: Language) -> Finding:
    message = language.say("The proofreader, and not code, traced {figure} to its source.", figure=figure)
    return Finding(kind="figure", message=message, failed=False, deciding=False)


def checks(case: Case) -> Iterator[Finding | None]:
    say = case.language.say
    for figure, deciding, standing in _typed(case):
        if standing == "found":
            yield None
            continue
        if standing == "withdrawn":
            message = say("The figure {figure} is one that you corrected.", figure=figure.text)
        elif case.was_traced(figure.text):
            yield traced(figure.text, case.language)
            continue
        elif standing == "opposite sign":
            message = say("The figure {figure} has the opposite sign in the working.", figure=figure.text)
        else:
            message = say(
                "The figure {figure} is not in what you gave, in a source, or in the working.",
                figure=figure.text,
            )
        yield Finding(kind="figure", message=message, failed=True, deciding=deciding)
