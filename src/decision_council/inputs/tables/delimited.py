"""CSV and TSV files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from decision_council.errors import InputError
from decision_council.inputs.files.text import decode_with_notes
from decision_council.inputs.tables.sheet import Sheet, check_size, gather

LONGEST_CELL = 10_000_000


def read(data: bytes) -> list[Sheet]:
    if b'"' not in data and b"\0" not in data:  # then each line is a row
        check_size(data.count(b"\n"), 1)
    text, notes = decode_with_notes(data)
    text = unfenced(text)
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    if declared := re.match(r'"?sep=(.)"?\n', text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = max("\t;,|", key=lambda candidate: _regularity(text[:100_000], candidate))
    lines = text.count("\n")
    if '"' not in text or text.count(separator) >= lines > text.count('"'):
        check_size(lines - text.count('"'), text.count(separator) // (lines + 1) + 1)
    sheet = gather(_rows(text, separator))
    sheet.notes, sheet.usual_mark = notes, "." if separator == "," else None
    return [sheet]


def unfenced(text: str) -> str:
    """Without the fence that comes with a table copied from a chat."""
    return re.sub(r"\A\s*```\w*\n(.*)\n```\s*\Z", r"\1", text, flags=re.DOTALL)


def lines_of(text: str) -> Iterator[str]:
    # StringIO would hold four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="\n")


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    # Strict, because an unclosed quote would swallow the rows after it.
    reader = csv.reader(lines_of(text), delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for row in reader:
            yield row
            done += 1
    except csv.Error as error:
        raise InputError(
            f"row {done + 1} has a quotation mark that is not closed or not doubled ({error})"
        ) from error


def _regularity(text: str, separator: str) -> tuple[bool, int]:
    """How well a separator splits the first rows. csv.Sniffer is misled by titles and decimal commas."""
    lines = [line for line in text.split("\n") if line.strip()][:200]
    widths = Counter(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    split = [count for width, count in widths.items() if width > 1]
    if not split:
        return False, 0
    # Values like "12,5" under a lone heading are one column.
    if separator not in lines[0] and all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in lines[1:]):
        return False, -1
    return sum(split) * 2 >= widths.total(), max(split)
