"""Who chose what, and how the reviewers ranked them."""

from collections import Counter
from itertools import groupby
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
    say = words.language(result).say
    lines = []
    for camp in camps(result):
        if camp.first and camp.choice != OTHER:
            share = say("{votes} of {seats}", votes=len(camp.first), seats=len(result.answers))
            lines.append(f"{camp.choice}: {share} ({', '.join(answer.name for answer in camp.first)})")
    for answer in result.answers:
        if answer.choice == OTHER:
            lines.append(say("Own course ({name}): {position}", name=answer.name, position=answer.position))
    return lines


def shifts(result: Result) -> list[str]:
    say = words.language(result).say
    lines, refined = [], []
    for answer in result.answers:
        if after := moved_to(answer):
            old, new = words.quoted(result, answer.choice), words.quoted(result, after)
            lines.append(say("{name} moved from {old} to {new}.", name=answer.name, old=old, new=new))
        elif answer.rebuttal and answer.rebuttal.stance == "update":
            refined.append(answer.name)
    if refined:
        lines.append(say("Same choice, with a refined position: {names}.", names=", ".join(refined)))
    if not lines and any(answer.rebuttal for answer in result.answers):
        lines.append(say("Nobody moved."))
    return lines


def standings(result: Result) -> list[Standing]:
    sharing = Counter(score.place for score in result.scoreboard)
    ballots = [[letter for letter in r.ranking if letter not in r.left_out] for r in result.reviews]
    return [
        Standing(
            f"{score.place} (tie)" if sharing[score.place] > 1 else str(score.place),
            words.names(result, [score.seat]),
            score.letter,
            words.language(result).decimal(score.mean_rank),
            sharing[score.place] > 1,
            [ballot.index(score.letter) + 1 if score.letter in ballot else None for ballot in ballots],
        )
        for score in result.scoreboard
    ]


def scoreboard(result: Result) -> str:
    lang = words.language(result)
    places = []
    for _, group in groupby(result.scoreboard, key=lambda score: score.place):
        level = list(group)
        names, mean = words.names(result, (score.seat for score in level)), lang.decimal(level[0].mean_rank)
        places.append(
            lang.say("{names} tied at {mean}", names=names, mean=mean)
            if len(level) > 1
            else f"{names} {mean}"
        )
    return "; ".join(places)


def agreement(result: Result) -> str | None:
    if not (found := result.agreement):
        return None
    lang = words.language(result)
    said = {
        "at chance": lang.say("Reviewer agreement is at chance, so the ranking says nothing"),
        "weak": lang.say("Reviewer agreement is weak and could be chance"),
        "clear": lang.say("Reviewer agreement is clearly above chance"),
    }[found.level]
    return lang.say(
        "{agreement} (Kendall's W {w}; random ballots give {chance}).",
        agreement=said,
        w=lang.decimal(found.w),
        chance=lang.decimal(found.chance),
    )


def reviewer(result: Result, call: str) -> str:
    return next(state.label for state in result.calls if state.id == call)
