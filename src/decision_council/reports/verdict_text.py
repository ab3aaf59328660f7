"""The verdict as Markdown: the advice, then a rule, then how the council got there."""

from decision_council.engine.result import Result, Verdict
from decision_council.protocol.claims import CheckedFact
from decision_council.reports import account, tally, words, working
from decision_council.reports.markdown import (
    blocks,
    bold,
    bullets,
    emphasised,
    fenced,
    grid,
    inline,
    labelled,
    listed,
    prose,
    quote,
    section,
)
from decision_council.reports.words import language


def notice(result: Result, said: words.Notice | None) -> str:
    if not said:
        return ""
    lines = listed(said.lines) if len(said.lines) > 1 else inline("".join(said.lines))
    command = f"{language(result).say('Carry on with:')} `{said.command}`" if said.command else ""
    return quote(bold(said.headline), lines, command)


def opening(result: Result, title: str) -> str:
    """The heading, with all that must be read before the advice."""
    return blocks(
        notice(result, words.superseded(result)),
        notice(result, words.status(result)),
        f"# {inline(title)}" if title else "",
        notice(result, words.stand_in(result)),
        notice(result, words.follow_up(result)),
        notice(result, words.failed_checks(result)),
    )


def confidence(result: Result, ruling: Verdict) -> str:
    level, cap = inline(words.confidence(result, ruling)), words.cap(result, ruling)
    rest = words.sentences(ruling.confidence_reason, words.flipped(result))
    lead = f"**{level}** ({inline(cap)})." if cap else f"**{words.stop(level)}**"
    return f"{lead} {inline(rest)}".strip()


def reply(result: Result, ruling: Verdict) -> str:
    label = words.reply_label(result)
    return labelled(label, ruling.response) if label else ""


def letter(result: Result, ruling: Verdict) -> str:
    """The chair's own piece. Its shape is the chair's, since fixed headings were judged worse."""
    return blocks(
        *(blocks(prose(block.text), grid(block.rows, emphasised)) for block in words.why(ruling)),
        prose(ruling.professional),
        facts(result, words.disproved(result)),
    )


def _in_doubt(result: Result, ruling: Verdict) -> bool:
    return ruling.confidence == "low" or bool(words.flipped(result))


def footing(result: Result, ruling: Verdict) -> str:
    """What code and the chair say about the advice. It follows the rule, since it was judged to muddy the advice."""
    say = language(result).say
    return blocks(
        "" if _in_doubt(result, ruling) else confidence(result, ruling),
        labelled(say("First step"), ruling.first_step),
        inline(ruling.against_model or ""),
        labelled(say("Not confirmed by a source"), words.unconfirmed(result)),
    )


def records(result: Result, ruling: Verdict) -> str:
    say = language(result).say
    fixes = bullets(
        f"{inline(fix.why)}\n"
        + bullets([labelled(say("Before"), fix.before), labelled(say("After"), fix.after)])
        for fix in ruling.fixes
    )
    return blocks(
        blocks(inline(say("The fixes:")), fixes) if fixes else "",
        inline(working.close_call(result)),
        inline(words.door(result, ruling) or ""),
        labelled(say("If this goes wrong"), ruling.pre_mortem),
        bullets(labelled(words.due(result, wire), words.tripwire(result, wire)) for wire in ruling.tripwires),
        labelled(say("Not confirmed by a source"), words.unconfirmed(result, key=False)),
    )


def facts(result: Result, checked: list[CheckedFact]) -> str:
    return bullets(labelled(words.standing(result, each), words.fact(result, each)) for each in checked)


def lead(result: Result, ruling: Verdict) -> str:
    """What stands between the bottom line and the reasons."""
    return blocks(confidence(result, ruling) if _in_doubt(result, ruling) else "", reply(result, ruling))


def _ruling(result: Result, ruling: Verdict) -> str:
    return blocks(bold(ruling.bottom_line), lead(result, ruling), letter(result, ruling))


def _returned(result: Result) -> str:
    """Without a verdict, all that came back is shown, apart from the chair's draft."""
    say = language(result).say
    answers = [
        section(
            answer.name,
            labelled(say("Position"), answer.position),
            prose(answer.argument),
            listed(words.sentences(found.claim, found.evidence) for found in answer.findings),
            labelled(say("Choice"), words.choice(result, answer)),
            labelled(say("After rebuttal"), answer.rebuttal.position if answer.rebuttal else None),
            level=3,
        )
        for answer in result.answers
    ]
    if result.straight_answer:
        answers.append(
            section(say("One answer, with no council"), prose(result.straight_answer.advice), level=3)
        )
    all_missed = dict.fromkeys(review.all_missed or "" for review in result.reviews)
    return blocks(
        section(
            say("The options"), listed(result.brief.options[:-1]) if result.brief and not answers else ""
        ),
        section(say("Answers so far (not a verdict)"), *answers),
        section(say("What reviewers say the answers missed"), listed(all_missed)),
        section(say("Moderator"), prose(result.moderator.consideration if result.moderator else None)),
        section(say("Research"), facts(result, result.evidence)),
    )


