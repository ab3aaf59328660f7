"""The workspace scan. Unasked, it takes only a project's notes and the files that the question names."""

import math
import os
import re
import threading
import time
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

from decision_council.errors import InputError
from decision_council.inputs.files import readers, secrets
from decision_council.inputs.files.attachments import read_path
from decision_council.inputs.files.text import printable
from decision_council.inputs.files.walk import walk
from decision_council.inputs.files.words import terms
from decision_council.protocol.base import EARLIER_VERDICT, Attachment, LeftOut

MAX_FILES = 4
MAX_OFFERS = 4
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


# What people attach. Source files are left out, since "Node.js" in a question is no file.
DOCUMENT = (
    r"pdf|docx?|odt|rtf|pptx?|odp|xls[xmb]?|ods|[ct]sv|parquet|jsonl?|md|txt|rst|html?|eml|png|jpe?g|webp"
)
FILE_NAME = re.compile(rf"(?<![\w.:/@~-])[\w.~/-]*\w\.(?:{DOCUMENT})(?![a-z0-9]|\.\w)", re.IGNORECASE)
ADDRESS = re.compile(r"(?:https?://|www\.)\S+")


@dataclass
class Survey:
    notes: list[Attachment] = field(default_factory=list)
    """Passages of the project's notes, for the framer."""
    named: list[Attachment] = field(default_factory=list)
    """Files that the question names, whole but for their pictures."""
    unread: list[LeftOut] = field(default_factory=list)
    """Files that the question names and that no model will see."""
    offers: list[Path] = field(default_factory=list)
    """Files that may matter, going by their names. They are unopened, and go only if the user agrees."""


@dataclass
class Source:
    file: Attachment
    title: set[str]
    """The question's terms that are in the file's name."""
    passages: list[tuple[str, set[str]]]
    """Each with the question's terms that are in it or in its heading."""


def survey(
    root: Path, question: str, skip: Collection[Path] = (), limit: int = 400_000, *, stand_ins: bool = True
) -> Survey:
    """`skip` is what the user attached. `limit` is the most characters that the named files may hold."""
    search = _Search(
        root.resolve(), question, [Path(os.path.realpath(path)) for path in skip], limit, stand_ins
    )
    # On a thread, because a stalled network drive or a slow PDF cannot be interrupted.
    reader = threading.Thread(target=search.run, daemon=True)
    reader.start()
    reader.join(SECONDS)
    unread = [LeftOut(name=printable(name), reason=why) for name, why in dict(search.unread).items()]
    return Survey(
        _choose(list(search.sources), search.wanted), list(search.named), unread, list(search.offers)
    )


