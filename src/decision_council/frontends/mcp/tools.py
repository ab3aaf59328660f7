"""The MCP server's tools. Their docstrings and field descriptions are what a client's model reads."""

import asyncio
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent
from pydantic import Field

from decision_council import reports
from decision_council.engine import Engine
from decision_council.engine.assemble import call_states
from decision_council.engine.journal.summary import Listing
from decision_council.engine.result import Result
from decision_council.errors import InputError
from decision_council.frontends.mcp.arguments import (
    LONGEST_WAIT,
    CanAsk,
    Files,
    Models,
    Options,
    Out,
    Private,
    Question,
    Run,
    Save,
    Seats,
    Size,
    Values,
    Wait,
    Workbench,
)
from decision_council.frontends.mcp.roots import Roots, confined
from decision_council.frontends.steps import steps
from decision_council.inputs.settings import LENS_SUFFIXES
from decision_council.models import choice
from decision_council.protocol.base import Isolation
from decision_council.protocol.spec import Setup
from decision_council.protocol.text import visible
from decision_council.runner.background import Background
from decision_council.service import costs, followups, reading, requests
from decision_council.service.core import Proposal, Service
from decision_council.service.scheduler import Scheduler
from decision_council.service.whatif import WhatIf, what_if

_GLANCE = 0.25


class Reported(Result):
    # Some clients show a model the structured result alone, so the text must be in it too.
    report: str


Reply = Annotated[CallToolResult, Reported]
Calls = Annotated[CallToolResult, steps.Step]


def _attachable(context: Files, seats: Seats, roots: Roots) -> list[Path]:
    """A lens file is sent as an attachment is."""
    confined(
        [
            name.strip()
            for seat in seats
            for name in (seat, *seat.split(","))
            if name.strip().lower().endswith(LENS_SUFFIXES)
        ],
        roots,
    )
    return confined(context, roots)


def _advice(result: Result, setup: Setup) -> str:
    run = f"Run {result.run}"
    if result.clarifying_question:
        return f"{run} has a question for the user. Pass their answer to `resume`.\n\n{result.clarifying_question}"
    if result.waiting_for == "replies":
        return f"{run} is in step mode. Call `next` for its calls."
    if result.status == "running":
        return f"{run} is still under way. {choice.describe(setup)} Call `get_result` to wait for it."
    again = " Once the cause is mended, `resume` carries it on." if result.status == "incomplete" else ""
    saved = "".join(f"\nSaved {file}" for file in result.files)
    return f"{run} is {result.status}.{again}{saved}\n\n{reports.verdict(result)}"


@contextmanager
def _advised() -> Iterator[None]:
    try:
        yield
    except costs.OverLimit as error:
        raise InputError(
            f"{error} Only the user can allow it, by setting max_cost to {error.enough:g}."
        ) from None


