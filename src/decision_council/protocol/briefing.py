"""The brief as it stands, and the material that travels with it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from decision_council.protocol.base import OTHER, Attachment, Picture
from decision_council.protocol.figures import lost
from decision_council.protocol.language import Language
from decision_council.protocol.record import Record
from decision_council.protocol.replies import Advice, Brief, Mirror, Reading

PASTED = "Content under review"
# The name of a hidden sheet is for the user alone.
_HIDDEN_SHEET = re.compile(r'hidden sheet ".*?"(?= is not sent)')
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:-[A-Za-z0-9]{2,8}){0,2}")


def question(record: Record) -> str:
    mirrored = record.latest("mirror", Mirror)
    return mirrored.question if mirrored else record.spec.question


def tidy_options(options: Iterable[str]) -> list[str]:
    """Distinct, and ending in `other`. Strict schemas allow neither line breaks nor `"` in an enum."""
    distinct: dict[str, str] = {}
    for option in options:
        text = " ".join(re.sub(r'"([^"]*)"', r"“\1”", option).replace('"', "”").split())
        if text and not re.fullmatch(r"other\W*(\(.*\))?", text, re.IGNORECASE):
            distinct.setdefault(text.casefold(), text)
    return [*distinct.values(), OTHER]


@lru_cache(maxsize=8)  # Nearly every step reads it, and a record never changes.
def brief(record: Record) -> Brief:
    """Without framing, the question itself."""
    if record.approved:
        return record.approved.model_copy(update={"options": tidy_options(record.approved.options)})
    framed = record.latest("frame", Brief) or Brief(decision=question(record), options=[])
    assumptions = list(framed.assumptions)
    if (asked := framed.clarifying_question) and asked.assumption not in assumptions:
        assumptions.append(asked.assumption)
    options = tidy_options(record.spec.options or framed.options)
    return framed.model_copy(update={"options": options, "assumptions": assumptions})


def brief_text(brief: Brief) -> str:
    sections = {
        "Options": brief.options,
        "Also to be answered": brief.asks,
        "Objectives": brief.objectives,
        "Constraints": brief.constraints,
        "Facts": [f"{fact.fact} (source: {fact.source})" for fact in brief.facts],
        "Stakes and horizon": [brief.stakes] if brief.stakes else [],
        "Assumptions, not known to be true": brief.assumptions,
    }
    lists = ["\n- ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
    return "\n".join([f"Decision: {brief.decision}", *lists])


def _spans(record: Record) -> list[str]:
    """Each stretch of the question that the framer's marks could mean, shortest first."""
    span, text = brief(record).pasted_content, question(record)
    if not span or not span.first_words.strip() or not span.last_words.strip():
        return []
    first, last = (
        r"\s+".join(map(re.escape, words.split())) for words in (span.first_words, span.last_words)
    )
    if not (start := re.search(first, text)):
        return []
    ends = [end.end() for end in re.compile(last).finditer(text, start.start()) if end.end() >= start.end()]
    return [text[start.start() : end] for end in ends[-2:]]


def pasted(record: Record) -> str | None:
    """Content for review, cut from the question by code so that no model retypes it."""
    return (_spans(record) or [""])[-1] or None


def content_uncertain(record: Record) -> bool:
    return len(_spans(record)) > 1


def content_unmarked(record: Record) -> bool:
    """The content to review can only be in the question, and the framer did not show where."""
    framed = brief(record)
    expected = framed.kind == "content" and (framed.pasted_content is not None or not record.spec.attachments)
    return expected and pasted(record) is None


def _readings(record: Record) -> dict[str, Reading]:
    return {task.call.pictures[0].digest: task.reply(Reading) for task in record.returned("look")}


def unread_pictures(record: Record) -> list[Picture]:
    read = _readings(record)
    every = {picture.digest: picture for file in record.spec.attachments for picture in file.pictures}
    return [picture for digest, picture in every.items() if digest not in read]


def files(record: Record) -> list[Attachment]:
    """The user's attachments, with each picture turned into the words that a model read from it."""
    read, shown = _readings(record), []
    for file in record.spec.attachments:
        parts = [file.text]
        for picture in file.pictures:
            if reading := read.get(picture.digest):
                parts.append(f"[{picture.name}, as read by a model, which may err]\n{reading.description}")
                parts.append(reading.transcription)
            else:
                parts.append(f"[{picture.name}: this picture was not read]")
        note = file.note and _HIDDEN_SHEET.sub("a hidden sheet", file.note)
        shown.append(file.with_changes(text="\n\n".join(filter(None, parts)), pictures=(), note=note))
    return shown


def attachments(record: Record) -> list[Attachment]:
    content = question(record) if content_unmarked(record) else pasted(record)
    return [*files(record), *([Attachment(name=PASTED, text=content)] if content else [])]


def language(record: Record) -> Language:
    """As the framer names it or, with no framer, the chair."""
    draft = record.latest("chair", Advice)
    tag = brief(record).language or (draft.language if draft else "")
    return Language(tag if _LANGUAGE_TAG.fullmatch(tag) else "en")


def withdrawn_figures(record: Record) -> list[str]:
    """Those that the user took out of the brief or corrected in it."""
    framed = record.latest("frame", Brief)
    if not (framed and record.approved):
        return []
    return lost(brief_text(framed), brief_text(record.approved))


def lost_in_mirror(record: Record) -> list[str]:
    return lost(record.spec.question, question(record)) if record.spec.mirror else []


def lost_figures(record: Record) -> list[str]:
    if record.approved or content_unmarked(record):
        return []
    asked = f"{question(record)}\n{record.clarified.answer if record.clarified else ''}"
    return lost(asked, f"{brief_text(brief(record))}\n{pasted(record) or ''}")


def new_files(record: Record) -> list[Attachment]:
    brought = record.spec.standing.brought if record.spec.standing else ()
    return [file for file in record.spec.attachments if file.name in brought]
