"""A total and the list of its parts, which must add up."""

import re
from collections.abc import Iterator
from itertools import pairwise

from decision_council.protocol.figures import Figure
from decision_council.protocol.verdict.prose import Sentence, Working, amounts
from decision_council.protocol.verdict.quantity import written
from decision_council.protocol.verdict.rounding import HEDGE

_LISTED = re.compile(r"[^;:()]{0,60}(?:,| and| plus) (?:[a-z'’-]+ ){0,3}[a-z]?")
_OPENS = re.compile(
    rf"[^,;:()]{{0,40}}(?::| into| as| so that| ?[—(]|,? made up of) ?(?:[a-z]+ )?{HEDGE}?[a-z]?"
)
_CLOSES = re.compile(rf"[^;:]{{0,40}} (?:(?:adds? up|comes?|sums?) to|totals?|total of) {HEDGE}?[a-z]?")
_IN_ALL = re.compile(r"(?: a \w+)? (?:in all|in total|altogether|combined)\b")
_SHARES_OUT = re.compile(r"\b(?:split|divide|breaks? down)")
# Words that make a list something other than all the parts of one whole.
_OPEN_ENDED = re.compile(
    r"\b(?:rest|remainder|balance|includ\w+|of (?:which|it|that)|each|per|apiece|less|minus|or|than|against"
    r"|versus|vs|from \W|if|leav\w+|left|after|then|but|off)\b|[×*]"
)


def workings(sentence: Sentence) -> Iterator[Working]:
    figures = amounts(sentence)
    for kind in dict.fromkeys((figure.currency, figure.percent) for figure in figures):
        alike = [figure for figure in figures if (figure.currency, figure.percent) == kind]
        if 2 < len(alike) < 12 and not _OPEN_ENDED.search(
            sentence.text[alike[0].start : alike[-1].end].lower()
        ):
            yield from _split(sentence, alike)


def _split(sentence: Sentence, figures: list[Figure]) -> Iterator[Working]:
    text, gaps = sentence.text.lower(), [sentence.between(left, right) for left, right in pairwise(figures)]
    listed = [bool(_LISTED.fullmatch(gap)) for gap in gaps]
    values = [written(sentence, figure) for figure in figures]
    # Parts that fall short are no error where the list says that it has more to come.
    partial = text.startswith("of ") or re.search(r"[,;] | and ", text[figures[-1].end :])
    if all(listed[1:]) and (_OPENS.fullmatch(gaps[0]) or re.match("(?:of|cover|fund) the ", text)):
        at, sure = 0, bool(_SHARES_OUT.search(text))
    elif all(listed[:-1]) and (_CLOSES.fullmatch(gaps[-1]) or _IN_ALL.match(sentence.after(figures[-1]))):
        at, sure = -1, False
    else:
        # Percentages that are shared out have 100 as their total.
        left, others = 1 - sum(q.value for q in values[:-1]), " and ".join(f.text for f in figures[:-1])
        over = values[-1].value - left
        shared = _SHARES_OUT.match(text) or (
            over > 0 and re.match(r"allocate|put|spend|give|pay|weight", text)
        )
        if all(listed) and figures[0].percent and shared and left > 0 and 0.015 < abs(over) < 0.3:
            yield Working(
                "percentage", sentence, figures[-1], f"what is left after {others}", (left,), sure=False
            )
        return
    total, figure = values.pop(at), figures.pop(at)
    added = sum(part.value for part in values)
    one_unit = len({(part.size, part.per) for part in values}) == 1 and values[0].per in ((), total.per)
    parts = one_unit and all(0 < part.value < total.value for part in values)
    if parts and (1.02 < added / total.value < 1.6 or (0.6 < added / total.value < 0.98 and not partial)):
        yield Working(
            "arithmetic", sentence, figure, " + ".join(f.text for f in figures), (added,), sure=sure
        )