class Tools:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.service, self.background = engine, Service(engine), Background(engine)
        self.scheduler = Scheduler(self.service, self.background)
        self.service.steers = lambda run: run in self.background.tasks

    async def aclose(self) -> None:
        await self.scheduler.aclose()

    async def _watch(
        self, run: str, ctx: Context, began: float, wait: float, disclosure: Sequence[str] = ()
    ) -> CallToolResult:
        deadline, told = began + min(wait, LONGEST_WAIT), -1
        while True:
            task, testing = self.background.tasks.get(run), run in self.scheduler.tests
            result = await asyncio.to_thread(self.service.finish, run)
            record, left = self.engine.record(run), deadline - monotonic()
            calls = call_states(record)
            if left > 0 and (settled := sum(call.state != "open" for call in calls)) > told:
                awaited = ", ".join(call.label for call in calls if call.state == "open")
                await ctx.report_progress(settled, message=f"Run {run}: {awaited or result.status}")
                told = settled
            if left <= 0 or not (task or testing or result.status == "running"):
                advice = (
                    f"The stress test of run {run} is under way. Call `get_result`."
                    if testing
                    else _advice(result, record.spec.setup)
                )
                report = "\n".join([*map(visible, disclosure), advice])
                return CallToolResult(
                    content=[TextContent(type="text", text=report)],
                    structured_content={"report": report, **result.model_dump(mode="json")},
                )
            pause = min(left, _GLANCE)
            await (asyncio.wait([task], timeout=pause) if task else asyncio.sleep(pause))

    async def _start(self, propose: Callable[[], Proposal], ctx: Context, wait: float) -> CallToolResult:
        began, told = monotonic(), []

        def disclosed() -> Proposal:
            if (proposal := propose()).spends:
                told.extend([*proposal.estimate.disclosure, proposal.estimate.summary])
            return proposal

        with _advised():
            run = await self.scheduler.start(disclosed)
        return await self._watch(run, ctx, began, wait, told)

    async def convene(
        self,
        question: Question,
        roots: Roots,
        ctx: Context,
        depth: Size = None,
        context: Files = (),
        options: Options = (),
        seats: Seats = (),
        workbench: Workbench = None,
        models: Models = (),
        save: Save = (),
        out: Out = None,
        private: Private = False,
        can_ask: CanAsk = True,
        memory: Annotated[bool | None, Field(description="False consults no past decision.")] = None,
        wait: Wait = LONGEST_WAIT,
    ) -> Reply:
        """Put a costly decision to a council of the user's configured models: independent advisors, blind
        review, one audited verdict. Not for look-ups, writing or summaries. It may cost money. If the status
        is `running`, call `get_result`; do not convene again."""
        request = requests.Question(
            text=question,
            options=options,
            choices={
                "depth": depth,
                "seats": seats,
                "workbench": workbench,
                "models": models,
                "memory": memory,
            },
            context=_attachable(context, seats, roots),
            save=save,
            out=out,
            private=private,
            can_ask=can_ask,
        )
        return await self._start(lambda: self.service.ask(request), ctx, wait)

    async def get_result(self, run: Run, ctx: Context, wait: Wait = LONGEST_WAIT) -> Reply:
        """Get a run's result, waiting a while if it is under way. Call it again while the status is `running`."""
        return await self._watch(self.engine.find(run), ctx, monotonic(), wait)

    async def resume(
        self,
        run: Run,
        ctx: Context,
        answer: Annotated[
            str | None, Field(description="The user's answer to the clarifying question; blank to assume.")
        ] = None,
        models: Models = (),
        wait: Wait = LONGEST_WAIT,
    ) -> Reply:
        """Answer a run's clarifying question, or carry on one that is `incomplete`. No finished call is redone."""
        run = self.engine.find(run)
        if answer is not None:
            return await self._start(lambda: self.service.answer(run, answer, {"models": models}), ctx, wait)
        if run in self.background.tasks:
            return await self._watch(run, ctx, monotonic(), wait)
        return await self._start(lambda: self.service.resume(run, {"models": models}), ctx, wait)

    async def follow_up(
        self,
        run: Run,
        roots: Roots,
        ctx: Context,
        dig: Annotated[str | None, Field(description="A narrower question for the fitting seats.")] = None,
        disagree: Annotated[str | None, Field(description="The user's objection, for the chair.")] = None,
        update: Annotated[str | None, Field(description="New evidence, in the user's words.")] = None,
        values: Values = None,
        context: Files = (),
        models: Models = (),
        save: Save = (),
        out: Out = None,
        private: Private = False,
        wait: Wait = LONGEST_WAIT,
    ) -> Reply:
        """Dig into a verdict, disagree with it, or update it with new evidence and `values`, in a new run. One
        that follows a step-mode run is in step mode."""
        kind, text = followups.one_of(dig, disagree, update)
        request = requests.FollowUp(
            kind=kind,
            text=text,
            values=values or {},
            context=confined(context, roots),
            models={"models": models},
            save=save,
            out=out,
            private=private,
        )
        return await self._start(lambda: self.service.follow_up(self.engine.find(run), request), ctx, wait)

    async def replace(
        self,
        run: Run,
        call: Annotated[str, Field(description="A call's id, or a handle such as `chair`.")],
        reason: Annotated[str, Field(description="The user's reason. Never just a disliked conclusion.")],
        ctx: Context,
        models: Models = (),
        wait: Wait = LONGEST_WAIT,
    ) -> Reply:
        """Redo one call that went wrong, and the rounds after it. It may cost money."""
        run = self.engine.find(run)
        return await self._start(
            lambda: self.service.replace(run, call, reason, {"models": models}), ctx, wait
        )

    async def stress(self, run: Run, ctx: Context, models: Models = (), wait: Wait = LONGEST_WAIT) -> Reply:
        """Test whether a verdict survives changes that should not matter. It costs about five councils. The
        finding is the result's `stress`: call `get_result` until it is set."""
        began, run = monotonic(), self.engine.find(run)
        with _advised():
            await self.scheduler.stress(run, self.engine.record(run).spec.owner, {"models": models})
        return await self._watch(run, ctx, began, wait)

    def whatif(self, run: Run, values: Values = None) -> WhatIf:
        """Rerun a verdict's decision model with other values, and see whether the choice flips. It is free, and
        changes nothing. With no values, it lists the inputs."""
        return what_if(self.engine, self.engine.find(run), values or {})

    def read(
        self,
        context: Files,
        roots: Roots,
        sql: Annotated[str | None, Field(description="One DuckDB query.")] = None,
    ) -> list[dict[str, Any]]:
        """See what a council would be told of each file or, with `sql`, query their tables. It is free."""
        attached, _ = reading.read(confined(context, roots), self.service.settings())
        return list(map(reading.summary, attached)) if sql is None else reading.query(attached, sql)

    def export(self, run: Run, out: Out, save: Save = (), private: Private = False) -> list[str]:
        """Write a run's files, by default the verdict, and return their paths."""
        return self.service.export(self.engine.find(run), save, out, private)

    def list_runs(self, search: str = "", limit: Annotated[int, Field(ge=1)] = 20) -> list[Listing]:
        """List or search past runs, newest first."""
        return list(self.engine.history(search=search, limit=limit))

    def start(
        self,
        question: Question,
        roots: Roots,
        depth: Size = None,
        context: Files = (),
        options: Options = (),
        seats: Seats = (),
        workbench: Workbench = None,
        search: Annotated[bool, Field(description="Your workers can search the web.")] = False,
        one_context: Annotated[
            bool, Field(description="You have no sub-agents and play every seat.")
        ] = False,
        save: Save = (),
        out: Out = None,
        private: Private = False,
        can_ask: CanAsk = True,
    ) -> Calls:
        """Start a council in step mode, where your own sub-agents answer and no API key is needed. Give each
        call's `prompt`, whole and alone, to a new sub-agent with no history. `submit` each reply, then call `next`."""
        request = requests.Question(
            text=question,
            options=options,
            choices={"depth": depth, "seats": seats, "workbench": workbench},
            context=_attachable(context, seats, roots),
            save=save,
            out=out,
            private=private,
            can_ask=can_ask,
            agent=requests.Agent(searches=search, one_context=one_context),
        )
        return self.next(self.service.start(self.service.ask(request)))

    def next(self, run: Run) -> Calls:
        """Step mode: get the calls that wait for a reply, or the `report` to show the user unedited. A
        `clarifying_question` or a `blocker` is dealt with through `resume`."""
        step = steps.next_step(self.engine, run := self.engine.find(run))
        content: list[ContentBlock] = [TextContent(text=step.model_dump_json(by_alias=True, indent=2))]
        for call in step.calls:
            for picture in self.engine.record(run).task(call.id).call.pictures:
                data = b64encode(self.engine.journal.blob(picture.digest)).decode()
                content.append(TextContent(text=f"For call {call.id}, the picture {picture.name!r}:"))
                content.append(ImageContent(data=data, mime_type=picture.media_type))
        return CallToolResult(content=content, structured_content=step.model_dump(mode="json", by_alias=True))

    def submit(
        self,
        run: Run,
        call: Annotated[str, Field(description="The call's id.")],
        reply: Annotated[str | None, Field(description="The worker's JSON as text, unchanged.")] = None,
        failed: Annotated[str | None, Field(description="Why there will be no reply.")] = None,
        model: Annotated[str | None, Field(description="The model that replied, if you know it.")] = None,
        isolation: Annotated[
            Isolation, Field(description="`separate` only for a fresh context.")
        ] = "unverified",
        capture: Literal["copied", "reconstructed"] = "copied",
    ) -> steps.Receipt:
        """Step mode: hand in one call's reply, or report that it failed. Sending it twice is harmless."""
        if (reply is None) == (failed is None):
            raise InputError("Give either `reply` or `failed`.")
        run = self.engine.find(run)
        if reply is None:
            return steps.fail(self.engine, run, call, failed or "")
        declared = steps.Declared(model=model, isolation=isolation, capture=capture)
        return steps.submit(self.engine, run, call, reply, declared).unless_refused()
