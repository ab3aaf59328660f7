"""Runs every check and gathers what they found."""

import re

from decision_council.protocol.verdict import (
    agreement,
    calculations,
    dates,
    quotations,
    splits,
    sums,
    tracing,
    units,
)
from decision_council.protocol.verdict.break_even import break_evens
from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.confidence import capped
from decision_council.protocol.verdict.findings import Audit, Finding
from decision_council.protocol.verdict.known import Known
from decision_council.protocol.verdict.mention import Mention
from decision_council.protocol.verdict.prose import (
    MAX_FIGURES,
    MAX_PROSE,
    Checks,
    Sentence,
    Working,
    brief,
    passages,
    sentences,
)
from decision_council.protocol.verdict.quantity import Quantity, written
from decision_council.protocol.verdict.rounding import says
from decision_council.protocol.verdict.sheet import MAX_CALCULATIONS, Sheet

# A bare "it depends", or the prompt's own instruction, which small models copy out.
_NO_ANSWER = re.compile(
    r"^\W*(?:it (?:all |really )?depends\W*)?$|\btells? the asker what to do|what to do, in one sentence",
    re.I,
)


def run(case: Case) -> Audit:
    verdict = case.verdict
    prose, sheet = sentences(verdict), Sheet(verdict)
    deciding = [sentence for sentence in prose if sentence.deciding]
    known = Known((*case.given, *case.sources, *case.assumptions))
    worked = [
        w
        for s in prose
        for w in (*sums.workings(s), *splits.workings(s), *units.workings(s))
        if not _quoted(w, known)
    ]
    evens = break_evens(verdict, sheet)

    declared = calculations.declared(sheet, known)
    solved = [v for e in evens if e.flips_at for v in (e.flips_at, e.flips_at * e.display_scale / 100)]
    declared.inputs.extend(map(Quantity, solved))
    declared.inputs.extend(written(working.sentence, working.figure) for working in worked[:MAX_FIGURES])
    declared.inputs.extend(dates.spans([*known.sentences, *deciding], case.today))
    results = [
        _commitment(verdict.bottom_line),
        *calculations.checks(verdict, sheet, deciding, known),
        *_written(worked, deciding, sheet),
        *dates.checks(case, prose, known.sentences),
        *tracing.checks(deciding, known, declared, [working.figure for working in worked]),
        *agreement.checks(case, prose),
        *quotations.checks(case),
        *_claims(case),
        *_limits(case),
    ]
    findings: dict[str, Finding] = {}
    for finding in sorted(
        filter(None, results), key=lambda f: (not (f.failed and f.deciding), not f.deciding)
    ):
        findings.setdefault(finding.message, finding)
    confidence, reasons = capped(case, list(findings.values()))
    return Audit(
        ready_to_act=not any(finding.failed and finding.deciding for finding in findings.values()),
        findings=list(findings.values()),
        checks=len(results),
        confidence=confidence,
        cap_reasons=reasons,
        break_evens=evens,
    )


def _commitment(bottom_line: str) -> Finding | None:
    if not _NO_ANSWER.search(bottom_line[:500]):
        return None
    message = f"The bottom line is “{brief(bottom_line)}”, which does not say what to do."
    return Finding(kind="claim", message=message, failed=True, deciding=True)


def _quoted(working: Working, known: Known) -> bool:
    """In "$49 a month, or $490 a year" the second may be the user's own annual price."""
    if working.kind != "unit" or working.right:
        return False
    offered = working.figure.currency and Mention(working.sentence, working.figure).proposed
    given = any(figure.value == working.figure.value for figure in known.figures)
    return bool(offered or given) and working.sentence.before(working.figure).endswith("or ")


def _written(worked: list[Working], deciding: list[Sentence], sheet: Sheet) -> Checks:
    results = zip(sheet.rows, sheet.work({}), strict=True)
    declared = [(row.calculation.result, true) for row, true in results if isinstance(true, float)]
    for working in worked:
        figure = working.figure
        if working.right:
            yield None
        # A wrong sum that is both declared and written out is one mistake.
        elif not any(
            says(figure, claimed) and abs(true - working.answers[0]) < 1e-6 for claimed, true in declared
        ):
            value = figure.value / (100 if figure.percent else 1)
            decides = working.sentence.deciding or calculations.stands_in(deciding, value)
            yield Finding(kind=working.kind, message=working.message, failed=working.sure, deciding=decides)


def _claims(case: Case) -> Checks:
    if case.fatal_ignored:
        message = "The red team found a fatal flaw in the draft, and the chair left its advice unchanged."
        yield Finding(kind="claim", message=message, failed=False, deciding=True)
    for claim in case.refuted_claims:
        message = f"The verdict rests on “{brief(claim, 200)}”, which the fact-check found false."
        yield Finding(kind="claim", message=message, failed=True, deciding=True)
    for claim in case.unverified_claims:
        message = f"The verdict rests on “{brief(claim, 200)}”, which nothing confirmed."
        yield Finding(kind="claim", message=message, failed=False, deciding=True)


def _limits(case: Case) -> Checks:
    if len(case.verdict.calculations) > MAX_CALCULATIONS:
        message = (
            f"Only the first {MAX_CALCULATIONS} of {len(case.verdict.calculations)} calculations were"
            " checked."
        )
        yield Finding(kind="arithmetic", message=message, failed=False, deciding=False)
    if sum(map(len, passages(case.verdict))) > MAX_PROSE:
        message = f"Only the first {MAX_PROSE:,} characters of the verdict were checked."
        yield Finding(kind="claim", message=message, failed=False, deciding=False)
