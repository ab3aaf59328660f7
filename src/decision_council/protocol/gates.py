"""Whether each optional pass runs, and the line that says why."""

from decision_council.protocol import briefing, claims, panel
from decision_council.protocol.base import Switch
from decision_council.protocol.events import Pass
from decision_council.protocol.record import Record
from decision_council.protocol.seating import is_small


def _gate(switch: Switch, *, impossible: str | None, needless: str | None, needed: str) -> Pass:
    if switch == "off":
        return Pass(ran=False, why="it was switched off")
    if switch == "auto" and needless:
        return Pass(ran=False, why=needless)
    if impossible:
        return Pass(ran=False, why=impossible)
    return Pass(ran=True, why="it was switched on" if needless else needed)


def _quick(record: Record) -> str | None:
    return "a quick council leaves it out" if panel.depth(record) == "quick" else None


def research(record: Record) -> Pass:
    spec, questions = record.spec, briefing.brief(record).research_questions
    no_questions = "the brief turns on no current outside facts"
    if is_small(record, "frame") or not spec.frame:
        no_questions = "no framer was asked whether outside facts matter"
    impossible = None if spec.setup.can_search else "there is no search tool"
    # With no questions the decision itself is searched for, and a framer may have drawn that from a file.
    if not questions and spec.frame and (spec.attachments or spec.notes):
        impossible = impossible or "the framer wrote no question that is safe to send to a search"
    return _gate(
        spec.research,
        impossible=impossible,
        needless=None if questions else no_questions,
        needed="the brief turns on current outside facts",
    )


def moderator(record: Record) -> Pass:
    split = None if panel.unanimous(panel.first_votes(record)) else "the panel was not unanimous"
    return _gate(
        record.spec.moderator,
        impossible=None,
        needless=_quick(record) or split,
        needed="the panel was unanimous",
    )


def fact_check(record: Record) -> Pass:
    nothing = None if claims.draft_claims(record) else "the verdict declares no outside facts"
    no_tool = (
        None if record.spec.setup.can_search else "there is no search tool, so its claims stay unverified"
    )
    return _gate(
        record.spec.fact_check,
        impossible=nothing or no_tool,
        needless=_quick(record) or nothing,
        needed="the draft rests on outside facts",
    )
