"""The verdict as Markdown, in the order a reader needs it."""

from decision_council.engine.result import Result, Verdict
from decision_council.reports import tally, words
from decision_council.reports.markdown import blocks, bullets, inline, labelled, listed, prose, quote, section


def notice(said: words.Notice | None) -> str:
    if not said:
        return ""
    lines = listed(said.lines) if len(said.lines) > 1 else inline("".join(said.lines))
    return quote(f"**{said.headline}**", lines, f"Carry on with: `{said.command}`" if said.command else "")


def confidence(result: Result, ruling: Verdict) -> str:
    # Under a cap, the reason argues for the chair's own level and must not pass for the audit's.
    capped = f" (capped; the chair said {ruling.chair_confidence})" * bool(words.confidence_cap(result))
    door = f"**{words.DOORS[ruling.door]}.**" if ruling.door else ""
    reason = inline(ruling.confidence_reason and words.stop(ruling.confidence_reason))
    reason = f"The chair's reason: {reason}" if capped and reason else reason
    return " ".join(filter(None, [f"**Confidence: {ruling.confidence}**{capped}.", reason, door]))


def audit(result: Result) -> str:
    if not (checked := result.audit):
        return ""
    return quote(
        "" if checked.ready_to_act else f"**{words.NOT_READY}**",
        labelled(words.AUDIT_LABEL, words.audit_summary(checked)),
        bullets(
            [
                *(labelled(words.finding_label(each), each.message) for each in words.findings(checked)),
                *(labelled(words.standing(claim), words.fact(claim)) for claim in words.doubted(result)),
                *(labelled("Break-even", each.sentence) for each in checked.break_evens),
                inline(words.confidence_cap(result) or ""),
                inline(words.flipped(result) or ""),
            ]
        ),
    )


def fixes(ruling: Verdict) -> str:
    return bullets(
        f"{inline(fix.why)}\n" + bullets([labelled("Before", fix.before), labelled("After", fix.after)])
        for fix in ruling.fixes
    )


def tripwires(ruling: Verdict) -> str:
    return bullets(
        labelled(wire.date or "Any time", f"{words.stop(wire.signal)} Then: {wire.action}")
        for wire in ruling.tripwires
    )


def debate(result: Result, ruling: Verdict) -> str:
    clashes = [
        labelled("Crux of a clash", clash.crux)
        + "\n"
        + listed(words.view(result, side) for side in clash.sides)
        for clash in ruling.clashes
    ]
    agreed = [labelled("Agreed", words.view(result, view)) for view in ruling.agreements]
    return bullets([*agreed, *map(str.strip, clashes), labelled("Dissent", ruling.dissent)])


def _ruling(result: Result, ruling: Verdict) -> str:
    second = words.runner_up(ruling)
    choice = [labelled("Choice", words.stop(words.option(ruling.choice))), labelled("Runner-up", second)]
    return blocks(
        f"**{inline(ruling.bottom_line)}**",
        confidence(result, ruling),
        audit(result),
        section(
            "Recommendation",
            " ".join(choice) if second else "",
            prose(ruling.recommendation),
            labelled("Why the chair overruled the majority", ruling.overrule_reason),
            labelled(words.response_label(result), ruling.response),
        ),
        section("Fixes", fixes(ruling)),
        section("First step", prose(ruling.first_step)),
        section("Agreement and dissent", debate(result, ruling)),
        section("Blind spots", listed(f"{spot.point} ({words.origin(spot)})" for spot in ruling.blind_spots)),
        section("If it goes wrong", labelled("Pre-mortem", ruling.pre_mortem), tripwires(ruling)),
        section("Professional advice", prose(ruling.professional)),
    )


def _returned(result: Result) -> str:
    """Without a verdict, all that came back is shown, apart from the chair's draft."""
    answers = [
        section(
            answer.name,
            labelled("Position", answer.position),
            prose(answer.argument),
            labelled("Choice", words.choice(answer)),
            labelled("After rebuttal", answer.rebuttal.position if answer.rebuttal else None),
            level=3,
        )
        for answer in result.answers
    ]
    missed = dict.fromkeys(review.all_missed or "" for review in result.reviews)
    return blocks(
        section("The options", listed(result.brief.options[:-1]) if result.brief and not answers else ""),
        section("Answers so far (not a verdict)", *answers),
        section("What reviewers say the answers missed", listed(missed)),
        section("Moderator", prose(result.moderator.consideration if result.moderator else None)),
        section("Research", bullets(labelled(words.standing(f), words.fact(f)) for f in result.evidence)),
    )


def _panel(result: Result) -> str:
    red = result.red_team if result.verdict else None
    ranks = tally.scoreboard(result)
    return bullets(
        [
            f"**First vote**\n{listed(tally.first_vote(result))}" if result.answers else "",
            labelled("After rebuttal", " ".join(tally.shifts(result))),
            labelled(f"Red team, on the draft ({red.severity})", words.attack(red)) if red else "",
            labelled(
                "Reviewers' mean rank (1 is best)", ranks and f"{ranks}. {tally.agreement(result) or ''}"
            ),
        ]
    )


def _stress(result: Result) -> str:
    if not (stress := result.stress):
        return ""
    return blocks(
        inline(stress.summary),
        listed(words.trial(trial) for trial in stress.trials if not trial.held),
        labelled("One plain answer, with no council", words.plain_answer(stress.plain)),
    )


def body(result: Result) -> str:
    return blocks(
        _ruling(result, result.verdict) if result.verdict else _returned(result),
        section("The panel", _panel(result)),
        section("Stress test", _stress(result)),
        section("Outcome", inline(words.outcome(result.outcome)) if result.outcome else ""),
        section("About this run", listed(words.limits(result))),
        inline(words.footer(result)),
    )


def recap(result: Result) -> str:
    """The bottom line again, never without what qualifies it."""
    assert result.verdict and result.audit
    said = words.status(result)
    warnings = [said.headline if said else "", "" if result.audit.ready_to_act else words.NOT_READY]
    confidence = f"Confidence: {result.verdict.confidence}."
    return " ".join(filter(None, [*warnings, f"**{inline(result.verdict.bottom_line)}**", confidence]))


def verdict(result: Result) -> str:
    heading = f"# {inline(words.title(result))}"
    return blocks(notice(words.status(result)), heading, notice(words.follow_up(result)), body(result)) + "\n"
