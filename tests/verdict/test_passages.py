"""The labelled passages that the checks were tuned on."""

import pytest

from benchmarks.audit import PASSAGES, load, main, rate
from decision_council.protocol.verdict.run import run as audit


@pytest.mark.parametrize("file", ["passages.toml", "verdicts.toml"])
def test_each_passage_is_judged_as_its_labels_say(file):
    surprises = []
    for passage in load(PASSAGES / file):
        result = audit(passage.case)
        assert passage.wrong or result.ready_to_act, passage.case.verdict.recommendation
        right = bool(passage.naming(result)) if passage.wrong else not result.findings
        if right == passage.missed:
            surprises.append((passage.case.verdict.recommendation, result.findings))
    assert surprises == []


@pytest.mark.parametrize(
    ("hits", "total", "words"),
    [(13, 25, "52%; 95% interval 33-70%"), (0, 25, "0%; 95% interval 0-13%"), (25, 25, "87-100%")],
)
def test_wilson_intervals(hits, total, words):
    assert words in rate([True] * hits + [False] * (total - hits))


def test_the_benchmark_gives_rates_by_kind(tmp_path, capsys):
    file = tmp_path / "two.toml"
    file.write_text(
        """[[decision]]
        given = "Rent is $900 a month."
        options = ["Stay", "Move"]
        votes = "aaaab"
        passages = [{ text = "Rent is $900 a week.", wrong = "900", kind = "period" }, { text = "Stay put." }]"""
    )
    main([file])
    by_kind, overall = capsys.readouterr().out.split("All passages")
    assert by_kind.startswith("period\n  errors named in a finding: 1 of 1 ")
    assert "sound" not in by_kind
    assert "sound passages with a finding: 0 of 1 " in overall
