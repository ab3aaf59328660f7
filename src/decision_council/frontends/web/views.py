"""Draws pages, with the HTML report's own templates for the verdict."""

import math
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, Literal, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse

from decision_council.engine.result import CallState, Result
from decision_council.frontends.web.access import COOKIE
from decision_council.inputs import tables
from decision_council.inputs.files.readers import MAX_BYTES
from decision_council.protocol import events as ev
from decision_council.protocol.decision_model import Input, Model
from decision_council.protocol.language import Language
from decision_council.protocol.record import Record
from decision_council.protocol.roles import ROLES
from decision_council.reports import KINDS, html, unavailable
from decision_council.workbench import ranges
from decision_council.workbench.ranges import is_share

_STAGES = {"brief": "Brief", "answers": "Answers", "review": "Blind review", "verdict": "Verdict"}
_AT_THE_TABLE = ("work", "answer", "straight_work", "straight")
# Messages are worded for the command line, whose flags nobody can pass from here.
INSTEAD_OF_FLAGS = {
    "Resume with a higher --max-cost.": "Resume with a higher limit.",
    " (--max-cost).": ".",
    "Try a longer --timeout.": "Try again, or use another model.",
    "See its own with: council show ": "See its own at /runs/",
    " --history": "",
    "Name one with --model.": "Choose one of this server's.",
    "(--with-followups)": "(`with_followups`)",
    "Save it in a UTF-8 file, and pass that with --question-file.": "Type or paste it again.",
}
FILE_LIMITS = {"table": tables.MAX_BYTES, "other": MAX_BYTES, "tableSuffixes": sorted(tables.SUFFIXES)}


class Stage(NamedTuple):
    name: str
    state: Literal["done", "now", "ahead"]


class Seat(NamedTuple):
    """An advisor, or the straight answer, in the live view."""

    id: str | None
    call: CallState
    """Its newest."""
    computing: list[str]


class Dial(NamedTuple):
    """An input, on the scale that a reader would type it in."""

    value: str
    low: str
    high: str
    """With `low`, the slider's ends."""
    step: str
    floor: str | None
    ceiling: str | None
    """With `floor`, what is possible, and so what may be typed."""
    percent: bool


def without_flags(message: str) -> str:
    for advice, instead in INSTEAD_OF_FLAGS.items():
        message = message.replace(advice, instead)
    return message


def for_the_page(result: Result) -> Result:
    """With advice that the page can follow. The page says for itself that a verdict is superseded."""
    return result.with_changes(
        blocker=result.blocker and without_flags(result.blocker),
        gaps=list(map(without_flags, result.gaps)),
        notes=list(map(without_flags, result.notes)),
        calls=[call.with_changes(error=call.error and without_flags(call.error)) for call in result.calls],
        superseded_by=None,
    )


def stages(result: Result) -> list[Stage]:
    role = result.calls[-1].role if result.calls else "frame"
    now = _STAGES[ROLES[role].stage]
    names = [
        name for name in _STAGES.values() if name == now or (name, result.depth) != ("Blind review", "quick")
    ]
    at = names.index(now)
    return [Stage(name, "done" if n < at else "now" if n == at else "ahead") for n, name in enumerate(names)]


def seats(result: Result) -> list[Seat]:
    by_seat: dict[str | None, list[CallState]] = {}
    for call in result.calls:
        if call.role in _AT_THE_TABLE:
            by_seat.setdefault(call.seat, []).append(call)
    return [
        Seat(seat, calls[-1], [purpose or "A script" for call in calls for purpose in call.computing])
        for seat, calls in by_seat.items()
    ]


def other_calls(result: Result) -> list[CallState]:
    return [call for call in result.calls if call.role not in _AT_THE_TABLE]


def round_seconds(record: Record) -> int:
    """How long the newest round has been under way. 0 if a person opened it, since that has no time."""
    opened = False
    for event in reversed(record.events):
        if isinstance(event, ev.Resumed | ev.Replaced | ev.Approved | ev.Clarified):
            break
        if isinstance(event, ev.Issued):
            opened = True
        elif opened and isinstance(event, ev.Started | ev.Attempt):
            took = timedelta(seconds=event.seconds or 0) if isinstance(event, ev.Attempt) else timedelta()
            return max(int((datetime.now(UTC) - event.at - took).total_seconds()), 0)
    return 0


def dial(item: Input, model: Model) -> Dial:
    """The slider reaches past the input's range, and past the value at which the choice flips."""
    possible, scale = ranges.possible(item), 100 if is_share(item) else 1
    known = [possible.low, possible.high]
    known += [each.flips_at for each in model.drivers if each.name == item.name and each.flips_at is not None]
    margin = (max(known) - min(known)) / 2 or abs(item.value) or 100 / scale
    low, high = max(min(known) - margin, possible.floor), min(max(known) + margin, possible.ceiling)
    span = min(max(high - low, 1e-12), 1e300)  # a model may give any finite number
    step = 10.0 ** math.floor(math.log10(span / 40))
    step = max(step, 1) if possible.whole else step

    def shown(number: float) -> str:
        return f"{number * scale:.12g}"

    return Dial(
        value=shown(item.value),
        low=shown(low),
        high=shown(high),
        step=shown(step),
        floor=shown(possible.floor) if math.isfinite(possible.floor) else None,
        ceiling=shown(possible.ceiling) if math.isfinite(possible.ceiling) else None,
        percent=is_share(item),
    )


@cache
def _templates() -> Environment:
    env = html.environment()
    assert env.loader
    env.loader = ChoiceLoader([PackageLoader(__package__), env.loader])
    env.globals.update(stages=stages, seats=seats, other_calls=other_calls, dial=dial)
    env.globals.update(written=Language().date, kinds=KINDS, unavailable=unavailable, file_limits=FILE_LIMITS)
    return env


def page(request: Request, name: str, status: int = 200, **values: Any) -> HTMLResponse:
    visitor = {"owner": getattr(request.state, "owner", None), "signed_in": COOKIE in request.cookies}
    template = _templates().get_template(f"{name}.html")
    return HTMLResponse(
        template.render({"page": name, "due": 0, "query": request.query_params} | visitor | values), status
    )
