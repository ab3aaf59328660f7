"""What limits the trust that a run deserves, even when nothing is missing."""

from decision_council.protocol import briefing, panel
from decision_council.protocol.gaps import label
from decision_council.protocol.record import Record, Task
from decision_council.protocol.seating import candidates


def simulated(record: Record) -> bool:
    answers = [task.accepted for task in record.returned("answer") if task.accepted]
    return record.spec.one_context or (bool(answers) and all(each.isolation == "shared" for each in answers))


def stand_in(record: Record, task: Task) -> str | None:
    """Says so if another model answered than the one planned."""
    failed = [each.model for each in task.attempts if each.outcome in ("failed", "refused")]
    if not task.accepted or not task.accepted.model or task.accepted.model in failed:
        return None
    # A model found dead on an earlier call is skipped without an attempt.
    planned = candidates(record, task.call.role, task.call.slot)[:1]
    dead = [each.model for each in record.attempts if each.failure == "fatal" and each.model in planned]
    if replaced := [model for model in (*failed, *dead) if model and model != task.accepted.model]:
        return f"{label(record, task)}: {task.accepted.model} stood in for {replaced[0]}, which failed."
    return None


def _judged_itself(record: Record) -> bool:
    authors = panel.models(record)
    for review in record.returned("review"):
        model = review.accepted.model if review.accepted else None
        own = {seat for seat, author in authors.items() if model and author == model}
        if own.difference(panel.own_seats(record, review)):
            return True
    return False


def caveats(record: Record) -> list[str]:
    spec, brief = record.spec, briefing.brief(record)
    accepted = [task.accepted for task in record.tasks() if task.accepted]
    advisors = list(panel.models(record).values())
    relayed = [attempt for attempt in accepted if attempt.capture != "verified"]
    unpriced = any(attempt.usage and attempt.usage.cost is None for attempt in record.attempts)
    applies = {
        "One context played every seat, so the answers were not independent and the review was not blind.": (
            simulated(record)
        ),
        "A small built-in model took part, with its replies kept short. Its advice is weak: "
        "name a stronger one with --model.": any(spec.setup.traits_of(a.model or "").small for a in accepted),
        "One model sat in every seat. Its agreement with itself is not independent evidence.": (
            len(advisors) > 1 and len(set(advisors)) == 1 and advisors[0] is not None
        ),
        "Some reviewers ranked an answer by their own model, and a model may favour its own.": (
            len(set(advisors)) > 1 and _judged_itself(record)
        ),
        "The seats' models were not declared. If one sat in every seat, its agreement with itself is not "
        "independent evidence.": None in advisors,
        "An outside agent relayed the replies. Models and isolation are as it declared them, and a worker "
        "that could read files could have read the other packets.": bool(relayed) and not simulated(record),
        "Some replies were reconstructed from memory, not copied.": any(
            attempt.capture == "reconstructed" for attempt in relayed
        ),
        "Some calls shared a context, so they were not independent.": (
            any(attempt.isolation == "shared" for attempt in relayed) and not simulated(record)
        ),
        "The question has one right answer or little at stake, so a quick council took it.": (
            brief.trivial and spec.depth is None and panel.depth(record) == "quick"
        ),
        "There was no framing: the advisors saw the question as asked, with any leaning in it.": not spec.frame,
        "Pictures were put into words by a model, which may have misread them.": bool(
            record.returned("look")
        ),
        "No options were named, so the advisors' choices cannot be counted as a vote.": (
            bool(panel.answers(record)) and len(brief.options) == 1
        ),
        "The cost limit could not be enforced, because a model's price or token count is unknown.": (
            spec.setup.max_cost is not None and unpriced
        ),
        "Usage includes an estimate for an attempt that never finished.": any(
            attempt.estimated for attempt in record.attempts
        ),
    }
    stand_ins = filter(None, (stand_in(record, task) for task in record.tasks()))
    return [*(note for note, holds in applies.items() if holds), *stand_ins]
