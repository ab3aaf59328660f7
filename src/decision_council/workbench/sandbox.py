"""A Python session with no files, network or environment, and short errors for the model that wrote its code."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import psutil

from decision_council.errors import InputError
from decision_council.workbench import limits
from decision_council.workbench.database import Database, Rows

if TYPE_CHECKING:
    from pydantic_monty import MontySession

# Monty makes a list of a generator expression, so the common `next(x for x in rows if ...)` would fail.
PRELUDE = """
def _next(items, *default, _builtin=next):
    if isinstance(items, list):
        return items.pop(0) if items else _builtin(iter(items), *default)
    return _builtin(items, *default)
next = _next
"""
# Nor can it pass a built-in method as a value, as in `max(totals, key=totals.get)`.
METHOD_AS_KEY = re.compile(r"(,\s*key *= *)([\w.\[\]'\"]+\.(?:get|count|index))(?=\s*[,)])")
STR_METHOD_AS_KEY = re.compile(r"(,\s*key *= *)str\.(\w+)(?=\s*[,)])")


class CodeError(Exception):
    """A fault in what a model wrote, in words that it can act on."""


class OverLimit(CodeError):
    """The code passed a limit, and its sandbox cannot be used again."""


def adapt(code: str) -> str:
    """The same program on the same lines, in a form that Monty runs."""
    code = STR_METHOD_AS_KEY.sub(r"\1lambda _item: _item.\2()", code)
    return METHOD_AS_KEY.sub(r"\1lambda _item: \2(_item)", code)


@contextmanager
def open_sandbox(database: Database) -> Iterator["Sandbox"]:
    from pydantic_monty import Monty  # A council that computes nothing never loads it.

    with (
        Monty(max_processes=1, request_timeout=limits.SCRIPT_SECONDS + 5) as pool,
        pool.checkout(
            limits={
                "max_feed_duration_secs": limits.SCRIPT_SECONDS,
                "max_memory": limits.SCRIPT_BYTES,
                "max_suspensions": 10_000,
            },
            os_policy={"sleep": "zero", "random_start": {"seed": 0}},
        ) as session,
    ):
        session.feed_run(PRELUDE)
        yield Sandbox(session, database)


class Sandbox:
    def __init__(self, session: "MontySession", database: Database) -> None:
        self.session = session
        self.database = database
        self.kept = ""
        self.printed = 0
        self.query_seconds = 0.0
        self.worker = psutil.Process(session.worker_pid) if session.worker_pid else None
        self.stopped: Exception | None = None

    def run(self, code: str, source: str, /, **inputs: Any) -> Any:
        """The value of the code's last expression. An error names its line in the file called `source`."""
        from pydantic_monty import MontyCrashedError, MontyError, MontyRuntimeError, MontySyntaxError

        try:
            return self.session.feed_run(
                code, inputs=inputs, external_lookup={"sql": self.sql}, print_callback=self.print
            )
        except (MontyRuntimeError, MontySyntaxError) as error:
            lines = [frame.line for frame in error.traceback() if frame.filename == source]
            where = f"Line {lines[-1]}: " if lines else ""
            if isinstance(error.exception(), TimeoutError):
                raise OverLimit(where + too_slow()) from None
            if isinstance(error.exception(), MemoryError):
                raise OverLimit(where + too_large()) from None
            raise CodeError(shorten(where + error.display("type-msg"))) from None
        except MontyCrashedError as error:
            raise OverLimit(too_slow() if error.timed_out else "The code crashed the sandbox.") from None
        except MontyError as error:
            raise CodeError(shorten(str(error))) from None
        finally:
            if self.stopped:
                raise self.stopped

    def stop(self, reason: Exception) -> None:
        """Ends the code at once, in a way that it cannot catch. `run` then raises the reason."""
        self.stopped = self.stopped or reason
        if self.worker:
            with suppress(psutil.NoSuchProcess):
                self.worker.kill()

    @contextmanager
    def deadline(self, seconds: float, message: str) -> Iterator[None]:
        """One time limit for several runs."""
        timer = threading.Timer(seconds, self.stop, [OverLimit(message)])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def sql(self, query: object, *more: object) -> Rows:
        if more or not isinstance(query, str):
            raise TypeError("sql() takes one query, as text, and no parameters.")
        try:
            self.database.load_tables()
        except Exception as error:
            self.stop(error)  # A journal that cannot be read is no fault of the code.
            return []
        started = time.monotonic()
        seconds = limits.ALL_QUERIES_SECONDS
        if self.query_seconds > seconds:
            self.stop(
                OverLimit(f"The queries took more than {seconds:g} s in all. Use fewer, with GROUP BY.")
            )
            return []
        try:
            return self.database.query(query)
        except InputError as error:
            raise RuntimeError(str(error)) from None
        finally:
            self.query_seconds += time.monotonic() - started

    def print(self, _stream: str, text: str) -> None:
        self.kept += text[: limits.OUTPUT_CHARACTERS - len(self.kept)]
        self.printed += len(text)
        if self.printed > limits.FLOOD_CHARACTERS:
            self.stop(OverLimit(f"The code printed over {limits.FLOOD_CHARACTERS:,} characters. Print less."))

    @property
    def output(self) -> str:
        if self.printed == len(self.kept):
            return self.kept
        # Half a number would read as another number, so the cut falls between lines, or else between words.
        whole = self.kept.rpartition("\n")[0]
        if len(whole) < len(self.kept) / 2:
            whole = self.kept.rpartition(" ")[0] or self.kept
        return f"{whole}\n[Output cut: the limit is {limits.OUTPUT_CHARACTERS:,} characters.]\n"


def too_slow() -> str:
    return f"The code took more than {limits.SCRIPT_SECONDS:g} s."


def too_large() -> str:
    return f"The code needs more than {limits.SCRIPT_BYTES / 1e6:g} MB of memory."


def shorten(message: str) -> str:
    if len(message) <= limits.ERROR_CHARACTERS:
        return message
    return message[: limits.ERROR_CHARACTERS - 1] + "…"
