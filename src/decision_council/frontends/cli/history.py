"""Past decisions: `list`, `show`, `export` and `delete`."""

from typing import Annotated

import typer

from decision_council.engine.journal.summary import Listing
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.frontends.cli.output import notice
from decision_council.protocol.events import Outcome
from decision_council.protocol.text import visible
from decision_council.service import decisions

commands = typer.Typer()
_SCREENFUL = 20


def _described(entry: decisions.Entry) -> str:
    marks = []
    if entry.dug_from:
        marks.append(f"dig into {entry.dug_from}")
    if entry.runs > 1:
        marks.append(f"{entry.runs} runs")
    if entry.unfinished:
        marks.append(f"{entry.unfinished} unfinished")
    if entry.due:
        marks.append(f"{entry.due} due")
    if entry.fired:
        marks.append(f"{entry.fired} fired")
    if entry.outcome and entry.outcome.went:
        marks.append(f"result: {entry.outcome.went}")
    choice = f" → {entry.choice}" if entry.choice else ""
    return entry.title + choice + (f" ({', '.join(marks)})" if marks else "")


@commands.command("list")
def list_decisions(
    words: Annotated[
        list[str] | None, typer.Argument(help="Words to find in the question, verdicts, tripwires or notes.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="At most this many. Default: 20; all as JSON.")
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(
            metavar="COUNT", help="Only those in one count of the track record, such as high-badly."
        ),
    ] = None,
    as_json: o.Json = False,
) -> None:
    """List or search past decisions, newest first."""
    engine, search = output.open_engine(), " ".join(words or ())
    if as_json:
        cards = engine.history(search=search, limit=None if group else limit)
        if group:
            counted = {entry.decision for entry in decisions.listed(engine, group=group)}
            cards = [card for card in cards if card.decision in counted][:limit]
        output.print_json([card.model_dump(include=set(Listing.model_fields)) for card in cards])
        return
    shown = limit or _SCREENFUL
    entries = decisions.listed(engine, search=search, group=group, limit=shown + 1)
    if not entries:
        nothing = "No runs yet. Start one with: council ask 'Should we ...?'"
        notice("No decision matches." if search or group else nothing)
        return
    rows = [
        [entry.run, f"{entry.updated.astimezone():%Y-%m-%d}", entry.status, _described(entry)]
        for entry in entries[:shown]
    ]
    output.print_table(["Run", "Date", "Status", "Decision"], rows)
    if len(entries) > len(rows):
        notice("There are more: raise --limit, or give words to search for.")


def _history(decision: decisions.Decision) -> dict[str, list[str]]:
    verdicts = []
    for step in decision.steps:
        asked = {"disagree": f"Objection: {step.said}", "update": f"Update: {step.said}"}
        verdicts.append(
            f"{step.created.astimezone():%Y-%m-%d} {step.run} {asked.get(step.follow_up or '', 'Asked')}"
        )
        standing = "Superseded" if step.superseded_by else "Current"
        verdicts.append(
            f"  {standing}: {step.choice}. {step.bottom_line}" if step.choice else f"  ({step.status})"
        )
    tripwires = []
    for each in decision.tripwires:
        tripwires.append(
            f"{each.number}. [{each.state}] {each.day or each.date}: {each.signal} → {each.action}"
        )
        if each.note:
            tripwires.append(f"  Note: {each.note}")
    outcomes = []
    for event in decision.outcomes:
        day = f"{event.at.astimezone():%Y-%m-%d}"
        if isinstance(event, Outcome):
            way = "following" if event.followed else "against"
            outcomes.append(
                f"{day} {event.chose}, {way} verdict {event.run}. Result: {event.went or 'unknown'}"
            )
            if event.note:
                outcomes.append(f"  Note: {event.note}")
        else:
            outcomes.append(f"{day} Removed")
    linked = {
        "Digs": decision.digs,
        "Drew on": decision.drew_on,
        "Later decisions that drew on it": decision.drawn_on_by,
    }
    return {
        "A dig into": [decision.dug_from] if decision.dug_from else [],
        "Verdicts": verdicts,
        "Tripwires": tripwires,
        "Outcome, latest last": outcomes,
        **{title: [f"{entry.run} {entry.title}" for entry in entries] for title, entries in linked.items()},
    }


def _print_history(decision: decisions.Decision) -> None:
    output.print_prose(decision.title)
    for title, lines in _history(decision).items():
        if lines:
            print(f"\n{title}")
        for line in lines:
            output.print_prose("  " + line.replace("\n", " "))


@commands.command()
def show(
    run: o.Run,
    transcript: Annotated[
        bool, typer.Option("--transcript", help="Print the whole record, with each call's id.")
    ] = False,
    history: Annotated[
        bool, typer.Option("--history", help="Print its decision's verdicts, tripwires, outcome and links.")
    ] = False,
    as_json: o.Json = False,
) -> None:
    """Show a run's verdict."""
    engine = output.open_engine()
    run = engine.find(run)
    if history and as_json:
        output.print_json(decisions.decision(engine, run))
    elif history:
        _print_history(decisions.decision(engine, run))
    elif transcript and not as_json:
        from decision_council import reports

        output.print_markdown(reports.transcript(engine.record(run), engine.result(run)))
    else:
        output.print_result(engine.result(run), as_json)


@commands.command()
def export(
    run: o.Run, save: o.Save = None, out: o.Out = None, private: o.Private = False, as_json: o.Json = False
) -> None:
    """Write a run's files. Default: the verdict."""
    from decision_council.service.core import Service  # slow to load, and the other commands need none of it

    service = Service()
    run = service.engine.find(run)
    files = service.export(run, save, out, private)
    if as_json:
        output.print_json({"run": run, "files": files})
    else:
        print(visible("\n".join(files)))


def _report(deletion: decisions.Deletion) -> None:
    also = f", with its follow-ups {', '.join(deletion.followups)}" if deletion.followups else ""
    notice(f"Deleted run {deletion.run}{also}.")
    if deletion.not_erased:
        notice(f"Not yet erased from disk. {deletion.not_erased}")
    if deletion.stays:
        notice(f"Its decision stays. To delete it all: council delete {deletion.stays} --with-followups")
    if deletion.drawn_on_by:
        notice(
            "These later decisions drew on it. Its text is gone from them, but their own words may echo it:"
        )
    for entry in deletion.drawn_on_by:
        notice(f"  {entry.decision} {entry.title}")
    if deletion.files:
        notice("The files that you saved stay:")
    for file in deletion.files:
        notice(f"  {file}")


@commands.command()
def delete(
    run: o.Run,
    with_followups: Annotated[
        bool, typer.Option("--with-followups", help="Also delete its follow-ups, which hold its text.")
    ] = False,
    as_json: o.Json = False,
    yes: o.Yes = False,
) -> None:
    """Remove a run from the journal for good. Files you exported stay."""
    engine = output.open_engine()
    run = engine.find(run)
    if output.interactive() and not yes:
        followups = decisions.preview_deletion(engine, run).followups
        also = f" and its follow-ups {', '.join(followups)}, which hold its text" if followups else ""
        if output.prompt(f"Delete run {run} ({engine.card(run).title!r}){also}? [y/N]").lower() not in (
            "y",
            "yes",
        ):
            notice("Nothing was deleted.")
            raise typer.Exit(2)
        with_followups = with_followups or bool(followups)
    deletion = decisions.delete(engine, run, with_followups=with_followups)
    if as_json:
        output.print_json(deletion)
    else:
        _report(deletion)
    if deletion.not_erased:
        raise typer.Exit(output.EXIT_CODES["partial"])
