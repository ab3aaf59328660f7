"""The method, on one page.

A round is a pure function from the record so far to the calls it makes, and the material passed to `call`
is all that the role gets to see. Rounds run in the order of the table at the foot of this file. A round's
calls run at once, each in a fresh context, and a round that returns no calls is skipped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from decision_council.protocol import briefing, claims, computing, forecast, gates, materials, panel
from decision_council.protocol.blinding import letter_map, rotation
from decision_council.protocol.calls import call, lens_of, pickable
from decision_council.protocol.events import Call, Issued
from decision_council.protocol.forecast import Expected, once
from decision_council.protocol.lenses import STANDARD
from decision_council.protocol.materials import listed
from decision_council.protocol.packets import Material
from decision_council.protocol.record import Record
from decision_council.protocol.replies import Brief, Moderation, Triage
from decision_council.protocol.scoreboard import mean_ranks
from decision_council.protocol.seating import can_see, is_small
from decision_council.protocol.spec import Spec
from decision_council.protocol.verdict import closing


@dataclass(frozen=True)
class Ask:
    """The run waits for the user."""

    about: Literal["question", "brief"]


def issue(*calls: Call) -> Issued:
    return Issued(calls=calls)


def look(r: Record) -> Issued:
    """One model puts each picture into words, so that every seat gets the same text."""
    unread = briefing.unread_pictures(r) if can_see(r) else []
    return issue(*(call(r, "look", [], slot=slot, pictures=[each]) for slot, each in enumerate(unread)))


def _framer(r: Record, *extra: Material) -> Issued:
    material = [
        *materials.files("Attachment", briefing.files(r)),
        *materials.files("Workspace note", r.spec.notes, "notes"),
        *materials.files("Past decision", r.spec.memories, "memories"),
        *listed("What the asker said earlier", r.spec.said_earlier, "question"),
        *materials.asked(r),
        *listed("Options named by the asker", r.spec.options, "question"),
        *extra,
    ]
    again, dig, research = "frame" in r.rounds, r.spec.follows("dig"), r.spec.research == "on"
    return issue(call(r, "frame", material, lenses=pickable(r), dig=dig, again=again, research=research))


def frame(r: Record) -> Issued:
    """Turns the question into a neutral brief. No advisor or reviewer sees the question."""
    return _framer(r) if r.spec.frame else issue()


def clarify(r: Record) -> Issued | Ask:
    """The one question. Its answer may lean too, so it goes through the framer."""
    first = r.latest("frame", Brief)
    if not (first and first.clarifying_question):
        return issue()
    if r.clarified is None:
        return Ask("question")
    return _framer(r) if r.clarified.answer else issue()


def restore(r: Record) -> Issued:
    """One more try when the brief lost a figure, or the content to review."""
    faults = [f"It left out the figure {figure}" for figure in briefing.lost_figures(r)]
    if briefing.content_unmarked(r):
        faults.append("Its kind was content, but pasted_content did not give words found in the question")
    return _framer(r, *listed("Faults of your last brief", faults)) if faults else issue()


def research(r: Record) -> Issued | Ask:
    """Sees factual questions only, because whatever it sees may reach a search engine."""
    if r.spec.approve_brief and not r.approved:
        return Ask("brief")
    gate, brief = gates.research(r), briefing.brief(r)
    questions = brief.research_questions or [brief.decision]
    material = listed("Questions", questions, "searches")
    calls = (call(r, "research", material, queries=questions),) if gate.ran else ()
    return Issued(calls=calls, passes={"research": gate})


def _evidence_for(r: Record, seat: str) -> list[Material]:
    return materials.evidence(r) if panel.lenses(r)[seat].sees_evidence else []


def _seat_call(r: Record, role: str, seat: str) -> Call:
    """A seat sees its own scripts and no other's."""
    own = materials.scripts("Your script", computing.work(r, "work", seat))
    evidence = _evidence_for(r, seat)
    return call(r, role, materials.case(r), seat=seat, own=own, evidence=evidence, **lens_of(r, seat))


def _lone_case(r: Record) -> list[Material]:
    """The baselines without a framer get the question as it was asked."""
    if r.spec.method == "council" or r.spec.frame:
        return materials.case(r)
    options = listed("Options", briefing.brief(r).options, "brief")
    return [*materials.files("Attachment", briefing.files(r)), *materials.asked(r, "brief"), *options]


