"""A number with all that makes it a figure: its kind, unit and period, and what it is a figure of."""

import re
from typing import NamedTuple

from decision_council.protocol.figures import Figure, read
from decision_council.protocol.verdict.grammar import NUMBER, phrase, stems
from decision_council.protocol.verdict.prose import Sentence, brief
from decision_council.protocol.verdict.rounding import show
from decision_council.protocol.verdict.units import PERIOD, a_year, unit_of

ONCE = (0.0,)
_HUNDREDTHS = re.compile(
    r"(?P<money>[cp]|[ -](?:cents?|pence))\b|[ -](?:(?:percentage[ -])?points?|pp|pts)\b"
)
_OVER = re.compile(
    rf"(?: in total)? (?:over|across) (?:the |all )?(?:whole |full )?(\d\d?|{NUMBER}) (year|month)s\b"
)
_CALLED = re.compile(
    r"((?:[a-z-]+ ){0,2}[a-z-]+)(?: (?:is|are|was|of|at|in|(?:take|cost|pay|cover|offer)s?)|:)"
    r"(?: about| only| just)? [a-z]?$"
)


class Quantity(NamedTuple):
    value: float
    kind: str = ""
    """Money, share, count, or a dimension such as time. Empty when its words do not say."""
    currency: str = ""
    size: float = 1
    """Of its unit, within its kind."""
    per: tuple[float, ...] = ()
    """How many of its period make a year."""
    name: frozenset[str] = frozenset()
    """What it counts or is called."""
    topic: frozenset[str] = frozenset()
    text: str = ""

    def like(self, other: "Quantity") -> bool:
        if self.kind == other.kind:
            return self.currency == other.currency or not (self.currency and other.currency)
        vague, sure = sorted((self, other), key=lambda q: (bool(q.kind), q.kind != "count"))
        if sure.kind == "share":
            return not vague.kind and abs(vague.value) < 5
        # "500k savings" and "40 pounds" only look like counts.
        return not vague.kind or (vague.kind == "count" and bool(vague.name & sure.name))

    def written_as(self, other: "Quantity") -> list[float]:
        """What it comes to in the other's unit and period. Nothing, if they measure different things."""
        if not self.like(other) or (self.per and other.per and (self.per == ONCE) != (other.per == ONCE)):
            return []
        value = self.value * (self.size / other.size if self.kind == other.kind else 1)
        return [value * mine / theirs for mine in self.per for theirs in other.per if theirs] or [value]


def written(sentence: Sentence, figure: Figure) -> Quantity:
    before, after = sentence.before(figure), sentence.after(figure)
    value = figure.value / (100 if figure.percent else 1)
    quantity = _described(value, figure.currency, figure.percent, after)
    called = _CALLED.search(before)
    label = " ".join(phrase(" ".join(reversed(called[1].split())))) if called else ""
    if (
        called
        and not quantity.per
        and (period := re.search(r"\b(?:weekly|monthly|yearly|annual) ", called[1]))
    ):
        quantity = quantity._replace(per=a_year(period[0]))
    text = figure.text + " ".join(re.split(r"[,;:.](?: |$)", sentence.text[figure.end :])[0].split(" ")[:4])
    return quantity._replace(name=quantity.name | stems(label), topic=sentence.topic, text=brief(text))


def declared(value: float, unit: str | None, name: str, topic: str = "") -> Quantity:
    unit = brief(unit or "", 40)
    sign = re.match(r"(?:[A-Z]{0,2}([$€£¥₹])|([A-Za-z]+))([kM]\b)?", unit)
    money = read(f"{sign[1]}1{sign[3] or ''}" if sign[1] else f"1 {sign[2]}")[0] if sign else None
    percent = unit.lower().startswith(("%", "percent", "per cent"))
    currency, scale = (money.currency, money.value) if money else ("", 1)
    after = re.sub(r"^(?:[a-z]{0,2}[$€£¥₹]|%) *", "", unit.lower())
    quantity = _described(value * scale, currency, percent, f" {after}")
    return quantity._replace(
        name=stems(name[:100]), topic=stems(f"{name[:100]} {unit} {topic[:500]}"), text=show(value, unit)
    )


def _described(value: float, currency: str, percent: bool, after: str) -> Quantity:
    """From the words that follow the number."""
    kind, size, rest = "money" if currency else "share" if percent else "", 1.0, after
    if not kind and (found := _HUNDREDTHS.match(after)):
        kind, size, rest = "share", 0.01, after[found.end() :]
        # 58 cents on the dollar is a share.
        kind = (
            "money"
            if found["money"] and not re.search(r"(?:the|each|every) (?:dollar|euro|pound)", rest)
            else kind
        )
    elif not kind and (unit := unit_of(after)):
        (kind, size), rest = unit[0], after[unit[1] :]
    words = phrase(re.sub(r"^ (?:of|to) (?!the|your)", "", rest) if kind != "share" else rest)[:3]
    if not kind and any(
        re.fullmatch(r"(?!times|pounds)[a-z]+[^su]s|people|staff", word) for word in words[:2]
    ):
        kind = "count"
    return Quantity(value, kind, currency, size, _per(rest, kind), stems(" ".join(words)))


def _per(after: str, kind: str) -> tuple[float, ...]:
    if re.match(r"(?: [a-z]+s)?(?: an| per| ?/) ?(?:hour|hr)\b", after):
        return (2080, 8760)
    if kind == "money" and re.match(r" (?:once(?! \w)|one-(?:off|time))\b", after):
        return ONCE
    if kind == "money" and (over := _OVER.match(after)):
        return (a_year(over[2])[0] / (read(over[1])[0].value or 1),)
    if kind == "money" and (past := re.match(r" last (year|month)\b", after)):
        return a_year(past[1])
    period = PERIOD.match(after)
    # Not "$500 within a month", "5% a year ago" or "600 annual plans".
    if not period or re.search(r" (?:within|after|for|in|over|than|and|or|on) (?:a|each|every) ", period[0]):
        return ()
    stray = re.match(" (?:ago|later|earlier)", after[period.end() :]) or (period[2] and kind in ("", "count"))
    return () if stray else a_year(period[1] or period[2])
