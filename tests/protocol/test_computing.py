"""The workbench, the straight answer and the decision model, through whole councils."""

import json
import re
from hashlib import sha256

import pytest

from decision_council import reports
from decision_council.inputs.files import read_upload
from decision_council.models.seam import ModelError
from decision_council.protocol.base import Attachment, Picture
from decision_council.reports import html
from tests.fakes import KEEP, RAISE, Council, lens_of

MODEL = {
    "inputs": [
        {"name": "subscribers", "value": 1200, "origin": "given", "quote": "1200 subscribers"},
        {"name": "lost", "label": "Share lost", "value": 0.15, "low": 0.05, "high": 0.45, "unit": "%"},
    ],
    "code": "raised = subscribers * (1 - lost) * 49\nkept = subscribers * 29\n"
    "sides = [['Price', 'Revenue'], ['Higher', (raised, 'USD')], ['Same', (kept, 'USD')]]",
    "figures": [{"name": "raised", "unit": "USD a month"}, {"name": "kept", "unit": "USD a month"}],
    "tables": ["sides"],
    "outcomes": [{"option": RAISE, "figure": "raised"}, {"option": KEEP, "figure": "kept"}],
    "better": "higher",
}
BROKEN = MODEL | {"code": "raised = 1 / 0"}
WORDS = {"recommendation": "You would make {raised}.\n\n{sides}\n\nThat is more."}


def council(*, settings=None, **by_role):
    """A list gives a role's replies in turn."""
    replies = {"frame": {"figures_matter": True}, "model": MODEL, "chair": WORDS} | by_role

    def script(role, *_):
        reply = replies.get(role)
        return reply.pop(0) if isinstance(reply, list) else reply

    return Council(script, **settings or {})


def rounds(ran):
    return [name for name in ran.record.rounds if ran.record.tasks(name)]


def test_code_fills_the_figures_and_the_table_and_gives_the_odds():
    ran = council()
    result = ran.result
    assert rounds(ran) == ["frame", "work", "answer", "review", "write", "model", "chair", "proofread"]
    assert [block.text or block.rows for block in result.verdict.why] == [
        "You would make $49,980 a month.",
        [["Price", "Revenue"], ["Higher", "$49,980"], ["Same", "$34,800"]],
        "That is more.",
    ]
    assert [(each.name, each.result) for each in result.verdict.calculations] == [
        ("raised", 49_980),
        ("kept", 34_800),
    ]
    assert result.model.chances[0].share == pytest.approx(0.87, abs=0.04)
    assert "above 40.8%" in result.audit.break_evens[0].sentence
    assert (result.audit.findings, result.gaps) == ([], [])
    assert "{raised} prints as: $49,980 a month" in ran.router.prompts("chair")[0]


def test_a_seat_queries_the_whole_table():
    rows = "".join(f"{'AB'[n % 2]},{n}\n" for n in range(20_000))
    table = read_upload("Sales.csv", f"arm,amount\n{rows}".encode())
    code = "print(sql(\"select sum(amount) as s from sales where arm = 'B'\")[0]['s'])"
    work = {"scripts": [{"purpose": "What did B sell?", "code": code}]}
    ran = council(frame={}, work=work, settings={"depth": "quick", "changes": {"attachments": (table,)}})
    assert {answer.work[0].output.strip() for answer in ran.result.answers} == {"100000000"}
    assert all("100000000" in prompt and len(prompt) < 12_000 for prompt in ran.router.prompts("answer"))
    assert ["What did B sell?"] in [call.computing for call in ran.result.calls]


def test_only_a_seat_that_asks_or_whose_script_failed_computes_again():
    def script(role, prompt, schema):
        lens = lens_of(prompt)
        if role == "work":
            code = "print(1 / 0)" if lens == "Outsider" else "print(2)"
            return {"scripts": [{"code": code}], "look_again": lens == "Executor"}
        return None

    ran = Council(script, workbench="on")
    again = ran.record.tasks("work_again")
    assert [task.call.seat for task in again] == ["outsider", "executor"]
    assert "ZeroDivisionError" in again[0].prompt
    assert (ran.result.status, [len(answer.work) for answer in ran.result.answers]) == (
        "complete",
        [1, 1, 1, 2, 2],
    )


def test_a_fifth_script_is_refused_and_the_seat_is_told():
    work = council(straight_work=[{"scripts": [{"code": "print(1)"}] * 9}, {}]).result.straight_answer.work
    assert [bool(each.error) for each in work] == [False, False, False, False, True]


