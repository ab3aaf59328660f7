"""Puts the routes, the guard and the server's life cycle together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from decision_council.engine import Engine
from decision_council.engine.journal import uploads
from decision_council.errors import CouncilError, InputError, StorageError
from decision_council.frontends.web import api, decisions_api, pages, signing_in, uploads_api, verdict_api
from decision_council.frontends.web.access import Access, Identify, exposed, sendable
from decision_council.frontends.web.guard import Guard
from decision_council.frontends.web.refusals import HANDLED, refuse
from decision_council.frontends.web.scope import TheScheduler
from decision_council.inputs.intake import MAX_TEXT_BYTES
from decision_council.inputs.settings import Settings
from decision_council.protocol.spec import Driver
from decision_council.runner.background import Dispatch
from decision_council.service.core import Service
from decision_council.service.scheduler import Scheduler

log = logging.getLogger("decision_council")
probes = APIRouter()
RECOVERY_SECONDS = 5.0
EXPIRY_SECONDS = 600
_LONGEST_ESCAPE = len(r"\u0000")


class Problem(BaseModel):
    detail: str


@probes.get("/healthz")
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@probes.get("/readyz")
async def readiness(scheduler: TheScheduler) -> dict[str, str]:
    """Runs can be taken. Otherwise 503, naming the service that is down."""
    await scheduler.dispatch.check()
    return {"status": "ok"}


async def _recovered(scheduler: Scheduler) -> bool:
    try:
        await scheduler.recover()
    except CouncilError as error:
        log.warning("Interrupted runs cannot be carried on yet: %s", error)
        return False
    except Exception:
        log.exception("Interrupted runs cannot be carried on yet.")
        return False
    return True


async def _recover(scheduler: Scheduler) -> None:
    while not await _recovered(scheduler):
        await asyncio.sleep(RECOVERY_SECONDS)


async def _expire_uploads(engine: Engine) -> None:
    while True:
        with suppress(StorageError):
            await asyncio.to_thread(uploads.discard, engine.journal)
        await asyncio.sleep(EXPIRY_SECONDS)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    recovery = asyncio.create_task(_recover(app.state.scheduler))
    expiry = asyncio.create_task(_expire_uploads(app.state.scheduler.engine))
    # Usually done before the first request, but a service that is down must not hold up the start.
    await asyncio.wait([recovery], timeout=1)
    yield
    recovery.cancel()
    expiry.cancel()
    await app.state.scheduler.aclose()


def create_app(
    engine: Engine,
    dispatch: Dispatch,
    settings: Settings,
    *,
    driver: Driver = "server",
    host: str = "127.0.0.1",
    identify: Identify | None = None,
    token: str | None = None,
    public_hosts: Sequence[str] = (),
    max_runs: int = 4,
) -> FastAPI:
    """`host` is the address served on. `token` admits the local owner. The app closes `dispatch` as it ends."""
    if exposed(host, public_hosts) and not (token or identify):
        raise InputError("A server that other machines can reach needs a token.")
    if token and not sendable(token):
        raise InputError("The token may hold only printable ASCII characters.")
    app = FastAPI(
        title="Decision Council",
        version=version("decision-council"),
        lifespan=_lifespan,
        openapi_url="/api/openapi.json",
        docs_url=None,  # both viewers load scripts from outside
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
        telemetry={"tracing": False, "logs": False},  # they would record search words and refused input
    )
    app.state.scheduler = Scheduler(Service(engine, driver, settings), dispatch, max_runs)
    app.state.access = Access(host, public_hosts, token, identify)
    for kind in HANDLED:
        app.add_exception_handler(kind, refuse)
    max_json = _LONGEST_ESCAPE * (settings.max_attachment_chars + 2 * MAX_TEXT_BYTES)
    app.add_middleware(Guard, access=app.state.access, max_json=max_json, refuse=refuse)
    # The guard checks the token; this only declares it in the OpenAPI document.
    bearer = [Depends(HTTPBearer(auto_error=False))]
    for module in (api, uploads_api, verdict_api, decisions_api):
        app.include_router(module.routes, prefix="/api", dependencies=bearer)
    app.include_router(probes)
    app.include_router(signing_in.routes)
    app.include_router(pages.routes)
    app.mount("/static", StaticFiles(packages=[("decision_council.frontends.web", "static")]))
    return app