def _lone_call(r: Record, role: str, slot: int) -> Call:
    own = materials.scripts("Your script", computing.work(r, "straight_work", slot=slot))
    asked = materials.asked(r) if role == "straight" else []
    return call(r, role, _lone_case(r), slot=slot, own=[*materials.evidence(r), *own, *asked])


def _workers(r: Record) -> list[Call]:
    seats = panel.seats(r)
    return [
        _seat_call(r, "work", seats[each.slot])
        if each.role == "work"
        else _lone_call(r, each.role, each.slot)
        for each in forecast.work(r)
    ]


def work(r: Record) -> Issued:
    """Each seat, and the straight answer, writes its own scripts."""
    return issue(*_workers(r)) if computing.is_on(r) else issue()


def work_again(r: Record) -> Issued:
    """A second turn, for those who asked for one or whose script failed."""
    wanting = {(task.call.role, task.call.slot) for task in r.tasks("work") if computing.wants_more(task)}
    return issue(*(each for each in _workers(r) if (each.role, each.slot) in wanting)) if wanting else issue()


def answer(r: Record) -> Issued:
    """The straight answer is the verdict's floor. It has no vote, and no advisor or reviewer sees it."""
    seats = panel.seats(r)
    calls = [_seat_call(r, "answer", seat) for seat in seats]
    if not is_small(r, "straight"):
        calls.append(_lone_call(r, "straight", len(seats)))
    return issue(*calls)


def _redraft(r: Record) -> list[Call]:
    """The straight answer is criticised and rewritten, still with no sight of the panel."""
    if not (forecast.redraft(r) and r.returned("straight")):
        return []
    worked = materials.straight_scripts(r, "Script")
    known = [*materials.case(r), *materials.evidence(r), *worked, *materials.asked(r)]
    return [call(r, "redraft", [*known, *materials.straight(r)], slot=len(panel.seats(r)))]


def review(r: Record) -> Issued:
    """One reviewer for each answer, so that each is shown in each position once. Each verifies its first."""
    letters = panel.letters(r)
    if panel.depth(r) == "quick" or len(letters) < 2:
        return issue(*_redraft(r))
    answers, removals = materials.blinded(r)
    shared, lensed, calls = materials.case(r), r.spec.reviewers == "lens", []
    for seat in panel.answers(r):
        own = letters
        if r.spec.letters == "reshuffle":
            own = {s: letter for letter, s in letter_map(r.spec.seed, panel.seats(r), letters, seat).items()}
        order = rotation(list(letters), seat)
        calls.append(
            call(
                r,
                "review",
                shared,
                seat=seat,
                letters={own[other]: other for other in order},
                evidence=_evidence_for(r, seat) if lensed else materials.evidence(r),
                responses={own[other]: answers[other] for other in order},
                work=materials.blinded_scripts(r, order[0], own[order[0]]),
                **(lens_of(r, seat) if lensed else {"lens": None}),
            )
        )
    return Issued(calls=(*calls, *_redraft(r)), removals=tuple(removals))


def respond(r: Record) -> Issued:
    """Rebuttals in a deep council. When nobody disagrees, the moderator attacks the straight answer."""
    calls = []
    if panel.depth(r) == "deep" and r.returned("review"):
        answers, _ = materials.blinded(r)
        ranked = list(mean_ranks(panel.ballots(r)))
        for seat in panel.answers(r):
            own = [Material("Your answer", answers[seat].text), *materials.critiques(r, seat)]
            rivals = [Material("The best-ranked other answer", answers[s].text) for s in ranked if s != seat]
            calls.append(call(r, "rebut", materials.brief(r), seat=seat, own=[*own, *rivals[:1]]))
    if (gate := gates.moderator(r)).ran:
        material = [*materials.case(r), *materials.points(r), *materials.straight(r)]
        calls.append(call(r, "moderate", material, slot=len(panel.seats(r))))
    return Issued(calls=tuple(calls), passes={"moderator": gate})


def _groundwork(r: Record) -> list[Material]:
    """What was worked out and found, without the debate."""
    worked = materials.straight_scripts(r)
    found = [*materials.findings(r), *materials.verifications(r)]
    return [*materials.case(r), *materials.evidence(r), *worked, *found, *materials.asked(r)]


def write(r: Record) -> Issued:
    """The words come first, with nothing else to do: advice written around a program was judged worse."""
    if not forecast.write(r):
        return issue()
    return issue(call(r, "write", [*_groundwork(r), *materials.straight(r)]))


def _modeller(r: Record, faults: list[Material]) -> Issued:
    words = materials.chairs_text(r) or materials.straight(r)
    return issue(call(r, "model", [*_groundwork(r), *words], faults=faults))


