"""A result as Markdown, HTML or a decision record, and those as files."""

from decision_council.reports.files import check, conclude, export
from decision_council.reports.kinds import KINDS, filename, render
from decision_council.reports.transcript_text import transcript
from decision_council.reports.verdict_text import verdict

__all__ = ["KINDS", "check", "conclude", "export", "filename", "render", "transcript", "verdict"]
