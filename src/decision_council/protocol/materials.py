"""The pieces of the record, each as fenced material. rounds.py says who gets which."""

import json
import re
from collections.abc import Collection, Iterable, Sequence

from decision_council.protocol import briefing, claims, computing, panel
from decision_council.protocol.base import Attachment, Computation, Frozen
from decision_council.protocol.blinding import blind, self_identification
from decision_council.protocol.events import Removal
from decision_council.protocol.gaps import gaps, label
from decision_council.protocol.packets import Material
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import (
    Finding,
    Moderation,
    PlannedProgram,
    Program,
    Rebuttal,
    RedTeam,
    Review,
    Straight,
)
from decision_council.protocol.scoreboard import agreement, mean_ranks
from decision_council.protocol.seating import is_small
from decision_council.protocol.verdict import filling


def as_text(reply: Frozen, without: Collection[str] = ()) -> str:
    """A reply's filled fields, a line or a list each."""

    def flat(value: object) -> str:
        if isinstance(value, dict):
            return " | ".join(f"{key}: {flat(item)}" for key, item in value.items() if item not in (None, []))
        return ", ".join(map(flat, value)) if isinstance(value, list) else str(value)

    lines = []
    for key, value in reply.model_dump(exclude=set(without)).items():
        title = key.replace("_", " ").capitalize()
        if isinstance(value, list) and value:
            lines.append("\n- ".join([f"{title}:", *map(flat, value)]))
        elif value not in (None, "", []):
            lines.append(f"{title}: {flat(value)}")
    return "\n".join(lines)


def listed(name: str, lines: Sequence[str], holds: str = "replies") -> list[Material]:
    return [Material(name, "\n".join(f"- {line}" for line in lines), holds)] if lines else []


def files(kind: str, given: Iterable[Attachment], holds: str = "attachments") -> list[Material]:
    return [
        Material(f"{kind}: {file.name}" + (f" ({file.note})" if file.note else ""), file.text, holds)
        for file in given
    ]


def asked(record: Record, holds: str = "question") -> list[Material]:
    """The user's own words, leaning and all."""
    said = [Material("Question", briefing.question(record), holds)]
    if record.clarified and record.clarified.answer:
        said.append(Material("Clarifying question", record.clarified.question, holds))
        said.append(Material("The asker's answer to it", record.clarified.answer, holds))
    withdrawn = "Figures that the asker has since withdrawn or corrected. Use the brief's"
    return said + listed(withdrawn, briefing.withdrawn_figures(record), holds)


def brief(record: Record) -> list[Material]:
    return [Material("Brief", briefing.brief_text(briefing.brief(record)), "brief")]


def case(record: Record) -> list[Material]:
    """The attachments and the brief. Most packets start with these, so vendors can cache them."""
    return [*files("Attachment", briefing.attachments(record)), *brief(record)]


def _script(name: str, work: Computation, *, with_code: bool = True) -> Material:
    parts = [
        f"# {work.purpose}",
        work.code if with_code else "",
        f"It printed:\n{work.output or '(nothing)'}",
    ]
    if work.error:
        parts.append(f"It failed: {work.error}")
    return Material(name, "\n".join(filter(None, parts)), "results")


def scripts(name: str, work: Sequence[Computation]) -> list[Material]:
    return [_script(f"{name} {number}", each) for number, each in enumerate(work, 1)]


def _cited(record: Record, seat: str) -> dict[int, Computation]:
    """The scripts behind a seat's findings, by number."""
    cited = {finding.script for finding in panel.answers(record)[seat].findings}
    return {n: each for n, each in enumerate(computing.work(record, "work", seat), 1) if n in cited}


def blinded_scripts(record: Record, seat: str, letter: str) -> list[Material]:
    pattern, own = _identifying(record), panel.names(record)[seat]
    shown = [_script(f"Response {letter}, script {n}", each) for n, each in _cited(record, seat).items()]
    return [Material(each.name, blind(each.text, pattern, own)[0], each.holds) for each in shown]


def _whole_answer(name: str, answer: Straight | None) -> list[Material]:
    return [Material(name, f"{answer.advice}\n\nChoice: {answer.choice}")] if answer else []


def straight(record: Record) -> list[Material]:
    """As last written."""
    answer = record.latest("redraft", Straight) or record.latest("straight", Straight)
    return _whole_answer("The straight answer", answer)


def straight_scripts(record: Record, name: str = "Straight answer, script") -> list[Material]:
    return scripts(name, computing.work(record, "straight_work"))


def chairs_text(record: Record) -> list[Material]:
    return _whole_answer("Your text", record.latest("write", Straight))


def evidence(record: Record) -> list[Material]:
    usable = [fact for fact in claims.evidence(record) if fact.standing != "false"]
    return listed("Research", [f"{f.claim} ({f.url}, {f.date or 'undated'}; {f.standing})" for f in usable])


def _identifying(record: Record) -> re.Pattern[str]:
    models = {attempt.model for attempt in record.attempts if attempt.model and attempt.outcome == "accepted"}
    return self_identification([lens.name for lens in record.spec.lenses], sorted(models))


def blinded(record: Record) -> tuple[dict[str, Material], list[Removal]]:
    """Each seat's answer with no name on it, and what had to be taken out."""
    pattern, shown, removals = _identifying(record), {}, []
    names = panel.names(record)
    topic = f"{briefing.question(record)}\n{briefing.brief_text(briefing.brief(record))}"
    for seat, answer in panel.answers(record).items():
        text, removed = blind(as_text(answer), pattern, names[seat], topic)
        shown[seat] = Material("", text)
        removals += [Removal(seat=seat, text=piece) for piece in removed]
    return shown, removals


