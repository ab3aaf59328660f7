"""Times the workbench: `python -m benchmarks.workbench`. Each call starts its own processes, as in a run."""

import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb

from decision_council.protocol.base import Table
from decision_council.protocol.decision_model import Figure, Input, Model, Outcome
from decision_council.workbench import run_model, run_scripts

REPEATS = 7
ARITHMETIC = """
for rate in (0.04, 0.05, 0.06):
    payment = 400_000 * rate / 12 / (1 - (1 + rate / 12) ** -360)
    print(f"{rate:.1%}: {payment:,.0f} a month")
"""
ANALYSIS = """
for row in sql("SELECT variant, count(*) users, avg(kept::INT) kept, sum(paid) paid FROM users GROUP BY ALL"):
    print(f"{row['variant']}: {row['users']:,} users, {row['kept']:.1%} kept, {row['paid']:,.0f} paid")
print(sql("SELECT date_trunc('month', joined) AS month, avg(paid) FROM users GROUP BY ALL ORDER BY 1"))
"""
BUY_OR_RENT = Model(
    inputs=[
        Input(name="price", value=400_000, unit="$"),
        Input(name="rent", value=1_900, low=1_700, high=2_200, unit="$ a month"),
        Input(name="rate", value=0.055, low=0.04, high=0.07, unit="% a year"),
        Input(name="growth", value=0.03, low=-0.01, high=0.06, unit="% a year"),
        Input(name="returns", value=0.05, low=0.01, high=0.09, unit="% a year"),
    ],
    code="""
owed, home, savings = price * 0.8, price, price * 0.2
payment = owed * rate / 12 / (1 - (1 + rate / 12) ** -360)
for month in range(120):
    owed += owed * rate / 12 - payment
    home *= 1 + growth / 12
    savings += savings * returns / 12 + payment + home * 0.015 / 12 - rent * 1.03 ** (month // 12)
equity = home * 0.94 - owed
""",
    figures=[Figure(name="equity"), Figure(name="savings")],
    outcomes=[Outcome(option="buy", figure="equity"), Outcome(option="rent", figure="savings")],
)


def users(rows: int) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "users.parquet")
        duckdb.sql(
            "SELECT i AS id, ['A', 'B'][i % 2 + 1] AS variant, hash(i) % 10 < 4 AS kept,"
            " (hash(i) % 9000 / 100)::DECIMAL(9, 2) AS paid, DATE '2025-01-01' + (i % 365)::INT AS joined"
            f" FROM range({rows}) t(i)"
        ).write_parquet(str(path))
        return path.read_bytes()


def script(code: str, rows: int = 0) -> Callable[[], None]:
    tables = [Table(digest="users", name="users", rows=rows, columns=())]
    parquet = users(rows)

    def run() -> None:
        [result] = run_scripts([code], tables, lambda digest: parquet)
        assert result.output and not result.error, result

    return run


def six_at_once(run: Callable[[], None]) -> Callable[[], None]:
    def run_all() -> None:
        with ThreadPoolExecutor(6) as seats:
            for seat in [seats.submit(run) for _ in range(6)]:
                seat.result()

    return run_all


def draws() -> None:
    result = run_model(BUY_OR_RENT, [], lambda digest: b"", seed=1)
    assert result.draws == 2_000 and len(result.drivers) == 3, result


def main() -> None:
    measures = {
        "A script with no query (goal 0.5 s)": script(ARITHMETIC),
        "Two queries on 100,000 rows (goal 0.5 s)": script(ANALYSIS, 100_000),
        "Two queries on 2,000,000 rows": script(ANALYSIS, 2_000_000),
        "Six seats at once on 100,000 rows": six_at_once(script(ANALYSIS, 100_000)),
        "2,000 draws of a 120-month model, with drivers (goal 2 s)": draws,
    }
    for name, run in measures.items():
        seconds = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            run()
            seconds.append(time.perf_counter() - started)
        print(f"{name}: median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s")


if __name__ == "__main__":
    main()
