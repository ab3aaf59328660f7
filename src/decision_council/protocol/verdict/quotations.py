"""Quoted words, against the text they are said to come from."""

import re
from collections.abc import Iterable, Iterator

from decision_council.protocol.verdict.case import Case, short
from decision_council.protocol.verdict.findings import Finding

MAX_QUOTATIONS = 50
_GAP = re.compile(r"\.\.\.|…|\[[^\]]{0,40}\]")
_STRUCK = re.compile(r"\[struck out: ([^\[\]]*)\]")
# A fix that adds something has no "before" to find.
_NOTHING = re.compile(r"\W*|[(\[].*[)\]]")


def _letters(text: str) -> str:
    """Case, punctuation and spacing are the quoter's to change."""
    return re.sub(r"[\W_]+", "", text.casefold())


def _in_order(text: str, parts: list[str]) -> bool:
    at = 0
    for part in parts:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return True


def contain(texts: Iterable[str], quotation: str) -> bool:
    """Struck words may be quoted alone, but not as part of the sentence that they were struck from."""
    parts = [_letters(part) for part in _GAP.split(_STRUCK.sub("", quotation[:2000]))]
    readings = (each for text in texts for each in (_STRUCK.sub("", text), *_STRUCK.findall(text)))
    return any(_in_order(_letters(each), parts) for each in readings)


def checks(case: Case) -> Iterator[Finding | None]:
    evidence, advice, say = case.evidence, case.advice, case.language.say
    texts = (*evidence.given, *evidence.cells, *evidence.sources)
    for quotation in advice.quoted[:MAX_QUOTATIONS]:
        if contain(texts, quotation):
            yield None
            continue
        message = say(
            "The verdict quotes “{words}”, but those words are not in what you gave.",
            words=short(quotation),
        )
        deciding = contain([advice.bottom_line, advice.recommendation], quotation)
        yield Finding(kind="quotation", message=message, failed=True, deciding=deciding)
    for fix in advice.fixes[:MAX_QUOTATIONS]:
        if _NOTHING.fullmatch(fix.before.strip()) or contain(texts, fix.before):
            yield None
            continue
        message = say(
            "A fix rewrites “{words}”, but those words are not in what you gave.", words=short(fix.before)
        )
        yield Finding(kind="quotation", message=message, failed=True, deciding=False)
