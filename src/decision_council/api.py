"""The library: convene a council, and get its result."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from os import PathLike
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from decision_council import reports
from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.engine.result import Result
from decision_council.inputs import intake, settings
from decision_council.models import choice
from decision_council.models.router import Router, prepared
from decision_council.protocol.base import Depth, Switch
from decision_council.protocol.spec import Spec
from decision_council.runner import budget, drive
from decision_council.service import costs, saving

log = logging.getLogger("decision_council")
AnyPath = str | PathLike[str]


class Options(TypedDict, total=False):
    """The keywords of `convene`. Whatever is left out comes from the user's settings."""

    options: Sequence[str]
    context: AnyPath | Sequence[AnyPath]
    scan: bool
    save: Sequence[reports.Kind]
    out: AnyPath
    depth: Depth
    seats: Sequence[str]
    lenses: Sequence[AnyPath]
    frame: bool
    reviewers: Literal["fresh", "lens"] | list[str]
    letters: Literal["rotate", "reshuffle"]
    research: Switch
    moderator: Switch
    fact_check: Switch
    quorum: int | Literal["all"]
    seed: int
    max_attachment_chars: int
    models: Sequence[str]
    reviewer_models: Sequence[str]
    chair: str
    base_url: str
    api_key_env: str
    effort: Literal["low", "medium", "high"]
    timeout: float
    max_cost: float
    concurrency: int
    second_attempts: int
    threads: int
    searxng_url: str
    allow_private_fetch: bool


def _spec(question: str, given: Options) -> Spec:
    own = ("options", "context", "save", "out")
    chosen = settings.load(**{key: value for key, value in given.items() if key not in own})
    files, options = given.get("context") or (), given.get("options") or ()
    spec = intake.build(
        question,
        chosen,
        choice.choose(chosen),
        options=[options] if isinstance(options, str) else options,
        files=[Path(file) for file in ([files] if isinstance(files, str | PathLike) else files)],
        workspace=Path.cwd() if given.get("scan") else None,
        **saving.requested(given.get("save"), given.get("out")),
    )
    choice.check_keys(spec.setup)
    if spec.setup.max_cost is not None:
        costs.check_limit(cost := costs.estimate(spec).cost, spec.setup.max_cost)
        if cost is None:
            log.warning(costs.UNENFORCEABLE)
    log.info(choice.describe(spec.setup))
    return spec.model_copy(update={"setup": prepared(spec.setup, log.warning)})


class _Shared:
    """One journal connection and one set of clients for all the councils running on an event loop."""

    by_loop: "dict[asyncio.AbstractEventLoop, _Shared]" = {}

    def __init__(self) -> None:
        self.engine, self.router, self.users = Engine(open_journal()), Router(), 0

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


async def aconvene(question: str, **options: Unpack[Options]) -> Result:
    """Runs a council. Raises InputError for bad input; how the run went is in the result's `status`."""
    spec = await asyncio.to_thread(_spec, question, options)
    async with aclosing(_Shared.join()) as shared:
        engine = shared.engine
        run = await asyncio.to_thread(engine.start, spec)
        await drive(engine, shared.router, run)
        if budget.uncounted(await asyncio.to_thread(engine.record, run)):
            log.warning(costs.UNENFORCEABLE)
        return await asyncio.to_thread(saving.conclude, engine, run)


def convene(question: str, **options: Unpack[Options]) -> Result:
    """`aconvene` for code that is not async. It also works in a notebook, whose event loop is taken."""
    loop = asyncio.new_event_loop()
    council = loop.create_task(aconvene(question, **options))

    def run() -> Result:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.get_loop().run_until_complete(council)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(council.cancel)
            raise
