"""`whatif`: the decision model again, with other values."""

from typing import Annotated

import typer

from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.protocol import briefing
from decision_council.protocol.decision_model import Figure, Input
from decision_council.protocol.language import Language
from decision_council.service.whatif import what_if

commands = typer.Typer()


def _value(language: Language, item: Input | Figure) -> str:
    return "-" if item.value is None else language.amount(item.value, item.unit)


def _range(language: Language, item: Input) -> str:
    return " to ".join(language.amount(end, item.unit) for end in (item.low, item.high) if end is not None)


@commands.command()
def whatif(
    run: o.Run,
    pairs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="Such as churn=12%. With none, lists the inputs."),
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Rerun the decision model with other values. It is free, and changes nothing."""
    engine = output.open_engine()
    found = what_if(engine, run := engine.find(run), o.values(pairs))
    if as_json:
        output.print_json(found)
        return
    language = briefing.language(engine.record(run))
    if not pairs:
        rows = [[e.name, _value(language, e), _range(language, e), e.origin, e.label] for e in found.inputs]
        output.print_table(["Input", "Value", "Range", "Origin", "Meaning"], rows)
        output.notice(f"Try another value with: council whatif {run} NAME=VALUE")
        return
    was = what_if(engine, run, {})
    output.print_prose(f"{found.summary}\n")
    changed: list[tuple[Input | Figure, Input | Figure]] = [
        (old, new) for old, new in zip(was.inputs, found.inputs, strict=True) if old != new
    ]
    rows = [
        [new.label or new.name, _value(language, old), _value(language, new)]
        for old, new in (*changed, *zip(was.figures, found.figures, strict=True))
    ]
    output.print_table(["", "Was", "Now"], rows)
    for chance in found.chances:
        output.print_prose(
            f"“{chance.option}” comes out ahead in about {round(chance.share * 10)} of 10 tries."
        )
    output.notice(f"To have the chair rule again: council followup {run} --update 'TEXT' --set NAME=VALUE")
