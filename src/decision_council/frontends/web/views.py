"""Draws pages, with the HTML report's own templates for the verdict."""

from functools import cache
from typing import Any, Literal, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse

from decision_council.engine.result import Result
from decision_council.frontends.web.access import COOKIE
from decision_council.protocol.roles import ROLES
from decision_council.protocol.verdict.findings import BreakEven
from decision_council.reports import html

_STAGES = {"brief": "Brief", "answers": "Answers", "review": "Blind review", "verdict": "Verdict"}


class Stage(NamedTuple):
    name: str
    state: Literal["done", "now", "ahead"]


class Dial(NamedTuple):
    """An assumption, on the scale that a reader would type it in."""

    value: str
    low: str
    high: str


def stages(result: Result) -> list[Stage]:
    role = result.calls[-1].role if result.calls else "frame"
    now = _STAGES[ROLES[role].stage]
    names = [
        name for name in _STAGES.values() if name == now or (name, result.depth) != ("Blind review", "quick")
    ]
    at = names.index(now)
    return [Stage(name, "done" if n < at else "now" if n == at else "ahead") for n, name in enumerate(names)]


def dial(found: BreakEven) -> Dial:
    reach = [found.assumed, *(point.value for point in found.curve)]
    return Dial(*(f"{value * found.display_scale:.10g}" for value in (found.assumed, min(reach), max(reach))))


@cache
def _templates() -> Environment:
    env = html.environment()
    assert env.loader
    env.loader = ChoiceLoader([PackageLoader(__package__), env.loader])
    env.globals.update(stages=stages, dial=dial)
    return env


def page(request: Request, name: str, status: int = 200, **values: Any) -> HTMLResponse:
    signed_in = COOKIE in request.cookies and status != 401
    text = _templates().get_template(f"{name}.html").render(page=name, signed_in=signed_in, **values)
    return HTMLResponse(text, status)
