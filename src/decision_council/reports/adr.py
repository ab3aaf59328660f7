"""The verdict as a Markdown Architectural Decision Record (MADR), proposed for people to accept."""

from decision_council.engine.result import Result, Verdict
from decision_council.protocol.base import OTHER
from decision_council.protocol.replies import Brief
from decision_council.reports import tally, verdict_text, words
from decision_council.reports.markdown import blocks, bullets, inline, labelled, listed, prose, section


def _context(result: Result, brief: Brief) -> str:
    say = words.language(result).say
    facts = [f"{fact.fact} ({say('Source: {source}', source=fact.source)})" for fact in brief.facts]
    assumed = [say("Assumed: {words}", words=assumption) for assumption in brief.assumptions]
    return blocks(prose(brief.decision), labelled(say("Stakes"), brief.stakes), listed([*facts, *assumed]))


def _outcome(result: Result, ruling: Verdict) -> str:
    say = words.language(result).say
    chosen = say("Chosen option: {choice}.", choice=words.quoted(result, ruling.choice))
    return blocks(
        inline(f"{chosen} {ruling.bottom_line}"),
        verdict_text.lead(result, ruling),
        verdict_text.letter(result, ruling),
        verdict_text.footing(result, ruling),
        section(say("Confirmation"), verdict_text.records(result, ruling), level=3),
    )


def _option(result: Result, camp: tally.Camp) -> str:
    """An advisor's case for the option, and the assumption that it would fall with."""
    say = words.language(result).say
    points = []
    for answer in camp.first:
        if tally.moved_to(answer):
            points.append(labelled(say("For ({name}, before rebuttal)", name=answer.name), answer.position))
        else:
            points.append(labelled(say("For ({name})", name=answer.name), answer.position))
        points.append(labelled(f"{say('Weakest assumption')} ({answer.name})", answer.weakest_assumption))
    for answer in camp.joined:
        if answer.rebuttal:
            points.append(
                labelled(say("For ({name}, after rebuttal)", name=answer.name), answer.rebuttal.position)
            )
    title = say("Courses of their own") if camp.choice == OTHER else camp.choice
    return section(title, bullets(points) or say("No advisor chose it."), level=3)


def adr(result: Result) -> str:
    ruling, brief, say = result.verdict, result.brief, words.language(result).say
    assert ruling and brief
    front = f"status: proposed\ndate: {result.created:%Y-%m-%d}\nconsulted: Decision Council run {result.run}"
    parts = [
        f"---\n{front}\n---",
        verdict_text.opening(result, words.title(result)),
        section(say("Context and Problem Statement"), _context(result, brief)),
        section(say("Decision Drivers"), listed([*brief.objectives, *brief.constraints])),
        section(say("Considered Options"), listed(option for option in brief.options if option != OTHER)),
        section(say("Decision Outcome"), _outcome(result, ruling)),
        section(
            say("Pros and Cons of the Options"), *(_option(result, camp) for camp in tally.camps(result))
        ),
        section(say("More Information"), verdict_text.how(result, level=3)),
    ]
    return blocks(*parts) + "\n"
