"""Past runs: `list`, `show`, `export` and `delete`."""

from pathlib import Path
from typing import Annotated

import typer

from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.protocol.text import visible

commands = typer.Typer()
_SCREENFUL = 20


@commands.command("list")
def list_runs(
    words: Annotated[
        list[str] | None, typer.Argument(help="Words to find in the question, verdict or outcome.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="At most this many. Default: 20; all as JSON.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """List or search past runs, newest first."""
    search = " ".join(words or ())
    shown = limit or (None if as_json else _SCREENFUL)
    cards = output.open_engine().history(search=search, limit=shown and shown + 1)
    if as_json:
        output.print_json([card.model_dump(exclude={"driver"}) for card in cards[:shown]])
    elif not cards:
        output.notice(
            "No run matches." if search else "No runs yet. Start one with: council ask 'Should we ...?'"
        )
    else:
        rows = [
            [
                card.run,
                f"{card.created.astimezone():%Y-%m-%d}",
                card.status,
                card.question[:120]
                + "…" * (len(card.question) > 120)
                + (f" ({card.follow_up})" if card.follow_up else "")
                + (f" → {card.choice}" if card.choice else ""),
            ]
            for card in cards[:shown]
        ]
        output.print_table(["Run", "Date", "Status", "Question"], rows)
        if len(cards) > len(rows):
            output.notice("There are more: raise --limit, or give words to search for.")


@commands.command()
def show(
    run: o.Run,
    transcript: Annotated[
        bool, typer.Option("--transcript", help="Print the whole record, with each call's id.")
    ] = False,
    as_json: o.Json = False,
) -> None:
    """Show a run's verdict."""
    engine = output.open_engine()
    result = engine.result(engine.find(run))
    if transcript and not as_json:
        from decision_council import reports

        output.print_markdown(reports.transcript(engine.record(result.run), result))
    else:
        output.print_result(result, as_json)


@commands.command()
def export(run: o.Run, save: o.Save = None, out: o.Out = None, as_json: o.Json = False) -> None:
    """Write a run's files. Default: the verdict."""
    from decision_council.service import saving

    engine, folder = output.open_engine(), (out or Path()).absolute()
    run = engine.find(run)
    before = len(engine.record(run).files)
    files = saving.export(engine, run, saving.check(save or ["verdict"], folder), folder).files[before:]
    if as_json:
        output.print_json({"run": run, "files": files})
    else:
        print(visible("\n".join(files)))


@commands.command()
def delete(run: o.Run, as_json: o.Json = False, yes: o.Yes = False) -> None:
    """Remove a run from the journal for good. Files you exported stay."""
    engine = output.open_engine()
    run = engine.find(run)
    asked = f"Delete run {run} ({engine.record(run).spec.question[:80]!r})? [y/N]"
    if output.interactive() and not yes and output.prompt(asked).lower() not in ("y", "yes"):
        output.notice("Nothing was deleted.")
        raise typer.Exit(2)
    engine.delete(run)
    if as_json:
        output.print_json({"run": run, "deleted": True})
    else:
        output.notice(f"Deleted run {run}.")
