"""Start, next, submit, replace: the operations that every front end shares. Safe across threads and processes."""

import secrets
import shutil
import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from decision_council.engine.assemble import assemble
from decision_council.engine.cards import summarise
from decision_council.engine.journal.sql import Journal
from decision_council.engine.journal.summary import Summary
from decision_council.engine.result import Result
from decision_council.errors import Conflict, InputError, NotFound
from decision_council.inputs import paths
from decision_council.protocol import events as ev
from decision_council.protocol.parsing import MAX_REPLY_BYTES, Refused, parse, without_thinking
from decision_council.protocol.planner import Blocked, Finished, Plan, Work, back_to, call_id, plan
from decision_council.protocol.record import Record
from decision_council.protocol.replies import Brief
from decision_council.protocol.rounds import Ask
from decision_council.protocol.spec import Spec
from decision_council.protocol.verdict.closing import closing

KEY_REUSED = "This Idempotency-Key was already used for a different request."
_RUNS_KEPT_IN_MEMORY = 128


def now() -> datetime:
    return datetime.now(UTC)


def judge(call: ev.Call, attempt: ev.Attempt) -> ev.Attempt:
    """The attempt as it will be kept: without hidden reasoning, and accepted or refused."""
    text = without_thinking(attempt.text.encode(errors="replace").decode())
    try:
        return attempt.model_copy(update={"text": text, "outcome": "accepted", "reply": parse(call, text)})
    except Refused as refusal:
        kept = text if len(text) <= MAX_REPLY_BYTES else ""
        return attempt.model_copy(
            update={"text": kept, "outcome": "refused", "failure": "refused", "error": str(refusal)}
        )


