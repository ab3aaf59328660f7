"""The decision journal: `due`, `outcome` and `track-record`."""

import sys
import textwrap
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from decision_council.errors import InputError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.frontends.cli.output import notice
from decision_council.protocol.text import visible

if TYPE_CHECKING:
    from decision_council.service.decisions import Reminder

commands = typer.Typer()
_MOST_ON_SCREEN = 200


def _write_calendar(path: Path, reminders: "list[Reminder]") -> None:
    from decision_council.service.decisions import calendar

    if not (dated := sum(each.day is not None for each in reminders)):
        notice("No calendar was written: no open tripwire has a date.")
        return
    data = calendar(reminders).encode()
    try:
        with path.open("xb") as file:
            file.write(data)
    except FileExistsError:
        raise InputError(f"{path} exists already. Delete it, or name another file.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    left_out = f" Left out for want of a date: {len(reminders) - dated}." * (len(reminders) > dated)
    notice(f"Saved {path} with {dated} tripwire{'s' * (dated > 1)}.{left_out}")


def _opening(question: str) -> str:
    lines = textwrap.wrap(question, 50) or [""]
    return lines[0] + "…" * (len(lines) > 1)


@commands.command()
def due(
    upcoming: Annotated[bool, typer.Option("--upcoming", help="Also list those still to come.")] = False,
    calendar: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write due and upcoming ones to a new .ics file.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """List the tripwires whose date has come."""
    from decision_council.service import decisions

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
                str(each.day or f"“{each.date[:40]}”"),
                each.state,
                f"{each.signal} → {each.action} ({_opening(each.question)})",
            ]
            for each in shown[: _MOST_ON_SCREEN if sys.stdout.isatty() else None]
        ]
        output.print_table(["Run", "Date", "State", "Tripwire"], rows)
        if len(shown) > len(rows):
            notice(f"{len(shown) - len(rows):,} more are not shown. A pipe or --json gets them all.")
        notice("Once you have looked, record it with: council outcome RUN")
    else:
        notice("No tripwire is due.")
    if later := [each.day for each in every if each.state == "upcoming" and not upcoming]:
        notice(f"{len(later)} to come, the first on {later[0]}. --upcoming lists them.")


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
    as_json: o.Json = False,
) -> None:
    """Record what you chose and how it went. Run it again to update or correct that."""
    from decision_council.service.decisions import outcomes

    engine = output.open_engine()
    run = engine.find(run)
    (options, advised), earlier = outcomes.offered(engine, run), engine.record(run).outcome
    asking = output.interactive() and (chose, went, note, followed) == (None,) * 4
    if chose is None and output.interactive() and (asking or not earlier):
        notice(engine.record(run).spec.question[:300])
        for number, option in enumerate(options, 1):
            notice(f"  {number}. {option}" + " (the verdict)" * (option == advised))
        kept = f" [{earlier.chose}]" if earlier else ""
        chose = output.prompt(f"What did you choose? A number, or your own words{kept}:") or None
    elif chose is None and (went, note, followed) == (None,) * 3:
        raise InputError("Say what you chose with --chose, or how it went with --went.")
    if chose is None:
        if not earlier:
            raise InputError("Say what you chose, with --chose. Nothing was recorded.")
        chose, followed = earlier.chose, earlier.followed if followed is None else followed
    try:
        outcomes.settle(chose, options, advised, followed)
    except outcomes.Unmatched as unclear:
        if not output.interactive():
            raise InputError(f"{unclear} (--followed or --not-followed)") from None
        followed = _ask("Did that follow the verdict? [y/n]", ("yes", "no")) == "yes"
    if went is None:
        went = (earlier and earlier.went) or "unknown"
    if asking:
        went = _ask(
            f"How did it go: well, mixed, badly or unknown? [{went}]", (*outcomes.RESULTS, "unknown"), went
        )
        note = output.prompt("A note, if you like:") or None
    if note is None and earlier:
        note = earlier.note
    recorded = outcomes.record_outcome(engine, run, chose, went, note, followed)
    if as_json:
        output.print_json({"run": run, **recorded.model_dump(exclude={"type"})})
        return
    how = {"well": "It went well", "mixed": "The result was mixed", "badly": "It went badly"}
    way = "as the verdict advised" if recorded.followed else "against the verdict"
    print(visible(f"Recorded: {recorded.chose}, {way}. {how.get(recorded.went or '', 'No result yet')}."))


@commands.command("track-record")
def track_record(as_json: o.Json = False) -> None:
    """Show how often verdicts held, at each confidence level."""
    from decision_council.service import decisions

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
    if record.no_result:
        notice("Record a result with: council outcome RUN")
