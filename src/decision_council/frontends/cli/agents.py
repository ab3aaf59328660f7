"""`skill install`, `prompt` and `mcp`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.frontends.steps import skill
from decision_council.frontends.steps.single_prompt import single_prompt
from decision_council.inputs import intake, settings
from decision_council.protocol.text import visible

commands = typer.Typer()
skill_commands = typer.Typer(
    help='The skill that lets a coding agent answer "council this".', no_args_is_help=True
)
commands.add_typer(skill_commands, name="skill")


@skill_commands.command()
def install(
    project: Annotated[
        bool, typer.Option("--project", help="In the current folder, not for this user.")
    ] = False,
    host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only for this host, such as claude-code. Repeat."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite your changes to the skill.")] = False,
    as_json: o.Json = False,
) -> None:
    """Install or update the skill."""

    folders = skill.folders(Path.cwd() if project else Path.home(), host or ())
    skill.install(folders, force=force)
    if as_json:
        output.print_json({"folders": folders})
    else:
        print(visible("\n".join(map(str, folders))))
        output.notice('Installed. Restart your agent, then say "council this:" and your decision.')


@commands.command()
def prompt(
    question: Annotated[str | None, typer.Argument(help="The decision. - reads standard input.")] = None,
    depth: o.Depth = None,
    seat: o.Seats = None,
    as_json: o.Json = False,
) -> None:
    """Print one prompt that has any chatbot simulate a council."""

    asked = output.read_input("question", intake.MAX_TEXT_BYTES) if question == "-" else question
    text = single_prompt(asked, settings.load(depth=depth, seats=seat))
    if as_json:
        output.print_json({"prompt": text})
    else:
        print(visible(text))


@commands.command()
def mcp() -> None:
    """Serve the council to an MCP client on standard input and output."""

    from decision_council.frontends.mcp.server import serve  # The SDK is slow to load.

    asyncio.run(serve(output.open_engine()))
