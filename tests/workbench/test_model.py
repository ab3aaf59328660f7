from statistics import NormalDist, quantiles

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_council.protocol.decision_model import Cell, Input, Model
from decision_council.workbench import limits, odds, run_model
from decision_council.workbench.ranges import Z_90, Range, is_count


def ranged(name, low, value, high, unit=""):
    return Input(name=name, low=low, value=value, high=high, unit=unit)


def model(code, *inputs, **fields):
    """Options A and B, compared by the figures `a` and `b`."""
    figures = [{"name": "a"}, {"name": "b"}]
    outcomes = [{"option": "A", "figure": "a"}, {"option": "B", "figure": "b"}]
    return Model(**{"code": code, "inputs": inputs, "figures": figures, "outcomes": outcomes} | fields)


def run(code, *inputs, **fields):
    return run_model(model(code, *inputs, **fields), [], None, seed=1)


X = ranged("x", -1, 1, 3, "$")


def test_figures_and_tables_come_from_the_code():
    result = run(
        "a = round(max(price, 1) * math.sqrt(4), 2)\nb = abs(min(-3, 0))\nprint('noise')\n"
        "grid = [['Plan', 2027], ('A', (a, '$')), [None, b]]",
        Input(name="price", value=4.5),
        tables=[{"name": "grid"}],
    )
    assert [figure.value for figure in result.figures] == [9, 3]
    assert result.tables[0].rows == [
        [Cell(text="Plan"), Cell(value=2027)],
        [Cell(text="A"), Cell(value=9, unit="$")],
        [Cell(), Cell(value=3)],
    ]
    assert (result.error, result.winner, result.draws, result.chances) == (None, "A", 0, [])


def test_nothing_to_compute():
    assert run_model(Model(winner="stale"), [], None, seed=1) == Model()


def test_an_input_can_be_an_outcome():
    assert run("b = 4", Input(name="a", value=5)).winner == "A"


@pytest.mark.parametrize(("better", "winner", "other"), [("higher", "A", "B"), ("lower", "B", "A")])
def test_odds_match_the_bell_curve(better, winner, other):
    result = run("a, b = x, 0", X, better=better)
    shares = {chance.option: chance.share for chance in result.chances}
    assert shares[winner] == pytest.approx(NormalDist(1, 2 / Z_90).cdf(2), abs=0.001)
    spread = result.chances[0]
    assert (spread.low, spread.median, spread.high) == pytest.approx((-1, 1, 3), abs=0.01)
    [driver] = result.drivers
    assert (driver.lead_at_low, driver.lead_at_high, driver.flips_at, driver.flips_to) == (-1, 3, 0, other)
    assert (result.winner, result.draws) == (winner, 2000)


def test_inputs_flip_the_choice_together_though_none_does_alone():
    inputs = [ranged(name, -1, 0, 1, "$") for name in "xyz"]
    result = run("a, b = 1.2 + x + y + z, 0", *inputs)
    assert [driver.flips_at for driver in result.drivers] == [-1.2] * 3
    assert result.chances[1].share == pytest.approx(NormalDist(1.2, 3**0.5 / Z_90).cdf(0), abs=0.02)


def test_a_flip_is_only_ever_at_a_possible_value():
    share, price = ranged("share", 0.2, 0.5, 0.9, "% of users"), ranged("price", 0.1, 0.2, 0.3, "$")
    result = run("a, b = 1.084 + price, share", share, price)
    assert [(driver.name, driver.flips_at) for driver in result.drivers] == [("share", None), ("price", None)]
    assert result.chances[0].share == 1


def test_drivers_are_the_three_that_move_the_lead_most():
    inputs = [ranged(name, 1, 2, 3, "$") for name in ("common", "p", "q", "r", "s")]
    result = run("b = common * 1e6\na = b + p + 4 * q + 3 * r + 2 * s", *inputs)
    assert [driver.name for driver in result.drivers] == ["q", "r", "s"]
    assert run("b = x * 0.1\na = b + 0.3", X).drivers == []


