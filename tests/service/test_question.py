"""The user's words and files arrive whole, or the user is told."""

import os
import pty
import sys

import pytest

from decision_council import InputError, convene
from decision_council.frontends.cli import words
from tests.cli.harness import ask, council, record
from tests.fakes import QUESTION

pytestmark = pytest.mark.usefixtures("router")
ONE = ("--model", "first")


def test_the_question_is_echoed_before_anything_else():
    assert council("ask", "Raise Pro from 9 to 9?", *ONE).err.startswith("Question: Raise Pro from 9 to 9?\n")


@pytest.mark.parametrize(
    "text", ["Pay ,000 for it?", "Pay 0,000?", "Raise .5M?", "Charge 00 a seat?", "Add bash.50?"]
)
def test_what_a_shell_leaves_of_an_amount_draws_a_warning(text, capsys):
    words.warn_of_shell(text)
    assert "single quotes" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text", ["Pay 5,000 or 100?", "Open at 00:30?", "Hire a .5 FTE?", "Pay $5 ,000?", "Move to .NET?"]
)
def test_ordinary_figures_draw_none(text, capsys):
    words.warn_of_shell(text)
    assert capsys.readouterr().err == ""


def test_with_no_argument_it_is_asked_for_or_read_from_a_file(workspace):
    assert council("ask", *ONE, terminal=True, typed=f"{QUESTION}\n".encode()).code == 0
    assert record().spec.question == QUESTION
    assert "single quotes" in council("ask").err
    (workspace / "q.txt").write_bytes("要不要涨价到 $49？\r\n".encode("utf-16"))
    council("start", "--question-file", "q.txt")
    assert record().spec.question == "要不要涨价到 $49？"


def test_a_pasted_question_keeps_all_its_lines(monkeypatch):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", 0) as keys, open(terminal, encoding="utf-8") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        monkeypatch.setattr(words.output, "interactive", lambda: True)
        keys.write(b"Move?\n\nThe rent is $900.")
        assert words.read(None, None) == "Move?\n\nThe rent is $900."


@pytest.mark.parametrize("text", ["????3???", "??Pro??$29???$49?", "\ufffd\ufffd\ufffd 3"])
def test_a_question_that_a_console_destroyed_is_refused(text):
    with pytest.raises(InputError, match="cannot encode"):
        convene(text)


def test_piped_text_is_attached_on_request_and_never_dropped_in_silence(router, monkeypatch, capsys):
    ask(*ONE, "--context", "-", typed=b"The LEASE runs five years.")
    assert "LEASE" in router.prompts("answer")[0]
    assert "not both" in council("ask", "-", "--context", "-").err
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "w"):
        monkeypatch.setattr(sys, "stdin", stdin)
        assert words.context(None, False) == ([], [])
    assert "--context -" in capsys.readouterr().err


def test_a_named_file_is_attached_or_reported_as_unread(router, workspace):
    (workspace / "lease.md").write_text("The LEASE runs five years.")
    question = "Sign lease.md, given survey.pdf?"
    result = council("ask", question, *ONE, "--no-frame", "--json").json
    assert "LEASE" in router.prompts("answer")[0]
    assert [each["name"] for each in result["left_out"]] == ["survey.pdf"]
    assert [each.name for each in convene(question, models=["first"]).left_out] == ["lease.md", "survey.pdf"]
    assert "survey.pdf" in council("show", "last").out


@pytest.mark.parametrize(
    ("flags", "how", "sent"),
    [
        ((), {"terminal": True, "typed": b"y\n"}, True),
        ((), {"terminal": True, "typed": b"\n"}, False),
        (("--yes",), {"terminal": True}, False),
        ((), {}, False),
    ],
)
def test_a_guessed_file_goes_only_after_a_yes(router, workspace, flags, how, sent):
    (workspace / "subscribers.txt").write_text("GUESSED: Pro subscribers pay $29.")
    assert "subscribers.txt" in ask(*ONE, *flags, **how).err
    assert any("GUESSED" in request.prompt for request in router.requests) == sent


@pytest.mark.parametrize(("flags", "sent"), [((), False), (("--no-stand-ins",), True)])
def test_personal_identifiers_go_only_if_the_user_says_so(router, workspace, flags, sent):
    (workspace / "people.csv").write_text("email,seats\nann@example.com,3\nbo@example.com,4\n")
    ask(*ONE, "--context", "people.csv", *flags)
    assert any("ann@example.com" in request.prompt for request in router.requests) == sent
