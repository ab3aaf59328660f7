"""Start, next, submit, replace: the operations that every front end shares. Safe across threads and processes."""

import secrets
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime

from decision_council.engine import forgetting
from decision_council.engine.assemble import assemble
from decision_council.engine.cards import remembered, summarise
from decision_council.engine.journal.sql import RUN_ID_CHARS, Journal, damaged
from decision_council.engine.journal.summary import Summary, completed
from decision_council.engine.result import Result
from decision_council.errors import Conflict, Damaged, InputError, NotFound
from decision_council.protocol import events as ev
from decision_council.protocol.packets import redo_note
from decision_council.protocol.parsing import MAX_REPLY_BYTES, Refused, parse, without_thinking
from decision_council.protocol.planner import Blocked, Finished, Plan, Work, back_to, call_id, plan
from decision_council.protocol.record import Record
from decision_council.protocol.replies import Brief
from decision_council.protocol.rounds import Ask
from decision_council.protocol.spec import Setup, Spec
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
        if known and not newer:
            return known
        if known and any(isinstance(event, ev.Forgot) for event in newer):
            seen, newer = [], self.journal.read(run)
        try:
            return self._remember(Record(run, [*seen, *newer]))
        except (LookupError, ValueError, AssertionError):
            raise damaged(run, "the order of its events") from None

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
        run = secrets.token_hex(RUN_ID_CHARS // 2)
        if spec.parent and spec.parent.kind in ("disagree", "update"):
            parent = spec.parent.model_copy(update={"decision": self.record(spec.parent.run).decision})
            spec = spec.model_copy(update={"parent": parent})
        # A follow-up has its parent's memories, and may have other vendors.
        events = forgetting.without_memories(
            [ev.Started(at=now(), spec=spec), *inherited], self._withheld(spec, spec.setup)
        )
        step, issued = plan(Record(run, events))
        record = Record(run, [*events, *issued])
        return self.journal.create(summarise(record, step), record.events, key)

    def _withheld(self, spec: Spec, setup: Setup) -> list[str]:
        """The runs that `spec` remembers and that these models may not be given."""
        withheld = []
        for run in map(remembered, spec.memories):
            cards = self.journal.summaries(prefix=run, limit=1)
            if not cards or not forgetting.may_be_sent(cards[0], setup):
                withheld.append(run)
        return withheld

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
        gave_up = ev.GaveUp(call=call, reason=reason)
        return self.change(run, lambda record: [gave_up] if record.task(call).open else [])

    def replace(
        self, run: str, call: str, reason: str, how: ev.Resumed | None = None, *, key: str | None = None
    ) -> Record:
        """Asking again with the same `key` changes nothing."""
        if not reason.strip():
            raise InputError("Give a reason for replacing the call. It is kept in the transcript.")
        if (record := self.record(run)).task(call).call.role in ("frame", "mirror"):
            self.forget(run, self._withheld(record.spec, how.setup if how else record.spec.setup))

        def decide(record: Record) -> list[ev.Event]:
            task = record.task(call)
            for event in record.events:
                if key and isinstance(event, ev.Replaced) and event.key == key:
                    if event.reason != reason or task.call.id not in (event.call, event.by):
                        raise Conflict(KEY_REUSED)
                    return []
            reported = self.card(run).outcome
            if reported and reported.run == run:
                raise Conflict(
                    f"Run {run} has an outcome, which belongs to this verdict. Follow it up instead."
                )
            if task.voided:
                raise Conflict(f"Call {task.call.id} no longer counts. {task.voided}")
            replaced = ev.Replaced(
                call=task.call.id,
                by=call_id(record, task.call.role),
                reason=reason,
                key=key,
                # A call that failed has nothing to correct.
                addition="" if task.gave_up else redo_note(reason),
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
        stopped = ev.Stopped(reason=reason)
        return self.change(run, lambda record: [stopped] if isinstance(plan(record)[0], Work | Ask) else [])

    def resume(self, run: str, how: ev.Resumed | None = None) -> Record:
        """Lifts a stop and reopens the calls that blocked the run. A finished run stays as it is."""
        record = self.record(run)
        if how and not any(task.accepted for task in record.tasks() if task.call.role != "frame"):
            self.forget(run, self._withheld(record.spec, how.setup))

        def decide(record: Record) -> list[ev.Event]:
            same = ev.Resumed(setup=record.spec.setup, driver=record.spec.driver)
            step = plan(record)[0]
            needed = isinstance(step, Blocked) or (how not in (None, same) and not isinstance(step, Finished))
            # One outage can fail a whole round and then the chair, and the round is worth having.
            again = {"back_to": back_to(record)} if isinstance(step, Blocked) and not record.stopped else {}
            return [(how or same).model_copy(update=again)] if needed else []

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
        card = self.card(run)
        later = {
            "superseded_by": card.superseded_by,
            "outcome": card.outcome,
            "digs": [dig.run for dig in self.journal.digs(record.decision)],
            "drew_on": card.drew_on,
        }
        return assemble(record, step).model_copy(update=later)

    def decision(self, run: str) -> list[Summary]:
        """The cards of the decision that a run belongs to, oldest first."""
        cards = self.journal.decision(run)
        return [completed(self._checked(card), cards) for card in cards]

    def card(self, run: str) -> Summary:
        cards = self.journal.decision(run)
        return completed(next(card for card in cards if card.run == run), cards)

    def _checked(self, card: Summary) -> Summary:
        """A card says that its run is under way even when the process has gone."""
        if card.status != "running" or not self._abandoned(card.run, card.driver):
            return card
        try:
            return card.model_copy(update={"status": self.result(card.run).status})
        except (Damaged, NotFound):
            return card.model_copy(update={"status": "incomplete"})

    def decisions(
        self, *, search: str = "", limit: int | None = None, owner: str | None = None
    ) -> list[list[Summary]]:
        """The cards of each decision, oldest first. The decision with the newest run leads."""
        found = self.journal.decisions(search=search, limit=limit, owner=owner)
        return [[completed(self._checked(card), cards) for card in cards] for cards in found]

    def history(
        self, *, search: str = "", limit: int | None = None, owner: str | None = None
    ) -> list[Summary]:
        """Every run of those decisions, newest first."""
        cards = [card for cards in self.decisions(search=search, limit=limit, owner=owner) for card in cards]
        return sorted(cards, key=lambda card: card.created, reverse=True)[:limit]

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

    def followups(self, run: str) -> list[Summary]:
        """Every run that holds this one's text: follow-ups, theirs in turn, and stress reruns. Oldest first."""
        cards = self.journal.decision(run)
        # A follow-up whose parent an earlier release deleted still belongs to its decision.
        found = {card.run: card for card in cards[1:]} if cards[0].run == run else {}
        waiting = [run, *found]
        while waiting:
            for card in self.journal.summaries(parent=waiting.pop(), unlisted=True):
                if card.run not in found:
                    found[card.run] = card
                    waiting.append(card.run)
        return sorted(found.values(), key=lambda card: card.created)

    def forget(self, run: str, sources: Collection[str]) -> None:
        """Takes the memories of these runs out of a run, and out of its private files."""
        while True:
            before = self.record(run)
            gone = [memory for memory in before.spec.memories if remembered(memory) in sources]
            if not gone:
                return
            forgetting.remove_from_files(run, forgetting.texts_of(gone))
            events = forgetting.without_memories(before.events, sources)
            changed = {seq: event for seq, event in enumerate(events) if event is not before.events[seq]}
            forgot = ev.Forgot(runs=tuple(map(remembered, gone)))
            after = Record(run, [*events, forgot])
            self.journal.append(summarise(after, plan(after)[0]), len(events), [forgot], changed)

    def _forget_everywhere(self, runs: Collection[str]) -> None:
        for later in {card.run for run in runs for card in self.journal.drawing_on(run)} - set(runs):
            with suppress(NotFound):
                self.forget(later, runs)

    def delete(self, run: str, *, with_followups: bool = False) -> list[str]:
        """The runs removed. Stress reruns, which no list shows, always go with it. `Journal.erase` must follow."""
        followups = self.followups(run)
        if not with_followups and (listed := [card.run for card in followups if card.listed]):
            raise Conflict(
                f"Run {run} was not deleted, because its follow-ups hold its text: {', '.join(listed)}. "
                "Delete them with it (--with-followups), or first."
            )
        runs = [run, *(card.run for card in followups)]
        with ExitStack() as holds:
            for each in runs:
                holds.enter_context(self.journal.hold(each))
            # Copies go first, so that a deletion cut short can be asked for again.
            self._forget_everywhere(runs)
            for each in runs:
                forgetting.remove_files(each)
            self.journal.delete(runs)
        self._forget_everywhere(runs)  # a run may have started meanwhile
        with self._turn:
            for each in runs:
                self._known.pop(each, None)
        return runs
