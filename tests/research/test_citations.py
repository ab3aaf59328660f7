import asyncio
import datetime
import gzip
import io
import ssl
import threading
from ipaddress import ip_address

import pypdf
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from decision_council.inputs.research import check_citations, citations, fetch, text

QUOTE = "The café plan costs $49 a month"


def check(*urls, allow_private=True):
    return asyncio.run(check_citations([(url, QUOTE) for url in urls], allow_private))


def states(*urls, **options):
    return [citation.state for citation in check(*urls, **options)]


def pdf(words):
    def entries(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    writer, stream, file = pypdf.PdfWriter(), StreamObject(), io.BytesIO()
    page = writer.add_blank_page(400, 200)
    font = entries(BaseFont=NameObject("/Helvetica"), Encoding=NameObject("/WinAnsiEncoding"))
    page[NameObject("/Resources")] = entries(Font=entries(F=font))
    stream.set_data(f"BT /F 12 Tf ({words}) Tj ET".encode("cp1252"))
    page.replace_contents(stream)
    writer.write(file)
    return file.getvalue()


PAGES = {
    "markup": (
        "<!doctype html><html><footer>The <b>caf&eacute;</b> plan<td>costs $49<br>a month",
        "text/html",
    ),
    "fragment": (QUOTE, "text/html"),
    "cells": ("<td>The café plan costs $4<b>9</b><td>a month</td>ly<h2>\x0b&#1;</h2>", "text/html"),
    "xhtml": (
        f'<?xml version="1.0" encoding="utf-8"?><html><body>{QUOTE}</body></html>',
        "application/xhtml+xml",
    ),
    "declared": (QUOTE.encode("cp1252"), "text/html; charset=windows-1252"),
    "meta": (f'<html><meta charset="windows-1252"><p>{QUOTE}'.encode("cp1252"), "text/html"),
    "plain": (QUOTE.encode("utf-16"), "text/plain"),
    "pdf": (pdf(QUOTE), "application/octet-stream"),
}


@pytest.mark.parametrize("name", PAGES)
def test_quote_is_found(site, name):
    body, kind = PAGES[name]
    assert states(site.serve("/", body, kind=kind)) == ["quoted"]


def test_only_readable_text_counts(site):
    script = site.serve("/a", f"<html><body>Hello<script>{QUOTE}</script><!-- {QUOTE} -->")
    image = site.serve("/b", QUOTE, kind="image/png")
    assert states(script, image, site.serve("/empty")) == ["not_quoted"] * 3


def test_order_is_kept_and_a_page_fetched_once(site):
    url = site.serve("/", QUOTE)
    cited = [(url, None), ("A survey", QUOTE), (url + "#top", QUOTE), (url, "plan"), (url, "it is all free")]
    found = asyncio.run(check_citations(cited, True))
    assert [(citation.url, citation.quote) for citation in found] == cited
    assert [each.state for each in found] == ["not_quoted", "missing", "quoted", "not_quoted", "not_quoted"]
    assert len(site.requests) == 1


def test_only_404_and_410_are_missing(site):
    urls = [site.serve(f"/{status}", QUOTE, status) for status in (404, 410, 403, 429, 500, 302)]
    assert states(*urls) == ["missing"] * 2 + ["unreachable"] * 4


def test_faults_are_unreachable(site):
    site.routes["/hang-up"] = lambda request: None
    cut = site.serve("/cut", QUOTE, headers={"Content-Length": "999"})
    urls = [cut, site.url + "/hang-up", site.serve("/pdf", "%PDF-1.7"), "http://nowhere.test/"]
    assert states(*urls) == ["unreachable"] * 4


def test_pages_are_fetched_together_up_to_the_limit(site):
    together = threading.Barrier(citations.MAX_PAGES, timeout=10)
    site.routes["/"] = lambda request: (together.wait(), request.reply(QUOTE))
    urls = [f"{site.url}/?{number}" for number in range(citations.MAX_PAGES + 1)]
    assert states(*urls) == ["quoted"] * citations.MAX_PAGES + ["unreachable"]
    assert len(site.requests) == citations.MAX_PAGES


def test_a_slow_drip_costs_only_its_own_citation(site, monkeypatch):
    monkeypatch.setattr(citations, "SECONDS", 1)
    site.routes["/slow"] = lambda request: request.drip()
    assert [each.detail for each in check(site.url + "/slow", site.url)] == [
        "not read within 1 s",
        "HTTP 404",
    ]


def test_reading_a_pdf_stops_at_the_deadline():
    with pytest.raises(TimeoutError):
        text.page_text(fetch.Page(200, body=pdf(QUOTE)), deadline=0)


def test_size_is_counted_after_decompression(site):
    zipped = {"Content-Encoding": "gzip"}
    small, large = check(
        site.serve("/small", gzip.compress(QUOTE.encode()), headers=zipped),
        site.serve("/large", gzip.compress(b" " * (fetch.MAX_BYTES + 1)), headers=zipped),
    )
    assert (small.state, large.state) == ("quoted", "unreachable")
    assert "larger than" in large.detail


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "2130706433", "0177.0.0.1", "[::ffff:127.0.0.1]", "pages.test"]
)
def test_private_addresses_are_never_contacted(site, host):
    [citation] = check(f"http://{host}:{site.server_port}/", allow_private=False)
    assert (citation.state, site.requests) == ("unreachable", [])
    assert "allow_private_fetch" in citation.detail


