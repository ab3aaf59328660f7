"""The `council` command. A command's module is loaded only when it is used, so that the rest start quickly."""

import atexit
import gc
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module, metadata
from typing import Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from decision_council.errors import CouncilError

# Under each heading of `--help`: a command, its module, and its line.
COMMANDS = {
    "Decide": [
        ("ask", "ask", "Run a council on a decision."),
        ("followup", "continuing", "Dig into a verdict, disagree with it, or bring new evidence."),
        ("whatif", "whatif", "Rerun a verdict's decision model with other values, free."),
        ("stress", "stress", "Test whether a verdict survives changes that should not matter."),
        ("resume", "continuing", "Carry on with a run, paying for no finished call again."),
        ("replace", "continuing", "Redo one call, and the rounds that came after it."),
    ],
    "Look back": [
        ("list", "history", "List or search past decisions, newest first."),
        ("show", "history", "Show a run's verdict."),
        ("export", "history", "Write a run's files."),
        ("delete", "history", "Remove a run for good."),
        ("due", "decisions", "List the tripwires whose date has come."),
        ("tripwire", "decisions", "Settle one tripwire, or open it again."),
        ("outcome", "decisions", "Record what you chose and how it went."),
        ("track-record", "decisions", "Show how often verdicts held, at each confidence level."),
    ],
    "Set up and check": [
        ("init", "init", "Choose a model, try it, and store the choice and its key."),
        ("read", "read", "Show what models would be told of a file, or query its tables."),
        ("doctor", "doctor", "Check the settings, the journal, and each model with a real call."),
        ("eval", "evals", "Compare the council with simpler methods."),
    ],
    "Use from an agent or chatbot": [
        ("skill", "agents", 'Install the skill that lets a coding agent answer "council this".'),
        ("mcp", "agents", "Serve the council to an MCP client."),
        ("prompt", "agents", "Print one prompt that has any chatbot simulate a council."),
        ("start", "ask", "Start a council whose calls your own agent performs."),
        ("next", "steps", "Print the calls that wait for a reply or, at the end, the verdict."),
        ("submit", "steps", "Hand in the reply to one call."),
        ("collect", "steps", "Hand in every reply file that has arrived."),
    ],
    "Serve": [
        ("serve", "serve", "Open the web app and the HTTP API."),
        ("worker", "team", "Perform the calls of a team's runs."),
        ("token", "team", "Issue, list and revoke the tokens that open a team's servers."),
        ("import", "team", "Copy a local journal's runs into the team's Postgres."),
    ],
}
_MODULES = {name: module for rows in COMMANDS.values() for name, module, _ in rows}
_HINTS = {
    "No such command": "To put a question, use: council ask 'Should we ...?'",
    "Got unexpected extra": "Put text in single quotes, and give each further value a flag of its own.",
}


@cache
def _commands_of(module: str) -> Mapping[str, Any]:
    holder = typer.Typer(rich_markup_mode=None)
    holder.add_typer(import_module(f"{__name__}.{module}").commands)
    return get_group(holder).commands


class _Loaded(Mapping[str, Any]):
    """The commands by name, each imported when it is looked up."""

    def __getitem__(self, name: str) -> Any:
        return _commands_of(_MODULES[name])[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Loaded()
        super().__init__(**settings)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_MODULES)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _MODULES))
        for heading, rows in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), line) for name, _, line in rows])

    def invoke(self, ctx: Any) -> Any:
        """The parser's words for the commonest slips do not say what to type instead."""
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            hints = [hint for start, hint in _HINTS.items() if error.message.startswith(start)]
            error.message = "\n".join([error.message, *hints])
            raise


app = typer.Typer(
    name="council",
    cls=Commands,
    help="Independent advisors, blind review and one committed verdict, with figures worked out by code.",
    epilog="Start with: council ask 'Should we raise Pro from $29 to $49?'",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _version(wanted: bool) -> None:
    if wanted:
        print(metadata.version("decision-council"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main() -> None:
    # Most objects come from imports and last to the end: look for garbage seldom, and not at all on leaving.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # Whatever the locale, a verdict is never lost to an encoding error.
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except CouncilError as error:
        import_module(f"{__name__}.output").notice(f"Error: {error}")
        sys.exit(2)
