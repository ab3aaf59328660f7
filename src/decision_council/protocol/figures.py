"""Reads figures from prose, however they are spelled: $29, 1.2M, 15%, 1.200,50, 10-15%, forty-two."""

import re
from typing import NamedTuple

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: n for n, word in enumerate(_SMALL.split())}
WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALE_WORDS = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "grand": 1e3, "lakh": 1e5, "million": 1e6}
_SCALE_WORDS |= {"crore": 1e7, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
_SCALE_WORDS |= dict.fromkeys(("tausend", "tsd", "mille", "mil"), 1e3)
_SCALE_WORDS |= dict.fromkeys(
    ("millionen", "millions", "millones", "millón", "milhões", "milhão", "mio"), 1e6
)
_SCALE_WORDS |= dict.fromkeys(("milliarden", "milliarde", "milliards", "milliard", "mrd", "md"), 1e9)
_SCALE_WORDS |= dict.fromkeys(("mil millones", "mil milhões", "bilhões", "bilhão"), 1e9)
_HAN = {
    "千万": 1e7,
    "千萬": 1e7,
    "百万": 1e6,
    "百萬": 1e6,
    "千": 1e3,
    "万": 1e4,
    "萬": 1e4,
    "亿": 1e8,
    "億": 1e8,
}
_SCALES = _SCALE_WORDS | _HAN | {"k": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "b": 1e9}
_PERCENT = (
    r"[%％]|(?:per\ ?cent(?:age\ points?)?|pct|pp|prozent\w*|por\ ci?ento|pour\ ?cent|puntos\ porcentuales"
    r"|points\ de\ pourcentage|pontos\ percentuais)\b|[个個]百分[点點]|パーセント|ポイント|割(?![引合り])"
)
_CURRENCIES = {"eur": "€", "euro": "€", "gbp": "£", "inr": "₹", "rupee": "₹", "jpy": "¥", "yen": "¥"}
_CURRENCIES |= dict.fromkeys(("usd", "dollar", "cad", "aud", "nzd", "sgd"), "$")
_CURRENCIES |= dict.fromkeys(("dólar", "dólare", "peso", "reai", "美元", "ドル"), "$")
_CURRENCIES |= dict.fromkeys(("円", "元", "日元", "￥", "cny"), "¥") | dict.fromkeys(("欧元", "ユーロ"), "€")
_CODES = "usd|eur|gbp|inr|jpy|cad|aud|nzd|sgd|chf|sek|nok|dkk|pln|czk|zar|ngn|brl|mxn|aed|cny"

_WORD = "|".join(sorted(WORDS, key=len, reverse=True))
_SCALE = "|".join(map(re.escape, sorted(_SCALE_WORDS, key=len, reverse=True)))
_BIG = "hundred|thousand|million|billion|dozen"
_FIGURE = re.compile(
    rf"""(?:(?P<sign>[$€£¥￥₹]|\b(?:{_CODES}))[ \xa0]?|(?<![a-z\d_])|(?<=\dx))
    (?:(?P<digits>[1-9]\d{{0,2}}(?P<group>[,.'’ \xa0\u202f])\d{{3}}(?:(?P=group)\d{{3}}){{0,5}}(?!\d)
                    (?:(?!(?P=group))[.,]\d{{1,6}})?
                 |[1-9]\d?(?:,\d\d){{1,3}},\d{{3}}
                 |\d{{1,18}}(?:\.\d{{1,18}}|,\d{{1,3}}(?![.,]?\d))?
                 |(?<!\.)\.\d{{1,18}})(?!\d)
       (?P<scale>(?:k|mm|mn|m|b)(?![a-z\d])|\ ?(?:{"|".join(_HAN)})|[ \xa0]?(?:{_SCALE})\b)?
      |(?P<words>(?:{_WORD}|(?:half\ )?a(?=\ (?:{_BIG})))\b
                 (?:[ -](?:{_WORD}|{_BIG})\b|(?<=red|and)\ and\ (?:{_WORD})\b){{0,8}}))
    (?:[ \xa0\u202f]?(?P<percent>{_PERCENT})
      |(?:(?<=[do])\.)?[ \xa0\u202f]?
       (?P<after>[€£$](?!\ ?\d)|[美日欧]?元|円|ドル|ユーロ
                |(?:{_CODES}|dollars?|dólar(?:es)?|euros?|rupees?|yen|pesos?|reais)\b))?""",
    re.IGNORECASE | re.VERBOSE,
)
RANGE = re.compile(r"[-–—]| ?– ?| (?:to|and|or) ")
_LIST_NUMBER = re.compile(r"(?:^|\n|[:;.?!,] |\b(?:or|and) )[ \t*#]*\(?$|\($")
_NAMED = re.compile(
    r"(?:#|\b(?:option|step|phase|stage|plan|tier|line|section|item|version|no\.) )$|\d[.:]$", re.IGNORECASE
)
_NOT_AN_AMOUNT = re.compile(r"(?:st|nd|rd|th)\b|:\d|\.\d|/7\b| ?[ap]m\b", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|24/7")
# Not the dash of a range or a compound. The sign may stand before a currency such as R$.
_MINUS = re.compile(r"(?:−|(?<![A-Za-z\d%€$.,)])[-–])(?:[A-Z]{1,2})?$")
_DURATION = re.compile(r"[ -](?:hour|day|week|month|year)", re.IGNORECASE)


class Figure(NamedTuple):
    text: str
    start: int
    end: int
    readings: tuple[float, ...]
    """Magnitudes, the likeliest first. 1.200 has two; 15% reads as 15."""
    negative: bool
    step: float
    """What its last written digit is worth: 100,000 for 1.2M."""
    percent: bool
    currency: str
    spelled: bool
    label: bool
    """It numbers or names something (a list item, an option, a time, part of a date) and measures nothing."""

    @property
    def value(self) -> float:
        return self.readings[0]

    @property
    def values(self) -> tuple[float, ...]:
        """Every number it may stand for, so both 15 and 0.15 for 15%."""
        return self.readings + tuple(v / 100 for v in self.readings if self.percent)


def read(text: str) -> list[Figure]:
    """The figures of a text, in order."""
    dated = {at for date in _NUMERIC_DATE.finditer(text) for at in range(*date.span())}
    figures: list[Figure] = []
    bare = 0.0
    for match in _FIGURE.finditer(text):
        readings, step = _digits(match["digits"]) if match["digits"] else _words(match["words"])
        scale = _SCALES.get((match["scale"] or "").strip().lower(), 1)
        if match["percent"] == "割":  # tenths
            scale = 10
        currency = (match["sign"] or match["after"] or "").lower().removesuffix("s")
        figure = Figure(
            match[0],
            *match.span(),
            readings=tuple(round(v * scale, 12) for v in readings),
            negative=bool(_MINUS.search(text, max(match.start() - 4, 0), match.start())),
            step=step * scale,
            percent=bool(match["percent"]),
            currency=_CURRENCIES.get(currency, currency.upper()),
            spelled=not match["digits"],
            label=match[0] == match["digits"] and (match.start() in dated or _is_label(match)),
        )
        if figures and _continues(figures[-1], figure):
            figure = _joined(figures.pop(), figure)
        elif 0 < bare < readings[0] and RANGE.fullmatch(text, figures[-1].end, figure.start):
            figures[-1] = _low_end(figures[-1], figure, scale)
        bare = 0 if scale != 1 or figure.percent else figure.value
        figures.append(figure)
    return figures


def held(text: str) -> set[float]:
    """Every number a text may be said to hold. Generous, since 120,350 in a table may be two cells."""
    cells = set(re.findall(r"(?<![\d.])\d{1,18}(?:\.\d{1,18})?", text))
    return {_key(v) for figure in read(text) for v in figure.values} | {_key(float(c)) for c in cells}


def lost(source: str, kept: str) -> list[str]:
    """The figures of `source`, as written, that `kept` does not hold in any spelling."""
    figures = read(kept)
    have = {_key(v) for figure in figures for v in figure.values}
    have |= {float(n) for figure in figures if " " in figure.text for n in re.findall(r"\d+", figure.text)}
    asked = [figure for figure in read(source) if _matters(figure, source)]
    spellings: dict[float, set[tuple[bool, str]]] = {}
    for figure in figures:
        spellings.setdefault(_key(figure.value), set()).add((figure.percent, figure.currency))
    negatives = {_key(value) for figure in figures if figure.negative for value in figure.values}
    bare = {_key(figure.value) for figure in asked if not figure.percent}

    def gone(figure: Figure) -> bool:
        if figure.negative and negatives.isdisjoint(map(_key, figure.values)):
            return True
        alike = spellings.get(_key(figure.value), set())
        # "15 staff" does not also keep "15% churn", nor does $40,000 keep €40,000.
        if figure.percent and _key(figure.value) in bare and not any(percent for percent, _ in alike):
            return _key(figure.value / 100) not in have
        if figure.currency and alike and all(sign not in ("", figure.currency) for _, sign in alike):
            return True
        return have.isdisjoint(map(_key, figure.values))

    return list(dict.fromkeys(("−" if each.negative else "") + each.text for each in asked if gone(each)))


def _key(value: float) -> float:
    return float(f"{value:.12g}")


def _matters(figure: Figure, text: str) -> bool:
    if not figure.spelled or figure.percent or figure.currency or figure.value > 10:
        return not figure.label
    # "Two options" is a turn of phrase; "six months" is a fact.
    return figure.value > 1 and bool(_DURATION.match(text, figure.end))


def _is_label(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 12) : match.start()]
    after = match.string[match.end() : match.end() + 5]
    if len(match[0]) > 2:
        return bool(re.match(r"\.\d|(?:st|nd|rd|th)\b", after))
    listed = after.startswith((")", ". ", ".*")) and _LIST_NUMBER.search(before)
    decade = match[0].endswith("0") and re.match(r"s\b", after)
    return bool(listed or decade or _NAMED.search(before) or _NOT_AN_AMOUNT.match(after))


def _continues(first: Figure, rest: Figure) -> bool:
    """1億2000万 is one figure."""
    return first.end == rest.start and first.text.endswith(tuple(_HAN))


def _joined(first: Figure, rest: Figure) -> Figure:
    return first._replace(
        text=first.text + rest.text,
        end=rest.end,
        readings=(first.value + rest.value,),
        step=rest.step,
        currency=first.currency or rest.currency,
    )


def _low_end(low: Figure, high: Figure, scale: float) -> Figure:
    """In 10-15% and $40-50k the low end borrows from the high one."""
    if low.label or (high.percent and low.currency):
        return low
    readings = tuple(dict.fromkeys((low.value * scale, *low.readings)))
    return low._replace(readings=readings, step=low.step * scale, percent=high.percent)


def _digits(digits: str) -> tuple[tuple[float, ...], float]:
    digits = re.sub(r"['’\s]", "", digits)
    marks = re.findall("[.,]", digits)
    *head, tail = re.split("[.,]", digits)
    whole = float("".join(head) + tail)
    if not marks or (len(marks) > 1 and len(set(marks)) == 1):
        return (whole,), 1
    decimal, step = float(f"{''.join(head)}.{tail}"), 10.0 ** -len(tail)
    if len(marks) > 1 or len(tail) != 3 or not 0 < len(head[0].lstrip("0")) <= 3:
        return (decimal,), step
    return ((whole,), 1) if marks == [","] else ((decimal, whole), step)


def _words(words: str) -> tuple[tuple[float, ...], float]:
    total, part, step = 0.0, 0.0, 1.0
    for word in re.split("[ -]", words.lower()):
        if word in _SCALES:
            step = _SCALES[word]
            part = (part or 1) * step
            if step >= 1000:
                total, part = total + part, 0
        elif word in WORDS:
            if part % 10 and part < 100:  # "two three-month pilots" is two of them
                break
            part, step = part + WORDS[word], 1
        elif word == "half":
            part = 0.5
    return (total + part,), step