class _Search:
    """Holds its findings as it goes, so that they can be taken if time runs out."""

    def __init__(self, root: Path, question: str, skip: list[Path], limit: int, stand_ins: bool) -> None:
        self.root, self.skip, self.room, self.stand_ins = root, skip, limit, stand_ins
        self.question = ADDRESS.sub(" ", unicodedata.normalize("NFC", question)).replace("\\", "/")
        self.wanted = terms(question)
        self.began = time.monotonic()
        # A home folder, or one above it, is no project: what lies below is private and unrelated.
        home = Path(os.path.realpath(os.path.expanduser("~")))
        self.project = root.parent != root and not home.is_relative_to(root)
        self.sources: list[Source] = []
        self.named: list[Attachment] = []
        self.offers: list[Path] = []
        self.unread: dict[str, str] = {}

    def run(self) -> None:
        asked = self.question.casefold()
        mentions: dict[str, list[tuple[str, str | None]]] = {}
        notes, guesses = [], []
        for relative, reason in self._files():
            lower = unicodedata.normalize("NFC", relative).casefold()
            name = lower.rpartition("/")[2]
            if _mentions(asked, name):
                mentions.setdefault(name, []).append((relative, reason))
            elif reason or NEVER.fullmatch(lower):
                continue
            elif NOTES.fullmatch(lower) or VERDICT.fullmatch(lower):
                notes.append(relative)
            elif self.project and re.search(rf"\.({DOCUMENT})$", name) and self._title(relative):
                guesses.append(relative)

        known = [*mentions, *(path.name.casefold() for path in self.skip)]
        for written in FILE_NAME.findall(self.question):
            last = written.casefold().rpartition("/")[2]
            if not any(name == last or name.endswith(f" {last}") or _mentions(last, name) for name in known):
                self.unread[written] = "named in the question, but not found in the workspace, so not read"
        meant = [
            self._meant(name, files)
            for name, files in mentions.items()
            if not any(other.endswith(f" {name}") for other in mentions)  # "pay.csv" in "old pay.csv"
        ]
        guesses.sort(key=lambda relative: -len(self._title(relative)))
        self.offers = list(islice(filter(self._may_offer, (self.root / r for r in guesses)), MAX_OFFERS))
        chosen = [file for file in meant if file and not self._attached(self.root / file[0])]
        self.unread |= {relative: "named in the question, but too slow to read" for relative, _ in chosen}
        for relative, reason in chosen:
            self._take(relative, reason)
        notes.sort(key=lambda relative: ("/" in relative, -len(self._title(relative))))
        self._read_notes(notes[:MAX_READ])

    def _files(self) -> Iterator[tuple[str, str | None]]:
        for relative, reason in islice(walk(self.root, descend=self.project), MAX_LISTED):
            if time.monotonic() > self.began + SECONDS / 2:
                return
            if relative and not relative.endswith("/"):
                yield relative, reason

    def _title(self, relative: str) -> set[str]:
        return self.wanted & terms(relative.rpartition("/")[2].rsplit(".", 1)[0])

    def _attached(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.skip))

    def _may_offer(self, path: Path) -> bool:
        try:
            secrets.check_name(path.name)
        except InputError:
            return False
        return not self._attached(path)

    def _meant(self, name: str, files: list[tuple[str, str | None]]) -> tuple[str, str | None] | None:
        """Of the files with one name, the one whose path the question gives. A guess could send the wrong one."""
        if any(path.name.casefold() == name for path in self.skip):
            return None
        asked = self.question.casefold().replace(f"{self.root.as_posix().casefold()}/", "")
        written = max(re.findall(rf"[\w./~-]*/{re.escape(name)}", asked), key=len, default=name)
        written = written.removeprefix("./")
        paths = {unicodedata.normalize("NFC", file[0]).casefold(): file for file in files}
        fitting = [
            file
            for path, file in paths.items()
            if f"/{path}".replace(" ", "/").endswith(f"/{written}".replace(" ", "/"))
        ]
        if written in paths:
            return paths[written]
        if len(fitting) == 1:
            return fitting[0]
        why = f"{len(fitting)} files have that name" if fitting else "not found in the workspace"
        self.unread[written] = f"named in the question, but {why}, so not read"
        return None

    def _take(self, relative: str, reason: str | None) -> None:
        path = self.root / relative
        try:
            if reason:
                raise InputError(f"{reason}; attach it to send it")
            if path.suffix.lower() in readers.PICTURES:
                self.offers.insert(0, path)
                raise InputError("a picture is sent only if you attach it")
            file = read_path(path, printable(relative), self.room, pictures=0, stand_ins=self.stand_ins)
            if len(file.text) > self.room:
                raise InputError(
                    f"{len(file.text):,} characters, over the {self.room:,} that there is room for"
                )
        except InputError as error:
            self.unread[relative] = f"named in the question, but not read: {error}"
            return
        self.room -= len(file.text)
        self.named.append(file)
        del self.unread[relative]

    def _read_notes(self, notes: list[str]) -> None:
        size = 0
        for relative in notes:
            path = self.root / relative
            if time.monotonic() > self.began + SECONDS or size > MAX_TEXT:
                return
            try:
                if self._attached(path) or path.stat().st_size > MAX_BYTES:
                    continue
                file = read_path(path, printable(relative), MAX_BYTES, pictures=0, stand_ins=self.stand_ins)
            except (InputError, OSError):  # nobody asked for this file, so its faults stop nothing
                continue
            if not (VERDICT.fullmatch(relative.casefold()) and UNFINISHED.match(file.text)):
                size += len(file.text)
                self.sources.append(Source(file, self._title(relative), _passages(file.text, self.wanted)))


def _mentions(asked: str, name: str) -> bool:
    """Whether the whole name is there, and not as the end of a longer one."""
    if "." not in name or name not in asked:
        return False
    return bool(re.search(rf"(?<![a-zà-ÿа-я0-9_.@-]){re.escape(name)}(?![a-z0-9_]|\.\w)", asked))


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
            if len(hits | source.title) >= needed or _on_topic(source, hits, needed)
        }
        if scores:
            order = sorted(scores, key=lambda place: -scores[place])
            ranked.append((scores[order[0]] + score(source.title), source, order))
    ranked.sort(key=lambda item: -item[0])
    best = max((item[0] for item in ranked), default=0)
    kept = [(source, order) for total, source, order in ranked if total >= best / 3][:MAX_FILES]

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
    return bool(hits)


def _ruling(source: Source) -> list[int]:
    """A verdict opens with its ruling. A decision record has it under a heading, and any warning on top."""
    headings = ("# ", "## Decision Outcome")
    return [0, *(place for place, (text, _) in enumerate(source.passages) if text.startswith(headings))]


def _excerpt(source: Source, order: list[int], room: int) -> Attachment:
    file = source.file
    verdict = VERDICT.fullmatch(file.name.casefold()) or RECORD.match(file.text)
    notes = [EARLIER_VERDICT if verdict else None, file.note]
    # A general notes file covers many matters, and only those asked about should leave the machine.
    one_matter = verdict or source.title or len(order) == len(source.passages)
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
