"""Bytes to text, in one spelling."""

import locale
import re
import unicodedata

from decision_council.errors import InputError

# What Windows and Excel save. Each further choice makes the library take more Western texts for something else.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp874"]
ENCODINGS += ["gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"]
# Central European and Baltic. Offered to everyone, they would turn a British "£29" into "Ł29".
REGIONAL = ["cp1250", "cp1257"]
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
BREAK = re.compile(r"\r\n?|[\v\f]")


def decode(data: bytes) -> str:
    return decode_with_notes(data)[0]


def decode_with_notes(data: bytes, markup: bool = False) -> tuple[str, list[str]]:
    """`markup`, such as HTML, declares its encoding, which may be any."""
    import chardet

    data = re.sub(COLOUR.pattern.encode(), b"", data)  # a log's colours would pass for binary
    choices = ENCODINGS + [name for name in REGIONAL if name == locale.getencoding()]
    found = chardet.detect(
        data, max_bytes=len(data) + 1, prefer_superset=True, include_encodings=None if markup else choices
    )
    encoding = found["encoding"]
    if encoding is None:
        kind = found["mime_type"]
        raise InputError("binary, not text" + ("" if kind == "application/octet-stream" else f" ({kind})"))
    try:
        text = tidy(data.decode(encoding))
    except UnicodeError:
        raise InputError("not in one encoding throughout; save it as UTF-8") from None
    if encoding.lower().startswith("utf") or data.isascii():
        return text, []
    signs = " ".join([sign for sign in dict.fromkeys(text) if not sign.isascii() and sign.strip()][:8])
    return text, [f'read as {encoding}, a guess that gives "{signs}"; if that is wrong, save it as UTF-8']


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", CONTROL.sub("", BREAK.sub("\n", COLOUR.sub("", text))))


def printable(name: str) -> str:
    return " ".join(tidy(name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")).split())
