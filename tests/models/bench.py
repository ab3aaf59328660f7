"""One model for each route, and a way to put a single call to it."""

import json

import pytest

from decision_council.models.seam import ModelError, Request

OPENAI, ANTHROPIC, GOOGLE = "openai:gpt-6-luna", "anthropic:claude-haiku-5-5", "google:gemini-3.5-flash-lite"
ROUTER, OLLAMA, SERVER = "openrouter:anthropic/claude-opus-5.5", "ollama:qwen3:8b", "meta/llama"
WIRES = {OPENAI: "responses", ANTHROPIC: "anthropic", GOOGLE: "google", SERVER: "chat", OLLAMA: "ollama"}
SCHEMA = {
    "type": "object",
    "properties": {
        "why": {"type": "string", "maxLength": 200},
        "choice": {"type": "string", "enum": ["A", "B"]},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "confidence": {"type": "integer", "minimum": 0, "maximum": 100},
    },
    "required": ["why", "choice", "note", "confidence"],
    "additionalProperties": False,
}
TEXT = json.dumps({"why": "Prix élevé", "choice": "A", "note": None, "confidence": 70})


class Bench:
    async def ask(self, model, reply=TEXT, rest="Decide.", requests=1, **options):
        self.reply, before = reply, len(self.server.requests)
        try:
            return await self.hosted(Request(model, "answer", "The brief. ", rest, SCHEMA, **options))
        finally:
            assert len(self.server.requests) - before == requests  # no hidden retry, whatever happened
            self.seen = self.server.requests[-1]

    async def fail(self, model, reply, **options):
        with pytest.raises(ModelError) as caught:
            await self.ask(model, reply, **options)
        assert model in str(caught.value)
        assert " --" not in str(caught.value)  # someone on a web page cannot pass a flag
        return caught.value
