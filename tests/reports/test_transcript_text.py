from decision_council import reports
from tests.fakes import Council, lens_of
from tests.reports.councils import DRAFT, council, pricing
from tests.reports.test_markdown import PARSER


def fences(text):
    return [token.content[:-1] for token in PARSER.parse(text) if token.type == "fence"]


def test_every_packet_and_attempt_survives_a_repair_and_a_replacement():
    replies = iter(["Not JSON ``` at all."])

    def script(role, prompt, schema):
        if role == "answer" and lens_of(prompt) == "Contrarian":
            return {"argument": "As the Contrarian, I would wait."}
        return next(replies, None) if role == "chair" else None

    run = Council(script)
    run.engine.replace(run.run, "answer:executor", "It misread the price.")
    run.drive()
    text = reports.transcript(run.record, run.result)
    kept = fences(text)
    for task in run.record.history.values():
        assert f"call {task.call.id}" in text
        assert all(part in kept for part in (task.shared, task.call.text) if part)
        assert all(part in kept for a in task.attempts for part in (a.text, a.addition) if part)
    assert text.count("#### Attempt") == len(run.record.attempts) == 23
    assert (
        kept.count(run.record.rounds["answer"].shared) == 3
    )  # once here, and once for each round of reviews
    assert text.count("(superseded)") == 8 + 2  # calls, and the rounds of review and chair
    assert "It misread the price." in text and "Attempt 1: refused" in text
    assert "Removed from Contrarian's answer: “As the Contrarian" in text
    for review in run.result.reviews:
        assert f"| {review.call} | {' '.join(review.order)} | {' '.join(review.ranking)} |" in text


def test_a_draft_is_kept_and_labelled():
    run = council(pricing(chair={"bottom_line": DRAFT}), depth="deep")
    before, after = reports.transcript(run.record, run.result).split("(a draft, not the verdict)")
    assert DRAFT not in before and DRAFT in after and "(the verdict)" in after
