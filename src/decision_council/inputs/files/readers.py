"""Turn one file's bytes into an attachment. Errors give the cause; the caller adds the file's name."""

from pathlib import PurePosixPath

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files import documents, secrets, sheets
from decision_council.inputs.files.tables import WHOLE
from decision_council.inputs.files.text import decode_with_notes, tidy
from decision_council.protocol.base import Attachment

MAX_BYTES = 25 * 1024 * 1024
WORKBOOKS = {".xlsx", ".xlsm"}
PACKED = {".pdf", ".docx", *WORKBOOKS}
TABLES = {".csv", ".tsv"}
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a password-protected DOCX or XLSX


def read(name: str, data: bytes, limit: int) -> Attachment:
    """`limit` lets a long document stop early; the caller still checks the total."""
    path = PurePosixPath(name.lower())
    secrets.check_name(path.name)
    check_size(len(data))
    if not data:
        raise InputError("empty")
    if data.startswith(OLD_OFFICE):
        raise InputError("encrypted, or in an old Office format; save it as DOCX or XLSX with no password")
    try:
        text, notes = _content(path.suffix, data, limit)
    except InputError:
        raise
    except Exception as error:  # on a damaged file, parsers raise nearly anything
        cause = tidy(str(error))[:100] or type(error).__name__
        raise InputError(f"damaged, or not a {path.suffix[1:].upper()} file ({cause})") from error
    if not text.strip():
        raise InputError("empty: it holds no text")
    secrets.check_text(text)
    return Attachment(name=name, text=text, note="; ".join(notes) or None)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(f"{size:,} bytes, over the limit of 25 MB ({MAX_BYTES:,} bytes) for one file")


def _content(suffix: str, data: bytes, limit: int) -> tuple[str, list[str]]:
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        return documents.pdf(data, limit)
    if suffix == ".docx":
        return documents.word(data)
    if suffix in WORKBOOKS:
        return sheets.workbook(data, min(limit, WHOLE))
    text, notes = decode_with_notes(data)
    if suffix in TABLES:
        text, remarks = sheets.delimited(text, min(limit, WHOLE))
        return text, remarks + notes
    return text, notes
