"""Scores the audit on files of labelled passages, and times it.

python benchmarks/audit.py [FILE ...]

With no file it scores tests/verdict/held_out.toml. The format is described in tests/audit/passages.toml.
"""

import math
import re
import sys
import timeit
import tomllib
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from decision_council.protocol.replies import Verdict
from decision_council.protocol.verdict.case import Case
from decision_council.protocol.verdict.findings import Audit, Finding
from decision_council.protocol.verdict.run import run as audit

PASSAGES = Path(__file__).parent.parent / "tests" / "verdict"
SEATS = ["contrarian", "first_principles", "expansionist", "outsider", "executor"]


class Passage(NamedTuple):
    case: Case
    wrong: str | None
    """The planted error, which a finding must name. None in a sound passage."""
    kind: str | None
    missed: bool

    def naming(self, result: Audit) -> list[Finding]:
        return [finding for finding in result.findings if self.wrong and self.wrong in finding.message]


def load(file: Path) -> Iterator[Passage]:
    for decision in tomllib.loads(file.read_text(encoding="utf-8"))["decision"]:
        for passage in decision["passages"]:
            labels = passage.get("wrong"), passage.get("kind"), passage.get("missed", False)
            yield Passage(_case(decision, passage), *labels)


def _case(decision: dict[str, Any], passage: dict[str, Any]) -> Case:
    options = dict(zip("abc", decision["options"], strict=False), o="other")
    votes = {seat: options[v] for seat, v in zip(SEATS, decision["votes"], strict=True) if v != "-"}
    inputs = decision.get("inputs", {}) | passage.get("inputs", {})
    verdict = {
        "choice": options["a"],
        "runner_up": options["b"],
        "bottom_line": f"{options['a']}.",
        "recommendation": passage["text"],
        "first_step": "Start this week.",
        "confidence": "high",
        "calculations": [_calculation(row, inputs) for row in passage.get("calcs", [])],
    }
    return Case(
        verdict=Verdict(**verdict | passage.get("verdict", {})),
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


def _calculation(row: list[Any], inputs: dict[str, list[Any]]) -> dict[str, Any]:
    used = [name for name in dict.fromkeys(re.findall(r"[a-z_]\w*", row[1])) if name in inputs]
    declared = [
        dict(zip(("name", "value", "unit", "origin"), [name, *inputs[name], "brief"], strict=False))
        for name in used
    ]
    return dict(zip(("name", "expression", "result", "unit"), row, strict=False), inputs=declared)


def rate(hits: list[bool]) -> str:
    """With its 95% Wilson interval."""
    k, n, z = sum(hits), len(hits), 1.96
    middle, half = k + z * z / 2, z * math.sqrt(k * (n - k) / n + z * z / 4)
    low, high = (abs(middle + way * half) / (n + z * z) for way in (-1, 1))
    return f"{k} of {n} ({k / n:.0%}; 95% interval {low * 100:.0f}-{high:.0%})"


def _report(title: str, scored: list[tuple[Passage, Audit]]) -> None:
    planted = [passage.naming(result) for passage, result in scored if passage.wrong]
    sound = [result for passage, result in scored if not passage.wrong]
    print(title)
    for measure, hits in {
        "errors named in a finding": [bool(found) for found in planted],
        "erroneous passages with any finding": [bool(r.findings) for passage, r in scored if passage.wrong],
        "errors named in a failed check": [any(f.failed for f in found) for found in planted],
        "sound passages with a finding": [bool(result.findings) for result in sound],
        "sound passages marked not ready": [not result.ready_to_act for result in sound],
    }.items():
        if hits:
            print(f"  {measure}: {rate(hits)}")


def _milliseconds(case: Case) -> float:
    return 1000 * min(timeit.repeat(lambda: audit(case), number=1, repeat=3))


def main(files: list[Path]) -> None:
    scored = [(passage, audit(passage.case)) for file in files for passage in load(file)]
    for passage, result in scored:
        if not passage.naming(result) if passage.wrong else result.findings:
            print("MISSED" if passage.wrong else "FALSE ALARM", passage.case.verdict.recommendation)
            print(*(f"    {finding.message}\n" for finding in result.findings), sep="", end="")
    for kind in sorted({passage.kind for passage, _ in scored if passage.kind}):
        _report(kind, [pair for pair in scored if pair[0].kind == kind])
    _report("All passages", scored)

    cases = [passage.case for passage, _ in scored]
    print(f"median audit: {median(map(_milliseconds, cases)):.1f} ms")
    table = "".join(f"order {n},{n * 37 % 9973}.50,shipped\n" for n in range(20_000))[:400_000]
    large = [case.model_copy(update={"given": (*case.given, table)}) for case in cases[:10]]
    print(f"slowest with a 400,000-character table: {max(map(_milliseconds, large)):.0f} ms")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or [PASSAGES / "held_out.toml"])
