"""Progress on standard error: a live table on a terminal, a line for each event in a pipe."""

import asyncio
import re
import sys
from collections.abc import Awaitable
from contextlib import nullcontext
from time import monotonic

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from decision_council.engine import Engine
from decision_council.engine.assemble import call_states
from decision_council.engine.result import CallState
from decision_council.frontends.cli.output import notice
from decision_council.protocol.parsing import draft_text
from decision_council.protocol.record import Record
from decision_council.protocol.text import visible


def _gist(record: Record, call: CallState) -> str:
    attempt = record.task(call.id).accepted
    reply = (attempt.reply if attempt else None) or {}
    if call.computing:
        return f"computed: {'; '.join(call.computing)}"
    if "ranking" in reply:
        return " > ".join(reply["ranking"])
    # The chair's first reply may be a draft, which is never shown as a verdict.
    keys = () if "bottom_line" in reply else ("choice", "decision", "consideration", "severity")
    return next((reply[key] for key in keys if key in reply), "")


def _cause(error: str) -> str:
    """A row has room for the provider's own words only. The result gives the whole message."""
    return re.sub(r"^.*? Provider \((HTTP \d+)\)", r"\1", error)


def _tail(text: str, room: int) -> str:
    return text if len(text) <= room else f"…{text[-max(room, 10) :]}"


class Progress:
    def __init__(self, engine: Engine, run: str) -> None:
        self.engine, self.run = engine, run
        self.drafts: dict[str, str] = {}
        self._began: dict[str, float] = {}
        self._spinner = Spinner("dots", style="cyan")
        calls = call_states(engine.record(run))
        self._earlier = {call.id for call in calls if call.state != "open"}
        self._told = {(call.id, call.state, call.error) for call in calls}

    def _table(self, console: Console) -> Table:
        record, now = self.engine.record(self.run), monotonic()
        table = Table.grid(padding=(0, 1), expand=True)
        # A terminal echoes ^C after the last row, and a row that wrapped would spoil the redraw.
        table.width = max(console.width - 3, 1)
        table.add_column(width=1)
        table.add_column(no_wrap=True, min_width=16)
        table.add_column(justify="right", min_width=4)
        table.add_column(ratio=1, no_wrap=True, overflow="ellipsis")
        calls = [call for call in call_states(record) if call.id not in self._earlier]
        for call in calls[-max(console.height - 2, 1) :]:
            seconds = call.seconds or 0
            mark: Text | Spinner = Text("✓", "green") if call.state == "returned" else Text("✗", "red")
            detail = _cause(call.error) if call.error else _gist(record, call)
            if call.state == "open":
                mark, seconds = self._spinner, now - self._began.setdefault(call.id, now)
                written = " ".join(draft_text(self.drafts.get(call.id, "")).split())
                detail = f"retrying: {detail}" if call.error else _tail(written, console.width - 36)
            line = Text(re.sub(r"\s+", " ", visible(detail)), "red" if call.state == "failed" else "dim")
            table.add_row(mark, Text(visible(call.label)), Text(f"{seconds:.0f}s", "dim"), line)
        return table

    def _tell(self) -> None:
        for call in call_states(self.engine.record(self.run)):
            if (news := (call.id, call.state, call.error)) not in self._told:
                self._told.add(news)
                if call.state == "returned":
                    computed = f"; computed: {'; '.join(call.computing)}" if call.computing else ""
                    notice(f"{call.label}: done in {call.seconds or 0:.1f} s{computed}")
                elif call.error:
                    what = "failed" if call.state == "failed" else "an attempt failed"
                    notice(f"{call.label}: {what}. {call.error}")

    async def show(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        console = Console(stderr=True)
        table = Live(console=console, auto_refresh=False, redirect_stdout=False)
        with table if sys.stderr.isatty() else nullcontext() as live:
            try:
                while not task.done():
                    await asyncio.wait([task], timeout=0.15)
                    if live:
                        live.update(self._table(console), refresh=True)
                    else:
                        self._tell()
            finally:
                task.cancel()
                await asyncio.wait([task])
        await task
