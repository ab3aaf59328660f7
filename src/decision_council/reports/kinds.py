"""The kinds of report: what each is called, what it holds and what writes it."""

import unicodedata
from collections.abc import Sequence
from datetime import UTC
from typing import Literal, NamedTuple

from decision_council.engine.result import Result
from decision_council.errors import InputError
from decision_council.protocol.record import Record
from decision_council.reports.adr import adr
from decision_council.reports.sharing import shareable
from decision_council.reports.transcript_text import transcript
from decision_council.reports.verdict_text import verdict

Kind = Literal["verdict", "transcript", "html", "adr", "xlsx"]


class Format(NamedTuple):
    name: str
    media_type: str
    holds: str
    """For whoever is about to download or forward it, when it is not private."""


_MARKDOWN = "text/markdown; charset=utf-8"
KINDS = {
    "verdict": Format(
        "council-verdict-{stamp}-{slug}.md",
        _MARKDOWN,
        "The advice, the panel and the working. Not your question or notes.",
    ),
    "transcript": Format(
        "council-transcript-{stamp}-{slug}.md",
        _MARKDOWN,
        "Everything: your question, files and notes, and every packet and reply. Keep it private.",
    ),
    "html": Format(
        "council-report-{stamp}-{slug}.html",
        "text/html; charset=utf-8",
        "The verdict, with the brief, every answer and what their scripts printed. Not your question or notes.",
    ),
    "adr": Format(
        "{number:04}-{slug}.md",
        _MARKDOWN,
        "The verdict and the brief, as a decision record. Not your question or notes.",
    ),
    "xlsx": Format(
        "council-model-{stamp}-{slug}.xlsx",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "The bottom line, and the inputs, figures, tables and code behind it. Not your question or notes.",
    ),
}
_SLUG_LENGTH = 48  # at four bytes a character, a whole name still fits in 255


def known(kinds: Sequence[str]) -> tuple[str, ...]:
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"{kind[:40]!r} is not a kind of report. Choose from: {', '.join(KINDS)}.")
    return tuple(dict.fromkeys(kinds))


def kind_of(name: str) -> str:
    starts = {each.name.partition("{")[0]: kind for kind, each in KINDS.items()}
    return starts[max(filter(name.startswith, starts), key=len)]


def slug(title: str) -> str:
    """Letters and digits of any script, with the marks that scripts such as Devanagari need."""
    plain = unicodedata.normalize("NFKC", title[:1000]).lower().replace("'", "").replace("’", "")
    kept = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in plain)
    whole = "-".join(word for word in kept.split() if any(map(str.isalnum, word)))
    if len(whole) <= _SLUG_LENGTH:
        return whole or "decision"
    last_break = whole.rfind("-", _SLUG_LENGTH // 2, _SLUG_LENGTH + 1)
    return whole[: last_break if last_break > 0 else _SLUG_LENGTH]


def filename(kind: str, result: Result, *, copy: int = 1, number: int = 1) -> str:
    """`number` is a decision record's place in its folder; `copy` tells other files of one name apart."""
    known([kind])
    brief = shareable(result).brief
    suffix = f"-{copy}" if copy > 1 and kind != "adr" else ""
    stamp = f"{result.created.astimezone(UTC):%Y%m%dT%H%M%SZ}"
    name = slug(brief.decision if brief else "")
    return KINDS[kind].name.format(stamp=stamp, slug=name + suffix, number=number)


def unavailable(kind: str, result: Result) -> str | None:
    """Why this run has no report of this kind."""
    if kind == "adr" and not result.verdict:
        return f"A decision record needs a verdict, and run {result.run} has none ({result.status})."
    if kind == "xlsx" and not result.verdict:
        return f"A workbook needs a verdict, and run {result.run} has none ({result.status})."
    if kind == "xlsx" and not result.model:
        return f"A workbook holds the decision model, and the verdict of run {result.run} rests on none."
    return None


def render(kind: str, record: Record, result: Result, *, private: bool = False) -> str | bytes:
    """Bytes for a workbook. Every kind but the transcript is safe to forward, unless `private`."""
    known([kind])
    if reason := unavailable(kind, result):
        raise InputError(reason)
    if kind == "transcript":
        return transcript(record, result)
    shown = result if private else shareable(result)
    # These two load libraries that most commands never need.
    if kind == "html":
        from decision_council.reports.html import page

        return page(shown)
    if kind == "xlsx":
        from decision_council.reports.workbook import workbook

        return workbook(shown)
    return adr(shown) if kind == "adr" else verdict(shown)
