"""Work that a process does once, moved to where it holds nobody up: the wait for the first replies."""

import asyncio
from collections import defaultdict

from decision_council.engine.result import Result
from decision_council.protocol.blinding import self_identification
from decision_council.protocol.schemas import schema_for
from decision_council.protocol.spec import Spec

DELAY = 0.2
"""Long enough for the round's requests to have left."""


def _prepare(spec: Spec) -> None:
    # Each of these is cached where it is made, so the results are not needed here.
    self_identification([lens.name for lens in spec.lenses], sorted(set(spec.setup.models)))
    for role in ("review", "chair"):
        schema_for(role, defaultdict(list))
    Result.model_rebuild()


async def warm_up(spec: Spec, sent: asyncio.Event) -> None:
    await sent.wait()
    await asyncio.sleep(DELAY)
    await asyncio.to_thread(_prepare, spec)
