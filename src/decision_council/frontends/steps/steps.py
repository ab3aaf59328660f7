"""Step mode: an outside agent performs the calls, and the engine does everything else."""

import asyncio
from typing import Any, Literal

from pydantic import Field

from decision_council import reports
from decision_council.engine import Engine, judge, now
from decision_council.engine.assemble import status
from decision_council.engine.result import Result
from decision_council.errors import Conflict, InputError
from decision_council.inputs.intake import checked_text
from decision_council.protocol.base import Frozen, Isolation, Status
from decision_council.protocol.events import Attempt
from decision_council.protocol.packets import schema_note
from decision_council.protocol.planner import Blocked, Finished, Work, plan
from decision_council.protocol.record import Record, Task
from decision_council.protocol.roles import ROLES
from decision_council.runner.tools import complete
from decision_council.service import saving

DISCIPLINE = (
    "You are playing every seat, so guard against agreeing with yourself. Before the first answer, jot down "
    "the two or three replies that come to mind at once, and have one advisor make the case against the most "
    "tempting. Take one packet at a time, work from that packet alone, and submit it before opening the next. "
    "Never go back to an earlier reply. As a reviewer, go by the letters, and find the best point and the worst "
    "flaw of each answer. As the chair, rule on the positions, cruxes and reviews in the packet, not on what "
    "you thought at the start. Tell the user that the council was simulated."
)


class Shown(Frozen):
    """A picture that goes with a prompt."""

    name: str
    media_type: str
    path: str | None = None
    """Its file, on the command line. Over MCP it is image content instead."""


class Packet(Frozen):
    """One call, with nothing that tells whose seat it is but the prompt itself."""

    id: str
    role: str
    tier: Literal["cheap", "strong"]
    search: bool
    problem: str | None
    """Why the last reply to it could not be used."""
    pictures: list[Shown]
    prompt: str
    # A model cannot have a field called `schema`.
    reply_schema: dict[str, Any] = Field(alias="schema")


class Step(Frozen):
    """What the coordinator needs in order to go on."""

    run: str
    status: Status
    calls: list[Packet] = []
    discipline: str | None = None
    clarifying_question: str | None = None
    blocker: str | None = None
    report: str | None = None
    """The verdict in Markdown, once the run has one."""
    files: list[str] = []


class Declared(Frozen):
    """How the host says a reply was made. Nothing here can be checked."""

    model: str | None = None
    isolation: Isolation = "unverified"
    capture: Literal["copied", "reconstructed"] = "copied"


class Receipt(Frozen):
    run: str
    call: str
    outcome: Literal["accepted", "refused", "failed", "unused"]
    problem: str | None
    status: Status
    open: int
    """Calls that now wait for a reply, in this round or the one it opened."""

    def unless_refused(self) -> "Receipt":
        if self.outcome == "refused":
            raise InputError(
                f"The reply was refused. {self.problem} Submit the whole object again, corrected."
            )
        return self


def _packet(task: Task) -> Packet:
    call = task.call
    return Packet(
        id=call.id,
        role=call.role,
        tier="strong" if ROLES[call.role].strong else "cheap",
        search=bool(call.queries),
        problem=task.attempts[-1].error if task.attempts else None,
        pictures=[Shown(name=each.name, media_type=each.media_type) for each in call.pictures],
        prompt=task.prompt + schema_note(call.reply_schema),
        schema=call.reply_schema,
    )


def own_record(engine: Engine, run: str) -> Record:
    record = engine.record(run)
    if record.spec.driver != "agent":
        raise Conflict(f"Run {run} is performed by configured models, not in step mode. Show or resume it.")
    return record


def _conclude(engine: Engine, run: str) -> Result:

    return saving.conclude(engine, run, keep_deep=True)


def next_step(engine: Engine, run: str) -> Step:
    record, step = own_record(engine, run), engine.next(run)
    if isinstance(step, Work):
        return Step(
            run=run,
            status="waiting",
            # Ids are digests, so this order says nothing of the seats.
            calls=sorted(map(_packet, step.tasks), key=lambda packet: packet.id),
            discipline=DISCIPLINE if record.spec.one_context else None,
        )

    result = _conclude(engine, run) if isinstance(step, Blocked | Finished) else engine.result(run)
    return Step(
        run=run,
        status=result.status,
        clarifying_question=result.clarifying_question,
        blocker=result.blocker,
        report=reports.verdict(result) if result.verdict else None,
        files=result.files,
    )


def _receipt(engine: Engine, record: Record, call: str, outcome: Any, problem: str | None) -> Receipt:
    step = plan(record)[0]
    if isinstance(step, Finished):
        _conclude(engine, record.run)
    waiting = len(step.tasks) if isinstance(step, Work) else 0
    return Receipt(
        run=record.run, call=call, outcome=outcome, problem=problem, status=status(record, step), open=waiting
    )


def submit(engine: Engine, run: str, name: str, text: str, declared: Declared) -> Receipt:
    """Keeps the reply whatever comes of it. A refused one leaves the call open."""
    record = own_record(engine, run)
    task, spec = record.task(name), record.spec
    attempt = Attempt(
        call=task.call.id,
        at=now(),
        text=text,
        addition=schema_note(task.call.reply_schema),
        model=declared.model or None,
        capture=declared.capture,
        isolation="shared" if spec.one_context else declared.isolation,
    )
    attempt = judge(task.call, attempt)
    if attempt.reply and not task.accepted:
        attempt = asyncio.run(complete(engine.journal, record, task.call, attempt))
    record = engine.submit(run, attempt)
    task = record.task(attempt.call)
    if not attempt.reply:
        return _receipt(engine, record, attempt.call, "refused", attempt.error)
    if task.accepted and not task.voided:
        return _receipt(engine, record, attempt.call, "accepted", None)
    late = task.voided or "The council went on without this call. Replace it to have it count."
    return _receipt(engine, record, attempt.call, "unused", late)


def fail(engine: Engine, run: str, name: str, reason: str) -> Receipt:

    call, reason = own_record(engine, run).task(name).call.id, checked_text(reason, "reason")
    record = engine.give_up(run, call, reason)
    if not record.task(call).gave_up:
        raise Conflict(f"Call {call} has a reply or no longer counts, so it cannot fail.")
    return _receipt(engine, record, call, "failed", None)
