"""The workspace scan: the few passages near at hand that bear on a question."""

import math
import os
import re
import threading
import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from decision_council.errors import InputError
from decision_council.inputs.files import readers
from decision_council.inputs.files.attachments import printable, read_path
from decision_council.inputs.files.walk import walk
from decision_council.inputs.files.words import terms
from decision_council.protocol.base import EARLIER_VERDICT, Attachment

MAX_FILES = 4
MAX_CHARACTERS = 8_000
SECONDS = 20.0  # for listing and reading; with ranking, a scan ends within 30
MAX_LISTED = 200_000
MAX_READ = 300
MAX_BYTES = 1_000_000
MAX_TEXT = 5_000_000
PASSAGE = 900
GAP = "\n\n[…]\n\n"

NOTES = re.compile(
    r"(claude|agents|context|readme)(\.(md|rst|txt))?"
    r"|(.*/)?(memory|docs?|adrs?|decisions)/.*\.(mdx?|rst|txt|adoc)"
)
VERDICT = re.compile(r"(.*/)?council-verdict-[^/]*\.md")
UNFINISHED = re.compile(r"\s*> \*\*(Incomplete|Running|Waiting)\b")
RECORD = re.compile(r"\s*---\n(?:(?!---).*\n){0,40}?consulted: .*Decision Council run ")
NEVER = re.compile(r"(.*/)?(council-(transcript|report)-[^/]*|[^/]*([.-]lock(\.\w+)?|\.min\.\w+|\.svg))")


@dataclass
class Source:
    file: Attachment
    named: bool
    title: set[str]
    """The question's terms that are in the file's name."""
    passages: list[tuple[str, set[str]]]
    """Each with the question's terms that are in it or in its heading."""


def scan(root: Path, question: str, skip: Collection[Path] = ()) -> list[Attachment]:
    wanted = terms(question)
    sources: list[Source] = []
    skipped = [Path(os.path.realpath(path)) for path in skip]
    # On a thread, because a stalled network drive or a slow PDF cannot be interrupted.
    reader = threading.Thread(
        target=_gather, args=(root.resolve(), question, wanted, skipped, sources), daemon=True
    )
    reader.start()
    reader.join(SECONDS)
    return _choose(list(sources), wanted)


