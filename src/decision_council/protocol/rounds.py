"""The method, on one page.

A round is a pure function from the record so far to the calls it makes, and the material passed to `call`
is all that the role gets to see. Rounds run in the order of the table at the foot of this file. A round's
calls run at once, each in a fresh context, and a round that returns no calls is skipped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from decision_council.protocol import briefing, claims, forecast, gates, panel
from decision_council.protocol import materials as the
from decision_council.protocol.blinding import letter_map, rotation
from decision_council.protocol.calls import call, lens_of, pickable
from decision_council.protocol.events import Call, Issued
from decision_council.protocol.forecast import Expected, once
from decision_council.protocol.lenses import STANDARD
from decision_council.protocol.packets import Material
from decision_council.protocol.record import Record
from decision_council.protocol.replies import Brief, Moderation, Triage, Verdict
from decision_council.protocol.scoreboard import mean_ranks
from decision_council.protocol.spec import Spec


@dataclass(frozen=True)
class Ask:
    """The run waits for the user."""

    about: Literal["question", "brief"]


def issue(*calls: Call) -> Issued:
    return Issued(calls=calls)


def _framer(r: Record, *extra: Material) -> Issued:
    files = [*the.files("Attachment", r.spec.attachments), *the.files("Workspace note", r.spec.notes)]
    named = the.listed("Options named by the asker", list(r.spec.options))
    earlier = the.listed("What the asker said earlier", list(r.spec.said_earlier))
    material = [*files, *earlier, *the.asked(r), *named, *extra]
    return issue(
        call(
            r,
            "frame",
            material,
            lenses=pickable(r),
            dig=r.spec.follows("dig"),
            again="frame" in r.rounds,
            research=r.spec.research == "on",
        )
    )


def frame(r: Record) -> Issued:
    """Turns the question into a neutral brief. From here on only the chair sees the question."""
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
    return _framer(r, *the.listed("Faults of your last brief", faults)) if faults else issue()


def research(r: Record) -> Issued | Ask:
    """Sees factual questions only, because whatever it sees may reach a search engine."""
    if r.spec.approve_brief and not r.approved:
        return Ask("brief")
    gate, brief = gates.research(r), briefing.brief(r)
    questions = brief.research_questions or [brief.decision]
    calls = [call(r, "research", the.listed("Questions", questions), queries=questions)] if gate.ran else []
    return Issued(calls=tuple(calls), passes={"research": gate})


def _evidence_for(r: Record, seat: str) -> list[Material]:
    return the.evidence(r) if panel.lenses(r)[seat].sees_evidence else []


def answer(r: Record) -> Issued:
    shared = [*the.attached(r), *the.brief(r)]
    return issue(
        *(
            call(r, "answer", shared, seat=seat, evidence=_evidence_for(r, seat), **lens_of(r, seat))
            for seat in panel.seats(r)
        )
    )


def review(r: Record) -> Issued:
    """One reviewer for each answer, so that each answer is shown in each position once."""
    letters = panel.letters(r)
    if panel.depth(r) == "quick" or len(letters) < 2:
        return issue()
    answers, removals = the.blinded(r)
    shared = [*the.attached(r), *the.brief(r)]
    calls = []
    for seat in panel.answers(r):
        own = letters
        if r.spec.letters == "reshuffle":
            own = {s: letter for letter, s in letter_map(r.spec.seed, panel.seats(r), letters, seat).items()}
        shown = {own[other]: other for other in rotation(list(letters), seat)}
        lensed = r.spec.reviewers == "lens"
        calls.append(
            call(
                r,
                "review",
                shared,
                seat=seat,
                letters=shown,
                evidence=_evidence_for(r, seat) if lensed else the.evidence(r),
                responses={letter: answers[other] for letter, other in shown.items()},
                **(lens_of(r, seat) if lensed else {"lens": None}),
            )
        )
    return Issued(calls=tuple(calls), removals=tuple(removals))


def respond(r: Record) -> Issued:
    """Rebuttals in a deep council, and the moderator when nobody disagrees."""
    calls = []
    if panel.depth(r) == "deep" and r.returned("review"):
        answers, _ = the.blinded(r)
        ranked = list(mean_ranks(panel.ballots(r)))
        for seat in panel.answers(r):
            own = [Material("Your answer", answers[seat].text), *the.critiques(r, seat)]
            rivals = [Material("The best-ranked other answer", answers[s].text) for s in ranked if s != seat]
            calls.append(call(r, "rebut", the.brief(r), seat=seat, own=[*own, *rivals[:1]]))
    if (gate := gates.moderator(r)).ran:
        calls.append(call(r, "moderate", [*the.brief(r), *the.points(r)], slot=len(panel.seats(r))))
    return Issued(calls=tuple(calls), passes={"moderator": gate})


def _dossier(r: Record) -> list[Material]:
    return [*the.attached(r), *the.brief(r), *the.asked(r), *the.evidence(r), *the.proceedings(r)]


def chair(r: Record) -> Issued:
    return issue(call(r, "chair", _dossier(r)))


def _draft(r: Record) -> list[Material]:
    draft = r.latest("chair", Verdict)
    assert draft, "the chair's round must return before the next is planned"
    return the.verdict("Draft verdict", draft)


def challenge(r: Record) -> Issued:
    """Fact-checks and the red team, who come to the draft without the debate that produced it."""
    gate = gates.fact_check(r)
    clusters = claims.clusters(claims.draft_claims(r)) if gate.ran else []
    calls = []
    for slot, cluster in enumerate(clusters):
        numbered = Material("Claims", "\n".join(f"{number}. {claim}" for number, claim in cluster.items()))
        calls.append(call(r, "fact_check", [numbered], slot=slot, queries=cluster.values()))
    if panel.depth(r) == "deep":
        calls.append(call(r, "red_team", [*the.brief(r), *_draft(r)], slot=len(clusters)))
    return Issued(calls=tuple(calls), passes={"fact_check": gate})


def revise(r: Record) -> Issued:
    if not any(task.accepted for task in r.tasks("challenge")):
        return issue()
    return issue(call(r, "revise", [*_dossier(r), *_draft(r), *the.findings(r)]))


def _objection(r: Record) -> list[Material]:
    parent = r.spec.parent
    assert parent
    earlier = the.listed("Earlier objections, already ruled on", list(parent.earlier))
    return [*earlier, *the.verdict("Standing verdict", parent.verdict), Material("Objection", parent.text)]


def triage(r: Record) -> Issued:
    return issue(call(r, "triage", [*the.brief(r), *_objection(r)]))


def verify(r: Record) -> Issued:
    """The Contrarian tests a claimed fact, restated without the asker's heat."""
    read = r.latest("triage", Triage)
    if not read or read.offers != "fact":
        return issue()
    material = [*the.attached(r), *the.brief(r), *the.evidence(r), Material("New claim", read.restated)]
    return issue(call(r, "verify", material, lens=panel.lenses(r)["contrarian"], focus=None))


