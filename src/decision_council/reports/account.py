"""How the council got there, and what the run lacked, as plain text for every format."""

import re

from decision_council.engine.result import AddedFinding, RedTeam, Result
from decision_council.protocol.base import Computation
from decision_council.protocol.claims import CheckedFact
from decision_council.protocol.events import Outcome, Trial
from decision_council.protocol.text import dollars
from decision_council.protocol.verdict.case import short
from decision_council.protocol.verdict.stored import BlindSpot, View
from decision_council.reports import words
from decision_council.reports.words import language


def view(result: Result, held: View) -> str:
    return f"{held.point} ({words.names(result, held.seats)})" if held.seats else held.point


def blind_spot(result: Result, spot: BlindSpot) -> str:
    lang = language(result)
    origin = {
        "reviewers": lang.say("raised by reviewers"),
        "moderator": lang.say("raised by the moderator"),
        "advisor": lang.say("an advisor's unanswered question"),
        "chair": lang.say("raised by the chair"),
    }[spot.origin]
    if spot.origin == "reviewers" and spot.reviewers:
        origin = lang.count("raised by {number} reviewer", "raised by {number} reviewers", spot.reviewers)
    return f"{spot.point} ({origin})"


def against_one_answer(result: Result) -> str | None:
    """Said where the list of kept findings would mislead alone, or is empty."""
    straight, ruling, say = result.straight_answer, result.verdict, language(result).say
    if not straight or not ruling:
        return None
    if straight.choice != ruling.choice:
        return say("Asked once, the model chose {choice}.", choice=words.quoted(result, straight.choice))
    return None if result.added else say("Nothing: the chair kept none of the council's findings.")


def added(result: Result, finding: AddedFinding) -> str:
    return f"{finding.claim} ({words.names(result, [finding.seat])})"


def work_of(result: Result, seat: str) -> list[Computation]:
    return next((answer.work for answer in result.answers if answer.seat == seat), [])


def red_team_label(result: Result, red_team: RedTeam) -> str:
    say = language(result).say
    severity = {"fatal": say("fatal"), "serious": say("serious"), "minor": say("minor")}[red_team.severity]
    return say("Red team, on the draft ({severity})", severity=severity)


def attack(result: Result, red_team: RedTeam) -> str:
    """Its opening sentence, which is asked to hold the charge."""
    opening, *rest = re.split(r"(?<=[.!?]) (?=[A-Z¿¡])|(?<=。)(?=.)", red_team.case_against, maxsplit=1)
    return f"{opening} {language(result).say('(The transcript has the rest.)')}" if rest else opening


def doubts(result: Result) -> list[str]:
    """What code could neither confirm nor fault, but for the outside claims that the advice has named."""
    named = [
        short(checked.claim, 60).rstrip("…") for checked in result.claims if checked.standing == "unverified"
    ]
    messages = [each.message for each in result.audit.findings if not each.failed] if result.audit else []
    return [message for message in messages if not any(claim in message for claim in named)]


def checked_claims(result: Result) -> list[CheckedFact]:
    """Research and claims with a source, unless the advice has already shown them whole."""
    shown = words.disproved(result)
    corrections = {checked.correction for checked in result.claims}
    sourced = {checked.claim: checked for checked in [*result.evidence, *result.claims] if checked.url}
    return [
        checked for checked in sourced.values() if checked not in shown and checked.claim not in corrections
    ]


def trial(result: Result, rerun: Trial) -> str:
    say = language(result).say
    if not rerun.choice:
        return f"{rerun.change}: {say('no verdict')}"
    held = {True: say("held"), False: say("flipped"), None: say("cannot be told")}[rerun.held]
    return f"{rerun.change}: {held} ({words.option(result, rerun.choice)})"


def plain_answer(result: Result) -> str | None:
    if not result.stress or not (plain := result.stress.plain):
        return None
    if plain.choice is None:
        return language(result).say("No answer came back.")
    return words.sentences(words.option(result, plain.choice), plain.bottom_line)


def outcome(result: Result, known: Outcome) -> str:
    lang = language(result)
    say = lang.say
    if known.run in ("", result.run):
        followed = say("following the verdict") if known.followed else say("against the verdict")
    else:
        followed = (
            say("following another of its verdicts")
            if known.followed
            else say("against another of its verdicts")
        )
    chose = say(
        "Recorded {day}: chose {choice}, {followed}.",
        day=lang.date(known.at.date()),
        choice=words.quoted(result, known.chose),
        followed=followed,
    )
    went = {
        "well": say("It went well."),
        "mixed": say("The result was mixed."),
        "badly": say("It went badly."),
    }
    return words.sentences(chose, went.get(known.went or ""), known.note)


def _passes(result: Result) -> list[str]:
    say = language(result).say
    names = {
        "research": say("Research"),
        "moderator": say("Moderator"),
        "fact_check": say("Fact-check"),
    }
    lines = []
    for key, gate in result.passes.items():
        name = names.get(key) or words.spaced(key)
        if gate.ran:
            lines.append(say("{name} ran: {why}", name=name, why=words.stop(gate.why)))
        else:
            lines.append(say("{name} did not run: {why}", name=name, why=words.stop(gate.why)))
    return lines


def _sources(result: Result) -> list[str]:
    say = language(result).say
    read = []
    for source in result.sources:
        name = (
            say("{name} from the workspace", name=source.name) if source.kind == "workspace" else source.name
        )
        read.append(f"{name} ({source.note})" if source.note else name)
    lines = []
    if read:
        lines.append(say("Read: {files}", files="; ".join(read)))
    if result.left_out:
        lines.append(
            say("Left out: {files}", files="; ".join(f"{f.name} ({f.reason})" for f in result.left_out))
        )
    if result.drew_on:
        lines.append(say("Past decisions drawn on: {runs}", runs=", ".join(result.drew_on)))
    if result.digs:
        lines.append(say("Closer looks at this decision: {runs}", runs=", ".join(result.digs)))
    return lines


def _gaps(result: Result) -> list[str]:
    # The status has given a partial run's gaps, and the cause of those that block a run.
    if result.status == "partial":
        return []
    causes = tuple(call.error for call in result.calls if call.error and call.error in (result.blocker or ""))
    return [language(result).say("Gap: {gap}", gap=gap) for gap in result.gaps if not gap.endswith(causes)]


def limits(result: Result) -> list[str]:
    notes = [note for note in result.notes if note != result.chair_stand_in]
    return [*_gaps(result), *notes, *_passes(result), *_sources(result)]


def _usage(result: Result) -> list[str]:
    lang, used = language(result), result.usage
    parts = [lang.count("{number} call", "{number} calls", used.calls)]
    if not used.calls:
        return parts
    if used.input_tokens is not None and used.output_tokens is not None:
        sent, got = lang.amount(used.input_tokens), lang.amount(used.output_tokens)
        parts.append(lang.say("{sent} tokens in, {got} out", sent=sent, got=got))
    parts.append(
        lang.say("cost unknown") if used.cost is None else lang.say("cost {cost}", cost=dollars(used.cost))
    )
    return parts


def footer(result: Result) -> str:
    say = language(result).say
    depth = {"quick": say("quick council"), "standard": say("standard council"), "deep": say("deep council")}
    status = {
        "complete": say("complete"),
        "partial": say("partial"),
        "simulated": say("simulated"),
        "incomplete": say("incomplete"),
        "running": say("running"),
        "waiting": say("waiting"),
    }
    return " · ".join(
        [say("Run {run}", run=result.run), depth[result.depth], status[result.status], *_usage(result)]
    )
