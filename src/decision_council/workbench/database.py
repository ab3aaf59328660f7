"""SQL on a run's tables, in a process that can be killed: DuckDB's own limits do not always hold."""

import json
import os
import site
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psutil

from decision_council.errors import InputError
from decision_council.protocol.base import Table
from decision_council.workbench import limits

Load = Callable[[str], bytes]
"""From a table's digest to its Parquet bytes."""
Rows = list[dict[str, Any]]

START_SECONDS = 60.0
# Bounds the processes and their memory. No clock starts until a caller has its slot.
SLOTS = threading.BoundedSemaphore(min(4, max(2, os.cpu_count() or 2)))


def query(sql: str, tables: Sequence[Table], load: Load) -> Rows:
    """One query's rows, fit for JSON: an infinite or undefined number is text. Raises InputError."""
    with SLOTS, closing(Database(tables, load)) as database:
        rows: Rows = json.loads(json.dumps(database.query(sql)), parse_constant=str)
    return rows


class Database:
    """Starts its process at the first query, and again after a kill. The tables never touch the disk."""

    def __init__(self, tables: Sequence[Table], load: Load) -> None:
        self.tables = tables
        self.load = load
        self.parquet: dict[str, bytes] = {}
        self.process: subprocess.Popen[bytes] | None = None

    def load_tables(self) -> None:
        if not self.parquet:
            self.parquet = {table.name: self.load(table.digest) for table in self.tables}

    def query(self, sql: str) -> Rows:
        self.start()
        reply = self.exchange([json.dumps(sql).encode(), b"\n"], limits.QUERY_SECONDS)
        if "error" in reply:
            raise InputError(reply["error"])
        rows: Rows = reply["rows"]
        return rows

    def start(self) -> None:
        if self.process:
            return
        self.load_tables()
        setup = {
            "sizes": {name: len(data) for name, data in self.parquet.items()},
            "memory": limits.QUERY_BYTES,
            "rows": limits.QUERY_ROWS,
            "bytes": limits.RESULT_BYTES,
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("sql_process.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=bare_environment(),
        )
        self.exchange([json.dumps(setup).encode(), b"\n", *self.parquet.values()], START_SECONDS)

    def exchange(self, message: list[bytes], seconds: float) -> dict[str, Any]:
        """Sends a message, and watches the clock and the process's memory until the reply is in."""
        process = self.process
        assert process
        deadline = time.monotonic() + seconds
        with ThreadPoolExecutor(1) as thread:
            reply = thread.submit(send, process, message)
            try:
                while not wait([reply], timeout=0.02).done:
                    if time.monotonic() > deadline:
                        raise InputError(f"The query took more than {seconds:g} s.")
                    if memory_of(process) > limits.QUERY_BYTES:
                        raise InputError(
                            f"The query needs more than {limits.QUERY_BYTES / 1e9:g} GB of memory."
                        )
                return reply.result()
            except BaseException:
                process.kill()
                wait([reply])
                self.close()
                raise

    def close(self) -> None:
        if self.process:
            with suppress(OSError), self.process:  # Leaving it closes the pipes and waits.
                self.process.kill()
            self.process = None


def send(process: subprocess.Popen[bytes], message: list[bytes]) -> dict[str, Any]:
    assert process.stdin and process.stdout
    try:
        process.stdin.writelines(message)
        process.stdin.flush()
        reply: dict[str, Any] = json.loads(process.stdout.readline())
    except (OSError, ValueError):
        raise InputError("The database stopped before it answered, perhaps for lack of memory.") from None
    return reply


def memory_of(process: subprocess.Popen[bytes]) -> int:
    try:
        parent = psutil.Process(process.pid)
        # On Windows, a virtual environment's Python is a launcher with the real one as its child.
        family = [parent, *parent.children()] if os.name == "nt" else [parent]
        return sum(member.memory_info().rss for member in family)
    except psutil.NoSuchProcess:
        return 0


def bare_environment() -> dict[str, str]:
    """Only what Python needs to start and to find its packages."""
    needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH")
    kept = {name: os.environ[name] for name in needed if name in os.environ}
    return kept | {"PYTHONUSERBASE": site.getuserbase()}
