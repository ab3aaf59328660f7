"""Does a verdict survive changes that should not matter? `plan`, `begin`, then `see_through`."""

from decision_council.service.stress.reading import conclude, see_through, trial
from decision_council.service.stress.reruns import Plan, begin, complete, failed, plan, under_way

__all__ = ["Plan", "begin", "complete", "conclude", "failed", "plan", "see_through", "trial", "under_way"]
