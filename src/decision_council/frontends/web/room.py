"""Everything the server does that can spend money: each is limited, and safe to ask for twice."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import PurePath
from typing import Any, Literal

from decision_council.engine import KEY_REUSED, Engine
from decision_council.engine.journal.sql import digest
from decision_council.engine.result import Result
from decision_council.errors import Conflict, InputError
from decision_council.frontends.web import bodies
from decision_council.inputs import files, intake
from decision_council.inputs.files import secrets
from decision_council.inputs.files.attachments import printable
from decision_council.inputs.settings import Settings
from decision_council.models import choice
from decision_council.protocol import events as ev
from decision_council.protocol.base import Attachment
from decision_council.protocol.spec import Setup, Spec
from decision_council.runner.background import Dispatch
from decision_council.service import costs
from decision_council.service.followups import follow_up

Driver = Literal["server", "workers"]


class Busy(InputError):
    """The owner has as many runs under way as the server allows."""


def _asked(spec: Spec) -> dict[str, Any]:
    """The part of a spec that a request decides."""
    own = ("question", "options", "attachments", "depth", "frame", "can_ask", "approve_brief")
    parts: dict[str, Any] = {
        "parent": {"run", "kind", "text"},
        "setup": {"models", "reviewer_models", "chair"},
    }
    return spec.model_dump(include=dict.fromkeys(own, True) | parts)


def _attachment(document: bodies.Document) -> Attachment:
    name = printable(document.name)
    try:
        secrets.check_text(document.text)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not name or not document.text.strip():
        raise InputError(f"The attachment {name!r} needs a name and some text.")
    return Attachment(name=name, text=document.text, note=document.note)


class Room:
    def __init__(
        self, engine: Engine, dispatch: Dispatch, settings: Settings, driver: Driver, max_runs: int
    ) -> None:
        self.engine, self.dispatch, self.settings = engine, dispatch, settings
        self.driver, self.max_runs = driver, max_runs
        self.setup = choice.choose(settings)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def result(self, run: str) -> Result:
        """Without the folders that the command line saved files in."""
        result = self.engine.result(run)
        return result.model_copy(update={"files": [PurePath(file).name for file in result.files]})

    def seated(self, models: Sequence[str]) -> Setup:
        if not set(models) <= set(self.setup.every_model):
            raise InputError(f"`models` must be among this server's: {', '.join(self.setup.every_model)}.")
        return choice.amend(self.setup, {"models": models}) if models else self.setup

    def ready(self, setup: Setup) -> Setup:
        if self.driver == "server":
            choice.check_keys(setup)
        return setup

    def taking_over(self, run: str, models: Sequence[str] = ()) -> ev.Resumed:
        """A run keeps its own models unless others are named, and takes this server's cost limit."""
        own = self.engine.record(run).spec.setup
        setup = self.seated(models) if models or not own.models else own
        if self.setup.max_cost is not None:
            setup = setup.model_copy(update={"max_cost": self.setup.max_cost})
        return ev.Resumed(setup=self.ready(setup), driver=self.driver)

    def spec(self, body: bodies.Question, owner: str) -> Spec:
        chosen = body.model_dump(include={"depth", "frame"}, exclude_none=True)
        return intake.build(
            body.question,
            self.settings.model_copy(update=chosen),
            self.seated(body.models),
            options=body.options,
            uploads=[_attachment(document) for document in body.attachments],
            driver=self.driver,
            owner=owner,
            can_ask=body.can_ask,
            approve_brief=body.approve_brief,
        )

    def read(self, name: str, data: bytes) -> Attachment:
        attachment = files.read_upload(name, data)
        files.check_total([attachment], self.settings.max_attachment_chars)
        return attachment

    def under_way(self, owner: str) -> list[tuple[str, str]]:
        """Each running run, after the run that it counts as: a stress test's reruns count as their parent."""
        journal = self.engine.journal
        return [
            (card.parent if card.parent and card.follow_up == "stress" else card.run, card.run)
            for card in journal.summaries(owner=owner, status="running", unlisted=True)
            if card.driver == "workers" or journal.held(card.run)
        ]

    def check_room(self, owner: str, run: str | None = None) -> None:
        if len({counted for counted, _ in self.under_way(owner)} - {run}) >= self.max_runs:
            raise Busy(
                f"The limit of {self.max_runs} running at once is reached. Wait for one, or cancel it."
            )

    @asynccontextmanager
    async def turn(self, owner: str) -> AsyncIterator[None]:
        """One request of an owner at a time, so that a burst cannot slip under the limit together."""
        await self.dispatch.check()
        async with self._turns[owner]:
            yield

    async def launch(self, run: str) -> None:
        with suppress(Conflict):  # another process drives it, and will see what was journalled
            await self.dispatch.launch(run)

    def _start(self, spec: Spec, inherited: Sequence[ev.Event], key: str | None) -> str:
        key = key and digest(key)
        if not (run := key and self.engine.journal.keyed(spec.owner, key)):
            costs.check_limit(costs.estimate(spec, inherited).cost, self.ready(spec.setup).max_cost)
            self.check_room(spec.owner)
            run = self.engine.start(spec, inherited, key=key)
        started = self.engine.record(run).events[0]
        if not isinstance(started, ev.Started) or _asked(started.spec) != _asked(spec):
            raise Conflict(KEY_REUSED)
        return run

    async def start(self, spec: Spec, inherited: Sequence[ev.Event], key: str | None) -> str:
        async with self.turn(spec.owner):
            run = await asyncio.to_thread(self._start, spec, inherited, key)
            await self.launch(run)
        return run

    def child(self, run: str, body: bodies.FollowUpRequest) -> tuple[Spec, list[ev.Event]]:
        how = self.taking_over(run)
        return follow_up(self.engine, run, body.kind, body.text, setup=how.setup, driver=how.driver)

    def replace(self, run: str, body: bodies.Replacement, key: str | None, how: ev.Resumed) -> None:
        reason = intake.checked_text(body.reason, "reason")
        self.engine.replace(run, body.call, reason, how, key=key and digest(key))
