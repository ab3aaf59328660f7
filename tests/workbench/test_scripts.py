import contextlib
import io
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from decision_council.errors import NotFound
from decision_council.workbench import limits, run_scripts


def run(code):
    [computation] = run_scripts([code], [], None)
    assert computation.code == code
    return computation


@pytest.mark.parametrize(
    "code",
    [
        "x = 1234.567\nprint(f'{x:,.0f} {x:.1%} {x:>+12,.2f} {x=}', '%5.1f%% %s' % (x, 'a'), '{:,}'.format(10**6))",
        "d = {'a': 1, 'b': 3}\nprint(max(d, key=d.get), sorted(d, key = d.get, reverse=True))",
        "d = {'k': {'a': 1, 'b': 0}}\nprint(min(\n  d['k'],\n  key=d['k'].get\n), sorted('bA', key=str.lower))",
        "xs = [1, 2, 2]\nprint(max(set(xs), key=xs.count), sorted(xs, key=lambda x: -x), 'on (a.key=b.count)')",
        "print({k: v for k, v in zip('ab', range(2))}, sorted({x % 2 for x in range(5)}))",
        "g = (x for x in range(9) if x > 6)\nprint(next(g), next(g), next(g, None), next(iter('a')))",
        "from collections import *\nd = defaultdict(list)\nd[1].append(2)\nprint(dict(d), Counter('aab'))",
        "import itertools as i\nprint(list(i.accumulate([1, 2])), list(i.product('a', [1, 2])))",
        "import json, re\nprint(json.dumps({'a': [1.5, None]}, indent=1), re.findall(r'\\d+', 'a1 b22'))",
        "import math, statistics as s\nprint(s.mean([1, 2]), s.stdev([1, 3]), s.quantiles(range(9)), math.erf(0))",
        "import random\nrandom.seed(4)\nprint(random.random(), random.choice('abc'), round(random.gauss(0, 1), 9))",
        "from datetime import date, timedelta\nprint(f'{date.fromisoformat(\"2024-02-28\") + timedelta(2):%b %Y}')",
        "class A:\n  def __init__(self): self.x = 1\nclass B(A):\n  def f(self): return self.x\nprint(B().f())",
        "from dataclasses import dataclass\n@dataclass\nclass P:\n  x: int = 1\nif __name__ == '__main__': print(P())",
    ],
)
def test_common_python_prints_what_python_prints(code):
    with contextlib.redirect_stdout(io.StringIO()) as expected:
        exec(code, {"__name__": "__main__"})
    result = run(code)
    assert (result.output, result.error) == (expected.getvalue(), None)


def test_a_bare_last_expression_is_shown():
    assert run("print('a')\nx = 2\n{'x': x}").output == "a\n{'x': 2}\n"


def test_an_unseeded_simulation_repeats():
    assert run("import random\nrandom.random()") == run("import random\nrandom.random()")


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("def f():\n  return 1 / 0\nf()", "Line 3: ZeroDivisionError: division by zero"),
        ("import numpy", "Line 2: ModuleNotFoundError: No module named 'numpy'"),
        ("x = 'a' * 10**10", "Line 2: The code needs more than 500 MB of memory."),
        ("def f(): f()\nf()", "Line 2: RecursionError"),
        ("raise ValueError('a' * 10**6)", "Line 2: ValueError: aaa"),
        ("sql('select ?', [1])", "Line 2: TypeError: sql() takes one query"),
        ("10**5000", "The value of the last line cannot be shown."),
    ],
)
def test_a_fault_is_a_short_error_beside_what_was_printed(fault, error):
    result = run(f"print('so far')\n{fault}")
    assert result.output == "so far\n"
    assert result.error.startswith(error)
    assert len(result.error) <= limits.ERROR_CHARACTERS


