"""Figures in prose, held to the calculations and to what was given."""

import pytest

from decision_council.protocol.verdict.prose import MAX_FIGURES
from decision_council.protocol.verdict.run import run as audit
from tests.verdict.test_audit import case, pricing


@pytest.mark.parametrize(
    ("bottom_line", "text"),
    [
        ("Raise, for $52,980 a month.", "Do it."),
        ("Raise.", "You would take in $52,980 a month, against $34,800 today."),
        ("Raise.", "You would take in $94,980 a month."),
    ],
)
def test_a_miscopied_result_fails(bottom_line, text):
    result = audit(case(text, bottom_line=bottom_line, **pricing()))
    (finding,) = result.findings
    assert (finding.failed, finding.deciding, result.ready_to_act) == (True, True, False)
    assert "gives 49,980" in finding.message


def test_a_result_that_is_right_in_one_place_and_miscopied_in_another_fails():
    fields = pricing() | {"bottom_line": "Raise, for $49,980 a month."}
    assert not audit(case("Revenue becomes $52,980 a month.", **fields)).ready_to_act


@pytest.mark.parametrize(
    ("text", "ready"),
    [("That is a gain of $18,180.", False), ("That is $635,760 a year.", False), ("Keep 1,200 happy.", True)],
)
def test_a_wrong_result_decides_when_a_figure_is_made_from_it(text, ready):
    result = audit(case(text, calculations=pricing(result=52980)["calculations"]))
    assert "comes to 49,980" in result.findings[0].message
    assert result.ready_to_act == ready


def test_a_figure_made_from_right_results_passes():
    assert audit(case("That is a gain of $15,180.", **pricing())).findings == []


@pytest.mark.parametrize("expression", ["5000000", "$5M", "5000000 * 1", "(5,000,000 + 0)"])
def test_a_bare_number_is_no_source_for_itself(expression):
    row = {"name": "market", "expression": expression, "result": 5_000_000, "unit": "$"}
    (finding,) = audit(case("The market is worth $5,000,000.", calculations=[row])).findings
    assert "$5,000,000" in finding.message
    assert "is not in what you gave" in finding.message


def test_a_bare_number_inside_a_sum_is_fine():
    row = {"expression": "1200 * 0.85 * 49", "result": 49980}
    record = {"assumptions": ()}
    assert audit(case("With 85% staying you take $49,980.", record, calculations=[row])).findings == []


@pytest.mark.parametrize(
    "text",
    [
        "Each 1,000 visitors earn $337 at $29 (60 × $23 / 4.1).",
        "The limit is 1.6 × 33/23 = 2.3%.",
        "The data grows to 410 GB × 225/85 = 1.1 TB.",
        "It grows to 1.1 TB (410 GB × 225/85).",
        "Executor prefers to keep things simple.",
        "No advisor recommends keeping quiet about the change.",
        "Executor was the only holdout on timing.",
        'Executor says to email "your price is changing soon" on Monday.',
        "Split the $10,000 into $4,000 for ads and $3,000 for support, with a reserve for later.",
    ],
)
def test_loose_but_sound_wording_never_fails(text):
    assert not any(finding.failed for finding in audit(case(text)).findings)


def test_it_says_when_there_are_too_many_figures_to_trace():
    (finding,) = audit(case("They pay $29. " * (MAX_FIGURES + 1))).findings
    assert f"first {MAX_FIGURES} figures" in finding.message


@pytest.mark.parametrize(
    "piece", ["a", "ab-", "and ", "(", "big cats of ", "half of ", "1 March and ", '"a b c" ']
)
def test_long_odd_prose_is_read_to_its_end(piece):
    text = f"Contrarian {piece * (3000 // len(piece))} 17. Look again on February 30."
    assert not audit(case(text, {"given": (text,)})).ready_to_act


def test_a_figure_adjusted_from_a_stated_result_is_no_miscopy():
    fields = pricing() | {"bottom_line": "Raise, for $49,980 a month."}
    assert audit(case("After wages and rent, $42,980 is left.", **fields)).ready_to_act
