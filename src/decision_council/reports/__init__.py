"""A result as Markdown, HTML, a decision record or a workbook."""

from decision_council.reports.kinds import KINDS, Kind, filename, render, unavailable
from decision_council.reports.sharing import shareable
from decision_council.reports.transcript_text import transcript
from decision_council.reports.verdict_text import advice, recap, verdict

__all__ = [
    "KINDS",
    "Kind",
    "advice",
    "filename",
    "recap",
    "render",
    "shareable",
    "transcript",
    "unavailable",
    "verdict",
]
