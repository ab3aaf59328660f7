"""The pages. They only read: whatever changes a run goes through the API."""

from datetime import date
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from decision_council.engine import Engine
from decision_council.engine.result import Result
from decision_council.errors import Damaged
from decision_council.frontends.web import bodies, views
from decision_council.frontends.web.scope import Owner, Run, TheScheduler, TheService, served_result
from decision_council.models import choice
from decision_council.protocol import panel
from decision_council.reports import words, working
from decision_council.reports.html import stylesheet
from decision_council.service import decisions, stress
from decision_council.service.core import Service
from decision_council.service.whatif import what_if

routes = APIRouter(include_in_schema=False)
PAGE_OF_DECISIONS, PAGE_OF_TRIPWIRES = 50, 20


class Rerun(NamedTuple):
    """One run of a stress test."""

    result: Result
    held: bool | None
    choice: str | None


class Tried(BaseModel):
    """A what-if, worded for the sliders."""

    summary: str
    flips: bool
    lines: list[str]


def _page(request: Request, service: Service, name: str, status: int = 200, **values: Any) -> Response:
    tripwires = decisions.due(service.engine, date.today(), request.state.owner)
    due = sum(each.state == "due" for each in tripwires)
    return views.page(request, name, status, due=due, offered=service.offered, **values)


@routes.get("/")
def ask(request: Request, service: TheService, owner: Owner) -> Response:
    return _page(
        request,
        service,
        "ask",
        models=choice.describe(service.offered),
        depth=service.settings().depth or "",
        recent=decisions.listed(service.engine, owner, limit=3),
    )


def _reruns(engine: Engine, result: Result, testing: bool) -> list[Rerun]:
    def rerun(run: str, held: bool | None = None, chose: str | None = None) -> Rerun:
        return Rerun(views.for_the_page(engine.result(run)), held, chose)

    if testing:
        return [rerun(run) for run in stress.under_way(engine, result.run)]
    trials = (*result.stress.trials, result.stress.plain) if result.stress else ()
    # The record of a test outlasts a rerun that was deleted by itself.
    kept = {card.run for card in engine.journal.summaries(parent=result.run, unlisted=True)}
    return [rerun(each.run, each.held, each.choice) for each in trials if each and each.run in kept]


def _decision(engine: Engine, run: str) -> decisions.Decision | None:
    """None for a stress test's rerun, and for a run whose decision's current verdict cannot be read."""
    try:
        return decisions.decision(engine, run) if engine.card(run).listed else None
    except Damaged:
        return None


def _deletions(engine: Engine, run: str) -> list[dict[str, Any]]:
    """Of the whole decision and, if this is a later run of it, of that run alone."""
    found = []
    for each in dict.fromkeys([engine.card(run).decision, run]):
        reach = decisions.preview_deletion(engine, each)
        found.append({"reach": reach, "followups": [engine.card(later) for later in reach.followups]})
    return found


@routes.get("/runs/{run}")
def show(request: Request, run: Run, service: TheService, scheduler: TheScheduler, owner: Owner) -> Response:
    if request.path_params["run"] != run:  # `last` would come to mean another run while the page is open
        return RedirectResponse(f"/runs/{run}")
    engine = service.engine
    try:
        # Counted before the result is read, so that no event can fall between the page and its stream.
        record, testing = engine.record(run), scheduler.testing(run, owner)
    except Damaged:
        return _page(request, service, "damaged", 409, run=run, deletions=_deletions(engine, run))
    result = served_result(service, run)
    return _page(
        request,
        service,
        "run",
        result=views.for_the_page(result),
        superseded_by=result.superseded_by,
        decision=_decision(engine, run),
        deletions=[] if result.status == "running" else _deletions(engine, run),
        spec=record.spec,
        seen=len(record.events),
        round_seconds=views.round_seconds(record),
        lenses=panel.lenses(record),
        testing=testing,
        reruns=_reruns(engine, result, testing),
        can_test=not stress.complete(record),
    )


@routes.get("/decisions/{run}")
def current_verdict(run: Run, service: TheService) -> Response:
    return RedirectResponse(f"/runs/{service.engine.card(run).superseded_by or run}")


@routes.post("/runs/{run}/tried")
def tried(run: Run, body: bodies.WhatIf, service: TheService) -> Tried:
    result, found = service.engine.result(run), what_if(service.engine, run, body.values)
    options = {each.figure: each.option for each in found.outcomes}
    chances = {each.option: working.tries(result, each) for each in found.chances}
    lines = []
    for figure in found.figures:
        if figure.value is None or (options and figure.name not in options):
            continue
        name = options.get(figure.name) or figure.label or words.spaced(figure.name)
        line = f"{name}: {words.language(result).amount(figure.value, figure.unit)}"
        lines.append(f"{line}, ahead {chances[name]}" if name in chances else line)
    return Tried(summary=found.summary, flips=found.flips, lines=lines)


@routes.get("/history")
def history(
    request: Request,
    service: TheService,
    owner: Owner,
    search: Annotated[str, Query(max_length=500)] = "",
    group: str = "",
    limit: Annotated[int, Query(ge=1)] = PAGE_OF_DECISIONS,
) -> Response:
    found = decisions.listed(service.engine, owner, search=search, group=group or None, limit=limit + 1)
    more = limit + PAGE_OF_DECISIONS if len(found) > limit else None
    return _page(request, service, "history", entries=found[:limit], search=search, group=group, more=more)


@routes.get("/tripwires")
def tripwires(
    request: Request, service: TheService, owner: Owner, page: Annotated[int, Query(ge=1)] = 1
) -> Response:
    every = decisions.due(service.engine, date.today(), owner, upcoming=True)
    every.sort(key=lambda each: ("due", "undated", "upcoming").index(each.state))
    start = (page - 1) * PAGE_OF_TRIPWIRES
    return _page(
        request,
        service,
        "tripwires",
        reminders=every[start : start + PAGE_OF_TRIPWIRES],
        number=page,
        more=len(every) > start + PAGE_OF_TRIPWIRES,
    )


@routes.get("/track-record")
def track_record(request: Request, service: TheService, owner: Owner) -> Response:
    return _page(request, service, "track_record", record=decisions.track_record(service.engine, owner))


@routes.get("/static/report.css")
def report_style() -> Response:
    return Response(stylesheet(), media_type="text/css")
