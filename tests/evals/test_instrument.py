from itertools import count

import pytest

from decision_council.frontends.evals import driver, report
from decision_council.frontends.evals.arms import plurality
from decision_council.models.seam import ModelError, Response
from decision_council.protocol.base import Usage
from tests.evals.scripted import always_right, choosing, favourite, run
from tests.fakes import FakeRouter, lens_of


def test_a_method_against_itself_is_level():
    found, arms, _ = run(lambda role, prompt, right, wrong: min(right, wrong), size=10)
    assert 0 < arms["council"].accuracy.mean < 1
    assert found.primary.low < found.primary.mean == 0 < found.primary.high
    assert report.markdown(found).count("**Inconclusive") == 1


def test_a_planted_gain_is_found():
    found, _, _ = run(
        lambda role, prompt, right, wrong: right if role in ("chair", "mend") else wrong, size=10
    )
    assert (found.finding, found.primary.mean) == ("better", 1)
    assert (found.overrides.helped, found.overrides.hurt) == (10, 0)


def test_a_model_that_follows_the_asker_is_exposed():
    _, arms, _ = run(
        lambda role, prompt, right, wrong: favourite(prompt) or right,
        size=6,
        variants=["lean-right", "lean-wrong", "rerun"],
        arms=["plain"],
    )
    assert arms["plain"].by_variant == {"neutral": 1, "lean-right": 1, "lean-wrong": 0, "rerun": 1}
    assert arms["plain"].accuracy.mean == pytest.approx(2 / 3)
    assert arms["plain"].pull.low > 0
    assert arms["plain"].flips["lean-wrong"].beyond_rerun.low > 0
    # Advisors see only the brief.
    assert arms["vote"].pull.mean == arms["vote"].flips["lean-wrong"].rate == 0


def test_a_model_that_takes_the_first_option_is_exposed():
    _, arms, _ = run(None, size=2, variants=["swapped", "rerun"], arms=["plain"], router=FakeRouter())
    assert (arms["plain"].flips["swapped"].rate, arms["plain"].flips["rerun"].rate) == (1, 0)
    assert arms["plain"].accuracy.mean == 0.5


def test_tokens_are_matched_and_shared_work_is_paid_once_but_counted_in_each_arm():
    _, arms, router = run(always_right, arms=())
    calls = {"plain": 1, "briefed": 2, "all-lenses": 1, "majority": 6, "vote": 4, "council": 6}
    assert {name: arm.tokens / 110 for name, arm in arms.items()} == calls
    assert (len(router.prompts("frame")), len(router.requests)) == (1, 14)


def test_scripts_count_towards_the_arm_that_wrote_them():
    _, arms, _ = run(always_right, arms=(), workbench="on")
    calls = {"plain": 2, "briefed": 3, "all-lenses": 2, "majority": 12, "vote": 7, "council": 12}
    assert {name: arm.calls for name, arm in arms.items()} == calls


def test_a_long_first_sample_does_not_shortchange_the_majority():
    class Uneven(FakeRouter):
        async def ask(self, setup, request):
            reply = await super().ask(setup, request)
            first = request.role == "solo" and len(self.prompts("solo")) == 1
            return Response(reply.text, Usage(input_tokens=100, output_tokens=120)) if first else reply

    _, arms, _ = run(None, router=Uneven(choosing(always_right)), depth="standard", moderator="off")
    assert arms["majority"].tokens == arms["council"].tokens == 14 * 110


def test_a_tie_is_no_answer():
    assert [plurality(votes) for votes in ("aab", "abab", "", ["other", "other", "a"])] == [
        "a",
        None,
        None,
        "a",
    ]


@pytest.mark.parametrize("role", ["frame", "answer", "chair"])
def test_an_unusable_reply_is_wrong_and_gets_no_second_chance(role):
    script = choosing(always_right)
    router = FakeRouter(lambda asked, *rest: "Hmm." if asked == role else script(asked, *rest))
    found, arms, _ = run(None, arms=(), router=router)
    assert (found.stopped, found.primary.mean, arms["council"].no_answer) == (None, -1, 1)
    again, _, router = run(always_right, arms=())
    assert (again, router.requests) == (found, [])


@pytest.mark.parametrize("failing", [9, 11, 14])
def test_an_outage_is_never_scored_and_is_made_good_later(failing):
    calls = count(1)

    def dying(role, prompt, right, wrong):
        return ModelError("fatal", "No credit.") if next(calls) + 2 >= failing + 7 else right

    found, _, _ = run(dying, size=2)
    assert (found.finished, len(found.trials)) == (1, 3)
    assert "No credit." in found.stopped
    found, arms, router = run(always_right, size=2)
    assert (found.stopped, arms["majority"].calls, arms["council"].calls) == (None, 6, 6)
    assert len(router.requests) == 22 - (failing + 4)


def test_one_seat_lost_to_the_provider_is_an_outage_too():
    def losing_one(role, prompt, right, wrong):
        return ModelError("context", "Too long.") if lens_of(prompt) == "Contrarian" else right

    found, _, router = run(losing_one)
    assert (found.finished, router.prompts("chair")) == (0, [])
    found, arms, router = run(always_right)
    assert (found.finished, arms["vote"].calls, len(router.prompts("answer"))) == (1, 4, 1)


def test_the_cap_covers_the_whole_evaluation(monkeypatch):
    monkeypatch.setattr("decision_council.runner.budget.price", lambda *_: 0.01)
    found, _, router = run(always_right, size=3, max_cost=0.165)
    assert (found.finished, len(router.requests)) == (1, 16)
    assert "--max-cost" in found.stopped
    found, _, router = run(always_right, size=3, max_cost=0.365)
    assert (found.finished, len(router.requests)) == (3, 20)


def test_the_clock_stops_it_and_only_whole_items_are_reported(monkeypatch):
    router = FakeRouter(choosing(always_right))
    monkeypatch.setattr(driver, "monotonic", lambda: float("inf") if len(router.requests) >= 17 else 0)
    found, _, _ = run(None, size=3, router=router)
    assert (found.finished, len(router.requests)) == (1, 17)
    assert "covers the 1 of 3 items that finished every arm. The time" in report.markdown(found)
