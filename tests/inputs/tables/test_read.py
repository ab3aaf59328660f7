import json

import pytest
from typer.testing import CliRunner

from decision_council.errors import InputError
from decision_council.frontends.cli import app


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Sales.csv").write_text("buyer,amount\nann@example.org,$5\nbo@example.org,$7\nTotal,$12\n")
    (tmp_path / "plan.md").write_text("Raise the price.")
    return lambda *words: CliRunner().invoke(app, ["read", *words], catch_exceptions=False).stdout


def test_it_shows_what_models_are_told(read):
    sales, plan = json.loads(read("Sales.csv", "plan.md", "--json"))
    columns = [{"name": "buyer", "type": "VARCHAR"}, {"name": "amount", "type": "BIGINT"}]
    assert sales["tables"] == [{"name": "sales", "rows": 2, "columns": columns}]
    assert (plan["text"], plan["notes"], plan["tables"]) == ("Raise the price.", [], [])
    shown = read("Sales.csv")
    assert sales["text"] in shown
    assert sales["notes"][0] in shown
    assert "ann@" not in shown
    assert "ann@" in read("Sales.csv", "--no-stand-ins")


def test_it_runs_a_query(read):
    assert json.loads(read("Sales.csv", "--sql", "SELECT sum(amount) AS s FROM sales", "--json")) == [
        {"s": 12}
    ]
    with pytest.raises(InputError, match="no table to query"):
        read("plan.md", "--sql", "SELECT 1")
