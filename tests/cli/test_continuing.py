"""`resume`, `followup`, `replace`, and the history that they work on."""

import shlex
from pathlib import Path

import pytest

from tests import fakes
from tests.cli.harness import QUICK, ask, calls, council, record, when
from tests.loopback import Reply


def no_chair_on(model):
    return lambda seen: (
        (seen.model, fakes.role_of(seen.prompt)) == (model, "chair") and Reply("Gone", status=404)
    )


def test_resume_can_name_only_a_chair(serve):
    server = serve(first=no_chair_on("m"))
    assert ask(*QUICK).code == 4
    assert council("resume", "last", "--chair", "n").code == 0
    assert [seen.model for seen in server.requests] == ["m"] * 5 + ["n"]
    assert "has finished" in council("resume", "last").err


def test_a_run_keeps_its_own_server_and_that_key_stays_with_it(serve, monkeypatch):
    monkeypatch.setenv("MINE", "my-own-key")
    old = serve(first=no_chair_on("m"))
    ask(*QUICK, "--api-key-env", "MINE")
    new = serve()
    assert (council("resume", "last").code, len(old.requests), new.requests) == (4, 6, [])
    assert council("resume", "last", "--base-url", new.url).code == 0
    assert [seen.headers["authorization"] for seen in new.requests] == ["Bearer none"]


def test_a_bare_name_means_the_users_server_when_the_run_had_none(serve, monkeypatch):
    server = serve(first=no_chair_on("gpt-6-luna"))
    monkeypatch.delenv("COUNCIL_BASE_URL")
    assert ask(*QUICK, "--model", "openai:gpt-6-luna").code == 4
    monkeypatch.setenv("COUNCIL_BASE_URL", server.url)
    assert council("resume", "last", "--model", "m").code == 0


def test_a_follow_up_takes_the_models_named(serve):
    server = serve()
    ask(*QUICK)
    assert council("followup", "last", "--disagree", "What of annual plans?", "--model", "n").code == 0
    assert {seen.model for seen in server.requests[5:]} == {"n"}


def test_replace_redoes_a_call_and_what_followed(serve):
    serve()
    ask(*QUICK)
    server = serve()
    flags = ("--reason", "It misread", "--model", "n", "--base-url", server.url)
    assert council("replace", "last", "answer:contrarian", *flags).code == 0
    assert [(seen.model, fakes.role_of(seen.prompt)) for seen in server.requests] == [
        ("n", "answer"),
        ("n", "chair"),
    ]
    assert "It misread" in council("show", "last", "--transcript").out


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["show", "zzz"], "no run 'zzz'"),
        (["followup", "last"], "either --dig"),
        (["replace", "last", "answer", "--reason", "x"], "does not name one call"),
        (["resume", "last", "--answer", "x"], "not waiting"),
    ],
)
def test_a_request_that_does_not_fit_changes_nothing(serve, args, cause):
    serve()
    ask(*QUICK)
    before = record().events
    ran = council(*args)
    assert (ran.code, cause in ran.err, record().events) == (2, True, before)


def test_a_waiting_run_takes_its_answer_later(serve):
    asks = {"clarifying_question": {"question": "What is your churn?", "assumption": "It is low."}}
    waiting = fakes.Council(lambda role, *_: asks, fields={"can_ask": True}, depth="quick")
    server = serve()
    ran = council("resume", waiting.run, "--answer", "Quite high", "--base-url", server.url)
    assert (ran.code, "Quite high" in calls(server, "frame")[0].prompt) == (0, True)


def test_only_a_yes_approves_a_waiting_brief(serve):
    waiting, server = fakes.Council(fields={"approve_brief": True}, depth="quick"), serve()
    assert f"resume {waiting.run} --yes" in council("resume", waiting.run, "--base-url", server.url).out
    assert not server.requests
    assert council("resume", waiting.run, "--yes", "--json").json["status"] == "complete"


def test_a_step_mode_run_refuses_model_flags_that_name_no_model():
    council("start", fakes.QUESTION)
    ran = council("resume", "last", "--max-cost", 5)
    assert (ran.code, "Name one with --model" in ran.err) == (2, True)


@pytest.mark.parametrize("kind", ["--dig", "--disagree"])
def test_a_follow_up_claims_no_scan(serve, workspace, kind):
    serve()
    (workspace / "README.md").write_text("Pro costs $29, and has 1200 subscribers. Should we raise it?")
    assert "Sending passages" in ask("--depth", "quick").err
    assert "Sending passages" not in council("followup", "last", kind, "What of annual plans?").err


def test_history(serve):
    serve()
    assert (council("list").out, council("show", "last").code) == ("", 2)
    first = ask(*QUICK, "--json").json["run"]
    second = council("ask", "Hire a plumber?", *QUICK, "--json").json["run"]
    assert [card["run"] for card in council("list", "--json").json] == [second, first]
    assert [line.split("\t")[0] for line in council("list", "plumber").out.splitlines()] == ["Run", second]
    files = [council("export", first[:8], "--out", "kept").out.strip() for _ in range(2)]
    assert len({file for file in files if "Raise the price" in Path(file).read_text()}) == 2
    assert council("delete", "last", terminal=True, typed=b"\n").code == 2
    assert council("delete", "last").code == 0
    assert [card["run"] for card in council("list", "--json").json] == [first]


def test_a_partial_run_prints_the_command_that_completes_it(serve):
    serve(when("Contrarian", Reply("No", status=400)))
    hint = ask(*QUICK).err.splitlines()[-1]
    assert council(*shlex.split(hint.partition(": council ")[2]), "--json").json["status"] == "complete"


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["ask", "Should", "we?"], "single quotes"),
        (["Should we?"], "council ask"),
        (["ask", "A or B?", "--out", "report.html"], "Name a folder"),
        (["ask", f"Rotate sk-proj-{'aB3' * 14}?"], "The question holds what looks like"),
    ],
)
def test_a_slip_is_told_what_to_do(serve, args, said):
    server, ran = serve(), council(*args)
    assert (ran.code, said in ran.err, server.requests) == (2, True, [])


def test_a_dry_run_names_a_missing_key():
    ran = ask("--model", "anthropic:claude-opus-5-5", "--dry-run")
    assert (ran.code, "set ANTHROPIC_API_KEY" in ran.err) == (0, True)


def test_a_terminal_ends_on_the_bottom_line(serve):
    serve()
    assert "Raise the price for new customers." in ask(*QUICK, terminal=True).out.strip().splitlines()[-1]
