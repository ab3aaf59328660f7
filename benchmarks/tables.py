"""Time and peak memory from a table's file to the answer of a query, at a usual size and ten times it.

Run from the repository's root, on Linux: python -m benchmarks.tables
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.inputs.files import xlsx

# A fresh process for each figure, so imports count. VmHWM, unlike ru_maxrss, is not inherited.
MEASURE = """
import os, re, sys, time
from pathlib import Path
began = time.perf_counter()
from decision_council.inputs.settings import Settings
from decision_council.service import reading
attached, _ = reading.read([Path(sys.argv[1])], Settings())
(row,) = reading.query(attached, "SELECT count(amount + 1) AS n FROM orders")
assert row["n"] == int(sys.argv[2])
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1024
print(time.perf_counter() - began, sum(os.times()[:4]), peak)
"""


def orders(count, money):
    draw = random.Random(0)
    yield ["order_id", "day", "region", "units", "amount", "customer"]
    for n in range(count):
        day = f"2025-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}"
        region, amount = draw.choice(["North", "South", "East"]), draw.randint(100, 999_999) / 100
        yield [
            n,
            day,
            region,
            draw.randint(1, 50),
            money(amount),
            f"buyer{draw.randint(1, count // 5)}@example.org",
        ]


def delimited(rows):
    return "\n".join(",".join(map(str, row)) for row in orders(rows, '"${:,.2f}"'.format)).encode()


def workbook(rows):
    return xlsx(Orders=list(orders(rows, lambda amount: (amount, '"$"#,##0.00'))))


def measure(name, data, rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data)
        command = [sys.executable, "-c", MEASURE, path, str(rows)]
        return map(float, subprocess.check_output(command, env=os.environ | {"COUNCIL_HOME": folder}).split())


if __name__ == "__main__":
    print("| Input | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
    for kind, build, size in [("CSV", delimited, 100_000), ("XLSX", workbook, 10_000)]:
        for rows in (size, size * 10):
            seconds, cpu, memory = measure(f"orders.{kind.lower()}", build(rows), rows)
            print(f"| {rows:,} {kind} rows | {seconds:.1f} | {cpu:.1f} | {memory:.0f} |", flush=True)
