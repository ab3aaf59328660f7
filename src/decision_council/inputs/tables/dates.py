"""Dates and times as people write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

MOMENT = re.compile(
    r"(?P<day>\d{1,4}(?P<mark>[-/.])\w{1,3}(?P=mark)\d{1,4}|\d\d? \w{3,9},? \d{4}|\w{3,9} \d\d?,? \d{4}"
    r"|\d{4}年\d\d?月\d\d?日)"
    r"(?:(?:T|,? )(?P<hour>\d\d?)(?P<rest>:\d\d[\d:.]*) ?(?P<half>[AaPp][Mm])? ?(?P<zone>Z|UTC|[-+][\d:]{2,5})?)?"
)
FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y", "%B %d %Y", "%Y年%m月%d日"),
)


class Unclear(Exception):
    """The cells are dates that can be read in more than one way."""


def read(cells: Sequence[str]) -> tuple[dict[str, str], str]:
    """Each cell that is a date, in ISO form, and the time zone of them all."""
    days = list(dict.fromkeys(match["day"] for match in map(MOMENT.fullmatch, cells) if match))
    known = _days(days)
    found, zones = {}, set()
    for match in map(MOMENT.fullmatch, cells):
        if not match or match["day"] not in known:
            continue
        day, _, hour, rest, half, zone = match.groups()
        if hour is None:
            found[match.string] = known[day]
            continue
        if half:
            hour = str(int(hour) % 12 + (12 if half.upper() == "PM" else 0))
        moment = f"{known[day]} {hour:0>2}{rest}{(zone or '').replace('UTC', 'Z')}"
        try:
            zones.add(datetime.fromisoformat(moment).tzinfo)
        except ValueError:
            continue
        found[match.string] = moment
    if zones <= {None}:
        return found, ""
    if None in zones:
        raise Unclear("only some of its times have a time zone")
    zone = zones.pop() if len(zones) == 1 else UTC
    for cell, moment in found.items():
        if " " in moment:
            found[cell] = str(datetime.fromisoformat(moment).astimezone(zone).replace(tzinfo=None))
    return found, str(zone)


def _days(days: list[str]) -> dict[str, str]:
    sample = days[:: len(days) // 20 + 1]
    readings = sorted((_parse(days, form) for form in FORMATS if _parse(sample, form)), key=len, reverse=True)
    best = readings[0] if readings else {}
    short = next((day for day in days if re.fullmatch(r"\d\d?([-/])\w+\1\d\d|\d\d\.\d\d\.\d\d", day)), None)
    if short:
        raise Unclear(f'"{short}" has a two-digit year')
    for rival in readings[1:]:
        if best.keys() > rival.keys():
            continue
        if day := next((day for day in best if rival.get(day, best[day]) != best[day]), None):
            raise Unclear(f'"{day}" could be {best[day]} or {rival[day]}')
    # Spellings that cannot be taken for each other may be mixed, but day-first and month-first may not.
    for form in FORMATS:
        if form.startswith("%Y") or "%m" not in form:
            best |= _parse([day for day in days if day not in best][:10_000], form)
    return best


def _parse(days: list[str], form: str) -> dict[str, str]:
    dates = {}
    for day in days:
        with suppress(ValueError):
            dates[day] = datetime.strptime(day.replace(",", ""), form).date().isoformat()
    return dates
