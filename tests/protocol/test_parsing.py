import json
from contextlib import suppress

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_council.engine import judge, now
from decision_council.protocol.events import Attempt, Call
from decision_council.protocol.parsing import Refused, draft_text, parse
from decision_council.protocol.roles import ROLES
from decision_council.protocol.schemas import schema_for
from tests.fakes import filled

AMONG = {"options": ["Raise", "Keep", "other"], "seats": ["first_principles"], "letters": ["A", "B", "C"]}


def call(role, **more):
    letters = dict.fromkeys("BCA", "seat") if role == "review" else {}
    return Call(role=role, text="", reply_schema=schema_for(role, AMONG, **more), letters=letters)


def judged(role, text):
    return judge(call(role), Attempt(call="c", at=now(), text=text))


BALLOT, DRAFT = '{"ranking": ["B", "A", "C"]}', '{"ranking": ["C", "B", "A"]}'


@pytest.mark.parametrize(
    "text",
    [
        BALLOT,
        f"```json\n{BALLOT}\n```",
        f"Here is my review {{as asked}}: {BALLOT} I hope it helps.",
        f"<think>First thought: {DRAFT}</think>{BALLOT}",
        f"First thought: {DRAFT}</think>\n{BALLOT}",
        f"{BALLOT}<think>or {DRAFT}",
        f"{BALLOT} Again: {BALLOT}",
        f"{json.dumps(call('review').reply_schema)}\n{BALLOT}",
        f"{BALLOT}\n{json.dumps(call('review').reply_schema, indent=2)}",
        f"{BALLOT}\n{json.dumps(call('review').reply_schema['properties'], sort_keys=True)}",
        f"{BALLOT}\n{json.dumps(call('review').reply_schema)[:-20]}",
        f'{BALLOT} {{"words": 120}}',
        f'{BALLOT} {{"words": 120, "mood": "fine", "strongest": "coffee"}}',
        f"{BALLOT} That is my final answer, ranking: as above.",
        f'Draft: {{"ranking": ["A"]}} Final: {BALLOT}',
        '{"ranking": ["response b", "A", " Response C."]}',
        '{"strongest": "two\nlines", "critiques": null, "ranking": ["B", "A", "C"]}',
        '{"ranking": ["B", "A", "C"], "score": 1, "notes": "extra", "mood": "fine"}',
    ],
)
def test_a_ballot_is_read_through_its_wrapping(text):
    attempt = judged("review", text)
    assert attempt.reply["ranking"] == ["B", "A", "C"]
    assert DRAFT not in attempt.text


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"ranking": ["A", "A", "B"]}', "exactly once"),
        ('{"ranking": ["A", "B"]}', "exactly once"),
        ('{"ranking": ["A", "B", "D"]}', "not 'D'"),
        ('{"strongest": "A"}', "`ranking`"),
        ("1. Response C\n2. Response B\n3. Response A", "no complete JSON"),
        ('{"critiques": [{"letter": "A", "critique": "x"}], "ranking": ["A", "B"', "no complete JSON"),
        (f"<think>{DRAFT}", "no complete JSON"),
        (f"{DRAFT} or rather {BALLOT}", "several different"),
        ('{"a":' * 100_000, "no complete JSON"),
        (" " * 1_000_001 + BALLOT, "the limit is 1,000,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_ballot_is_never_guessed(text, problem):
    attempt = judged("review", text)
    assert (attempt.outcome, attempt.reply) == ("refused", None)
    assert problem in attempt.error


@pytest.mark.parametrize(
    ("later", "why"),
    [
        ('{"ranking": ["A", "A", "B"]}', "exactly once"),
        ('{"ranking": {"1": "A"}, "notes": "x", "mood": "y"}', "`ranking`"),
        ('{"strongest": "A"}', "`ranking`"),
        ('{"ranking": ["A", "B"', "not complete JSON"),
        ('{"ranking": ["A", "B", "C"],}', "not complete JSON"),
        ("{'ranking': ['A', 'B', 'C']}", "not complete JSON"),
        ("{ranking: [A, B, C]}", "not complete JSON"),
        (f'{{"review": {BALLOT}}}', "fields asked for"),
        ('Final answer:\n```json\n{"order": "ABC"}\n```', "fields asked for"),
        ('{"n": 1}' * 200 + BALLOT, "fields asked for"),
    ],
    ids=lambda value: value[:30],
)
def test_a_discarded_draft_is_not_the_ballot(later, why):
    with pytest.raises(Refused, match=f"a draft.*{why}"):
        parse(call("review"), f"Draft: {DRAFT} That is wrong. {later}")


def test_a_discarded_draft_is_not_the_verdict():
    chair = call("chair")
    draft = filled(chair.reply_schema)
    with pytest.raises(Refused, match=r"a draft.*`choice`"):
        parse(chair, f"{json.dumps(draft)} No: {json.dumps(draft | {'choice': 'Sell'})}")
    for footnote in ({"confidence": 0.9}, chair.reply_schema):
        assert parse(chair, json.dumps(draft) + json.dumps(footnote)) == parse(chair, json.dumps(draft))


def answer(**changes):
    return json.dumps(filled(call("answer").reply_schema) | changes)


def test_think_tags_that_are_the_subject_stay():
    argument = "Strip </think> and <think> from logs."
    assert judged("answer", answer(argument=argument)).reply["argument"] == argument


def test_spelling_and_blanks_are_settled():
    reply = parse(call("answer"), answer(choice="raise.", weakest_assumption=" ", position="\ud83d ok"))
    assert (reply["choice"], reply["weakest_assumption"], reply["position"]) == ("Raise", None, "? ok")


@pytest.mark.parametrize(
    "changes",
    [{"argument": " "}, {"choice": None}, {"choice": "Sell"}, {"confidence": 101}, {"confidence": "high"}],
)
def test_an_answer_that_does_not_fit_names_the_field(changes):
    with pytest.raises(Refused, match=next(iter(changes))):
        parse(call("answer"), answer(**changes))


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize("role", ROLES)
def test_whatever_fits_the_schema_is_accepted(role, small):
    schema = call(role, small=small).reply_schema
    reply = filled(schema) | {"ranking": ["A", "B", "C"], "options": ["Go", "Stay"]}
    reply = {key: reply[key] for key in schema["properties"]}
    jsonschema.validate(reply, schema)
    assert parse(call(role, small=small), json.dumps(reply)).items() >= reply.items()


# The default alphabet is the same, but takes seconds to work out in a fresh clone.
LETTERS = st.characters(exclude_categories=["Cs"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(LETTERS, max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["seats", "name"]), inner),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(JUNK)
def test_junk_in_any_field_is_refused_or_storable(value):
    chair = call("chair")
    for field in chair.reply_schema["properties"]:
        with suppress(Refused):
            reply = parse(chair, json.dumps(filled(chair.reply_schema) | {field: value}))
            assert json.loads(json.dumps(reply, allow_nan=False)) == reply


def test_a_draft_shows_prose_and_no_thinking():
    assert draft_text('<think>hm</think>{"questions": ["Why?"], "argument": "Beca') == "Why?\n\nBeca"
    assert draft_text('<think>{"argument": "secret') == ""
