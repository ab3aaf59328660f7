"""Derives the result from a record. Nothing here is stored, so it can never disagree with the events."""

from typing import Any, Literal, TypeVar

from decision_council.engine import result as out
from decision_council.protocol import briefing, claims, computing, panel
from decision_council.protocol.base import OTHER, Frozen, Status
from decision_council.protocol.caveats import caveats, simulated, stand_in
from decision_council.protocol.gaps import gaps, label
from decision_council.protocol.planner import Blocked, Plan, Work
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import Answer, Moderation, Rebuttal, RedTeam, Review, Straight
from decision_council.protocol.rounds import Ask
from decision_council.protocol.scoreboard import agreement, mean_ranks
from decision_council.protocol.verdict import closing

Shown = TypeVar("Shown", bound=Frozen)


def status(record: Record, plan: Plan) -> Status:
    match plan:
        case Blocked():
            return "incomplete"
        case Ask():
            return "waiting"
        case Work():
            return "waiting" if record.spec.driver == "agent" else "running"
    if simulated(record):
        return "simulated"
    return "complete" if all(task.accepted for task in record.tasks()) else "partial"


def _public(kind: type[Shown], reply: Frozen | None) -> Shown | None:
    return kind.model_validate(reply.model_dump()) if reply else None


def _provenance(task: Task) -> dict[str, Any]:
    assert task.accepted
    return {"call": task.call.id, **task.accepted.model_dump(include={"model", "capture", "isolation"})}


def _answers(record: Record) -> list[out.Answer]:
    names, letters, rebuttals = panel.names(record), panel.letters(record), record.by_seat("rebut", Rebuttal)
    removals = record.rounds["review"].removals if "review" in record.rounds else ()
    return [
        out.Answer(
            **task.reply(Answer).model_dump(),
            **_provenance(task),
            seat=seat,
            name=names[seat],
            letter=letters[seat],
            removed=[removal.text for removal in removals if removal.seat == seat],
            work=computing.work(record, "work", seat),
            rebuttal=_public(out.Rebuttal, rebuttals.get(seat)),
        )
        for task in record.returned("answer")
        if (seat := task.call.seat)
    ]


def _review(record: Record, task: Task) -> out.Review:
    letters, seen, review = panel.letters(record), task.call.letters, task.reply(Review)
    return out.Review(
        **review.model_dump() | {"ranking": [letters[seen[letter]] for letter in review.ranking]},
        **_provenance(task),
        order=[letters[seat] for seat in seen.values()],
        left_out=[letters[seat] for seat in panel.own_seats(record, task)],
        letters=seen,
        verified=letters[next(iter(seen.values()))] if review.verification else None,
    )


def _straight_answer(record: Record) -> out.StraightAnswer | None:
    for task in record.returned("straight"):
        work = computing.work(record, "straight_work")
        return out.StraightAnswer(**task.reply(Straight).model_dump(), **_provenance(task), work=work)
    return None


def _added(record: Record, verdict: out.Verdict | None) -> list[out.AddedFinding]:
    names = panel.names(record) | {panel.MODERATOR: "Moderator"}
    kept = [each for each in verdict.findings if each.ruling == "kept"] if verdict else []
    return [out.AddedFinding(**each.model_dump(), name=names[each.seat]) for each in kept]


def _scoreboard(record: Record) -> list[out.Score]:
    letters = panel.letters(record)
    means = {seat: round(mean, 2) for seat, mean in mean_ranks(panel.ballots(record)).items()}
    scores = [
        out.Score(
            seat=seat, letter=letters[seat], mean_rank=mean, place=1 + sum(m < mean for m in means.values())
        )
        for seat, mean in means.items()
    ]
    return sorted(scores, key=lambda score: (score.place, score.letter))


