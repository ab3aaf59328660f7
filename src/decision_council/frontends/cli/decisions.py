"""The decision journal: `due`, `tripwire`, `outcome` and `track-record`."""

import shlex
import sys
import textwrap
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from decision_council.errors import InputError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.frontends.cli.output import notice
from decision_council.protocol.text import visible
from decision_council.service import decisions
from decision_council.service.decisions import outcomes

commands = typer.Typer()
_MOST_ON_SCREEN = 200


def _write_calendar(path: Path, reminders: list[decisions.Reminder]) -> None:
    if not (dated := sum(each.day is not None for each in reminders)):
        notice("No calendar was written: no open tripwire has a date.")
        return
    data = decisions.calendar(reminders).encode()
    try:
        with path.open("xb") as file:
            file.write(data)
    except FileExistsError:
        raise InputError(f"{path} exists already. Delete it, or name another file.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    left_out = f" Left out for want of a date: {len(reminders) - dated}." if len(reminders) > dated else ""
    notice(f"Saved {path} with {dated} {'tripwire' if dated == 1 else 'tripwires'}.{left_out}")


def _opening(title: str) -> str:
    lines = textwrap.wrap(title, 50) or [""]
    return f"{lines[0]}…" if len(lines) > 1 else lines[0]


@commands.command()
def due(
    upcoming: Annotated[bool, typer.Option("--upcoming", help="Also list those still to come.")] = False,
    calendar: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write due and upcoming ones to a new .ics file.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """List the tripwires whose date has come."""
    every = decisions.due(output.open_engine(), date.today(), upcoming=True)
    if calendar:
        _write_calendar(calendar.expanduser(), every)
    shown = [each for each in every if upcoming or each.state != "upcoming"]
    if as_json:
        output.print_json(shown)
        return
    if shown:
        rows = [
            [
                each.run,
                str(each.number),
                str(each.day or f"“{each.date[:40]}”"),
                each.state,
                f"{each.signal} → {each.action} ({_opening(each.title)})",
            ]
            for each in shown[: _MOST_ON_SCREEN if sys.stdout.isatty() else None]
        ]
        output.print_table(["Run", "No.", "Date", "State", "Tripwire"], rows)
        if len(shown) > len(rows):
            notice(f"{len(shown) - len(rows):,} more are not shown. A pipe or --json gets them all.")
        notice("Once you have looked, settle it with: council tripwire RUN N --clear (or --fired)")
    else:
        notice("No tripwire is due.")
    if later := [each.day for each in every if each.state == "upcoming" and not upcoming]:
        notice(f"{len(later)} to come, the first on {later[0]}. --upcoming lists them.")


@commands.command()
def tripwire(
    run: o.Run,
    number: Annotated[int, typer.Argument(metavar="N", help="Its place in the verdict, from 1.")],
    clear: Annotated[bool, typer.Option("--clear", help="You looked, and it has not happened.")] = False,
    fired: Annotated[bool, typer.Option("--fired", help="It has happened.")] = False,
    reopen: Annotated[bool, typer.Option("--open", help="Undo either of those.")] = False,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="What you saw.")] = None,
    as_json: o.Json = False,
) -> None:
    """Settle one tripwire, or open it again."""
    states = [state for state, given in (("clear", clear), ("fired", fired), ("open", reopen)) if given]
    if len(states) != 1:
        raise InputError("Give one of --clear, --fired and --open.")
    engine = output.open_engine()
    settled = decisions.settle_tripwire(engine, engine.find(run), number, states[0], note)
    if as_json:
        output.print_json(settled)
        return
    said = {"clear": "is clear", "fired": "has fired", "open": "is open"}[states[0]]
    output.print_prose(f"Tripwire {number} {said}: {settled.signal}")
    if settled.update:
        output.print_prose(f"The verdict said to do this: {settled.action}")
        notice(
            f"To have the chair rule again: council followup {settled.run} --update {shlex.quote(settled.update)}"
        )


