"""The whole record as Markdown: every packet, every attempt, and how the review was blinded."""

import json
from datetime import UTC

from decision_council.engine.result import Result
from decision_council.protocol import events as ev
from decision_council.protocol.base import Computation
from decision_council.protocol.decision_model import Model
from decision_council.protocol.gaps import label
from decision_council.protocol.record import Record, Task
from decision_council.protocol.roles import ROLES
from decision_council.protocol.text import dollars
from decision_council.reports import account, tally, verdict_text, words, working
from decision_council.reports.markdown import (
    blocks,
    bullets,
    fenced,
    grid,
    inline,
    labelled,
    listed,
    section,
    table,
)

_OUTCOMES = {
    "accepted": "accepted",
    "refused": "refused, and not used",
    "failed": "failed",
    "unused": "came too late, and not used",
}
_KEY = (
    "Capture is *verified* when this program sent the packet and received the reply, *copied* when an outside "
    "agent relayed it, and *reconstructed* when the agent wrote it from memory. Isolation is *separate* for a "
    "fresh context, *shared* for one that held other calls, and *unverified* when nobody could tell. Texts are "
    "word for word, except that control characters are spelled out and hidden reasoning is never kept."
)


def _block(title: str, text: str) -> str:
    return blocks(f"**{title}**", fenced(text)) if text else ""


def _computation(number: int, done: Computation) -> str:
    return blocks(
        labelled(f"Script {number}", done.purpose) or f"**Script {number}**",
        fenced(done.code, "python"),
        _block("It printed", done.output),
        _block("It failed", done.error or ""),
    )


def _model(result: Result, model: Model) -> str:
    chances = (
        [c.option, f"{c.share:.1%}", *(f"{n:,.6g}" for n in (c.low, c.median, c.high))] for c in model.chances
    )
    return blocks(
        "**Its decision model, as run**",
        grid(working.inputs(result, model)),
        fenced(model.code, "python"),
        grid(working.figures(result, model)),
        *(grid(working.cells(result, each)) for each in model.tables),
        table(["Option", "Ahead in", "10th percentile", "Median", "90th percentile"], chances),
        inline(working.method(result, model)),
    )


def _attempt(result: Result, number: int, attempt: ev.Attempt) -> str:
    facts = [
        f"model {attempt.model or 'not declared'}",
        f"{attempt.at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
        *([f"{attempt.seconds:.1f} s"] if attempt.seconds is not None else []),
        f"capture {attempt.capture}",
        f"isolation {attempt.isolation}",
    ]
    if used := attempt.usage:
        sent, got = ("unknown" if n is None else f"{n:,}" for n in (used.input_tokens, used.output_tokens))
        facts += [f"tokens in {sent}, out {got}", f"cost {dollars(used.cost)}"]
    remarks = {
        "Reused from the parent run, and paid for there.": attempt.reused,
        "Started beside a stalled attempt.": attempt.second,
        "It never finished, so the usage is an estimate.": attempt.estimated,
    }
    return section(
        f"Attempt {number}: {_OUTCOMES[attempt.outcome]}",
        listed([" · ".join(facts), *(remark for remark, holds in remarks.items() if holds)]),
        labelled(f"Error ({attempt.failure})" if attempt.failure else "Error", attempt.error),
        _block("Sent after the packet", attempt.addition),
        _block("Returned", attempt.text),
        *(_computation(number, done) for number, done in enumerate(attempt.computations, 1)),
        _model(result, attempt.decision_model) if attempt.decision_model else "",
        table(
            ["Cited page", "Quoted words", "Found", "Detail"],
            ([c.url, c.quote or "", c.state.replace("_", " "), c.detail] for c in attempt.citations),
        ),
        level=4,
    )


def _standing(record: Record, result: Result, task: Task) -> str:
    if task.voided:
        return " (superseded)"
    rulings = [each for each in record.tasks() if ROLES[each.call.role].rules and each.accepted]
    if not task.accepted or task not in rulings:
        return ""
    if result.verdict and task is rulings[-1]:
        return " (the verdict)"
    return " (from the parent run)" if task.accepted.reused else " (a draft, not the verdict)"


def _call(record: Record, result: Result, task: Task, schemas: list[str]) -> str:
    call = task.call
    schema = json.dumps(call.reply_schema, ensure_ascii=False)
    if schema not in schemas:
        schemas.append(schema)
    shown = ", ".join(f"{letter} = {words.names(result, [each])}" for letter, each in call.letters.items())
    return section(
        f"{label(record, task)}: call {call.id}{_standing(record, result, task)}",
        bullets(
            [
                labelled("No longer counts", task.voided),
                labelled("Given up", None if task.accepted else task.gave_up),
                labelled("Shown in this order", shown),
                labelled("Searches", "; ".join(call.queries)),
                labelled("Reply schema", f"number {schemas.index(schema) + 1}, at the end"),
                labelled("Pictures sent", "; ".join(picture.name for picture in call.pictures)),
                "No reply yet." if task.open else "",
            ]
        ),
        _block("Packet, after the round's shared start" if task.shared else "Packet", call.text),
        *(_attempt(result, number, attempt) for number, attempt in enumerate(task.attempts, 1)),
        level=3,
    )


