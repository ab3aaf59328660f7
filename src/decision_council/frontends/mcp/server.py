"""The MCP server: the tools, with a limit on how long any call may take and errors that name their cause."""

import asyncio
import inspect
import json
from contextlib import aclosing
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from decision_council.engine import Engine
from decision_council.errors import CouncilError
from decision_council.frontends.mcp.decision_tools import READING, WRITING, DecisionTools
from decision_council.frontends.mcp.tools import Tools

# Several clients cancel a call after a minute.
LONGEST_CALL = 44.0
_READING = ("get_result", "whatif", "read", "list_runs")
_WRITING = ("convene", "resume", "follow_up", "replace", "stress", "export", "start", "next", "submit")
INSTRUCTIONS = (
    "A council is for a costly decision with a real trade-off. `convene` runs one on the user's configured "
    "models. `start`, `next` and `submit` run one on your own sub-agents. Show the verdict unedited, with its "
    "status and the audit's findings."
)


class Server(MCPServer[None]):
    def __init__(self, tools: Tools) -> None:
        super().__init__(
            "decision-council",
            instructions=INSTRUCTIONS,
            version=version("decision-council"),
            log_level="WARNING",
        )
        self._overdue: dict[str, asyncio.Task[Any]] = {}
        self._parameters: dict[str, set[str]] = {}
        past = DecisionTools(tools.engine)
        for name in (*_READING, *_WRITING, *READING, *WRITING):
            tool = getattr(tools if name in (*_READING, *_WRITING) else past, name)
            hints = ToolAnnotations(
                read_only_hint=name in (*_READING, *READING), destructive_hint=name == "delete"
            )
            self.add_tool(tool, description=" ".join(tool.__doc__.split()), annotations=hints)
            self._parameters[name] = set(inspect.signature(tool).parameters) - {"ctx", "roots"}

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> Any:
        # Ignoring a `base_url` would send the text somewhere other than where the client meant.
        if name in self._parameters and (unknown := sorted(arguments.keys() - self._parameters[name])):
            raise ToolError(
                f"`{name}` has no argument {unknown[0][:80]!r}. It takes {', '.join(sorted(self._parameters[name]))}. "
                "Endpoints and keys come only from the user's own settings."
            )
        key = json.dumps([name, arguments], sort_keys=True)
        task = self._overdue.pop(key, None) or asyncio.create_task(
            super().call_tool(name, arguments, context)
        )
        # Waiting cancels nothing, so a client that gives up never leaves a run half launched.
        await asyncio.wait([task], timeout=LONGEST_CALL)
        if not task.done():
            self._overdue[key] = task
            raise ToolError(
                "Still reading attachments or cited pages. Call again with the same arguments: "
                "the work goes on, and will not be done twice."
            )
        try:
            return task.result()
        except ToolError as error:
            if isinstance(error.__cause__, CouncilError):
                raise ToolError(str(error.__cause__)) from None
            raise


async def serve(engine: Engine) -> None:
    async with aclosing(Tools(engine)) as tools:
        await Server(tools).run_stdio_async()