def _gather(root: Path, question: str, wanted: set[str], skip: list[Path], found: list[Source]) -> None:
    size, began = 0, time.monotonic()
    for relative, named, title in _candidates(root, question, wanted, until=began + SECONDS / 2):
        path = root / relative
        if time.monotonic() > began + SECONDS or size > MAX_TEXT:
            return
        try:
            if any(map(path.is_relative_to, skip)) or (not named and path.stat().st_size > MAX_BYTES):
                continue
            table = path.suffix.lower() in readers.TABLES | readers.WORKBOOKS  # a profile beats a few rows
            file = read_path(path, printable(relative), MAX_CHARACTERS // MAX_FILES if table else MAX_BYTES)
        except (InputError, OSError):  # nobody asked for this file, so its faults stop nothing
            continue
        unfinished = VERDICT.fullmatch(relative.casefold()) and UNFINISHED.match(file.text)
        if len(file.text) <= MAX_BYTES and not unfinished:
            size += len(file.text)
            found.append(Source(file, named, title, _passages(file.text, wanted)))


def _candidates(
    root: Path, question: str, wanted: set[str], until: float
) -> list[tuple[str, bool, set[str]]]:
    """The files worth opening, judged by their paths, likeliest first."""
    # A home folder, or one above it, is no project: what lies below is private and unrelated.
    project = root.parent != root and not Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(root)
    asked = question.casefold().replace("\\", "/")
    mentioned = {word.rstrip(".") for word in re.findall(r"[\w.-]+", asked)}
    mentioned |= {word.rstrip(".") for word in re.findall(r"[\w.-]+", asked, re.ASCII)}
    ranked = []
    for relative, reason in islice(walk(root, descend=project), MAX_LISTED):
        if time.monotonic() > until:
            break
        lower = relative.casefold()
        if reason or lower.endswith("/") or NEVER.fullmatch(lower):
            continue
        name = lower.rpartition("/")[2]
        named = "." in name and (name in mentioned or (" " in name and name in asked))
        notes = bool(NOTES.fullmatch(lower) or VERDICT.fullmatch(lower))
        title = wanted & terms(relative.rpartition("/")[2].rsplit(".", 1)[0])
        if named or notes or (title and project):
            ranked.append((relative, named, title, notes))
    # Of several files with one name, the question means the one whose path it gives, or else the nearest.
    meant: dict[str, str] = {}
    for relative, *_ in sorted(
        (c for c in ranked if c[1]), key=lambda c: -len(c[0]) * (c[0].casefold() in asked)
    ):
        meant.setdefault(PurePosixPath(relative).name.casefold(), relative)
    chosen = set(meant.values())
    ranked.sort(key=lambda c: (c[0] not in chosen, not (c[3] and "/" not in c[0]), -len(c[2]) - 1.5 * c[3]))
    return [(relative, relative in chosen, title) for relative, _, title, _ in ranked[:MAX_READ]]


def _passages(text: str, wanted: set[str]) -> list[tuple[str, set[str]]]:
    passages = []
    for section in re.split(r"\n(?=#{1,6} )", text):
        heading = wanted & terms(section.partition("\n")[0][:200]) if section.startswith("#") else set()
        start = 0
        while start < len(section):
            end = start + PASSAGE
            if end < len(section):
                breaks = (
                    section.rfind(mark, start + PASSAGE // 4, end) for mark in ("\n\n", "\n", ". ", " ")
                )
                end = next((at + 1 for at in breaks if at > 0), end)
            if passage := section[start:end].strip():
                passages.append((passage, heading | (wanted & terms(passage))))
            start = end
    return passages


def _choose(sources: list[Source], wanted: set[str]) -> list[Attachment]:
    spread = Counter(term for source in sources for _, hits in source.passages for term in hits)
    count = sum(len(source.passages) for source in sources)
    # One shared word is chance, and a long question shares a few with anything.
    needed = 1 if len(wanted) == 1 else min(2 + len(wanted) // 7, 6)

    def score(hits: set[str]) -> float:
        return math.fsum(math.log(2 + count / (1 + spread[term])) for term in hits)

    ranked = []
    for source in sources:
        scores = {
            place: score(hits | source.title)
            for place, (_, hits) in enumerate(source.passages)
            if source.named or len(hits | source.title) >= needed or _on_topic(source, hits, needed)
        }
        if scores:
            order = sorted(scores, key=lambda place: -scores[place])
            ranked.append((scores[order[0]] + score(source.title), source, order))
    ranked.sort(key=lambda item: (not item[1].named, -item[0]))
    best = max((item[0] for item in ranked if not item[1].named), default=0)
    kept = [(source, order) for total, source, order in ranked if source.named or total >= best / 3][
        :MAX_FILES
    ]

    # The shortest files go first, so that the room they leave passes to the longer ones.
    room, excerpts = MAX_CHARACTERS, {}
    for done, (source, order) in enumerate(sorted(kept, key=lambda item: len(item[0].file.text))):
        excerpts[source.file.name] = excerpt = _excerpt(source, order, room // (len(kept) - done))
        room -= len(excerpt.text)
    return [excerpts[source.file.name] for source, _ in kept]


def _on_topic(source: Source, hits: set[str], needed: int) -> bool:
    """One word is enough when it is the whole name, as in `pricing.md`, and the text bears it out."""
    if needed > 4 or not source.title or source.title != terms(PurePosixPath(source.file.name).stem):
        return False
    suffix = PurePosixPath(source.file.name).suffix.lower()
    return bool(hits) and suffix in {".md", ".txt", ".rst", *readers.TABLES, *readers.PACKED}


def _ruling(source: Source) -> list[int]:
    """A verdict opens with its ruling. A decision record has it under a heading, and any warning on top."""
    headings = ("# ", "## Decision Outcome")
    return [0, *(place for place, (text, _) in enumerate(source.passages) if text.startswith(headings))]


def _excerpt(source: Source, order: list[int], room: int) -> Attachment:
    file = source.file
    verdict = VERDICT.fullmatch(file.name.casefold()) or RECORD.match(file.text)
    notes = [EARLIER_VERDICT if verdict else None, file.note]
    # A general notes file covers many matters, and only those asked about should leave the machine.
    one_matter = source.named or verdict or source.title or len(order) == len(source.passages)
    text = file.text
    if len(text) > room or not one_matter:
        places = []
        for place in dict.fromkeys([*_ruling(source), *order] if verdict else order):
            cost = len(source.passages[place][0]) + len(GAP)
            if cost <= room:
                places.append(place)
                room -= cost
        text = GAP.join(source.passages[place][0] for place in sorted(places))
        notes.append("passages")
    return Attachment(name=file.name, text=text, note="; ".join(filter(None, notes)) or None)
