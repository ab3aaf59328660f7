"""The routes that use a verdict: test it, download it, and record what came of it."""

from datetime import date
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from decision_council import reports
from decision_council.errors import Conflict, InputError
from decision_council.frontends.web import bodies
from decision_council.frontends.web.api import Accepted, accepted
from decision_council.frontends.web.scope import Owner, Run, TheScheduler, TheService, served_result
from decision_council.protocol import computing
from decision_council.protocol.events import Outcome
from decision_council.service import costs, decisions, stress
from decision_council.workbench import run_model

routes = APIRouter()


class Sides(BaseModel):
    chosen: float
    rival: float
    holds: bool


def _download(text: str | bytes, name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name)}"
    return Response(text, media_type=media_type, headers={"Content-Disposition": disposition})


@routes.get("/runs/{run}/stress")
def price_stress_test(run: Run, service: TheService) -> costs.Estimate:
    """What a stress test would take. Nothing is sent to a model."""
    record = service.engine.record(run)
    return costs.combined(record.spec, []) if stress.complete(record) else service.stress(run).estimate


@routes.post("/runs/{run}/stress", status_code=202)
async def start_stress_test(
    run: Run, scheduler: TheScheduler, owner: Owner, body: bodies.Spending | None = None
) -> Accepted:
    """Tests the verdict, once: a repeat pays only for reruns that failed. The finding is the result's `stress`."""
    await scheduler.stress(run, owner, body.chosen() if body else None)
    return await accepted(scheduler.service, run)


@routes.post("/runs/{run}/compare")
def compare(run: Run, body: bodies.WhatIf, service: TheService) -> Sides:
    """Works the deciding comparison again with other values for its assumptions. No model is called."""
    result = served_result(service, run)
    if not (result.model and result.verdict and (sides := result.verdict.comparison)):
        raise Conflict(f"Run {run} has no verdict that rests on a comparison.")
    names = [each.name for each in result.model.inputs]
    if not set(body.values) <= set(names):
        raise InputError(f"`values` may name only: {', '.join(names)}.")
    fixed = [
        each.model_copy(update={"value": body.values.get(each.name, each.value), "low": None, "high": None})
        for each in result.model.inputs
    ]
    tables = computing.tables(service.engine.record(run))
    model = run_model(
        result.model.model_copy(update={"inputs": fixed}), tables, service.engine.journal.blob, 0
    )
    if model.error:
        raise InputError(f"The comparison cannot be worked out with these values. {model.error}")
    values = {each.name: each.value or 0 for each in model.figures}
    return Sides(
        chosen=values[sides.chosen], rival=values[sides.rival], holds=model.winner == result.verdict.choice
    )


@routes.get("/runs/{run}/files/{kind}", response_class=Response, responses={200: {"content": {"text/*": {}}}})
def download(run: Run, kind: reports.Kind, service: TheService) -> Response:
    record, result = service.engine.record(run), served_result(service, run)
    media_type = reports.KINDS[kind].media_type
    return _download(reports.render(kind, record, result), reports.filename(kind, result), media_type)


@routes.post("/runs/{run}/outcome")
def record_outcome(run: Run, body: bodies.OutcomeReport, service: TheService) -> Outcome:
    """What you chose and how it went. It takes the place of any earlier outcome."""
    return decisions.record_outcome(service.engine, run, body.chose, body.went, body.note, body.followed)


@routes.get("/due")
def list_due(
    service: TheService, owner: Owner, upcoming: Annotated[bool, Query()] = False
) -> list[decisions.Reminder]:
    """Tripwires that need a look."""
    return decisions.due(service.engine, date.today(), owner, upcoming=upcoming)


@routes.get("/due.ics", response_class=Response, responses={200: {"content": {"text/calendar": {}}}})
def download_calendar(service: TheService, owner: Owner) -> Response:
    text = decisions.calendar(decisions.due(service.engine, date.today(), owner, upcoming=True))
    return _download(text, "council-tripwires.ics", "text/calendar")


@routes.get("/track-record")
def get_track_record(service: TheService, owner: Owner) -> decisions.TrackRecord:
    return decisions.track_record(service.engine, owner)