class Engine:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self._known: dict[str, Record] = {}
        self._turn = threading.Lock()

    def record(self, run: str) -> Record:
        known = self._known.get(run)
        seen = known.events if known else []
        newer = self.journal.read(run, len(seen))
        return known if known and not newer else self._remember(Record(run, [*seen, *newer]))

    def _remember(self, record: Record) -> Record:
        with self._turn:
            self._known.pop(record.run, None)
            self._known[record.run] = record
            if len(self._known) > _RUNS_KEPT_IN_MEMORY:
                del self._known[next(iter(self._known))]
        return record

    def change(self, run: str, decide: Callable[[Record], Sequence[ev.Event]]) -> Record:
        """Appends what `decide` makes of the record, and any round that this opens. Loses no race."""
        while True:
            before = self.record(run)
            events = [*before.events, *decide(before)]
            step, issued = plan(Record(run, events))
            after = Record(run, [*events, *issued])
            if isinstance(step, Finished) and not after.closed:
                after = Record(run, [*after.events, closing(after)])
            new = after.events[len(before.events) :]
            if not new or self.journal.append(summarise(after, step), len(before.events), new):
                return self._remember(after)

    def start(self, spec: Spec, inherited: Sequence[ev.Event] = (), *, key: str | None = None) -> str:
        run = secrets.token_hex(6)
        events = [ev.Started(at=now(), spec=spec), *inherited]
        step, issued = plan(Record(run, events))
        record = Record(run, [*events, *issued])
        return self.journal.create(summarise(record, step), record.events, key)

    def next(self, run: str) -> Plan:
        return plan(self.change(run, lambda _: []))[0]

    def submit(self, run: str, attempt: ev.Attempt) -> Record:
        """Keeps an attempt, whatever came of it. One that arrives too late is kept and not used."""

        def decide(record: Record) -> list[ev.Event]:
            task = record.task(attempt.call)
            repeated = any(earlier.text == attempt.text for earlier in task.attempts)
            relayed = attempt.capture != "verified"
            unused = attempt.model_copy(update={"outcome": "unused"})
            if attempt in task.attempts or unused in task.attempts or (relayed and repeated):
                return []
            if relayed and task.accepted and not task.voided:
                raise Conflict(
                    f"Call {attempt.call} already has a different reply. Use `replace` to redo it."
                )
            # A reply to a call given up on still counts while nothing has been built on the gap.
            newest = task.round == list(record.rounds)[-1] and not isinstance(plan(record)[0], Finished)
            late = task.voided or task.accepted or not newest
            return [unused if late and attempt.reply else attempt]

        return self.change(run, decide)

    def give_up(self, run: str, call: str, reason: str) -> Record:
        return self.change(run, lambda record: [ev.GaveUp(call=call, reason=reason)] * record.task(call).open)

    def replace(
        self, run: str, call: str, reason: str, how: ev.Resumed | None = None, *, key: str | None = None
    ) -> Record:
        """Asking again with the same `key` changes nothing."""
        if not reason.strip():
            raise InputError("Give a reason for replacing the call. It is kept in the transcript.")

        def decide(record: Record) -> list[ev.Event]:
            task = record.task(call)
            for event in record.events:
                if key and isinstance(event, ev.Replaced) and event.key == key:
                    if event.reason != reason or task.call.id not in (event.call, event.by):
                        raise Conflict(KEY_REUSED)
                    return []
            if record.outcome:
                raise Conflict(
                    f"Run {run} has an outcome, which belongs to this verdict. Follow it up instead."
                )
            if task.voided:
                raise Conflict(f"Call {task.call.id} no longer counts. {task.voided}")
            replaced = ev.Replaced(
                call=task.call.id, by=call_id(record, task.call.role), reason=reason, key=key
            )
            # First, so that it reopens none of the call's siblings.
            return [how or ev.Resumed(setup=record.spec.setup, driver=record.spec.driver), replaced]

        return self.change(run, decide)

    def _reply_to(self, run: str, asked: Ask, event: ev.Event) -> Record:
        def decide(record: Record) -> list[ev.Event]:
            if plan(record)[0] == asked:
                return [event]
            if event in record.events:
                return []
            what = "an answer" if asked.about == "question" else "its brief to be approved"
            raise Conflict(f"Run {run} is not waiting for {what}.")

        return self.change(run, decide)

    def clarify(self, run: str, answer: str) -> Record:
        framed = [task.reply(Brief) for task in self.record(run).tasks("frame") if task.accepted]
        asked = "".join(brief.clarifying_question.question for brief in framed if brief.clarifying_question)
        return self._reply_to(run, Ask("question"), ev.Clarified(question=asked, answer=answer.strip()))

    def approve(self, run: str, brief: Brief) -> Record:
        if not brief.decision.strip():
            raise InputError("The brief must say what is being decided.")
        return self._reply_to(run, Ask("brief"), ev.Approved(brief=brief))

    def stop(self, run: str, reason: str) -> Record:
        return self.change(run, lambda r: [ev.Stopped(reason=reason)] * isinstance(plan(r)[0], Work | Ask))

    def resume(self, run: str, how: ev.Resumed | None = None) -> Record:
        """Lifts a stop and reopens the calls that blocked the run. A finished run stays as it is."""

        def decide(record: Record) -> list[ev.Event]:
            same = ev.Resumed(setup=record.spec.setup, driver=record.spec.driver)
            step = plan(record)[0]
            needed = isinstance(step, Blocked) or (how not in (None, same) and not isinstance(step, Finished))
            # One outage can fail a whole round and then the chair, and the round is worth having.
            again = {"back_to": back_to(record)} if isinstance(step, Blocked) and not record.stopped else {}
            return [(how or same).model_copy(update=again)] * needed

        return self.change(run, decide)

    def _abandoned(self, run: str, driver: str) -> bool:
        return driver in ("process", "server") and not self.journal.held(run)

    def result(self, run: str) -> Result:
        record = self.record(run)
        step = plan(record)[0]
        if isinstance(step, Work) and self._abandoned(run, record.spec.driver):
            # Read again: it may have ended in the ordinary way since the first look.
            record = self.record(run)
            if isinstance(step := plan(record)[0], Work):
                step = Blocked("The process that was running it ended before it finished.")
        return assemble(record, step)

    def history(
        self, *, search: str = "", limit: int | None = None, owner: str | None = None
    ) -> list[Summary]:
        return [
            card.model_copy(update={"status": self.result(card.run).status})
            if card.status == "running" and self._abandoned(card.run, card.driver)
            else card
            for card in self.journal.summaries(search=search, limit=limit, owner=owner)
        ]

    def find(self, name: str, owner: str | None = None) -> str:
        """The run that an id, a unique prefix or `last` names."""
        if name == "last":
            found = self.journal.summaries(owner=owner, limit=1)
        else:
            found = (
                self.journal.summaries(owner=owner, prefix=name[:99], limit=5, unlisted=True) if name else []
            )
        if len(found) > 1:
            raise NotFound(
                f"{name!r} starts several runs: {', '.join(card.run for card in found)}. Give more of the id."
            )
        if not found:
            raise NotFound("There are no runs yet." if name == "last" else f"There is no run {name[:99]!r}.")
        return found[0].run

    def delete(self, run: str) -> None:
        with self.journal.hold(run):
            self.journal.delete(run)
        shutil.rmtree(paths.run_folder(run), ignore_errors=True)
