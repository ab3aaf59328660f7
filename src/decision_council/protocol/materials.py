"""The pieces of the record, each as fenced material. rounds.py says who gets which."""

import json
import re

from decision_council.protocol import briefing, claims, panel
from decision_council.protocol.base import Attachment, Frozen
from decision_council.protocol.blinding import blind, self_identification
from decision_council.protocol.events import Removal
from decision_council.protocol.gaps import gaps, label
from decision_council.protocol.packets import Material
from decision_council.protocol.record import Record
from decision_council.protocol.replies import Moderation, Rebuttal, RedTeam, Review
from decision_council.protocol.scoreboard import agreement, mean_ranks


def as_text(reply: Frozen) -> str:
    """A reply's filled fields, a line or a list each."""

    def flat(value: object) -> str:
        if isinstance(value, dict):
            return " | ".join(f"{key}: {flat(item)}" for key, item in value.items() if item not in (None, []))
        return ", ".join(map(flat, value)) if isinstance(value, list) else str(value)

    lines = []
    for key, value in reply.model_dump().items():
        title = key.replace("_", " ").capitalize()
        if isinstance(value, list) and value:
            lines.append("\n- ".join([f"{title}:", *map(flat, value)]))
        elif value not in (None, "", []):
            lines.append(f"{title}: {flat(value)}")
    return "\n".join(lines)


def listed(name: str, lines: list[str]) -> list[Material]:
    return [Material(name, "\n".join(f"- {line}" for line in lines))] if lines else []


def files(kind: str, given: list[Attachment] | tuple[Attachment, ...]) -> list[Material]:
    return [
        Material(f"{kind}: {file.name}" + (f" ({file.note})" if file.note else ""), file.text)
        for file in given
    ]


def asked(record: Record) -> list[Material]:
    """The user's own words, leaning and all."""
    said = [Material("Question", briefing.question(record))]
    if record.clarified and record.clarified.answer:
        said.append(Material("Clarifying question", record.clarified.question))
        said.append(Material("The asker's answer to it", record.clarified.answer))
    return said


def brief(record: Record) -> list[Material]:
    return [Material("Brief", briefing.brief_text(briefing.brief(record)))]


def attached(record: Record) -> list[Material]:
    return files("Attachment", briefing.attachments(record))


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
        lines += [*answer.questions, answer.position, answer.weakest_assumption, answer.would_change_mind]
    for task in record.returned("review"):
        lines += [task.reply(Review).blind_spot, task.reply(Review).all_missed]
    return _unnamed(record, "Points raised so far", lines)


def proceedings(record: Record) -> list[Material]:
    """All that the council said, with names: for the chair alone."""
    names, letters = panel.names(record), panel.letters(record)
    reviews, ballots = record.returned("review"), panel.ballots(record)
    said = [
        Material(f"Answer of {names[seat]} (seat id {seat})" if reviews else names[seat], as_text(answer))
        for seat, answer in panel.answers(record).items()
    ]
    for task in reviews:
        key = ", ".join(f"{letter} = {names[seat]}" for letter, seat in sorted(task.call.letters.items()))
        said.append(Material(f"{label(record, task)}, for whom {key}", as_text(task.reply(Review))))
    board = [f"{names[seat]} ({letters[seat]}): {mean:.2f}" for seat, mean in mean_ranks(ballots).items()]
    if agreed := agreement(ballots):
        board.append(f"Reviewers' agreement is {agreed.level} (W {agreed.w}; by chance {agreed.chance})")
    said += listed("Mean rank from blind review; 1 is best", board)
    for seat, rebuttal in record.by_seat("rebut", Rebuttal).items():
        said.append(Material(f"Rebuttal of {names[seat]}", as_text(rebuttal)))
    if moderation := record.latest("moderate", Moderation):
        said.append(Material("Moderator", as_text(moderation)))
    said += listed(
        "The vote, counted by code", [f"{names[seat]}: {vote}" for seat, vote in panel.votes(record).items()]
    )
    return said + listed("Known gaps", gaps(record, reasons=False))


def verdict(name: str, ruled: Frozen) -> list[Material]:
    return [Material(name, json.dumps(ruled.model_dump(exclude_defaults=True), ensure_ascii=False))]


def findings(record: Record) -> list[Material]:
    attack = record.latest("red_team", RedTeam)
    checks = [as_text(fact).replace("\n", " | ") for fact in claims.checked(record)]
    return ([Material("Red team", as_text(attack))] if attack else []) + listed("Fact-checks", checks)
