"""The web, for research and fact-checks: searching it, and checking the pages that a model cites."""

from decision_council.inputs.research.citations import check_citations
from decision_council.inputs.research.searxng import SearchError, search

__all__ = ["SearchError", "check_citations", "search"]
