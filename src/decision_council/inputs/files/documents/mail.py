"""Mail, and web pages saved in its format."""

from collections.abc import Callable, Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import Any

from decision_council.errors import InputError
from decision_council.inputs.files.documents import html
from decision_council.inputs.files.reading import Reading
from decision_council.inputs.files.text import decode

HEADERS = ("From", "To", "Cc", "Date", "Subject")
SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")


def read(data: bytes, reading: Reading, attach: Callable[[str, bytes], str]) -> str:
    """`attach` reads a file that the mail carries, and gives the text that stands for it."""
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
    if not message.keys():
        raise ValueError("it has no headers")
    return _message(message, reading, attach)


def _message(message: EmailMessage, reading: Reading, attach: Callable[[str, bytes], str]) -> str:
    if message.get_content_subtype() in ("encrypted", "pkcs7-mime", "x-pkcs7-mime"):
        raise InputError("encrypted; save the text of the mail instead")
    parts = list(_parts(message))
    held = {f"cid:{str(part['Content-ID']).strip('<> ')}": part for part in parts if part["Content-ID"]}
    held |= {str(part["Content-Location"]): part for part in parts if part["Content-Location"]}
    shown: set[int] = set()

    def fetch(address: str) -> bytes | None:
        if address not in held:
            return None
        shown.add(id(held[address]))
        return _bytes(held[address])

    blocks = ["\n".join(f"{name}: {message[name]}" for name in HEADERS if message[name])]
    bodies = [part for part in parts if _is_body(part)]
    for part in bodies:
        text = _text(part)
        blocks.append(
            html.read(text, reading, fetch) if part.get_content_subtype() == "html" else text.strip()
        )
    for part in parts:
        kind = part.get_content_type()
        if _is_body(part) or id(part) in shown or kind in (*SIGNATURES, "text/css"):
            continue
        if kind == "message/rfc822":
            blocks.append(f"[Attached mail]\n{_message(part.get_content(), reading, attach)}")
        else:
            blocks.append(
                attach(part.get_filename() or f"unnamed.{part.get_content_subtype()}", _bytes(part))
            )
    return "\n\n".join(filter(None, blocks))


def _parts(part: Any) -> Iterator[Any]:
    """Of alternatives, only the one that a mail program shows."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    inner = list(part.iter_parts())
    if not inner:
        raise ValueError("its parts cannot be told apart")
    if part.get_content_subtype() == "alternative":
        inner = [one for one in inner if one.get_content_type() != "text/calendar"][-1:]
    for one in inner:
        yield from _parts(one)


def _is_body(part: Any) -> bool:
    readable = part.get_content_type() in ("text/plain", "text/html")
    return readable and not part.is_attachment() and not part.get_filename()


def _bytes(part: Any) -> bytes:
    return bytes(part.get_payload(decode=True) or b"")


def _text(part: Any) -> str:
    return str(part.get_content()) if part.get_content_charset() else decode(_bytes(part))
