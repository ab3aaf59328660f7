"""What code says about a result, worded once for every format. All of it is plain text, to be escaped."""

from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from decision_council.engine.result import Answer, FollowUp, Provenance, Rebuttal, Result, Verdict
from decision_council.protocol.base import OTHER, Level
from decision_council.protocol.claims import CheckedFact
from decision_council.protocol.language import Language
from decision_council.protocol.verdict.stored import Block, Tripwire

_TITLE_LENGTH = 160
_language = lru_cache(maxsize=32)(Language)


class Notice(NamedTuple):
    headline: str
    lines: list[str]
    command: str | None = None


def language(result: Result) -> Language:
    return _language(result.language)


def counted(number: int, noun: str) -> str:
    """In English, for the pages around a report."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def stop(text: str) -> str:
    """As a sentence, so that another can follow it."""
    text = text.strip()
    if not text or text.rstrip("\"'”“’»)」） \u00a0").endswith(tuple(".!?…。！？:：؟।")):
        return text
    return f"{text}。" if "\u3040" <= text[-1] <= "\u9fff" else f"{text}."


def sentences(*parts: str | None) -> str:
    return " ".join(stop(part) for part in parts if part)


def spaced(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def title(result: Result) -> str:
    text = " ".join((result.brief.decision if result.brief else result.question).split())
    if not text:
        return language(result).say("Run {run}", run=result.run)
    return text if len(text) <= _TITLE_LENGTH else text[:_TITLE_LENGTH].rstrip() + "…"


def option(result: Result, choice: str) -> str:
    return language(result).say("another course") if choice == OTHER else choice


def quoted(result: Result, choice: str) -> str:
    return option(result, choice) if choice == OTHER else language(result).say("“{words}”", words=choice)


def choice(result: Result, said: Answer | Rebuttal) -> str:
    return language(result).say(
        "{choice} (confidence {level} of 100)", choice=option(result, said.choice), level=said.confidence
    )


def provenance(made: Provenance) -> str:
    return f"model {made.model or 'not declared'} · capture {made.capture} · isolation {made.isolation}"


def names(result: Result, seats: Iterable[str]) -> str:
    known = {"moderator": language(result).say("Moderator")} | {a.seat: a.name for a in result.answers}
    return ", ".join(known.get(seat) or seat.replace("_", " ").title() for seat in dict.fromkeys(seats))


def status(result: Result) -> Notice | None:
    """What must be said before anything else."""
    lang, run = language(result), result.run
    say = lang.say
    match result.status, result.waiting_for:
        case "partial", _:
            return Notice(say("Partial: the chair ruled without every call."), result.gaps)
        case "simulated", _:
            played = say(
                "One context played every seat. The answers were not independent, nor the review blind."
            )
            return Notice(say("Simulated: this was not a real council."), [played])
        case "incomplete", _:
            return Notice(
                say("Incomplete: there is no verdict."), [result.blocker or ""], f"council resume {run}"
            )
        case "running", _:
            returned = sum(call.state == "returned" for call in result.calls)
            so_far = lang.count("{number} call returned so far.", "{number} calls returned so far.", returned)
            return Notice(say("Running: there is no verdict yet."), [so_far])
        case "waiting", "question":
            asked = [result.clarifying_question or ""]
            return Notice(say("Waiting for your answer."), asked, f"council resume {run} --answer '...'")
        case "waiting", "brief":
            return Notice(say("Waiting for you to approve the brief."), [], f"council resume {run} --yes")
        case "waiting", _:
            owed = ", ".join(call.label for call in result.calls if call.state == "open")
            return Notice(
                say("Waiting for an outside agent's replies."),
                [say("Still to come: {calls}.", calls=owed)],
                f"council next {run}",
            )
    return None


def superseded(result: Result) -> Notice | None:
    if not (current := result.superseded_by):
        return None
    headline = language(result).say(
        "Superseded: run {run} holds this decision's current verdict.", run=current
    )
    return Notice(headline, [], f"council show {current}")


def stand_in(result: Result) -> Notice | None:
    return Notice(result.chair_stand_in, []) if result.chair_stand_in else None


def _dig(result: Result, asked: FollowUp) -> Notice:
    say = language(result).say
    changed = result.verdict.advice_changed if result.verdict else None
    if changed is None:
        return Notice(say("A closer look at run {run}.", run=asked.parent), [asked.text])
    if changed:
        headline = say("This closer look does not bear out the verdict of run {run}.", run=asked.parent)
    else:
        headline = say("This closer look bears out the verdict of run {run}.", run=asked.parent)
    return Notice(headline, [asked.text])


def _second_ruling(result: Result, asked: FollowUp) -> Notice:
    say, ruling = language(result).say, result.verdict
    if asked.kind == "update":
        about = say("Your update to run {run}", run=asked.parent)
    else:
        about = say("Your objection to run {run}", run=asked.parent)
    lines = [f"{about}: {asked.text}" if asked.text else stop(about)]
    if not ruling:
        return Notice(say("There is no new ruling yet."), lines)
    reworded = ruling.bottom_line != asked.earlier_bottom_line
    # Runs stored before the chair was asked can be judged only by their wording.
    revised = reworded if ruling.advice_changed is None else ruling.advice_changed
    if reworded and (asked.changed or revised):
        lines.append(say("The advice was: {advice}", advice=asked.earlier_bottom_line))
    if asked.changed:
        return Notice(say("The verdict changed."), lines)
    if not revised:
        return Notice(say("The verdict stands."), lines)
    if asked.changed is None:
        return Notice(say("The advice is revised."), lines)
    return Notice(say("The choice stands, but the advice within it is revised."), lines)


def follow_up(result: Result) -> Notice | None:
    if not (asked := result.follow_up):
        return None
    if asked.kind == "stress":
        return Notice(language(result).say("A stress trial of run {run}.", run=asked.parent), [asked.text])
    return _dig(result, asked) if asked.kind == "dig" else _second_ruling(result, asked)


def failed_checks(result: Result) -> Notice | None:
    if not (audit := result.audit):
        return None
    lang = language(result)
    failed = sorted((each for each in audit.findings if each.failed), key=lambda each: not each.deciding)
    lines = [each.message for each in failed]
    if not audit.ready_to_act:
        return Notice(lang.say("Not ready to act on: a check that the advice rests on failed."), lines)
    return (
        Notice(lang.count("A check failed.", "{number} checks failed.", len(lines)), lines) if lines else None
    )


def reply_label(result: Result) -> str | None:
    """Set where the chair's response is to the asker, and so belongs in the advice."""
    say = language(result).say
    labels = {"disagree": say("On your objection"), "update": say("On your update")}
    return labels.get(result.follow_up.kind) if result.follow_up else None