def test_each_script_stands_alone():
    results = run_scripts(["x = 1", "x = (", "print(x)", "print(2)"], [], None)
    assert [result.error and result.error.split(": ")[1] for result in results] == [
        None,
        "SyntaxError",
        "NameError",
        None,
    ]


@pytest.mark.parametrize(
    "loop", ["while True: pass", "while True:\n  try:\n    while True: pass\n  except: pass"]
)
def test_a_loop_is_stopped(loop, monkeypatch):
    monkeypatch.setattr(limits, "SCRIPT_SECONDS", 0.2)
    stopped, after = run_scripts([f"print('so far')\n{loop}", "print(1)"], [], None)
    assert stopped.output == "so far\n"
    assert "more than 0.2 s" in stopped.error
    assert after.output == "1\n"


def test_long_output_is_cut_between_lines_and_a_flood_is_stopped():
    long, flood = run_scripts(["for i in range(2000): print(123456)", "while True: print(123456)"], [], None)
    *kept, last = long.output.splitlines()
    assert kept == ["123456"] * (6000 // 7)
    assert last == "[Output cut: the limit is 6,000 characters.]"
    assert long.error is None
    assert flood.output == long.output
    assert "printed over 1,000,000 characters" in flood.error


def test_python_reaches_no_file_socket_or_variable(workspace, monkeypatch):
    monkeypatch.setenv("TEST_MARKER", "planted")
    (workspace / "notes.py").write_text("print('planted')")
    codes = [
        f"print(open({str(workspace / 'notes.py')!r}).read())",
        f"open({str(workspace / 'new.txt')!r}, 'w').write('a')",
        "import notes",
        "import os\nprint(os.getenv('TEST_MARKER'))",
        "import os\nprint(os.environ)",
        "import socket",
        "import subprocess",
    ]
    for result in run_scripts(codes, [], None):
        assert result.error and not result.output, result
    assert [path.name for path in workspace.iterdir()] == ["notes.py"]


def test_scripts_query_the_tables(sales):
    total, wrong, caught = run_scripts(
        [
            "[row] = sql('select sum(amount) total from sales')\nprint(f\"{row['total'] * 0.5:,.0f}\")",
            "print('so far')\nsql('select amout from sales')",
            "try:\n  sql('from sales')\nexcept Exception as error:\n  print(error)",
        ],
        *sales,
    )
    assert total.output == "36,000,000\n"
    assert wrong.error.startswith("Line 2:") and '"amount"' in wrong.error
    assert "more than 10,000 rows" in caught.output


def test_the_queries_of_one_script_share_a_limit(sales, monkeypatch):
    monkeypatch.setattr(limits, "ALL_QUERIES_SECONDS", 0.1)
    [result] = run_scripts(["while True:\n  try: sql('select 1')\n  except Exception: pass"], *sales)
    assert "0.1 s in all" in result.error


def test_a_table_that_cannot_be_loaded_is_not_blamed_on_the_script(sales):
    def load(digest):
        raise NotFound("No such table.")

    assert run_scripts(["print(1)"], sales[0], load)[0].output == "1\n"
    with pytest.raises(NotFound):
        run_scripts(["try: sql('select 1')\nexcept Exception: pass"], sales[0], load)


def test_waiting_for_a_slot_uses_none_of_a_scripts_time(monkeypatch):
    monkeypatch.setattr(limits, "SCRIPT_SECONDS", 0.3)
    with ThreadPoolExecutor(9) as seats:
        loops = [seats.submit(run, "while True: pass") for _ in range(8)]
        time.sleep(0.05)
        assert seats.submit(run, "print(1)").result().output == "1\n"
    assert all("more than 0.3 s" in loop.result().error for loop in loops)


def test_the_libraries_load_only_when_needed():
    program = (
        "import sys\nfrom decision_council.workbench import run_scripts\n"
        "assert not {'duckdb', 'pydantic_monty'} & set(sys.modules)\n"
        "assert run_scripts(['1'], [], None)[0].output == '1\\n' and 'duckdb' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
