"""Tries each model in each role it would hold, with that role's real packet, schema and retry rules."""

from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory

from decision_council import intake
from decision_council.engine import Engine
from decision_council.journal.sqlite import SqliteJournal
from decision_council.models.router import Router
from decision_council.protocol.base import Frozen
from decision_council.protocol.spec import Setup
from decision_council.runner import drive
from decision_council.settings import Settings

_QUESTION = "Should a bakery with 3 staff open on Sundays?"
_OPTIONS = ("Open on Sundays", "Stay closed on Sundays")


class Check(Frozen):
    model: str
    role: str
    ok: bool
    detail: str


async def examine(settings: Settings, setup: Setup) -> list[Check]:
    """A small council in a throwaway journal. A model fails even if another stood in for it."""
    roles = {
        "frame": setup.models[:1],
        "answer": setup.models,
        "review": setup.reviewer_models or setup.models,
        "chair": (setup.chair or setup.models[0],),
    }
    seats = [lens.id for lens in intake.panel(settings)[0]][: max(2, *map(len, roles.values()))]
    sample = Settings(
        seats=tuple(seats),
        depth="quick" if setup.small else "standard",
        quorum=1,
        research="off",
        moderator="off",
        fact_check="off",
    )
    checks: dict[tuple[str, str], Check] = {}
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        engine = Engine(SqliteJournal(Path(folder)))
        run = engine.start(
            intake.build(_QUESTION, sample, setup.model_copy(update={"max_cost": None}), options=_OPTIONS)
        )
        async with aclosing(Router()) as router:
            await drive(engine, router, run)
        record = engine.record(run)
    for role, models in roles.items():
        for model in models if role != "review" or not setup.small else ():
            tried = [
                a
                for task in record.tasks()
                if task.call.role == role
                for a in task.attempts
                if a.model == model
            ]
            good = next((attempt for attempt in tried if attempt.outcome == "accepted"), None)
            errors = [a.error for a in tried or record.attempts if a.model == model and a.error]
            detail = (
                f"replied in {good.seconds:.1f} s"
                if good
                else errors[-1]
                if errors
                else "not reached, as an earlier step failed"
            )
            checks[model, role] = Check(model=model, role=role, ok=good is not None, detail=detail)
    return list(checks.values())
