"""What each rerun changes, and what it takes over from the run under test."""

from typing import NamedTuple

from decision_council.errors import Conflict
from decision_council.protocol import briefing, panel
from decision_council.protocol.events import Approved, Event
from decision_council.protocol.record import Record
from decision_council.service import followups

UNCHANGED, PLAIN = "nothing changed", "one plain answer"


class Change(NamedTuple):
    name: str
    fields: dict[str, object]
    """Of the spec."""
    inherited: list[Event]


def check(record: Record) -> None:
    """Refuses a run whose reruns could say nothing about its verdict."""
    parent = record.spec.parent
    if parent and parent.kind == "stress":
        raise Conflict(f"Run {record.run} is itself a stress rerun. Test run {parent.run} instead.")
    if parent and parent.kind in ("disagree", "update"):
        raise Conflict(
            f"Run {record.run} is the chair's reply to an objection or update, which no rerun would hear. Test the "
            f"council behind it, run {parent.run}, or ask again with the new facts in the question."
        )
    if len(briefing.brief(record).options) == 1:
        raise Conflict(
            f"Run {record.run} has no named options, so code cannot tell whether two verdicts agree. "
            "Ask again, naming the options."
        )


def changes(record: Record) -> list[Change]:
    """The plain answer comes last."""
    brief, names = briefing.brief(record), panel.names(record)
    options, seats = tuple(brief.options[:-1]), tuple(panel.answers(record))
    # A seat that never answered had no part in the verdict, and bringing it in would be a second change.
    missing = tuple(seat for seat in names if seat not in seats)
    framed = followups.history(record, "research")
    said: list[Event] = [record.clarified] if record.clarified else []

    found = [Change(UNCHANGED, {"seats": seats}, framed)]
    if len(options) > 1:
        turned = Approved(brief=brief.with_changes(options=briefing.tidy_options(options[::-1])))
        found.append(Change("options reversed", {"seats": seats}, [*framed, turned]))
    # Where it can, the framer picks the specialists and their focus afresh: a leaning may act through them.
    pinned = seats if missing or record.spec.follows("dig") else record.spec.seats
    found.append(Change("leaning reversed", {"mirror": True, "options": options, "seats": pinned}, said))
    for seat in seats if len(seats) > 1 else ():
        rest = tuple(other for other in seats if other != seat)
        answered = followups.history(record, "answer", (seat, *missing))
        # Two lens files may share a title, and a rerun is known by its name.
        name = names[seat] if list(names.values()).count(names[seat]) == 1 else seat
        found.append(Change(f"{name} dropped", {"seats": rest}, answered))
    return [*found, Change(PLAIN, {"method": "plain", "frame": False, "options": options}, said)]