def test_every_redirect_is_checked(site, monkeypatch):
    monkeypatch.setattr(fetch, "is_public", lambda address: not site.requests)  # true of the first hop only
    [citation] = check(site.redirect("/", site.serve("/inner", QUOTE)), allow_private=False)
    assert "private address" in citation.detail
    assert [request.path for request in site.requests] == ["/"]


def test_one_private_address_among_a_names_addresses_refuses_it(site, monkeypatch):
    answers = iter([True, False])
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: [(2, 1, 6, "", ("127.0.0.1", 0))] * 2)
    monkeypatch.setattr(fetch, "is_public", lambda address: next(answers))
    assert states(f"http://pages.test:{site.server_port}/", allow_private=False) == ["unreachable"]
    assert site.requests == []


def test_credentials_other_schemes_and_loops_are_refused(site, workspace):
    secret = site.serve("/secret", QUOTE).replace("//", "//me:word@")
    file = (workspace / "page.txt").as_uri()
    found = check(secret, site.redirect("/a", secret), site.redirect("/b", file), site.redirect("/c", "/c"))
    assert [(each.state, each.detail[:7]) for each in found] == [("unreachable", "refused")] * 4
    assert sorted(each.path for each in site.requests) == ["/a", "/b"] + ["/c"] * (fetch.MAX_REDIRECTS + 1)


def test_no_cookie_netrc_or_proxy_is_used(site, workspace, monkeypatch):
    (workspace / "netrc").write_text("default login me password word")
    monkeypatch.setenv("NETRC", str(workspace / "netrc"))
    monkeypatch.setenv("http_proxy", site.url)
    site.serve("/end", QUOTE)
    assert states(site.redirect("/", "end")) == ["quoted"]
    assert [request.path for request in site.requests] == ["/", "/end"]
    assert set(site.requests[1].headers) == {"Host", *fetch.HEADERS}


def test_the_checked_address_is_the_one_connected_to(site, lookups, monkeypatch):
    monkeypatch.setattr(fetch, "is_public", lambda address: address == ip_address("127.0.0.1"))
    site.serve("/", QUOTE)
    assert states(f"http://pages.test:{site.server_port}/", allow_private=False) == ["quoted"]
    assert lookups == ["pages.test"]
    assert site.requests[0].headers["Host"] == f"pages.test:{site.server_port}"


def test_the_certificate_must_fit_the_name(site, workspace, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=pages.test"), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("pages.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, workspace / "site.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(private + certificate.public_bytes(pem))
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)
    site.get_request = lambda: (tls.wrap_socket(site.socket.accept()[0], server_side=True), ("", 0))
    site.serve("/", QUOTE, headers={"Content-Length": str(len(QUOTE.encode()))})
    urls = [f"https://{host}:{site.server_port}/" for host in ("pages.test", "other.test")]
    assert states(*urls) == ["quoted", "unreachable"]
