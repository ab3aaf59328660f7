"""What the user chose, and how it went."""

import re
from collections.abc import Sequence

from decision_council.engine import Engine, now
from decision_council.errors import Conflict, InputError
from decision_council.inputs.intake import checked_text
from decision_council.protocol import briefing
from decision_council.protocol.base import OTHER
from decision_council.protocol.events import Outcome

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
    result = engine.result(run)
    if result.verdict is None:
        raise Conflict(f"Run {run} has no verdict (it is {result.status}), so it can have no outcome.")
    return briefing.brief(engine.record(run)).options[:-1], result.verdict.choice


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


def record_outcome(
    engine: Engine, run: str, chose: str, went: str | None, note: str | None, followed: bool | None = None
) -> Outcome:
    """Takes the place of any earlier outcome. `went` is None, or "unknown", until the result is known."""
    went = (went or "unknown").strip().casefold()
    if went not in (*RESULTS, "unknown"):
        raise InputError(f"How it went must be well, mixed, badly or unknown, not {went[:100]!r}.")
    chose, followed = settle(checked_text(chose, "choice"), *offered(engine, run), followed)
    outcome = Outcome.model_validate(
        {
            "at": now(),
            "chose": chose,
            "followed": followed,
            "went": went if went in RESULTS else None,
            "note": checked_text(note, "note") if note and note.strip() else None,
        }
    )
    engine.change(run, lambda _: [outcome])
    return outcome
