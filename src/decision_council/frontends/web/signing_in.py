"""Signing in and out. These routes need no token."""

from contextlib import suppress

from fastapi import APIRouter, BackgroundTasks, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from decision_council.engine.journal import uploads
from decision_council.errors import StorageError
from decision_council.frontends.web import bodies
from decision_council.frontends.web.access import COOKIE, sendable
from decision_council.frontends.web.guard import address_of
from decision_council.frontends.web.scope import TheService

routes = APIRouter(include_in_schema=False)
_SIGNED_IN_SECONDS = 30 * 24 * 3600


def _remember(token: str, request: Request, response: Response) -> None:
    # Behind a proxy only the browser's own word says that the connection is encrypted.
    secure = request.headers.get("origin", request.url.scheme).startswith("https")
    # Lax, so that a link in mail or a calendar opens. No GET changes a run, and the guard checks Origin.
    response.set_cookie(COOKIE, token, _SIGNED_IN_SECONDS, httponly=True, samesite="lax", secure=secure)


@routes.get("/sign-in")
async def follow_link(request: Request, code: str = "") -> Response:
    """A spent code leads home too: whoever is not signed in is asked there."""
    token = request.app.state.access.redeem(code)
    response = RedirectResponse("/" if token or COOKIE in request.cookies else "/?link=spent", 303)
    if token:
        _remember(token, request, response)
    return response


@routes.post("/sign-in", status_code=204)
async def sign_in(body: bodies.SignIn, request: Request, response: Response) -> None:
    token = body.token.strip()
    if not sendable(token) or await request.app.state.access.owner(token, address_of(request)) is None:
        raise HTTPException(401, "That token is not valid here.")
    _remember(token, request, response)


@routes.post("/sign-out", status_code=204)
async def sign_out(
    response: Response, service: TheService, later: BackgroundTasks, body: bodies.Handles | None = None
) -> None:
    def discard(handles: list[str]) -> None:
        with suppress(StorageError):  # they expire anyway
            uploads.discard(service.engine.journal, handles)

    response.delete_cookie(COOKIE)
    if body and body.handles:
        later.add_task(discard, body.handles)
