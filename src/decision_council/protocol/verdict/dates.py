"""Dates that do not exist or fall on another weekday, and tripwires that have passed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from decision_council.protocol.language import Language
from decision_council.protocol.replies import Tripwire
from decision_council.protocol.verdict.case import Case, short
from decision_council.protocol.verdict.findings import Finding

_ISO = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)"
_HAN = r"(?:(?P<year>\d{4})\s?年\s?)?(?P<month>\d\d?)\s?月\s?(?P<day>\d\d?)\s?日"
_DAY = r"(?<![\d.,$€£])(?P<day>\d\d?)(?:st|nd|rd|th|er|\.(?= ))?(?![\d%]|[.,]\d)"
_YEAR = r"(?:,? (?:de )?(?P<year>20\d\d)\b)?"


def _months(language: Language) -> list[str]:
    return [language.locale.months["format"]["wide"][number] for number in range(1, 13)]


def _weekdays(language: Language) -> list[str]:
    return [language.locale.days["format"]["wide"][number] for number in range(7)]


def _patterns(language: Language) -> list[re.Pattern[str]]:
    month = rf"\b(?P<month>{'|'.join(_months(language))})\b"
    forms = [_ISO, _HAN, rf"{_DAY} (?:of |de )?{month}{_YEAR}"]
    if language.tag.startswith("en"):
        forms.append(rf"{month} {_DAY}{_YEAR}")
    weekday = rf"(?:(?P<weekday>(?i:{'|'.join(_weekdays(language))})),? (?:the |de[nmr] )?)?"
    return [re.compile(weekday + form) for form in forms]


def _meanings(found: re.Match[str], today: date, language: Language) -> list[date]:
    """With no year it may be last year's, this year's or next year's. The nearest comes first."""
    month = int(found["month"]) if found["month"].isdecimal() else _months(language).index(found["month"]) + 1
    days = []
    for year in [int(found["year"])] if found["year"] else range(today.year - 1, today.year + 2):
        with suppress(ValueError):
            days.append(date(year, month, int(found["day"])))
    return sorted(days, key=lambda day: abs(day - today))


def _fault(found: re.Match[str], today: date, language: Language) -> str | None:
    if not (days := _meanings(found, today, language)):
        return language.say("The verdict names {date}, but there is no such date.", date=found[0])
    # The nearest such day, or the next one to come.
    meant = [days[0], *[day for day in days if day >= today][:1]]
    weekdays = [_weekdays(language)[day.weekday()] for day in meant]
    if found["weekday"] and found["weekday"].casefold() not in map(str.casefold, weekdays):
        return language.say(
            "The verdict says {date}, but that day is a {weekday}.", date=found[0], weekday=weekdays[0]
        )
    return None


def _tripwire_fault(wire: Tripwire, today: date, language: Language) -> str | None:
    try:
        day = date.fromisoformat(wire.date.strip())
    except ValueError:
        return language.say("The tripwire “{signal}” has no calendar date.", signal=short(wire.signal, 60))
    if day < today:
        return language.say("The tripwire “{signal}” is dated in the past.", signal=short(wire.signal, 60))
    return None


def _finding(message: str | None, deciding: bool) -> Finding | None:
    return Finding(kind="date", message=message, failed=True, deciding=deciding) if message else None


def checks(case: Case) -> Iterator[Finding | None]:
    for text, deciding in case.passages():
        for pattern in _patterns(case.language) if re.search(r"\d", text) else []:
            for found in pattern.finditer(text):
                # The advice may be pointing out a slip in the user's own draft.
                if not any(found[0] in each for each in case.evidence.given):
                    yield _finding(_fault(found, case.today, case.language), deciding)
    for wire in case.advice.tripwires:
        yield _finding(_tripwire_fault(wire, case.today, case.language), deciding=False)
