"""Parquet, in and out. DuckDB reads and writes only files, so each passes through a private folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from decision_council.inputs.tables.columns import Column
from decision_council.inputs.tables.names import quoted
from decision_council.inputs.tables.sheet import STORED, Sheet, check_size, gather

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

FRACTIONAL = ("FLOAT", "DOUBLE", "DECIMAL")


@contextmanager
def _database() -> Iterator[tuple["DuckDBPyConnection", Path]]:
    import duckdb  # JSON that turns out to be no table must not load it

    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"temp_directory": folder}) as db:
        db.execute("SET enable_progress_bar = false")  # it would be drawn on standard output
        yield db, Path(folder, "table")


def write(columns: list[Column]) -> bytes:
    arrays = {f"c{n}": np.array(column.values, object)[column.places] for n, column in enumerate(columns)}
    typed = ", ".join(f"c{n}::VARCHAR::{c.type} AS {quoted(c.name)}" for n, c in enumerate(columns))
    with _database() as (db, path):
        db.register("cells", arrays)
        db.execute(f"COPY (SELECT {typed} FROM cells) TO ? (FORMAT parquet, COMPRESSION zstd)", [str(path)])
        return path.read_bytes()


def read(data: bytes) -> list[Sheet]:
    with _database() as (db, path):
        path.write_bytes(data)
        db.execute("SET TimeZone = 'UTC'")
        source, given = "FROM read_parquet(?)", [str(path)]
        columns = db.execute(f"DESCRIBE {source}", given).fetchall()
        check_size(db.execute(f"SELECT count(*) {source}", given).fetchall()[0][0], len(columns))
        cells = ", ".join(_as_cell(name, kind) for name, kind, *_ in columns)
        db.execute(f"SELECT {cells} {source}", given)
        batches = iter(lambda: db.fetchmany(10_000), [])
        sheet = gather(chain([[name for name, *_ in columns]], chain.from_iterable(batches)))
    sheet.records = True
    return [sheet]


def _as_cell(name: str, kind: str) -> str:
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
        return f"coalesce(to_json({quoted(name)})::VARCHAR, '')"
    mark = STORED if kind.startswith(FRACTIONAL) else ""
    return f"coalesce('{mark}' || nullif({quoted(name)}::VARCHAR, 'nan'), '')"
