"""Does a verdict survive changes that should not matter? `plan`, `begin`, drive the reruns, `conclude`."""

from decision_council.stress.reading import conclude, trial
from decision_council.stress.reruns import Plan, begin, failed, plan

__all__ = ["Plan", "begin", "conclude", "failed", "plan", "trial"]
