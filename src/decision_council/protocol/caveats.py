"""What limits the trust that a run deserves, even when nothing is missing."""

from collections.abc import Iterator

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
        return briefing.language(record).say(
            "{call}: {model} stood in for {planned}, which failed.",
            call=label(record, task),
            model=task.accepted.model,
            planned=replaced[0],
        )
    return None


def _judged_itself(record: Record) -> bool:
    authors = panel.models(record)
    for review in record.returned("review"):
        model = review.accepted.model if review.accepted else None
        own = {seat for seat, author in authors.items() if model and author == model}
        if own.difference(panel.own_seats(record, review)):
            return True
    return False


def _of_models(record: Record) -> Iterator[str]:
    say = briefing.language(record).say
    accepted = [task.accepted for task in record.tasks() if task.accepted]
    advisors = list(panel.models(record).values())
    if simulated(record):
        yield say(
            "One context played every seat, so the answers were not independent and the review was not blind."
        )
    if any(record.spec.setup.traits_of(attempt.model or "").small for attempt in accepted):
        yield say(
            "A small model took part, with its replies kept short. Its advice is weak: choose a stronger one."
        )
    if len(advisors) > 1 and len(set(advisors)) == 1 and advisors[0] is not None:
        yield say("One model sat in every seat. Its agreement with itself is not independent evidence.")
    if len(set(advisors)) > 1 and _judged_itself(record):
        yield say("Some reviewers ranked an answer by their own model, and a model may favour its own.")
    if None in advisors:
        yield say(
            "The seats' models were not declared. If one sat in every seat, its agreement with itself is not "
            "independent evidence."
        )


def _of_relaying(record: Record) -> Iterator[str]:
    say = briefing.language(record).say
    relayed = [
        task.accepted for task in record.tasks() if task.accepted and task.accepted.capture != "verified"
    ]
    if relayed and not simulated(record):
        yield say(
            "An outside agent relayed the replies. Models and isolation are as it declared them, and a worker "
            "that could read files could have read the other packets."
        )
    if any(attempt.capture == "reconstructed" for attempt in relayed):
        yield say("Some replies were reconstructed from memory, not copied.")
    if any(attempt.isolation == "shared" for attempt in relayed) and not simulated(record):
        yield say("Some calls shared a context, so they were not independent.")


def _of_method(record: Record) -> Iterator[str]:
    spec, brief, say = record.spec, briefing.brief(record), briefing.language(record).say
    if brief.trivial and spec.depth is None and panel.depth(record) == "quick":
        yield say("The question has one right answer or little at stake, so a quick council took it.")
    if not spec.frame:
        yield say("There was no framing: the advisors saw the question as asked, with any leaning in it.")
    if record.returned("look"):
        yield say("Pictures were put into words by a model, which may have misread them.")
    if panel.answers(record) and len(brief.options) == 1:
        yield say("No options were named, so the advisors' choices cannot be counted as a vote.")
    unpriced = any(attempt.usage and attempt.usage.cost is None for attempt in record.attempts)
    if spec.setup.max_cost is not None and unpriced:
        yield say("The cost limit could not be enforced, because a model's price or token count is unknown.")
    if any(attempt.estimated for attempt in record.attempts):
        yield say("Usage includes an estimate for an attempt that never finished.")


def caveats(record: Record) -> list[str]:
    stand_ins = filter(None, (stand_in(record, task) for task in record.tasks()))
    return [*_of_models(record), *_of_relaying(record), *_of_method(record), *stand_ins]
