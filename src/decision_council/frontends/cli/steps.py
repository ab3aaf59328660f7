"""Step mode: `next`, `submit` and `collect`. `start` is in ask.py."""

from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

import typer

from decision_council.engine import Engine
from decision_council.errors import InputError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.frontends.steps import steps
from decision_council.frontends.steps.mailbox import Mailbox
from decision_council.inputs.intake import read_text
from decision_council.protocol.parsing import MAX_REPLY_BYTES
from decision_council.protocol.text import visible

commands = typer.Typer()

Files = Annotated[
    bool, typer.Option("--files", help="Write packets as private files, and print their paths.")
]
Folder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Keep this run's packet files here. Implies --files.")
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="The model that replied, if you know it.")]
Isolation = Annotated[
    Literal["separate", "shared", "unverified"],
    typer.Option(help="Whether each reply came from a fresh context of its own."),
]
Capture = Annotated[
    Literal["copied", "reconstructed"], typer.Option(help="Passed on word for word, or from memory.")
]


def _then(shown: dict[str, Any], filed: bool) -> str | None:
    run = shown["run"]
    onward = f"council next {run}{' --files' if filed else ''}"
    if shown["calls"] and filed:
        return f"Give each packet file to a worker. Then: council collect {run}"
    if shown["calls"]:
        return f"Send each reply with: council submit {run} CALL --file PATH. Then: {onward}"
    if shown["clarifying_question"]:
        return f"Ask the user. Then: council resume {run} --answer 'TEXT', and {onward}"
    if shown["blocker"]:
        return f"To reopen the failed calls: council resume {run}, and {onward}"
    return None


def _print(shown: dict[str, Any]) -> None:
    if shown["report"]:
        output.print_markdown(shown["report"])
        for file in shown["files"]:
            output.notice(f"Saved {file}")
        return
    lines = [f"Run {shown['run']}: {shown['status']}.", shown["discipline"]]
    for call in shown["calls"]:
        lines += [
            f"\n===== {call['id']} ({call['tier']} model{', web search' if call['search'] else ''}) =====",
            call["problem"] and f"Its last reply was not used: {call['problem']}",
            *(f"Show it the picture {each['name']!r}: {each['path']}" for each in call["pictures"]),
            call.get("packet") or call["prompt"],
        ]
    lines += [shown["clarifying_question"], shown["blocker"], f"\n{shown['then']}"]
    print(visible("\n".join(filter(None, lines))))


def hand_out(
    engine: Engine,
    run: str,
    box: Mailbox | None,
    as_json: bool,
    collected: tuple[list[str], dict[str, str]] | None = None,
) -> NoReturn:

    step, problems = steps.next_step(engine, run), collected[1] if collected else {}
    shown = step.model_dump(by_alias=True)
    shown["calls"] = (box or Mailbox(engine, run)).post(step, problems, packets=box is not None)
    if collected:
        shown |= {"accepted": collected[0], "refused": problems}
    shown["then"] = _then(shown, box is not None)
    (output.print_json if as_json else _print)(shown)
    raise typer.Exit(output.EXIT_CODES.get(step.status, 2 if problems and not step.report else 0))


def open_mailbox(engine: Engine, run: str, files: bool, folder: Path | None) -> Mailbox | None:

    return Mailbox(engine, run, folder) if files or folder else None


@commands.command("next")
def next_(run: o.Run, files: Files = False, folder: Folder = None, as_json: o.Json = False) -> None:
    """Print the calls that wait for a reply or, at the end, the verdict."""
    engine = output.open_engine()
    run = engine.find(run)
    hand_out(engine, run, open_mailbox(engine, run, files, folder), as_json)


@commands.command()
def submit(
    run: o.Run,
    call: Annotated[str, typer.Argument(help="The call's id.")],
    file: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The reply. Default: standard input.")
    ] = None,
    failed: Annotated[
        str | None, typer.Option(metavar="REASON", help="There will be no reply, for this reason.")
    ] = None,
    model: Model = None,
    isolation: Isolation = "unverified",
    capture: Capture = "copied",
    as_json: o.Json = False,
) -> None:
    """Hand in the reply to one call."""

    if file and failed is not None:
        raise InputError("Give either a reply or --failed, not both.")
    engine = output.open_engine()
    run = engine.find(run)
    if failed is None:
        text = read_text(file, MAX_REPLY_BYTES) if file else output.read_input("reply", MAX_REPLY_BYTES)
        declared = steps.Declared(model=model, isolation=isolation, capture=capture)
        receipt = steps.submit(engine, run, call, text, declared)
    else:
        receipt = steps.fail(engine, run, call, failed)
    if as_json:
        output.print_json(receipt)
    receipt.unless_refused()
    if not as_json:
        print(visible(f"{receipt.call}: {receipt.outcome}. {receipt.problem or f'Next: council next {run}'}"))


@commands.command()
def collect(
    run: o.Run,
    calls: Annotated[list[str] | None, typer.Argument(help="Only these calls. Default: all.")] = None,
    model: Model = None,
    isolation: Isolation = "unverified",
    capture: Capture = "copied",
    as_json: o.Json = False,
) -> None:
    """Hand in every reply file that has arrived, and write the next packets."""

    engine = output.open_engine()
    box = Mailbox(engine, engine.find(run))
    collected = box.collect(steps.Declared(model=model, isolation=isolation, capture=capture), calls or ())
    hand_out(engine, box.run, box, as_json, collected)
