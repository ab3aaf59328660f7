"""Where each figure of the bottom line and the recommendation comes from."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Literal, NamedTuple

from decision_council.audit.agreement import counts_seats
from decision_council.audit.calculations import CONSTANTS
from decision_council.audit.dates import COUNTDOWN, DATE
from decision_council.audit.findings import Finding
from decision_council.audit.known import Known
from decision_council.audit.prose import Checks, Sentence, Working, brief
from decision_council.audit.rounding import hedge, show
from decision_council.audit.units import HUNDREDTHS, Quantity
from decision_council.protocol.figures import Figure

# With more operands than this, nearly any number is one step from some pair of them.
MAX_OPERANDS = 16

_VERBS = """add aim allocate allow announce ask begin book borrow budget build buy call cancel cap charge
    check choose collect commit contact convert counter cut decide defer delay do draft drop
    email extend find fix freeze get give go grandfather hire hold host increase install
    interview invest invite keep launch lease leave limit list lock look lower make measure
    meet migrate monitor move negotiate offer open order park pause pay phase pick pilot plan
    price propose push put raise read reassess reconsider recruit reduce release rent renew
    replace require reserve retain return revert review revisit roll run schedule sell send set
    ship shorten sign spend split start stay stop survey switch take talk target tell test
    track trial trim try use wait walk watch write"""
_PROPOSES = re.compile(
    rf"(?:^\W*|[,)] |\b(?:and|then|or|first|now|instead|not|don't|never) )(?:{'|'.join(_VERBS.split())})\b"
    r"|\b(?:should|must|if|unless|until|once|recommend|suggest|propose|target|goal|threshold"
    r"|assum\w+|suppose|say)\b"
)
_NEW_CLAUSE = re.compile(
    r"[;:—] ?|\b(?:because|since|which|where|while|whereas|given|but|so|as the|as it|as you)\b ?"
)
_PREDICTS = re.compile(
    r"\b(?:earn|sav(?:e|ing)|expect|gain|yield|bring|generat|net|worth|los[et]|cost|adds|you"
    r" will|you'll|you would)\w*"
    r"(?: \S+){0,3} ?$"
)
_WINDOW = re.compile(r"\b(?:within|next|first|last|every|top|day|week|month|year|than|in|for|after) $")
# A figure credited to the outside world needs a source, even if the user's figures happen to make it.
_CITES = re.compile(r"\b(?:research|stud(?:y|ies)|industry|benchmarks?|typically|market rate|comparable)\b")
_CLAIMS_A_TIME = re.compile(r"\b(?:your|their|(?:back|itself|themselves|even) (?:in|within|after)) $")
_TIME = re.compile(r"(?:[-–]\d+)?[ -](?:minute|hour|day|week|month|quarter|year)")


class Amount(NamedTuple):
    kind: Literal["money", "share", "count"]
    value: float


def amount(figure: Figure) -> Amount:
    if figure.percent:
        return Amount("share", figure.value / 100)
    return Amount("money" if figure.currency else "share" if figure.value < 1 else "count", figure.value)


def checks(
    sentences: list[Sentence], known: Known, computed: list[Quantity], worked: list[Working]
) -> Checks:
    """`computed` holds what the declared calculations take and give; `worked` has had a check of its own."""
    settled = [working.figure for working in worked]
    # "Three months" is mostly a turn of phrase, but not when the chair worked out a time and gives no other.
    times = [q for q in computed if q.result and q.measure and q.measure.dimension == "time"]
    unsaid = bool(times) and not any(_states(s, f, times) for s in sentences for f in s.figures)
    stated: list[Amount] = []
    open_: list[tuple[Sentence, Figure]] = []
    for sentence in sentences:
        for figure in _amounts(sentence, unsaid):
            if (
                any(figure is other for other in settled)
                or _states(sentence, figure, computed)
                or known.has_figure(figure, hedge(sentence.text, figure))
            ):
                stated.append(amount(figure))
                yield None
            elif slip := _other_unit(sentence, figure, computed):
                yield slip
            elif proposed(sentence, figure):
                stated.append(amount(figure))
            else:
                open_.append((sentence, figure))
    given = list(dict.fromkeys(amount(f) for f in known.figures if not _year(f) and f.value != 1))
    given = given if len(given) <= MAX_OPERANDS else []
    declares = any(quantity.result for quantity in computed)
    reported = set()
    # Twice, because a figure may rest on one that a later sentence derives.
    for last in (False, True):
        for sentence, figure in list(open_):
            near = [amount(f) for f in sentence.figures if f != figure]
            spelled = [amount(f) for f in sentence.figures if f.spelled and f.value > 1 and f != figure][:3]
            said = list(dict.fromkeys(stated))[-MAX_OPERANDS:]
            # A chair that declares its sums leaves out only those it can do within a sentence.
            operands = spelled + ([a for a in said if a in near] if declares else said + given)
            if any(sentence.says(figure, value) for value in _one_step(sentence, figure, operands)):
                stated.append(amount(figure))
                open_.remove((sentence, figure))
                yield None
            elif last and figure.value not in reported:
                reported.add(figure.value)
                yield _untraced(sentence, figure)


def _states(sentence: Sentence, figure: Figure, computed: list[Quantity]) -> bool:
    values = (quantity.written_as(sentence, figure) for quantity in computed)
    return any(value is not None and sentence.says(figure, value) for value in values)


def _other_unit(sentence: Sentence, figure: Figure, computed: list[Quantity]) -> Finding | None:
    """A result carried into the prose with its digits kept and its period, unit or currency changed."""
    for quantity in computed:
        if quantity.result and sentence.says(figure, quantity.value) and not proposed(sentence, figure):
            message = (
                f"The verdict says “{_context(sentence, figure)}”, "
                f"but its own calculation gives {show(quantity.value, brief(quantity.unit, 40))}."
            )
            # A short number may match by chance, and a chair may have converted a currency.
            sure = len(f"{figure.value:.0f}".rstrip("0")) > 2 and figure.currency in quantity.unit
            return Finding(kind="unit", message=message, failed=sure, deciding=True)
    return None


def _context(sentence: Sentence, figure: Figure) -> str:
    words = sentence.text[: figure.start].split(" ")[-4:], sentence.text[figure.end :].split(" ")[:4]
    return brief(" ".join(words[0]) + figure.text + " ".join(words[1])).rstrip(".,;:")


def _untraced(sentence: Sentence, figure: Figure) -> Finding:
    message = (
        f"The figure {figure.text} (“{_context(sentence, figure)}”) is not in what you gave, a source, "
        "a calculation or a stated assumption."
    )
    return Finding(kind="figure", message=message, failed=False, deciding=True)


def _year(figure: Figure) -> bool:
    return bool(re.fullmatch(r"(?:19|20)\d\d", figure.text))


def _amounts(sentence: Sentence, small_times: bool) -> Iterator[Figure]:
    """The figures that measure something: no dates, names, turns of phrase or counts of advisors."""
    spans = [match.span() for match in DATE.finditer(sentence.text)] + counts_seats(sentence.text)
    spans += (
        [match.span() for match in COUNTDOWN.finditer(sentence.text)] if DATE.search(sentence.text) else []
    )
    spans += [m.span() for m in re.finditer(r"\b\d\d/\d\d\b|\b40\d\(?[kb]\b|https?://\S+", sentence.text)]
    for figure in sentence.figures:
        bare = not (figure.currency or figure.percent)
        named = re.search(
            r"(?<=\S )[A-Z]\w+ $|[A-Za-z]-$|\b(?:aged?|turns?|will be|call|dial) $",
            sentence.text[: figure.start][-30:],
        )
        small = figure.value <= 12 and (figure.spelled or figure.value in (0, 1))
        small = small and not (small_times and _TIME.match(sentence.after(figure)))
        small = small or (
            figure.value in CONSTANTS and sentence.before(figure).rstrip().endswith(tuple("×*÷/"))
        )
        if figure.label or _year(figure) or (bare and (small or (named and figure.text.isdigit()))):
            continue
        if figure.value and not any(start <= figure.start < end for start, end in spans):
            yield figure


def proposed(sentence: Sentence, figure: Figure) -> bool:
    """A round figure in an instruction or a condition is the chair's to choose, and has no source to find."""
    digits = f"{figure.value:.2f}".replace(".", "").strip("0")
    if len(digits) > 2 and not (len(digits) <= 4 and digits.endswith(("9", "5"))):
        return False
    clause = _NEW_CLAUSE.split(sentence.text[: figure.start].lower())[-1]
    after = sentence.after(figure)
    if not (figure.currency or figure.percent):
        # "Your 12-week pilot" and "pays back in 3 months" are claims, though they look like schedules.
        schedule = _TIME.match(after) and (after[0] == "-" or _WINDOW.search(clause))
        schedule = None if _CLAIMS_A_TIME.search(clause) else schedule
        if schedule or re.search(r"\b(?:first|top|next) $", clause):
            return True
    if figure.percent and figure.value == 100:
        return True
    condition = re.search(r"\b(?:if|unless|until)\b[^,]*$", clause)
    return bool(condition or (_PROPOSES.search(clause) and not _PREDICTS.search(clause)))


