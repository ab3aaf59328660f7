"""Takes out of a result what its owner would not forward. Reports are drawn from what is left."""

import re
from typing import Any

from decision_council.engine.result import Result
from decision_council.protocol.replies import Brief
from decision_council.reports.words import language, stop

_RUN_ID = re.compile(r"\b[0-9a-f]{12}\b")


def _brief(result: Result) -> Brief | None:
    if not (brief := result.brief):
        return None
    framed = any(call.role == "frame" for call in result.calls) or brief.decision != result.question
    decision = brief.decision if framed else ""
    # The framer may have carried a past decision into any of the brief's lists.
    if result.drew_on:
        return Brief(decision=decision, options=brief.options)
    # A past decision that has since been deleted or withheld is known only by the facts that cite its run.
    facts = [fact for fact in brief.facts if not _RUN_ID.search(fact.source)]
    return brief.model_copy(update={"decision": decision, "facts": facts})


def _gap(result: Result, gap: str) -> str:
    """A missing call's gap ends with its error, which may hold a provider's words or a server's address."""
    lost = language(result).say("The brief lost these figures from the question: {figures}.", figures="…")
    if gap.startswith(lost.partition("…")[0]):
        return lost
    errors = [call.error for call in result.calls if call.error and gap.endswith(call.error)]
    return stop(gap.removesuffix(max(errors, key=len)).rstrip(":： \u00a0")) if errors else gap


def _blocker(result: Result) -> str:
    return language(result).say("The reason is in the run's own record: council show {run}", run=result.run)


def shareable(result: Result) -> Result:
    changes: dict[str, Any] = {
        "question": "",
        "brief": _brief(result),
        "blocker": result.blocker and _blocker(result),
        "gaps": [_gap(result, gap) for gap in result.gaps],
        "calls": [call.model_copy(update={"error": None}) for call in result.calls],
        "drew_on": [],
        "left_out": [],
        # A file's note quotes its cells, and names its hidden sheets.
        "sources": [source.model_copy(update={"note": None}) for source in result.sources],
    }
    if result.follow_up and result.follow_up.kind != "stress":
        changes["follow_up"] = result.follow_up.model_copy(update={"text": ""})
    if result.outcome:
        changes["outcome"] = result.outcome.model_copy(update={"note": None})
    if result.model:
        inputs = [each.model_copy(update={"quote": None}) for each in result.model.inputs]
        changes["model"] = result.model.model_copy(update={"inputs": inputs})
    return result.model_copy(update=changes)
