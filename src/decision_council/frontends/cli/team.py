"""Commands for whoever runs a team's deployment: `worker`, `token` and `import`."""

import asyncio
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.errors import InputError
from decision_council.frontends import team
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.frontends.team import tokens
from decision_council.frontends.team.tokens import Token
from decision_council.frontends.team.transfer import copy_runs
from decision_council.inputs import paths
from decision_council.service import decisions

commands = typer.Typer()
token = typer.Typer(
    help="Issue, list and revoke the tokens that open a team's servers.", no_args_is_help=True
)
commands.add_typer(token, name="token")


@commands.command()
def worker(
    calls: Annotated[int, typer.Option(min=1, metavar="N", help="Calls in flight at most.")] = 50,
) -> None:
    """Perform the calls of a team's runs, taking them from Temporal."""

    engine = output.open_engine()
    team.services(engine)
    from decision_council.frontends.team.worker import serve  # It needs the extra just checked for.

    team.observe()
    asyncio.run(serve(engine, calls))


def _show(found: list[Token], as_json: bool) -> None:
    if as_json:
        output.print_json(found)
    else:
        rows = [[each.id, each.issued, each.revoked or "", each.owner] for each in found]
        output.print_table(["Id", "Issued", "Revoked", "Owner"], rows)


@token.command()
def issue(
    person: Annotated[str, typer.Argument(help="A name or mail address. Their tokens open the same runs.")],
    as_json: o.Json = False,
) -> None:
    """Make a token and print it, this once."""

    journal = output.open_engine().journal
    made, secret = tokens.issue(journal, person)
    if unowned := len(journal.decisions(owner="")):
        output.notice(
            f"Decisions that have no owner, and that no personal token opens: {unowned}. "
            f"Give them to this person with: council token claim {shlex.quote(made.owner)}"
        )
    if as_json:
        output.print_json(asdict(made) | {"token": secret})
    else:
        output.notice(f"Token {made.id} for {made.owner}. It cannot be shown again.")
        print(secret)


@token.command()
def claim(
    person: Annotated[str, typer.Argument(help="As named when their token was issued.")],
    as_json: o.Json = False,
) -> None:
    """Give a person the runs that have no owner, such as those from before the first token."""

    engine, owner = output.open_engine(), tokens.person(person)
    if not any(each.owner == owner for each in tokens.listed(engine.journal)):
        raise InputError(f"No token has been issued to {owner!r}. `council token list` shows the owners.")
    claimed = decisions.claim(engine, owner)
    if as_json:
        output.print_json({"owner": owner, "claimed": claimed})
    else:
        output.notice(f"Runs given to {owner}: {len(claimed)}.")


@token.command("list")
def list_tokens(as_json: o.Json = False) -> None:
    """List tokens by id, revoked ones too."""

    _show(tokens.listed(output.open_engine().journal), as_json)


@token.command()
def revoke(
    which: Annotated[str, typer.Argument(help="A token's id, or a person for all of theirs.")],
    as_json: o.Json = False,
) -> None:
    """Revoke tokens. Their owner's runs stay."""

    _show(tokens.revoke(output.open_engine().journal, which), as_json)


@commands.command("import")
def import_journal(
    folder: Annotated[
        Path | None, typer.Argument(help="The folder that holds journal.db. Default: your own.")
    ] = None,
    owner: Annotated[str | None, typer.Option(metavar="PERSON", help="Whose token opens the runs.")] = None,
    as_json: o.Json = False,
) -> None:
    """Copy a local journal's runs into the team's Postgres."""

    target, folder = output.open_engine().journal, folder or paths.home()
    if isinstance(target, SqliteJournal):
        raise InputError("Set COUNCIL_DATABASE_URL to the Postgres database that is to take the runs.")
    folder = folder.parent if folder.name == "journal.db" else folder
    if not (folder / "journal.db").is_file():
        raise InputError(f"There is no journal.db in {folder}.")
    copied, present, damaged = copy_runs(
        SqliteJournal(folder), target, None if owner is None else tokens.person(owner)
    )
    if as_json:
        output.print_json({"imported": copied, "already_there": present, "damaged": damaged})
    else:
        output.notice(f"Runs imported: {len(copied)}. Already there, and left as they are: {len(present)}.")
        if damaged:
            output.notice(f"Damaged, and left out: {', '.join(damaged)}.")
