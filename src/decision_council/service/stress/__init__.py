"""Does a verdict survive changes that should not matter? `plan`, `begin`, drive the reruns, `conclude`."""

from decision_council.service.stress.reading import conclude, trial
from decision_council.service.stress.reruns import Plan, begin, failed, plan, under_way

__all__ = ["Plan", "begin", "conclude", "failed", "plan", "trial", "under_way"]