def test_a_tie_has_no_winner_and_is_shared():
    result = run("a, b = x + 0.1 + 0.2, x + 0.3", X)
    assert (result.winner, [chance.share for chance in result.chances]) == (None, [0.5, 0.5])


@pytest.mark.parametrize("months", [ranged("months", 1, 12, 30, "months"), ranged("months", 1.5, 12, 30)])
def test_a_loop_count_stays_whole_and_above_zero(months):
    result = run("a = sum(1 for month in range(months)) + 0 / months\nb = 8.5", months)
    assert result.draws_error is None
    assert result.drivers[0].flips_at == 8


def test_a_month_can_be_compared_but_money_is_not_rounded():
    result = run("a = sum(1 for month in range(999) if month == start)\nb = 0.5", ranged("start", 3, 6, 9))
    assert result.chances[0].share == 1
    for unit in ("$ a month", "EUR", "€"):
        assert run("a, b = price, 3.4", ranged("price", 2, 4, 5, unit)).drivers[0].flips_at == 3.4


def test_a_loop_that_never_ends_far_outside_the_range_leaves_the_odds(monkeypatch):
    monkeypatch.setattr(odds, "BEYOND_SECONDS", 0.2)
    code = "owed, a, b = 100, 0, 5.5\nwhile owed > 0:\n  owed -= pay - 5\n  a += 1"
    result = run(code, ranged("pay", 28, 30, 32, "$"), better="lower")
    assert (result.draws, result.draws_error, result.winner) == (2000, None, "A")
    result = run(code.replace("5.5", "1e9"), ranged("pay", 28, 30, 32, "$"), better="lower")
    assert (result.draws, result.draws_error, result.drivers[0].flips_at) == (2000, None, None)


def test_a_rerun_repeats_and_sets_every_result_afresh():
    original = model("a, b = x * y, 0.5", X, ranged("y", -1, 1, 3, "$"))
    first = run_model(original, [], None, seed=1)
    assert run_model(first, [], None, seed=1) == first
    assert run_model(first, [], None, seed=2).chances != first.chances
    broken = run_model(first.model_copy(update={"code": "1 / 0"}), [], None, seed=1)
    assert broken == original.model_copy(update={"code": "1 / 0", "error": broken.error})


def test_no_variable_lasts_from_one_draw_to_the_next():
    result = run("try:\n  a += 1\nexcept NameError:\n  a = 1\nimport random\nb = random.random()", X)
    assert all(chance.low == chance.high for chance in result.chances)


def test_queries_are_cached_and_each_draw_has_its_own_rows(sales):
    code = (
        "rows = sql('select count(*) n, [1] as items from sales')\nrows[0]['n'] += 1\nrows[0]['items'].append(1)\n"
        "a = rows[0]['n'] + len(rows[0]['items'])\nb = sql('select 20000 n')[0]['n'] if x < 0 else 0"
    )
    result = run_model(model(code, X), *sales, seed=1)
    assert (result.chances[0].low, result.chances[0].high) == (12003, 12003)
    assert result.chances[1].share == pytest.approx(0.26, abs=0.01)


def test_a_query_may_not_depend_on_an_uncertain_input(sales):
    result = run_model(model("a, b = sql(f'select {x} n')[0]['n'], 0", X), *sales, seed=1)
    assert result.figures[0].value == 1
    assert "may not depend on an uncertain input" in result.draws_error


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("b = 0\na = 1 / max(x, 0)", "Line 2: ZeroDivisionError"),
        ("b = 0\na = x ** 0.5", "`a` is of type complex"),
        ("b = 0\na = x if x > 0 else float('inf')", "`a` is inf"),
        ("b = 0\nif x > 0: a = 1", "does not set the figure `a`"),
    ],
)
def test_failing_draws_give_the_figures_but_no_odds(code, error):
    result = run(code, X)
    assert error in result.draws_error
    assert "of 2,000 tries, such as with x = -" in result.draws_error
    assert (result.error, result.winner, result.figures[0].value) == (None, "A", 1)
    assert (result.draws, result.chances, result.drivers) == (0, [], [])


