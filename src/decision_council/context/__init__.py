"""The user's own documents: what they attach, and what the workspace holds about their question."""

from decision_council.context.attachments import attach, check_total, read_upload
from decision_council.context.workspace import scan

__all__ = ["attach", "check_total", "read_upload", "scan"]
