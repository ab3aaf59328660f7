"""The verdict as a Markdown Architectural Decision Record (MADR), proposed for people to accept."""

from decision_council.engine.result import Result
from decision_council.protocol.base import OTHER
from decision_council.reports import tally, verdict_text, words
from decision_council.reports.markdown import blocks, bullets, inline, labelled, listed, prose, section


def _option(camp: tally.Camp) -> str:
    """An advisor's case for the option, and the assumption that it would fall with."""
    points = []
    for answer in camp.first:
        left = "; it later moved away" if tally.moved_to(answer) else ""
        points.append(labelled(f"For ({answer.name}{left})", answer.position))
        points.append(labelled(f"Weakest assumption ({answer.name})", answer.weakest_assumption))
    points += [
        labelled(f"For ({a.name}, after rebuttal)", a.rebuttal.position) for a in camp.joined if a.rebuttal
    ]
    title = "Courses that were not listed" if camp.choice == OTHER else camp.choice
    return section(title, bullets(points) or "No advisor chose it.", level=3)


def adr(result: Result) -> str:
    ruling, brief = result.verdict, result.brief
    assert ruling and brief
    chosen = "none of those listed" if ruling.choice == OTHER else f"“{ruling.choice}”"
    return (
        blocks(
            f"---\nstatus: proposed\ndate: {result.created:%Y-%m-%d}\n"
            f"consulted: Decision Council run {result.run}\n---",
            verdict_text.opening(result, words.title(result)),
            section(
                "Context and Problem Statement",
                prose(brief.decision),
                labelled("Stakes", brief.stakes),
                listed(
                    [
                        *(f"{fact.fact} (source: {fact.source})" for fact in brief.facts),
                        *(f"Assumed: {assumption}" for assumption in brief.assumptions),
                    ]
                ),
            ),
            section("Decision Drivers", listed([*brief.objectives, *brief.constraints])),
            section("Considered Options", listed(option for option in brief.options if option != OTHER)),
            section(
                "Decision Outcome",
                inline(f"Chosen option: {chosen}. {ruling.bottom_line}"),
                verdict_text.confidence(result, ruling),
                verdict_text.reply(result, ruling),
                verdict_text.why(result, ruling),
                section(
                    "Consequences", verdict_text.missed(ruling), verdict_text.outside_claims(result), level=3
                ),
                section("What to do", verdict_text.to_do(result, ruling), level=3),
                section("Confirmation", verdict_text.would_change(result, ruling), level=3),
            ),
            section("Pros and Cons of the Options", *(_option(camp) for camp in tally.camps(result))),
            section("More Information", verdict_text.how(result, level=3)),
        )
        + "\n"
    )
