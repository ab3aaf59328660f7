import pytest

from decision_council.inputs.files.documents.marks import SIGNS, STRUCK
from decision_council.protocol.verdict.quotations import contain

CLAUSE = f"The customer may {'not ever'.join(SIGNS[STRUCK])} terminate without penalty."


@pytest.mark.parametrize(
    ("quotation", "found"),
    [
        ("may terminate without penalty", True),
        ("may [struck out: not ever] terminate", True),
        ("not ever", True),
        ("not ever terminate without penalty", False),
    ],
)
def test_a_clause_is_quoted_as_it_stands(quotation, found):
    assert contain([CLAUSE], quotation) == found
