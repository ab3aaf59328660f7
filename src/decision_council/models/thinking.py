"""Keeps out of a live view the thinking that open models write into their reply, between tags."""

_OPEN, _CLOSE = "<think>", "</think>"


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
        return text.partition(_CLOSE)[2].lstrip() if start == _OPEN else text
