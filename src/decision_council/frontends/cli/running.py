"""What every command that spends money does: say what goes where and its cost, get consent, drive, report."""

import asyncio
import sys
import warnings
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from typing import NoReturn

import typer

from decision_council import reports
from decision_council.errors import CouncilError, InputError, StorageError
from decision_council.frontends.cli import output
from decision_council.frontends.cli.live import Progress
from decision_council.frontends.cli.options import Manner
from decision_council.frontends.cli.output import notice
from decision_council.models import choice
from decision_council.models.router import Router, prepared
from decision_council.protocol.spec import Setup
from decision_council.protocol.text import dollars, visible
from decision_council.service import costs
from decision_council.service.core import Proposal, Service

CONFIRM_ABOVE = 1.0


def ready(setup: Setup, quiet: bool) -> Setup:
    """Checks the keys, fetches any built-in model, and says who will answer."""
    choice.check_keys(setup)
    setup = prepared(setup, lambda text: notice(text, quiet))
    notice(choice.describe(setup), quiet)
    return setup


def consent(estimate: costs.Estimate, setup: Setup, manner: Manner, must_fit: bool = True) -> bool:
    """Exits without the yes that it needs. True if that yes raised the default limit, which --yes never does."""
    can_ask = output.interactive() and not manner.yes
    raising = estimate.over_limit and setup.max_cost is None and can_ask
    if must_fit and not raising:
        try:
            estimate.check()
        except costs.OverLimit as error:
            raise InputError(f"{error} To allow it, pass --max-cost {error.enough:g}.") from None
    if setup.max_cost is not None and estimate.most_cost is None:
        notice(costs.UNENFORCEABLE)
    asking = raising or (can_ask and (estimate.cost or 0) > CONFIRM_ABOVE)
    notice(estimate.summary, manner.quiet and not asking)
    question = "Go ahead?"
    if raising:
        question = f"Raise the limit from {dollars(estimate.limit)} to {dollars(estimate.enough)}? Go ahead?"
    if asking and not output.confirm(question):
        notice("Nothing was sent.")
        raise typer.Exit(2)
    return raising


def disclose(proposal: Proposal, quiet: bool) -> None:
    """Files that the user did not name are listed before they go, whatever the verbosity."""
    spec, estimate = proposal.spec, proposal.estimate
    if not proposal.run:
        for file in spec.attachments:
            notice(f"Attached: {file.name}" + (f" ({file.note})" if file.note else ""), quiet)
    for line in estimate.disclosure:
        notice(line, quiet)
    if notes := [file.name for file in spec.notes if file.name in estimate.texts]:
        readers = " and ".join(each.name for each in estimate.recipients if notes[0] in each.receives)
        notice(f"Sending passages from {', '.join(notes)} to {readers}. --no-scan prevents this.")


def approved(proposal: Proposal, manner: Manner) -> Proposal:
    if not proposal.spends:
        disclose(proposal, manner.quiet)
        return proposal
    setup = proposal.spec.setup
    choice.check_keys(setup)
    notice(choice.describe(setup), manner.quiet)
    disclose(proposal, manner.quiet)
    return (
        proposal.with_enough() if consent(proposal.estimate, setup, manner, proposal.must_fit) else proposal
    )


def print_estimate(proposal: Proposal) -> None:
    estimate = proposal.estimate
    what = "A stress test" if proposal.test else f"A {estimate.depth} council"
    print(f"Dry run: nothing was sent. {what}: {estimate.summary}")
    if proposal.spends and estimate.most_cost is None:
        print(costs.UNENFORCEABLE)
    if estimate.over_limit:
        then = "would not start" if proposal.must_fit else "would stop there"
        print(f"That is over the limit of {dollars(estimate.limit)}, so it {then}.")
    print(visible("\n".join(["", *estimate.disclosure])))


