"""The manual's examples run, its commands exist, and its links lead somewhere."""

import re
import shlex
import tomllib
from itertools import pairwise

import pytest

from decision_council.inputs import settings
from tests.cli.harness import council, serve
from tests.surface import ROOT, commands

__all__ = ["serve"]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "benchmarks/README.md",
    ROOT / "examples/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
# These serve until stopped, need a step-mode run or a team's services, or make hundreds of calls.
ONLY_PARSED = {"serve", "mcp", "worker", "token", "import", "submit", "next", "collect", "eval", "skill"}
# These need a person, a real file, or a run with tripwires, a model or follow-ups.
ONLY_PARSED |= {"init", "read", "tripwire", "whatif", "delete"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def command_lines(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    found = [match[1] for line in lines if (match := re.search(r"(?:^|uv run |=\S+ )council (.*)", line))]
    assert not [line for line in found if re.search(r'"[^"]*\$\d', line)], (
        "A shell would swallow that figure."
    )
    return [shlex.split(line, comments=True) for line in found]


@pytest.fixture(scope="module")
def known():
    return {tuple(context.command_path.split()[1:]): context for context in commands()}


@each_page
def test_commands_parse(page, known):
    for words in command_lines(page):
        size = 2 if tuple(words[:2]) in known else 1
        found = known[tuple(words[:size])]
        assert not found.command.make_context("council", words[size:], parent=found.parent).args


@each_page
def test_examples_run(page, serve, workspace):
    lines = [words for words in command_lines(page) if words[0] not in ONLY_PARSED]
    code = blocks(page, "python")
    if not lines and not code:
        return
    server = serve()
    assert council("ask", "Raise the price?", "--quiet").code == 0
    for words in lines:
        named = {value for flag, value in pairwise(words) if flag in ("--context", "--seat")}
        if any(name.endswith((".pdf", "/")) for name in named):
            continue
        for name in named:
            (workspace / name).write_text("Follow the cash.")
        # No example may reach the address that it names.
        ran = council(*(server.url if word.startswith("http") else word for word in words))
        assert ran.code == 0, (words, ran.err)
    for block in code:
        exec(block, {})


@each_page
def test_settings_examples_load(page):
    for block in blocks(page, "toml"):
        assert settings.checked(tomllib.loads(block), page.name)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_readme_quotes_the_example_word_for_word():
    (verdict,) = ROOT.glob("examples/trees/council-verdict-*.md")
    quoted = re.findall(r"^> (.+)", (ROOT / "README.md").read_text("utf-8"), re.M)
    assert quoted
    assert all(line in verdict.read_text("utf-8") for line in quoted)
