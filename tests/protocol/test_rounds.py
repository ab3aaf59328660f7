import pytest

from decision_council.models.seam import ModelError
from decision_council.protocol import panel
from decision_council.protocol.lenses import QUICK, STANDARD
from tests.fakes import KEEP, QUESTION, RAISE, Council, lens_of, shown

ASKING = {"question": "Which market?", "assumption": "The market is unchanged."}


def says(**by_role):
    return lambda role, *_: by_role.get(role)


def seats(result):
    return [answer.seat for answer in result.answers]


@pytest.mark.parametrize(("depth", "calls", "size"), [("quick", 6, 3), (None, 14, 5), ("deep", 27, 7)])
def test_each_depth_makes_its_calls(depth, calls, size):
    result = Council(depth=depth).result
    assert (result.status, result.usage.calls, len(result.answers), result.gaps) == (
        "complete",
        calls,
        size,
        [],
    )
    assert set(result.passes) == {"research", "moderator", "fact_check"}


@pytest.mark.parametrize("reviewers", ["fresh", "lens"])
@pytest.mark.parametrize("letters", ["rotate", "reshuffle"])
def test_ranking_in_the_order_shown_ties_everything(reviewers, letters):
    result = Council(reviewers=reviewers, letters=letters).result
    mean = 3 if reviewers == "fresh" else 2.5
    assert [(score.mean_rank, score.place) for score in result.scoreboard] == [(mean, 1)] * 5
    assert result.agreement.level == "at chance"
    maps = {tuple(sorted(review.letters.items())) for review in result.reviews}
    assert (len(maps) > 1) == (letters == "reshuffle")


def test_reshuffled_ballots_are_counted_for_the_right_seat():
    def script(role, prompt, _):
        if role == "answer" and lens_of(prompt) == "Outsider":
            return {"argument": "BEST"}
        if role == "review":
            best = prompt[: prompt.index("BEST")].rpartition("\nResponse ")[2][0]
            return {"ranking": sorted(shown(prompt), key=lambda letter: letter != best)}
        return None

    result = Council(script, letters="reshuffle").result
    assert (result.scoreboard[0].seat, result.scoreboard[0].mean_rank) == ("outsider", 1)
    assert {review.ranking[0] for review in result.reviews} == {result.scoreboard[0].letter}


def own_first(role, prompt, _):
    return {"ranking": shown(prompt)[::-1]} if role == "review" else None


def test_a_model_of_its_own_does_not_rank_itself():
    result = Council(own_first, models=[f"model{number}" for number in range(5)]).result
    authors = {answer.model: answer.letter for answer in result.answers}
    for review in result.reviews:
        assert review.left_out == [authors[review.model]] == review.ranking[:1]
    assert {score.mean_rank for score in result.scoreboard} == {2.5}
    assert not any("One model" in note for note in result.notes)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"models": ["m1", "m2"]},
        {"models": [f"m{n}" for n in range(5)], "reviewer_models": ["m0", "judge"]},
    ],
)
def test_a_reviewer_that_stands_for_no_one_seat_ranks_them_all(settings):
    assert all(review.left_out == [] for review in Council(**settings).result.reviews)


def test_removals_are_recorded_and_the_original_kept():
    council = Council(
        lambda role, prompt, _: (
            {"argument": f"As the {lens_of(prompt)}, I doubt it."} if role == "answer" else None
        )
    )
    first = council.result.answers[0]
    assert (first.argument, first.removed) == ("As the Contrarian, I doubt it.", ["As the Contrarian,"])
    assert all("Contrarian" not in prompt for prompt in council.router.prompts("review"))


def test_a_trivial_question_runs_quick_unless_a_depth_was_given():
    result = Council(says(frame={"trivial": True})).result
    assert (seats(result), result.usage.calls) == (list(QUICK), 6)
    assert any("quick council" in note for note in result.notes)
    assert Council(says(frame={"trivial": True}), depth="standard").result.usage.calls == 14


def test_the_framer_picks_the_specialists():
    picks = [{"seat": "stakeholder", "focus": "a long-time subscriber"}] * 2
    council = Council(says(frame={"picks": picks}), depth="deep")
    assert seats(council.result) == [*STANDARD, "stakeholder", "historian"]
    focused = [lens_of(prompt) for prompt in council.router.prompts("answer") if "long-time" in prompt]
    assert focused == ["Stakeholder"]


def test_a_shift_is_shown_beside_the_first_vote():
    council = Council(says(rebut={"stance": "update", "choice": RAISE}), depth="deep")
    first = council.result.answers[0]
    assert (first.choice, first.rebuttal.choice) == (KEEP, RAISE)
    assert set(panel.votes(council.record).values()) == {RAISE}


def test_the_red_team_gets_another_model_than_the_chairs():
    council = Council(depth="deep", models=["strong", "cheap"], chair="strong")
    models = {request.role: (request.model, request.effort) for request in council.router.requests}
    assert (models["chair"], models["red_team"]) == (("strong", "high"), ("cheap", None))


