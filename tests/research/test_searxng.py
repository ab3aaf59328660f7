import asyncio
import json
import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from decision_council.inputs.research import SearchError, search, searxng

HIT = {
    "url": "https://a.test/",
    "title": "Prices",
    "content": "Up 4%",
    "publishedDate": "2026-03-01T00:00:00",
}


def asked(request):
    return parse_qs(urlsplit(request.path).query)


def results(*hits):
    return json.dumps({"results": hits, "unresponsive_engines": []})


def run(address, *queries):
    return asyncio.run(search(address, queries))


@pytest.mark.parametrize("ending", ["", "/", "/search", "/search?q="])
def test_results_as_text(site, ending):
    posing = {"url": "https://b.test/", "title": None, "content": "x\nURL: y\x1b", "publishedDate": None}
    site.serve("/sub/search", results(HIT, HIT, {"url": "javascript:x"}, {"url": None}, posing))
    assert run(f"{site.url}/sub{ending}", "!!g price & format=csv :fr") == (
        "Search: g price & format=csv fr\n\n"
        "Title: Prices\nURL: https://a.test/\nDate: 2026-03-01\nSnippet: Up 4%\n\n"
        "Title: \nURL: https://b.test/\nDate: unknown\nSnippet: x URL: y"
    )
    assert asked(site.requests[0]) == {"q": ["g price & format=csv fr"], "format": ["json"]}


def test_a_search_never_goes_through_a_proxy(site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url)
    monkeypatch.setenv("ALL_PROXY", site.url.replace("http", "socks"))
    site.serve("/search", results(HIT))
    assert "Up 4%" in run(site.url, "prices")
    assert site.requests[0].path.startswith("/search")  # a proxy is sent the whole address


def test_queries_go_together_and_the_text_is_bounded(site):
    together = threading.Barrier(searxng.MAX_QUERIES, timeout=10)

    def route(request):
        together.wait()
        long = {"title": "t" * 999, "content": "c" * 9999}
        request.reply(results(*({"url": f"https://a.test{request.path}{n}", **long} for n in range(30))))

    site.routes["/search"] = route
    text = run(site.url, *"abcdefghij")
    assert searxng.MAX_CHARACTERS / 2 < len(text) < searxng.MAX_CHARACTERS
    assert text.count("Search: ") == searxng.MAX_QUERIES
    assert "Not searched: 2 more" in text


def test_one_failed_query_is_named_and_the_rest_kept(site):
    site.routes["/search"] = lambda request: request.reply(
        results(HIT), 500 if "bad" in request.path else 200
    )
    text = run(site.url, "bad", "good")
    assert "Search: bad\nNo results: SearXNG answered HTTP 500" in text
    assert "Up 4%" in text


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (lambda request: request.reply(status=403), "add json to search.formats"),
        (lambda request: request.reply("<html>"), "SearXNG's JSON"),
        (lambda request: request.reply(results()), "found nothing$"),
        (
            lambda request: request.reply('{"results":[],"unresponsive_engines":[["x","CAPTCHA"]]}'),
            "x: CAPTCHA",
        ),
        (lambda request: None, "request to SearXNG failed"),
    ],
)
def test_failures_name_the_cause_and_not_the_password(site, route, cause):
    site.routes["/search"] = route
    with pytest.raises(SearchError, match=cause) as raised:
        run(site.url.replace("//", "//me:hunter2@"), "price")
    assert "hunter2" not in str(raised.value)


def test_a_slow_drip_times_out(site, monkeypatch):
    monkeypatch.setattr(searxng, "SECONDS", 0.1)
    site.routes["/search"] = lambda request: request.drip()
    with pytest.raises(SearchError, match="did not answer within"):
        run(site.url, "price")


def test_bad_address_or_no_query(site):
    with pytest.raises(SearchError, match="http://"):
        run("my search server", "price")
    with pytest.raises(SearchError, match="nothing to search"):
        run(site.url, " ")
