"""Whether each optional pass runs, and the line that says why."""

from decision_council.protocol import briefing, claims, panel
from decision_council.protocol.base import Switch
from decision_council.protocol.events import Pass
from decision_council.protocol.record import Record
from decision_council.protocol.seating import is_small


def _gate(
    record: Record, switch: Switch, *, impossible: str | None, needless: str | None, needed: str
) -> Pass:
    say = briefing.language(record).say
    if switch == "off":
        return Pass(ran=False, why=say("it was switched off"))
    if switch == "auto" and needless:
        return Pass(ran=False, why=needless)
    if impossible:
        return Pass(ran=False, why=impossible)
    return Pass(ran=True, why=say("it was switched on") if needless else needed)


def _quick(record: Record) -> str | None:
    say = briefing.language(record).say
    return say("a quick council leaves it out") if panel.depth(record) == "quick" else None


def research(record: Record) -> Pass:
    say = briefing.language(record).say
    spec, questions = record.spec, briefing.brief(record).research_questions
    no_questions = say("the brief turns on no current outside facts")
    if is_small(record, "frame") or not spec.frame:
        no_questions = say("no framer was asked whether outside facts matter")
    impossible = None if spec.setup.can_search else say("there is no search tool")
    # With no questions the decision itself is searched for, and a framer may have drawn that from a file.
    if not questions and spec.frame and (spec.attachments or spec.notes):
        impossible = impossible or say("the framer wrote no question that is safe to send to a search")
    return _gate(
        record,
        spec.research,
        impossible=impossible,
        needless=None if questions else no_questions,
        needed=say("the brief turns on current outside facts"),
    )


def moderator(record: Record) -> Pass:
    say = briefing.language(record).say
    split = None if panel.unanimous(panel.first_votes(record)) else say("the panel was not unanimous")
    return _gate(
        record,
        record.spec.moderator,
        impossible=None,
        needless=_quick(record) or split,
        needed=say("the panel was unanimous"),
    )


def fact_check(record: Record) -> Pass:
    say = briefing.language(record).say
    nothing = None if claims.draft_claims(record) else say("the verdict declares no outside facts")
    no_tool = (
        None
        if record.spec.setup.can_search
        else say("there is no search tool, so its claims stay unverified")
    )
    return _gate(
        record,
        record.spec.fact_check,
        impossible=nothing or no_tool,
        needless=_quick(record) or nothing,
        needed=say("the draft rests on outside facts"),
    )
