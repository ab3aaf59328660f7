"""From an error to its status code and message."""

import logging
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from decision_council.errors import Conflict, InputError, NotFound, StorageError, TooLarge
from decision_council.frontends.web.guard import PROBES
from decision_council.frontends.web.views import page, without_flags
from decision_council.service.scheduler import Busy

log = logging.getLogger("decision_council")
# The first kind that fits decides.
STATUSES = {NotFound: 404, Conflict: 409, TooLarge: 413, Busy: 429, InputError: 422, StorageError: 503}
HANDLED = (*STATUSES, HTTPException, RequestValidationError)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "5"}}


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        # Names and causes only: the values may be private, or megabytes long.
        problems = [
            f"{'.'.join(map(str, each['loc']))[:99]}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()[:5]
        ]
        unlabelled = isinstance(error.body, bytes)
        return (
            422,
            "Send JSON, as Content-Type: application/json." if unlabelled else f"{'; '.join(problems)}.",
        )
    return next(code for kind, code in STATUSES.items() if isinstance(error, kind)), str(error)


def _for_a_stranger(outage: str) -> str:
    """Names the service alone: the cause may hold an address, an account or a path."""
    log.warning("%s", outage)
    service = next((name for name in ("Postgres", "Temporal") if name in outage), "The journal")
    return f"{service} cannot be used right now."


def refuse(request: Request, error: Exception) -> Response:
    code, detail = _explain(error)
    if isinstance(error, StorageError) and getattr(request.state, "owner", None) is None:
        detail = _for_a_stranger(detail)
    detail = without_flags(detail)
    headers = {**_HEADERS.get(code, {}), **(getattr(error, "headers", None) or {})}
    # A foreign host gets no page, since it could not load the page's styles.
    if request.method == "GET" and code != 403 and not request.scope["path"].startswith(("/api/", *PROBES)):
        name = "sign_in" if code == 401 else "problem"
        shown = page(request, name, code, heading=HTTPStatus(code).phrase, detail=detail)
        shown.headers.update(headers)
        return shown
    return JSONResponse({"detail": detail}, code, headers)