def _unnamed(record: Record, name: str, lines: list[str | None]) -> list[Material]:
    pattern = _identifying(record)
    return listed(name, [blind(line, pattern)[0] for line in dict.fromkeys(lines) if line])


def critiques(record: Record, seat: str) -> list[Material]:
    lines: list[str | None] = []
    for task in record.returned("review"):
        review = task.reply(Review)
        lines += [each.critique for each in review.critiques if task.call.letters[each.letter] == seat]
        lines.append(review.all_missed and f"Missed by every answer: {review.all_missed}")
    return _unnamed(record, "What reviewers said of your answer", lines)


def points(record: Record) -> list[Material]:
    lines: list[str | None] = []
    for answer in panel.answers(record).values():
        lines += [finding.claim for finding in answer.findings]
        lines += [*answer.questions, answer.position, answer.weakest_assumption, answer.would_change_mind]
    for task in record.returned("review"):
        lines += [task.reply(Review).blind_spot, task.reply(Review).all_missed]
    return _unnamed(record, "Points raised so far", lines)


def _finding(number: int, author: str, finding: Finding) -> str:
    return f"Finding {number}, by {author}. " + as_text(finding).replace("\n", " ")


def findings(record: Record) -> list[Material]:
    """Numbered, with what their scripts printed. The code is left out once a reviewer has been through it."""
    names = panel.names(record) | {panel.MODERATOR: "the moderator"}
    lines = [_finding(n, names[seat], each) for n, (seat, each) in enumerate(panel.findings(record), 1)]
    shown = listed("Findings", lines)
    for seat in panel.answers(record):
        for number, each in _cited(record, seat).items():
            shown.append(
                _script(f"{names[seat]}, script {number}", each, with_code=not record.returned("review"))
            )
    return shown


def _verified_seat(review: Task) -> str:
    """A reviewer verifies the first answer that it is shown."""
    return next(iter(review.call.letters.values()))


def verifications(record: Record) -> list[Material]:
    names, lines = panel.names(record), []
    for task in record.returned("review"):
        if said := task.reply(Review).verification:
            lines.append(f"On those by {names[_verified_seat(task)]}: {said}")
    return listed("Reviewers' checks of the findings", lines)


def proceedings(record: Record) -> list[Material]:
    """All that the council said, with names: for the chair alone."""
    names, letters = panel.names(record), panel.letters(record)
    reviews, ballots = record.returned("review"), panel.ballots(record)
    said = []
    for seat, answer in panel.answers(record).items():
        title = names[seat] if is_small(record, "chair") else f"Answer of {names[seat]} (seat id {seat})"
        said.append(Material(title, as_text(answer, without={"findings"})))
    said += findings(record)
    for task in reviews:
        key = ", ".join(f"{letter} = {names[seat]}" for letter, seat in sorted(task.call.letters.items()))
        verified = names[_verified_seat(task)]
        title = f"{label(record, task)}, who verified {verified} and for whom {key}"
        said.append(Material(title, as_text(task.reply(Review))))
    board = [f"{names[seat]} ({letters[seat]}): {mean:.2f}" for seat, mean in mean_ranks(ballots).items()]
    if agreed := agreement(ballots):
        board.append(f"Reviewers' agreement is {agreed.level} (W {agreed.w}; by chance {agreed.chance})")
    said += listed("Mean rank from blind review; 1 is best", board)
    for seat, rebuttal in record.by_seat("rebut", Rebuttal).items():
        said.append(Material(f"Rebuttal of {names[seat]}", as_text(rebuttal)))
    if moderation := record.latest("moderate", Moderation):
        said.append(Material("Moderator", as_text(moderation, without={"findings"})))
    said += listed(
        "The vote, counted by code", [f"{names[seat]}: {vote}" for seat, vote in panel.votes(record).items()]
    )
    return said + listed("Known gaps", gaps(record, reasons=False))


def model(record: Record) -> list[Material]:
    """The decision model, and its results as the reader would see them."""
    if not (built := computing.model(record)):
        return []
    program = built.model_dump(include=set(Program.model_fields), exclude_none=True)
    program["figures"] = [figure.model_dump(exclude={"value"}) for figure in built.figures]
    program["tables"] = [table.name for table in built.tables]
    code = program.pop("code")
    return [
        Material("Decision model", f"{json.dumps(program, ensure_ascii=False)}\n\ncode:\n{code}"),
        Material("Its results", filling.results(built, briefing.language(record)), "results"),
    ]


def plan(record: Record) -> list[Material]:
    planned = record.latest("model", PlannedProgram)
    return [Material("Your notes from building the model", planned.plan)] if planned and planned.plan else []


def verdict(name: str, ruled: Frozen) -> list[Material]:
    """Its advice, less what is said twice or is only for the record."""
    left_out = {"why", "calculations", "comparison", "findings", "rulings", "amended_model"}
    text = json.dumps(ruled.model_dump(exclude=left_out, exclude_defaults=True), ensure_ascii=False)
    return [Material(name, text)]


def fact_checks(record: Record) -> list[Material]:
    return listed("Fact-checks", [as_text(fact).replace("\n", " | ") for fact in claims.checked(record)])


def challenges(record: Record) -> list[Material]:
    attack = record.latest("red_team", RedTeam)
    return ([Material("Red team", as_text(attack))] if attack else []) + fact_checks(record)


def follow_up(record: Record) -> list[Material]:
    """The verdict that stands, and what the user has said of it. Nothing, in a first council."""
    if not (parent := record.spec.standing):
        return []
    earlier = listed("Earlier objections and updates, already ruled on", parent.earlier, "objection")
    said = Material("New evidence" if parent.kind == "update" else "Objection", parent.text, "objection")
    return [*earlier, *verdict("Standing verdict", parent.verdict), said]
