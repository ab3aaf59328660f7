"""What every command that spends money does: show the cost, get consent, drive the run, report."""

import asyncio
import sys
import warnings
from collections.abc import Sequence
from contextlib import aclosing
from typing import NoReturn

import typer

from decision_council import reports
from decision_council.engine import Engine
from decision_council.engine.result import Result
from decision_council.errors import CouncilError, StorageError
from decision_council.frontends.cli import output
from decision_council.frontends.cli.output import notice
from decision_council.inputs import intake
from decision_council.models import choice
from decision_council.models.router import Router, prepared
from decision_council.protocol.events import Event
from decision_council.protocol.spec import Setup, Spec
from decision_council.protocol.text import dollars, visible
from decision_council.runner import budget, drive
from decision_council.service import costs, saving

CONFIRM_ABOVE = 1.0


def ready(setup: Setup, quiet: bool) -> Setup:
    """Checks the keys, fetches any built-in model, and says who will answer."""
    choice.check_keys(setup)
    setup = prepared(setup, lambda text: notice(text, quiet))
    notice(choice.describe(setup), quiet)
    return setup


def consent(calls: int, cost: float | None, limit: float | None, *, yes: bool, quiet: bool) -> None:
    costs.check_limit(cost, limit)
    if limit is not None and cost is None:
        notice(costs.UNENFORCEABLE)
    price = "the cost is unknown" if cost is None else f"about {dollars(cost)}" if cost else "free"
    needs_a_yes = (cost or 0) > CONFIRM_ABOVE and output.interactive() and not yes
    notice(f"{calls} calls planned; {price}.", quiet and not needs_a_yes)
    if needs_a_yes and output.prompt("Go ahead? [y/N]").lower() not in ("y", "yes"):
        notice("Nothing was sent.")
        raise typer.Exit(2)


def disclose(spec: Spec, quiet: bool) -> None:
    """Files that the user did not name are listed before they go, whatever the verbosity."""
    for file in spec.attachments:
        notice(f"Attached: {file.name}" + (f" ({file.note})" if file.note else ""), quiet)
    for skipped in spec.left_out:
        notice(f"Left out: {skipped.name} ({skipped.reason})", quiet)
    if spec.notes and not spec.parent:  # a follow-up scans nothing
        names = ", ".join(file.name for file in spec.notes)
        notice(f"Sending passages from {names} {_whither(spec)}. --no-scan prevents this.")


def _whither(spec: Spec) -> str:
    from decision_council.models.names import vendor

    return f"to {vendor(spec.setup.models[0], spec.setup.base_url)}" if spec.setup.models else "to the agent"


def dry_run(spec: Spec, as_json: bool, inherited: Sequence[Event] = ()) -> NoReturn:
    plan = costs.estimate(spec, inherited)
    try:
        choice.check_keys(spec.setup)
    except CouncilError as error:
        notice(f"A real run would not start. {error}")
    if as_json:
        output.print_json(plan)
        raise typer.Exit
    print(
        f"Dry run: nothing was sent. A {plan.depth} council of {plan.calls} calls; cost: {dollars(plan.cost)}."
    )
    if plan.most_calls > plan.calls:
        print(f"If the optional passes run: about {plan.most_calls} calls; cost: {dollars(plan.most_cost)}.")
    if spec.setup.max_cost is not None and plan.cost is None:
        print(costs.UNENFORCEABLE)
    elif spec.setup.max_cost is not None and (plan.cost or 0) > spec.setup.max_cost:
        print(f"That is over the limit of {dollars(spec.setup.max_cost)}, so it would not start.")
    for model, vendor in dict.fromkeys((row.model, row.vendor) for row in plan.plan):
        print(visible(f"\nTo {vendor}, for {model}:"))
        rows = [
            [
                row.role + " (if needed)" * (not row.certain),
                str(row.calls),
                dollars(row.cost),
                ", ".join(row.receives),
            ]
            for row in plan.plan
            if row.model == model
        ]
        output.print_table(["Role", "Calls", "Cost", "Text sent"], rows)
    if len(spec.setup.every_model) > 1:
        print("\nIf one model fails, another may stand in and receive that call's text.")
    if spec.setup.searxng_url:
        print("\nFactual questions and claims to check may also go to your SearXNG server.")
    for skipped in plan.left_out:
        print(visible(f"\nLeft out: {skipped.name} ({skipped.reason})"))
    for file in (*spec.attachments, *spec.notes):
        note = f", {file.note}" if file.note else ""
        print(visible(f"\n----- {file.name} ({len(file.text):,} characters{note}) -----\n{file.text}"))
    raise typer.Exit


