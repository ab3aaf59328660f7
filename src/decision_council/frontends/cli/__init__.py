"""The `council` command. Each command imports what it needs when it runs, so that the rest start quickly."""

import atexit
import gc
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from decision_council.errors import CouncilError
from decision_council.frontends.cli import (
    agents,
    ask,
    carry_on,
    decisions,
    doctor,
    evals,
    history,
    serve,
    steps,
    stress,
    team,
)
from decision_council.frontends.cli.output import notice

_HINTS = {
    "No such command": "To put a question, use: council ask 'Should we ...?'",
    "Got unexpected extra": "Put text in single quotes, and give each further value a flag of its own.",
}


class Commands(TyperGroup):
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
    help="Independent advisors, blind review and one committed verdict, audited by code.",
    epilog="Start with: council ask 'Should we raise Pro from $29 to $49?'",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for module in (ask, carry_on, steps, agents, history, stress, decisions, doctor, evals, serve, team):
    app.add_typer(module.commands)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("decision-council"))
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
        notice(f"Error: {error}")
        sys.exit(2)
