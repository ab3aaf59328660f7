"""Results go to standard output and all else to standard error. No text reaches either with live escapes."""

import json
import shutil
import sys
import textwrap
from typing import Any, TextIO

from pydantic_core import to_jsonable_python

from decision_council import reports
from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.engine.result import Result
from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files.text import decode
from decision_council.protocol.text import visible

EXIT_CODES = {"partial": 3, "incomplete": 4}


def open_engine() -> Engine:
    return Engine(open_journal())


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _wrapped(text: str, stream: TextIO | None = None) -> str:
    if not (stream or sys.stderr).isatty():
        return text
    width = shutil.get_terminal_size().columns
    fill = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False).fill
    return "\n".join(map(fill, text.split("\n")))


def notice(text: str, quiet: bool = False) -> None:
    if not quiet:
        # Other notices hold paths and commands, which must stay in one piece to be copied.
        print(
            _wrapped(visible(text)) if text.startswith("Error:") else visible(text),
            file=sys.stderr,
            flush=True,
        )


def prompt(text: str) -> str:
    print(_wrapped(visible(text)), end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def confirm(question: str) -> bool:
    return prompt(f"{question} [y/N]").lower() in ("y", "yes")


def print_prose(text: str) -> None:
    print(_wrapped(visible(text), sys.stdout))


def print_json(data: Any) -> None:
    # `visible` spells a control character as JSON does, so the data is unchanged.
    print(visible(json.dumps(to_jsonable_python(data), indent=2, ensure_ascii=False)))


def print_markdown(text: str) -> None:
    """`text` must have its quoted parts escaped already, as the reports do."""
    if not sys.stdout.isatty():
        print(visible(text).rstrip())
        return
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console(emoji=False)
    console.print(Markdown(visible(text), hyperlinks=False), width=min(console.width, 100))


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Aligned on a terminal, where the last column gives way; tab-separated and whole in a pipe."""
    cells = [[" ".join(visible(cell).split()) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        print("\n".join("\t".join(row) for row in [header, *cells]))
        return
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False, expand=True)
    for title in header:
        table.add_column(title, ratio=1 if title == header[-1] else None, overflow="fold")
    for row in cells:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def print_result(result: Result, as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    print_markdown(reports.verdict(result))


def read_input(what: str, limit: int) -> str:
    """Standard input, refused as soon as it passes the limit."""
    notice(f"Type the {what}, then Ctrl-D on a line of its own.", quiet=not sys.stdin.isatty())
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        raise TooLarge(f"The {what} is {limit + 1:,} bytes or more; the limit is {limit:,}.")
    try:
        return decode(data)
    except InputError as error:
        raise InputError(f"The {what} is {error}.") from None
