"""Builds one call: its packet, and the schema its reply must fit."""

from collections.abc import Collection, Sequence
from typing import Any

from decision_council.protocol import briefing, computing, panel
from decision_council.protocol.base import Picture
from decision_council.protocol.events import Call
from decision_council.protocol.lenses import SPECIALISTS, Lens
from decision_council.protocol.packets import Material, render
from decision_council.protocol.record import Record
from decision_council.protocol.schemas import schema_for
from decision_council.protocol.seating import is_small


def pickable(record: Record) -> list[Lens]:
    """The lenses that the framer chooses among, where it chooses at all."""
    spec = record.spec
    if spec.seats:
        return []
    if spec.follows("dig"):
        return list(spec.lenses)
    return [lens for lens in spec.lenses if lens.id in SPECIALISTS and spec.depth == "deep"]


def lens_of(record: Record, seat: str) -> dict[str, Any]:
    picks = briefing.brief(record).picks
    focus = next((pick.focus for pick in picks if pick.seat == seat), None)
    return {"lens": panel.lenses(record)[seat], "focus": Material("Your focus", focus) if focus else None}


def _unused_fields(record: Record, role: str) -> set[str]:
    spec, brief, model = record.spec, briefing.brief(record), computing.model(record)
    unused = {
        "picks": not pickable(record),
        "clarifying_question": not spec.can_ask or "frame" in record.rounds,
        "look_again": "work" in record.rounds,
        "findings": role == "verify" or (role == "moderate" and not record.returned("straight")),
        "script": role != "answer" or not computing.is_on(record),
        "line_notes": brief.kind != "content",
        "fixes": brief.kind != "content",
        "pre_mortem": brief.kind == "content",
        "door": brief.kind == "content",
        "topic": role != "chair",
        "runner_up": brief.kind == "content",
        "rest_ranked": len(brief.options) < 4,
        "language": role != "frame" and (role != "chair" or bool(brief.language)),
        "response": role == "chair" or (role == "mend" and not (spec.standing or record.returned("revise"))),
        "advice_changed": not (spec.standing or spec.follows("dig")),
        "amended_model": role == "chair" or not (model or computing.is_on(record)),
        "against_model": not model,
    }
    return {name for name, left_out in unused.items() if left_out}


def call(
    record: Record,
    role: str,
    material: Sequence[Material],
    *,
    seat: str | None = None,
    slot: int = 0,
    letters: dict[str, str] | None = None,
    queries: Collection[str] = (),
    pictures: Sequence[Picture] = (),
    **inputs: Any,
) -> Call:
    spec, brief = record.spec, briefing.brief(record)
    among = {
        "options": brief.options,
        "seats": [lens.id for lens in pickable(record)],
        "letters": sorted(letters or ()),
    }
    place = panel.seats(record).index(seat) if seat else slot
    small = is_small(record, role, place)
    schema = schema_for(role, among, omit=_unused_fields(record, role), small=small)
    text = render(
        role,
        small=small,
        material=list(material),
        today=spec.today,
        kind=brief.kind,
        fields=schema["properties"],
        tables=len(computing.tables(record)),
        redrafted=bool(record.returned("redraft")),
        written=bool(record.returned("write")),
        modelled=computing.model(record) is not None,
        **inputs,
    )
    return Call(
        role=role,
        seat=seat,
        slot=place,
        text=text,
        reply_schema=schema,
        letters=letters or {},
        queries=tuple(queries),
        pictures=tuple(pictures),
    )
