"""The pages. They only read: whatever changes a run goes through the API."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from decision_council.frontends.web import bodies
from decision_council.frontends.web.access import COOKIE, sendable
from decision_council.frontends.web.scope import Owner, Run, TheScheduler, TheService, served_result
from decision_council.frontends.web.views import page
from decision_council.inputs.files.readers import MAX_BYTES
from decision_council.models import choice
from decision_council.protocol import panel
from decision_council.reports.html import stylesheet
from decision_council.service import decisions, stress

routes = APIRouter(include_in_schema=False)
PAGE_OF_RUNS = 50
_SIGNED_IN_SECONDS = 30 * 24 * 3600


@routes.get("/")
def ask(request: Request, service: TheService, owner: Owner) -> Response:
    return page(
        request,
        "ask",
        setup=service.offered,
        models=choice.describe(service.offered),
        depth=service.settings().depth or "",
        max_bytes=MAX_BYTES,
        recent=service.engine.history(limit=3, owner=owner),
        due=sum(each.state == "due" for each in decisions.due(service.engine, date.today(), owner)),
    )


@routes.get("/runs/{run}")
def show(request: Request, run: Run, service: TheService, scheduler: TheScheduler, owner: Owner) -> Response:
    if request.path_params["run"] != run:  # `last` would come to mean another run while the page is open
        return RedirectResponse(f"/runs/{run}")
    # Counted before the result is read, so that no event can fall between the page and its stream.
    record, testing = service.engine.record(run), scheduler.testing(run, owner)
    return page(
        request,
        "run",
        result=served_result(service, run),
        seen=len(record.events),
        lenses=panel.lenses(record),
        setup=record.spec.setup,
        models=service.offered.every_model,
        testing=testing,
        can_test=not stress.complete(record),
    )


@routes.get("/history")
def history(
    request: Request,
    service: TheService,
    owner: Owner,
    search: Annotated[str, Query(max_length=500)] = "",
    limit: Annotated[int, Query(ge=1)] = PAGE_OF_RUNS,
) -> Response:
    cards = service.engine.history(search=search, limit=limit + 1, owner=owner)
    more = limit + PAGE_OF_RUNS if len(cards) > limit else None
    return page(request, "history", cards=cards[:limit], search=search, more=more)


@routes.get("/track-record")
def track_record(request: Request, service: TheService, owner: Owner) -> Response:
    reminders = decisions.due(service.engine, date.today(), owner, upcoming=True)
    return page(
        request, "track_record", reminders=reminders, record=decisions.track_record(service.engine, owner)
    )


@routes.post("/sign-in", status_code=204)
def sign_in(body: bodies.SignIn, request: Request, response: Response) -> None:
    token = body.token.strip()
    if not sendable(token) or request.app.state.access.owner(token) is None:
        raise HTTPException(401, "That token is not valid here.")
    # Behind a proxy only the browser's own word says that the connection is encrypted.
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    response.set_cookie(COOKIE, token, _SIGNED_IN_SECONDS, httponly=True, samesite="strict", secure=secure)


@routes.post("/sign-out", status_code=204)
def sign_out(response: Response) -> None:
    response.delete_cookie(COOKIE)


@routes.get("/static/report.css")
def report_style() -> Response:
    return Response(stylesheet(), media_type="text/css")
