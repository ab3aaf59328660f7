"""Builds Markdown in which quoted text stays text. Only what a parser would act on is escaped."""

import re
from collections.abc import Iterable, Sequence

from decision_council.protocol.text import visible

_MARKUP = re.compile(
    r"""
      \\(?=[!-/:-@\[-`{-~]|$)          # a backslash that would escape
    | `
    | (?<!\ )\* | \*(?!\ )             # between spaces it is a multiplication sign
    | (?<![^\W_])_ | _(?![^\W_])       # inside a word it is snake_case
    | (?<=[^\ (])~ | ~(?=~)            # before a word it means "about"
    | (?<=\])[(:] | (?<=!)\[           # links, their definitions, and images
    | (?<=\ )\#(?=\#*$)                # would close a heading
    | ^(?:\#(?=\#*(?:\ |$)) | > | [-+](?=\ |$) | [-=:|](?=[-=:|\ ]*$))   # would open a block
    """,
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^(\d{1,9})([.)])(?= |$)")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?=[A-Za-z/!?]|[^\s<>]*@)")
_LIST_ITEM = re.compile(r"\s*([-*+]|[0-9]{1,3}[.)]) +(\S.*)")


def inline(text: str) -> str:
    """One line that is safe anywhere outside a table."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(visible(text).split()))
    # An entity, because not every renderer lets a backslash disarm a tag.
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", _NUMBERED.sub(r"\1\\\2", line)))


def prose(text: str | None) -> str:
    """Keeps paragraphs and plain lists."""
    out, in_list = "", False
    for line in filter(str.strip, visible(text or "").splitlines()):
        item = _LIST_ITEM.fullmatch(line)
        out += "\n" if item and in_list else "\n\n"
        out += f"{item[1]} {inline(item[2])}" if item else inline(line)
        in_list = bool(item)
    return out.lstrip()


def labelled(label: str, text: str | None) -> str:
    return f"**{inline(label)}:** {line}" if (line := inline(text or "")) else ""


def bullets(items: Iterable[str]) -> str:
    """Of Markdown. `listed` is for plain text."""
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items if item)


def listed(texts: Iterable[str]) -> str:
    return bullets(map(inline, texts))


def fenced(text: str) -> str:
    """Word for word, in a fence that the text cannot close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{visible(text)}\n{fence}"


def _cell(text: str) -> str:
    return re.sub(r"^\\\||\|", "&#124;", inline(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [[_cell(str(cell)) for cell in row] for row in [header, *rows]]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if len(lines) > 2 else ""


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def quote(*parts: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in blocks(*parts).splitlines())


def section(title: str, *parts: str, level: int = 2) -> str:
    """Nothing, when it would be empty."""
    return blocks(f"{'#' * level} {inline(title)}", *parts) if any(parts) else ""
