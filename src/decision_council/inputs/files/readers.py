"""Turn one file's bytes into an attachment. Errors give the cause; the caller adds the file's name."""

import re
from functools import partial
from importlib import import_module
from pathlib import PurePosixPath

from decision_council.errors import InputError, TooLarge
from decision_council.inputs import tables
from decision_council.inputs.files import secrets
from decision_council.inputs.files.reading import MAX_PICTURES, Reading, picture_file
from decision_council.inputs.files.text import decode_with_notes, printable, tidy
from decision_council.protocol.base import Attachment

MAX_BYTES = 25 * 1024 * 1024
TABLES = tables.SUFFIXES
PICTURES = {".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff"}
# By suffix, the module of `documents` that reads it. Each loads only when such a file comes.
DOCUMENTS = {
    ".pdf": "pdf",
    **dict.fromkeys([".docx", ".docm", ".dotx"], "word"),
    **dict.fromkeys([".pptx", ".pptm"], "slides"),
    **dict.fromkeys([".odt", ".ott"], "odt"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".eml", ".mht", ".mhtml"], "mail"),
}
# A file's first bytes outrank its name.
OPENINGS = {b"%PDF-": ".pdf", b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"{\\rtf": ".rtf"}
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a newer file that has a password
MAY_IDENTIFY = re.compile(
    r"@|\d(?:[ ()./-]{0,2}\d){5}|(?i:(?<![a-z])(pin|cv[cv]|(security|door|access|alarm).code))"
)
UNREAD = {
    ".doc .dot": "a Word file in the old format; save it as DOCX",
    ".ppt .pps .ppsx .potx .odp": "slides in a format that is not read; save them as PPTX",
    ".rtf": "a Rich Text file; save it as DOCX or PDF",
    ".pages .epub .xps .one .vsdx .pub": "a document in a format that is not read; export it as PDF",
    ".numbers .xlsb": "a spreadsheet in a format that is not read; export it as XLSX",
    ".msg .pst .ost": "mail in Outlook's own format; save it as EML or PDF",
    ".gdoc .gsheet .gslides": "only a link to a Google file; download the file itself",
    ".heic .heif .avif .psd .emf .wmf": "a picture in a format that is not read; save it as PNG or JPEG",
    ".zip .7z .rar .tar .gz .tgz": "an archive; unpack it and attach the files",
    ".mp3 .m4a .wav .ogg .mp4 .mov .webm .mkv": "sound or video; attach a transcript",
}


def read(
    name: str, data: bytes, limit: int, *, pictures: int = MAX_PICTURES, stand_ins: bool = True
) -> Attachment:
    """`limit` lets a long document stop early; the caller still checks the total. `pictures` is the most to take."""
    return _read(Reading(name, limit, pictures), data, stand_ins)


def check_size(size: int, name: str = "") -> None:
    most = tables.MAX_BYTES if PurePosixPath(name.lower()).suffix in TABLES else MAX_BYTES
    if size > most:
        raise TooLarge(f"{size:,} bytes, over the limit of {most // 2**20} MB ({most:,} bytes) for one file")


def _read(reading: Reading, data: bytes, stand_ins: bool) -> Attachment:
    path = PurePosixPath(reading.name.lower())
    secrets.check_name(path.name)
    check_size(len(data), path.name)
    if not data:
        raise InputError("empty")
    suffix = next((suffix for opening, suffix in OPENINGS.items() if data.startswith(opening)), path.suffix)
    try:
        if suffix in TABLES and (table := tables.read(reading.name, data, reading.limit, stand_ins)):
            return table
        check_size(len(data))
        text = tidy(_text(suffix, data, reading, stand_ins))
    except InputError:
        raise
    except Exception as error:  # on a damaged file, parsers raise nearly anything
        cause = re.sub(r"<_io[^>]*>", "it", tidy(str(error)))[:100] or type(error).__name__
        raise InputError(f"damaged, or not a {suffix[1:].upper()} file ({cause})") from error
    note = reading.note()
    if not text.strip():
        raise InputError("empty: it holds no text" + (f" ({note})" if note else ""))
    secrets.check_text(text, path.name)
    file = Attachment(
        name=reading.name,
        text=text,
        note=note,
        pictures=tuple(reading.pictures),
        tables=tuple(reading.tables),
    )
    return with_stand_ins(file) if stand_ins else file


def with_stand_ins(file: Attachment) -> Attachment:
    """For tables that come as text: in a document, through a pipe, or as JSON that is no list of records."""
    suffix = PurePosixPath(file.name.lower()).suffix
    if secrets.CODE.fullmatch(suffix) or not MAY_IDENTIFY.search(file.text):
        return file
    from decision_council.inputs.tables.privacy import StandIns  # numpy is slow to import

    masks = StandIns()
    text = masks.in_text(file.text) if suffix == ".json" else masks.in_document(file.text)
    if text == file.text:
        return file
    notes = [file.note, "stand-ins replace personal identifiers in its tables"]
    return file.with_changes(text=text, note="; ".join(filter(None, notes)))


def _text(suffix: str, data: bytes, reading: Reading, stand_ins: bool) -> str:
    for suffixes, what in UNREAD.items():
        if suffix in suffixes.split():
            raise InputError(what)
    if data.startswith(OLD_OFFICE):
        raise InputError("encrypted, or in an old Office format; save it as DOCX or PPTX with no password")
    if suffix in PICTURES:
        if len(reading.pictures) >= reading.most_pictures:
            raise InputError("a picture; attach it by itself to send it")
        return picture_file(data, reading)
    if suffix not in DOCUMENTS:
        return _decoded(data, reading)
    kind = DOCUMENTS[suffix]
    reader = import_module(f"decision_council.inputs.files.documents.{kind}").read
    if kind == "mail":
        return str(reader(data, reading, partial(_enclosure, reading, stand_ins)))
    return str(reader(_decoded(data, reading, markup=True) if kind == "html" else data, reading))


def _decoded(data: bytes, reading: Reading, markup: bool = False) -> str:
    text, notes = decode_with_notes(data, markup)
    reading.remark(*notes)
    return text


def _enclosure(mail: Reading, stand_ins: bool, name: str, data: bytes) -> str:
    """A file that a mail carries. One that cannot be read is named, and the rest of the mail still goes."""
    name = printable(re.split(r"[/\\]", name)[-1])[-120:]
    reading = Reading(f"{mail.name}/{name}", mail.limit, mail.most_pictures)
    reading.pictures, reading.tables = list(mail.pictures), list(mail.tables)
    try:
        file = _read(reading, data, stand_ins)
    except InputError as error:
        mail.leave_out(f"its attachment {name} ({error})")
        return f"[Attachment, not read: {name}]"
    mail.pictures += [picture for picture in file.pictures if picture not in mail.pictures]
    mail.tables += [table for table in file.tables if table not in mail.tables]
    if file.note:
        mail.remark(f"in {name}, {file.note}")
    return f"[Attachment: {name}]\n{file.text}"
