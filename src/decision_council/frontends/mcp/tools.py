"""The MCP server's tools. Their docstrings and field descriptions are what a client's model reads."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent
from pydantic import Field

from decision_council import reports
from decision_council.engine import Engine
from decision_council.engine.assemble import call_states
from decision_council.engine.result import Result
from decision_council.errors import InputError
from decision_council.frontends.steps import steps
from decision_council.inputs import intake, settings
from decision_council.models import choice
from decision_council.protocol.base import Depth, Isolation
from decision_council.protocol.events import Event, Resumed
from decision_council.protocol.planner import Finished
from decision_council.protocol.spec import Setup, Spec
from decision_council.runner.background import Background
from decision_council.service import costs, followups, saving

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


def _spec(
    question: str,
    chosen: settings.Settings,
    setup: Setup,
    context: Files,
    save: Save,
    out: Out,
    **fields: Any,
) -> Spec:
    files = [Path(name).expanduser() for name in context]
    return intake.build(question, chosen, setup, files=files, **saving.requested(save, out), **fields)


def _affordable(spec: Spec, inherited: Sequence[Event] = ()) -> Spec:
    choice.check_keys(spec.setup)
    if spec.setup.max_cost is not None:
        costs.check_limit(costs.estimate(spec, inherited).cost, spec.setup.max_cost)
    return spec


def _advice(result: Result, setup: Setup) -> str:
    run = f"Run {result.run}"
    if result.clarifying_question:
        return f"{run} has a question for the user. Pass their answer to `resume`.\n\n{result.clarifying_question}"
    if result.waiting_for == "replies":
        return f"{run} is in step mode. Call `next` for its calls."
    if result.status == "running":
        return f"{run} is still under way. {choice.describe(setup)} Call `get_result` to wait for it."
    again = " Once the cause is mended, `resume` carries it on." * (result.status == "incomplete")
    saved = "".join(f"\nSaved {file}" for file in result.files)
    return f"{run} is {result.status}.{again}{saved}\n\n{reports.verdict(result)}"


class Tools:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.background = engine, Background(engine)
        self._endings: dict[str, asyncio.Task[None]] = {}

    async def aclose(self) -> None:
        for ending in self._endings.values():
            ending.cancel()
        await self.background.aclose()

    async def _launch(self, run: str) -> None:
        async def see_out() -> None:
            while task := self.background.tasks.get(run):
                await asyncio.wait([task])
            # Here, so that files are saved even if nobody asks after the run again.
            await asyncio.to_thread(saving.conclude, self.engine, run)

        if self.engine.record(run).spec.driver != "agent":
            await self.background.launch(run)
            if run not in self._endings or self._endings[run].done():
                self._endings[run] = asyncio.create_task(see_out())

    async def _watch(self, run: str, ctx: Context, began: float, wait: float) -> CallToolResult:
        deadline, told = began + min(wait, LONGEST_WAIT), -1
        while True:
            ending = self._endings.get(run)
            if ending and ending.done():
                self._endings.pop(run).result()
                ending = None
            result = await asyncio.to_thread(saving.conclude, self.engine, run)
            record, left = self.engine.record(run), deadline - monotonic()
            calls = call_states(record)
            if left > 0 and (settled := sum(call.state != "open" for call in calls)) > told:
                awaited = ", ".join(call.label for call in calls if call.state == "open")
                await ctx.report_progress(settled, message=f"Run {run}: {awaited or result.status}")
                told = settled
            if left <= 0 or not (ending or result.status == "running"):
                report = _advice(result, record.spec.setup)
                return CallToolResult(
                    content=[TextContent(type="text", text=report)],
                    structured_content={"report": report, **result.model_dump(mode="json")},
                )
            pause = min(left, _GLANCE)
            await (asyncio.wait([ending], timeout=pause) if ending else asyncio.sleep(pause))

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

        def begin() -> str:
            chosen = settings.load(depth=depth, seats=seats, models=models)
            spec = _spec(
                question, chosen, choice.choose(chosen), context, save, out, options=options, can_ask=can_ask
            )
            return self.engine.start(_affordable(spec))

        began = monotonic()
        await self._launch(run := await asyncio.to_thread(begin))
        return await self._watch(run, ctx, began, wait)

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
        began, engine = monotonic(), self.engine
        run = engine.find(run)

        def reopen() -> None:
            spec = engine.record(run).spec
            how = Resumed(setup=spec.setup, driver="agent")
            if spec.driver != "agent" or models:
                how = Resumed(setup=choice.amend(spec.setup, {"models": models}), driver="process")
                choice.check_keys(how.setup)
            with engine.journal.hold(run):
                engine.resume(run, how)
                if answer is not None:
                    engine.clarify(run, answer.strip() and intake.checked_text(answer, "answer"))

        idle = run not in self.background.tasks and not isinstance(engine.next(run), Finished)
        if idle or answer is not None:
            await asyncio.to_thread(reopen)
            await self._launch(run)
        return await self._watch(run, ctx, began, wait)

    async def follow_up(
        self,
        run: Run,
        ctx: Context,
        dig: Annotated[str | None, Field(description="A narrower question for the fitting seats.")] = None,
        disagree: Annotated[str | None, Field(description="The user's objection, for the chair.")] = None,
        wait: Wait = LONGEST_WAIT,
    ) -> Reply:
        """Dig into a verdict or disagree with it, in a new run. One that follows a step-mode run is in step mode."""
        if (dig is None) == (disagree is None):
            raise InputError("Give either `dig` or `disagree`.")

        def begin() -> str:
            spec, inherited = followups.follow_up(
                self.engine,
                self.engine.find(run),
                "disagree" if dig is None else "dig",
                dig or disagree or "",
            )
            if spec.driver != "agent":
                spec = _affordable(spec.model_copy(update={"driver": "process"}), inherited)
            return self.engine.start(spec, inherited)

        began = monotonic()
        await self._launch(child := await asyncio.to_thread(begin))
        return await self._watch(child, ctx, began, wait)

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
        chosen = settings.load(depth=depth, seats=seats)
        setup = Setup(can_search=search, allow_private_fetch=chosen.allow_private_fetch)
        fields = {"options": options, "can_ask": can_ask, "one_context": one_context, "driver": "agent"}
        return self.next(self.engine.start(_spec(question, chosen, setup, context, save, out, **fields)))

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
