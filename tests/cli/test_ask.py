import re

import pytest

from decision_council.protocol.lenses import built_in
from tests import fakes
from tests.cli.harness import PRICED, QUICK, ask, calls, council, record, when
from tests.loopback import Reply

ASKS = {"clarifying_question": {"question": "What is your churn?", "assumption": "Churn is ordinary."}}


def test_standard_output_holds_the_result_alone(serve):
    serve()
    ran = ask(*QUICK)
    assert ran.out == council("show", "last").out
    assert all(words in ran.err for words in ("Using m", "calls planned", "Chair: done"))
    assert ask(*QUICK, "--quiet").err == ""


def test_the_question_can_come_from_standard_input(serve):
    serve()
    ran = council("ask", "-", *QUICK, "--json", typed="Déménager ou rester ?\r\n".encode("utf-16"))
    assert ran.json["question"] == "Déménager ou rester ?"


@pytest.mark.parametrize("terminal", [False, True])
def test_escapes_in_any_text_never_reach_the_terminal(serve, terminal):
    attack = "x\x1b]0;owned\x07\x9b2J\u202e &#27;]0;owned &#x202e; [link=https://a.test]y[/link]"
    fields = ("decision", "argument", "position", "bottom_line", "recommendation", "first_step")
    serve(lambda role, prompt, schema: dict.fromkeys(fields, attack))
    runs = [council("ask", f"Raise? {attack}", "--depth", "quick", terminal=terminal)]
    for args in (["list"], ["show", "last", "--transcript"], ["show", "last", "--json"]):
        runs.append(council(*args, terminal=terminal))
    for ran in runs:
        assert (ran.code, "owned" in ran.out) == (0, True)
        assert not re.search("\x1b]|[\x07\x9b\u202e]", ran.out + ran.err)
    assert runs[-1].json["verdict"]["bottom_line"] == attack


def test_a_dry_run_sends_nothing_and_shows_what_would_go(serve, workspace):
    server = serve()
    (workspace / "README.md").write_text(
        "# Pro pricing\n\nPro subscribers pay $29, and a raise is overdue.\n"
    )
    (workspace / "costs.txt").write_text("Hosting is dear.")
    flags = ("--context", "costs.txt", *PRICED, "--chair", "strong", "--out", "new")
    shown, plan = ask(*flags, "--dry-run"), ask(*flags, "--dry-run", "--json").json
    assert (shown.code, server.requests, council("list", "--json").json) == (0, [], [])
    assert not (workspace / "new").exists()
    assert set(plan["texts"]) == {"costs.txt", "README.md"}
    assert all(text in shown.out for text in plan["texts"].values())
    ran = ask(*flags, "--quiet")
    assert "README.md to OpenAI" in ran.err
    assert plan["calls"] == len(server.requests)
    texts = plan["texts"] | {"the question": fakes.QUESTION}
    for row in (row for row in plan["plan"] if row["certain"]):
        sent = calls(server, row["role"])
        assert [seen.model for seen in sent] == [row["model"].removeprefix("openai:")] * row["calls"]
        assert {name for name in texts if texts[name] in sent[0].prompt} == set(row["receives"]) & set(texts)


def test_a_run_likely_to_pass_the_limit_never_starts(serve):
    server = serve()
    ran = ask(*PRICED, "--max-cost", 0.0001)
    assert (ran.code, server.requests, "over the limit" in ran.err) == (2, [], True)
    assert "would not start" in ask(*PRICED, "--max-cost", 0.0001, "--dry-run").out


def test_a_run_stops_at_the_limit_and_resumes_under_a_higher_one(serve):
    usual = fakes.respond()
    server = serve(first=lambda seen: Reply(usual(seen).text, usage=(1000, 100_000)))
    ran = ask(*QUICK, *PRICED, "--max-cost", 0.1, "--json")
    assert (ran.code, len(server.requests), "--max-cost" in ran.json["blocker"]) == (4, 4, True)
    assert (council("resume", "last").code, len(server.requests)) == (4, 4)
    assert (council("resume", "last", "--max-cost", 1).code, len(server.requests)) == (0, 5)


