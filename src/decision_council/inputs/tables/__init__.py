"""Attached tables: loaded whole, cleaned, typed and described.

A reader (`delimited`, `records`, `xlsx`, `xls`, `ods`) turns a file into sheets of cells. From there all
formats go one way: `layout` and `headers` find the tables, `privacy` replaces identifiers, `totals` sets sums aside,
`columns` types the rest, and `loading` stores and describes the result.
"""

from decision_council.inputs.tables.names import name_apart
from decision_council.protocol.base import Attachment

__all__ = ["MAX_BYTES", "SUFFIXES", "name_apart", "read"]

MAX_BYTES = 250 * 1024 * 1024
SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson"}


def read(name: str, data: bytes, limit: int, stand_ins: bool = True) -> Attachment | None:
    """None for JSON that is no table. A table goes whole only if it fits in `limit` characters."""
    from decision_council.inputs.tables import loading  # numpy is slow to import

    return loading.load(name, data, limit, stand_ins)
