"""What a run lacks, in words for the chair and the reader."""

from decision_council.protocol import briefing, claims, panel
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import Account
from decision_council.protocol.roles import ROLES


def label(record: Record, task: Task) -> str:
    name = panel.lenses(record)[task.call.seat].name if task.call.seat else ""
    return ROLES[task.call.role].label.format(name=name, number=task.call.slot + 1)


def gaps(record: Record, *, reasons: bool = True) -> list[str]:
    """The chair gets no reasons: a provider's error text is no business of another vendor."""
    found = [
        f"{label(record, task)} is missing" + (f": {task.gave_up}" if reasons else ".")
        for task in record.tasks()
        if task.gave_up and not task.accepted
    ]
    looking = any(task.open and task.call.pictures for task in record.tasks())
    if not looking and (unread := briefing.unread_pictures(record)):
        found.append(f"No model read these pictures: {', '.join(picture.name for picture in unread)}.")
    if "answer" in record.rounds and record.returned("frame"):
        if lost := briefing.lost_figures(record):
            found.append(f"The brief lost these figures from the question: {', '.join(lost)}.")
        if briefing.content_unmarked(record):
            found.append(
                "The content to review could not be told apart from the question, so advisors and reviewers saw both."
            )
        if briefing.content_uncertain(record):
            found.append(
                "The end of the content was unclear, so the seats may have seen part of the question."
            )
    if record.returned("research") and not any(f.standing == "confirmed" for f in claims.evidence(record)):
        found.append("Research found no fact that its source confirmed.")
    if draft := record.latest("chair", Account):
        numbers = set(range(1, len(panel.findings(record)) + 1))
        if unruled := len(numbers - {each.finding for each in draft.rulings}):
            found.append(f"The chair gave no ruling on {unruled} of the {len(numbers)} findings.")
    reviews = record.tasks("review")
    if reviews and not any(task.open for task in reviews) and not panel.ballots(record):
        found.append("Fewer than two ballots came back, so there is no scoreboard.")
    return found
