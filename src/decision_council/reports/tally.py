"""Who chose what, and how the reviewers ranked them."""

from collections import Counter
from typing import NamedTuple

from decision_council.engine.result import Answer, Result
from decision_council.protocol.base import OTHER
from decision_council.reports import words


class Camp(NamedTuple):
    choice: str
    first: list[Answer]
    joined: list[Answer]
    """Came over after rebuttal."""
    chosen: bool

    @property
    def final(self) -> int:
        return len(self.joined) + sum(not moved_to(answer) for answer in self.first)


class Standing(NamedTuple):
    place: str
    name: str
    letter: str
    mean_rank: str
    tied: bool
    ranks: list[int | None]
    """From each reviewer, as counted. None is an own vote, left out."""


def moved_to(answer: Answer) -> str | None:
    return answer.rebuttal.choice if answer.rebuttal and answer.rebuttal.choice != answer.choice else None


def camps(result: Result) -> list[Camp]:
    """Every listed option, then whoever chose none of them."""
    chosen = result.verdict.choice if result.verdict else None
    options = [*(result.brief.options if result.brief else ()), *(a.choice for a in result.answers), OTHER]
    found = [
        Camp(
            choice,
            [answer for answer in result.answers if answer.choice == choice],
            [answer for answer in result.answers if moved_to(answer) == choice],
            choice == chosen,
        )
        for choice in dict.fromkeys(options)
    ]
    shown = [camp for camp in found if camp.choice != OTHER or camp.first or camp.joined or camp.chosen]
    return sorted(shown, key=lambda camp: (camp.choice == OTHER, -len(camp.first)))


def first_vote(result: Result) -> list[str]:
    """Unlisted courses are never added up, since they need not be the same one."""
    listed = [
        f"{camp.choice}: {len(camp.first)} of {len(result.answers)} ({', '.join(a.name for a in camp.first)})"
        for camp in camps(result)
        if camp.first and camp.choice != OTHER
    ]
    return listed + [f"Own course ({a.name}): {a.position}" for a in result.answers if a.choice == OTHER]


def shifts(result: Result) -> list[str]:
    rebutted = [(answer, answer.rebuttal) for answer in result.answers if answer.rebuttal]
    moved = [
        f"{answer.name} moved from {words.quoted(answer.choice)} to {words.quoted(said.choice)}."
        for answer, said in rebutted
        if moved_to(answer)
    ]
    refined = [answer.name for answer, said in rebutted if said.stance == "update" and not moved_to(answer)]
    kept = [f"Same choice, with a refined position: {', '.join(refined)}."] * bool(refined)
    return moved + kept or ["Nobody moved."] * bool(rebutted)


def standings(result: Result) -> list[Standing]:
    sharing = Counter(score.place for score in result.scoreboard)
    ballots = [[letter for letter in r.ranking if letter not in r.left_out] for r in result.reviews]
    return [
        Standing(
            f"{score.place}{' (tie)' * (sharing[score.place] > 1)}",
            words.names(result, [score.seat]),
            score.letter,
            f"{score.mean_rank:.2f}",
            sharing[score.place] > 1,
            [ballot.index(score.letter) + 1 if score.letter in ballot else None for ballot in ballots],
        )
        for score in result.scoreboard
    ]


def scoreboard(result: Result) -> str:
    places: dict[int, list[str]] = {}
    for score in result.scoreboard:
        places.setdefault(score.place, []).append(score.seat)
    means = {score.place: score.mean_rank for score in result.scoreboard}
    return "; ".join(
        f"{words.names(result, seats)} {'tied at ' * (len(seats) > 1)}{means[place]:.2f}"
        for place, seats in places.items()
    )


def agreement(result: Result) -> str | None:
    if not (found := result.agreement):
        return None
    said = {
        "at chance": "Reviewer agreement is at chance, so the ranking says nothing",
        "weak": "Reviewer agreement is weak and could be chance",
        "clear": "Reviewer agreement is clearly above chance",
    }[found.level]
    return f"{said} (Kendall's W {found.w:.2f}; random ballots give {found.chance:.2f})."


def reviewer(result: Result, call: str) -> str:
    return next(state.label for state in result.calls if state.id == call)
