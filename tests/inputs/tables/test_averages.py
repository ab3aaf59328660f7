import random
from statistics import mean

import pytest

from tests.inputs.tables.support import as_csv, book, query, table


def scores(lines):
    return table("name,score\n" + lines.replace("|", "\n"))


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ("A,1214|B,3407|C,566|Keskmine,1729", 3),
        ("Keskmine,1729|A,1214|B,3407|C,566", 3),
        ("A,12|B,0|C,n/a|D,31|,14.33", 4),
        ("A,1214|B,3407|C,566|Total,5187|Schnitt,1729", 3),
        ("Sales,5.33|A,3|B,4|C,9|Support,6.5|D,5|E,8|Legal,4.25|F,2|G,3|H,4|I,8", 9),
        ("A,3|B,4|C,9|Sales,5.33|D,5|E,8|Support,6.5|Firm,5.8", 5),
    ],
)
def test_an_average_needs_no_name(lines, count):
    read = scores(lines)
    assert read.tables[0].rows == count and "set aside" in read.note


@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_the_averages_of_groups(on_top, decimals):
    draw, lines, total = random.Random(1), [], 0
    for team in ("Sales", "Support", "Legal"):
        pay = [draw.randint(30_000, 90_000) for _ in range(draw.randint(3, 30))]
        total += sum(pay)
        lines += [
            *([f"Post {n}", amount] for n, amount in enumerate(pay)),
            [team, round(mean(pay), decimals)],
        ]
    read = book([["post", "pay"], *(lines[::-1] if on_top else lines)])
    assert query("SELECT sum(pay) FROM t", read) == [(total,)]
    assert read.note.startswith("3 rows of totals set aside")


@pytest.mark.parametrize(
    ("lines", "row"),
    [
        ("A,3|B,4|C,8|D,5", '5 ("D")'),
        ("Base,15237|Low,13237|High,17237|Worst,10237|Best,20237", '2 ("Base")'),
    ],
)
def test_an_average_that_may_be_data_stays_and_is_named(lines, row):
    read = scores(lines)
    assert read.tables[0].rows == lines.count("|") + 1
    assert read.note.startswith(f"row {row}: the average of the rows next to it")


@pytest.mark.parametrize("lines", ["A,5|B,5|C,5|D,5|E,5|F,5", "A,1|B,2|C,3|D,4|E,5|F,6", "A,0|B,0|C,0|D,0"])
def test_even_figures_are_no_averages(lines):
    assert scores(lines).note is None


def test_ordinary_rows_are_not_taken_for_averages():
    draw = random.Random(2)
    for _ in range(60):
        top, count = draw.choice([5, 100, 10_000]), draw.randint(4, 40)
        read = table(as_csv([["name", "score"], *([f"P{n}", draw.randint(1, top)] for n in range(count))]))
        assert read.tables[0].rows == count