def _group(label: str, lines: list[str]) -> str:
    if len(lines) > 1:
        return f"{bold(label)}\n{listed(lines)}"
    return labelled(label, "".join(lines))


def debate(result: Result, ruling: Verdict) -> list[str]:
    say = language(result).say
    second, alone = words.runner_up(ruling), account.against_one_answer(result)
    added = [alone] if alone else []
    added += [account.added(result, finding) for finding in result.added]
    choice = [
        labelled(say("Choice"), words.stop(words.option(result, ruling.choice))),
        labelled(say("Runner-up"), second),
    ]
    clashes = [
        labelled(say("Crux of a clash"), clash.crux)
        + "\n"
        + listed(account.view(result, side) for side in clash.sides)
        for clash in ruling.clashes
    ]
    return [
        " ".join(choice) if second else "",
        *(labelled(say("Agreed"), account.view(result, view)) for view in ruling.agreements),
        *map(str.strip, clashes),
        labelled(say("Dissent"), ruling.dissent),
        labelled(say("Why the chair overruled the majority"), ruling.overrule_reason),
        _group(say("Blind spots"), [account.blind_spot(result, spot) for spot in ruling.blind_spots]),
        _group(say("What the council added to one answer"), added),
    ]


def _panel(result: Result) -> list[str]:
    say = language(result).say
    ranks = tally.scoreboard(result)
    lines = [
        _group(say("First vote"), tally.first_vote(result)),
        labelled(say("After rebuttal"), " ".join(tally.shifts(result))),
    ]
    if result.verdict and (red := result.red_team):
        lines.append(labelled(account.red_team_label(result, red), account.attack(result, red)))
    if result.verdict and not words.reply_label(result):
        lines.append(labelled(say("Response to the challenges"), result.verdict.response))
    if ranks:
        lines.append(
            labelled(say("Reviewers' mean rank (1 is best)"), words.sentences(ranks, tally.agreement(result)))
        )
    return lines


def _stress(result: Result) -> str:
    if not (stress := result.stress):
        return ""
    return blocks(
        inline(stress.summary),
        listed(account.trial(result, trial) for trial in stress.trials if not trial.held),
        labelled(language(result).say("One answer, with no council"), account.plain_answer(result)),
    )


def _working(result: Result, ruling: Verdict) -> str:
    say = language(result).say
    parts = []
    if working.declared(ruling):
        parts.append(
            bullets(
                labelled(words.spaced(c.name) or say("Figure"), working.calculation(c))
                for c in working.declared(ruling)
            )
        )
    elif model := result.model:
        parts += [
            grid(working.inputs(result, model)),
            fenced(model.code, "python") if model.code.strip() else "",
            grid(working.figures(result, model)),
            *map(grid, working.other_tables(result, model)),
            inline(working.method(result, model)),
        ]
    return blocks(
        *parts,
        bullets(
            [
                *map(inline, working.far_flips(result)),
                labelled(say("Proposed by the chair, not computed"), working.proposed(ruling)),
                *(labelled(say("Unconfirmed"), doubt) for doubt in account.doubts(result)),
                *(
                    labelled(words.standing(result, f), words.fact(result, f))
                    for f in account.checked_claims(result)
                ),
            ]
        ),
    )


def how(result: Result, level: int = 2) -> str:
    """The account of the panel, and the working."""
    say, ruling = language(result).say, result.verdict
    panel = [*debate(result, ruling), *_panel(result)] if ruling else _panel(result)
    outcome = account.outcome(result, result.outcome) if result.outcome else ""
    return blocks(
        section(
            say("How the council got there") if ruling else say("The panel"), bullets(panel), level=level
        ),
        section(say("Stress test"), _stress(result), level=level),
        section(say("Outcome"), inline(outcome), level=level),
        section(say("About this run"), listed(account.limits(result)), level=level),
        section(say("The working"), _working(result, ruling) if ruling else "", level=level),
        inline(account.footer(result)),
    )


def body(result: Result) -> str:
    return _ruling(result, result.verdict) if result.verdict else _returned(result)


def advice(result: Result) -> str:
    """The part above the rule. A verdict opens with its answer, and the question heads what follows."""
    return blocks(opening(result, "" if result.verdict else words.title(result)), body(result)) + "\n"


def after_advice(result: Result) -> str:
    if not (ruling := result.verdict):
        return how(result)
    kept = section(language(result).say("For your records"), records(result, ruling))
    return blocks(footing(result, ruling), kept, how(result))


def verdict(result: Result) -> str:
    title = f"# {inline(words.title(result))}" if result.verdict else ""
    return f"{advice(result)}\n---\n\n{blocks(title, after_advice(result))}\n"


def recap(result: Result) -> str:
    """The bottom line again, never without what qualifies it."""
    assert result.verdict and result.audit
    notices = [words.superseded(result), words.status(result), words.failed_checks(result)]
    warnings = [inline(said.headline) for said in notices if said]
    level = inline(words.stop(words.confidence(result, result.verdict)))
    return " ".join([*warnings, bold(result.verdict.bottom_line), level])
