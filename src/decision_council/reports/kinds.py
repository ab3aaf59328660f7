"""The four reports: what each is called and what writes it."""

import unicodedata
from collections.abc import Callable, Sequence
from datetime import UTC
from typing import Literal

from decision_council.engine.result import Result
from decision_council.errors import InputError
from decision_council.protocol.record import Record
from decision_council.reports.adr import adr
from decision_council.reports.transcript_text import transcript
from decision_council.reports.verdict_text import verdict

Kind = Literal["verdict", "transcript", "html", "adr"]


def _page(result: Result) -> str:
    from decision_council.reports.html import page

    return page(result)


# A file's name, and what writes it.
KINDS: dict[str, tuple[str, Callable[[Record, Result], str]]] = {
    "verdict": ("council-verdict-{stamp}-{slug}.md", lambda _, result: verdict(result)),
    "transcript": ("council-transcript-{stamp}-{slug}.md", transcript),
    "html": ("council-report-{stamp}-{slug}.html", lambda _, result: _page(result)),
    "adr": ("{number:04}-{slug}.md", lambda _, result: adr(result)),
}
_SLUG_LENGTH = 48  # at four bytes a character, a whole name still fits in 255


def known(kinds: Sequence[str]) -> tuple[str, ...]:
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"{kind[:40]!r} is not a kind of report. Choose from: {', '.join(KINDS)}.")
    return tuple(dict.fromkeys(kinds))


def kind_of(name: str) -> str:
    starts = {pattern.partition("{")[0]: kind for kind, (pattern, _) in KINDS.items()}
    return starts[max(filter(name.startswith, starts), key=len)]


def slug(question: str) -> str:
    """Letters and digits of any script, with the marks that scripts such as Devanagari need."""
    plain = unicodedata.normalize("NFKC", question[:1000]).lower().replace("'", "").replace("’", "")
    kept = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in plain)
    whole = "-".join(word for word in kept.split() if any(map(str.isalnum, word)))
    if len(whole) <= _SLUG_LENGTH:
        return whole or "decision"
    last_break = whole.rfind("-", _SLUG_LENGTH // 2, _SLUG_LENGTH + 1)
    return whole[: last_break if last_break > 0 else _SLUG_LENGTH]


def filename(kind: str, result: Result, *, copy: int = 1, number: int = 1) -> str:
    """`number` is a decision record's place in its folder; `copy` tells other files of one name apart."""
    known([kind])
    suffix = f"-{copy}" if copy > 1 and kind != "adr" else ""
    stamp = f"{result.created.astimezone(UTC):%Y%m%dT%H%M%SZ}"
    return KINDS[kind][0].format(stamp=stamp, slug=slug(result.question) + suffix, number=number)


def render(kind: str, record: Record, result: Result) -> str:
    known([kind])
    return KINDS[kind][1](record, result)
