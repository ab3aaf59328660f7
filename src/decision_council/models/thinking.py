"""Keeps out the thinking that open models write into their reply, between tags."""

import json
import re
from contextlib import suppress

_OPEN, _CLOSE = "<think>", "</think>"
# Some chat templates put the opening tag in the prompt, so only the closing one comes back.
_UNOPENED = re.compile(rf"\A.*?{_CLOSE}\s*(?=[{{`]|\Z)", re.S)


def without_thinking(text: str) -> str:
    if text.lstrip().startswith(_OPEN):
        return text.partition(_CLOSE)[2].lstrip()
    if _CLOSE not in text:
        return text
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return text  # a tag inside a whole JSON reply is only quoted
    return _UNOPENED.sub("", text)


class Veil:
    """Takes a stream's pieces and gives back what may be shown: nothing while a leading tag is open."""

    def __init__(self) -> None:
        self._held: str | None = ""

    def __call__(self, piece: str) -> str:
        if self._held is None:
            return piece
        text = self._held + piece
        start = text.lstrip()[: len(_OPEN)]
        if _OPEN.startswith(start) and _CLOSE not in text:
            self._held = text
            return ""
        self._held = None
        return without_thinking(text)