def test_too_slow(monkeypatch):
    monkeypatch.setattr(limits, "SCRIPT_SECONDS", 0.3)
    assert "more than 0.3 s" in run("while True: pass").error
    result = run("a, b = x, 0\nwhile x < 0: pass", X)
    assert "more than 0.3 s" in result.draws_error
    assert (result.winner, result.chances) == ("A", [])


GRID = {"tables": [{"name": "grid"}]}


@pytest.mark.parametrize(
    ("code", "fields", "error"),
    [
        ("a = 1\nb = (", {}, "line 2"),
        ("a = 1\nb = c", {}, "Line 2: NameError"),
        ("a = 1", {}, "does not set the figure `b`"),
        ("", {}, "does not set the figure `a`"),
        ("a, b = 1, '2'", {}, "`b` is of type str"),
        ("a, b = 1, True", {}, "`b` is of type bool"),
        ("a, b = 1, None", {}, "`b` is None"),
        ("a, b = 1, float('nan')", {}, "`b` is nan"),
        ("a, b = 1, 10**400", {}, "`b` is inf"),
        ("a = 'x' * 10**10", {}, "500 MB"),
        ("x = 1  # as given\na = b = x", {"inputs": [X]}, "overwrites the input `x`"),
        ("a += 1\nb = 1", {"inputs": [Input(name="a", value=1)]}, "both an input and a different figure"),
        ("a = b = 1", {"inputs": [X, X]}, "`x` is declared twice"),
        ("a = b = 1", {"tables": [{"name": "a"}]}, "`a` is declared twice"),
        ("a = b = 1", {"inputs": [Input(name="churn rate", value=1)]}, "`churn rate` cannot name"),
        ("a = b = 1", {"inputs": [Input(name="yield", value=1)]}, "`yield` cannot name"),
        ("a = b = 1", {"inputs": [ranged("x", 2, 1, 3)]}, "is 1, outside its range of 2 to 3"),
        ("a = b = 1", {"inputs": [ranged("x", None, 1, 3)]}, "both a low and a high"),
        ("a = b = 1", {"figures": [{"name": "a"}]}, "`b`, which is not a declared figure"),
        (
            "a = b = 1",
            {"outcomes": [{"option": "A", "figure": name} for name in "ab"]},
            "more than one outcome",
        ),
        ("a = b = 1", {"tables": [{"name": name} for name in "pqr"]}, "3 tables"),
        ("a = b = 1", GRID, "does not set the table `grid`"),
        ("a = b = 1\ngrid = [{'a': 1}]", GRID, "must be a list of rows"),
        ("a = b = 1\ngrid = [['a']] * 17", GRID, "17 rows"),
        ("a = b = 1\ngrid = [['a'] * 8] * 2", GRID, "8 columns"),
        ("a = b = 1\ngrid = [['a', 'b'], [1]]", GRID, "1 cells in row 2"),
        ("a = b = 1\ngrid = [['a'], [(1, 2)]]", GRID, "(number, unit) pair"),
        ("a = b = 1\ngrid = [['a'], [(float('nan'), '$')]]", GRID, "row 2 of the table `grid` is nan"),
        ("a = b = 1\ngrid = [['a'], ['a' * 201]]", GRID, "longer than 200"),
    ],
)
def test_a_faulty_model_has_an_error_and_no_figure(code, fields, error):
    result = run(code, **fields)
    assert error in result.error
    assert result.winner is None
    assert all(figure.value is None for figure in result.figures)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(-30, 130), min_size=3, max_size=3, unique=True).map(sorted),
    st.sampled_from([(100, "%"), (1, "$"), (1, "months")]),
)
def test_draws_keep_the_percentiles_and_stay_possible(points, kind):
    scale, unit = kind
    low, value, high = (point / scale for point in points)
    item = ranged("x", low, value, high, unit)
    draws = Range.of(item, is_count(item)).draw(seed=3)
    tenths = quantiles(draws, n=10)
    assert (tenths[0], tenths[4], tenths[8]) == pytest.approx((low, value, high), abs=(high - low) / 100)
    if low >= 0:
        assert min(draws) > 0 if low else min(draws) == 0
    if unit == "%" and low >= 0 and high <= 1:
        assert max(draws) <= 1
