"""The program that holds DuckDB. `database.py` starts it, and kills it when a query passes a limit.

Standard input brings a line of JSON with the limits and the tables' sizes, then the tables' bytes, then
one query a line. Standard output has a line that says it is ready, then one reply a line.
It imports nothing from the package, so that it starts quickly.
"""

import json
import os
import queue
import sys
import threading
from datetime import timedelta
from decimal import Decimal
from typing import Any

import duckdb
from fsspec.implementations.memory import MemoryFileSystem  # type: ignore[import-untyped]

READING = {"SELECT", "MULTI", "PRAGMA", "EXPLAIN"}  # a PIVOT is MULTI


def main() -> None:
    setup = json.loads(sys.stdin.buffer.readline())
    tables = {name: sys.stdin.buffer.read(size) for name, size in setup["sizes"].items()}
    queries: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(queries,), daemon=True).start()
    print("{}", flush=True)
    while True:
        sql = queries.get()
        try:
            with connect(tables, setup["memory"]) as connection:
                reply = json.dumps({"rows": fetch(connection, sql, setup["rows"])})
            if len(reply) > setup["bytes"]:
                raise ValueError(f"The result is over {setup['bytes'] / 1e6:g} MB. Select less.")
        except Exception as error:
            reply = json.dumps({"error": str(error)[:2000] or type(error).__name__})
        print(reply, flush=True)


def listen(queries: queue.SimpleQueue[str]) -> None:
    for line in sys.stdin.buffer:
        queries.put(json.loads(line))
    os._exit(0)  # The parent is gone, and nothing else would stop a query that is running.


def connect(tables: dict[str, bytes], memory: int) -> duckdb.DuckDBPyConnection:
    """A new database over new files in memory, since even a SELECT can hold a statement that writes."""
    connection = duckdb.connect(
        config={
            "threads": 1,  # With more, the order of rows and the last digits of sums vary.
            "memory_limit": f"{memory}B",
            "temp_directory": "",
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_persistent_secrets": False,
            "python_enable_replacements": False,
        }
    )
    files = MemoryFileSystem()
    files.store.clear()
    connection.register_filesystem(files)
    paths = [f"memory:///{number}.parquet" for number in range(len(tables))]
    connection.execute(
        f"SET allowed_paths = {paths}; SET enable_external_access = false; SET TimeZone = 'UTC';"
        "SET enable_progress_bar = false; SET lock_configuration = true"
    )
    for path, (name, data) in zip(paths, tables.items(), strict=True):
        files.pipe_file(path, data)
        connection.read_parquet(path).create_view(name)
    return connection


def fetch(connection: duckdb.DuckDBPyConnection, sql: str, limit: int) -> list[dict[str, Any]]:
    statements = connection.extract_statements(sql)
    if len(statements) != 1 or statements[0].type.name not in READING:
        raise ValueError("Give one query that only reads, such as a SELECT. For steps, use WITH.")
    rows = connection.execute(sql).fetchmany(limit + 1)
    if len(rows) > limit:
        raise ValueError(f"The query returns more than {limit:,} rows. Aggregate or filter in SQL.")
    names: list[str] = []
    for name, *_ in connection.description:
        key, copy = name, 0
        while key in names:  # A join can repeat a name, and a dict would lose that column.
            copy += 1
            key = f"{name}_{copy}"
        names.append(key)
    return [dict(zip(names, map(plain, row), strict=True)) for row in rows]


def plain(value: Any) -> Any:
    """A Decimal would not mix with floats, and a date in `f"{day:<12}"` would print as `<12`."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return str(value)


if __name__ == "__main__":
    main()
