"""A result as Markdown, HTML or a decision record."""

from decision_council.reports.kinds import KINDS, Kind, filename, render
from decision_council.reports.transcript_text import transcript
from decision_council.reports.verdict_text import advice, recap, verdict

__all__ = [
    "KINDS",
    "Kind",
    "advice",
    "filename",
    "recap",
    "render",
    "transcript",
    "verdict",
]
