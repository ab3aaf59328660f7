"""Text from users and models stays text."""

import re

# Control characters but tab and newline, and the overrides that reorder what a reader sees.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Spells out whatever a terminal would act on."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.2g}" if 0 < amount < 0.01 else f"${amount:,.2f}"
