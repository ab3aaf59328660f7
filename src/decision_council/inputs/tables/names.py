"""The names of tables and columns in SQL."""

import re
from collections.abc import Sequence

from decision_council.protocol.base import Attachment


def sql_name(words: str) -> str:
    return re.sub(r"[\W_]+", "_", words.lower()).strip("_")[:60] or "data"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def heading(name: str) -> str:
    """Opens a table's description, and is the only place where that gives the name."""
    return f"SQL table {quoted(name)}"


def unused(name: str, taken: set[str]) -> str:
    """The name, with a number if need be, which is then taken too. SQL ignores case."""
    candidate, copy = name, 1
    while candidate.lower() in taken:
        copy += 1
        candidate = f"{name}_{copy}"
    taken.add(candidate.lower())
    return candidate


def name_apart(attachments: Sequence[Attachment], earlier: Sequence[Attachment] = ()) -> list[Attachment]:
    """Rename each table whose name another of the run has. Those of `earlier` keep theirs."""
    used = {table.name for attachment in earlier for table in attachment.tables}
    taken = used | {table.name for attachment in attachments for table in attachment.tables}
    renamed = []
    for attachment in attachments:
        text, tables = attachment.text, []
        for table in attachment.tables:
            name = unused(table.name, taken) if table.name in used else table.name
            used.add(name)
            text = text.replace(heading(table.name), heading(name))
            tables.append(table.model_copy(update={"name": name}))
        renamed.append(attachment.model_copy(update={"text": text, "tables": tuple(tables)}))
    return renamed
