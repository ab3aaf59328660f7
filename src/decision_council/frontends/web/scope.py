"""What a route is handed. A run reaches a route only through its owner."""

from typing import Annotated

from fastapi import Depends, Header, Path, Request

from decision_council.frontends.web.room import Room
from decision_council.frontends.web.trials import Trials


async def _room(request: Request) -> Room:
    room: Room = request.app.state.room
    return room


async def _trials(request: Request) -> Trials:
    trials: Trials = request.app.state.trials
    return trials


async def _owner(request: Request) -> str:
    owner: str = request.state.owner
    return owner


TheRoom = Annotated[Room, Depends(_room)]
TheTrials = Annotated[Trials, Depends(_trials)]
Owner = Annotated[str, Depends(_owner)]


def _run(
    run: Annotated[str, Path(description="An id, a unique prefix, or `last`.", examples=["last"])],
    room: TheRoom,
    owner: Owner,
) -> str:
    return room.engine.find(run, owner)


Run = Annotated[str, Depends(_run)]
Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", min_length=1, max_length=255, description="A retry with it is free."),
]
