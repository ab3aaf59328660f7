"""The JSON schema that goes with a call: flat, strict, and with this run's options, seats and letters."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from decision_council.protocol.roles import ROLES

Schema = dict[str, Any]

# A small model gets these optional fields only, and bounds on everything, or it loops until cut off.
SMALL_EXTRAS = {"facts", "assessment", "blind_spot", "weakest_assumption", "response"}
SMALL_LENGTHS = {"argument": 900, "assessment": 600, "recommendation": 800, "question": 900, "options": 80}
SMALL_LENGTH = 300
# Left alone, it repeats the option where reasons should stand.
SMALL_LEAST = {"decision": 24, "argument": 240, "recommendation": 160}
SMALL_ITEMS = {"options": 4}


@cache
def _source(role: str) -> Schema:
    return ROLES[role].reply.model_json_schema()


def schema_for(
    role: str, among: Mapping[str, Sequence[str]], *, omit: Collection[str] = (), small: bool = False
) -> Schema:
    source = _source(role)

    def build(node: Schema, name: str) -> Schema:
        if "$ref" in node:
            return build(source["$defs"][node["$ref"].rpartition("/")[2]], name)
        if "anyOf" in node:
            return {"anyOf": [build(branch, name) for branch in node["anyOf"]]}
        if "among" in node:
            return {"type": "string", "enum": list(among[node["among"]])}
        if node["type"] == "object":
            properties = {
                key: build(value, key)
                for key, value in node["properties"].items()
                if key not in omit and (not small or key in SMALL_EXTRAS or key in node["required"])
            }
            return {
                "type": "object",
                "properties": properties,
                "required": list(properties),
                "additionalProperties": False,
            }
        built: Schema = {key: node[key] for key in ("type", "enum", "minimum", "maximum") if key in node}
        if node["type"] == "array":
            built["items"] = build(node["items"], name)
            if name == "ranking":
                built["minItems"] = built["maxItems"] = len(among["letters"])
            elif small:
                built |= {"minItems": 2 if name == "options" else 0, "maxItems": SMALL_ITEMS.get(name, 6)}
        elif small and node["type"] == "string" and "enum" not in node:
            built |= {
                "minLength": SMALL_LEAST.get(name, 2),
                "maxLength": SMALL_LENGTHS.get(name, SMALL_LENGTH),
            }
        return built

    return build(source, "")
