"""Arguments and flags that several commands share. Their values are checked with the other settings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

from decision_council.errors import InputError
from decision_council.service import requests

_GATE = "auto|on|off"

Question = Annotated[
    str | None,
    Argument(help="The decision, in single quotes. - reads standard input. Asked for if left out."),
]
QuestionFile = Annotated[Path | None, Option(metavar="PATH", help="Read the question from this file.")]
Run = Annotated[str, Argument(help="A run's id, a unique start of it, or last.")]

Depth = Annotated[
    str | None, Option(metavar="quick|standard|deep", help="3, 5 or 7 seats. Default: standard.")
]
Seats = Annotated[
    list[str] | None, Option("--seat", metavar="LENS", help="Seat this lens, or lens file. Repeat.")
]
Context = Annotated[
    list[Path] | None,
    Option(metavar="PATH", help="Attach a file, a folder, or - for standard input. Repeat."),
]
NoScan = Annotated[bool, Option("--no-scan", help="Do not look through the current folder for notes.")]
NoMemory = Annotated[bool, Option("--no-memory", help="Consult no past decision.")]
Options = Annotated[list[str] | None, Option("--option", metavar="TEXT", help="Name an option. Repeat.")]
NoStandIns = Annotated[
    bool, Option("--no-stand-ins", help="Send the email addresses and account numbers in tables as they are.")
]
NoFrame = Annotated[bool, Option("--no-frame", help="Use the question itself as the brief.")]
Workbench = Annotated[
    str | None, Option(metavar=_GATE, help="Let the seats compute, and the chair build a model.")
]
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
Timeout = Annotated[
    float | None, Option(metavar="SECONDS", help="How long a model may stay silent. Default: 300.")
]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Stop rather than spend more. Default: 5.")]

DryRun = Annotated[
    bool, Option("--dry-run", help="Send nothing: show the calls, who gets what, and the cost.")
]
Save = Annotated[
    list[str] | None, Option(metavar="verdict|transcript|html|adr|xlsx", help="Write this file. Repeat.")
]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where files go. Default: here.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="No progress or notices.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Ask nothing, and go ahead.")]
Private = Annotated[
    bool,
    Option("--private", help="Put the raw question, outcome notes and providers' messages in saved files."),
]


def values(pairs: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals or name in found:
            raise InputError(
                f"{pair[:80]!r}: give each value once, as NAME=VALUE with no spaces around the =."
            )
        found[name] = value
    return found


class Flags:
    """Flags that a command takes together, as one parameter. See `grouped`."""


@dataclass
class ModelFlags(Flags):
    model: Models = None
    reviewer: Reviewers = None
    chair: Chair = None
    base_url: BaseUrl = None
    api_key_env: ApiKeyEnv = None
    timeout: Timeout = None
    max_cost: MaxCost = None

    def given(self) -> requests.Models:
        return {
            "models": self.model,
            "reviewer_models": self.reviewer,
            "chair": self.chair,
            "base_url": self.base_url,
            "api_key_env": self.api_key_env,
            "timeout": self.timeout,
            "max_cost": self.max_cost,
        }


@dataclass
class PanelFlags(Flags):
    question_file: QuestionFile = None
    depth: Depth = None
    seat: Seats = None
    context: Context = None
    no_stand_ins: NoStandIns = False
    no_scan: NoScan = False
    no_memory: NoMemory = False
    option: Options = None
    no_frame: NoFrame = False
    workbench: Workbench = None
    research: Research = None
    moderator: Moderator = None
    fact_check: FactCheck = None
    quorum: Quorum = None
    seed: Seed = None

    def given(self) -> requests.Choices:
        """As typed: they are checked with the other settings."""
        same = ("depth", "workbench", "research", "moderator", "fact_check", "quorum", "seed")
        off = {
            "scan": self.no_scan,
            "frame": self.no_frame,
            "stand_ins": self.no_stand_ins,
            "memory": self.no_memory,
        }
        given = {name: getattr(self, name) for name in same} | {name: False for name in off if off[name]}
        return cast(requests.Choices, given | {"seats": self.seat})


@dataclass
class SaveFlags(Flags):
    save: Save = None
    out: Out = None
    private: Private = False


@dataclass
class Manner(Flags):
    as_json: Json = False
    quiet: Quiet = False
    yes: Yes = False


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Typer knows only single flags. This spreads each `Flags` parameter out, and gathers it for the call."""
    parameters: list[Parameter] = []
    groups: dict[str, type[Flags]] = {}
    for each in signature(command).parameters.values():
        if each.annotation in Flags.__subclasses__():
            groups[each.name] = each.annotation
            parameters += signature(each.annotation).parameters.values()
        else:
            parameters.append(each)

    @wraps(command)
    def spread(**given: object) -> None:
        for name, group in groups.items():
            given[name] = group(**{flag: given.pop(flag) for flag in signature(group).parameters})
        command(**given)

    flat = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters])
    spread.__dict__["__signature__"] = flat
    spread.__annotations__ = {each.name: each.annotation for each in parameters}
    return spread
