"""The library: convene a council, and do with its run whatever the command line can."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, TypedDict, TypeVar, Unpack, cast

from decision_council import reports
from decision_council.engine.journal.summary import Listing
from decision_council.engine.result import Result
from decision_council.inputs import settings
from decision_council.models import choice
from decision_council.models.router import Router
from decision_council.protocol.events import Outcome
from decision_council.service import costs, decisions, followups, reading
from decision_council.service.core import Proposal, Service
from decision_council.service.requests import AnyPath, Choices, FollowUp, Models, Question
from decision_council.service.stress import see_through
from decision_council.service.whatif import Values, WhatIf, what_if

log = logging.getLogger("decision_council")
T = TypeVar("T")
Run = str | Result
"""A result, a run's id, a unique start of one, or `last`."""


class Files(TypedDict, total=False):
    context: AnyPath | Sequence[AnyPath]
    save: Sequence[reports.Kind]
    out: AnyPath
    private: bool


class Options(Choices, Files, total=False):
    """The keywords of `convene`. Whatever is left out comes from the user's settings."""

    options: Sequence[str]


class FollowUpOptions(Models, Files, total=False):
    """The keywords of `follow_up`. Whatever is left out comes from the earlier run."""


def _paths(given: Files) -> list[Path]:
    files = given.get("context") or ()
    return [Path(file) for file in ([files] if isinstance(files, str | PathLike) else files)]


def _settings(given: Mapping[str, object]) -> Choices:
    """Not checked here: a misspelt keyword gets its hint with the other settings."""
    own = ("options", *Files.__annotations__)
    return cast(Choices, {key: value for key, value in given.items() if key not in own})


def _find(service: Service, run: Run) -> str:
    return service.engine.find(run if isinstance(run, str) else run.run)


class _Shared:
    """One journal connection and one set of clients for all the councils running on an event loop."""

    by_loop: ClassVar[dict[asyncio.AbstractEventLoop, "_Shared"]] = {}

    def __init__(self) -> None:
        self.service, self.router, self.users = Service(), Router(), 0

    @classmethod
    def join(cls) -> "_Shared":
        loop = asyncio.get_running_loop()
        shared = cls.by_loop[loop] = cls.by_loop.get(loop) or cls()
        shared.users += 1
        return shared

    async def aclose(self) -> None:
        self.users -= 1
        if not self.users:
            del self.by_loop[asyncio.get_running_loop()]
            await self.router.aclose()


async def _perform(propose: Callable[[Service], Proposal]) -> Result:
    async with aclosing(_Shared.join()) as shared:
        service = shared.service

        async def drive(run: str) -> None:
            await service.run(run, shared.router, log.warning)

        proposal = await asyncio.to_thread(propose, service)
        if proposal.spends:
            log.info(choice.describe(proposal.spec.setup))
        for line in (*proposal.estimate.disclosure, proposal.estimate.summary):
            log.info(line)
        if proposal.unenforceable:
            log.warning(costs.UNENFORCEABLE)
        run = await asyncio.to_thread(service.start, proposal, log.warning)
        if proposal.test:
            with service.engine.journal.hold(run):
                await see_through(service.engine, run, drive)
        else:
            await drive(run)
        return await asyncio.to_thread(service.finish, run)


def _wait(work: Coroutine[None, None, T]) -> T:
    """On a thread of its own, so that it also works in a notebook, whose event loop is taken."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.get_loop().run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise


def _decline(path: Path) -> bool:
    log.info("Not sent: %s. If it bears on this, attach it with `context`.", path)
    return False


def _question(text: str, given: Options) -> Question:
    options = given.get("options") or ()
    return Question(
        text=text,
        options=[options] if isinstance(options, str) else options,
        choices=_settings(given),
        workspace=Path.cwd() if given.get("scan") else None,
        accept=_decline,
        context=_paths(given),
        save=given.get("save"),
        out=given.get("out"),
        private=given.get("private", False),
    )


def estimate(question: str, **options: Unpack[Options]) -> costs.Estimate:
    """What `convene` would cost, and who would receive what. Nothing is sent."""
    return Service().ask(_question(question, options)).estimate


async def aconvene(question: str, **options: Unpack[Options]) -> Result:
    """Runs a council. Raises InputError for bad input; how the run went is in the result's `status`."""
    return await _perform(lambda service: service.ask(_question(question, options)))


def convene(question: str, **options: Unpack[Options]) -> Result:
    """`aconvene` for code that is not async."""
    return _wait(aconvene(question, **options))


