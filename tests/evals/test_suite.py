import json
import re

import pytest

from decision_council.errors import InputError
from decision_council.frontends.evals.suite import read, spread

GOOD = '{"id": 7, "question": "Café or bar?", "options": ["Café", "Bar"], "answer": "café", "family": "Food"}'


def saved(folder, text, encoding="utf-8"):
    (path := folder / "suite.jsonl").write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_options_and_true_or_false(workspace, encoding):
    text = f'{GOOD}\r\n\r\n{{"qid": "a", "question": "Is ice hot?\\u0000", "answer": false, "facts": ["No."]}}\r\n'
    assert [tuple(item.model_dump().values()) for item in read(saved(workspace, text, encoding))] == [
        ("7", "food", "Café or bar?", ("Café", "Bar"), "Café"),
        ("a", "a", "Is ice hot?", ("Yes", "No"), "No"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "not JSON"),
        ("[1]", "one object a line"),
        pytest.param("[" * 100_000, "nested too deeply", id="nested"),
        ('{"answer": true}', "question is missing"),
        ('{"question": "Q", "answer": "A"}', '"options" is needed'),
        ('{"question": "Q", "answer": true, "answer": false}', "given twice"),
        ('{"question": "Q", "options": ["A", "B"], "answer": 1}', "not one of the options"),
        ('{"question": "Q", "options": ["A", "a", "B"], "answer": "A"}', "all different"),
        ('{"question": "Q", "options": ["A", "B", "Other"], "answer": "A"}', '"other"'),
        ('{"id": "7", "question": "Q", "answer": true}', "repeats the id of line 1"),
        (GOOD.replace("7", "8"), "repeats the question of line 1"),
    ],
)
def test_a_bad_line_is_named(workspace, line, cause):
    with pytest.raises(InputError, match=f"line 3: .*{re.escape(cause)}"):
        read(saved(workspace, f"{GOOD}\n\n{line}"))


def test_a_missing_or_empty_file_is_refused(workspace):
    with pytest.raises(InputError, match="cannot be read"):
        read(workspace / "absent.jsonl")
    with pytest.raises(InputError, match="has 0 questions"):
        read(saved(workspace, "\n"))


def test_families_take_turns(workspace):
    rows = [{"question": f"Q{n}", "answer": True, "family": n // 5} for n in range(15)]
    items = spread(read(saved(workspace, "\n".join(map(json.dumps, rows)))), 0)
    assert len(set(items)) == 15
    assert {item.family for item in items[:3]} == {"0", "1", "2"}
