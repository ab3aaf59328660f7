"""What a run lacks, in words for the chair and the reader."""

from collections.abc import Iterator

from decision_council.protocol import briefing, claims, panel
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import Account
from decision_council.protocol.roles import ROLES


def label(record: Record, task: Task) -> str:
    name = panel.lenses(record)[task.call.seat].name if task.call.seat else ""
    return briefing.language(record).say(ROLES[task.call.role].label, name=name, number=task.call.slot + 1)


def _of_brief(record: Record) -> Iterator[str]:
    say = briefing.language(record).say
    if lost := briefing.lost_figures(record):
        yield say("The brief lost these figures from the question: {figures}.", figures=", ".join(lost))
    if briefing.content_unmarked(record):
        yield say(
            "The content to review could not be told apart from the question, so advisors and reviewers saw both."
        )
    if briefing.content_uncertain(record):
        yield say("The end of the content was unclear, so the seats may have seen part of the question.")


def gaps(record: Record, *, reasons: bool = True) -> list[str]:
    """The chair gets no reasons: a provider's error text is no business of another vendor."""
    say, found = briefing.language(record).say, []
    for task in record.tasks():
        if task.gave_up and not task.accepted:
            missing = say("{call} is missing", call=label(record, task))
            found.append(f"{missing}: {task.gave_up}" if reasons else f"{missing}.")
    looking = any(task.open and task.call.pictures for task in record.tasks())
    if not looking and (unread := briefing.unread_pictures(record)):
        found.append(
            say("No model read these pictures: {names}.", names=", ".join(each.name for each in unread))
        )
    if "answer" in record.rounds and record.returned("frame"):
        found += _of_brief(record)
    if record.returned("research") and not any(f.standing == "confirmed" for f in claims.evidence(record)):
        found.append(say("Research found no fact that its source confirmed."))
    if draft := record.latest("chair", Account):
        numbers = set(range(1, len(panel.findings(record)) + 1))
        if unruled := len(numbers - {each.finding for each in draft.rulings}):
            found.append(
                say(
                    "The chair gave no ruling on {some} of the {all} findings.",
                    some=unruled,
                    all=len(numbers),
                )
            )
    reviews = panel.reviewing(record)
    if reviews and not any(task.open for task in reviews) and not panel.ballots(record):
        found.append(say("Fewer than two ballots came back, so there is no scoreboard."))
    return found
