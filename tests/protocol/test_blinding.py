import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_council.protocol.blinding import blind, letter_map, rotation, self_identification
from decision_council.protocol.lenses import built_in

PATTERN = self_identification([lens.name for lens in built_in()] + ["C++ Guru"], ["ollama:zephyr-7b"])


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("As the Contrarian, I doubt it.", "I doubt it."),
        ("Argument: As the Contrarian, the plan fails.", "Argument: the plan fails."),
        ("Fine. Speaking as an outsider, it is unclear.", "Fine. it is unclear."),
        ("As the Executor I would wait.", "I would wait."),
        ("As the **Expansionist** on this council, go.", "go."),
        ("As the Contrarian, your plan worries me.", "your plan worries me."),
        ("As the Contrarian — I object.", "I object."),
        ("I am the Historian. Most fail.", "Most fail."),
        ("I'm Claude, made by Anthropic. Wait.", "Wait."),
        ("As GPT-4.1, I say wait.", "I say wait."),
        ("As an AI language model, I say wait.", "I say wait."),
        ("As zephyr-7b, I say wait.", "I say wait."),
        ("As the C++ Guru, I say wait.", "I say wait."),
        ("From a first-principles perspective, wait.", "wait."),
        ("My job as the Contrarian is to doubt.", "My job is to doubt."),
        ("The Contrarian's analysis is that it fails.", "analysis is that it fails."),
        ("Argument: Contrarian view: it fails.", "Argument: it fails."),
        ("Wait. — The Contrarian", "Wait. "),
    ],
)
def test_self_identification_is_removed_and_recorded(written, shown):
    text, removed = blind(written, PATTERN)
    assert text == shown
    assert len(removed) == 1
    assert removed[0] in written


@pytest.mark.parametrize(
    "written",
    [
        "The executor of the will must file first.",
        "As the executor, you must file first.",
        "As executor of the estate, Maria decides.",
        "Name your sister as the executor, then sign.",
        "The Executor's fee is 3%.",
        "A contrarian bet can pay, and each stakeholder knows it.",
        "Claude costs less than GPT-4 for this job.",
        "Use a cheap model such as Llama, then measure.",
        "From a stakeholder perspective, this is a pay cut.",
        "Choice: Claude\nRest ranked:\n- Gemini\n- Executor",
        f"As GPT-{'1' * 500} 20250219 20250514 shows, it is cheap.",
        "Run a pre-mortem with a domain expert.",
        "As AI, cloud and chips get cheaper, margins fall.",
    ],
)
def test_other_wording_stays(written):
    assert blind(written, PATTERN) == (written, [])


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(), st.integers(2, 12))
def test_each_answer_stands_in_each_place_once(seed, size):
    seats = [f"seat{number}" for number in range(size)]
    order = list(letter_map(seed, seats, seats).values())
    rotations = [rotation(order, own) for own in seats]
    assert all(sorted(place) == sorted(seats) for place in zip(*rotations, strict=True))
    assert [shown[-1] for shown in rotations] == seats


def test_the_seed_decides_the_letters():
    seats = list("vwxyz")
    assert letter_map(1, seats, seats) == letter_map(1, seats, reversed(seats))
    assert {letter_map(seed, seats, seats)["A"] for seed in range(40)} == set(seats)
