"""The files that a user attaches."""

from decision_council.inputs.files.attachments import attach, check_total, read_upload

__all__ = ["attach", "check_total", "read_upload"]
