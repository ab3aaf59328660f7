"""A result as Markdown, HTML or a decision record, and those as files."""

from decision_council.reports.files import check, conclude, export, requested
from decision_council.reports.kinds import KINDS, Kind, filename, render
from decision_council.reports.transcript_text import transcript
from decision_council.reports.verdict_text import recap, verdict

__all__ = [
    "KINDS",
    "Kind",
    "check",
    "conclude",
    "export",
    "filename",
    "recap",
    "render",
    "requested",
    "transcript",
    "verdict",
]
