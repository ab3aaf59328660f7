"""Scores the audit on the labelled passages, and times it.

python benchmarks/audit.py             the passages that the checks may be tuned on
python benchmarks/audit.py --held-out  the third of verdicts.toml that they may not
"""

import re
import sys
import timeit
import tomllib
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from statistics import median
from typing import Any

from decision_council.audit import audit
from decision_council.audit.case import Case
from decision_council.protocol.replies import Verdict

TESTS = Path(__file__).parent.parent / "tests" / "audit"
SEATS = ["contrarian", "first_principles", "expansionist", "outsider", "executor"]


def labelled(*, held_out: bool) -> list[tuple[Case, str | None]]:
    """Each passage as a case, with its planted error if it has one."""
    pairs = [pair for at, pair in enumerate(_cases("verdicts.toml"), 1) if (at % 3 == 0) == held_out]
    return pairs if held_out else [*pairs, *_cases("passages.toml")]


def _calculation(row: list[Any], inputs: dict[str, list[Any]]) -> dict[str, Any]:
    used = [name for name in dict.fromkeys(re.findall(r"[a-z_]+", row[1])) if name in inputs]
    declared = [
        dict(zip(("name", "value", "unit", "origin"), [name, *inputs[name], "brief"], strict=False))
        for name in used
    ]
    return dict(zip(("name", "expression", "result", "unit"), row, strict=False), inputs=declared)


def _cases(file: str) -> Iterator[tuple[Case, str | None]]:
    for decision in tomllib.loads((TESTS / file).read_text(encoding="utf-8"))["decision"]:
        options = dict(zip("abo", [*decision["options"], "other"], strict=True))
        votes = {s: options[v] for s, v in zip(SEATS, decision["votes"], strict=True) if v != "-"}
        for passage in decision["passages"]:
            inputs = decision.get("inputs", {}) | passage.get("inputs", {})
            calculations = [_calculation(row, inputs) for row in passage.get("calcs", [])]
            verdict = Verdict(
                choice=options["a"],
                runner_up=options["b"],
                bottom_line=f"{options['a']}.",
                recommendation=passage["text"],
                first_step="Start this week.",
                confidence="high",
                calculations=calculations,
                **passage.get("verdict", {}),
            )
            case = Case(
                verdict=verdict,
                today=date(2027, 1, 11),
                given=(decision["given"], *decision["options"]),
                sources=decision.get("sources", ()),
                assumptions=decision.get("assumed", ()),
                names={seat: seat.replace("_", " ").title() for seat in SEATS},
                first_votes=votes,
                votes=votes,
                said=decision.get("said", {}),
                missing_seats=len(SEATS) - len(votes),
                reviews=len(votes),
            )
            yield case, passage.get("wrong")


def _milliseconds(case: Case) -> float:
    return 1000 * min(timeit.repeat(lambda: audit(case), number=1, repeat=3))


def main() -> None:
    pairs = labelled(held_out="--held-out" in sys.argv)
    caught = failed = alarms = blocked = 0
    for case, wrong in pairs:
        result = audit(case)
        naming = [finding for finding in result.findings if wrong and wrong in finding.message]
        caught += bool(naming)
        failed += any(finding.failed for finding in naming)
        alarms += bool(result.findings and not wrong)
        blocked += not (wrong or result.ready_to_act)
        if not naming if wrong else result.findings:
            print("MISSED" if wrong else "FALSE ALARM", case.verdict.recommendation)
            print(*(f"    {finding.message}\n" for finding in result.findings), sep="", end="")
    planted = sum(wrong is not None for _, wrong in pairs)
    print(f"caught {caught} of {planted} planted errors, {failed} as failed checks")
    print(f"false alarms on {alarms} of {len(pairs) - planted} sound passages, {blocked} marked not ready")
    print(f"median audit: {median(_milliseconds(case) for case, _ in pairs):.1f} ms")

    table = "".join(f"order {n},{n * 37 % 9973}.50,shipped\n" for n in range(20_000))[:400_000]
    large = [case.model_copy(update={"given": (*case.given, table)}) for case, _ in pairs[:10]]
    print(f"slowest with a 400,000-character table: {max(map(_milliseconds, large)):.0f} ms")


if __name__ == "__main__":
    main()
