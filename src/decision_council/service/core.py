"""The service. Whatever can spend money is first a `Proposal`, which has sent and written nothing.

A front end shows the proposal's estimate if it can, passes the proposal to `start`, and has the run driven: by
`run`, by a `Scheduler`, or by an outside agent.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from decision_council.engine import KEY_REUSED, Engine
from decision_council.engine.journal import open_journal
from decision_council.engine.journal.sql import digest
from decision_council.engine.result import Result
from decision_council.errors import Conflict, InputError
from decision_council.inputs import intake, settings
from decision_council.inputs.settings import Settings
from decision_council.models import choice
from decision_council.models.router import Router, prepared
from decision_council.protocol import events as ev
from decision_council.protocol.planner import Blocked, back_to, plan
from decision_council.protocol.record import Record
from decision_council.protocol.replies import Brief
from decision_council.protocol.rounds import Ask
from decision_council.protocol.spec import Driver, Setup, Spec
from decision_council.runner import OnText, budget, drive
from decision_council.service import costs, decisions, followups, saving, stress
from decision_council.service.requests import AnyPath, Choices, FollowUp, Models, Question

log = logging.getLogger("decision_council")
Notify = Callable[[str], None]


@dataclass(frozen=True)
class Proposal:
    spec: Spec
    """As the work would be done: with its models, limit and driver."""
    estimate: costs.Estimate
    write: Callable[[Setup], str]
    """Journals it, and returns the run."""
    run: str | None = None
    """The run that it takes further or tests. None for a new one."""
    must_fit: bool = True
    """False where going as far as the limit allows loses nothing."""
    test: stress.Plan | None = None

    @property
    def spends(self) -> bool:
        return self.spec.driver != "agent" and self.estimate.most_calls > 0

    @property
    def unenforceable(self) -> bool:
        """Whether the user set a limit that an unpriced model may pass."""
        return self.spec.setup.max_cost is not None and self.estimate.most_cost is None

    def with_enough(self) -> "Proposal":
        """With the limit raised to cover it. Only for a person's yes."""
        enough = self.estimate.enough
        spec = self.spec.with_changes(setup=self.spec.setup.with_changes(max_cost=enough))
        return replace(self, spec=spec, estimate=self.estimate.with_changes(limit=enough, over_limit=False))


def _asked(spec: Spec) -> dict[str, object]:
    """The part of a spec that a request decides."""
    own = ("question", "options", "attachments", "depth", "frame", "can_ask", "approve_brief")
    parts = {"parent": {"run", "kind", "text"}, "setup": {"models", "reviewer_models", "chair"}}
    return {name: spec.model_dump(include={name: parts.get(name, True)}) for name in (*own, *parts)}


def _resumed(record: Record, how: ev.Resumed) -> Record:
    """The record as `Engine.resume` would leave it."""
    if isinstance(plan(record)[0], Blocked) and not record.stopped:
        how = how.with_changes(back_to=back_to(record))
    return Record(record.run, [*record.events, how])


