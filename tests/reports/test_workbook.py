from io import BytesIO
from zipfile import ZipFile

import pytest
from openpyxl import load_workbook

from decision_council import reports
from decision_council.errors import InputError
from tests.reports.results import CODE, COUNTER, MODEL, finished
from tests.reports.test_hostile_text import poisoned


def sheets(result):
    book = load_workbook(BytesIO(reports.render("xlsx", None, result)))
    return {sheet.title: list(sheet.values) for sheet in book}


def test_amounts_are_unrounded_numbers_beside_their_units():
    found = sheets(finished(model={"figures": [{"name": "rate", "unit": "%", "value": 0.123456789}]}))
    assert list(found) == ["The verdict", "Inputs", "Figures", "Table 1", "Odds", "Code"]
    assert found["Inputs"][2] == ("Rise in bean prices", "bean_rise", 0.1, -0.05, 0.3, "%", "assumed")
    assert found["Figures"][1] == ("Rate", "rate", 0.123456789, "%")
    assert found["Table 1"] == [("Day", "Cash"), (90, -143100)]
    assert found["Odds"][2][:5] == (COUNTER, 0.7, -900, 58000, 102000)
    assert "\n".join(line for (line,) in found["Code"][1:]) == CODE


@pytest.mark.parametrize(
    "text", ["=1+1", "+1+1", "-1+1", "@SUM(1)", "#N/A", '=HYPERLINK("https://example.test")']
)
def test_text_never_becomes_a_formula(text):
    model = {
        "inputs": [each | {"label": text, "unit": text} for each in MODEL["inputs"]],
        "tables": [{"name": "t", "rows": [[{"text": text}], [{"value": 1, "unit": f'";{text}'}]]}],
        "code": text,
    }
    made = reports.render("xlsx", None, finished({"bottom_line": text}, model=model))
    cells = [
        cell for sheet in load_workbook(BytesIO(made)) for row in sheet for cell in row if cell.value == text
    ]
    assert len(cells) == 9 and all(cell.data_type == "s" and cell.quotePrefix for cell in cells)
    with ZipFile(BytesIO(made)) as parts:
        assert not any(b"<f>" in parts.read(name) for name in parts.namelist())


def test_control_characters_are_spelled_out():
    assert "\\u001b" in sheets(poisoned(finished()))["Inputs"][1][0]
    assert sheets(finished(model={"code": "a = '\uffff'"}))["Code"][1] == ("a = '\\uffff'",)


def test_a_failed_check_comes_before_the_bottom_line():
    failed = {"kind": "figure", "message": "$9 comes from nowhere.", "failed": True, "deciding": True}
    lines = [
        line
        for (line,) in sheets(finished(audit={"ready_to_act": False, "findings": [failed]}))["The verdict"]
    ]
    assert (
        lines[1].startswith("Not ready")
        and lines[2] == failed["message"]
        and lines[3].startswith("Do not sign")
    )


def test_a_verdict_without_a_model_has_no_workbook():
    with pytest.raises(InputError, match="rests on none"):
        reports.render("xlsx", None, finished().model_copy(update={"model": None}))