@pytest.mark.parametrize(
    ("settings", "matter", "on"),
    [
        ({}, False, False),
        ({"workbench": "off"}, True, False),
        ({"workbench": "on"}, False, True),
        ({"frame": False}, False, True),
        ({"frame": False, "question": "Promote Anne, or hire?"}, False, False),
        ({"models": ["local:"], "workbench": "on"}, True, False),
    ],
)
def test_when_the_workbench_is_on(settings, matter, on):
    ran = council(frame={"figures_matter": matter}, model={}, chair={}, settings=settings)
    assert ("work" in rounds(ran), "model" in rounds(ran)) == (on, on)


def test_a_small_reviewer_takes_nothing_from_a_strong_chair():
    ran = council(settings={"reviewer_models": ["local:"]})
    assert "$49,980" in ran.result.verdict.recommendation
    assert "verification" not in ran.record.returned("review")[0].call.reply_schema["properties"]


@pytest.mark.parametrize(("model", "full"), [("local:", False), ("local:maker/Big-70B-Instruct", True)])
def test_only_a_small_model_takes_the_short_path(model, full):
    result = Council(models=[model]).result
    assert (result.depth == "standard", result.straight_answer is not None) == (full, full)


def test_the_straight_answer_is_the_chairs_and_has_no_vote():
    ran = Council(models=["cheap"], chair="strong")
    assert (ran.result.straight_answer.model, len(ran.result.answers)) == ("strong", 5)
    lost = council(straight=ModelError("context", "Too long.")).result
    assert (lost.status, lost.straight_answer) == ("partial", None)


def test_the_straight_answer_fills_no_quorum():
    gone = {"Contrarian", "Executor"}
    ran = Council(
        lambda _, prompt, __: ModelError("context", "No.") if lens_of(prompt) in gone else None, depth="quick"
    )
    assert ran.result.status == "incomplete"


def test_kept_findings_are_what_was_added_and_a_missing_ruling_is_a_gap():
    rulings = [
        {"finding": 2, "ruling": "kept"},
        {"finding": 1, "ruling": "untrue"},
        {"finding": 99, "ruling": "kept"},
    ]
    result = council(answer={"findings": [{"claim": "Tax."}]}, chair=WORDS | {"rulings": rulings}).result
    assert [(each.seat, each.claim) for each in result.added] == [("first_principles", "Tax.")]
    assert (result.status, result.gaps) == ("complete", ["The chair gave no ruling on 3 of the 5 findings."])


@pytest.mark.parametrize(("ruling", "ready"), [("kept", True), ("untrue", False)])
def test_a_printed_figure_counts_only_behind_a_finding_that_stands(ruling, ready):
    ran = council(
        work={"scripts": [{"code": "print(7000 + 345)"}]},
        answer={"findings": [{"claim": "Refunds.", "script": 1}]},
        chair={"recommendation": "Refunds cost $7,345.", "rulings": [{"finding": 1, "ruling": ruling}]},
    )
    assert ran.result.audit.ready_to_act == ready


def test_a_model_that_does_not_run_is_repaired_before_the_chair_writes():
    ran = council(model=[BROKEN, MODEL])
    assert "ZeroDivisionError" in ran.router.prompts("model")[1]
    assert (rounds(ran)[-3:], ran.result.audit.ready_to_act) == (["repair_model", "chair", "proofread"], True)


def test_a_failed_check_goes_back_once_and_an_amended_model_is_run():
    ran = council(model=BROKEN, mend={"amended_model": MODEL})
    assert "did not run" in ran.router.prompts("mend")[0]
    assert (ran.result.audit.findings, ran.result.verdict.why[0].text) == (
        [],
        "You would make $49,980 a month.",
    )


@pytest.mark.parametrize(("mend", "status"), [(None, "complete"), (ModelError("context", "No."), "partial")])
def test_what_is_not_mended_stands_as_a_failure(mend, status):
    ran = council(chair={"recommendation": "You would make $52,980."}, mend=mend)
    result = ran.result
    assert (result.status, result.audit.ready_to_act, len(ran.router.prompts("mend"))) == (status, False, 1)


SLIP = {"slips": [{"words": "You would make", "wrong": "That is revenue, not profit."}]}


