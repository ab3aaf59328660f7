"""Bytes to text, in one spelling."""

import math
import re
import unicodedata

from decision_council.errors import InputError

# Given more to choose from, the library takes a short Western text for Chinese or Czech.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
GARBLED = re.compile("[À-ÿ]{5}|Ã[¡-¿]|â€|(?:[\xa1-\xff]{2}){4}")  # other scripts, or UTF-8, read as Western
ASSUMED = "not UTF-8 or UTF-16, so read as Windows-1252, and accents and signs may be wrong"
BREAK = re.compile(r"\r\n?|[\v\f]")


def decode(data: bytes) -> str:
    return decode_with_notes(data)[0]


def decode_with_notes(data: bytes) -> tuple[str, list[str]]:
    from charset_normalizer import from_bytes

    # The library's own ranking calls a price list too untidy for text, or takes its UTF-8 for Windows-1252.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    text = COLOUR.sub("", str(match))
    if match is None or len(CONTROL.findall(text[:100_000])) > 2 + min(len(text), 100_000) // 20:
        raise InputError("binary, not text (if it is text, save it as UTF-8)")
    if match.encoding == "cp1252" and GARBLED.search(text):
        raise InputError("not in UTF-8, UTF-16 or Windows-1252 throughout; save it as UTF-8")
    return tidy(text), [ASSUMED] if match.encoding == "cp1252" else []


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", CONTROL.sub("", BREAK.sub("\n", COLOUR.sub("", text))))
