"""A run's events, folded into its present state."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from decision_council.errors import NotFound
from decision_council.protocol import events as ev
from decision_council.protocol.base import Frozen
from decision_council.protocol.lenses import seat_id
from decision_council.protocol.replies import Brief

Reply = TypeVar("Reply", bound=Frozen)


@dataclass
class Task:
    """A call, and all that has happened to it."""

    call: ev.Call
    round: str
    shared: str
    attempts: list[ev.Attempt] = field(default_factory=list)
    gave_up: str | None = None
    voided: str | None = None

    @property
    def prompt(self) -> str:
        return self.shared + self.call.text

    @property
    def accepted(self) -> ev.Attempt | None:
        return next((attempt for attempt in self.attempts if attempt.outcome == "accepted"), None)

    @property
    def open(self) -> bool:
        return not (self.accepted or self.gave_up or self.voided)

    def reply(self, kind: type[Reply]) -> Reply:
        assert self.accepted, "only a returned call has a reply"
        return kind.model_validate(self.accepted.reply)


class Record:
    def __init__(self, run: str, events: Sequence[ev.Event]) -> None:
        started = events[0]
        assert isinstance(started, ev.Started)
        self.run = run
        self.events = events
        self.created = started.at
        self.spec = started.spec
        self.decision = (self.spec.parent.decision if self.spec.parent else None) or run
        """The first run of the decision that this one belongs to."""
        self.outcome: ev.Outcome | None = None
        self.rounds: dict[str, ev.Issued] = {}
        self.history: dict[str, Task] = {}
        self.clarified: ev.Clarified | None = None
        self.closed: ev.Closed | None = None
        self.approved: Brief | None = None
        self.stopped: str | None = None
        self.files: list[str] = []
        self.stress: ev.Stressed | None = None
        for event in events[1:]:
            self._apply(event)

    def _apply(self, event: ev.Event) -> None:
        match event:
            case ev.Issued():
                self.rounds[event.round] = event
                self.history |= {call.id: Task(call, event.round, event.shared) for call in event.calls}
            case ev.Attempt():
                self.history[event.call].attempts.append(event)
            case ev.GaveUp():
                self.history[event.call].gave_up = event.reason
            case ev.Replaced():
                self._replace(event)
            case ev.Clarified():
                self.clarified = event
            case ev.Closed():
                self.closed = event
            case ev.Approved():
                self.approved = event.brief
            case ev.Stopped():
                self.stopped = event.reason
            case ev.Resumed():
                self.spec = self.spec.model_copy(update={"setup": event.setup, "driver": event.driver})
                self.stopped = None
                if event.back_to:
                    self._void_after(event.back_to, "An earlier round was reopened.")
                # Only the newest round: later packets were built on the gaps in earlier ones.
                for task in self.tasks(*list(self.rounds)[-1:]):
                    task.gave_up = None
            case ev.Saved():
                self.files += event.files
            case ev.Stressed():
                self.stress = event
            case ev.Outcome():
                self.outcome = event
            case ev.OutcomeRemoved():
                self.outcome = None
            case ev.Claimed():
                self.spec = self.spec.model_copy(update={"owner": event.owner})

    def _void_after(self, kept: str, reason: str) -> None:
        names = list(self.rounds)
        for name in names[names.index(kept) + 1 :]:
            for task in self.tasks(name):
                task.voided = reason
            del self.rounds[name]

    def _replace(self, event: ev.Replaced) -> None:
        old = self.history[event.call]
        self._void_after(old.round, f"An earlier call was replaced: {event.reason}")
        old.voided = f"Replaced: {event.reason}"
        call = old.call.model_copy(update={"id": event.by, "text": old.call.text + event.addition})
        self.history[event.by] = Task(call, old.round, old.shared)
        if old.call.role == "frame":
            self.approved = None
        if old.round == "frame":
            self.clarified = None
        self.stopped = self.stress = self.closed = None

    def tasks(self, *rounds: str) -> list[Task]:
        """The calls that still count, in order: of these rounds, or of all."""
        order = {name: place for place, name in enumerate(rounds or self.rounds)}
        live = [task for task in self.history.values() if task.round in order and not task.voided]
        return sorted(live, key=lambda task: (order[task.round], task.call.slot))

    def returned(self, role: str) -> list[Task]:
        return [task for task in self.tasks() if task.call.role == role and task.accepted]

    def latest(self, role: str, kind: type[Reply]) -> Reply | None:
        tasks = self.returned(role)
        return tasks[-1].reply(kind) if tasks else None

    def by_seat(self, role: str, kind: type[Reply]) -> dict[str, Reply]:
        return {task.call.seat or "": task.reply(kind) for task in self.returned(role)}

    @property
    def attempts(self) -> list[ev.Attempt]:
        return [event for event in self.events if isinstance(event, ev.Attempt)]

    def handle(self, task: Task) -> str:
        """The shortest name that `task` takes for it. In step mode, its id: a handle would tell the seat."""
        call, alike = task.call, [each for each in self.tasks() if each.call.role == task.call.role]
        if len(alike) == 1:
            return call.role
        twice = sum(each.call.slot == call.slot for each in alike) > 1
        if twice or (self.spec.driver == "agent" and not self.closed):
            return call.id
        return f"{call.role}:{call.seat if call.seat and call.role != 'review' else call.slot + 1}"

    def task(self, name: str) -> Task:
        """A call by its id, or by a handle such as `chair` or `answer:contrarian`."""
        if name in self.history:
            return self.history[name]
        role, _, seat = name.partition(":")
        found = [
            task
            for task in self.tasks()
            if task.call.role == seat_id(role)
            and seat_id(seat) in ("", task.call.seat, str(task.call.slot + 1))
        ]
        if len(found) != 1:
            known = ", ".join(map(self.handle, self.tasks())) or "none yet"
            raise NotFound(f"{name!r} does not name one call of run {self.run}. Its calls: {known}.")
        return found[0]
