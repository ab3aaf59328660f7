"""New runs that start from an earlier one's verdict."""

from datetime import date
from typing import Literal

from decision_council.engine import Engine
from decision_council.engine.result import Result
from decision_council.errors import Conflict, InputError
from decision_council.inputs.intake import checked_question
from decision_council.protocol import briefing, materials
from decision_council.protocol.base import Attachment, LeftOut
from decision_council.protocol.events import Approved, Event
from decision_council.protocol.planner import inherit
from decision_council.protocol.record import Record
from decision_council.protocol.rounds import COUNCIL
from decision_council.protocol.spec import Parent, Spec
from decision_council.protocol.verdict.stored import Verdict
from decision_council.service import whatif
from decision_council.service.requests import FollowUpKind

_CALLED = {"dig": "narrower question", "disagree": "objection", "update": "update"}


def parent_of(engine: Engine, run: str, kind: FollowUpKind | Literal["stress"], text: str) -> Parent:
    result = engine.result(run)
    if result.verdict is None:
        raise Conflict(f"Run {run} has no verdict yet (it is {result.status}).")
    own = dict(result.verdict) | {"confidence": result.verdict.chair_confidence}
    spec = engine.record(run).spec
    before = spec.parent
    earlier = (*before.earlier, before.text) if before and before.kind in ("disagree", "update") else ()
    return Parent(
        run=run,
        kind=kind,
        text=text,
        verdict=Verdict.model_validate(own),
        audit=result.audit,
        model=result.model,
        earlier=earlier,
    )


def child(record: Record, parent: Parent) -> Spec:
    """The parent's settings, less what was asked of that run alone."""
    return record.spec.with_changes(
        parent=parent,
        save=(),
        out=None,
        private=False,
        approve_brief=False,
        can_ask=False,
        mirror=False,
        listed=True,
    )


def history(record: Record, through: str, without: tuple[str, ...] = ()) -> list[Event]:
    """The rounds that a child reuses, with what the user said along the way."""
    said: list[Event] = [record.clarified] if record.clarified else []
    said += [Approved(brief=record.approved)] if record.approved else []
    return [*said, *inherit(record, through, without)]


def one_of(
    dig: str | None, disagree: str | None, update: str | None, spelt: str = "`{}`"
) -> tuple[FollowUpKind, str]:
    """For front ends that take each kind as an argument of its own."""
    texts: dict[FollowUpKind, str | None] = {"dig": dig, "disagree": disagree, "update": update}
    given = [(kind, text) for kind, text in texts.items() if text is not None]
    if len(given) != 1:
        raise InputError("Give either {}, {} or {}.".format(*map(spelt.format, texts)))
    return given[0]


def follow_up(
    engine: Engine, run: str, kind: FollowUpKind, text: str, values: whatif.Values | None = None
) -> tuple[Spec, list[Event]]:
    """What `Engine.start` needs."""
    if values and kind != "update":
        raise InputError("Only an update takes new values for the model's inputs.")
    parent = parent_of(engine, run, kind, text := checked_question(text, _CALLED[kind]))
    if values:
        model = whatif.rerun(engine, run, values)
        # In the text too, since a given input must stand in the asker's own words.
        said = [each.quote or "" for each in model.inputs if parent.model and each not in parent.model.inputs]
        parent = parent.with_changes(model=model, text="\n".join([text, *said]))
    record = engine.record(run)
    spec = child(record, parent).with_changes(today=date.today())
    if kind != "dig":
        return spec, history(record, COUNCIL[-1].name)
    result = engine.result(run)
    earlier = _earlier_verdict(result, record)
    faulted = [earlier.name] if result.audit and result.audit.findings else []
    narrower = spec.with_changes(
        question=text,
        options=(),
        seats=(),
        depth=None,
        quorum=None,
        frame=True,
        notes=(),
        memories=(),
        attachments=(*briefing.attachments(record), earlier),
        said_earlier=(spec.question, *parent.earlier),
        doubted=(*spec.doubted, *faulted),
    )
    return narrower, []


def bringing(spec: Spec, files: list[Attachment], left_out: list[LeftOut]) -> Spec:
    """A follow-up with files of its own, beside its parent's."""
    assert spec.parent
    return spec.with_changes(
        parent=spec.parent.with_changes(brought=[file.name for file in files]),
        attachments=(*spec.attachments, *files),
        left_out=(*spec.left_out, *left_out),
    )


def _earlier_verdict(result: Result, record: Record) -> Attachment:
    """As the user saw it: with its capped confidence and the audit's findings."""
    assert result.verdict and result.audit
    shown = {"choice", "bottom_line", "recommendation", "first_step", "tripwires", "dissent", "confidence"}
    parts = [briefing.brief_text(briefing.brief(record))] if record.spec.frame else []
    parts.append(materials.as_text(Verdict.model_validate(result.verdict.model_dump(include=shown))))
    parts += [f"The audit found: {finding.message}" for finding in result.audit.findings]
    return Attachment(
        name=f"Earlier verdict {result.run}",
        text="\n\n".join(parts),
        note="this council's own ruling, to build on and not to reopen",
    )