def test_a_slip_that_the_proofreader_sees_in_the_printed_verdict_goes_back():
    ran = council(proofread=SLIP, mend={"recommendation": "Revenue would be {raised}."})
    printed = "You would make $49,980 a month.\n\nPrice | Revenue\nHigher | $49,980"
    assert printed in ran.router.prompts("proofread")[0]
    assert "“You would make”: That is revenue, not profit." in ran.router.prompts("mend")[0]
    assert ran.result.verdict.recommendation == "Revenue would be $49,980 a month."


def test_a_slip_that_the_chair_rejects_is_no_failed_check():
    ran = council(proofread=SLIP)
    assert (rounds(ran)[-1], ran.result.audit.findings) == ("mend", [])


def test_without_its_proofreader_the_verdict_stands_and_is_partial():
    result = council(proofread=ModelError("context", "No.")).result
    assert (result.status, result.verdict.why[0].text) == ("partial", "You would make $49,980 a month.")


def test_a_typed_table_becomes_rows_and_its_figures_are_checked():
    typed = (
        "## Why\n\n| Plan | Makes |\n|---|--:|\n| **Higher** | {raised} |\n| Lower | $777 |\n\nSo raise it."
    )
    result = council(chair={"recommendation": typed}).result
    rows = [["Plan", "Makes"], ["**Higher**", "$49,980 a month"], ["Lower", "$777"]]
    assert [block.text or block.rows for block in result.verdict.why] == ["**Why**", rows, "So raise it."]
    assert "| **Higher** | $49,980 a month |" in reports.advice(result)
    assert "<strong>Higher</strong></th>" in html.page(result)
    assert ["$777" in finding.message for finding in result.audit.findings] == [True]


def test_the_red_team_reads_filled_figures_and_the_chair_its_own_citations():
    ran = council(settings={"depth": "deep"})
    assert "You would make $49,980 a month." in ran.router.prompts("red_team")[0]
    assert "You would make {raised}." in ran.router.prompts("revise")[0]


def test_a_figure_corrected_in_the_brief_wins():
    ran = council(settings={"fields": {"approve_brief": True}})
    brief = ran.result.brief
    facts = [fact.model_copy(update={"fact": fact.fact.replace("1200", "900")}) for fact in brief.facts]
    ran.engine.approve(ran.run, brief.model_copy(update={"facts": facts}))
    result = ran.drive()
    assert "withdrawn or corrected" in ran.router.prompts("model")[0]
    assert (result.audit.ready_to_act, "1,200" in result.audit.findings[0].message) == (False, True)


def test_the_verdict_is_filled_in_the_askers_language():
    result = council(frame={"figures_matter": True, "language": "de"}).result
    assert (result.language, result.verdict.why[1].rows[1][1]) == ("de", "49.980\xa0$")


@pytest.mark.parametrize("kind", ["decision", "content"])
def test_every_schema_is_within_the_vendors_limits(kind):
    options = [f"Option {n}: a course of action in about ten words" for n in range(4)]
    ran = council(
        frame={"figures_matter": True, "kind": kind, "options": options, "language": "en"},
        model=MODEL | {"outcomes": []},
        revise={"recommendation": "It is $5,555."},
        settings={"depth": "deep", "changes": {"attachments": (Attachment(name="draft", text="Words."),)}},
    )
    assert "mend" in rounds(ran)
    for request in ran.router.requests:
        text = json.dumps(request.schema, separators=(",", ":"))
        assert (len(text) <= 3584, text.count("anyOf") <= 16) == (True, True), (request.role, len(text))


def pictured(**settings):
    picture = Picture(
        name="chart.png", media_type="image/png", data=b"png", digest=sha256(b"png").hexdigest()
    )
    file = Attachment(name="chart.png", text="[A picture]", pictures=(picture,))
    replies = {"look": {"description": "A chart.", "transcription": "Refunds: $7,345"}}
    replies["chair"] = {"recommendation": "Refunds cost $7,345."}
    return Council(lambda role, *_: replies.get(role), changes={"attachments": (file,)}, **settings)


def test_one_model_reads_a_picture_and_every_seat_gets_its_words():
    ran = pictured(models=["blind", "openai:gpt-4o"])
    (look,) = [request for request in ran.router.requests if request.pictures]
    assert (look.model, look.pictures[0].data) == ("openai:gpt-4o", b"png")
    for prompt in [*ran.router.prompts("frame"), *ran.router.prompts("answer")]:
        assert "as read by a model" in prompt
        assert "Refunds: $7,345" in prompt
    assert ran.result.audit.ready_to_act


def test_a_picture_that_no_model_can_see_is_named():
    assert pictured().result.gaps == ["No model read these pictures: chart.png."]