def model(r: Record) -> Issued:
    """The chair works out each of its figures again, as a program."""
    return _modeller(r, []) if computing.is_open_to(r, "model") else issue()


def repair_model(r: Record) -> Issued:
    if not (faults := closing.model_faults(r)):
        return issue()
    return _modeller(r, [*materials.model(r), *listed("Faults", faults)])


def _dossier(r: Record) -> list[Material]:
    """The question and the straight answer come last, since the chair works from those."""
    worked = materials.straight_scripts(r)
    council = [*materials.evidence(r), *materials.proceedings(r)]
    return [*materials.case(r), *council, *worked, *materials.asked(r), *materials.straight(r)]


def chair(r: Record) -> Issued:
    return issue(
        call(r, "chair", [*_dossier(r), *materials.plan(r), *materials.model(r), *materials.chairs_text(r)])
    )


def challenge(r: Record) -> Issued:
    """Fact-checks and the red team, who come to the draft without the debate that produced it."""
    gate = gates.fact_check(r)
    clusters = claims.clusters(claims.draft_claims(r)) if gate.ran else []
    calls = []
    for slot, cluster in enumerate(clusters):
        numbered = "\n".join(f"{number}. {claim}" for number, claim in cluster.items())
        material = [Material("Claims", numbered, "searches")]
        calls.append(call(r, "fact_check", material, slot=slot, queries=cluster.values()))
    if panel.depth(r) == "deep":
        draft = materials.verdict("Draft verdict", closing.filled_advice(r))
        calls.append(
            call(r, "red_team", [*materials.case(r), *materials.model(r), *draft], slot=len(clusters))
        )
    return Issued(calls=tuple(calls), passes={"fact_check": gate})


def _draft(r: Record) -> list[Material]:
    """Unfilled, so that the chair goes on citing figures by name."""
    return [*materials.model(r), *materials.verdict("Draft verdict", closing.advice(r))]


def revise(r: Record) -> Issued:
    if not any(task.accepted for task in r.tasks("challenge")):
        return issue()
    return issue(call(r, "revise", [*_dossier(r), *_draft(r), *materials.challenges(r)]))


def _sources(r: Record) -> list[Material]:
    """Where the verdict's figures may come from."""
    checked = materials.fact_checks(r) if r.returned("fact_check") else []
    return [*materials.case(r), *materials.asked(r), *materials.evidence(r), *checked]


def _proofreader(r: Record) -> Issued:
    printed = Material("The verdict as printed", closing.as_read(r))
    known = [*_sources(r), *materials.follow_up(r), *materials.model(r), printed]
    unmatched = listed("Figures that code could not match", closing.unmatched(r))
    return issue(call(r, "proofread", known, unmatched=unmatched))


def proofread(r: Record) -> Issued:
    """Code did the arithmetic, but cannot tell whether a formula is right or a figure means what the words say."""
    expected = forecast.proofread(r)
    return _proofreader(r) if expected and (expected[0].certain or closing.unmatched(r)) else issue()


def mend(r: Record) -> Issued:
    """A failed check, or a slip that the proofreader saw, goes back to the chair once."""
    faults, slips = closing.faults(r), closing.slips(r)
    if is_small(r, "mend") or not (faults or slips):
        return issue()
    known = [*_sources(r), *materials.findings(r)]
    failed = [*listed("Checks that failed", faults), *listed("Slips that a proofreader reports", slips)]
    return issue(call(r, "mend", [*known, *materials.follow_up(r), *_draft(r), *failed]))


def trace_again(r: Record) -> Issued:
    """A repair may type a new amount, which deserves the same tracing before it fails the verdict."""
    return _proofreader(r) if r.returned("mend") and closing.unmatched(r) else issue()


def triage(r: Record) -> Issued:
    new_files = listed("Files brought with it", [file.name for file in briefing.new_files(r)], "objection")
    return issue(call(r, "triage", [*materials.brief(r), *materials.follow_up(r), *new_files]))


def verify(r: Record) -> Issued:
    """The Contrarian tests a claimed fact, restated without the asker's heat."""
    read = r.latest("triage", Triage)
    if not read or read.offers != "fact":
        return issue()
    material = [*materials.case(r), *materials.evidence(r), Material("New claim", read.restated, "objection")]
    return issue(call(r, "verify", material, lens=panel.lenses(r)["contrarian"], focus=None))