def _rounds(record: Record, result: Result, schemas: list[str]) -> list[str]:
    """In the order issued, so a round that was done again appears again."""
    issued = [event for event in record.events if isinstance(event, ev.Issued)]
    home = {call.id: place for place, event in enumerate(issued) for call in event.calls}
    for event in record.events:
        if isinstance(event, ev.Replaced):
            home[event.by] = home[event.call]
    return [
        section(
            f"Round: {event.round.replace('_', ' ')}"
            + ("" if record.rounds.get(event.round) is event else " (superseded)"),
            listed(
                f"Removed from {words.names(result, [r.seat])}'s answer: “{r.text}”" for r in event.removals
            ),
            _block("Shared start of every packet in this round", event.shared),
            *(
                _call(record, result, task, schemas)
                for id_, task in record.history.items()
                if home[id_] == place
            ),
        )
        for place, event in enumerate(issued)
    ]


def _blinding(result: Result) -> str:
    return blocks(
        table(
            ["Letter", "Seat", "Model", "Call", "Removed for reviewers"],
            (
                [a.letter, a.name, a.model or "not declared", a.call, "; ".join(a.removed) or "nothing"]
                for a in sorted(result.answers, key=lambda answer: answer.letter)
            ),
        ),
        "Orders and raw ballots use the letters above. Each review call lists the letters that it was shown."
        if result.reviews
        else "",
        table(
            ["Reviewer", "Call", "Order shown", "Raw ballot, best first", "Own vote left out"],
            (
                [tally.reviewer(result, r.call), r.call, *map(" ".join, (r.order, r.ranking, r.left_out))]
                for r in result.reviews
            ),
        ),
        table(["Place", "Seat", "Letter", "Mean rank"], (row[:4] for row in tally.standings(result))),
    )


def _intervention(result: Result, event: ev.Event) -> str:
    match event:
        case ev.Clarified():
            return labelled("Clarifying question answered", event.answer or "left to the stated assumption")
        case ev.Approved():
            return labelled("Brief approved", event.brief.model_dump_json(exclude_defaults=True))
        case ev.Replaced():
            return labelled(f"Call {event.call} replaced by {event.by}", event.reason)
        case ev.GaveUp():
            return labelled(f"Gave up on call {event.call}", event.reason)
        case ev.Stopped():
            return labelled("Stopped", event.reason)
        case ev.Resumed():
            return labelled("Resumed", ", ".join(event.setup.every_model) or "by an outside agent")
        case ev.Stressed():
            trials = (f"{account.trial(result, trial)}, run {trial.run}" for trial in event.trials)
            return f"{labelled('Stress test', event.summary)}\n{listed(trials)}".strip()
        case ev.Outcome():
            return labelled("Outcome", account.outcome(result, event))
        case ev.OutcomeRemoved():
            return labelled("Outcome removed", f"{event.at:%Y-%m-%d}")
        case ev.Settled():
            said = words.sentences(f"{event.state}, on {event.at:%Y-%m-%d}", event.note)
            return labelled(f"Tripwire {event.number}", said)
        case ev.Forgot():
            return labelled("Past decisions' text removed", ", ".join(event.runs))
    return ""


def _settings(record: Record) -> str:
    spec = record.spec
    return listed(
        [
            f"Started {record.created.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC, with seed {spec.seed}",
            f"Models: {', '.join(record.spec.setup.every_model) or 'those of an outside agent'}",
            f"Reviewers: {spec.reviewers}; letters: {spec.letters}; quorum: {spec.quorum or 'a majority'}",
            *(f"Option given: {option}" for option in spec.options),
        ]
    )


def transcript(record: Record, result: Result) -> str:
    schemas: list[str] = []
    rounds = _rounds(record, result, schemas)
    return (
        blocks(
            verdict_text.opening(result, f"Transcript: {words.title(result)}"),
            verdict_text.body(result),
            "---",
            verdict_text.after_advice(result),
            section("The record", _KEY, _settings(record), _block("The question as asked", result.question)),
            section("Letters, orders and ballots", _blinding(result)),
            section("Outside facts", verdict_text.facts(result, [*result.evidence, *result.claims])),
            section("What happened along the way", bullets(_intervention(result, e) for e in record.events)),
            *rounds,
            section("Reply schemas", *(_block(f"Schema {n}", text) for n, text in enumerate(schemas, 1))),
        )
        + "\n"
    )
