"""A Python session with no files, network or environment, and short errors for the model that wrote its code."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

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


class CodeError(Exception):
    """A fault in what a model wrote, in words that it can act on."""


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
        self.host_error: BaseException | None = None

    def run(self, code: str, source: str, /, **inputs: Any) -> Any:
        """The value of the code's last expression. An error names its line in the file called `source`."""
        from pydantic_monty import MontyCrashedError, MontyError, MontyRuntimeError, MontySyntaxError

        try:
            return self.session.feed_run(
                code, inputs=inputs, external_lookup={"sql": self.sql}, print_callback=self.print
            )
        except (MontyRuntimeError, MontySyntaxError) as error:
            cause = error.exception()
            lines = [frame.line for frame in error.traceback() if frame.filename == source]
            raise CodeError(describe(cause, error.display("type-msg"), lines)) from None
        except MontyCrashedError as error:
            raise CodeError(too_slow() if error.timed_out else too_large()) from None
        except (MontyError, UnicodeError) as error:
            raise CodeError(shorten(str(error))) from None
        finally:
            if self.host_error:
                raise self.host_error

    def sql(self, query: str) -> Rows:
        if not isinstance(query, str):
            raise TypeError("sql() takes one query, as text.")
        if self.query_seconds > limits.ALL_QUERIES_SECONDS:
            raise RuntimeError(
                f"The queries took more than {limits.ALL_QUERIES_SECONDS:g} s in all. Use fewer, with GROUP BY."
            )
        started = time.monotonic()
        try:
            return self.database.query(query)
        except InputError as error:
            raise RuntimeError(str(error)) from None
        except BaseException as error:
            # Such as a journal that cannot be read. That is no fault of the script, and not for a model to see.
            self.host_error = error
            raise RuntimeError("The tables cannot be read.") from None
        finally:
            self.query_seconds += time.monotonic() - started

    def print(self, _stream: str, text: str) -> None:
        self.kept += text[: limits.OUTPUT_CHARACTERS - len(self.kept)]
        self.printed += len(text)
        if self.printed > limits.FLOOD_CHARACTERS:
            raise RuntimeError(
                f"Stopped after printing {limits.FLOOD_CHARACTERS:,} characters. Print a summary."
            )

    @property
    def output(self) -> str:
        if self.printed == len(self.kept):
            return self.kept
        # Half a number would read as another number, so the cut falls between lines, or else between words.
        whole = self.kept.rpartition("\n")[0]
        if len(whole) < len(self.kept) / 2:
            whole = self.kept.rpartition(" ")[0] or self.kept
        return f"{whole}\n[Output cut: the limit is {limits.OUTPUT_CHARACTERS:,} characters.]\n"


def describe(cause: BaseException, message: str, lines: Sequence[int]) -> str:
    if isinstance(cause, TimeoutError):
        message = too_slow()
    elif isinstance(cause, MemoryError):
        message = too_large()
    return shorten(f"Line {lines[-1]}: {message}" if lines else message)


def too_slow() -> str:
    return f"The code took more than {limits.SCRIPT_SECONDS:g} s."


def too_large() -> str:
    return f"The code needs more than {limits.SCRIPT_BYTES / 1e6:g} MB of memory."


def shorten(message: str) -> str:
    if len(message) <= limits.ERROR_CHARACTERS:
        return message
    return message[: limits.ERROR_CHARACTERS - 1] + "…"
