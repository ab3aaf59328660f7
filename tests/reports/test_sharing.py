"""A marker is planted in each private place, and must reach only the reports that its owner asked for."""

from io import BytesIO
from zipfile import ZipFile

import pytest

from decision_council import reports
from decision_council.models.seam import ModelError
from tests.fakes import Council, lens_of
from tests.reports.results import BRIEF, MODEL, finished

SHARED = ["verdict", "html", "adr", "xlsx"]
NOTE = {"at": "2027-02-01T00:00:00Z", "chose": "Decline", "followed": False, "went": "well", "note": "MARKER"}
FOLLOWS = {"parent": "ba9876543210", "text": "MARKER", "changed": False, "earlier_bottom_line": "Wait."}
PLANTED = {
    "question": {"question": "Should I sign? MARKER"},
    "unframed question": {"question": "MARKER?", "brief": BRIEF | {"decision": "MARKER?"}},
    "the asker's words for an input": {
        "model": {"inputs": [each | {"quote": "MARKER"} for each in MODEL["inputs"]]}
    },
    "outcome note": {"outcome": NOTE},
    "objection": {"follow_up": FOLLOWS | {"kind": "disagree"}},
    "update": {"follow_up": FOLLOWS | {"kind": "update"}},
    "dig": {"follow_up": FOLLOWS | {"kind": "dig"}},
    "past decision": {
        "drew_on": ["MARKER"],
        "brief": BRIEF | {"facts": [{"fact": "MARKER", "source": "earlier"}], "constraints": ["MARKER"]},
    },
    "deleted past decision": {
        "brief": BRIEF | {"facts": [{"fact": "MARKER", "source": "Hire? · run ba9876543210"}]}
    },
    "figures that the brief lost": {"gaps": ["The brief lost these figures from the question: MARKER."]},
    "a file's note": {
        "sources": [
            {"name": "a.xlsx", "kind": "attachment", "characters": 9, "note": 'hidden sheet "MARKER"'}
        ]
    },
    "withheld file": {"left_out": [{"name": "MARKER.csv", "reason": "it holds passwords"}]},
}


def text_of(kind, result, record=None, **options):
    made = reports.render(kind, record, result, **options)
    if isinstance(made, str):
        return made
    with ZipFile(BytesIO(made)) as parts:
        return "".join(parts.read(name).decode() for name in parts.namelist())


@pytest.mark.parametrize("place", PLANTED)
def test_private_words_are_left_out_unless_asked_for(place):
    result = finished(**PLANTED[place])
    for kind in SHARED:
        text = text_of(kind, result)
        assert "marker" not in (text + reports.filename(kind, result)).lower().replace("::marker", "")
        assert "Do not sign these terms" in text
    assert "MARKER" in text_of("html", result, private=True)


@pytest.mark.parametrize(
    ("failing", "status"), [("Outsider", "partial"), ("chair", "incomplete"), ("frame", "incomplete")]
)
def test_a_providers_message_and_address_stay_home(failing, status):
    def script(role, prompt, schema):
        if failing in (role, role == "answer" and lens_of(prompt)):
            return ModelError(
                "context", "http://gpu.internal.test:8000 said: account ACME-77 is over its quota"
            )
        return None

    run = Council(script, "Should we raise the price? I am SECRETLY leaving.")
    result = run.result
    assert result.status == status
    markers = ["gpu.internal", "ACME-77", "SECRETLY"]
    for kind in SHARED:
        if not reports.unavailable(kind, result):
            text = text_of(kind, result) + reports.filename(kind, result).upper()
            assert not [marker for marker in markers if marker in text]
            assert status.capitalize() in text
    assert "is missing." in text_of("verdict", result)
    for whole in (text_of("html", result, private=True), text_of("transcript", result, run.record)):
        assert all(marker in whole for marker in markers)
    assert "ACME-77" in reports.verdict(result)


def test_a_file_is_named_for_the_brief():
    assert reports.filename("adr", finished()) == "0001-should-the-roastery-sign-counter-or-decline-the.md"
