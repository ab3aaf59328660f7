"""A run as server-sent events. They are read from the journal, so any server can show any run."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Any

from decision_council.engine.assemble import status
from decision_council.errors import CouncilError
from decision_council.protocol import events as ev
from decision_council.protocol.base import Status
from decision_council.protocol.parsing import draft_text
from decision_council.protocol.planner import plan
from decision_council.protocol.record import Record
from decision_council.protocol.text import visible
from decision_council.service.scheduler import Scheduler

POLL_SECONDS = 0.2
# A run that was just told to go on has no driver for a moment, which is not yet an ending.
PATIENCE_SECONDS = 2.0
# An allow-list: packets, settings and saved paths stay in the journal.
_SHOWN: dict[str, Any] = {
    "issued": {"round": True, "calls": {"__all__": {"id", "role", "seat"}}},
    "attempt": {"call", "outcome", "model", "seconds", "error"},
    "gave_up": {"call", "reason"},
    "replaced": {"call", "by", "reason"},
    "stopped": {"reason"},
}


def _message(name: str, data: dict[str, Any], **fields: str) -> dict[str, str]:
    return {"event": name, "data": json.dumps(data), **fields}


def _public(seq: int, event: ev.Event) -> dict[str, str]:
    shown = event.model_dump(mode="json", include=_SHOWN.get(event.type, set()))
    return _message(event.type, shown, id=str(seq))


def _look(scheduler: Scheduler, run: str) -> tuple[Record, Status, bool]:
    """The record, its status, and whether it is running with nobody to drive it."""
    record = scheduler.engine.record(run)
    state = status(record, plan(record)[0])
    driven = state != "running" or record.spec.driver == "workers" or scheduler.engine.journal.held(run)
    return record, state, not driven


async def _drafts(scheduler: Scheduler, record: Record) -> dict[str, str]:
    """Advisors' words only: what a chair writes is no verdict until it has been audited."""
    writing = {task.call.id for task in record.tasks() if task.open and task.call.seat}
    raw = await scheduler.dispatch.drafts(record.run) if writing else {}
    return {call: visible(draft_text(text)) for call, text in raw.items() if call in writing}


async def follow(scheduler: Scheduler, run: str, seq: int) -> AsyncIterator[dict[str, str]]:
    """From event number `seq` until the run ends or waits for its owner."""
    sent: dict[str, str] = {}
    driven_at = time.monotonic()
    try:
        while True:
            record, state, abandoned = await asyncio.to_thread(_look, scheduler, run)
            for number, event in enumerate(record.events[seq:], seq):
                yield _public(number, event)
            seq = max(seq, len(record.events))
            if not abandoned:
                driven_at = time.monotonic()
            elif time.monotonic() - driven_at > PATIENCE_SECONDS:
                state = "incomplete"
            if state != "running" and (state, record.spec.driver) != ("waiting", "agent"):
                yield _message("end", {"status": state})
                return
            for call, text in (await _drafts(scheduler, record)).items():
                if text != sent.get(call, ""):
                    sent[call] = text
                    yield _message("draft", {"call": call, "text": text})
            await asyncio.sleep(POLL_SECONDS)
    except CouncilError as error:  # too late for a status code
        yield _message("interrupted", {"detail": str(error)})
