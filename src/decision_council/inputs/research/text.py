"""The words that a reader would see on a fetched page."""

import io
import time

from decision_council.inputs.research.fetch import Page


def page_text(page: Page, deadline: float) -> str:
    """Empty for a kind of file that holds no text. `deadline` is on the monotonic clock."""
    if page.body.startswith(b"%PDF-"):  # often served as application/octet-stream
        return _pdf_text(page.body, deadline)
    kind = page.content_type.partition(";")[0].lower()
    if "html" in kind or not kind:
        return _html_text(_decode(page))
    return _decode(page) if any(word in kind for word in ("text/", "json", "/xml", "+xml")) else ""


def _decode(page: Page) -> str:
    import chardet
    import httpx2

    return httpx2.Response(
        page.status,
        headers={"content-type": page.content_type},
        content=page.body,
        default_encoding=lambda body: chardet.detect(body, prefer_superset=True)["encoding"] or "utf-8",
    ).text


def _html_text(source: str) -> str:
    """The whole page, folded parts too, since price tables and footnotes are what gets quoted."""
    from lxml import etree, html

    from decision_council.inputs.files.documents.html import BLOCKS, LINES

    apart = BLOCKS | LINES | {"br", "h1", "h2", "h3", "h4", "h5", "h6"}
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The opening tags let a fragment pass as a document.
    root = html.document_fromstring(f"<html><body>{source}".encode(), parser)
    etree.strip_elements(root, "script", "style", "template", with_tail=False)
    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element.tag in apart:
            pieces.append(" ")
        pieces.append(element.text if event == "start" else element.tail)
    return " ".join("".join(filter(None, pieces)).split())


def _pdf_text(body: bytes, deadline: float) -> str:
    import pypdf

    def check_clock(*_: object) -> None:  # a thread cannot be cancelled, so it has to stop itself
        if time.monotonic() > deadline:
            raise TimeoutError

    pages = pypdf.PdfReader(io.BytesIO(body)).pages
    return "\n".join(page.extract_text(visitor_operand_before=check_clock) for page in pages)
