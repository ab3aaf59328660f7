"""Checks a verdict in code. Pure, and it never edits the chair's words."""

from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.findings import Audit

__all__ = ["audit"]


def audit(case: Case) -> Audit:
    # Late, so that a command which only reads an Audit does not compile every check's patterns.
    from decision_council.protocol.verdict.run import run

    return run(case)
