import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown

from decision_council.protocol.text import visible
from decision_council.reports import markdown as md

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"\\`*_~[]()!<>&#-+=:|.;@/ \n\r\t\x1b\u2028a1é",
    "  ",
    "\n\n",
    "```",
    "<b>",
    "&amp;",
    "](x)",
    "]: x",
    "1. ",
    "---",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
seeded = settings(derandomize=True, max_examples=250, deadline=None, database=None)


def read(markdown):
    """The kinds of element, and the text of each line."""
    tokens = PARSER.parse(markdown)
    parts = [part for token in tokens for part in (token, *(token.children or ()))]
    texts = ["".join(part.content for part in token.children) for token in tokens if token.type == "inline"]
    return {part.type.removesuffix("_open").removesuffix("_close") for part in parts} - {
        "inline",
        "text",
    }, texts


@seeded
@given(TEXTS)
def test_any_text_reads_back_unchanged_wherever_it_stands(text):
    if not (plain := " ".join(visible(text).split())):
        return
    assert read(md.inline(text)) == ({"paragraph"}, [plain])
    assert read(md.section(text, "x")) == ({"heading", "paragraph"}, [plain, "x"])
    assert read(f"**{md.inline(text)}**") == ({"paragraph", "strong"}, [plain])
    assert read(md.labelled(text, text)) == ({"paragraph", "strong"}, [f"{plain}: {plain}"])
    assert read(md.listed([text, text])) == ({"bullet_list", "list_item", "paragraph"}, [plain, plain])
    assert read(md.table(["a", "b"], [[text, "z"]]))[1] == ["a", "b", plain, "z"]


@seeded
@given(TEXTS)
def test_prose_makes_only_paragraphs_and_lists_and_a_fence_stays_shut(text):
    assert read(md.prose(text))[0] <= {"paragraph", "bullet_list", "ordered_list", "list_item"}
    assert [(token.type, token.content) for token in PARSER.parse(md.fenced(text))] == [
        ("fence", visible(text) + "\n")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "$49 (a 69% rise) * 2, snake_case, <5%",
        "R&D takes ~3 weeks [sic], -5% or >9; C# is #1",
        r"C:\Users a|b 1.5x",
    ],
)
def test_ordinary_prose_is_left_alone(text):
    assert md.inline(text) == text


def test_a_terminal_shows_the_text_as_written():
    text = "<b>a*b*</b> ![x](javascript:y) &lt; `c` [red]_d_"
    console = Console(file=io.StringIO(), width=100)
    console.print(Markdown(md.inline(text), hyperlinks=False))
    assert console.file.getvalue().strip() == text


def test_prose_keeps_a_list():
    assert md.prose("Do this:\n- one\n- two\nDone.") == "Do this:\n\n- one\n- two\n\nDone."
