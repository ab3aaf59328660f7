"""Dates that do not exist, fall on another weekday, are miscounted, are not the user's, or have passed."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from decision_council.protocol.figures import Figure
from decision_council.protocol.verdict import grammar
from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.findings import Finding
from decision_council.protocol.verdict.prose import DATE, MONTHS, WEEKDAYS, Checks, Sentence, brief
from decision_council.protocol.verdict.quantity import Quantity

MAX_DATES = 40

_SPAN = r"[ -](?P<unit>day|week|month|year)s?"
_FROM = re.compile(
    rf"{_SPAN} (?:[a-z]+ (?=start|begin))?(?P<way>from|after|before|(?:start|beginn)ing(?: on)?) "
    r"(?P<today>today|now)?"
)
_ARRIVES = re.compile(
    r",? ?\(?(?:is |on |by |until |which is |that is |i\.e\.,? |= |[—–:] ?"
    r"|(?:will |would )?(?:be )?(?:end|finish|run|take|bring|land)\w*(?: you| us| out)? (?:on|by|to|until) )?"
)
_COUNTDOWN = re.compile(rf"\b\w+{_SPAN} (?:away|(?:left )?until|from|after|before)\b")
_SEASON = re.compile(
    rf"\b(?:(?:begin|start|end|expire|close|open|renew)s?|due) in ({'|'.join(MONTHS)}|20\d\d)\b(?! \d)"
)
_DEADLINE = re.compile(r"\b(?:deadline|expir|clos(?:e|ing)|laps|valid|(?:ends?|due|until|by|before)\b)")
_DAYS = {"day": (1, 1), "week": (7, 4), "month": (30.44, 7), "year": (365.25, 31)}  # length, and leeway


class Written(NamedTuple):
    match: re.Match[str]
    days: list[date]
    """What it may mean, the likeliest first. Empty when there is no such day."""


def written(text: str, today: date) -> list[Written]:
    return [Written(match, _days(match, today)) for match in DATE.finditer(text)]


def _days(match: re.Match[str], today: date) -> list[date]:
    if match["iso"]:
        year, month, day = map(int, match["iso"].split("-"))
    else:
        month = next(n for n, name in enumerate(MONTHS, 1) if name[:3] in match["named"])
        year, day = int(match["year"] or 0), int(re.sub(r"\D", "", match["named"]))
    days = []
    for candidate in [year] if year else range(today.year - 1, today.year + 2):
        try:
            days.append(date(candidate, month, day))
        except ValueError:
            continue
    # With no year it is the next such day, or one just gone.
    days.sort(key=lambda when: (when < today, abs(when - today)))
    return days[:1] + [when for when in days[1:] if 0 < (today - when).days < 120]


def counts_days(text: str) -> list[tuple[int, int]]:
    """Where the text says how far off one of its dates is."""
    return [match.span() for match in _COUNTDOWN.finditer(text)] if DATE.search(text) else []


def spans(sentences: list[Sentence], today: date) -> list[Quantity]:
    """How long it is until each date, which a verdict may say without a calculation."""
    days = {when.days[0] for sentence in sentences for when in written(sentence.text, today) if when.days}
    return [Quantity(abs((day - today).days), "time") for day in sorted(days)[:MAX_DATES]]


def checks(case: Case, sentences: list[Sentence], given: list[Sentence]) -> Checks:
    dated = [sentence for sentence in given if DATE.search(sentence.text) or _SEASON.search(sentence.text)]
    stated = {day for sentence in dated for when in written(sentence.text, case.today) for day in when.days}
    topic = {word for sentence in given for word in sentence.topic}
    lengths = {(figure.value, unit) for sentence in given for figure, unit in _lengths(sentence)}
    for sentence in sentences:
        dates = written(sentence.text, case.today)
        problems = [*map(_calendar, dates), *_counted(sentence, dates, case.today)]
        problems += _countdowns(sentence, dates, case.today)
        yield from (_finding(problem, sentence.deciding) for problem in problems)
        reckoned = dict(_reckoned(sentence, dates, stated, lengths, case.today))
        yield from reckoned.values()
        strange = [when.match.span() for when in dates if stated.isdisjoint(when.days)]
        strange = [span for span in strange if span not in reckoned]
        strange += [
            m.span(1) for m in _SEASON.finditer(sentence.text) if all(m[1] not in s.text for s in dated)
        ]
        yield from (_as_given(sentence, span, dated, topic) for span in strange if dated)
    for tripwire in case.verdict.tripwires:
        for when in written(tripwire.date[:100], case.today)[-1:]:
            problem = _calendar(when)
            if not problem and when.days[0] < case.today:
                signal = brief(tripwire.signal, 60)
                problem = f"The tripwire “{signal}” is dated {when.match[0]}, but it is already {case.today}."
            yield _finding(problem, deciding=False)


def _finding(problem: str | None, deciding: bool) -> Finding | None:
    return Finding(kind="date", message=problem, failed=True, deciding=deciding) if problem else None


def _calendar(when: Written) -> str | None:
    if not when.days:
        return f"The verdict names {when.match[0]}, but there is no such date."
    weekday = when.match["weekday"] or when.match["weekday_after"]
    actual = [WEEKDAYS[day.weekday()] for day in when.days]
    if weekday and weekday not in actual:
        return f"The verdict says {when.match[0]}, but {when.days[0]} is a {actual[0]}."
    return None


def _as_given(
    sentence: Sentence, span: tuple[int, int], dated: list[Sentence], topic: set[str]
) -> Finding | None:
    """A date that the user did not give, told as a fact about something that the user dated."""
    before, after = sentence.text[: span[0]].lower(), sentence.text[span[1] :].lower()
    before = re.sub(r"(?<!have) (?:until|in) $", " on ", before).replace("have until ", "have a deadline of ")
    # "Prepare for the audit on 14 June" reports the audit's date; "Send the offer on 14 June" does not.
    event = re.search(
        r"\b(?:for|before|of|after|until|with) (?:the|your|their) ([\w'’ -]{1,30}) on $", before
    )
    told = event or grammar.definite(before) or grammar.asserts(before)
    # A date that its sentence counts out, or that "would" follow, is worked out and not reported.
    if not told or re.search(rf"{_SPAN} (?:from|after|before|later)|\b(?:would|could)\b", before):
        return None
    subject = event[1] if event else grammar.clause(before, after if grammar.definite(before) else "")
    words = grammar.stems(subject)
    for source in dated:
        # "The pilot ends on" is the chair's own date, unless the user spoke of a pilot.
        shared = words & source.topic and words & topic - {"end", "start", "run", "clos"}
        if shared or (
            re.search(r"deadline|expir|laps|^your \w+ (?:runs|ends)", subject)
            and _DEADLINE.search(source.text)
        ):
            message = f"The verdict gives {sentence.text[slice(*span)]}, but what it was told is “{brief(source.text)}”"
            return Finding(kind="date", message=message, failed=False, deciding=sentence.deciding)
    return None


def _lengths(sentence: Sentence) -> list[tuple[Figure, str]]:
    spans = ((figure, re.match(_SPAN, sentence.after(figure))) for figure in sentence.figures)
    return [(figure, span["unit"]) for figure, span in spans if span and figure.value < 1000]


def _reckoned(
    sentence: Sentence, dates: list[Written], stated: set[date], given: set[tuple[float, str]], today: date
) -> Iterator[tuple[tuple[int, int], Finding | None]]:
    """A new date in a sentence that holds a length of time which the user gave, and so is reckoned from it."""
    lengths = [(figure, unit) for figure, unit in _lengths(sentence) if (figure.value, unit) in given]
    named = [min(when.days) for when in dates if stated.intersection(when.days)]
    named += [today] * bool(re.search(r"\btoday\b", sentence.text))
    for when in dates if len(lengths) == 1 else ():
        if not when.days or when.days[0] in stated:
            continue
        (figure, unit), day = lengths[0], when.days[0]
        length, leeway = round(figure.value * _DAYS[unit][0]), _DAYS[unit][1]
        gaps = {base: (day - base).days for base in named or sorted(stated)[:MAX_DATES]}
        others = [(day - other.days[0]).days for other in dates if other.days]
        if any(abs(abs(gap) - length) <= leeway for gap in (*gaps.values(), *others)):
            yield when.match.span(), None
        elif len(gaps) == 1 and figure.start < when.match.start():
            ((base, gap),), before = gaps.items(), sentence.text[: when.match.start()].lower()
            # Early notice and a late finish are only caution.
            if gap < 0:
                wrong = -gap < length and "notice" in before
            else:
                ends = re.search(r"(?:until|to) $" if gap > length else r"(?:until|to|by|on) $", before)
                wrong = bool(ends) and not grammar.proposes(before, "")
            if wrong:
                way, due = (
                    ("before", base - timedelta(length)) if gap < 0 else ("from", base + timedelta(length))
                )
                message = (
                    f"The verdict gives {when.match[0]}, but {figure.text} {unit}s {way} {base} is {due}."
                )
                yield (
                    when.match.span(),
                    Finding(kind="date", message=message, failed=False, deciding=sentence.deciding),
                )


def _countdowns(sentence: Sentence, dates: list[Written], today: date) -> list[str | None]:
    """You have 18 days until 29 January; 14 June is five months away."""
    problems = []
    for figure in sentence.figures if len(dates) == 1 and dates[0].days else ():
        span = _COUNTDOWN.match(sentence.text, figure.start)
        # "Run it for 6 weeks until 1 May" need not start today.
        told = "until" if re.search(r"(?:have|are|leaves) (?:\w+ )?$", sentence.before(figure)) else "away"
        if span and span[0].endswith((told, "away")):
            left = (dates[0].days[0] - today).days / _DAYS[span["unit"]][0]
            actual = f"{dates[0].match[0]} is {left:.0f} {span['unit']}s from {today}"
            right = abs(left - figure.value) <= max(1, left * 0.1)
            problems.append(None if right else f"The verdict says “{span[0]}”, but {actual}.")
    return problems


def _counted(sentence: Sentence, dates: list[Written], today: date) -> list[str | None]:
    """90 days from 11 January is 11 April."""
    text, problems = sentence.text, []
    for figure in sentence.figures if dates else ():
        span = _FROM.match(text, figure.end)
        base = next((d for d in dates if span and d.match.start() == span.end() and d.days), None)
        if not span or not (base or span["today"]):
            continue
        end = base.match.end() if base else span.end()
        after = [
            d for d in dates if d.match.start() >= end and _ARRIVES.fullmatch(text, end, d.match.start())
        ]
        ahead = [
            d
            for d in dates
            if re.fullmatch(r",? \(?(?:is |which is )?(?:only |just )?", text[d.match.end() : figure.start])
        ]
        length, leeway = _DAYS[span["unit"]]
        start = base.days[0] if base else today
        due = start.toordinal() + round(figure.value * length) * (-1 if span["way"] == "before" else 1)
        for target in (after + ahead)[:1]:
            if target.days and 1 <= due <= date.max.toordinal():
                right = any(abs(day.toordinal() - due) <= leeway for day in target.days)
                count, actual = text[figure.start : end], date.fromordinal(due)
                wrong = f"The verdict gives {target.match[0]} for {count}, but that is {actual}."
                problems.append(None if right else wrong)
    return problems
