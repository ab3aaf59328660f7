import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_council.protocol.blinding import blind, letter_map, rotation, self_identification
from decision_council.protocol.lenses import built_in
from tests.fakes import QUESTION, Council

LENSES = [lens.name for lens in built_in()] + ["C++ Guru"]
PATTERN = self_identification(LENSES, ["ollama:zephyr-7b"])


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("As the Contrarian, I doubt it.", "I doubt it."),
        ("As the Contrarian, the risk I see is churn.", "The risk I see is churn."),
        ("As the Executor, my main concern is time.", "My main concern is time."),
        ("Argument: As the Contrarian, raising prices is risky.", "Argument: Raising prices is risky."),
        ("Fine, but speaking as an outsider, I am lost.", "Fine, but I am lost."),
        ("As the Executor I would wait.", "I would wait."),
        ("As the **Expansionist** on this council, go.", "Go."),
        ("**As the Contrarian,** I object.", "I object."),
        ("**As the Contrarian, I object.**", "**I object.**"),
        ("As the Contrarian — I object.", "I object."),
        ("As this council's Contrarian, I object.", "I object."),
        ("As your designated contrarian, I object.", "I object."),
        ("In my role as the Historian, I object.", "I object."),
        ("I, as the Historian, object.", "I object."),
        ("My Contrarian lens shows a gap.", "My lens shows a gap."),
        ("Through my Outsider lens, it is odd.", "It is odd."),
        ("My job as the Contrarian is to doubt.", "My job is to doubt."),
        ("I was assigned the Contrarian lens. Wait.", "Wait."),
        ("I was assigned the Contrarian lens, so I doubt it.", "I doubt it."),
        ("I was assigned the Contrarian lens for this.", "I was assigned the lens for this."),
        ("I've been given the role of Historian. Wait.", "Wait."),
        ("I am the Historian. Most fail.", "Most fail."),
        ("I am the Historian and I object.", "I object."),
        ("I'm the Historian and will object.", "I will object."),
        ("Since I am the Historian, I object.", "I object."),
        ("I object because I am the Historian. Wait.", "I object. Wait."),
        ("I'm Claude, made by Anthropic. Wait.", "Wait."),
        ("I'm Claude, an AI assistant. Wait.", "Wait."),
        ("As Anthropic's Claude, I say wait.", "I say wait."),
        ("As OpenAI's o3, I say wait.", "I say wait."),
        ("As a model trained by OpenAI, I say wait.", "I say wait."),
        ("This is Gemini speaking. Wait.", "Wait."),
        ("This is Gemini speaking: iPhones sell.", "iPhones sell."),
        ("Claude here. I say wait.", "I say wait."),
        ("As GPT-4.1, I say wait.", "I say wait."),
        ("As an AI language model, I say wait.", "I say wait."),
        ("As zephyr-7b, I say wait.", "I say wait."),
        ("As the C++ Guru, I say wait.", "I say wait."),
        ("Wait. — The Contrarian", "Wait. "),
    ],
)
def test_self_identification_is_removed_and_recorded_whoever_wrote_it(written, shown):
    for lens in ["", *LENSES]:
        text, removed = blind(written, PATTERN, lens)
        assert text == shown
        assert len(removed) == 1
        assert removed[0] in written


@pytest.mark.parametrize(
    ("lens", "written", "shown"),
    [
        ("Pre-Mortem", "Pre-mortem: we lose 30% of users.", "We lose 30% of users."),
        ("Contrarian", "As the Contrarian, your plan worries me.", "Your plan worries me."),
        ("Contrarian", "As your designated contrarian, this looks weak.", "This looks weak."),
        ("Contrarian", "The Contrarian's analysis is that it fails.", "The analysis is that it fails."),
        ("Contrarian", "Argument: Contrarian view: it fails.", "Argument: It fails."),
        ("Executor", "As the Executor, the first step is a call.", "The first step is a call."),
        ("First Principles", "From a first-principles perspective, wait.", "Wait."),
    ],
)
def test_a_lens_named_impersonally_goes_only_from_its_own_answer(lens, written, shown):
    assert blind(written, PATTERN, lens)[0] == shown
    assert blind(written, PATTERN, "Historian") == (written, [])


@pytest.mark.parametrize(
    "written",
    [
        "As executor, Anne must file by June.",
        "As the Executor, Anne must file by June.",
        "As the executor, the bank charges 4%.",
        "As the executor, the bank charges 4%, which I think is high.",
        "Executor: your sister Anne",
        "Argument: Executor: the bank",
        "Use a cheap model, as Gemini, Claude and GPT-4 all cost more.",
        "Use a cheap model, as Gemini, I think, costs more.",
        "It can be done, as Mistral - a French firm - showed.",
        "As a contrarian, Buffett buys in a panic.",
        "As a model trained by OpenAI, o3 is closed.",
        "If I am the executor, the duty is mine.",
        'Write to the bank: "Hello. I am the executor. Send the statements."',
        "- line: As a historian, I love archives. | problem: trite",
        "This is Gemini's weak point.",
        "Ask: should my executor take a fee?",
        "From my stakeholder analysis, staff lose most.",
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
def test_other_wording_stays_whoever_wrote_it(written):
    for lens in ["", *LENSES]:
        assert blind(written, PATTERN, lens) == (written, [])


def test_removals_in_a_row_leave_a_sentence():
    written = "I'm Claude. As the Contrarian, waiting wins."
    assert blind(written, PATTERN) == ("Waiting wins.", ["I'm Claude.", "As the Contrarian,"])


@pytest.mark.parametrize(
    ("question", "cut"), [(QUESTION, {"executor"}), ("Should the bank be my executor?", set())]
)
def test_a_run_knows_each_author_and_what_was_asked(question, cut):
    argument = "As the Executor, the bank charges 4%."
    council = Council(lambda role, *_: {"argument": argument} if role == "answer" else None, question)
    assert {answer.seat for answer in council.result.answers if answer.removed} == cut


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
