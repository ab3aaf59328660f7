"""Renders packets, with everything that users and models wrote fenced off as material."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from decision_council.protocol.roles import ROLES
from decision_council.protocol.schemas import Schema

if TYPE_CHECKING:
    from jinja2 import Environment


@dataclass(frozen=True)
class Material:
    name: str
    text: str
    holds: str = "replies"
    """One of `roles.CONTENTS`."""

    def __str__(self) -> str:
        # The fence is named after a digest that the text does not hold, so the text cannot close it.
        digest = sha256(self.text.encode()).hexdigest()
        tag = next(digest[:size] for size in range(6, 65) if digest[:size] not in self.text)
        name = f" name={json.dumps(self.name, ensure_ascii=False)}" if self.name else ""
        return f"<material-{tag}{name}>\n{self.text}\n</material-{tag}>"


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("decision_council.protocol", "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def _materials(value: object) -> Iterator[Material]:
    if isinstance(value, Material):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _materials(item)


def render(role: str, *, small: bool = False, **inputs: Any) -> str:
    """Fails rather than return a packet that drops or repeats any material it was given."""
    if untold := {material.holds for material in _materials(inputs)} - set(ROLES[role].receives):
        raise RuntimeError(f"Users are not told that the {role} packet holds {', '.join(untold)}.")
    names = [f"small/{role}.md", f"{role}.md"] if small else [f"{role}.md"]
    packet = _templates().select_template(names).render(small=small, **inputs).strip()
    given = [str(material) for material in _materials(inputs)]
    for block in set(given):
        if packet.count(block) != sum(other.count(block) for other in given):
            raise RuntimeError(f"The {role} packet does not hold {block[:60]!r} whole and once.")
    return packet


def schema_note(schema: Schema) -> str:
    return (
        "\n\nReply with one JSON object and nothing else. It must fit this JSON Schema:\n"
        f"{json.dumps(schema, ensure_ascii=False, separators=(',', ':'))}"
    )


def repair_note(text: str, problem: str) -> str:
    shown = f"\n{Material('Your last reply', text)}" if len(text) < 20_000 else ""
    return f"\n\nYour last reply could not be used. {problem} Send the whole JSON object again, corrected.{shown}"


def redo_note(reason: str) -> str:
    why = Material("Reason", reason)
    asked = "The user asked for this call to be made afresh. Take their reason into account"
    return f"\n\n{asked}, even in words that you were told to keep.\n{why}"
