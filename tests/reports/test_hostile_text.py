"""Every string in a result is swapped for an attack, so that a new field cannot be forgotten."""

import re
from html.parser import HTMLParser

import pytest
from pydantic import BaseModel

from decision_council import reports
from tests.reports.councils import council, pricing
from tests.reports.results import finished
from tests.reports.test_markdown import PARSER, read

ATTACK = (
    '"><script>alert(1)</script> ![i](https://example.test/i.png) [l](javascript:alert(1)) \x1b[2J \u202e'
    "\n\n# Forged\n```\n| a | b |\n|---|---|\n</style></title><img src=x onerror=y>"
)
# Written by code, or looked up by code.
OURS = {"run", "parent", "letter", "call", "id", "order", "ranking", "left_out", "letters", "language"}


def poisoned(value):
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        free = [name for name in fields if name not in OURS and "Literal" not in str(fields[name].annotation)]
        return value.model_copy(update={name: poisoned(getattr(value, name)) for name in free})
    if isinstance(value, list | tuple):
        return [poisoned(each) for each in value]
    return value + ATTACK if isinstance(value, str) else value


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def assert_inert(kind, text, ours=()):
    """`ours` is the Markdown that code itself writes in this report."""
    assert "alert(1)" in text and not re.search("[\x1b\u202e]", text)
    if kind == "html":
        found = Elements(text).found
        assert not {tag for tag, _ in found} & {"script", "img", "a", "link", "iframe"}
        assert not {name for _, attrs in found for name in attrs} & {"src", "href", "style", "onerror"}
        return
    active = {"html_inline", "html_block", "image", "link", "code_block", "table", "fence"}
    assert not read(text)[0] & (active - set(ours))
    tokens = PARSER.parse(text)
    assert "Forged" not in [tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open"]


@pytest.mark.parametrize("failing", [(), ("Outsider",), ("revise",)])
def test_no_report_lets_text_act(failing):
    attacked = pricing(failing=failing, review={"all_missed": ATTACK})
    run = council(attacked, f"Raise Pro from $29 to $49? {ATTACK}".replace("\x1b", ""), depth="deep")
    result = poisoned(run.result)
    assert_inert("transcript", reports.transcript(run.record, result), ours=["table", "fence"])
    for kind in ("verdict", "html", "adr"):
        if not reports.unavailable(kind, result):
            assert_inert(kind, reports.render(kind, run.record, result, private=True))


@pytest.mark.parametrize("kind", ["verdict", "html", "adr"])
def test_tables_scripts_and_drawings_do_not_let_text_act(kind):
    result = poisoned(finished(chair_stand_in="", language="de"))
    assert_inert(kind, reports.render(kind, None, result, private=True), ours=["table", "fence"])
