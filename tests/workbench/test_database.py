from contextlib import closing

import psutil
import pytest

from decision_council.errors import InputError
from decision_council.workbench import limits, query
from decision_council.workbench.database import Database

ENDLESS = "select count(*) from range(100000000000) t(i) where hash(i) = 9"


@pytest.fixture(scope="module")
def database(sales):
    with closing(Database(*sales)) as database:
        yield database


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1.25::decimal(9, 2)", 1.25),
        ("12::decimal(9, 0)", 12),
        ("pow(2, 100)::hugeint + 1", 2**100 + 1),
        ("null", None),
        ("true", True),
        ("date '2024-02-29'", "2024-02-29"),
        ("timestamp '2024-02-29 08:30:00'", "2024-02-29 08:30:00"),
        ("timestamptz '2024-02-29 08:30:00+01'", "2024-02-29 07:30:00+00:00"),
        ("interval 36 hours", 1.5),
        ("[1.5, null]", [1.5, None]),
        ("{'day': date '2024-01-01'}", {"day": "2024-01-01"}),
        ("'größe 表'", "größe 表"),
    ],
)
def test_values_are_plain(database, expression, value):
    [row] = database.query(f"select {expression} as x")
    assert (row["x"], type(row["x"])) == (value, type(value))


def test_pivot_describe_and_repeated_names(database):
    pivot = database.query("pivot sales on region using count(*) group by half order by half;")
    assert pivot == [{"half": half, "east": 2000, "north": 2000, "west": 2000} for half in (0, 1)]
    assert [row["column_name"] for row in database.query("describe sales")] == [
        "id",
        "region",
        "half",
        "amount",
    ]
    assert database.query("select 1 a, 2 a, 3 a") == [{"a": 1, "a_1": 2, "a_2": 3}]


def test_too_much_is_an_error_and_never_a_shorter_list(database):
    assert len(database.query("select id from sales limit 10000")) == 10_000
    with pytest.raises(InputError, match="more than 10,000 rows"):
        database.query("select id from sales limit 10001")
    with pytest.raises(InputError, match="over 20 MB"):
        database.query("select repeat('x', 3000) from range(7000)")


@pytest.mark.parametrize(
    "statement",
    [
        "drop view sales",
        "create temp table sales as select 1",
        "select 1; select 2",
        "set enable_external_access = true",
        "",
        "from read_text('{folder}/notes.csv')",
        "from '{folder}/notes.csv'",
        "from glob('{folder}/*')",
        "with saved as (copy sales to '{folder}/out.csv') from saved",
        "explain analyze copy sales to '{folder}/out.csv'",
        "select getenv('PATH')",
        "from tables",
    ],
)
def test_sql_only_reads_and_only_the_tables(database, workspace, statement):
    (workspace / "notes.csv").write_text("a\nplanted\n")
    with pytest.raises(InputError) as refusal:
        database.query(statement.format(folder=workspace))
    assert "planted" not in str(refusal.value)
    assert [path.name for path in workspace.iterdir()] == ["notes.csv"]


def test_a_write_inside_a_query_does_not_reach_the_next(database):
    database.query("explain analyze copy (select 1) to 'memory:///0.parquet' (use_tmp_file false)")
    database.query("explain analyze create or replace view sales as select 1")
    assert database.query("select count(*) n from sales") == [{"n": 12000}]


@pytest.mark.parametrize(
    ("limit", "value", "sql", "error"),
    [
        ("QUERY_SECONDS", 0.2, ENDLESS, "more than 0.2 s"),
        ("QUERY_BYTES", 200_000_000, "select length(repeat('x', 900000000))", "more than 0.2 GB"),
    ],
)
def test_a_query_past_a_limit_is_killed_and_the_next_one_runs(
    database, monkeypatch, limit, value, sql, error
):
    database.start()
    process = database.process
    with monkeypatch.context() as patch, pytest.raises(InputError, match=error):
        patch.setattr(limits, limit, value)
        database.query(sql)
    assert process.poll() is not None
    assert database.query("select count(*) n from sales") == [{"n": 12000}]


def test_the_process_has_no_keys_and_ends_with_its_parent(sales, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "planted")
    with closing(Database(*sales)) as database:
        database.query("select count(*) from sales")
        child = psutil.Process(database.process.pid)
        assert "TEST_KEY" not in child.environ()
        assert child.open_files() == []
        database.process.stdin.write(f'"{ENDLESS}"\n'.encode())
        database.process.stdin.close()  # as when the parent is killed
        assert database.process.wait(timeout=20) == 0


def test_query_gives_rows_fit_for_json(sales):
    rows = query("select max(amount) top, 'inf'::double as ratio from sales", *sales)
    assert rows == [{"top": 11999.5, "ratio": "Infinity"}]
