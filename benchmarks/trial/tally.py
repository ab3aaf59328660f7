"""Counts the ballots and the marks."""

import json
from statistics import fmean, median

from decision_council.service.decisions.scores import wilson

ARMS = ("council", "one", "revised")
JUDGES = 3


def letters(case_number, judge):
    """Letter to arm. Across a case's three judges, each arm stands under each letter once."""
    turn = (case_number + judge) % len(ARMS)
    order = ARMS if case_number % 2 else ARMS[::-1]
    return dict(zip("ABC", [*order[turn:], *order[:turn]], strict=True))


def _ballots(work, number, name):
    for judge in range(JUDGES):
        ballot, arms = (
            json.loads((work / f"judge-{judge}" / name / "ballot.json").read_text()),
            letters(number, judge),
        )
        yield {
            "ranking": [arms[letter] for letter in ballot["ranking"]],
            "scores": {arms[letter]: score for letter, score in ballot["scores"].items()},
            "reasons": {arms[letter]: why for letter, why in ballot["reasons"].items()},
        }


def gather(work, names, councils):
    cases = {}
    for number, name in enumerate(names):
        marks = json.loads((work / "marker" / name / "marks.json").read_text())
        cases[name] = {
            "ballots": list(_ballots(work, number, name)),
            "marks": {arm: marks[letter] for letter, arm in letters(number, 0).items()},
            "words": {arm: len((work / arm / f"{name}.md").read_text("utf-8").split()) for arm in ARMS},
            "characters": councils.characters(name),
            "rounds": councils.rounds(name),
        }
    return cases


def _votes(case, rival):
    return sum(each["ranking"].index("council") < each["ranking"].index(rival) for each in case["ballots"])


def summary(cases):
    lines = []
    for rival in ARMS[1:]:
        votes = {name: _votes(case, rival) for name, case in cases.items()}
        won = sum(2 * count > JUDGES for count in votes.values())
        low, high = wilson(won, len(cases))
        lines.append(
            f"Preferred over {rival}: {won} of {len(cases)} cases (95%: {low:.0%} to {high:.0%}), "
            f"{sum(votes.values())} of {JUDGES * len(cases)} ballots. {votes}"
        )
    for arm in ARMS:
        score = fmean(each["scores"][arm] for case in cases.values() for each in case["ballots"])
        marks = [case["marks"][arm] for case in cases.values()]
        planted = [each["planted_truth"] for each in marks if each["planted_truth"] is not None]
        lines.append(
            f"{arm}: {score:.1f} of 10; right choice {sum(each['right_choice'] for each in marks)} of {len(marks)}; "
            f"planted truth {sum(planted)} of {len(planted)}; expert points {sum(each['raised'] for each in marks)} "
            f"of {sum(each['of'] for each in marks)}; median {median(c['words'][arm] for c in cases.values())} words"
        )
    tokens = median(case["characters"] for case in cases.values()) / 4
    mended = sum("mend" in case["rounds"] for case in cases.values())
    repaired = sum("repair_model" in case["rounds"] for case in cases.values())
    lines.append(
        f"Council: median {tokens:,.0f} tokens at four characters each; {mended} mended, {repaired} models repaired"
    )
    return "\n".join(lines)
