"""Tries each model in each role it would hold, with that role's real packet, schema and retry rules."""

from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory

from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.inputs import intake
from decision_council.inputs.research import SearchError, search
from decision_council.inputs.settings import Settings
from decision_council.models.router import Router
from decision_council.protocol.base import Frozen
from decision_council.protocol.lenses import built_in
from decision_council.protocol.record import Record
from decision_council.protocol.spec import Setup
from decision_council.runner import drive

_QUESTION = "Should a bakery with 3 staff open on Sundays?"
_OPTIONS = ("Open on Sundays", "Stay closed on Sundays")


class Check(Frozen):
    model: str
    role: str
    ok: bool
    detail: str


def _check(record: Record, model: str, role: str) -> Check:
    attempts = [attempt for attempt in record.attempts if attempt.model == model]
    tried = [attempt for attempt in attempts if record.task(attempt.call).call.role == role]
    if good := next((attempt for attempt in tried if attempt.outcome == "accepted"), None):
        return Check(model=model, role=role, ok=True, detail=f"replied in {good.seconds:.1f} s")
    errors = [attempt.error for attempt in tried or attempts if attempt.failure and attempt.error]
    detail = errors[-1] if errors else "not reached, as an earlier step failed"
    return Check(model=model, role=role, ok=False, detail=detail)


async def _check_search(address: str) -> Check:
    try:
        await search(address, ["bakery opening hours"])
    except SearchError as error:
        return Check(model="SearXNG", role="search", ok=False, detail=str(error))
    return Check(model="SearXNG", role="search", ok=True, detail="gave results")


async def examine(settings: Settings, setup: Setup) -> list[Check]:
    """A small council in a throwaway journal. A model fails even if another stood in for it."""
    # Refuses whatever would stop a real run before its first call.
    intake.build(_QUESTION, settings, setup)
    roles = {
        "frame": setup.models[:1],
        "answer": setup.models,
        "review": () if setup.small else setup.reviewer_models or setup.models,
        "chair": (setup.chair or setup.models[0],),
    }
    seats = [lens.id for lens in built_in()][: max(2, *map(len, roles.values()))]
    sample = Settings(
        seats=tuple(seats),
        depth="quick" if setup.small else "standard",
        quorum=1,
        research="off",
        moderator="off",
        fact_check="off",
        workbench="off",
    )
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        engine = Engine(SqliteJournal(Path(folder)))
        run = engine.start(
            intake.build(_QUESTION, sample, setup.with_changes(max_cost=None), options=_OPTIONS)
        )
        async with aclosing(Router()) as router:
            await drive(engine, router, run)
        record = engine.record(run)
    checks = [
        _check(record, model, role) for role, models in roles.items() for model in dict.fromkeys(models)
    ]
    return checks + ([await _check_search(setup.searxng_url)] if setup.searxng_url else [])
