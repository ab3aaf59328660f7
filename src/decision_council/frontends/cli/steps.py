"""Step mode: `start`, `next`, `submit` and `collect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer

from decision_council.errors import InputError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.protocol.text import visible

if TYPE_CHECKING:
    from decision_council.engine import Engine
    from decision_council.frontends.steps.mailbox import Mailbox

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
    onward = f"council next {run}{' --files' * filed}"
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
            f"\n===== {call['id']} ({call['tier']} model{', web search' * call['search']}) =====",
            call["problem"] and f"Its last reply was not used: {call['problem']}",
            call.get("packet") or call["prompt"],
        ]
    lines += [shown["clarifying_question"], shown["blocker"], f"\n{shown['then']}"]
    print(visible("\n".join(filter(None, lines))))


def _hand_out(
    engine: "Engine",
    run: str,
    mailbox: "Mailbox | None",
    as_json: bool,
    collected: tuple[list[str], dict[str, str]] | None = None,
) -> NoReturn:
    from decision_council.frontends.steps import steps

    step, problems = steps.next_step(engine, run), collected[1] if collected else {}
    shown = step.model_dump(by_alias=True)
    if mailbox:
        shown["calls"] = mailbox.post(step, problems)
    if collected:
        shown |= {"accepted": collected[0], "refused": problems}
    shown["then"] = _then(shown, mailbox is not None)
    (output.print_json if as_json else _print)(shown)
    raise typer.Exit(output.EXIT_CODES.get(step.status, 2 if problems and not step.report else 0))


def _mailbox(engine: "Engine", run: str, files: bool, folder: Path | None) -> "Mailbox | None":
    from decision_council.frontends.steps.mailbox import Mailbox

    return Mailbox(engine, run, folder) if files or folder else None


@commands.command()
def start(
    question: o.Question,
    depth: o.Depth = None,
    seat: o.Seats = None,
    context: o.Context = None,
    no_scan: o.NoScan = False,
    option: o.Options = None,
    no_frame: o.NoFrame = False,
    research: o.Research = None,
    moderator: o.Moderator = None,
    fact_check: o.FactCheck = None,
    quorum: o.Quorum = None,
    seed: o.Seed = None,
    search: Annotated[bool, typer.Option("--search", help="Your workers can search the web.")] = False,
    one_context: Annotated[
        bool, typer.Option("--one-context", help="You will play every seat. The run counts as simulated.")
    ] = False,
    files: Files = False,
    folder: Folder = None,
    save: o.Save = None,
    out: o.Out = None,
    as_json: o.Json = False,
    quiet: o.Quiet = False,
    yes: o.Yes = False,
) -> None:
    """Start a council whose calls your own agent performs."""
    from decision_council.frontends.cli.running import disclose
    from decision_council.frontends.steps.mailbox import check_folder
    from decision_council.inputs import intake, settings
    from decision_council.protocol.spec import Setup
    from decision_council.service import saving

    chosen = settings.load(
        depth=depth,
        seats=seat,
        scan=False if no_scan else None,
        frame=False if no_frame else None,
        research=research,
        moderator=moderator,
        fact_check=fact_check,
        quorum=quorum,
        seed=seed,
    )
    spec = intake.build(
        output.read_input("question", intake.MAX_TEXT_BYTES) if question == "-" else question,
        chosen,
        Setup(can_search=search, allow_private_fetch=chosen.allow_private_fetch),
        options=option or (),
        files=context or (),
        workspace=Path.cwd(),
        **saving.requested(save, out),
        driver="agent",
        can_ask=not yes,
        one_context=one_context,
    )
    if folder:
        check_folder(folder)
    disclose(spec, quiet)
    engine = output.open_engine()
    run = engine.start(spec)
    _hand_out(engine, run, _mailbox(engine, run, files, folder), as_json)


@commands.command("next")
def next_(run: o.Run, files: Files = False, folder: Folder = None, as_json: o.Json = False) -> None:
    """Print the calls that wait for a reply or, at the end, the verdict."""
    engine = output.open_engine()
    run = engine.find(run)
    _hand_out(engine, run, _mailbox(engine, run, files, folder), as_json)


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
    from decision_council.frontends.steps import mailbox, steps
    from decision_council.protocol.parsing import MAX_REPLY_BYTES

    if file and failed is not None:
        raise InputError("Give either a reply or --failed, not both.")
    engine = output.open_engine()
    run = engine.find(run)
    if failed is None:
        text = mailbox.read_reply(file) if file else output.read_input("reply", MAX_REPLY_BYTES)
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
    from decision_council.frontends.steps.mailbox import Mailbox
    from decision_council.frontends.steps.steps import Declared

    engine = output.open_engine()
    mailbox = Mailbox(engine, engine.find(run))
    collected = mailbox.collect(Declared(model=model, isolation=isolation, capture=capture), calls or ())
    _hand_out(engine, mailbox.run, mailbox, as_json, collected)