@pytest.mark.parametrize(
    ("choice", "settings", "ran"),
    [
        (RAISE, {}, True),
        ("other", {}, False),
        (RAISE, {"moderator": "off"}, False),
        (RAISE, {"depth": "quick"}, False),
        ("other", {"moderator": "on"}, True),
    ],
)
def test_the_moderator_speaks_on_unanimity(choice, settings, ran):
    result = Council(says(answer={"choice": choice}), **settings).result
    assert result.passes["moderator"].ran == ran == (result.moderator is not None)


def test_a_lost_figure_is_asked_for_once_and_then_reported():
    council = Council(says(frame={"facts": []}))
    assert len(council.router.prompts("frame")) == 2
    assert council.result.gaps == ["The brief lost these figures from the question: 1200."]
    assert "1200" in council.router.prompts("chair")[0].partition("Known gaps")[2]


def test_a_restored_figure_leaves_no_gap():
    council = Council(
        lambda role, prompt, _: {"facts": []} if role == "frame" and "left out" not in prompt else None
    )
    assert (council.result.gaps, council.result.usage.calls) == ([], 15)


@pytest.mark.parametrize(("answer", "framings"), [("Europe, which I adore", 2), ("", 1)])
def test_the_clarifying_question_waits_for_the_user(answer, framings):
    council = Council(says(frame={"clarifying_question": ASKING}), fields={"can_ask": True})
    assert (council.result.status, council.result.clarifying_question) == ("waiting", "Which market?")
    council.engine.clarify(council.run, answer)
    result = council.drive()
    assert (result.status, len(council.router.prompts("frame"))) == ("complete", framings)
    assert (ASKING["assumption"] in result.brief.assumptions) == (not answer)
    assert all("adore" not in prompt for prompt in council.router.prompts("answer"))


def test_with_nobody_to_ask_the_run_goes_on():
    council = Council(says(frame={"clarifying_question": ASKING}))
    assert council.result.status == "complete"
    assert "state an assumption" in council.router.prompts("frame")[0]


def test_a_corrected_brief_is_what_the_seats_get():
    council = Council(fields={"approve_brief": True})
    assert (council.result.waiting_for, council.result.answers) == ("brief", [])
    council.engine.approve(council.run, council.result.brief.model_copy(update={"options": ["Up", "Down"]}))
    assert {answer.choice for answer in council.drive().answers} == {"Up", "Down"}


COPY = "Ship  faster.\nZero “config” for 9,000 teams. Try it."


@pytest.mark.parametrize("first_words", ["Ship faster. Zero", "words that are not there"])
def test_pasted_content_reaches_the_seats_word_for_word(first_words):
    span = {"first_words": first_words, "last_words": "Try it."}
    council = Council(
        says(frame={"kind": "content", "pasted_content": span, "facts": []}), f"I adore this: {COPY} Good?"
    )
    found = first_words.startswith("Ship")
    for role in ("answer", "review"):
        assert all(COPY in p and ("adore" in p) != found for p in council.router.prompts(role))
    assert (council.result.gaps == []) == found
    assert "fixes" in council.router.requests[-1].schema["properties"]


def test_named_options_override_the_framers():
    council = Council(fields={"options": ['Say "yes"', "No", "Later", "no", "Other"]})
    assert council.result.brief.options == ["Say “yes”", "No", "Later", "other"]
    assert "rest_ranked" in council.router.requests[1].schema["properties"]


def test_without_framing_the_question_is_the_brief():
    result = Council(frame=False, workbench="off").result
    assert (result.usage.calls, result.brief.decision) == (13, QUESTION)
    assert any("no framing" in note for note in result.notes)


@pytest.mark.parametrize(
    ("role", "status"),
    [("frame", "incomplete"), ("rebut", "partial"), ("red_team", "partial"), ("revise", "incomplete")],
)
def test_a_round_that_fails_is_never_passed_off(role, status):
    result = Council(says(**{role: ModelError("context", "Too long.")}), depth="deep").result
    assert (result.status, result.verdict is None) == (status, status == "incomplete")
    assert all("Too long." in gap for gap in result.gaps)
    assert result.gaps


def test_content_whose_end_is_unclear_is_a_gap():
    span = {"first_words": "Ship faster.", "last_words": "Try it."}
    framed = says(frame={"kind": "content", "pasted_content": span})
    (gap,) = Council(framed, f"{COPY} I adore the line Try it.").result.gaps
    assert "part of the question" in gap


def test_an_answer_never_travels_without_its_question():
    council = Council(says(frame={"clarifying_question": ASKING, "facts": []}), fields={"can_ask": True})
    council.engine.clarify(council.run, "Yes")
    council.drive()
    later = [*council.router.prompts("frame")[1:], *council.router.prompts("chair")]
    assert len(later) == 3
    assert all(ASKING["question"] in prompt for prompt in later)
