"""`council read`."""

from pathlib import Path
from typing import Annotated

import typer

from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.inputs import settings
from decision_council.protocol.base import Attachment
from decision_council.protocol.text import visible
from decision_council.service import reading

commands = typer.Typer()


@commands.command()
def read(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files or folders.")],
    sql: Annotated[str | None, typer.Option(metavar="QUERY", help="Run one query on their tables.")] = None,
    no_stand_ins: o.NoStandIns = False,
    as_json: o.Json = False,
) -> None:
    """Show what models would be told of each file, or query its tables. No model is called."""
    attachments, left_out = reading.read(files, settings.load(stand_ins=False if no_stand_ins else None))
    for item in left_out:
        output.notice(f"Left out {item.name}: {item.reason}")
    if sql is not None:
        _query(attachments, sql, as_json)
    elif as_json:
        output.print_json([reading.summary(attachment) for attachment in attachments])
    else:
        print(visible("\n\n".join(map(_shown, attachments))))


def _shown(attachment: Attachment) -> str:
    lines = [f"# {attachment.name}"]
    if attachment.note:
        lines.append(f"Note: {attachment.note}")
    lines += [f"Picture, for a model to read: {picture.name}" for picture in attachment.pictures]
    return "\n".join([*lines, "", attachment.text])


def _query(attachments: list[Attachment], sql: str, as_json: bool) -> None:
    for attachment in attachments:
        if attachment.note:
            output.notice(f"Note on {attachment.name}: {attachment.note}")
    rows = reading.query(attachments, sql)
    if as_json:
        output.print_json(rows)
    elif rows:
        cells = [["" if value is None else str(value) for value in row.values()] for row in rows]
        output.print_table([visible(name) for name in rows[0]], cells)
    else:
        output.notice("No rows.")
