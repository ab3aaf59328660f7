"""Code's own words, numbers and dates, as the asker writes them."""

import re
from datetime import date
from functools import cache, cached_property
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

_SIGNS = {"$", "€", "£", "¥", "₹", "₩"}


TRANSLATED = ("de", "es", "fr", "ja", "pt", "zh")


@cache
def _catalogue(language: str) -> NullTranslations:
    """Compiled as it is read, so that no built file can fall behind its source."""
    if language not in TRANSLATED:
        return NullTranslations()
    from babel.messages import mofile, pofile

    compiled = BytesIO()
    source = files(__package__).joinpath("catalogues", f"{language}.po").read_bytes()
    mofile.write_mo(compiled, pofile.read_po(BytesIO(source)))
    return GNUTranslations(BytesIO(compiled.getvalue()))


class Language:
    def __init__(self, tag: str = "en") -> None:
        self.tag = tag
        self._words = _catalogue(re.split("[-_]", tag.lower())[0])

    @cached_property
    def locale(self) -> "Locale":
        from babel import Locale, UnknownLocaleError

        try:
            return Locale.parse(self.tag.replace("-", "_"))
        except (UnknownLocaleError, ValueError):
            return Locale("en")

    @property
    def direction(self) -> str:
        return self.locale.text_direction

    def say(self, text: str, /, **values: object) -> str:
        """`text` is English, with a `{name}` for each value."""
        return self._words.gettext(text).format(**values)

    def count(self, one: str, many: str, number: int, /, **values: object) -> str:
        """Either text may hold `{number}`."""
        return self._words.ngettext(one, many, number).format(number=number, **values)

    def date(self, day: date) -> str:
        from babel.dates import format_date

        return format_date(day, "long", self.locale)

    def decimal(self, value: float) -> str:
        """To two places."""
        from babel.numbers import format_decimal

        return format_decimal(value, "0.00", self.locale)

    def amount(self, value: float, unit: str = "") -> str:
        """A unit is a currency or `%`, then any words: `EUR im Monat`. With `%`, 0.15 is 15%."""
        from babel import numbers

        value += 0.0  # no minus on a zero
        mark, words = split_unit(unit)
        if mark == "%":
            pattern = self.locale.percent_formats[None].pattern.replace("0", f"0{_decimals(value * 100, 3)}")
            shown = numbers.format_percent(value, pattern, self.locale)
        elif mark in _SIGNS or numbers.is_currency(mark):
            pattern = self.locale.currency_formats["standard"].pattern.replace(".00", _cents(value))
            if mark in _SIGNS:
                shown = numbers.format_decimal(value, pattern.replace("¤", f"'{mark}'"), self.locale)
            else:
                shown = numbers.format_currency(value, mark, pattern, self.locale, currency_digits=False)
        else:
            shown, words = (
                numbers.format_decimal(value, f"#,##0{_decimals(value, 3)}", self.locale),
                f" {unit}",
            )
        return f"{shown.replace('-', '−')}{words}".rstrip()


def split_unit(unit: str) -> tuple[str, str]:
    """What may be a currency or `%`, and the words after it."""
    mark, words = re.findall(r"\s*([A-Z]{3}\b|[^\w\s]?)(.*)", unit, re.DOTALL)[0]
    return mark, words


def _decimals(value: float, significant: int) -> str:
    places = significant - 1 - int(f"{value:e}".partition("e")[2])
    return "." + "#" * min(places, 8) if places > 0 else ""


def _cents(value: float) -> str:
    """Large sums are whole, and small ones keep what a reader needs to multiply them up."""
    if abs(value) >= 1000 or round(value, 6) == round(value):
        return ""
    return ".00" + _decimals(value, 4)[3:]
