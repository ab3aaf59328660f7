"""The routes that start, watch and steer runs."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Annotated

from fastapi import APIRouter, Header, Query
from pydantic import BaseModel
from sse_starlette import EventSourceResponse

from decision_council.engine.journal.summary import Listing
from decision_council.engine.result import Result
from decision_council.frontends.web import bodies, stream, uploads_api
from decision_council.frontends.web.scope import Key, Owner, Run, TheScheduler, TheService, served_result
from decision_council.models.names import vendor
from decision_council.protocol.base import Status
from decision_council.service import costs, requests
from decision_council.service.core import Proposal, Service
from decision_council.service.scheduler import Scheduler

routes = APIRouter()


class Accepted(BaseModel):
    run: str
    status: Status


class Model(BaseModel):
    name: str
    vendor: str


async def accepted(service: Service, run: str) -> Accepted:
    return Accepted(run=run, status=(await asyncio.to_thread(service.engine.result, run)).status)


async def _start(
    scheduler: Scheduler,
    owner: str,
    propose: Callable[[Service], Proposal],
    documents: Sequence[bodies.Document] = (),
) -> Accepted:
    service = scheduler.service
    run = await scheduler.start(lambda: propose(service), owner)
    await asyncio.to_thread(uploads_api.hand_over, service, owner, documents, run)
    return await accepted(service, run)


def _ask(
    service: Service, body: bodies.Question, owner: str, key: str | None = None, *, whole: bool
) -> Proposal:
    question = requests.Question(
        text=body.question,
        options=body.options,
        uploads=uploads_api.attachments(service, owner, body.attachments, whole=whole),
        choices={
            "depth": body.depth,
            "frame": body.frame,
            "memory": body.memory,
            "workbench": body.workbench,
            "models": body.models,
            "max_cost": body.max_cost,
        },
        can_ask=body.can_ask,
        approve_brief=body.approve_brief,
        owner=owner,
        key=key,
    )
    return service.ask(question)


def _follow_up(
    service: Service,
    run: str,
    body: bodies.FollowUpRequest,
    owner: str,
    key: str | None = None,
    *,
    whole: bool,
) -> Proposal:
    request = requests.FollowUp(
        kind=body.kind,
        text=body.text,
        values=body.values,
        uploads=uploads_api.attachments(service, owner, body.attachments, whole=whole),
        models=body.chosen(),
        key=key,
    )
    return service.follow_up(run, request)


@routes.get("/models")
def list_models(service: TheService) -> list[Model]:
    """The models that this server is set up with, and who receives the text sent to each."""
    return [
        Model(name=name, vendor=vendor(name, service.offered.base_url))
        for name in service.offered.every_model
    ]


@routes.post("/estimate")
def estimate(body: bodies.Question, service: TheService, owner: Owner) -> costs.Estimate:
    """The calls and likely cost of a run. Nothing is sent to a model."""
    return _ask(service, body, owner, whole=False).estimate


@routes.post("/runs", status_code=202)
async def start_run(
    body: bodies.Question, scheduler: TheScheduler, owner: Owner, key: Key = None
) -> Accepted:
    """Convenes a council."""
    return await _start(
        scheduler, owner, lambda service: _ask(service, body, owner, key, whole=True), body.attachments
    )


@routes.get("/runs")
def list_runs(
    service: TheService,
    owner: Owner,
    search: Annotated[str, Query(max_length=500)] = "",
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> Sequence[Listing]:
    """Newest first."""
    return service.engine.history(search=search, limit=limit, owner=owner)


@routes.get("/runs/{run}")
def get_run(run: Run, service: TheService) -> Result:
    return served_result(service, run)


@routes.get(
    "/runs/{run}/events",
    response_class=EventSourceResponse,
    status_code=200,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def watch_run(
    run: Run,
    scheduler: TheScheduler,
    last: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, le=2**31)] = None,
) -> EventSourceResponse:
    """Replays the run's events and follows it, until it ends or waits for you."""
    return EventSourceResponse(stream.follow(scheduler, run, 0 if last is None else last + 1), sep="\n")


@routes.post("/runs/{run}/answer", status_code=202)
async def answer_question(run: Run, body: bodies.Reply, scheduler: TheScheduler, owner: Owner) -> Accepted:
    """Answers the clarifying question."""
    return await _start(scheduler, owner, lambda service: service.answer(run, body.answer))


@routes.post("/runs/{run}/brief", status_code=202)
async def approve_brief(run: Run, body: bodies.Approval, scheduler: TheScheduler, owner: Owner) -> Accepted:
    """Approves the brief, with any corrections."""
    return await _start(scheduler, owner, lambda service: service.approve(run, body.brief))


@routes.post("/runs/{run}/cancel", status_code=202)
async def cancel_run(run: Run, scheduler: TheScheduler, owner: Owner) -> Accepted:
    """Stops a run, or its stress test. What has returned is kept."""
    await scheduler.cancel(run, owner)
    return await accepted(scheduler.service, run)


@routes.post("/runs/{run}/resume", status_code=202)
async def resume_run(
    run: Run, scheduler: TheScheduler, owner: Owner, body: bodies.Spending | None = None
) -> Accepted:
    """Carries on, paying for no finished call again."""
    return await _start(
        scheduler, owner, lambda service: service.resume(run, body.chosen() if body else None)
    )


@routes.post("/runs/{run}/resume/estimate")
def estimate_resume(run: Run, service: TheService, body: bodies.Spending | None = None) -> costs.Estimate:
    return service.resume(run, body.chosen() if body else None).estimate


@routes.post("/runs/{run}/replace", status_code=202)
async def replace_call(
    run: Run, body: bodies.Replacement, scheduler: TheScheduler, owner: Owner, key: Key = None
) -> Accepted:
    """Redoes one call, and the rounds after it."""
    return await _start(
        scheduler, owner, lambda service: service.replace(run, body.call, body.reason, body.chosen(), key)
    )


@routes.post("/runs/{run}/replace/estimate")
def estimate_replace(run: Run, body: bodies.Replacement, service: TheService) -> costs.Estimate:
    return service.replace(run, body.call, body.reason, body.chosen()).estimate


@routes.post("/runs/{run}/followups", status_code=202)
async def follow_up(
    run: Run, body: bodies.FollowUpRequest, scheduler: TheScheduler, owner: Owner, key: Key = None
) -> Accepted:
    """Starts a new run that digs into this verdict, objects to it, or brings new evidence."""
    return await _start(
        scheduler,
        owner,
        lambda service: _follow_up(service, run, body, owner, key, whole=True),
        body.attachments,
    )


@routes.post("/runs/{run}/followups/estimate")
def estimate_follow_up(
    run: Run, body: bodies.FollowUpRequest, service: TheService, owner: Owner
) -> costs.Estimate:
    return _follow_up(service, run, body, owner, whole=False).estimate
