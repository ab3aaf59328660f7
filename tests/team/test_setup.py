"""What needs neither service, nor the extra."""

import json
import logging
import sys

import pytest
from typer.testing import CliRunner

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.errors import InputError
from decision_council.frontends import team
from decision_council.frontends.cli import app
from decision_council.frontends.team.logs import JsonLines


def council(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.mark.parametrize("variable", ["COUNCIL_DATABASE_URL", "COUNCIL_TEMPORAL_ADDRESS"])
@pytest.mark.parametrize("command", ["worker", "serve"])
def test_a_variable_without_the_extra_says_what_to_install(monkeypatch, variable, command):
    for module in ("psycopg", "temporalio"):
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setenv(variable, "set")
    with pytest.raises(InputError, match=rf"{variable} needs the extra .* pip install \"\.\[team\]\""):
        council(command)


def test_a_worker_and_an_import_say_which_variable_they_lack():
    with pytest.raises(InputError, match="Set COUNCIL_TEMPORAL_ADDRESS"):
        council("worker")
    with pytest.raises(InputError, match="Set COUNCIL_DATABASE_URL"):
        council("import")


def test_tokens_from_the_command_line():
    secret = council("token", "issue", "Ann@Example.org").strip()
    owner = team.identify(Engine(open_journal()).journal)
    assert owner(secret) == "ann@example.org"
    (listed,) = json.loads(council("token", "list", "--json"))
    assert listed["revoked"] is None and secret not in council("token", "list")
    assert "ann@example.org" in council("token", "revoke", listed["id"])
    assert owner(secret) is None


@pytest.mark.parametrize("name", ["", "  ", "a\x1b[2J", "x" * 101])
def test_a_name_that_is_no_name_is_refused(name):
    with pytest.raises(InputError, match="printable"):
        council("token", "issue", name)


def test_logs_leave_out_what_errors_and_other_libraries_quote():
    try:
        raise ValueError("marmalade")
    except ValueError:
        record = logging.LogRecord("other", 40, "", 1, "GET %s\nmarmalade", ("marmalade",), sys.exc_info())
    line = JsonLines().format(record)
    assert "marmalade" not in line
    assert json.loads(line).items() >= {"level": "error", "message": "GET %s", "error": "ValueError"}.items()
