"""Sums and percentages written out in a sentence. Only wording that ties the figures together is checked."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise

from decision_council.protocol.figures import Figure
from decision_council.protocol.verdict import grammar
from decision_council.protocol.verdict.expression import Unworkable, parse
from decision_council.protocol.verdict.prose import Sentence, Working, amounts
from decision_council.protocol.verdict.rounding import HEDGE
from decision_council.protocol.verdict.units import measure, period_factors

_LINKS = (
    "and|or|but|so|to|from|is|are|was|at|of|on|for|with|by|than|x|times|plus|minus|less|versus|vs|against"
)
_UNIT = rf"(?:/[a-z]+| (?!(?:{_LINKS})\b)[a-z]+(?:-[a-z]+)?){{0,3}}?"
_OPERATOR = re.compile(
    rf"{_UNIT}(?P<close> ?\)*)(?P<op> ?(?:\*\*|[×*÷+^/−]) ?| [-–x] |x| (?:times|plus|minus"
    r"|divided by) )(?P<open>\(*)"
)
_SPOKEN = {"times": "*", "plus": "+", "minus": "-", "divided by": "/", "x": "*"}
_OF = re.compile(rf"{_UNIT} (?:of|on) (?:the |your |our |a |its )?")
_EQUALS = re.compile(rf"{_UNIT} ?\)* ?[=≈] ?{HEDGE}?[-−+]?\(*")
_IS = re.compile(
    rf"{_UNIT}\)*(?: (?:is|equals|gives|makes|yields|comes to|works out (?:to|at))|, (?:or"
    rf"|which is)) {HEDGE}?"
)
_BRACKET = re.compile(rf"{_UNIT}(?: of [a-z]+)? \(+{HEDGE}?")
_COMPARES = re.compile(
    rf"{_UNIT} (?:more|less|fewer|above|below|higher|lower|short|over|under|ahead|if|whichever)\b"
)

_UP = (
    "rise|rises|rose|increase[sd]?|jump(?:s|ed)?|hike|lift|uplift|gain|grew|grows?|growth|up"
    "|higher|more|raise"
)
_DOWN = "cut|drop(?:s|ped)?|falls?|fell|reduction|decrease[sd]?|declines?|discount|saving|down|lower|less|off"
_TO = re.compile(rf"{_UNIT} (?:to|→) {HEDGE}?")
_THEN_CHANGE = re.compile(
    rf"{_UNIT}(?:,| ?[—–] ?| \(|:| is| would be|, which is|, that is) ?(?:{HEDGE}?an? )?"
    rf"(?:(?P<way>{_UP}|{_DOWN}) (?:of |by )?)?{HEDGE}?(?P<sign>[+−-])?"
)
_CHANGE_AFTER = re.compile(
    rf"(?: price)? (?P<way>{_UP}|{_DOWN})\b(?! (?:in|of|to) | [a-z]+s\b| revenue| profit)"
)
_MOVES = rf"\b(?P<way>{_UP}|{_DOWN}) (?:by |of )?{HEDGE}?"
_POINTS = re.compile(r"[ -](?:percentage[ -])?points?\b| ?pp\b")


def workings(sentence: Sentence) -> Iterator[Working]:
    yield from _equations(sentence)
    figures = sentence.figures
    yield from filter(None, (_doubling(sentence, old, new) for old, new in pairwise(figures)))
    yield from _wrong_base(sentence)
    for first, second, third in zip(figures, figures[1:], figures[2:], strict=False):
        for check in (_change_after, _change_before, _change_between, _share, _multiple):
            if working := check(sentence, first, second, third):
                yield working


def _equations(sentence: Sentence) -> Iterator[Working]:
    runs: list[list[Figure]] = []
    for figure in sentence.figures:
        if runs and _operator(sentence, runs[-1][-1], figure):
            runs[-1].append(figure)
        else:
            runs.append([figure])
    for left, right in pairwise(runs):
        gap = sentence.between(left[-1], right[0])
        if _EQUALS.fullmatch(gap):
            working = _equation(sentence, left, right) if len(left) > 1 else None
            # In "a * b = c + d" only one side is the claim; in "a * b = c * d = e" c is no claim about d.
            if len(left) == 1 and (
                right is runs[-1] or not re.match(r"[^,;]*[=≈]", sentence.after(right[-1]))
            ):
                working = _equation(sentence, right, left)
        elif _IS.fullmatch(gap) and len(right) == 1 and not _COMPARES.match(sentence.after(right[0])):
            working = _equation(sentence, left, right, loose=True)
        elif _BRACKET.fullmatch(gap) and re.match(rf"{_UNIT}\)", sentence.after(right[-1])):
            working = _equation(sentence, *((right, left) if len(left) == 1 else (left, right)), loose=True)
        else:
            continue
        if working:
            yield working


def _operator(sentence: Sentence, left: Figure, right: Figure) -> str | None:
    gap = sentence.between(left, right)
    if left.percent and _OF.fullmatch(gap):
        return "*"
    found = _OPERATOR.fullmatch(gap)
    return found and f"{found['close']}{_SPOKEN.get(found['op'].strip(), found['op'])}{found['open']}"


def _work(sentence: Sentence, run: list[Figure], numbers: list[float]) -> float | None:
    signs = [_operator(sentence, left, right) for left, right in pairwise(run)]
    text = "".join(f"{number:.12f}{sign}" for number, sign in zip(numbers, [*signs, ""], strict=True))
    depths = [text[:at].count("(") - text[:at].count(")") for at in range(len(text) + 1)]
    text = "(" * -min(depths) + text + ")" * (depths[-1] - min(depths))
    try:
        return parse(text, {}).value({})
    except Unworkable:
        return None


def _equation(
    sentence: Sentence, run: list[Figure], other: list[Figure], loose: bool = False
) -> Working | None:
    claim = other[0]
    # The sum may go on in words, as in "price * 1,200 * 0.85", and then this is only part of it.
    partial = re.search(
        r"(?:[×*÷+^/−]|\S [-–x]|times|plus|minus|less) ?\(*$|\(-$| -$", sentence.before(run[0])
    )
    if not 1 < len(run) <= 16 or partial or re.match(rf"{_UNIT} ?[×*÷+^] ?[a-z]", sentence.after(run[-1])):
        return None
    how = sentence.text[run[0].start : run[-1].end]
    divides = bool(re.search(r"÷|/ ?[\d$€£(]|divided", how))
    if loose and (re.fullmatch(r"\d+/\d+", how) or not (divides or _same_kind(run, claim))):
        return None
    numbers = [_plain(figure) for figure in run]
    answer = _work(sentence, run, numbers)
    if answer is None:
        return None
    # In "$337 at $29 (60 * $23 / 4.1)" the sum is not about its nearest figure.
    if loose and not sentence.says(claim, answer):
        claim = next((f for f in sentence.figures if f not in run and sentence.says(f, answer)), claim)
    sized = [
        n * (unit.size if (unit := measure(sentence, f)) else 1) for n, f in zip(numbers, run, strict=True)
    ]
    european = [figure.readings[-1] / (100 if figure.percent else 1) for figure in run]
    answers = [answer, *(_work(sentence, run, ns) for ns in (sized, european) if ns != numbers)]
    answers += [answer * factor for factor in period_factors(sentence, run, claim)]
    if unit := measure(sentence, claim):
        answers.append((_work(sentence, run, sized) or 0) / unit.size)
    if claim.percent and not any(figure.percent for figure in run):
        answers.append(answer / 100)
    if len(run) == 2 and run[1].percent and (sign := re.search("[-+−–]", how)):
        answers.append(numbers[0] * (1 + numbers[1] if sign[0] == "+" else 1 - numbers[1]))
    if _POINTS.match(sentence.after(claim)):
        answers.insert(0, answer * 100)
    if len(other) > 1 and (whole := _work(sentence, other, [_plain(figure) for figure in other])):
        answers.append(_plain(claim) * answer / whole)
    how = "(" * (how.count(")") - how.count("(")) + how + ")" * (how.count("(") - how.count(")"))
    return Working("arithmetic", sentence, claim, how, tuple(a for a in answers if a is not None))


def _plain(figure: Figure) -> float:
    return figure.value / (100 if figure.percent else 1)


def _same_kind(run: list[Figure], claim: Figure) -> bool:
    """15% of 1,200 customers is a number of customers, so a sum of money after it is some other figure."""
    if claim.percent:
        return all(figure.percent for figure in run)
    return not claim.currency or any(figure.currency for figure in run)


def _moves(sentence: Sentence, old: Figure, new: Figure) -> bool:
    starts = re.search(rf"\bfrom {HEDGE}?$", sentence.before(old))
    years = all(re.fullmatch(r"(?:19|20)\d\d", figure.text) for figure in (old, new))
    return bool(starts and not years and _TO.fullmatch(sentence.between(old, new)))


def _change(sentence: Sentence, old: Figure, new: Figure, claim: Figure, way: str) -> Working | None:
    """A change that runs against its own verb is about something else, such as what a price rise costs."""
    units = [measure(sentence, figure) for figure in (old, new)]
    if not old.value or bool(re.fullmatch(rf"{_UP}|\+", way)) != (new.value > old.value):
        return None
    if all(units) and units[0] != units[1]:
        return None
    how, gap = f"the change from {old.text} to {new.text}", abs(new.value - old.value)
    if new.percent and (points := _POINTS.match(sentence.after(claim))):
        return Working("percentage", sentence, claim, how, (gap,), points[0])
    answers = (gap / old.value, gap / 100) if new.percent else (gap / old.value,)
    return Working("percentage", sentence, claim, how, answers) if claim.percent else None


def _change_after(sentence: Sentence, old: Figure, new: Figure, claim: Figure) -> Working | None:
    """From $29 to $49, a 69% rise."""
    link = _THEN_CHANGE.fullmatch(sentence.between(new, claim))
    if not link or not _moves(sentence, old, new):
        return None
    rest = _POINTS.sub("", sentence.after(claim), count=1)
    named = _CHANGE_AFTER.match(rest)
    way = named["way"] if named else not re.match(r" [a-z]", rest) and (link["way"] or link["sign"])
    return _change(sentence, old, new, claim, way) if way else None


def _change_before(sentence: Sentence, claim: Figure, old: Figure, new: Figure) -> Working | None:
    """It rose 69%, from $29 to $49."""
    link = re.fullmatch(rf"(?: (?P<way>{_UP}|{_DOWN}))?,? \(?from ", sentence.between(claim, old))
    if not link or not _moves(sentence, old, new):
        return None
    verb = link if link["way"] else re.search(rf"{_MOVES}$", sentence.before(claim))
    return verb and _change(sentence, old, new, claim, verb["way"])


def _change_between(sentence: Sentence, old: Figure, rate: Figure, new: Figure) -> Working | None:
    """The 300 km range falls 25% to 225 km."""
    verb = re.fullmatch(rf"{_UNIT} {_MOVES}", sentence.between(old, rate))
    alike = not (old.percent or new.percent or old.label) and old.currency == new.currency
    if not (
        verb and alike and rate.percent and re.fullmatch(rf",? to {HEDGE}?", sentence.between(rate, new))
    ):
        return None
    up = bool(re.fullmatch(_UP, verb["way"]))
    if not 0.25 < new.value / (old.value or 1) < 4:
        return None
    how = f"{old.text} {'plus' if up else 'less'} {rate.text}"
    return Working("percentage", sentence, new, how, (old.value * (1 + _plain(rate) * (1 if up else -1)),))


def _wrong_base(sentence: Sentence) -> Iterator[Working]:
    """€690 is 28% dearer than €540. 22% is how much cheaper the other is, and 78% is their ratio."""
    sizes = [figure for figure in amounts(sentence) if not figure.percent and figure.value]
    for claim in (figure for figure in sentence.figures if figure.percent and len(sizes) <= 4):
        if not (way := grammar.way(sentence.before(claim), sentence.after(claim))):
            continue
        changes = {}
        for pair in combinations(sizes, 2):
            low, high = sorted(pair, key=lambda figure: figure.value)
            if low.currency == high.currency and measure(sentence, low) == measure(sentence, high):
                old, new = (high, low) if way == "less" else (low, high)
                gap = high.value - low.value
                changes[f"the change from {old.text} to {new.text}"] = (
                    gap / old.value,
                    (gap / new.value, new.value / old.value),
                )
        if not any(sentence.says(claim, right) for right, _ in changes.values()):
            for how, (right, slips) in changes.items():
                if any(abs(slip * 100 - claim.value) <= 0.5 for slip in slips):
                    yield Working("percentage", sentence, claim, how, (right,), sure=False)


def _doubling(sentence: Sentence, old: Figure, new: Figure) -> Working | None:
    """It doubled, from 38 to 76. The verbs are loose, so only a wide miss counts."""
    verb = re.search(r"(?<!than )\b(halv|doubl|tripl)e[sd]?(?: [a-z-]+){0,2},? from $", sentence.before(old))
    if not (verb and _moves(sentence, old, new)) or measure(sentence, old) != measure(sentence, new):
        return None
    due = _plain(old) * {"halv": 0.5, "doubl": 2, "tripl": 3}[verb[1]]
    wide = abs(_plain(new) - due) > due * 0.2
    return Working("arithmetic", sentence, new, f"{old.text} {verb[1]}ed", (due,)) if wide else None


def _multiple(sentence: Sentence, one: Figure, other: Figure, claim: Figure) -> Working | None:
    """$750 against $400, three times as much."""
    compares = re.fullmatch(rf"{_UNIT},? (?:against|versus|vs\.?) ", sentence.between(one, other))
    link = re.fullmatch(rf"(?: [a-z]+){{0,3}}(?:, | \(){HEDGE}?", sentence.between(other, claim))
    times = re.match(r"(?: times|x|×)(?: as \w+| more| higher)?[.,;)]", sentence.after(claim))
    low, high = sorted((one.value, other.value))
    if not (compares and link and times and low) or one.percent != other.percent:
        return None
    return Working(
        "arithmetic", sentence, claim, f"{one.text} against {other.text}", (high / low,), times[0][:-1]
    )


def _share(sentence: Sentence, part: Figure, middle: Figure, last: Figure) -> Working | None:
    """$210,000 is 17.5% of $1.2M; 180 of 1,200 customers (15%)."""
    first, second = sentence.between(part, middle), sentence.between(middle, last)
    if middle.percent and _IS.fullmatch(first) and re.fullmatch(r" of (?:the |your |our |a )?", second):
        claim, whole = middle, last
    elif last.percent and re.fullmatch(r" (?:out )?of (?:the |your |our )?", first):
        claim, whole = last, middle
        if not (_BRACKET.fullmatch(second) or _IS.fullmatch(second)) or re.match(
            " [a-z]", sentence.after(last)
        ):
            return None
    else:
        return None
    if part.percent or whole.percent or part.currency != whole.currency or not whole.value:
        return None
    share = part.value / whole.value
    answers = (share, *(share / factor for factor in period_factors(sentence, [whole], part)))
    answers += tuple(share * factor for factor in period_factors(sentence, [part], whole))
    return Working("percentage", sentence, claim, f"{part.text} as a share of {whole.text}", answers)