def _dry_run(proposal: Proposal, as_json: bool) -> None:
    spec, estimate = proposal.spec, proposal.estimate
    try:
        choice.check_keys(spec.setup)
    except CouncilError as error:
        notice(f"A real run would not start. {error}")
    if as_json:
        output.print_json(estimate)
        return
    print_estimate(proposal)
    for model, vendor in dict.fromkeys((row.model, row.vendor) for row in estimate.plan):
        print(visible(f"\nCalls on {model} ({vendor}):"))
        rows = [
            [
                row.role if row.certain else f"{row.role} (if needed)",
                str(row.calls),
                dollars(row.cost),
                ", ".join(row.receives),
            ]
            for row in estimate.plan
            if row.model == model
        ]
        output.print_table(["Role", "Calls", "Cost", "Text sent"], rows)
    notes = {file.name: f", {file.note}" for file in (*spec.attachments, *spec.notes) if file.note}
    for name, text in estimate.texts.items():
        print(visible(f"\n----- {name} ({len(text):,} characters{notes.get(name, '')}) -----\n{text}"))


@contextmanager
def interruptible(command: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        notice(f"\nInterrupted. Finished calls are kept. Carry on with: {command}")
        raise typer.Exit(130) from None
    except StorageError as error:
        notice(f"Error: {error}\nCheck that its disk has room. Calls recorded so far are kept.")
        notice(f"Carry on with: {command}")
        raise typer.Exit(4) from None


async def _drive(service: Service, run: str, quiet: bool) -> None:
    # The providers' libraries warn of such things as a model's retirement, with a source line that helps no user.
    warnings.showwarning = lambda message, *_, **__: notice(f"Warning: {message}", quiet)
    async with aclosing(Router()) as router:
        if quiet:
            await service.run(run, router, notice)
            return
        progress = Progress(service.engine, run)
        on_text = progress.drafts.__setitem__ if sys.stderr.isatty() else None
        await progress.show(service.run(run, router, notice, on_text))


def perform(service: Service, proposal: Proposal, manner: Manner, dry_run: bool = False) -> NoReturn:
    if dry_run:
        _dry_run(proposal, manner.as_json)
        raise typer.Exit
    quiet = manner.quiet
    run = service.start(approved(proposal, manner), lambda text: notice(text, quiet))
    if not proposal.run:
        notice(f"Run {run}", quiet)
    with interruptible(f"council resume {run}"):
        asyncio.run(_drive(service, run, quiet or not proposal.spends))
        result = service.engine.result(run)
        asked = result.brief.clarifying_question if result.brief and result.clarifying_question else None
        if asked and proposal.spends and output.interactive():
            lines = f"One question first: {asked.question}\nPress Enter alone to assume: {asked.assumption}"
            service.start(service.answer(run, output.prompt(f"\n{lines}\n>")))
            asyncio.run(_drive(service, run, quiet))
    _report(service, run, manner)


def _report(service: Service, run: str, manner: Manner) -> NoReturn:
    record, quiet = service.engine.record(run), manner.quiet
    result = service.finish(run, keep_deep=True)
    for file in result.files[len(record.files) :]:
        notice(f"Saved {file}", quiet)
    if manner.as_json and result.status == "incomplete":
        notice(f"Incomplete: {result.blocker}\nCarry on with: council resume {run}", quiet)
    output.print_result(result, manner.as_json)
    if result.verdict and not manner.as_json and sys.stdout.isatty():
        # By now the top of the verdict has scrolled out of sight.
        output.print_markdown(f"---\n\n{reports.recap(result)}")
        notice(f"\nFor a page to share: council export {run} --save html", quiet)
    if result.status == "partial" and (lost := [task for task in record.tasks() if not task.accepted]):
        redo = f"council replace {run} {record.handle(lost[0])} --reason 'It failed'"
        notice(f"To make the missing call again, and those after it: {redo}", quiet)
    raise typer.Exit(output.EXIT_CODES.get(result.status, 0))
