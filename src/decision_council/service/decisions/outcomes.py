"""What the user chose, and how it went."""

import re
from collections.abc import Sequence
from typing import Any

from decision_council.engine import Engine, now
from decision_council.engine.journal.summary import current
from decision_council.errors import Conflict, InputError
from decision_council.inputs.intake import checked_text
from decision_council.protocol import briefing
from decision_council.protocol.base import OTHER
from decision_council.protocol.events import Outcome, OutcomeRemoved
from decision_council.protocol.record import Record

RESULTS = ("well", "mixed", "badly")
_NEGATIONS = {"no", "not", "never", "dont", "without", "stop", "neither", "nor", "against"}


class Unmatched(InputError):
    """The words do not say whether the verdict was followed."""


def _words(text: str) -> list[str]:
    plain = re.sub(r"['’]|(?<=\d),(?=\d{3})", "", text.casefold())
    return re.findall(r"\w+(?:\.\d+)?[+#]*", plain)


def _meant(chose: str, options: Sequence[str]) -> list[str]:
    """Never by likeness: "$39" is one letter from "$49", and "do not hire" holds all of "hire"."""
    typed = _words(chose)
    same = [option for option in options if option == chose] or [
        option for option in options if typed and _words(option) == typed
    ]
    return same or [
        option
        for number, option in enumerate(options, 1)
        if chose == str(number)
        or (typed and set(typed) <= (words := set(_words(option))) and not _NEGATIONS & (words - set(typed)))
    ]


def offered(engine: Engine, run: str) -> tuple[list[str], str]:
    """The run's named options, and the verdict's choice."""
    record = engine.record(run)
    if not (record.closed and record.closed.verdict):
        status = engine.result(run).status
        raise Conflict(f"Run {run} has no verdict (it is {status}), so it can have no outcome.")
    return briefing.brief(record).options[:-1], record.closed.verdict.choice


def settle(chose: str, options: Sequence[str], advised: str, followed: bool | None) -> tuple[str, bool]:
    """What was chosen, in the option's own words where it is one, and whether that followed the verdict."""
    meant = _meant(chose, options)
    if len(meant) == 1:
        return meant[0], meant[0] == advised if followed is None else followed
    if followed is not None:
        return chose, followed
    if chose.casefold() == OTHER and advised != OTHER:
        return OTHER, False
    listed = "; ".join(f"{number}. {option}" for number, option in enumerate(options, 1)) or "none were named"
    raise Unmatched(
        f"{chose[:100]!r} fits {'several' if meant else 'none'} of the options ({listed}). "
        "Name one, or say whether you followed the verdict."
    )


def _verdict_for(engine: Engine, run: str, chose: str) -> str:
    """An earlier verdict counts only when it is named and its advice was taken."""
    options, advised = offered(engine, run)
    newer = engine.card(run).superseded_by
    return newer if newer and _meant(chose, options) != [advised] else run


def _unchanged_since(record: Record, revision: int | None) -> None:
    if revision not in (None, sum(isinstance(event, Outcome | OutcomeRemoved) for event in record.events)):
        raise Conflict(
            "The outcome has been changed elsewhere since you opened it. Nothing was saved: look at it again."
        )


def _went(text: str) -> str | None:
    went = text.strip().casefold() or "unknown"
    if went not in (*RESULTS, "unknown"):
        raise InputError(f"How it went must be well, mixed, badly or unknown, not {went[:100]!r}.")
    return went if went in RESULTS else None


def choice(
    engine: Engine, run: str, chose: str | None, followed: bool | None, earlier: Outcome | None
) -> dict[str, Any]:
    """The same choice stays judged as it was. Another is judged afresh."""
    if chose is None:
        if not earlier:
            raise InputError("Say what you chose. Nothing was recorded.")
        chose = earlier.chose
    chose = checked_text(chose, "choice")
    if earlier and (chose == earlier.chose or _meant(chose, offered(engine, run)[0]) == [earlier.chose]):
        followed = earlier.followed if followed is None else followed
        return {"chose": earlier.chose, "followed": followed, "run": earlier.run}
    verdict = _verdict_for(engine, run, chose)
    chose, followed = settle(chose, *offered(engine, verdict), followed)
    return {"chose": chose, "followed": followed, "run": verdict}


def record_outcome(
    engine: Engine,
    run: str,
    chose: str | None = None,
    went: str | None = None,
    note: str | None = None,
    followed: bool | None = None,
    *,
    revision: int | None = None,
) -> Outcome:
    """Records or corrects the outcome of a run's decision. What is left out keeps its value.

    `went` "unknown" and a blank `note` clear those. `revision` is the decision's as the user last saw it.
    """
    given: dict[str, Any] = {}
    if went is not None:
        given["went"] = _went(went)
    if note is not None:
        given["note"] = checked_text(note, "note") if note.strip() else None

    def decide(first: Record) -> list[Outcome]:
        _unchanged_since(first, revision)
        earlier = first.outcome
        kept = earlier.model_dump() if earlier else {"went": None}
        fields = kept | given | choice(engine, run, chose, followed, earlier)
        return [] if fields == kept else [Outcome.model_validate(fields | {"at": now()})]

    recorded = engine.change(engine.card(run).decision, decide).outcome
    assert recorded
    return recorded


def remove_outcome(engine: Engine, run: str, *, revision: int | None = None) -> None:
    """The decision then has none. Its history still shows what was recorded."""

    def decide(first: Record) -> list[OutcomeRemoved]:
        _unchanged_since(first, revision)
        return [OutcomeRemoved(at=now())] if first.outcome else []

    engine.change(engine.card(run).decision, decide)


def judge_again(engine: Engine, decision: str, advised_before: str | None) -> None:
    """After the verdict that an outcome referred to was deleted, refers it to the one that now stands."""
    cards = engine.journal.decision(decision)
    if not (standing := current(cards)):
        return
    options, advised = offered(engine, standing.run)

    def decide(first: Record) -> list[Outcome]:
        earlier = first.outcome
        if not earlier or any(card.run == earlier.run for card in cards):
            return []
        followed = earlier.followed
        if advised != advised_before:
            followed = earlier.chose == advised and advised in options
        return [earlier.model_copy(update={"at": now(), "run": standing.run, "followed": followed})]

    engine.change(decision, decide)
