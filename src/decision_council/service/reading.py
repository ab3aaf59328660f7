"""Shows what models would be told of files, and answers queries on their tables. No model is called."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from decision_council import workbench
from decision_council.errors import InputError
from decision_council.inputs import intake
from decision_council.inputs.settings import Settings
from decision_council.inputs.tables import name_apart
from decision_council.protocol.base import Attachment, LeftOut


def read(paths: Sequence[Path], settings: Settings) -> tuple[list[Attachment], list[LeftOut]]:
    """The files as a run would attach them, and what a folder holds that it would not."""
    return intake.attached(paths, (), settings)


def summary(attachment: Attachment) -> dict[str, Any]:
    return {
        "name": attachment.name,
        "text": attachment.text,
        "notes": [attachment.note] if attachment.note else [],
        "tables": [table.model_dump(mode="json", exclude={"digest"}) for table in attachment.tables],
        "pictures": [picture.name for picture in attachment.pictures],
    }


def query(attachments: Sequence[Attachment], sql: str) -> list[dict[str, Any]]:
    tables = [table for attachment in name_apart(attachments) for table in attachment.tables]
    if not tables:
        names = ", ".join(attachment.name for attachment in attachments)
        raise InputError(f"There is no table to query in {names}.")
    parquet = {table.digest: table.data for table in tables}
    return workbench.query(sql, tables, parquet.__getitem__)