def traces(*figures):
    return {"traced": [{"figure": figure, "source": "The question."} for figure in figures]}


def test_an_amount_that_only_the_proofreader_can_trace_is_noted_and_not_sent_back():
    ran = council(chair={"recommendation": "A year at the old price is $348."}, proofread=traces("$348"))
    assert "- $348" in ran.router.prompts("proofread")[0]
    (note,) = ran.result.audit.findings
    assert (rounds(ran)[-1], note.failed, ran.result.audit.ready_to_act) == ("proofread", False, True)
    assert "The proofreader, and not code, traced $348" in reports.verdict(ran.result)


def test_tracing_one_amount_excuses_no_other():
    ran = council(chair={"recommendation": "That is $348, or $777."}, proofread=traces("$348"))
    assert ["$777" in each.message for each in ran.result.audit.findings if each.failed] == [True]


@pytest.mark.parametrize("traced", [True, False])
def test_an_input_whose_words_code_reads_otherwise_waits_for_the_proofreader(traced):
    yearly = {"name": "yearly", "value": 348, "unit": "USD", "origin": "given", "quote": "from $29"}
    model = MODEL | {"inputs": [*MODEL["inputs"], yearly]}
    ran = council(model=model, proofread=traces("yearly") if traced else traces())
    assert ("repair_model" in rounds(ran), ran.result.audit.ready_to_act) == (False, traced)


def test_the_proofreader_cannot_excuse_a_figure_that_the_user_corrected():
    ran = council(
        settings={"fields": {"approve_brief": True}},
        model=MODEL | {"inputs": [{"name": "subscribers", "value": 900}, MODEL["inputs"][1]]},
        chair={"recommendation": "You have 1200 subscribers."},
        proofread=traces("1200"),
    )
    brief = ran.result.brief
    facts = [fact.model_copy(update={"fact": fact.fact.replace("1200", "900")}) for fact in brief.facts]
    ran.engine.approve(ran.run, brief.model_copy(update={"facts": facts}))
    assert not ran.drive().audit.ready_to_act


@pytest.mark.parametrize(
    ("write", "start"),
    [({"advice": "MY TEXT"}, "Your text"), (ModelError("context", "No."), "The straight answer")],
)
def test_the_model_works_out_the_chairs_text_or_else_the_straight_answer(write, start):
    ran = council(write=write)
    (modelling,), (ruling,) = ran.router.prompts("model"), ran.router.prompts("chair")
    assert re.findall('name="(Your text|The straight answer)"', modelling) == [start]
    assert ("MY TEXT" in ruling, "Imagine that a rival" in ruling) == (
        start == "Your text",
        start != "Your text",
    )
    assert ran.result.verdict.why[0].text == "You would make $49,980 a month."


@pytest.mark.parametrize("traced", [True, False])
def test_an_amount_that_the_repair_types_is_traced_before_it_fails_the_verdict(traced):
    second = SLIP | (traces("$348") if traced else traces())
    ran = council(proofread=[SLIP, second], mend={"recommendation": "A year at the old price is $348."})
    assert (rounds(ran)[-3:], ran.result.audit.ready_to_act) == (["proofread", "mend", "trace_again"], traced)


def test_a_slip_that_the_chair_never_answers_stands_on_top():
    result = council(proofread=SLIP, mend=ModelError("context", "No.")).result
    assert not result.audit.ready_to_act
    assert "That is revenue, not profit." in reports.advice(result)


@pytest.mark.parametrize(
    "proof",
    [
        {"traced": [{"figure": "$777", "source": " "}]},
        traces("$777") | {"slips": [{"words": "It is $777.", "wrong": "It is invented."}]},
    ],
)
def test_a_trace_with_no_source_or_beside_a_slip_excuses_nothing(proof):
    assert not council(chair={"recommendation": "It is $777."}, proofread=proof).result.audit.ready_to_act


def test_markdown_as_models_write_it_prints_cleanly():
    typed = "### 1. **Tell them**\n\n---\n\n  | Plan | Says |\n  |---|---|\n  | A \\| B | Yes |"
    verdict = council(chair={"bottom_line": "**Raise it.** Soon.", "recommendation": typed}).result.verdict
    assert verdict.bottom_line == "Raise it. Soon."
    assert [each.text or each.rows for each in verdict.why] == [
        "**1. Tell them**",
        [["Plan", "Says"], ["A | B", "Yes"]],
    ]
