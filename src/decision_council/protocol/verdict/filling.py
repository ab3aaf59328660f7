"""Puts the decision model's figures and tables into the chair's words."""

import re
from typing import Any

from decision_council.protocol.decision_model import Model, Table
from decision_council.protocol.language import Language
from decision_council.protocol.replies import Advice
from decision_council.protocol.verdict.stored import Block

# Doubled braces are someone's mail template.
CITATION = re.compile(r"(?<!\{)\{(\w+)\}(?!\})")
_HEADING = re.compile(r"^#{1,6} +(\S.*)$", re.MULTILINE)
_RULE = re.compile(r"^ *[-*_]{3,} *$", re.MULTILINE)
_TYPED_TABLE = re.compile(r"^( *\|.*\| *\n *\|[-:| ]+\| *(?:\n *\|.*\| *)+)$", re.MULTILINE)
_CELL_EDGE = re.compile(r"(?<!\\)\|")
# Other people's words, and values for code: a brace in these is only a brace.
_VERBATIM = {"choice", "runner_up", "amended_model", "outside_facts", "quoted", "before", "after", "date"}


def amounts(model: Model | None, language: Language) -> dict[str, str]:
    """Each input and figure, as the reader will see it."""
    if not model:
        return {}
    shown = {each.name: language.amount(each.value, each.unit) for each in model.inputs}
    return shown | {
        each.name: language.amount(each.value, each.unit) for each in model.figures if each.value is not None
    }


def _rows(table: Table, language: Language) -> list[list[str]]:
    return [
        [cell.text if cell.value is None else language.amount(cell.value, cell.unit) for cell in row]
        for row in table.rows
    ]


def tables(model: Model | None, language: Language) -> dict[str, list[list[str]]]:
    return {table.name: _rows(table, language) for table in model.tables if table.rows} if model else {}


def plain(block: Block) -> str:
    return (block.text or "\n".join(" | ".join(row) for row in block.rows)).replace("**", "")


def fill(text: str, shown: dict[str, str]) -> str:
    """A unit that the chair typed beside a citation is not printed twice."""
    filled, *rest = CITATION.split(text)
    for name, after in zip(rest[::2], rest[1::2], strict=True):
        if name not in shown:
            filled += f"{{{name}}}{after}"
            continue
        before_digits, *_, after_digits = re.split(r"\d", shown[name])
        filled = filled.removesuffix(before_digits.lstrip("−")) + shown[name]
        unit = re.escape(after_digits.strip())
        filled += re.sub(rf"^\s?{unit}(?![a-z])", "", after) if unit else after
    return filled


def everywhere(value: Any, shown: dict[str, str]) -> Any:
    """Fills each text of a reply."""
    if isinstance(value, dict):
        return {key: item if key in _VERBATIM else everywhere(item, shown) for key, item in value.items()}
    if isinstance(value, list):
        return [everywhere(item, shown) for item in value]
    return fill(value, shown) if isinstance(value, str) else value


def filled(advice: Advice, model: Model | None, language: Language) -> Advice:
    """Its tables are placed by `blocks`."""
    return Advice.model_validate(everywhere(advice.model_dump(), amounts(model, language)))


def _typed(text: str) -> list[Block]:
    """Models write Markdown whatever they are told, so a heading becomes bold and a table becomes rows."""
    found = []
    for place, part in enumerate(_TYPED_TABLE.split(text)):
        if place % 2:
            header, _, *lines = part.strip().splitlines()
            rows = [_CELL_EDGE.split(line.strip()[1:-1]) for line in (header, *lines)]
            found.append(Block(rows=[[cell.strip().replace("\\|", "|") for cell in row] for row in rows]))
        else:
            bolded = _HEADING.sub(lambda line: f"**{line[1].replace('**', '').strip()}**", part)
            found.append(Block(text=_RULE.sub("", bolded).strip()))
    return found


def blocks(text: str, model: Model | None, language: Language) -> list[Block]:
    """The text, cut where it places or types a table."""
    placed, found, start = tables(model, language), [], 0
    for citation in CITATION.finditer(text):
        if citation[1] in placed:
            found += [*_typed(text[start : citation.start()]), Block(rows=placed[citation[1]])]
            start = citation.end()
    found += _typed(text[start:])
    return [block for block in found if block.text or block.rows]


def results(model: Model, language: Language) -> str:
    """For the chair, who writes after reading this."""
    if model.error:
        return f"It did not run, so it has no figures to cite: {model.error}"
    lines = [f"{{{name}}} prints as: {text}" for name, text in amounts(model, language).items()]
    for name, rows in tables(model, language).items():
        lines.append(f"\n{{{name}}} prints as:\n{plain(Block(rows=rows))}\n")
    if model.winner:
        lines.append(f"At these values the best option is: {model.winner}")
    lines += [f"“{chance.option}” is best in {chance.share:.0%} of the draws." for chance in model.chances]
    for driver in model.drivers:
        if driver.flips_at is not None:
            lines.append(
                f"Moved alone, {driver.name} flips it to “{driver.flips_to}” at {driver.flips_at:.3g}."
            )
    return "\n".join(lines)