def level(result: Result, confidence: Level) -> str:
    say = language(result).say
    return {"low": say("low"), "medium": say("medium"), "high": say("high")}[confidence]


def confidence(result: Result, ruling: Verdict) -> str:
    return language(result).say("Confidence: {level}", level=level(result, ruling.confidence))


def cap(result: Result, ruling: Verdict) -> str | None:
    """The chair's reason argues for its own level, so the reader must know that code lowered it."""
    if not result.audit or ruling.confidence == ruling.chair_confidence:
        return None
    return language(result).say(
        "lowered from {level}: {why}",
        level=level(result, ruling.chair_confidence),
        why="; ".join(result.audit.cap_reasons),
    )


def door(result: Result, ruling: Verdict) -> str | None:
    say = language(result).say
    doors = {"one-way": say("One-way door: costly to undo."), "two-way": say("Two-way door: can be undone.")}
    return doors[ruling.door] if ruling.door else None


def why(ruling: Verdict) -> list[Block]:
    """Runs stored by the first release have the plain text alone."""
    return ruling.why or [Block(text=ruling.recommendation)]


def runner_up(ruling: Verdict) -> str | None:
    return None if ruling.runner_up in (ruling.choice, OTHER) else ruling.runner_up


def due(result: Result, wire: Tripwire) -> str:
    lang = language(result)
    try:
        return lang.date(date.fromisoformat(wire.date))
    except ValueError:
        return wire.date or lang.say("Any time")


def tripwire(result: Result, wire: Tripwire) -> str:
    return language(result).say("{signal} Then: {action}", signal=stop(wire.signal), action=stop(wire.action))


def flipped(result: Result) -> str | None:
    held = [each.held for each in result.stress.trials if each.held is not None] if result.stress else []
    if all(held):
        return None
    return language(result).count(
        "A stress test flipped this choice in {flips} of {number} rerun.",
        "A stress test flipped this choice in {flips} of {number} reruns.",
        len(held),
        flips=held.count(False),
    )


def standing(result: Result, checked: CheckedFact) -> str:
    say = language(result).say
    return {
        "confirmed": say("Confirmed"),
        "partly": say("Partly true"),
        "unverified": say("Unverified"),
        "false": say("False"),
    }[checked.standing]


def fact(result: Result, checked: CheckedFact) -> str:
    say = language(result).say
    correction = checked.correction and say("Correction: {words}", words=checked.correction)
    said = sentences(checked.claim, correction, checked.why)
    source = ", ".join(filter(None, [checked.url, checked.date]))
    return f"{said} {say('Source: {source}', source=source)}" if source else said


def _relied_on(result: Result) -> list[CheckedFact]:
    made = {each.claim for each in result.verdict.outside_facts} if result.verdict else set()
    return [checked for checked in result.claims if checked.claim in made]


def disproved(result: Result) -> list[CheckedFact]:
    """Claims that the verdict still makes, though a source says otherwise."""
    return [checked for checked in _relied_on(result) if checked.standing in ("false", "partly")]


def unconfirmed(result: Result, *, key: bool = True) -> str:
    """The claims that the verdict falls without, or else the others."""
    made = (
        {each.claim for each in result.verdict.outside_facts if each.key == key} if result.verdict else set()
    )
    return sentences(
        *(each.claim for each in result.claims if each.standing == "unverified" and each.claim in made)
    )
