"""Arguments and flags that several commands share. Their values are checked with the other settings."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_GATE = "auto|on|off"

Question = Annotated[str, Argument(help="The decision, with its figures. - reads standard input.")]
Run = Annotated[str, Argument(help="A run's id, a unique start of it, or last.")]

Depth = Annotated[
    str | None, Option(metavar="quick|standard|deep", help="3, 5 or 7 seats. Default: standard.")
]
Seats = Annotated[
    list[str] | None, Option("--seat", metavar="LENS", help="Seat this lens, or lens file. Repeat.")
]
Context = Annotated[list[Path] | None, Option(metavar="PATH", help="Attach a file or folder. Repeat.")]
NoScan = Annotated[bool, Option("--no-scan", help="Do not look through the current folder for notes.")]
Options = Annotated[list[str] | None, Option("--option", metavar="TEXT", help="Name an option. Repeat.")]
NoFrame = Annotated[bool, Option("--no-frame", help="Use the question itself as the brief.")]
Research = Annotated[str | None, Option(metavar=_GATE, help="Look up outside facts first.")]
Moderator = Annotated[str | None, Option(metavar=_GATE, help="Ask what a unanimous panel missed.")]
FactCheck = Annotated[str | None, Option(metavar=_GATE, help="Check the draft's outside facts.")]
Quorum = Annotated[str | None, Option(metavar="N|all", help="Seats that must answer. Default: most.")]
Seed = Annotated[int | None, Option(metavar="N", help="Fix the shuffle of letters.")]

Models = Annotated[
    list[str] | None,
    Option("--model", metavar="M", help="provider:name, or local: for the built-in model. Repeat."),
]
Reviewers = Annotated[
    list[str] | None, Option("--reviewer", metavar="M", help="A model for reviews. Repeat.")
]
Chair = Annotated[str | None, Option(metavar="M", help="The chair's model.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="An OpenAI-compatible server.")]
ApiKeyEnv = Annotated[str | None, Option(metavar="NAME", help="The variable that holds that server's key.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="For one call. Default: 300.")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Stop rather than spend more.")]

DryRun = Annotated[
    bool, Option("--dry-run", help="Send nothing: show the calls, who gets what, and the cost.")
]
Save = Annotated[
    list[str] | None, Option(metavar="verdict|transcript|html|adr", help="Write this file. Repeat.")
]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where files go. Default: here.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="No progress or notices.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Ask nothing, and go ahead.")]