def test_a_dear_stand_in_cannot_pass_the_limit(serve):
    server = serve(first=lambda seen: seen.model == "gpt-4o-mini" and Reply("Retired", status=404))
    everyone = ",".join(lens.id for lens in built_in())
    flags = (*QUICK, *PRICED, "--chair", "openai:gpt-4o", "--seat", everyone)
    limit = ask(*flags, "--dry-run", "--json").json["needs"] * 1.01
    ran = ask(*flags, "--max-cost", limit, "--json")
    assert ran.json["usage"]["cost"] <= limit
    assert ran.json["verdict"] and any(seen.model == "gpt-4o" for seen in calls(server, "answer"))


@pytest.mark.parametrize("model", [(), PRICED])
def test_a_limit_that_cannot_be_enforced_is_said_once_even_when_quiet(serve, model):
    usual = fakes.respond()
    serve(first=lambda seen: Reply(usual(seen).text, usage=None))
    ran = ask(*QUICK, *model, "--max-cost", 1, "--quiet")
    assert (ran.code, ran.err.count("cannot be enforced")) == (0, 1)


@pytest.mark.parametrize(
    ("how", "flags", "goes"),
    [
        ({"terminal": True, "typed": b"\n"}, (), False),
        ({"terminal": True, "typed": b"Y\n"}, (), True),
        ({"terminal": True}, ("--yes",), True),
        ({}, (), True),
    ],
)
def test_over_a_dollar_a_terminal_needs_a_yes(serve, how, flags, goes):
    server = serve()
    ran = ask(*QUICK, "--model", "openai:o1-pro", "--max-cost", 99, *flags, **how)
    assert (ran.code, bool(server.requests), "Go ahead?" in ran.err) == (
        0 if goes else 2,
        goes,
        "typed" in how,
    )


@pytest.mark.parametrize("typed", [b"About 3% a month\n", b"\n"])
def test_the_clarifying_question_is_asked_on_a_terminal(serve, typed):
    serve(when("frame", ASKS))
    ran = ask("--depth", "quick", terminal=True, typed=typed)
    assert (ran.code, record().clarified.answer) == (0, typed.decode().strip())
    assert "What is your churn?" in ran.err
    assert "Churn is ordinary." in ran.err


def test_with_nobody_to_ask_the_run_goes_on(serve):
    serve(when("frame", ASKS))
    result = ask("--depth", "quick", "--json").json
    assert (result["status"], result["clarifying_question"]) == ("complete", None)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([" "], "question is empty"),
        (["x" * 200_001], "200,001 bytes"),
        (["-"], "limit is 200,000"),
        (["Q", "--out", "file/below"], "file"),
        (["Q", "--save", "pdf"], "pdf"),
        (["Q", "--context", "absent.txt"], "absent.txt"),
        (["Q", "--depth", "huge"], "'quick', 'standard' or 'deep'"),
        (["Q", "--seat", "jester"], "no lens 'jester'"),
        (["Q", "--quorum", "6"], "cannot be met"),
        (["Q", "--max-cost", "nan"], "max_cost"),
        (["Q", "--api-key-env", "UNSET"], "set UNSET"),
    ],
)
def test_bad_input_is_refused_before_any_call(serve, workspace, args, cause):
    server = serve()
    (workspace / "file").write_text("in the way")
    ran = council("ask", *args, typed=b"x" * 300_000)
    assert (ran.code, ran.out, server.requests, cause in ran.err) == (2, "", [], True)


def test_a_verdict_is_shown_even_if_its_file_can_no_longer_be_written(serve, workspace):
    def script(role, prompt, schema):
        if role == "chair":
            (workspace / "out").rmdir()
            (workspace / "out").write_text("now a file")

    (workspace / "out").mkdir()
    serve(script)
    ran = ask(*QUICK, "--out", "out", "--json")
    assert (ran.json["status"], "council export" in ran.json["gaps"][-1]) == ("complete", True)
    (workspace / "out").unlink()
    assert len(council("resume", "last", "--json").json["files"]) == 1


def test_a_deep_run_keeps_one_private_transcript(serve, workspace):
    server = serve()
    (file,) = ask("--depth", "deep", "--json").json["files"]
    assert (len(server.requests), "council-transcript" in file, list(workspace.iterdir())) == (27, True, [])
    assert council("resume", "last", "--json").json["files"] == [file]
