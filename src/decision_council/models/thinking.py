"""Keeps out of a live view the thinking that open models write into their reply, between tags."""

from decision_council.protocol.parsing import THINKING_TAGS


class ThinkingFilter:
    """Takes a stream's pieces and gives back what may be shown: nothing while a leading tag is open."""

    def __init__(self) -> None:
        self._held: str | None = ""

    def __call__(self, piece: str) -> str:
        if self._held is None:
            return piece
        self._held = text = self._held + piece
        start = text.lstrip()
        for opening, closing in THINKING_TAGS.items():
            if opening.startswith(start[: len(opening)]):
                if closing not in text:
                    return ""
                text = text.partition(closing)[2].lstrip()
                break
        self._held = None
        return text
