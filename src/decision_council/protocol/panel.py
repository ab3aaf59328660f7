"""Who sits, how they voted, and how they were ranked."""

from collections.abc import Mapping

from decision_council.protocol import briefing
from decision_council.protocol.base import OTHER, Depth
from decision_council.protocol.blinding import letter_map
from decision_council.protocol.lenses import PANELS, SPECIALISTS, Lens
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import Answer, Finding, Moderation, Rebuttal, Review

MODERATOR = "moderator"


def depth(record: Record) -> Depth:
    spec = record.spec
    crowd = isinstance(spec.quorum, int) and spec.quorum > len(spec.seats or PANELS["quick"])
    light = spec.follows("dig") or (briefing.brief(record).trivial and not crowd)
    return spec.depth or ("quick" if light else "standard")


def seats(record: Record) -> list[str]:
    if "answer" in record.rounds:
        return [call.seat or "" for call in record.rounds["answer"].calls if call.role == "answer"]
    if record.spec.seats:
        return list(record.spec.seats)
    picked = list(
        dict.fromkeys(pick.seat for pick in briefing.brief(record).picks if pick.seat in lenses(record))
    )
    if record.spec.follows("dig") and picked:
        return picked[:3]
    usual = PANELS[depth(record)]
    core = [seat for seat in usual if seat not in SPECIALISTS]
    return list(dict.fromkeys([*core, *picked, *usual]))[: len(usual)]


def lenses(record: Record) -> dict[str, Lens]:
    return {lens.id: lens for lens in record.spec.lenses}


def names(record: Record) -> dict[str, str]:
    known = lenses(record)
    return {seat: known[seat].name for seat in seats(record)}


def quorum(record: Record) -> int:
    size, wanted = len(seats(record)), record.spec.quorum
    return size if wanted == "all" else min(wanted or size // 2 + 1, size)


def answers(record: Record) -> dict[str, Answer]:
    return record.by_seat("answer", Answer)


def findings(record: Record) -> list[tuple[str, Finding]]:
    """Each with its seat. The chair rules on them by their place here, from 1."""
    found = [(seat, finding) for seat, answer in answers(record).items() for finding in answer.findings]
    if moderation := record.latest("moderate", Moderation):
        found += [(MODERATOR, finding) for finding in moderation.findings]
    return found


def first_votes(record: Record) -> dict[str, str]:
    return {seat: answer.choice for seat, answer in answers(record).items()}


def votes(record: Record) -> dict[str, str]:
    return first_votes(record) | {
        seat: said.choice for seat, said in record.by_seat("rebut", Rebuttal).items()
    }


def unanimous(cast: Mapping[str, str]) -> bool:
    return len(cast) > 1 and len(set(cast.values())) == 1 and OTHER not in cast.values()


def letters(record: Record) -> dict[str, str]:
    """Seat to letter."""
    answered = [task.call.seat or "" for task in record.returned("answer")]
    return {seat: letter for letter, seat in letter_map(record.spec.seed, seats(record), answered).items()}


def models(record: Record) -> dict[str, str | None]:
    """Seat to the model that really answered, since `resume` may have changed the planned ones."""
    return {task.call.seat or "": task.accepted.model for task in record.returned("answer") if task.accepted}


def own_seats(record: Record, review: Task) -> list[str]:
    """The answers that this reviewer may not rank, because it stands for their seat."""
    if record.spec.reviewers == "lens":
        return [review.call.seat or ""]
    authors = models(record)
    judges = {task.accepted.model for task in record.returned("review") if task.accepted}
    # One stand-in for a failed model must not bring every self-vote back.
    one_each = len(set(authors.values())) >= max(len(authors) - 1, 3) and len(judges) > 1
    one_each = one_each and judges <= set(authors.values())
    model = review.accepted.model if review.accepted else None
    return [seat for seat, author in authors.items() if one_each and model and author == model]


def ballots(record: Record) -> list[list[str]]:
    """Seats, best first, with own votes left out and the rest closed up."""
    cast = []
    for task in record.returned("review"):
        own = own_seats(record, task)
        ranked = [task.call.letters[letter] for letter in task.reply(Review).ranking]
        cast.append([seat for seat in ranked if seat not in own])
    return cast if len(cast) > 1 else []


def reviewing(record: Record) -> list[Task]:
    """Every review that was asked for, back or not."""
    return [task for task in record.tasks("review") if task.call.role == "review"]
