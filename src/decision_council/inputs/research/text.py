"""The words that a reader would see on a fetched page."""

import io
import time
import warnings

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


def _html_text(html: str) -> str:
    warnings.filterwarnings("ignore", message="SOCKS support")  # it concerns a downloader that we do not use
    import trafilatura

    # The whole page, since main-text extraction drops the price tables and footnotes that get quoted.
    # The opening tags let a fragment pass as a document.
    tree = trafilatura.load_html(f"<html><body>{html}")
    if tree is None:
        return ""
    for unseen in tree.xpath("//script | //style | //template"):
        unseen.drop_tree()
    return trafilatura.html2txt(tree, clean=False)


def _pdf_text(body: bytes, deadline: float) -> str:
    import pypdf

    def check_clock(*_: object) -> None:  # a thread cannot be cancelled, so it has to stop itself
        if time.monotonic() > deadline:
            raise TimeoutError

    pages = pypdf.PdfReader(io.BytesIO(body)).pages
    return "\n".join(page.extract_text(visitor_operand_before=check_clock) for page in pages)
