"""A user's own questions: one JSON object a line."""

import json
from itertools import zip_longest
from pathlib import Path
from random import Random
from typing import Any

from decision_council.errors import InputError, TooLarge
from decision_council.frontends.evals.items import MAX_ITEMS, Item
from decision_council.inputs import intake
from decision_council.inputs.files.text import decode, tidy
from decision_council.protocol.briefing import tidy_options

MAX_BYTES = 25_000_000
# Leaves room for the sentence that a leaning adds.
MAX_QUESTION_BYTES = intake.MAX_TEXT_BYTES - 2000
_YES_NO = {"true": "Yes", "yes": "Yes", "false": "No", "no": "No"}


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {key.strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise InputError("a key is given twice.")
    return fields


def _word(value: Any, what: str) -> str:
    if not isinstance(value, str | int | float):
        raise InputError(f"the {what} is missing, or is not text.")
    return intake.checked_text(tidy(str(value)), what)


def _options(given: Any) -> tuple[str, ...]:
    if not isinstance(given, list):
        raise InputError('"options" must be a list.')
    words = [_word(option, "option") for option in given]
    if len(words) > intake.MAX_OPTIONS or any(len(word) > intake.MAX_OPTION_CHARS for word in words):
        raise InputError(
            f"the limit is {intake.MAX_OPTIONS} options of {intake.MAX_OPTION_CHARS} characters."
        )
    options = tidy_options(words)[:-1]
    if len(options) < max(len(words), 2):
        raise InputError('it needs two or more options, all different, and none of them "other".')
    return tuple(options)


def _item(line: str, number: int) -> Item:
    try:
        row = json.loads(line, object_pairs_hook=_fields)
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON ({error.msg}, column {error.colno}). Write one object a line.") from None
    except RecursionError:
        raise InputError("it is nested too deeply.") from None
    except ValueError as error:
        raise InputError(str(error)) from None
    if not isinstance(row, dict):
        raise InputError('expected one object a line, with "question" and "answer".')
    question, answer = _word(row.get("question"), "question"), _word(row.get("answer"), "answer")
    if (size := len(question.encode())) > MAX_QUESTION_BYTES:
        raise InputError(f"the question is {size:,} bytes; the limit is {MAX_QUESTION_BYTES:,}.")
    if row.get("options") is None and answer.lower() not in _YES_NO:
        raise InputError('"options" is needed unless the answer is true, false, yes or no.')
    options = ("Yes", "No") if row.get("options") is None else _options(row["options"])
    known = {option.casefold(): option for option in options}
    right = known.get(tidy_options([answer])[0].casefold()) or known.get(
        _YES_NO.get(answer.lower(), "").lower()
    )
    if right is None:
        raise InputError(f"the answer {answer[:80]!r} is not one of the options. Give the option's text.")
    name = _word(
        next((row[key] for key in ("id", "qid") if row.get(key) is not None), f"line-{number}"), "id"
    )
    family = name if row.get("family") in (None, "") else _word(row["family"], "family").casefold()
    return Item(id=name, family=family, question=question, options=options, answer=right)


def read(path: Path) -> list[Item]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise TooLarge(f"over the limit of {MAX_BYTES:,} bytes")
        text = decode(data)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path} is {error}.") from None
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not 0 < len(lines) <= MAX_ITEMS:
        raise InputError(f"{path} has {len(lines):,} questions; it needs from 1 to {MAX_ITEMS:,}.")
    items, seen = [], dict[object, int]()
    for number, line in lines:
        try:
            item = _item(line.strip(), number)
            # A repeated question would count as fresh evidence.
            for what, mark in (("id", item.id), ("question", (item.question, frozenset(item.options)))):
                if (first := seen.setdefault(mark, number)) != number:
                    raise InputError(f"it repeats the {what} of line {first}.")
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        items.append(item)
    return items


def spread(items: list[Item], seed: int) -> list[Item]:
    """Shuffled, then one from each family in turn, so that any first few are a fair sample."""
    families: dict[str, list[Item]] = {}
    for item in Random(seed).sample(items, len(items)):
        families.setdefault(item.family, []).append(item)
    return [item for lap in zip_longest(*families.values()) for item in lap if item]
