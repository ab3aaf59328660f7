"""What a route is handed. A run reaches a route only through its owner."""

from pathlib import PurePath
from typing import Annotated

from fastapi import Depends, Header, Path, Request

from decision_council.engine.result import Result
from decision_council.service.core import Service
from decision_council.service.scheduler import Scheduler


async def _scheduler(request: Request) -> Scheduler:
    scheduler: Scheduler = request.app.state.scheduler
    return scheduler


async def _service(request: Request) -> Service:
    return (await _scheduler(request)).service


async def _owner(request: Request) -> str:
    owner: str = request.state.owner
    return owner


TheScheduler = Annotated[Scheduler, Depends(_scheduler)]
TheService = Annotated[Service, Depends(_service)]
Owner = Annotated[str, Depends(_owner)]


def _run(
    run: Annotated[str, Path(description="An id, a unique prefix, or `last`.", examples=["last"])],
    service: TheService,
    owner: Owner,
) -> str:
    return service.engine.find(run, owner)


Run = Annotated[str, Depends(_run)]
Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", min_length=1, max_length=255, description="A retry with it is free."),
]


def served_result(service: Service, run: str) -> Result:
    """Without the folders that files were saved in."""
    result = service.engine.result(run)
    return result.with_changes(files=[PurePath(file).name for file in result.files])
