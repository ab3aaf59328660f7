"""From a model's text to a reply. Forgives wrapping and spelling; never guesses at meaning."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from decision_council.errors import InputError
from decision_council.protocol.events import Call
from decision_council.protocol.roles import ROLES
from decision_council.protocol.schemas import Schema

MAX_REPLY_BYTES = 1_000_000
_MAX_OBJECTS = 100  # each try may read the whole text
_DECODER = json.JSONDecoder(strict=False)
_OBJECT_START = re.compile(r'\{\s*"')
# How open models open and close the thinking that they write into a reply.
THINKING_TAGS = {
    **{f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final",
}
_THINK_TAG = re.compile(
    f"({'|'.join(map(re.escape, THINKING_TAGS.values()))})|{'|'.join(map(re.escape, THINKING_TAGS))}"
)
# A key of an object, even of a broken one. A key whose value describes a type is an echo of the schema.
_KEY = re.compile(
    r"""(?:\{\s*+["']?|[,\n][ \t]*+["'])(\w++)["']?\s*+:"""
    r"""(?!\s*+\{\s*+["'](?:type|anyOf|enum|items|maximum|maxLength|title|description)["'])"""
)
_CALLED_FINAL = re.compile(
    r"\b(?:final|corrected|revised)(?: (?:answer|reply|verdict|ballot|ranking|version))?"
    r"[\s:*`]{0,20}+(?:json[\s:`]{0,20}+){0,2}\{",
    re.IGNORECASE,
)


class Refused(InputError):
    """The reply does not fit. The message says what to correct."""


def _objects(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    position = 0
    for _ in range(_MAX_OBJECTS):
        if not (start := _OBJECT_START.search(text, position)):
            return
        try:
            found, position = _DECODER.raw_decode(text, start.start())
            yield start.start(), position, found
        except (ValueError, RecursionError):
            position = start.end()


def without_thinking(text: str) -> str:
    """Drops hidden reasoning, which may hold a draft that contradicts the reply."""
    if not _THINK_TAG.search(text):
        return text
    quoted = [(start, end) for start, end, _ in _objects(text)]
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _THINK_TAG.finditer(text):
        if any(start < tag.start() < end for start, end in quoted):
            continue
        if not thinking:
            # A lone closing tag means the server's template opened it: all before it was thinking.
            kept = [] if tag[1] else [*kept, text[position : tag.start()]]
        position, thinking = tag.end(), not tag[1]
    return "".join([*kept, "" if thinking else text[position:]]).strip()


def _spelling(text: str) -> str:
    return re.sub(r"^(response|the)\b|[\s_*`'\"“”‘’-]|[.:]$", "", text.strip().casefold())


def _conform(value: Any, schema: Schema, path: str) -> Any:
    if "anyOf" in schema:
        absent = value is None or (isinstance(value, str) and not value.strip())
        return None if absent else _conform(value, schema["anyOf"][0], path)
    if "enum" in schema and value not in schema["enum"]:
        matches = [allowed for allowed in schema["enum"] if _spelling(allowed) == _spelling(str(value))]
        if len(matches) != 1:
            allowed = json.dumps(schema["enum"], ensure_ascii=False)
            raise Refused(f"`{path}` must be one of {allowed}, not {str(value)[:80]!r}.")
        return matches[0]
    if isinstance(value, dict) and "properties" in schema:
        return {
            key: _conform(value[key], part, f"{path}.{key}".lstrip("."))
            for key, part in schema["properties"].items()
            if value.get(key) is not None
        }
    if isinstance(value, list) and "items" in schema:
        return [_conform(item, schema["items"], path) for item in value]
    # JSON can spell half of a surrogate pair, which no file or database will take.
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _fit(call: Call, found: dict[str, Any]) -> dict[str, Any]:
    role = ROLES[call.role]
    try:
        reply = role.reply.model_validate(_conform(found, call.reply_schema, "")).model_dump(mode="json")
    except ValidationError as error:
        problems = [f"`{'.'.join(map(str, each['loc']))}`: {each['msg']}" for each in error.errors()[:6]]
        raise Refused("; ".join(problems) + ".") from None
    for name in role.required:
        if not reply[name].strip():
            raise Refused(f"`{name}` is blank.")
    if call.letters and sorted(reply["ranking"]) != sorted(call.letters):
        raise Refused(
            f"`ranking` must hold each of {', '.join(sorted(call.letters))} exactly once, "
            f"but it holds {', '.join(reply['ranking'][:30]) or 'nothing'}."
        )
    return reply


def _tries_again(call: Call, rest: str) -> bool:
    """Whether the text after a reply holds another go at it, be it whole, malformed or cut short."""
    keys = set(_KEY.findall(rest)) - {"confidence"}  # which any footnote may carry
    ours = keys & call.reply_schema["properties"].keys()
    fields = ROLES[call.role].reply.model_fields
    essential = any(fields[key].is_required() for key in ours)
    return essential or 2 * len(ours) > len(keys) or bool(_CALLED_FINAL.search(rest))


def parse(call: Call, text: str) -> dict[str, Any]:
    if (size := len(text.encode(errors="replace"))) > MAX_REPLY_BYTES:
        raise Refused(f"The reply is {size:,} bytes; the limit is {MAX_REPLY_BYTES:,}.")
    fitting: list[dict[str, Any]] = []
    problem = Refused("The reply holds no complete JSON object with the fields asked for.")
    rest = ""
    for _, end, found in _objects(text):
        # An object that shares no field is an echo of the schema, or a scrap of a broken reply.
        if found.keys().isdisjoint(call.reply_schema["properties"]):
            continue
        try:
            if (reply := _fit(call, found)) not in fitting:
                fitting.append(reply)
            rest, problem = text[end:], Refused("It is not complete JSON with the fields asked for.")
        except Refused as refusal:
            problem = refusal
    if len(fitting) > 1:
        raise Refused("The reply holds several different JSON objects. Give exactly one.")
    if not fitting:
        raise problem
    if _tries_again(call, rest):
        raise Refused(
            f"The reply holds a draft, then an object that does not fit. {problem} Give exactly one."
        )
    return fitting[0]


def draft_text(raw: str) -> str:
    """The prose in a reply that is still arriving, for someone to watch."""
    text = without_thinking(raw)
    try:
        arrived = from_json(text[text.index("{") :], allow_partial="trailing-strings")
    except ValueError:
        return ""
    parts = [part for value in arrived.values() for part in (value if isinstance(value, list) else [value])]
    return "\n\n".join(part for part in parts if isinstance(part, str))
