"""JSON and JSON Lines that hold records."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from decision_council.errors import InputError
from decision_council.inputs.files.text import decode_with_notes
from decision_council.inputs.tables.delimited import lines_of, unfenced
from decision_council.inputs.tables.sheet import MAX_COLUMNS, STORED, Sheet, gather

MOST_BESIDE = 2_000  # characters of other members, in an object that wraps its records
LIST_OF_RECORDS = re.compile(r"(?:\s|//.*\n)*+\[(?:\s|//.*\n)*+\{")


class Malformed(Exception):
    """Records with a slip or a comment in them, which a model can still read."""

    def __init__(self, text: str, note: str) -> None:
        self.text, self.note = text, note


class _NoTable(Exception):
    pass


def read(data: bytes) -> list[Sheet]:
    """No sheets, if it is no table. Either suffix is used for either form."""
    text, notes = decode_with_notes(data)
    text = unfenced(text)
    try:
        sheets = _sheets(text)
    except (RecursionError, _NoTable):
        return []
    for sheet in sheets[:1]:
        sheet.notes += notes
    return sheets


def _sheets(text: str) -> list[Sheet]:
    try:
        return _document(json.loads(text))
    except json.JSONDecodeError as error:
        if LIST_OF_RECORDS.match(text):
            raise Malformed(
                text, f"not valid JSON at line {error.lineno}, so sent as text and not as a table"
            ) from error
    return [_sheet(_lines(text))]


def _lines(text: str) -> Iterator[Any]:
    begun = False
    for number, line in enumerate(lines_of(text), 1):
        if not line.strip():
            continue
        try:
            yield json.loads(line)
        except json.JSONDecodeError as error:
            if begun:
                raise InputError(f"line {number} is not JSON ({error.msg})") from error
            raise _NoTable from error
        begun = True


def _document(value: Any) -> list[Sheet]:
    if isinstance(value, list):
        return [_sheet(value)]
    if not isinstance(value, dict):
        return []
    lists = {
        key: member
        for key, member in value.items()
        if isinstance(member, list) and len(member) > 1 and all(isinstance(item, dict) for item in member)
    }
    rest = json.dumps({key: value[key] for key in value if key not in lists}, ensure_ascii=False)
    if not lists or len(rest) > min(MOST_BESIDE, 20 * sum(map(len, lists.values()))):
        return []
    sheets = [_sheet(records, key) for key, records in lists.items()]
    if len(lists) < len(value):
        sheets[0].captions.append(f"Beside the records: {rest}")
    return sheets


def _sheet(records: Iterable[Any], name: str = "") -> Sheet:
    places: dict[str, int] = {}

    def rows() -> Iterator[list[str]]:
        for record in records:
            if not isinstance(record, dict):
                raise _NoTable
            row = [""] * len(places)
            for key, cell in _flat(record, ""):
                if key not in places:
                    places[key] = len(row)
                    row.append("")
                row[places[key]] = cell
            if len(places) > MAX_COLUMNS:  # its keys are data
                raise _NoTable
            yield row
        yield list(places)

    sheet = gather(rows())
    if not places:
        raise _NoTable
    # The header is known only at the end.
    sheet.grid = sheet.grid[[-1, *range(len(sheet.grid) - 1)]]
    sheet.name, sheet.records = name, True
    return sheet


def _flat(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield prefix + key, value
        elif isinstance(value, float):
            yield prefix + key, "" if math.isnan(value) else f"{STORED}{value!r}"
        elif isinstance(value, list):
            yield prefix + key, json.dumps(value, ensure_ascii=False)
        else:
            yield prefix + key, "" if value is None else str(value)