def call_states(record: Record) -> list[out.CallState]:
    states = []
    for task in record.tasks():
        last = task.accepted or (task.attempts[-1] if task.attempts else None)
        states.append(
            out.CallState(
                id=task.call.id,
                role=task.call.role,
                seat=task.call.seat,
                label=label(record, task),
                state="returned" if task.accepted else "open" if task.open else "failed",
                model=last.model if last else None,
                seconds=last.seconds if last else None,
                error=None if task.accepted else task.gave_up or (last.error if last else None),
                computing=[each.purpose for each in last.computations] if last else [],
            )
        )
    return states


def totals(record: Record) -> out.Totals:
    made = [attempt for attempt in record.attempts if not attempt.reused]
    billed = [attempt.usage for attempt in made if attempt.usage]

    def total(name: str) -> Any:
        parts = [getattr(usage, name) for usage in billed]
        return None if not parts or None in parts else round(sum(parts), 6)

    return out.Totals(
        calls=len(made), **{name: total(name) for name in ("input_tokens", "output_tokens", "cost")}
    )


def _follow_up(record: Record, verdict: out.Verdict | None) -> out.FollowUp | None:
    if not (parent := record.spec.parent):
        return None
    changed = verdict.choice != parent.verdict.choice if verdict and record.spec.standing else None
    # Two `other`s may be different courses, and only the chair's response can tell.
    if verdict and verdict.choice == parent.verdict.choice == OTHER:
        changed = None
    return out.FollowUp(
        parent=parent.run,
        kind=parent.kind,
        text=parent.text,
        changed=changed,
        earlier_bottom_line=parent.verdict.bottom_line,
    )


def assemble(record: Record, plan: Plan) -> out.Result:
    spec, brief = record.spec, briefing.brief(record)
    verdict = checked = None
    if record.closed and (own := record.closed.verdict) and (checked := record.closed.audit):
        verdict = out.Verdict(
            **dict(own) | {"confidence": checked.confidence}, chair_confidence=own.confidence
        )
    state = status(record, plan)
    waiting_for: Literal["question", "brief", "replies"] = plan.about if isinstance(plan, Ask) else "replies"
    asked = brief.clarifying_question if waiting_for == "question" else None
    facts = [claims.standing(record, fact.claim) for fact in verdict.outside_facts] if verdict else []
    read: dict[Literal["attachment", "workspace"], Any] = {
        "attachment": spec.attachments,
        "workspace": spec.notes,
    }
    return out.Result(
        run=record.run,
        status=state,
        created=record.created,
        question=spec.question,
        depth=panel.depth(record),
        seed=spec.seed,
        language=briefing.language(record).tag,
        brief=brief if record.returned("frame") or not spec.frame else None,
        blocker=plan.reason if isinstance(plan, Blocked) else None,
        waiting_for=waiting_for if state == "waiting" else None,
        clarifying_question=asked.question if asked else None,
        follow_up=_follow_up(record, verdict),
        verdict=verdict,
        audit=checked,
        model=record.closed.model if record.closed else None,
        straight_answer=_straight_answer(record),
        added=_added(record, verdict),
        chair_stand_in=stand_in(record, ruling)
        if verdict and (ruling := closing.last_ruling(record))
        else None,
        answers=_answers(record),
        reviews=[_review(record, task) for task in record.returned("review")],
        scoreboard=_scoreboard(record),
        agreement=agreement(panel.ballots(record)),
        moderator=_public(out.Moderation, record.latest("moderate", Moderation)),
        red_team=_public(out.RedTeam, record.latest("red_team", RedTeam)),
        evidence=claims.evidence(record),
        claims=list({fact.claim: fact for fact in [*claims.checked(record), *facts]}.values())
        if verdict
        else [],
        gaps=gaps(record),
        notes=caveats(record),
        passes={name: line for issued in record.rounds.values() for name, line in issued.passes.items()},
        sources=[
            out.Source(name=file.name, kind=kind, characters=len(file.text), note=file.note)
            for kind, files in read.items()
            for file in files
        ],
        left_out=list(spec.left_out),
        calls=call_states(record),
        stress=record.stress,
        outcome=record.outcome,
        files=record.files,
        usage=totals(record),
    )
