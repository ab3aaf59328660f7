"""Bytes to text, in one spelling."""

import re
import unicodedata

from decision_council.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
BREAK = re.compile(r"\r\n?|[\v\f]")


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    text = COLOUR.sub("", str(match)) if match is not None else None
    if text is None or len(CONTROL.findall(text[:100_000])) > 2 + len(text[:100_000]) // 20:
        raise InputError("binary, or text in an encoding other than UTF-8, UTF-16 or Windows-1252")
    return tidy(text)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", CONTROL.sub("", BREAK.sub("\n", COLOUR.sub("", text))))
