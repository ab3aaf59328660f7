"""Outside facts, and how far each may be trusted once its source has been fetched."""

from collections.abc import Sequence
from typing import Any, Literal

from decision_council.protocol import figures
from decision_council.protocol.base import Citation, Frozen
from decision_council.protocol.record import Record, Task
from decision_council.protocol.replies import Advice, Check, Claim, FactCheck, Research

MAX_CLUSTERS = 4
Standing = Literal["confirmed", "partly", "unverified", "false"]


class CheckedFact(Frozen):
    claim: str
    standing: Standing
    why: str
    url: str | None = None
    date: str | None = None
    correction: str | None = None


def cited(reply: dict[str, Any]) -> list[tuple[str, str | None]]:
    """The address and quoted words of each source in a research or fact-check reply."""
    return [
        (item["url"], item["quote"])
        for item in reply.get("facts") or reply.get("checks") or []
        if item["url"]
    ]


def _judge(
    claim: str, said: Standing, url: str | None, quote: str | None, task: Task
) -> tuple[Standing, str]:
    """A model's word counts only when the page it cites holds the words it quotes."""
    fetched: Sequence[Citation] = task.accepted.citations if task.accepted else ()
    page = next((page for page in fetched if (page.url, page.quote) == (url, quote)), None)
    if page is None:
        return "unverified", "Its source was not fetched." if url else "No source was found."
    if page.state != "quoted":
        detail = page.detail[:1].upper() + page.detail[1:]
        return "false" if page.state == "missing" and said != "unverified" else "unverified", detail
    # Code cannot tell whether the words bear the claim out, so the reader is shown them.
    words = " ".join((quote or "").split())
    if said == "confirmed" and (absent := figures.lost(claim, words)):
        return "unverified", f"The quoted words do not give {', '.join(absent)}: “{words}”"
    return said, f"The page says: “{words}”"


def evidence(record: Record) -> list[CheckedFact]:
    facts = []
    for task in record.returned("research"):
        for fact in task.reply(Research).facts:
            standing, why = _judge(fact.fact, "confirmed", fact.url, fact.quote, task)
            facts.append(
                CheckedFact(claim=fact.fact, standing=standing, why=why, url=fact.url, date=fact.date)
            )
    return facts


def draft_claims(record: Record) -> list[Claim]:
    draft = record.latest("chair", Advice)
    return draft.outside_facts if draft else []


def clusters(claims: Sequence[Claim]) -> list[dict[int, str]]:
    """Numbered claims, with those on one topic kept together."""
    topics = list(dict.fromkeys(claim.topic.casefold() for claim in claims))
    grouped: list[dict[int, str]] = [{} for _ in topics[:MAX_CLUSTERS]]
    for number, claim in enumerate(claims, 1):
        grouped[topics.index(claim.topic.casefold()) % MAX_CLUSTERS][number] = claim.claim
    return grouped


def checked(record: Record) -> list[CheckedFact]:
    """Each outside fact of the draft. One that nobody checked is unverified."""
    claims = draft_claims(record)
    found: dict[str, tuple[Check, Task]] = {}
    for task in record.returned("fact_check"):
        asked = clusters(claims)[task.call.slot]
        found |= {
            asked[check.number]: (check, task)
            for check in task.reply(FactCheck).checks
            if check.number in asked
        }
    facts = []
    for claim in (each.claim for each in claims):
        if claim not in found:
            facts.append(_unchecked(claim))
            continue
        check, task = found[claim]
        standing, why = _judge(claim, check.finding, check.url, check.quote, task)
        # A correction is only as good as its source.
        sourced, _ = _judge(check.correction or "", "confirmed", check.url, check.quote, task)
        correction = check.correction if sourced == "confirmed" else None
        facts.append(
            CheckedFact(claim=claim, standing=standing, why=why, url=check.url, correction=correction)
        )
    return facts


def still_used(record: Record, advice: str, given: Sequence[str]) -> list[str]:
    """Refuted claims whose own figures stand in the advice with no correction, however the chair lists them."""
    refuted = [fact for fact in checked(record) if fact.standing == "false"]
    if not refuted:
        return []
    said, known = figures.held(advice), figures.held("\n".join(given))
    used = []
    for fact in refuted:
        wrong, right = figures.held(fact.claim), figures.held(fact.correction or "")
        if (own := wrong - right - known) and own <= said and not (right - wrong) & said:
            used.append(fact.claim)
    return used


def _unchecked(claim: str) -> CheckedFact:
    return CheckedFact(claim=claim, standing="unverified", why="It was not checked.")


def standing(record: Record, claim: str) -> CheckedFact:
    """Matches on the exact words: a near match may differ in the very figure that was wrong."""

    def same(text: str | None) -> bool:
        return (text or "").casefold().rstrip(". ").split() == claim.casefold().rstrip(". ").split()

    for fact in [*checked(record), *evidence(record)]:
        if same(fact.claim):
            return fact
        if fact.correction and same(fact.correction):
            return CheckedFact(claim=claim, standing="confirmed", why=fact.why, url=fact.url)
    return _unchecked(claim)