class Service:
    def __init__(
        self, engine: Engine | None = None, driver: Driver = "process", fixed: Settings | None = None
    ) -> None:
        """A server gives its settings as `fixed`. Its callers choose among those models, within that limit."""
        self.engine, self.driver, self.fixed = engine or Engine(open_journal()), driver, fixed
        self.offered = choice.choose(fixed) if fixed else Setup()
        self.steers: Callable[[str], bool] = lambda _: driver != "process"
        """Whether it may change a run that is under way. A server may; a second command may not."""

    def settings(self, choices: Choices | None = None) -> Settings:
        if self.fixed is None:
            return settings.load(**choices or {})
        return self.fixed.model_copy(update=settings.checked(choices or {}, "The request"))

    def _served(self, own: Setup, wanted: Models) -> Setup:
        """A run keeps its own models unless some of the server's are named. The lower limit holds."""
        offered = self.offered
        setup = own if own.models else offered
        if models := wanted.get("models"):
            if not set(models) <= set(offered.every_model):
                raise InputError(f"`models` must be among this server's: {', '.join(offered.every_model)}.")
            setup = choice.amend(offered, {"models": models})
        asked = wanted.get("max_cost")
        limits = (own.max_cost if asked is None else asked, offered.max_cost)
        return setup.with_changes(max_cost=min((each for each in limits if each is not None), default=None))

    def _setup(self, own: Setup, wanted: Models) -> Setup:
        if self.fixed:
            return self._served(own, wanted)
        setup = choice.amend(own, wanted)
        return setup.with_changes(max_cost=self.settings().max_cost) if setup.max_cost is None else setup

    def _how(self, record: Record, wanted: Models | None) -> ev.Resumed:
        """Who takes the run further. One in step mode stays with its agent, unless the user chooses."""
        spec, wanted = record.spec, wanted or {}
        if spec.driver == "agent" and all(value in (None, [], ()) for value in wanted.values()):
            return ev.Resumed(setup=spec.setup, driver="agent")
        return ev.Resumed(setup=self._setup(spec.setup, wanted), driver=self.driver)

    def _new(self, spec: Spec, inherited: Sequence[ev.Event], key: str | None) -> Proposal:
        key = key and digest(key)

        def write(setup: Setup) -> str:
            run = self.engine.start(spec.with_changes(setup=setup), inherited, key=key)
            started = self.engine.record(run).events[0]
            if key and isinstance(started, ev.Started) and _asked(started.spec) != _asked(spec):
                raise Conflict(KEY_REUSED)
            return run

        repeat = key and self.engine.journal.keyed(spec.owner, key)
        return Proposal(spec, costs.combined(spec, []) if repeat else costs.estimate(spec, inherited), write)

    def ask(self, request: Question) -> Proposal:
        chosen, agent = self.settings(request.choices), request.agent
        if agent:
            setup = Setup(can_search=agent.searches, allow_private_fetch=chosen.allow_private_fetch)
        else:
            setup = self._served(self.offered, request.choices) if self.fixed else choice.choose(chosen)
        if self.driver != "workers" and not any(each.built_in for each in setup.traits):
            # A server such as Ollama says how large its models are, which decides the depth.
            setup = prepared(setup, log.info)
        spec = intake.build(
            request.text,
            chosen,
            setup,
            options=request.options,
            files=request.context,
            uploads=request.uploads,
            workspace=request.workspace,
            accept=request.accept,
            **saving.requested(request.save, request.out, request.private),
            driver="agent" if agent else self.driver,
            one_context=bool(agent and agent.one_context),
            can_ask=request.can_ask,
            approve_brief=request.approve_brief,
            owner=request.owner,
        )
        # A server's callers are in no folder of its own.
        spec = spec.with_changes(workspace="" if self.fixed else str(request.workspace or Path.cwd()))
        if chosen.memory:
            spec = decisions.remember(self.engine, spec)
        return self._new(spec, (), request.key)

    def _continued(self, run: str, request: FollowUp) -> str:
        """An objection or update goes to the current verdict. From an older one it would undo all that came since."""
        card = self.engine.card(run)
        if request.kind == "dig" or not card.superseded_by:
            return run
        # A repeated request may itself be what superseded the run.
        repeat = request.key and self.engine.journal.keyed(card.owner, digest(request.key))
        parent = self.engine.record(repeat).spec.standing if repeat else None
        return parent.run if parent and parent.decision == card.decision else card.superseded_by

    def follow_up(self, run: str, request: FollowUp) -> Proposal:
        run = self._continued(run, request)
        spec, inherited = followups.follow_up(self.engine, run, request.kind, request.text, request.values)
        chosen = self.settings({"stand_ins": request.stand_ins})
        spec = followups.bringing(
            spec, *intake.attached(request.context, request.uploads, chosen, spec.attachments)
        )
        how = self._how(self.engine.record(run), request.models)
        saved = saving.requested(request.save, request.out, request.private)
        return self._new(
            spec.with_changes(setup=how.setup, driver=how.driver, **saved), inherited, request.key
        )

    def _further(self, after: Record, change: Callable[[ev.Resumed], object], must_fit: bool) -> Proposal:
        """`after` is the record as `change` would leave it."""
        run, driver = after.run, after.spec.driver

        def write(setup: Setup) -> str:
            with nullcontext() if self.steers(run) else self.engine.journal.hold(run):
                change(ev.Resumed(setup=setup, driver=driver))
            return run

        return Proposal(after.spec, costs.remaining(after), write, run, must_fit)

    def resume(self, run: str, models: Models | None = None, *, assume: bool = False) -> Proposal:
        """With `assume`, a run that waits for its owner goes on with its own assumption or brief."""
        record = self.engine.record(run)
        after = record if record.closed else _resumed(record, self._how(record, models))
        if assume and plan(after)[0] == Ask("question"):
            return self.answer(run, "", models)
        if assume and plan(after)[0] == Ask("brief") and (brief := self.engine.result(run).brief):
            return self.approve(run, brief, models)
        return self._further(after, lambda how: self.engine.resume(run, how), must_fit=False)

    def _reply(self, run: str, asked: Ask, reply: Callable[[], object], models: Models | None) -> Proposal:
        record = self.engine.record(run)
        after = _resumed(record, self._how(record, models))
        awaited = plan(after)[0] == asked

        def change(how: ev.Resumed) -> None:
            # A repeated reply must not lift a cancellation that came after the first.
            if awaited:
                self.engine.resume(run, how)
            reply()

        return self._further(after if awaited else record, change, must_fit=False)

    def answer(self, run: str, text: str, models: Models | None = None) -> Proposal:
        """To the clarifying question. Blank lets the council's assumption stand."""
        text = text.strip() and intake.checked_text(text, "answer")
        return self._reply(run, Ask("question"), lambda: self.engine.clarify(run, text), models)

    def approve(self, run: str, brief: Brief, models: Models | None = None) -> Proposal:
        intake.checked_text(brief.model_dump_json(), "brief")
        return self._reply(run, Ask("brief"), lambda: self.engine.approve(run, brief), models)

    def replace(
        self, run: str, call: str, reason: str, models: Models | None = None, key: str | None = None
    ) -> Proposal:
        record, reason, key = (
            self.engine.record(run),
            intake.checked_text(reason, "reason"),
            key and digest(key),
        )
        task, events = record.task(call), [*record.events, self._how(record, models)]
        repeat = key and any(isinstance(event, ev.Replaced) and event.key == key for event in events)
        if not (repeat or task.voided):
            events.append(ev.Replaced(call=task.call.id, by="", reason=reason))
        return self._further(
            Record(run, events), lambda how: self.engine.replace(run, call, reason, how, key=key), not repeat
        )

    def stress(self, run: str, models: Models | None = None) -> Proposal:
        spec = self.engine.record(run).spec
        spec = spec.with_changes(setup=self._setup(spec.setup, models or {}), driver=self.driver)
        test = stress.plan(self.engine, run, spec.setup, spec.driver)

        def write(setup: Setup) -> str:
            stress.begin(self.engine, stress.plan(self.engine, run, setup, spec.driver))
            return run

        return Proposal(spec, test.estimate, write, run, test=test)

    def check(self, proposal: Proposal) -> None:
        """Raises if it could not start."""
        if proposal.spends and proposal.spec.driver != "workers":  # workers hold their own keys
            choice.check_keys(proposal.spec.setup)
        if proposal.spends and proposal.must_fit:
            proposal.estimate.check()

    def start(self, proposal: Proposal, notify: Notify | None = None) -> str:
        """With `notify`, any built-in model is fetched now. Otherwise that is left to whoever drives the run."""
        self.check(proposal)
        setup = proposal.spec.setup
        return proposal.write(prepared(setup, notify) if notify and proposal.spends else setup)

    async def run(self, run: str, router: Router, notify: Notify, on_text: OnText | None = None) -> None:
        """Drives it until it ends or waits, unless that is an outside agent's work."""
        record = await asyncio.to_thread(self.engine.record, run)
        if record.spec.driver != "agent" and not record.closed:
            await drive(self.engine, router, run, on_text)
            if budget.uncounted(await asyncio.to_thread(self.engine.record, run)):
                notify(costs.UNENFORCEABLE)

    def finish(self, run: str, *, keep_deep: bool = False) -> Result:
        """The result, once the files that an ended run was asked for are saved."""
        return saving.conclude(self.engine, run, keep_deep=keep_deep)

    def export(
        self, run: str, kinds: Sequence[str] | None = None, out: AnyPath | None = None, private: bool = False
    ) -> list[str]:
        """Writes the run's files, by default the verdict, and returns their paths."""
        wanted, before = saving.requested(kinds or ["verdict"], out), len(self.engine.record(run).files)
        return saving.export(self.engine, run, wanted["save"], Path(wanted["out"]), private).files[before:]