def resume(run: Run, *, answer: str | None = None, **models: Unpack[Models]) -> Result:
    """Carries a run on, paying for no finished call again. `answer` answers its clarifying question."""
    if answer is None:
        return _wait(_perform(lambda service: service.resume(_find(service, run), models)))
    return _wait(_perform(lambda service: service.answer(_find(service, run), answer, models)))


def replace(run: Run, call: str, reason: str, **models: Unpack[Models]) -> Result:
    """Redoes one call, and the rounds that came after it."""
    return _wait(_perform(lambda service: service.replace(_find(service, run), call, reason, models)))


def follow_up(
    run: Run,
    *,
    dig: str | None = None,
    disagree: str | None = None,
    update: str | None = None,
    values: Values | None = None,
    stand_ins: bool | None = None,
    **options: Unpack[FollowUpOptions],
) -> Result:
    """A new run: a narrower question, an objection, or new evidence with new `values` for the model."""
    kind, text = followups.one_of(dig, disagree, update)
    request = FollowUp(
        kind=kind,
        text=text,
        values=values or {},
        models=_settings(options),
        stand_ins=stand_ins,
        context=_paths(options),
        save=options.get("save"),
        out=options.get("out"),
        private=options.get("private", False),
    )
    return _wait(_perform(lambda service: service.follow_up(_find(service, run), request)))


def stress(run: Run, **models: Unpack[Models]) -> Result:
    """Tests whether the verdict survives changes that should not matter. The finding is the result's `stress`."""
    return _wait(_perform(lambda service: service.stress(_find(service, run), models)))


def read(*files: AnyPath, sql: str | None = None) -> list[dict[str, Any]]:
    """What models would be told of each file or, with `sql`, the rows of that query on their tables."""
    attached, _ = reading.read(list(map(Path, files)), settings.load())
    return list(map(reading.summary, attached)) if sql is None else reading.query(attached, sql)


def whatif(run: Run, values: Values | None = None, /, **named: float | str) -> WhatIf:
    """Reruns the decision model with other values for its inputs. It is free, and changes nothing."""
    service = Service()
    return what_if(service.engine, _find(service, run), {**(values or {}), **named})


def get_result(run: Run) -> Result:
    service = Service()
    return service.engine.result(_find(service, run))


def list_runs(search: str = "", limit: int | None = None) -> Sequence[Listing]:
    """Newest first."""
    return Service().engine.history(search=search, limit=limit)


def export(
    run: Run, save: Sequence[reports.Kind] = (), out: AnyPath | None = None, *, private: bool = False
) -> list[str]:
    """Writes the run's files, by default the verdict, and returns their paths."""
    service = Service()
    return service.export(_find(service, run), save, out, private)


def list_decisions(
    search: str = "", limit: int | None = None, *, group: str | None = None
) -> list[decisions.Entry]:
    """Newest first. `group` keeps those in one count of the track record, such as `high-badly`."""
    return decisions.listed(Service().engine, search=search, group=group, limit=limit)


def get_decision(run: Run) -> decisions.Decision:
    """The decision that a run belongs to: its verdicts, tripwires, outcome and links."""
    service = Service()
    return decisions.decision(service.engine, _find(service, run))


def due(*, upcoming: bool = False) -> list[decisions.Reminder]:
    """The open tripwires whose date has come."""
    return decisions.due(Service().engine, date.today(), upcoming=upcoming)


def settle_tripwire(
    run: Run, number: int, state: Literal["clear", "fired", "open"], note: str | None = None
) -> decisions.Reminder:
    """`number` counts from 1. The state `open` undoes the others."""
    service = Service()
    return decisions.settle_tripwire(service.engine, _find(service, run), number, state, note)


def record_outcome(
    run: Run,
    chose: str | None = None,
    went: Literal["well", "mixed", "badly", "unknown"] | None = None,
    note: str | None = None,
    followed: bool | None = None,
) -> Outcome:
    """What is left out keeps its value. `followed` is needed only when `chose` is none of the options."""
    service = Service()
    return decisions.record_outcome(service.engine, _find(service, run), chose, went, note, followed)


def remove_outcome(run: Run) -> None:
    service = Service()
    decisions.remove_outcome(service.engine, _find(service, run))


def track_record() -> decisions.TrackRecord:
    return decisions.track_record(Service().engine)


def delete(run: Run, *, with_followups: bool = False) -> decisions.Deletion:
    """For good. Raises InputError, naming them, if follow-ups hold its text and are not to go with it."""
    service = Service()
    return decisions.delete(service.engine, _find(service, run), with_followups=with_followups)