def begin(
    engine: Engine, spec: Spec, inherited: Sequence[Event], *, as_json: bool, quiet: bool, yes: bool
) -> NoReturn:
    spec = spec.model_copy(update={"setup": ready(spec.setup, quiet)})
    disclose(spec, quiet)
    plan = costs.estimate(spec, inherited)
    consent(plan.calls, plan.cost, spec.setup.max_cost, yes=yes, quiet=quiet)
    run = engine.start(spec, inherited)
    notice(f"Run {run}", quiet)
    carry_through(engine, run, as_json=as_json, quiet=quiet)


async def _watched(engine: Engine, run: str, quiet: bool) -> None:
    # The providers' libraries warn of such things as a model's retirement, with a source line that helps no user.
    warnings.showwarning = lambda message, *_, **__: notice(f"Warning: {message}", quiet)
    async with aclosing(Router()) as router:
        if quiet:
            await drive(engine, router, run)
            return
        from decision_council.frontends.cli.live import Progress

        progress = Progress(engine, run)
        await progress.show(
            drive(engine, router, run, progress.drafts.__setitem__ if sys.stderr.isatty() else None)
        )


def _clarification(result: Result) -> str:
    asked = result.brief.clarifying_question if result.brief else None
    assert asked
    lines = (f"One question first: {asked.question}", f"Press Enter alone to assume: {asked.assumption}")
    return output.prompt("\n" + "\n".join(lines) + "\n>")


def carry_through(engine: Engine, run: str, *, as_json: bool, quiet: bool) -> NoReturn:
    try:
        asyncio.run(_watched(engine, run, quiet))
        if output.interactive() and engine.result(run).clarifying_question:
            answer = _clarification(engine.result(run))
            engine.clarify(run, answer and intake.checked_text(answer, "answer"))
            asyncio.run(_watched(engine, run, quiet))
    except KeyboardInterrupt:
        notice(f"\nInterrupted. Finished calls are kept. Carry on with: council resume {run}")
        raise typer.Exit(130) from None
    except StorageError as error:
        notice(f"Error: {error}\nCheck that its disk has room. Calls recorded so far are kept.")
        notice(f"Carry on with: council resume {run}")
        raise typer.Exit(4) from None
    if budget.uncounted(engine.record(run)):
        notice(costs.UNENFORCEABLE)
    conclude(engine, run, as_json=as_json, quiet=quiet)


def conclude(engine: Engine, run: str, *, as_json: bool, quiet: bool) -> NoReturn:
    before = len(engine.record(run).files)
    result = saving.conclude(engine, run, keep_deep=True)
    for file in result.files[before:]:
        notice(f"Saved {file}", quiet)
    if as_json and result.status == "incomplete":
        notice(f"Incomplete: {result.blocker}\nCarry on with: council resume {run}", quiet)
    output.print_result(result, as_json)
    if result.verdict and not as_json and sys.stdout.isatty():
        # By now the top of the verdict has scrolled out of sight.
        output.print_markdown(f"---\n\n{reports.recap(result)}")
        notice(f"\nFor a page to share: council export {run} --save html", quiet)
    record = engine.record(run)
    if result.status == "partial" and (lost := [task for task in record.tasks() if not task.accepted]):
        redo = f"council replace {run} {record.handle(lost[0])} --reason 'It failed'"
        notice(f"To make the missing call again, and those after it: {redo}", quiet)
    raise typer.Exit(output.EXIT_CODES.get(result.status, 0))
