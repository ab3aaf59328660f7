"""What users' programs depend on, and the command reference. Run it to write the reference; --pin for a release."""

import asyncio
import re
import sys
import tempfile
from pathlib import Path
from typing import get_args

from typer.main import get_command

import decision_council
from decision_council.api import Options
from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.engine.journal.summary import Listing
from decision_council.frontends.cli import app
from decision_council.frontends.mcp.server import Server
from decision_council.frontends.mcp.tools import Tools
from decision_council.frontends.steps.steps import Receipt, Step
from decision_council.frontends.web import create_app
from decision_council.inputs.settings import Settings
from decision_council.protocol.events import Event
from decision_council.runner.background import Background
from decision_council.service.costs import Estimate
from decision_council.service.decisions import Reminder, TrackRecord

ROOT = Path(__file__).parent.parent
PINNED, REFERENCE = ROOT / "tests/surface.txt", ROOT / "docs/cli.md"


def commands(command=None, parent=None, name="council"):
    command = command or get_command(app)
    context = command.context_class(
        command, info_name=name, parent=parent, terminal_width=110, **command.context_settings
    )
    yield context
    for child, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, context, child)


def reference():
    pages = [f"## {each.command_path}\n\n```text\n{each.get_help()}\n```\n" for each in commands()]
    return "\n".join(
        ["# Command reference\n\nGenerated from `--help` by `python -m tests.surface`.\n", *pages]
    )


def keys(schema, root, path=""):
    if "$ref" in schema:
        for step in schema["$ref"].split("/")[1:]:
            schema = (root if step in ("$defs", "components") else schema)[step]
    for name, part in schema.get("properties", {}).items():
        yield f"{path}{name}"
        yield from keys(part, root, f"{path}{name}.")
    for part in [*schema.get("anyOf", []), schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(part, dict):
            yield from keys(part, root, path)


def surface():
    lines = [f"python {name}" for name in decision_council.__all__]
    lines += [f"keyword {name}" for name in Options.__annotations__]
    lines += [f"setting {name}" for name in Settings.model_fields]
    for printed in (decision_council.Result, Listing, Step, Receipt, Estimate, Reminder, TrackRecord):
        schema = printed.model_json_schema(mode="serialization")
        lines += [f"{printed.__name__.lower()} {key}" for key in keys(schema, schema)]
    lines += [f"event {kind.model_fields['type'].default}" for kind in get_args(Event)]
    for each in commands():
        flags = [flag for param in each.command.params for flag in param.opts]
        lines += [each.command_path, *(f"{each.command_path} {flag}" for flag in flags)]
    with tempfile.TemporaryDirectory() as folder:
        engine = Engine(SqliteJournal(Path(folder)))
        api = create_app(engine, Background(engine), Settings()).openapi()
        tools = asyncio.run(Server(Tools(engine)).list_tools())
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            route = f"http {method.upper()} {path}"
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            names = [
                *(p["name"] for p in operation.get("parameters", [])),
                *keys(body.get("schema", {}), api),
            ]
            lines += [route, *(f"{route} {name}" for name in names)]
    for tool in tools:
        lines += [
            f"mcp {tool.name}",
            *(f"mcp {tool.name} {name}" for name in tool.input_schema["properties"]),
        ]
    return set(lines)


def documented(lines, root=ROOT):
    """Those whose every name stands in the code of a user's page. Commands and flags all do, in the reference."""
    pages = [root / "README.md", *root.glob("docs/*.md")]
    text = "\n".join(page.read_text("utf-8") for page in pages if page.name != "cli.md")
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.S))))
    return {
        line
        for line in lines
        if line.startswith("council") or set(re.findall(r"\w+", line.partition(" ")[2])) <= shown
    }


def pinned():
    return set(PINNED.read_text().splitlines())


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
    if "--pin" in sys.argv:
        PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | documented(surface()))))
