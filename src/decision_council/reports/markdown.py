"""Builds Markdown in which quoted text stays text. Only what a parser would act on is escaped."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import zip_longest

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
_BREAKING_SPACE = re.compile(r"[^\S\u00a0\u202f]+")
_NUMBERED = re.compile(r"^(\d{1,9})([.)])(?= |$)")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?=[A-Za-z/!?]|[^\s<>]*@)")
_AMOUNT = re.compile(r"(?:\*\*)?[−+-]?[A-Z]{0,3}[^\w\s]?\s?[−-]?\d")
_MARKED = re.compile(r"\s*([-*+>]|[0-9]{1,3}[.)]) +(\S.*)")
_BOLD = re.compile(r"\*\*(?=[^\s*])([^*]{1,400}?)(?<=\S)\*\*")


def _escaped(text: str) -> str:
    line = _MARKUP.sub(r"\\\g<0>", _BREAKING_SPACE.sub(" ", visible(text)).strip())
    # An entity, because not every renderer lets a backslash disarm a tag.
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", line))


def inline(text: str) -> str:
    """One line that is safe anywhere outside a table."""
    return _NUMBERED.sub(r"\1\\\2", _escaped(text))


def bold(text: str) -> str:
    return f"**{line}**" if (line := _escaped(text)) else ""


def stretches(text: str | None) -> list[list[tuple[str, str]]]:
    """Each is one paragraph, plain list or quotation. A line comes with its marker, if it has one."""
    found: list[list[tuple[str, str]]] = []
    for line in visible(text or "").splitlines():
        if line.strip() in ("", ">"):
            continue
        marked = _MARKED.fullmatch(line)
        marker, words = (marked[1], marked[2]) if marked else ("", line)
        if marker and found and _kind(found[-1][0][0]) == _kind(marker):
            found[-1].append((marker, words))
        else:
            found.append([(marker, words)])
    return found


def _kind(marker: str) -> str:
    return "number" if marker[:1].isdigit() else marker


def spans(line: str) -> list[str]:
    """Plain and bold words in turn, starting with plain."""
    return _BOLD.split(line)


def emphasised(line: str) -> str:
    """Bold is the only markup let through, and what is inside it is escaped like the rest."""
    shown = ""
    for place, span in enumerate(spans(line.strip())):
        if place % 2:
            shown += bold(span)
        elif span:
            before, after = (" " if end.isspace() else "" for end in (span[0], span[-1]))
            shown += f"{before}{inline(span)}{after}" if span.strip() else " "
    return shown


def prose(text: str | None) -> str:
    """Keeps paragraphs, plain lists, quotations and bold."""
    shown = []
    for stretch in stretches(text):
        lines = [f"{marker} {emphasised(line)}".lstrip() for marker, line in stretch]
        shown.append(("\n>\n" if stretch[0][0] == ">" else "\n").join(lines))
    return "\n\n".join(shown)


def labelled(label: str, text: str | None) -> str:
    return f"**{_escaped(label)}:** {line}" if (line := _escaped(text or "")) else ""


def bullets(items: Iterable[str]) -> str:
    """Of Markdown. `listed` is for plain text."""
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items if item)


def listed(texts: Iterable[str]) -> str:
    return bullets(map(inline, texts))


def fenced(text: str, syntax: str = "text") -> str:
    """Word for word, in a fence that the text cannot close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{syntax}\n{visible(text)}\n{fence}"


def _cell(written: str) -> str:
    return re.sub(r"^\\\||\|", "&#124;", written)


def numeric(rows: Sequence[Sequence[str]]) -> set[int]:
    """The columns that hold only amounts, which read best set to the right."""
    columns = zip_longest(*rows[1:], fillvalue="")
    return {
        n
        for n, cells in enumerate(columns)
        if n and any(cells) and all(map(_AMOUNT.match, filter(None, cells)))
    }


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    right: Container[int] = (),
    write: Callable[[str], str] = inline,
) -> str:
    lines = [[_cell(write(str(cell))) for cell in row] for row in [header, *rows]]
    lines.insert(1, ["---:" if n in right else "---" for n in range(len(header))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if len(lines) > 2 else ""


def grid(rows: Sequence[Sequence[str]], write: Callable[[str], str] = inline) -> str:
    """The header first. Short rows are filled out, because Markdown drops cells beyond the header's."""
    width = max(map(len, rows), default=0)
    full = [[*row, *[""] * (width - len(row))] for row in rows]
    return table(full[0], full[1:], numeric(full), write) if width else ""


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def quote(*parts: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in blocks(*parts).splitlines())


def section(title: str, *parts: str, level: int = 2) -> str:
    """Nothing, when it would be empty."""
    return blocks(f"{'#' * level} {inline(title)}", *parts) if any(parts) else ""
