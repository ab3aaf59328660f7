"""The routes that use a verdict: test it, try other values, and download it."""

from urllib.parse import quote

from fastapi import APIRouter, Response
from pydantic import BaseModel

from decision_council import reports
from decision_council.errors import Conflict
from decision_council.frontends.web import bodies
from decision_council.frontends.web.api import Accepted, accepted
from decision_council.frontends.web.scope import Owner, Run, TheScheduler, TheService, served_result
from decision_council.service import costs, stress
from decision_council.service.whatif import WhatIf, rerun, what_if

routes = APIRouter()


class Sides(BaseModel):
    chosen: float
    rival: float
    holds: bool


@routes.post("/runs/{run}/stress/estimate")
def estimate_stress_test(
    run: Run, service: TheService, body: bodies.Spending | None = None
) -> costs.Estimate:
    """What a stress test would take. Nothing is sent to a model."""
    record = service.engine.record(run)
    if stress.complete(record):
        return costs.combined(record.spec, [])
    return service.stress(run, body.chosen() if body else None).estimate


@routes.get("/runs/{run}/stress")
def price_stress_test(run: Run, service: TheService) -> costs.Estimate:
    """The same, with the run's own models and limit."""
    return estimate_stress_test(run, service)


@routes.post("/runs/{run}/stress", status_code=202)
async def start_stress_test(
    run: Run, scheduler: TheScheduler, owner: Owner, body: bodies.Spending | None = None
) -> Accepted:
    """Tests the verdict, once: a repeat pays only for reruns that failed. The finding is the result's `stress`."""
    await scheduler.stress(run, owner, body.chosen() if body else None)
    return await accepted(scheduler.service, run)


@routes.post("/runs/{run}/whatif")
def whatif(run: Run, body: bodies.WhatIf, service: TheService) -> WhatIf:
    """Reruns the decision model with other values for its inputs. No model is called, and nothing is kept."""
    return what_if(service.engine, run, body.values)


@routes.post("/runs/{run}/compare")
def compare(run: Run, body: bodies.WhatIf, service: TheService) -> Sides:
    """`whatif`, reduced to the outcomes of the verdict's choice and of its best rival."""
    model, verdict = rerun(service.engine, run, body.values), service.engine.result(run).verdict
    if not (verdict and (sides := verdict.comparison)):
        raise Conflict(f"Run {run} has no verdict that rests on a comparison.")
    values = {figure.name: figure.value or 0 for figure in model.figures}
    return Sides(chosen=values[sides.chosen], rival=values[sides.rival], holds=model.winner == verdict.choice)


@routes.get("/runs/{run}/files/{kind}", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def download(run: Run, kind: reports.Kind, service: TheService, private: bool = False) -> Response:
    """`private` adds the question as typed, outcome notes and providers' messages. A transcript always has them."""
    record, result = service.engine.record(run), served_result(service, run)
    return Response(
        reports.render(kind, record, result, private=private),
        media_type=reports.KINDS[kind].media_type,
        headers={
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(reports.filename(kind, result))}"
        },
    )