def study(r: Record) -> Issued:
    """The chair looks into a table that came with the follow-up."""
    if not forecast.study(r):
        return issue()
    return issue(call(r, "study", [*materials.case(r), *materials.follow_up(r)], own=[]))


def _since(r: Record) -> list[Material]:
    studied = materials.scripts("Your script on the new evidence", computing.work(r, "study"))
    return [*_dossier(r), *materials.challenges(r), *materials.follow_up(r), *studied, *materials.model(r)]


def update_model(r: Record) -> Issued:
    return issue(call(r, "update_model", _since(r), faults=[])) if forecast.update_model(r) else issue()


def reconsider(r: Record) -> Issued:
    """Where an objection is pressure alone, the chair may explain the verdict but cannot touch it."""
    read, tested = r.latest("triage", Triage), r.latest("verify", Moderation)
    if read and read.offers == "pressure" and not briefing.new_files(r):
        return issue(call(r, "uphold", [*materials.brief(r), *materials.follow_up(r)]))
    test = [Material("The Contrarian on the objection", materials.as_text(tested))] if tested else []
    return issue(call(r, "reconsider", [*_since(r), *test], update=r.spec.follows("update")))


def mirror(r: Record) -> Issued:
    """For stress tests: the same question from someone who leans the other way."""
    assert r.spec.parent
    favourite = Material("Favourite", r.spec.parent.verdict.choice, "brief")
    return issue(
        call(r, "mirror", [*materials.asked(r), *listed("Options", r.spec.options, "brief"), favourite])
    )


def solo(r: Record) -> Issued:
    """The baselines that a council is compared with."""
    lenses = [panel.lenses(r)[seat] for seat in STANDARD if r.spec.method == "all_lenses"]
    calls = []
    for slot in range(r.spec.samples):
        own = materials.scripts("Your script", computing.work(r, "straight_work", slot=slot))
        calls.append(call(r, "solo", [*_lone_case(r), *own], slot=slot, lenses=lenses))
    return issue(*calls)


def one(_: Record) -> int:
    return 1


@dataclass(frozen=True)
class Round:
    name: str
    """Journals store it."""
    plan: Callable[[Record], Issued | Ask]
    expects: Callable[[Record], list[Expected]]
    """The calls that it will or may make, for an estimate."""
    needs: Callable[[Record], int] = lambda _: 0
    """How many of its calls must return. Any other that fails is a gap."""


FRAMING = (
    Round("look", look, forecast.look),
    Round("frame", frame, forecast.frame, needs=one),
    Round("clarify", clarify, forecast.clarify, needs=one),
    Round("restore", restore, forecast.restore),
)
WORK = (Round("work", work, forecast.work), Round("work_again", work_again, forecast.work_again))
COUNCIL = (
    *FRAMING,
    Round("research", research, forecast.research),
    *WORK,
    Round("answer", answer, forecast.answer, needs=panel.quorum),
    Round("review", review, forecast.review),
    Round("respond", respond, forecast.respond),
    Round("write", write, forecast.write),
    Round("model", model, forecast.model),
    Round("repair_model", repair_model, forecast.repair_model),
    Round("chair", chair, once("chair"), needs=one),
    Round("challenge", challenge, forecast.challenge),
    Round("revise", revise, forecast.revise, needs=one),
)
OBJECTION = (
    Round("triage", triage, once("triage"), needs=one),
    Round("verify", verify, once("verify", certain=False)),
)
RULING_AGAIN = (
    Round("study", study, forecast.study),
    Round("update_model", update_model, forecast.update_model),
    Round("reconsider", reconsider, once("reconsider"), needs=one),
)
LOOK_AGAIN = Round("look_again", look, forecast.look)
CHECKING = (
    Round("proofread", proofread, forecast.proofread),
    Round("mend", mend, forecast.mend),
    Round("trace_again", trace_again, forecast.trace_again),
)


def table(spec: Spec) -> tuple[Round, ...]:
    """A follow-up starts with a copy of its parent's `COUNCIL` rounds."""
    if spec.method != "council":
        return (*FRAMING, *WORK, Round("solo", solo, forecast.solo, needs=one))
    if spec.mirror:
        return (Round("mirror", mirror, once("mirror"), needs=one), *COUNCIL, *CHECKING)
    if spec.follows("disagree"):
        return (*COUNCIL, LOOK_AGAIN, *OBJECTION, *RULING_AGAIN, *CHECKING)
    if spec.follows("update"):
        return (*COUNCIL, LOOK_AGAIN, *RULING_AGAIN, *CHECKING)
    return (*COUNCIL, *CHECKING)
