"""Dates that do not exist, fall on another weekday, are counted wrongly, or have passed."""

import re
from datetime import date
from typing import NamedTuple

from decision_council.audit.case import Case
from decision_council.audit.findings import Finding
from decision_council.audit.prose import Checks, Sentence, brief

# Spelled out, because the calendar module follows the machine's locale.
_MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August", "September"]
_MONTHS += ["October", "November", "December"]
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTH = rf"(?:{'|'.join(_MONTHS)}|(?:{'|'.join(month[:3] for month in _MONTHS)}|Sept)\.?)(?![a-z])"
_DAY = r"\d\d?(?:st|nd|rd|th)?(?![\d%a-z]|[.,]\d)"
DATE = re.compile(
    rf"\b(?:(?P<weekday>{'|'.join(_WEEKDAYS)}),? (?:the |\()?)?(?<![$€£.,])(?:"
    rf"(?P<iso>\d{{4}}-\d\d-\d\d)(?!\d)"
    rf"|(?P<named>{_MONTH} {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? (?P<year>(?:19|20)\d\d)\b)?)"
    rf"(?: \((?:a )?(?P<weekday_after>{'|'.join(_WEEKDAYS)})\))?"
)
_SPAN = r"[ -](?P<unit>day|week|month|year)s?"
_FROM = re.compile(rf"{_SPAN} (?P<way>from|after|before) (?P<today>today|now)?")
_ARRIVES = re.compile(r",? ?\(?(?:is |on |by |until |which is |that is |i\.e\.,? |= |[—–:] ?)?")
COUNTDOWN = re.compile(rf"(?:(?<=have )|(?=\w+ \w+ away))\w+{_SPAN} (?:away|(?:left )?until)\b")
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
        month = next(n for n, name in enumerate(_MONTHS, 1) if name[:3] in match["named"])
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


def checks(case: Case, sentences: list[Sentence]) -> Checks:
    for sentence in sentences:
        dates = written(sentence.text, case.today)
        problems = [*map(_calendar, dates), *_counted(sentence, dates, case.today)]
        problems += _countdowns(sentence, dates, case.today)
        yield from (_finding(problem, sentence.deciding) for problem in problems)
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
    actual = [_WEEKDAYS[day.weekday()] for day in when.days]
    if weekday and weekday not in actual:
        return f"The verdict says {when.match[0]}, but {when.days[0]} is a {actual[0]}."
    return None


def _countdowns(sentence: Sentence, dates: list[Written], today: date) -> list[str | None]:
    """You have 18 days until 29 January; 14 June is five months away."""
    problems = []
    for figure in sentence.figures if len(dates) == 1 and dates[0].days else ():
        if span := COUNTDOWN.match(sentence.text, figure.start):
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
            d for d in dates if re.fullmatch(r",? \(?(?:is |which is )?", text[d.match.end() : figure.start])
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
