"""The routes for a decision over time: finding it, its tripwires and outcome, and deleting it."""

from datetime import date
from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from decision_council.errors import Conflict
from decision_council.frontends.web import bodies
from decision_council.frontends.web.scope import Owner, Run, TheScheduler, TheService
from decision_council.protocol.events import Outcome
from decision_council.service import decisions

routes = APIRouter()


def _served(deletion: decisions.Deletion) -> decisions.Deletion:
    return deletion.with_changes(files=[PurePath(file).name for file in deletion.files])


@routes.get("/decisions")
def list_decisions(
    service: TheService,
    owner: Owner,
    search: Annotated[str, Query(max_length=500)] = "",
    group: Annotated[
        str | None, Query(description="A count of the track record, such as `high-badly`.")
    ] = None,
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> list[decisions.Entry]:
    """The one with the newest run first."""
    return decisions.listed(service.engine, owner, search=search, group=group, limit=limit)


@routes.get("/decisions/{run}")
def get_decision(run: Run, service: TheService) -> decisions.Decision:
    """The decision that any of its runs names."""
    return decisions.decision(service.engine, run)


@routes.post("/runs/{run}/tripwires/{number}")
def settle_tripwire(
    run: Run, number: int, body: bodies.Settlement, service: TheService
) -> decisions.Reminder:
    """`number` counts from 1. The state `open` undoes the others."""
    return decisions.settle_tripwire(service.engine, run, number, body.state, body.note)


@routes.post("/runs/{run}/outcome")
def record_outcome(run: Run, body: bodies.OutcomeReport, service: TheService) -> Outcome:
    """Records or corrects the decision's outcome. A key left out keeps its value, and null clears it."""
    went = body.went or "unknown" if "went" in body.model_fields_set else None
    note = body.note or "" if "note" in body.model_fields_set else None
    return decisions.record_outcome(
        service.engine, run, body.chose, went, note, body.followed, revision=body.revision
    )


@routes.delete("/runs/{run}/outcome", status_code=204)
def remove_outcome(run: Run, service: TheService, revision: int | None = None) -> None:
    decisions.remove_outcome(service.engine, run, revision=revision)


@routes.get("/runs/{run}/deletion")
def preview_deletion(run: Run, service: TheService) -> decisions.Deletion:
    """What deleting it would reach."""
    return _served(decisions.preview_deletion(service.engine, run))


@routes.delete(
    "/runs/{run}",
    status_code=204,
    responses={202: {"model": decisions.Deletion, "description": "Deleted, but not yet erased from disk."}},
)
def delete_run(run: Run, scheduler: TheScheduler, owner: Owner, with_followups: bool = False) -> Response:
    """Removes a run for good. A decision's first run, with its follow-ups, is the whole decision."""
    if run in scheduler.under_way(owner):
        raise Conflict(f"Run {run} is under way. Cancel it first.")
    deletion = decisions.delete(scheduler.engine, run, with_followups=with_followups)
    if deletion.not_erased:
        return JSONResponse(_served(deletion).model_dump(mode="json"), 202)
    return Response(status_code=204)


@routes.get("/due")
def list_due(service: TheService, owner: Owner, upcoming: bool = False) -> list[decisions.Reminder]:
    """Tripwires that need a look."""
    return decisions.due(service.engine, date.today(), owner, upcoming=upcoming)


@routes.get("/due.ics", response_class=Response, responses={200: {"content": {"text/calendar": {}}}})
def download_calendar(request: Request, service: TheService, owner: Owner) -> Response:
    tripwires = decisions.due(service.engine, date.today(), owner, upcoming=True)
    return Response(
        decisions.calendar(tripwires, str(request.base_url)),
        media_type="text/calendar",
        headers={"Content-Disposition": "attachment; filename*=UTF-8''council-tripwires.ics"},
    )


@routes.get("/track-record")
def get_track_record(service: TheService, owner: Owner) -> decisions.TrackRecord:
    return decisions.track_record(service.engine, owner)
