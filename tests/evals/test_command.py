import json

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from decision_council.frontends.cli import app
from tests.evals.scripted import always_right, choosing
from tests.fakes import respond
from tests.loopback import Loopback, Reply


def command(server, *more):
    flags = ["--model", "fake", "--base-url", server.url, "--items", "1", "--depth", "quick"]
    return CliRunner().invoke(app, ["eval", *flags, "--variant", "neutral", *more])


@pytest.fixture
def server():
    with Loopback(respond(choosing(always_right))) as server:
        yield server


def test_it_reports_resumes_for_free_and_refuses_another_design(server, workspace):
    first = command(server, "--json")
    found, sent = json.loads(first.stdout), len(server.requests)
    assert (first.exit_code, found["finding"], len(found["arms"])) == (0, "inconclusive", 6)
    assert "Item 1 of 1 done" in first.stderr
    assert (workspace / "council-eval/council-eval.html").read_text().count("<circle") == 5
    assert json.loads(command(server, "--json", "--timeout", "9").stdout) == found
    assert "differs in: arms" in str(command(server, "--arm", "plain").exception)
    assert len(server.requests) == sent
    assert json.loads(CliRunner().invoke(app, ["list", "--json"]).stdout) == []


def test_a_bad_key_stops_it_and_the_message_stays_text(workspace):
    message = "<script>x</script> ![a](http://127.0.0.1/a.png)"
    with Loopback(lambda seen: Reply(message, status=401)) as server:
        result = command(server)
    assert (result.exit_code, len(server.requests)) == (4, 1)
    for page in (
        MarkdownIt().render(result.stdout),
        (workspace / "council-eval/council-eval.html").read_text(),
    ):
        assert "nothing to report" in page and "&lt;script&gt;" in page
        assert "<script" not in page and "<img" not in page


def test_a_dry_run_sends_and_writes_nothing(server, workspace):
    plan = json.loads(command(server, "--dry-run", "--json", "--items", "10", "--variant", "swapped").stdout)
    assert {row["arm"]: row["calls"] for row in plan["plan"]}["council"] == 10 * 2 * 6
    assert (server.requests, list(workspace.iterdir())) == ([], [])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--arm", "best"], "no arm 'best'"),
        (["--variant", "odd"], "no variant 'odd'"),
        (["--items", "0"], "--items must be"),
        (["--minutes", "nan"], "--minutes must be"),
        (["--model", "a,b"], "one model"),
        (["--max-cost", "0.05"], "over the limit"),
    ],
)
def test_bad_input_is_refused_before_any_call(server, monkeypatch, flags, cause):
    monkeypatch.setattr("decision_council.runner.budget.price", lambda *_: 0.01)
    assert cause in str(command(server, *flags).exception)
    assert server.requests == []