def _ask_choice(decision: decisions.Decision) -> str | None:
    notice(decision.title)
    for number, option in enumerate(decision.options, 1):
        notice(f"  {number}. {option}" + (" (the verdict)" if option == decision.choice else ""))
    kept = f" [{decision.outcome.chose}]" if decision.outcome else ""
    return output.prompt(f"What did you choose? A number, or your own words{kept}:") or None


def _ask(question: str, answers: tuple[str, ...], default: str | None = None) -> str:
    """Takes any start of an answer, and gives a slip two more tries."""
    for _ in range(3):
        if typed := output.prompt(question).casefold() or default:
            for answer in answers:
                if answer.startswith(typed):
                    return answer
    raise InputError(f"The answer must be one of: {', '.join(answers)}. Nothing was recorded.")


@commands.command()
def outcome(
    run: o.Run,
    chose: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What you did: an option's number, or words.")
    ] = None,
    went: Annotated[str | None, typer.Option(metavar="well|mixed|badly|unknown", help="How it went.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Anything worth remembering.")] = None,
    followed: Annotated[
        bool | None,
        typer.Option("--followed/--not-followed", help="Needed only when what you did is no listed option."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the outcome away.")] = False,
    as_json: o.Json = False,
) -> None:
    """Record what you chose and how it went. Run it again to update or correct that."""
    engine = output.open_engine()
    run = engine.find(run)
    nothing_given = (chose, went, note, followed) == (None,) * 4
    if remove:
        if not nothing_given:
            raise InputError("--remove takes no other part of an outcome. Nothing was changed.")
        decisions.remove_outcome(engine, run)
        if as_json:
            output.print_json({"run": run, "removed": True})
        else:
            print("The decision now has no outcome.")
        return
    outcomes.offered(engine, run)  # refuses a run with no verdict before anything is asked
    decision = decisions.decision(engine, run)
    earlier = decision.outcome
    if chose is None and output.interactive() and (nothing_given or not earlier):
        chose = _ask_choice(decision)
    elif nothing_given:
        raise InputError("Say what you chose with --chose, or how it went with --went.")
    if chose is None and not earlier:
        raise InputError("Say what you chose, with --chose. Nothing was recorded.")
    try:
        outcomes.choice(engine, run, chose, followed, earlier)
    except outcomes.Unmatched as unclear:
        if not output.interactive():
            raise InputError(f"{unclear} (--followed or --not-followed)") from None
        followed = _ask("Did that follow the verdict? [y/n]", ("yes", "no")) == "yes"
    if nothing_given:
        went = (earlier and earlier.went) or "unknown"
        answers = (*outcomes.RESULTS, "unknown")
        went = _ask(f"How did it go: well, mixed, badly or unknown? [{went}]", answers, went)
        note = output.prompt("A note, if you like:") or None
    recorded = decisions.record_outcome(engine, run, chose, went, note, followed, revision=decision.revision)
    if as_json:
        output.print_json(recorded.model_dump(exclude={"type"}))
        return
    how = {"well": "It went well", "mixed": "The result was mixed", "badly": "It went badly"}
    way = "as the verdict advised" if recorded.followed else "against the verdict"
    print(visible(f"Recorded: {recorded.chose}, {way}. {how.get(recorded.went or '', 'No result yet')}."))


@commands.command("track-record")
def track_record(as_json: o.Json = False) -> None:
    """Show how often verdicts held, at each confidence level."""
    record = decisions.track_record(output.open_engine())
    if as_json:
        output.print_json(record)
        return
    print(record.summary)
    rows = [
        [
            score.confidence,
            *map(str, (score.well, score.mixed, score.badly)),
            f"{score.rate:.0%} (95% interval {score.interval[0]:.0%} to {score.interval[1]:.0%})"
            if score.enough and score.interval
            else "too few to tell",
        ]
        for score in record.levels
    ]
    if any(score.counted for score in record.levels):
        print()
        output.print_table(["Confidence", "Well", "Mixed", "Badly", "Held"], rows)
    print(f"\nNot counted: {record.not_followed} not followed, {record.no_result} with no result yet.")
    if record.decisions:
        notice(
            "See the decisions in a count with: council list --group high-well (or not-followed, no-result)"
        )
    if record.no_result:
        notice("Record a result with: council outcome RUN")