def _one_step(sentence: Sentence, figure: Figure, operands: list[Amount]) -> Iterator[float]:
    """Every value of the figure's kind that one operation makes of the operands."""
    if _CITES.search(sentence.text[: figure.start].lower()):
        return
    after = sentence.after(figure)
    kind = "money" if after.startswith(" cent") else amount(figure).kind
    scale = 100 if HUNDREDTHS.match(after) else 1
    periods = (12, 52, 1 / 12) if re.search("year|yr|annual|month|/mo|arr|mrr", after[:25]) else ()
    for a in operands:
        if a.kind == kind == "share":
            yield 1 - a.value
        elif a.kind == kind:
            yield from (a.value * period for period in periods)
    for a, b in product(operands, repeat=2):
        if a != b and a.value and b.value:
            yield from (value * scale for made, value in _combine(a, b) if made == kind or scale != 1)


def _combine(a: Amount, b: Amount) -> Iterator[tuple[str, float]]:
    x, y = a.value, b.value
    if a.kind == b.kind:
        yield from ((a.kind, x + y), (a.kind, x - y), ("count", x / y))
        yield from (("share", x / y), ("share", x / y - 1))
    if b.kind == "share":
        yield from ((a.kind, x * y), (a.kind, x * (1 - y)), (a.kind, x * (1 + y)))
    elif b.kind == "count" and a.kind != "share":
        yield from ((a.kind, x * y), (a.kind, x / y))
