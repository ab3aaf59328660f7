"""Quoted words, against the text they are said to come from."""

import re
from collections.abc import Iterable
from functools import cached_property

from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.findings import Finding
from decision_council.protocol.verdict.grammar import proposes
from decision_council.protocol.verdict.prose import MAX_PROSE, Checks, brief, passages

MAX_QUOTATIONS = 50

_QUOTED = re.compile(r'“([^“”\n]{1,600})”|"([^"\n]{1,600})"|(?<!\w)[\'‘]([^\n]{12,300}?)[\'’](?!\w)')
_SAYS = (
    r"said|says|wrote|writes|warn\w*|argue[sd]|note[sd]|notice[sd]|puts? it|asked|asks|call(?:s|ed) \w+|words"
    r"|point\w*|observ\w+|told you|claim\w*|objection|concern|insist\w*|describe[sd]|is right"
)
# Quotation marks also hold slogans, scripts and names, so only words given to someone are checked.
_ATTRIBUTED = re.compile(
    rf"(?:['’]s)?(?:(?: \w+){{0,2}} (?:{_SAYS})\b(?: \w+){{0,3}})?[,:]? ?\(?| (?:is|was) \w+: "
)
_ANYONE = re.compile(
    rf"\b(?:you|advis[oe]r|reviewer|moderator|red team|brief)s?(?: \w+)? (?:{_SAYS})(?: that| it)?[,:]? $"
)


def _words(text: str) -> str:
    """Case, punctuation and spacing are the quoter's to change."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", text.casefold())))


class _Texts:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts

    @cached_property
    def _words(self) -> str:
        return "\n".join(map(_words, self._texts))

    def hold(self, quotation: str) -> bool:
        at = 0
        for part in map(_words, re.split(r"\.\.\.|…|\[[^\]]{0,40}\]", quotation[:2000])):
            at = self._words.find(part, at)
            if at < 0:
                return False
        return True


class _Record:
    def __init__(self, case: Case) -> None:
        self.names = case.names
        self.seats = {seat: _Texts([text]) for seat, text in case.said.items()}
        self.rest = _Texts((*case.heard, *case.sources, *case.assumptions))
        self.given = _Texts(case.given)

    def check(self, quotation: str, seat: str | None, deciding: bool) -> Finding | None:
        authors = [author for author, texts in self.seats.items() if texts.hold(quotation)]
        if seat in authors or (authors and not seat):
            return None
        elsewhere = not authors and (self.rest.hold(quotation) or self.given.hold(quotation))
        if elsewhere and not seat:
            return None
        truth = "those words are nowhere in the record"
        if authors or elsewhere:
            truth = (
                "those are the words of"
                f" {self.names.get(authors[0], authors[0]) if authors else 'someone else'}"
            )
        whom = f"{self.names.get(seat, brief(seat, 40))} as saying " if seat else ""
        message = f"The verdict quotes {whom}“{brief(quotation)}”, but {truth}."
        return Finding(kind="quotation", message=message, failed=True, deciding=deciding)


def checks(case: Case) -> Checks:
    record, verdict = _Record(case), case.verdict
    texts = [text[:MAX_PROSE] for text in passages(verdict)]
    deciding = _Texts(texts[:2])
    quoted = [(quotation.text, quotation.seat) for quotation in verdict.quotations]
    quoted += [found for text in texts for found in _attributed(case, text)]
    distinct = {(_words(text), seat): text for text, seat in reversed(quoted[:MAX_QUOTATIONS])}
    for (_, seat), text in reversed(distinct.items()):
        yield record.check(text, seat, deciding.hold(text))
    # Words that merely follow a name in its sentence are probably, but not surely, given as a quotation.
    for words, seat in [found for text in texts for found in _implied(case, text)][:MAX_QUOTATIONS]:
        if not any(_words(words) == sure for sure, _ in distinct):
            own = seat and seat in record.seats and record.seats[seat].hold(words)
            found = (
                None if own or record.given.hold(words) else record.check(words, seat, deciding.hold(words))
            )
            yield found and found.model_copy(update={"failed": False})
    for fix in verdict.fixes[:MAX_QUOTATIONS]:
        # A fix that adds something has no "before" to find.
        if re.fullmatch(r"\W*(?:none|nothing|n/a|missing)?\W*|[(\[].*[)\]]", fix.before[:200].strip(), re.I):
            continue
        message = f"A fix rewrites “{brief(fix.before)}”, but those words are not in what you gave."
        finding = Finding(kind="quotation", message=message, failed=True, deciding=deciding.hold(fix.before))
        yield None if record.given.hold(fix.before) else finding


def _implied(case: Case, text: str) -> Iterable[tuple[str, str | None]]:
    for match in _QUOTED.finditer(text):
        before = re.split(r"[.!?;] ", text[max(0, match.start() - 120) : match.start()])[-1]
        seats = [seat for seat, name in case.names.items() if name in before]
        cited = len(seats) == 1 or re.search(
            r"\b(?:[Yy]our|[Tt]he) \w+ (?:says|reads|states|promises),? $", before
        )
        script = proposes(before.lower(), "") or re.search(r"\b(?:to|tell\w*) \w+ $", before)
        owned = any(re.search(rf"{re.escape(case.names[seat])}['’]s ", before) for seat in seats)
        if cited and match[0].count(" ") > 1 and (owned or not script):
            yield match[0][1:-1], next(iter(seats), None)


def _attributed(case: Case, text: str) -> Iterable[tuple[str, str | None]]:
    for match in _QUOTED.finditer(text):
        quotation, before = (
            match[1] or match[2] or match[3],
            text[max(0, match.start() - 100) : match.start()],
        )
        # After "says to email" come words for the user to send.
        if len(quotation.split()) < 3 or re.search(r"\bto \w+ $", before):
            continue
        after = text[match.end() : match.end() + 60]
        speakers = [
            seat
            for seat, name in case.names.items()
            if (name in before and _ATTRIBUTED.fullmatch(before, before.rindex(name) + len(name)))
            or (
                name in after
                and re.match(
                    rf",? (?:\(|— ?|(?:as |said |wrote |warned ))(?:[Tt]he )?{re.escape(name)}(?!['’])", after
                )
            )
        ]
        if speakers:
            yield quotation, speakers[0]
        elif _ANYONE.search(before.lower()) and not proposes(before.lower(), ""):
            yield quotation, None
