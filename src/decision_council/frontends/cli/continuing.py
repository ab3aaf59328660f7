"""Commands that take an earlier run further: `resume`, `followup` and `replace`."""

from typing import Annotated

import typer

from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output, running, words
from decision_council.service import followups
from decision_council.service.core import Service
from decision_council.service.requests import FollowUp

commands = typer.Typer()


@commands.command()
@o.grouped
def resume(
    run: o.Run,
    *,
    answer: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help='Answer the clarifying question; "" lets the council assume.'),
    ] = None,
    models: o.ModelFlags,
    manner: o.Manner,
    dry_run: o.DryRun = False,
) -> None:
    """Carry on with a run, paying for no finished call again."""
    service = Service()
    run = service.engine.find(run)
    if answer is not None:
        running.perform(service, service.answer(run, answer, models.given()), manner, dry_run)
    if service.engine.record(run).closed:
        output.notice(
            f"Run {run} has finished. To redo one of its calls, use `council replace`.", manner.quiet
        )
    running.perform(service, service.resume(run, models.given(), assume=manner.yes), manner, dry_run)


@commands.command()
@o.grouped
def followup(
    run: o.Run,
    *,
    dig: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A narrower question for the fitting seats.")
    ] = None,
    disagree: Annotated[str | None, typer.Option(metavar="TEXT", help="An objection for the chair.")] = None,
    update: Annotated[
        str | None, typer.Option(metavar="TEXT", help="New evidence. The chair rules again.")
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="With --update, an input's new value. Repeat."),
    ] = None,
    context: o.Context = None,
    no_stand_ins: o.NoStandIns = False,
    models: o.ModelFlags,
    files: o.SaveFlags,
    manner: o.Manner,
    dry_run: o.DryRun = False,
) -> None:
    """Dig into a verdict, disagree with it, or bring new evidence."""
    kind, text = followups.one_of(dig, disagree, update, "--{}")
    paths, piped = words.context(context, no_stand_ins)
    words.warn_of_shell(text)
    words.echo(text, manner.quiet)
    request = FollowUp(
        kind=kind,
        text=text,
        values=o.values(values),
        context=paths,
        uploads=piped,
        stand_ins=False if no_stand_ins else None,
        models=models.given(),
        save=files.save,
        out=files.out,
        private=files.private,
    )
    service = Service()
    running.perform(service, service.follow_up(service.engine.find(run), request), manner, dry_run)


@commands.command()
@o.grouped
def replace(
    run: o.Run,
    call: Annotated[
        str, typer.Argument(help="A call's id, or a handle such as chair, answer:contrarian or review:2.")
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The model is told, and it is kept.")],
    models: o.ModelFlags,
    manner: o.Manner,
    dry_run: o.DryRun = False,
) -> None:
    """Redo one call, and the rounds that came after it."""
    service = Service()
    proposal = service.replace(service.engine.find(run), call, reason, models.given())
    running.perform(service, proposal, manner, dry_run)
