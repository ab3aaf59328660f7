"""Gets the user's words and piped text in whole, and says so when a shell or a pipe may have lost some."""

import io
import os
import re
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from decision_council.errors import InputError, TooLarge
from decision_council.frontends.cli import output
from decision_council.frontends.cli.output import notice
from decision_council.inputs import files, intake, settings
from decision_council.inputs.files.readers import MAX_BYTES
from decision_council.protocol.base import Attachment

if sys.platform != "win32":
    import termios

STDIN = Path("-")
_ECHOED = 600
# What is left of $5,000, $50,000, $100, $1.5M and $0.50 once a shell has taken `$` and a digit for a variable.
_REMAINS = re.compile(r"(?<![^\s(])(?:0*,\d{3}|00+(?![\d:])|\.\d+[kKmMbB]\b|\S*\b(?:ba|z)?sh\.\d+)")


def _rest_of_paste() -> str:
    """A terminal hands over a line at a time, and keeps the rest of a pasted text for the next reader."""
    if sys.platform != "win32":
        with suppress(OSError, termios.error):
            terminal = sys.stdin.fileno()
            usual, raw = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
            raw[3] &= ~termios.ICANON
            raw[6][termios.VMIN], raw[6][termios.VTIME] = 0, 1  # a read ends after a tenth of a second
            termios.tcsetattr(terminal, termios.TCSANOW, raw)
            try:
                return b"".join(iter(lambda: os.read(terminal, 4096), b"")).decode(errors="replace")
            finally:
                termios.tcsetattr(terminal, termios.TCSANOW, usual)
    return ""


def read(argument: str | None, file: Path | None) -> str:
    if file and argument is not None:
        raise InputError("Give either a question or --question-file, not both.")
    if file:
        return intake.read_text(file, intake.MAX_TEXT_BYTES)
    if argument == "-":
        return output.read_input("question", intake.MAX_TEXT_BYTES)
    if argument is not None:
        warn_of_shell(argument)
        return argument
    if not output.interactive():
        raise InputError("Give the question in single quotes, or - to read it from standard input.")
    return f"{output.prompt('What are you deciding?')}\n{_rest_of_paste()}"


def warn_of_shell(argument: str) -> None:
    if "$" not in argument and (found := _REMAINS.search(argument)):
        notice(
            f'Warning: "{found[0]}" looks like the remains of an amount. In double quotes a shell drops `$` and '
            "the digit after it. Put the text in single quotes."
        )


def echo(question: str, quiet: bool) -> None:
    more = f"… ({len(question):,} characters)" if len(question) > _ECHOED else ""
    notice(f"Question: {question[:_ECHOED]}{more}", quiet)


def _is_piped() -> bool:
    try:
        status = os.fstat(sys.stdin.fileno())
    except io.UnsupportedOperation:
        return False
    return stat.S_ISFIFO(status.st_mode) or (stat.S_ISREG(status.st_mode) and status.st_size > 0)


def context(
    given: Sequence[Path] | None, no_stand_ins: bool, *, taken: bool = False
) -> tuple[list[Path], list[Attachment]]:
    """The paths to attach, and standard input if `-` is among them. `taken` if the question came from there."""
    paths = [path for path in given or () if path != STDIN]
    if STDIN not in (given or ()):
        if not taken and _is_piped():
            notice("Piped text is not read. To attach it, add --context -")
        return paths, []
    if taken:
        raise InputError("Standard input can hold the question or an attachment, not both.")
    notice("Type or paste the text, then Ctrl-D on a line of its own.", quiet=not sys.stdin.isatty())
    if len(data := sys.stdin.buffer.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise TooLarge(f"Standard input is over the limit of {MAX_BYTES:,} bytes. Attach it as a file.")
    stand_ins = settings.load(stand_ins=False if no_stand_ins else None).stand_ins
    return paths, [files.read_upload("standard input", data, stand_ins=stand_ins)]
