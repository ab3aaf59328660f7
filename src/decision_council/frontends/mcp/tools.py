"""The MCP server's tools. Their docstrings and field descriptions are what a client's model reads."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent
from pydantic import Field

from decision_council import reports
from decision_council.engine import Engine
from decision_council.engine.assemble import call_states
from decision_council.engine.result import Result
from decision_council.errors import InputError
from decision_council.frontends.steps import steps
from decision_council.models import choice
from decision_council.protocol.base import Depth, Isolation
from decision_council.protocol.spec import Setup
from decision_council.runner.background import Background
from decision_council.service import followups, requests
from decision_council.service.core import Proposal, Service
from decision_council.service.scheduler import Scheduler

LONGEST_WAIT = 40.0
_GLANCE = 0.25

Question = Annotated[str, Field(description="The decision in the user's own words, with every figure.")]
Run = Annotated[str, Field(description="A run's id, a unique start of it, or `last`.")]
Size = Annotated[Depth | None, Field(description="3, 5 or 7 seats. Default: standard.")]
Files = Annotated[tuple[str, ...], Field(description="Absolute paths of files or folders to attach.")]
Options = Annotated[tuple[str, ...], Field(description="The options, if the user named some.")]
Seats = Annotated[tuple[str, ...], Field(description="Lenses to seat in place of the usual panel.")]
Models = Annotated[tuple[str, ...], Field(description="provider:name. Only if the user asks for a model.")]
Save = Annotated[tuple[reports.Kind, ...], Field(description="Files to write in `out`.")]
Out = Annotated[str | None, Field(description="An absolute path of a folder. Alone, it saves the verdict.")]
CanAsk = Annotated[bool, Field(description="Whether a user is there to answer one clarifying question.")]
Wait = Annotated[
    float, Field(ge=0, description=f"Seconds to wait for the verdict, {LONGEST_WAIT:.0f} at most.")
]


class Reported(Result):
    # Some clients show a model the structured result alone, so the text must be in it too.
    report: str


Reply = Annotated[CallToolResult, Reported]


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


class Tools:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.service, self.background = engine, Service(engine), Background(engine)
        self.scheduler = Scheduler(self.service, self.background)

    async def aclose(self) -> None:
        await self.scheduler.aclose()

    async def _watch(self, run: str, ctx: Context, began: float, wait: float) -> CallToolResult:
        deadline, told = began + min(wait, LONGEST_WAIT), -1
        while True:
            task = self.background.tasks.get(run)
            result = await asyncio.to_thread(self.service.finish, run)
            record, left = self.engine.record(run), deadline - monotonic()
            calls = call_states(record)
            if left > 0 and (settled := sum(call.state != "open" for call in calls)) > told:
                awaited = ", ".join(call.label for call in calls if call.state == "open")
                await ctx.report_progress(settled, message=f"Run {run}: {awaited or result.status}")
                told = settled
            if left <= 0 or not (task or result.status == "running"):
                report = _advice(result, record.spec.setup)
                return CallToolResult(
                    content=[TextContent(type="text", text=report)],
                    structured_content={"report": report, **result.model_dump(mode="json")},
                )
            pause = min(left, _GLANCE)
            await (asyncio.wait([task], timeout=pause) if task else asyncio.sleep(pause))

    async def _start(self, propose: Callable[[], Proposal], ctx: Context, wait: float) -> CallToolResult:
        began = monotonic()
        return await self._watch(await self.scheduler.start(propose), ctx, began, wait)

    async def convene(
        self,
        question: Question,
        ctx: Context,
        depth: Size = None,
        context: Files = (),
        options: Options = (),
        seats: Seats = (),
        models: Models = (),
        save: Save = (),
        out: Out = None,
        can_ask: CanAsk = True,
        wait: Wait = LONGEST_WAIT,
    ) -> Reply:
        """Put a costly decision to a council of the user's configured models: independent advisors, blind
        review, one audited verdict. Not for look-ups, writing or summaries. It may cost money. If the status
        is `running`, call `get_result`; do not convene again."""
        request = requests.Question(
            text=question,
            options=options,
            choices={"depth": depth, "seats": seats, "models": models},
            context=[Path(name) for name in context],
            save=save,
            out=out,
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
        ctx: Context,
        dig: Annotated[str | None, Field(description="A narrower question for the fitting seats.")] = None,
        disagree: Annotated[str | None, Field(description="The user's objection, for the chair.")] = None,
        wait: Wait = LONGEST_WAIT,
    ) -> Reply:
        """Dig into a verdict or disagree with it, in a new run. One that follows a step-mode run is in step mode."""
        kind, text = followups.one_of(dig, disagree, None)
        request = requests.FollowUp(kind=kind, text=text)
        return await self._start(lambda: self.service.follow_up(self.engine.find(run), request), ctx, wait)

    def start(
        self,
        question: Question,
        depth: Size = None,
        context: Files = (),
        options: Options = (),
        seats: Seats = (),
        search: Annotated[bool, Field(description="Your workers can search the web.")] = False,
        one_context: Annotated[
            bool, Field(description="You have no sub-agents and play every seat.")
        ] = False,
        save: Save = (),
        out: Out = None,
        can_ask: CanAsk = True,
    ) -> steps.Step:
        """Start a council in step mode, where your own sub-agents answer and no API key is needed. Give each
        call's `prompt`, whole and alone, to a new sub-agent with no history. `submit` each reply, then call `next`."""
        request = requests.Question(
            text=question,
            options=options,
            choices={"depth": depth, "seats": seats},
            context=[Path(name) for name in context],
            save=save,
            out=out,
            can_ask=can_ask,
            agent=requests.Agent(searches=search, one_context=one_context),
        )
        return self.next(self.service.start(self.service.ask(request)))

    def next(self, run: Run) -> steps.Step:
        """Step mode: get the calls that wait for a reply, or the `report` to show the user unedited. A
        `clarifying_question` or a `blocker` is dealt with through `resume`."""
        return steps.next_step(self.engine, self.engine.find(run))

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
