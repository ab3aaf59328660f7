"""`stress`: reruns a council with changes that should not matter."""

import asyncio
import sys
from contextlib import aclosing

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output, running
from decision_council.frontends.cli.output import notice
from decision_council.models.router import Router
from decision_council.protocol.events import Stressed, Trial
from decision_council.protocol.text import dollars
from decision_council.service.core import Proposal, Service
from decision_council.service.stress import Plan, failed, see_through, trial

commands = typer.Typer()


def _word(rerun: Trial) -> str:
    if rerun.choice is None:
        return "failed"
    return {True: "held", False: "flipped", None: "undecidable"}[rerun.held]


async def _drive_all(service: Service, plan: Plan, quiet: bool) -> Stressed:
    live = sys.stderr.isatty() and not quiet
    columns = (SpinnerColumn(), MofNCompleteColumn(), "reruns", TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not live)
    done = bar.add_task("", total=len(plan.reruns))

    async def drive(rerun: str) -> None:
        await service.run(rerun, router, lambda _: None)
        ended = trial(service.engine, rerun)
        notice(f"{ended.change}: {' '.join((ended.choice or 'failed').split())}", quiet or live)
        bar.advance(done)

    async with aclosing(Router()) as router:
        with bar:
            return await see_through(service.engine, plan.run, drive)


def _print_plan(proposal: Proposal, plan: Plan, as_json: bool) -> None:
    if as_json:
        figures = {"calls", "cost", "most_calls", "most_cost"}
        reruns = [
            {"change": each.change, **each.estimate.model_dump(include=figures)} for each in plan.reruns
        ]
        output.print_json({"run": plan.run, **plan.estimate.model_dump(), "reruns": reruns})
        return
    running.print_estimate(proposal)
    print()
    rows = [[each.change, str(each.estimate.calls), dollars(each.estimate.cost)] for each in plan.reruns]
    output.print_table(["Rerun", "Calls", "Cost"], rows)


def _print_finding(stressed: Stressed, choice: str) -> None:
    output.print_prose(f"Verdict: {choice}\n{stressed.summary}\n")
    rows = [[each.change, _word(each), each.run, each.choice or "-"] for each in stressed.trials]
    output.print_table(["Rerun", "Result", "Run", "Choice"], rows)
    if (plain := stressed.plain) and plain.choice:
        how = {True: "chose the same", False: f"chose “{plain.choice}”", None: "also left the options"}
        output.print_prose(f"\nOne plain answer, with no council, {how[plain.held]}: {plain.bottom_line}")


@commands.command()
@o.grouped
def stress(run: o.Run, models: o.ModelFlags, manner: o.Manner, dry_run: o.DryRun = False) -> None:
    """Test whether a verdict survives changes that should not matter."""
    service, quiet = Service(), manner.quiet
    engine = service.engine
    proposal = service.stress(run := engine.find(run), models.given())
    plan, again = proposal.test, f"council stress {run}"
    assert plan
    if dry_run:
        _print_plan(proposal, plan, manner.as_json)
        return
    # Held so that the verdict is not replaced, deleted or tested twice meanwhile.
    with engine.journal.hold(run), running.interruptible(again):
        if plan.resumed:
            notice("Carrying on with an unfinished stress test.", quiet)
        service.start(running.approved(proposal, manner), lambda text: notice(text, quiet))
        stressed = asyncio.run(_drive_all(service, plan, quiet))
    if manner.as_json:
        output.print_json(engine.result(run))
    else:
        _print_finding(stressed, plan.choice)
    if failures := failed(stressed):
        for each in failures:
            notice(f"{each.change}: {engine.result(each.run).blocker}")
        notice(f"Finished calls are kept. Carry on with: {again}")
        raise typer.Exit(3)