def reconsider(r: Record) -> Issued:
    """Where the objection is pressure alone, the chair may explain the verdict but cannot touch it."""
    read, tested = r.latest("triage", Triage), r.latest("verify", Moderation)
    if read and read.offers == "pressure":
        return issue(call(r, "uphold", [*the.brief(r), *_objection(r)]))
    test = [Material("The Contrarian on the objection", the.as_text(tested))] if tested else []
    return issue(call(r, "reconsider", [*_dossier(r), *the.findings(r), *_objection(r), *test]))


def mirror(r: Record) -> Issued:
    """For stress tests: the same question from someone who leans the other way."""
    assert r.spec.parent
    options = the.listed("Options", list(r.spec.options))
    return issue(
        call(r, "mirror", [*the.asked(r), *options, Material("Favourite", r.spec.parent.verdict.choice)])
    )


def solo(r: Record) -> Issued:
    """The baselines that a council is compared with."""
    posed = (
        the.brief(r) if r.spec.frame else [*the.asked(r), *the.listed("Options", briefing.brief(r).options)]
    )
    lenses = [panel.lenses(r)[seat] for seat in STANDARD if r.spec.method == "all_lenses"]
    material = [*the.attached(r), *posed]
    return issue(*(call(r, "solo", material, slot=slot, lenses=lenses) for slot in range(r.spec.samples)))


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
    Round("frame", frame, forecast.frame, needs=one),
    Round("clarify", clarify, forecast.clarify, needs=one),
    Round("restore", restore, forecast.restore),
)
COUNCIL = (
    *FRAMING,
    Round("research", research, forecast.research),
    Round("answer", answer, forecast.answer, needs=panel.quorum),
    Round("review", review, forecast.review),
    Round("respond", respond, forecast.respond),
    Round("chair", chair, once("chair"), needs=one),
    Round("challenge", challenge, forecast.challenge),
    Round("revise", revise, forecast.revise, needs=one),
)
OBJECTION = (
    Round("triage", triage, once("triage"), needs=one),
    Round("verify", verify, once("verify", certain=False)),
    Round("reconsider", reconsider, once("reconsider"), needs=one),
)


def table(spec: Spec) -> tuple[Round, ...]:
    if spec.method != "council":
        return (*FRAMING, Round("solo", solo, forecast.solo, needs=one))
    if spec.mirror:
        return (Round("mirror", mirror, once("mirror"), needs=one), *COUNCIL)
    return (*COUNCIL, *OBJECTION) if spec.follows("disagree") else COUNCIL
