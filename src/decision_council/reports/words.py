"""What code says about a result, worded once for every format. All of it is plain text, to be escaped."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from decision_council.engine.result import Answer, Provenance, Rebuttal, RedTeam, Result, Verdict
from decision_council.protocol.base import OTHER
from decision_council.protocol.claims import CheckedFact
from decision_council.protocol.events import Outcome, Trial
from decision_council.protocol.text import dollars
from decision_council.protocol.verdict.findings import Audit, Finding
from decision_council.protocol.verdict.stored import BlindSpot, View

AUDIT_LABEL = "Audit by code, not the chair's words"
NOT_READY = "Not ready to act on: a check that the advice rests on failed."
DOORS = {"one-way": "One-way door: costly to undo", "two-way": "Two-way door: can be undone"}
_STANDINGS = {"confirmed": "Confirmed", "partly": "Partly true", "unverified": "Unverified", "false": "False"}
_TITLE_LENGTH = 160


class Notice(NamedTuple):
    headline: str
    lines: list[str]
    command: str | None = None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def stop(text: str) -> str:
    """As a sentence, so that another can follow it."""
    text = text.strip()
    return text if text.rstrip("\"'”’)").endswith(tuple(".!?…。！？:")) else f"{text}."


def title(result: Result) -> str:
    text = " ".join((result.brief.decision if result.brief else result.question).split())
    return text if len(text) <= _TITLE_LENGTH else text[:_TITLE_LENGTH].rstrip() + "…"


def option(choice: str) -> str:
    return "another course" if choice == OTHER else choice


def quoted(choice: str) -> str:
    return option(choice) if choice == OTHER else f"“{choice}”"


def choice(said: Answer | Rebuttal) -> str:
    return f"{option(said.choice)} (confidence {said.confidence} of 100)"


def spaced(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def declared(value: float, unit: str | None) -> str:
    """Unrounded. The unit stands apart, because 0.15 with "%" may mean 15%."""
    return f"{value:,.15g}" + (f" [{unit}]" if unit else "")


def provenance(made: Provenance) -> str:
    return f"model {made.model or 'not declared'} · capture {made.capture} · isolation {made.isolation}"


def names(result: Result, seats: Iterable[str]) -> str:
    known = {answer.seat: answer.name for answer in result.answers}
    return ", ".join(known.get(seat) or seat.replace("_", " ").title() for seat in dict.fromkeys(seats))


def status(result: Result) -> Notice | None:
    """What must be said before anything else."""
    run = result.run
    match result.status, result.waiting_for:
        case "partial", _:
            return Notice("Partial: the chair ruled without every call.", result.gaps)
        case "simulated", _:
            played = "One context played every seat. The answers were not independent, nor the review blind."
            return Notice("Simulated: this was not a real council.", [played])
        case "incomplete", _:
            return Notice("Incomplete: there is no verdict.", [result.blocker or ""], f"council resume {run}")
        case "running", _:
            returned = sum(call.state == "returned" for call in result.calls)
            return Notice(
                "Running: there is no verdict yet.", [f"{counted(returned, 'call')} returned so far."]
            )
        case "waiting", "question":
            asked = [result.clarifying_question or ""]
            return Notice("Waiting for your answer.", asked, f"council resume {run} --answer '...'")
        case "waiting", "brief":
            return Notice(
                "Waiting for you to approve the brief: in the web app, or with `council resume --yes`.", []
            )
        case "waiting", _:
            owed = ", ".join(call.label for call in result.calls if call.state == "open")
            return Notice(
                "Waiting for an outside agent's replies.",
                [f"Still to come: {stop(owed)}"],
                f"council next {run}",
            )
    return None


def follow_up(result: Result) -> Notice | None:
    if not (asked := result.follow_up):
        return None
    if asked.kind != "disagree":
        what = "A closer look at" if asked.kind == "dig" else "A stress trial of"
        return Notice(f"{what} run {asked.parent}.", [asked.text])
    headline = {
        True: "The verdict changed.",
        False: "The verdict stands: the choice is unchanged.",
        None: "Both verdicts chose an unlisted course: the chair's response says whether it changed.",
    }[asked.changed]
    lines = [f"Your objection to run {asked.parent}: {asked.text}"]
    if not result.verdict:
        return Notice("The objection has no ruling yet.", lines)
    if result.verdict.bottom_line != asked.earlier_bottom_line:
        lines.append(f"The advice is revised. It was: {asked.earlier_bottom_line}")
    return Notice(headline, lines)


def response_label(result: Result) -> str:
    objected = result.follow_up and result.follow_up.kind == "disagree"
    return "Response to your objection" if objected else "Response to the challenges"


def confidence_cap(result: Result) -> str | None:
    verdict, audit = result.verdict, result.audit
    if not verdict or not audit or verdict.confidence == verdict.chair_confidence:
        return None
    why = "; ".join(audit.cap_reasons)
    return (
        f"Confidence is capped at {verdict.confidence}, from the chair's {verdict.chair_confidence}: {why}."
    )


def audit_summary(audit: Audit) -> str:
    if not audit.checks:
        return "The verdict held nothing that code could check."
    failed = sum(finding.failed for finding in audit.findings)
    open_ = len(audit.findings) - failed
    found = [f"{failed} failed"] * bool(failed) + [f"{open_} could not be confirmed"] * bool(open_)
    return f"{counted(audit.checks, 'check')} ran: {', '.join(found) or 'none failed'}."


def findings(audit: Audit) -> list[Finding]:
    """Gravest first."""
    return sorted(audit.findings, key=lambda finding: (not finding.failed, not finding.deciding))


def finding_label(finding: Finding) -> str:
    if not finding.failed:
        return "Unconfirmed"
    return "Failed, and the advice rests on it" if finding.deciding else "Failed"


def doubted(result: Result) -> list[CheckedFact]:
    """A key claim with no source has a finding of its own, which says all there is to say."""
    key = {fact.claim for fact in result.verdict.outside_facts if fact.key} if result.verdict else set()
    return [
        fact for fact in result.claims if fact.standing != "confirmed" and (fact.url or fact.claim not in key)
    ]


def attack(red_team: RedTeam) -> str:
    """Its opening sentence, which is asked to hold the charge."""
    opening, *rest = re.split(r"(?<=[.!?]) (?=[A-Z])", red_team.case_against, maxsplit=1)
    return opening + " (The transcript has the rest.)" * bool(rest)


def standing(fact: CheckedFact) -> str:
    return _STANDINGS[fact.standing]


def fact(checked: CheckedFact) -> str:
    correction = f"Correction: {checked.correction}" if checked.correction else None
    source = ", ".join(filter(None, [checked.url, checked.date]))
    said = " ".join(stop(part) for part in (checked.claim, correction, checked.why) if part)
    return f"{said} Source: {source}" if source else said


def runner_up(verdict: Verdict) -> str | None:
    return None if verdict.runner_up in (verdict.choice, OTHER) else verdict.runner_up


def view(result: Result, held: View) -> str:
    return f"{held.point} ({names(result, held.seats)})" if held.seats else held.point


def origin(spot: BlindSpot) -> str:
    if spot.origin == "reviewers":
        return f"raised by {counted(spot.reviewers, 'reviewer') if spot.reviewers else 'reviewers'}"
    return "an advisor's unanswered question" if spot.origin == "advisor" else f"raised by the {spot.origin}"


def trial(rerun: Trial) -> str:
    held = {True: "held", False: "flipped", None: "cannot be told"}[rerun.held]
    return f"{rerun.change}: " + (f"{held} ({option(rerun.choice)})" if rerun.choice else "no verdict")


def flipped(result: Result) -> str | None:
    held = [each.held for each in result.stress.trials if each.held is not None] if result.stress else []
    if all(held):
        return None
    return f"A stress test flipped this choice in {held.count(False)} of {counted(len(held), 'rerun')}."


def plain_answer(plain: Trial | None) -> str | None:
    if plain is None:
        return None
    if plain.choice is None:
        return "No answer came back."
    return f"{stop(option(plain.choice))} {plain.bottom_line or ''}".strip()


def outcome(known: Outcome) -> str:
    followed = "following the verdict" if known.followed else "against the verdict"
    went = {"well": "It went well.", "mixed": "The result was mixed.", "badly": "It went badly."}
    parts = [f"Recorded {known.at:%Y-%m-%d}: chose “{known.chose}”, {followed}.", went.get(known.went or "")]
    return " ".join(filter(None, [*parts, known.note]))


def _passes(result: Result) -> list[str]:
    return [
        f"{name.replace('_', '-').capitalize()} {'ran' if line.ran else 'did not run'}: {stop(line.why)}"
        for name, line in result.passes.items()
    ]


def _sources(result: Result) -> list[str]:
    read = [
        source.name
        + " from the workspace" * (source.kind == "workspace")
        + (f" ({source.note})" if source.note else "")
        for source in result.sources
    ]
    left = [f"{file.name} ({file.reason})" for file in result.left_out]
    return [f"{label}: {'; '.join(files)}" for label, files in (("Read", read), ("Left out", left)) if files]


def limits(result: Result) -> list[str]:
    # The status has given a partial run's gaps, and the cause of those that block a run.
    causes = {call.error for call in result.calls if call.error and call.error in (result.blocker or "")}
    untold = [gap for gap in result.gaps if not gap.endswith(tuple(causes))]
    gaps = [] if result.status == "partial" else [f"Gap: {gap}" for gap in untold]
    return [*gaps, *result.notes, *_passes(result), *_sources(result)]


def _usage(result: Result) -> str:
    used = result.usage
    parts = [counted(used.calls, "call")]
    if not used.calls:
        return parts[0]
    if used.input_tokens is not None and used.output_tokens is not None:
        parts.append(f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out")
    return " · ".join([*parts, "cost unknown" if used.cost is None else f"cost {dollars(used.cost)}"])


def footer(result: Result) -> str:
    return f"Run {result.run} · {result.depth} council · {result.status} · {_usage(result)}"
