"""The routes that start, watch and steer runs."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from pydantic import BaseModel
from sse_starlette import EventSourceResponse

from decision_council.engine.journal.summary import Listing
from decision_council.engine.result import Result
from decision_council.errors import Conflict
from decision_council.frontends.web import bodies, stream
from decision_council.frontends.web.room import Room
from decision_council.frontends.web.scope import Key, Owner, Run, TheRoom
from decision_council.inputs import intake
from decision_council.models.names import vendor
from decision_council.protocol.base import Attachment, Status
from decision_council.protocol.events import Resumed
from decision_council.service import costs

routes = APIRouter()
_FILE = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


class Accepted(BaseModel):
    run: str
    status: Status


class Model(BaseModel):
    name: str
    vendor: str


async def accepted(room: Room, run: str) -> Accepted:
    return Accepted(run=run, status=(await asyncio.to_thread(room.result, run)).status)


async def _carry_on(
    room: Room, owner: str, run: str, change: Callable[[Resumed], object], models: Sequence[str] = ()
) -> Accepted:
    async with room.turn(owner):
        await asyncio.to_thread(room.check_room, owner, run)
        await asyncio.to_thread(lambda: change(room.taking_over(run, models)))
        await room.launch(run)
    return await accepted(room, run)


async def _reply(room: Room, owner: str, run: str, reply: Callable[[], object]) -> Accepted:
    if (await asyncio.to_thread(room.engine.record, run)).spec.driver == "agent":
        await asyncio.to_thread(reply)
        return await accepted(room, run)

    def change(how: Resumed) -> None:
        # A repeated reply must not lift a cancellation that came after it.
        before = len(room.engine.record(run).events)
        reply()
        if len(room.engine.record(run).events) > before:
            room.engine.resume(run, how)

    return await _carry_on(room, owner, run, change)


@routes.get("/models")
def list_models(room: TheRoom) -> list[Model]:
    """The models that this server is set up with, and who receives the text sent to each."""
    return [Model(name=name, vendor=vendor(name, room.setup.base_url)) for name in room.setup.every_model]


@routes.post("/attachments", openapi_extra={"requestBody": _FILE})
async def read_file(
    name: Annotated[str, Query(max_length=500)], request: Request, room: TheRoom
) -> Attachment:
    """Turns a file, sent as the body, into an item for `attachments`. Nothing is kept."""
    return await asyncio.to_thread(room.read, name, await request.body())


@routes.post("/estimate")
def estimate(body: bodies.Question, room: TheRoom, owner: Owner) -> costs.Estimate:
    """The calls and likely cost of a run. Nothing is sent to a model."""
    return costs.estimate(room.spec(body, owner))


@routes.post("/runs", status_code=202)
async def start_run(body: bodies.Question, room: TheRoom, owner: Owner, key: Key = None) -> Accepted:
    """Convenes a council."""
    spec = await asyncio.to_thread(room.spec, body, owner)
    return await accepted(room, await room.start(spec, (), key))


@routes.get("/runs")
def list_runs(
    room: TheRoom,
    owner: Owner,
    search: Annotated[str, Query(max_length=500)] = "",
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> Sequence[Listing]:
    """Newest first."""
    return room.engine.history(search=search, limit=limit, owner=owner)


@routes.get("/runs/{run}")
def get_run(run: Run, room: TheRoom) -> Result:
    return room.result(run)


@routes.delete("/runs/{run}", status_code=204)
def delete_run(run: Run, room: TheRoom, owner: Owner) -> None:
    """Removes a run for good."""
    if run in dict(room.under_way(owner)):
        raise Conflict(f"Run {run} is under way. Cancel it first.")
    room.engine.delete(run)


@routes.get(
    "/runs/{run}/events",
    response_class=EventSourceResponse,
    status_code=200,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def watch_run(
    run: Run, room: TheRoom, last: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, le=2**31)] = None
) -> EventSourceResponse:
    """Replays the run's events and follows it, until it ends or waits for you."""
    return EventSourceResponse(stream.follow(room, run, 0 if last is None else last + 1), sep="\n")


@routes.post("/runs/{run}/answer", status_code=202)
async def answer_question(run: Run, body: bodies.Reply, room: TheRoom, owner: Owner) -> Accepted:
    """Answers the clarifying question."""
    answer = body.answer.strip() and intake.checked_text(body.answer, "answer")
    return await _reply(room, owner, run, lambda: room.engine.clarify(run, answer))


@routes.post("/runs/{run}/brief", status_code=202)
async def approve_brief(run: Run, body: bodies.Approval, room: TheRoom, owner: Owner) -> Accepted:
    """Approves the brief, with any corrections."""
    intake.checked_text(body.brief.model_dump_json(), "brief")
    return await _reply(room, owner, run, lambda: room.engine.approve(run, body.brief))


@routes.post("/runs/{run}/cancel", status_code=202)
async def cancel_run(run: Run, room: TheRoom, owner: Owner) -> Accepted:
    """Stops a run, or its stress test. What has returned is kept."""
    cards = await asyncio.to_thread(
        room.engine.journal.summaries, owner=owner, status="running", unlisted=True
    )
    # Last first, so that no rerun waiting its turn starts as the one before it stops.
    for each in [*(card.run for card in cards if (card.parent, card.follow_up) == (run, "stress")), run]:
        await room.dispatch.cancel(each)
    return await accepted(room, run)


@routes.post("/runs/{run}/resume", status_code=202)
async def resume_run(
    run: Run, room: TheRoom, owner: Owner, body: bodies.Resumption | None = None
) -> Accepted:
    """Carries on, paying for no finished call again."""
    return await _carry_on(
        room, owner, run, lambda how: room.engine.resume(run, how), body.models if body else ()
    )


@routes.post("/runs/{run}/replace", status_code=202)
async def replace_call(
    run: Run, body: bodies.Replacement, room: TheRoom, owner: Owner, key: Key = None
) -> Accepted:
    """Redoes one call, and the rounds after it."""
    return await _carry_on(room, owner, run, lambda how: room.replace(run, body, key, how))


@routes.post("/runs/{run}/followups", status_code=202)
async def follow_up(run: Run, body: bodies.FollowUpRequest, room: TheRoom, key: Key = None) -> Accepted:
    """Starts a new run that digs into this verdict, or objects to it."""
    spec, inherited = await asyncio.to_thread(room.child, run, body)
    return await accepted(room, await room.start(spec, inherited, key))
