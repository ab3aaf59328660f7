"""The commands that put a new question: `ask`, and step mode's `start`."""

import os
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from decision_council.frontends.cli import init, output, running, steps, words
from decision_council.frontends.cli import options as o
from decision_council.frontends.steps.mailbox import check_folder
from decision_council.inputs import intake
from decision_council.service.core import Service
from decision_council.service.requests import Agent, Question

commands = typer.Typer()


def _offer(path: Path, manner: o.Manner) -> bool:
    """--yes is no yes here: nobody has looked at the name."""
    name = os.path.relpath(path)
    if output.interactive() and not manner.yes:
        return output.confirm(f"{name} may bear on this, going by its name. Send it too?")
    output.notice(f"Not sent: {name}. If it bears on this, attach it with --context.", manner.quiet)
    return False


def _request(
    argument: str | None,
    panel: o.PanelFlags,
    files: o.SaveFlags,
    manner: o.Manner,
    *,
    models: o.ModelFlags | None = None,
    agent: Agent | None = None,
) -> Question:
    paths, piped = words.context(panel.context, panel.no_stand_ins, taken=argument == "-")
    text = intake.checked_question(words.read(argument, panel.question_file))
    words.echo(text, manner.quiet)
    return Question(
        text=text,
        options=panel.option or (),
        choices={**panel.given(), **(models or o.ModelFlags()).given()},
        context=paths,
        uploads=piped,
        workspace=Path.cwd(),
        accept=cache(lambda path: _offer(path, manner)),
        save=files.save,
        out=files.out,
        private=files.private,
        agent=agent,
        can_ask=not manner.yes and (agent is not None or output.interactive()),
    )


@commands.command()
@o.grouped
def ask(
    question: o.Question = None,
    *,
    panel: o.PanelFlags,
    models: o.ModelFlags,
    files: o.SaveFlags,
    manner: o.Manner,
    dry_run: o.DryRun = False,
) -> None:
    """Run a council on a decision."""
    service = Service()
    request = _request(question, panel, files, manner, models=models)
    proposal = service.ask(request)
    if request.can_ask and not dry_run and init.offer(service.settings(request.choices)):
        proposal = service.ask(request)
    running.perform(service, proposal, manner, dry_run)


@commands.command()
@o.grouped
def start(
    question: o.Question = None,
    *,
    panel: o.PanelFlags,
    search: Annotated[bool, typer.Option("--search", help="Your workers can search the web.")] = False,
    one_context: Annotated[
        bool, typer.Option("--one-context", help="You will play every seat. The run counts as simulated.")
    ] = False,
    files: steps.Files = False,
    folder: steps.Folder = None,
    saved: o.SaveFlags,
    manner: o.Manner,
) -> None:
    """Start a council whose calls your own agent performs."""
    service, agent = Service(), Agent(searches=search, one_context=one_context)
    proposal = service.ask(_request(question, panel, saved, manner, agent=agent))
    if folder:
        check_folder(folder)
    running.disclose(proposal, manner.quiet)
    run = service.start(proposal)
    steps.hand_out(
        service.engine, run, steps.open_mailbox(service.engine, run, files, folder), manner.as_json
    )
