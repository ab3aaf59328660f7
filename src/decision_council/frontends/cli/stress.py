"""`stress`: reruns a council with changes that should not matter."""

import sys
from typing import TYPE_CHECKING

import typer

from decision_council.errors import StorageError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.frontends.cli.output import notice
from decision_council.protocol.text import visible

if TYPE_CHECKING:
    from decision_council.engine import Engine
    from decision_council.protocol.events import Stressed, Trial
    from decision_council.service.stress import Plan

commands = typer.Typer()


def _word(trial: "Trial") -> str:
    if trial.choice is None:
        return "failed"
    return {True: "held", False: "flipped", None: "undecidable"}[trial.held]


async def _drive_all(engine: "Engine", children: list[str], at_once: int, quiet: bool) -> None:
    import asyncio
    from contextlib import aclosing

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    from decision_council.models.router import Router
    from decision_council.runner import drive
    from decision_council.service.stress import trial

    room, live = asyncio.Semaphore(at_once), sys.stderr.isatty() and not quiet
    columns = (SpinnerColumn(), MofNCompleteColumn(), "reruns", TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not live)
    done = bar.add_task("", total=len(children))

    async def rerun(child: str) -> None:
        async with room:
            await drive(engine, router, child)
        ended = trial(engine, child)
        notice(f"{ended.change}: {' '.join((ended.choice or 'failed').split())}", quiet or live)
        bar.advance(done)

    async with aclosing(Router()) as router:
        with bar:
            # One rerun's trouble cancels no other: their calls are paid for.
            for outcome in await asyncio.gather(*map(rerun, children), return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome


def _print_plan(plan: "Plan", as_json: bool) -> None:
    from decision_council.models.choice import describe
    from decision_council.protocol.text import dollars

    figures = ("calls", "cost", "most_calls", "most_cost")
    if as_json:
        reruns = [{name: getattr(rerun, name) for name in ("change", *figures)} for rerun in plan.reruns]
        output.print_json({name: getattr(plan, name) for name in ("run", *figures)} | {"reruns": reruns})
        return
    print(f"Dry run: nothing was sent. A stress test of {plan.calls} calls; cost: {dollars(plan.cost)}.")
    if plan.most_calls > plan.calls:
        print(f"If the optional passes run: about {plan.most_calls} calls; cost: {dollars(plan.most_cost)}.")
    print(visible(f"{describe(plan.reruns[0].spec.setup)} The run's question and files would go there.\n"))
    rows = [[rerun.change, str(rerun.calls), dollars(rerun.cost)] for rerun in plan.reruns]
    output.print_table(["Rerun", "Calls", "Cost"], rows)


def _print_finding(stressed: "Stressed", choice: str) -> None:
    output.print_prose(f"Verdict: {choice}\n{stressed.summary}\n")
    rows = [[each.change, _word(each), each.run, each.choice or "-"] for each in stressed.trials]
    output.print_table(["Rerun", "Result", "Run", "Choice"], rows)
    if (plain := stressed.plain) and plain.choice:
        how = {True: "chose the same", False: f"chose “{plain.choice}”", None: "also left the options"}
        output.print_prose(f"\nOne plain answer, with no council, {how[plain.held]}: {plain.bottom_line}")


@commands.command()
def stress(
    run: o.Run,
    model: o.Models = None,
    reviewer: o.Reviewers = None,
    chair: o.Chair = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
    quiet: o.Quiet = False,
    yes: o.Yes = False,
) -> None:
    """Test whether a verdict survives changes that should not matter."""
    import asyncio

    from decision_council.frontends.cli import running
    from decision_council.models import choice
    from decision_council.service import stress as test

    engine = output.open_engine()
    run = engine.find(run)
    access = {"base_url": base_url, "api_key_env": api_key_env, "timeout": timeout, "max_cost": max_cost}
    flags = {"models": model, "reviewer_models": reviewer, "chair": chair, **access}
    setup = choice.amend(engine.record(run).spec.setup, flags)
    # Before any key is checked or model fetched, so that a refusal comes at once.
    plan = test.plan(engine, run, setup=setup, driver="process")
    if dry_run:
        _print_plan(plan, as_json)
        return
    # Held so that the verdict is not replaced, deleted or tested twice meanwhile.
    with engine.journal.hold(run):
        plan = test.plan(engine, run, setup=running.ready(setup, quiet), driver="process")
        if plan.resumed:
            notice("Carrying on with an unfinished stress test.", quiet)
        running.consent(plan.calls, plan.cost, plan.limit, yes=yes, quiet=quiet)
        again = f"Finished calls are kept. Carry on with: council stress {run}"
        try:
            children = test.begin(engine, plan)
            asyncio.run(_drive_all(engine, children, plan.at_once, quiet))
        except KeyboardInterrupt:
            notice(f"\nInterrupted. {again}")
            raise typer.Exit(130) from None
        except StorageError as error:
            notice(f"Error: {error} {again}")
            raise typer.Exit(4) from None
        stressed = test.conclude(engine, run, children)
    if as_json:
        output.print_json(engine.result(run))
    else:
        _print_finding(stressed, plan.choice)
    if failures := test.failed(stressed):
        for trial in failures:
            notice(f"{trial.change}: {engine.result(trial.run).blocker}")
        notice(again)
        raise typer.Exit(3)
