from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files import read_upload
from decision_council.inputs.tables import name_apart, sheet
from tests.inputs.files import xlsx
from tests.inputs.tables.support import as_csv, names, query, rows, table

CLEAN = "day,region,amount\n2024-01-31,Süd,1234.50\n2024-02-01,Nord,-20.25\n2024-02-02,Süd,7"
ROWS = [(date(2024, 1, 31), "Süd", 1234.5), (date(2024, 2, 1), "Nord", -20.25), (date(2024, 2, 2), "Süd", 7)]
SAVED = {
    "german": "day;region;amount\r\n31.01.2024;Süd;1.234,50\r\n01.02.2024;Nord;-20,25\r\n02.02.2024;Süd;7",
    "accountant": 'day,region,amount\n1/31/2024,Süd,"1,234.50"\n2/1/2024,Nord,(20.25)\n2/2/2024,Süd,7',
    "french": "day\tregion\tamount\n31/01/2024\tSüd\t1\xa0234,50\n1/2/2024\tNord\t20,25-\n2/2/2024\tSüd\t7",
    "gaps": "\n" + CLEAN.replace("\n", ",\n,,,\n \n").replace("Süd", " Süd "),
    "declared": "sep=|\n" + CLEAN.replace(",", "|"),
}


def column(*cells, separator=";"):
    return table(f"item{separator}value\n" + "\n".join(f"x{separator}{cell}" for cell in cells))


@pytest.mark.parametrize("style", SAVED)
def test_one_canonical_form(style):
    read = read_upload("t.csv", SAVED[style].encode("utf-16"))
    assert rows(read) == ROWS
    assert read.text.endswith(CLEAN)
    assert read.note is None


@pytest.mark.parametrize(
    "text",
    [
        f"Sales, first quarter\n\n{CLEAN}",
        f"Sales\nExported;today\n{SAVED['german']}",
        f"{CLEAN}\nTotal,,1221.25",
        f"{CLEAN}\n,,1221.25",
        f"{CLEAN}\n\nPrepared by finance",
        CLEAN.replace("amount\n", "amount\n,,EUR\n"),
        CLEAN.replace("\n2024-02-02", "\nday,region,amount\n2024-02-02"),
    ],
)
def test_titles_units_and_totals_change_no_figure(text):
    assert rows(table(text)) == ROWS


@pytest.mark.parametrize(
    ("cells", "values", "declared"),
    [
        (["1.200,50 €", "-€3", "0"], [1200.5, -3, 0], "DOUBLE (in €)"),
        (["5%", "0.5%", "n/a"], [5, 0.5, None], "DOUBLE (in %)"),
        (["1e3", "−2.5E-1"], [1000, -0.25], "DOUBLE"),
        (["1,23,456", "１２"], [123456, 12], "BIGINT"),
        (["True", "FALSE", ""], [True, False, None], "BOOLEAN"),
        (["01234", "90210"], ["01234", "90210"], "VARCHAR"),
        (["NA", "US"], ["NA", "US"], "VARCHAR"),
        (["1.2.3", "1.10.4"], ["1.2.3", "1.10.4"], "VARCHAR"),
        (["12345678901234567890", "5"], ["12345678901234567890", "5"], "VARCHAR"),
        (["1/31/2024 1:05 PM"], [datetime(2024, 1, 31, 13, 5)], "TIMESTAMP"),
        (["5 Jan 2024", "2024-01-06"], [date(2024, 1, 5), date(2024, 1, 6)], "DATE"),
        (
            ["2024-01-31T10:00:00+02:00", "2024-01-31T10:00:00Z"],
            [datetime(2024, 1, 31, 8), datetime(2024, 1, 31, 10)],
            "TIMESTAMP (in UTC)",
        ),
    ],
)
def test_types(cells, values, declared):
    read = column(*cells)
    assert [value for _, value in rows(read)] == values
    assert f'"value" {declared}\n' in read.text


def test_a_lone_column_of_decimal_commas():
    assert rows(table("cost\n1,5\n2,25\n")) == [(1.5,), (2.25,)]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1.234", "2.500"], '"1.234" could be 1.234 or 1234'),
        (["01/02/2024", "03/04/2024"], "could be 2024-02-01 or 2024-01-02"),
        (["13/02/2024", "02/13/2024", "01/02/2024"], "could be"),
        (["15/03/62", "31/12/75"], "two-digit year"),
        (["15-Mar-62", "31-Dec-75"], "two-digit year"),
        (["1.5", "2,5"], "mixes decimal marks"),
        (["$5", "¥6"], "mixes units ($, ¥)"),
        (["$5", "12"], "mixes units"),
        (["5%", "0.06"], "mixes units"),
    ],
)
def test_ambiguous_values_stay_as_written_and_are_named(cells, cause):
    read = column(*cells)
    assert cause in read.note
    assert cause in read.text
    assert [value for _, value in rows(read)] == cells


def test_no_column_sets_anothers_mark_in_silence():
    read = table("units;price\n1.200;2,5\n3.400;3")
    assert rows(read) == [(1200, 2.5), (3400, 3)]
    assert '"1.200" is 1200' in read.note
    read = table("unit\tfloors\trent\nA\t1,2\t12,500\nB\t3\t9,800")
    assert [row[2] for row in rows(read)] == ["12,500", "9,800"]
    assert "could be 12500 or 12.500" in read.note


def test_an_assumed_decimal_mark_is_stated():
    read = column('"1,200"', "5", separator=",")
    assert rows(read) == [("x", 1200), ("x", 5)]
    assert '"1,200" could be 1200 or 1.200' in read.note


@pytest.mark.parametrize("stray", ["about 2", "250¹"])
def test_a_stray_is_kept_beside_its_column(stray):
    read = column("1", stray, "3")
    assert rows(read) == [("x", 1, None), ("x", None, stray), ("x", 3, None)]
    assert f'"{stray}" in row 3' in read.note


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("a,b\nx,1\ny,1,200\nz,3\nw,4", "row 3 has more cells than the header"),
        ("x,1\ny,2\nz,3", "row 1 looks like data"),
        ("date,b\n45306,1\n45307,2", "day numbers"),
    ],
)
def test_oddities_are_named(text, remark):
    assert remark in table(text).note


def orders(count):
    lines = [[n, f"2024-0{n % 2 + 1}-15", "North" if n % 4 else "South", n] for n in range(1, count + 1)]
    return [["order_id", "day", "region", "amount"], *lines]


def test_a_large_table_is_whole_in_sql_and_short_in_words():
    read = table(as_csv(orders(3000)), "Sales 2024.csv")
    assert query("SELECT count(*), sum(amount) FROM sales_2024", read) == [(3000, 4501500)]
    assert '"region" VARCHAR: North (2,250), South (750)' in read.text
    assert "4501500" not in read.text.replace(",", "")
    assert read.note is None
    assert len(table(as_csv(orders(30_000)), "Sales 2024.csv").text) < len(read.text) + 30 < 800
    assert read_upload("t.xlsx", xlsx(S=orders(3000))).tables[0].digest == read.tables[0].digest


def test_names_are_unique_in_a_run():
    first, second, other = (table(f"a\n{n}", name) for n, name in enumerate(["S.csv", "s.tsv", "s_2.csv"]))
    renamed = name_apart([second, other], earlier=[first])
    assert query("SELECT s.a, s_2.a, s_3.a FROM s, s_2, s_3", first, *renamed) == [(0, 2, 1)]
    assert renamed[0].text == second.text.replace('"s"', '"s_3"')
    assert name_apart([first, *renamed]) == [first, *renamed]


def test_any_column_name_is_safe_in_sql():
    assert names(table('a,A,"x"" FROM t; --",?\n1,2,3,4')) == ["a", "A_2", 'x" FROM t; --', "?"]


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_ROWS", "rows, over the limit of 50"), ("MAX_CELLS", "cells, over the limit")]
)
@pytest.mark.parametrize("line", ["1,2\n", '"1","2"\n'])
def test_limits(monkeypatch, limit, cause, line):
    monkeypatch.setattr(sheet, limit, 50)
    with pytest.raises(TooLarge, match=cause):
        table(line * 500)


CELLS = ["", "a", "Total", "1", "0", "1,5", "1.234", "$2", "(3)", "5%", "1/2/2024", "2024-01-31", "n/a", '"']
CELLS += [".5", "1e99", "2024", "true", "2024-02-30 25:00", "٣", "\ue0001,5"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=9), st.sampled_from(",;\t"))
def test_no_table_breaks_the_reader(cells, separator):
    try:
        read = table("\n".join(map(separator.join, cells)))
    except InputError as error:
        assert "quotation mark" in str(error) or "empty" in str(error)
    else:
        assert all(len(rows(read, n)) == stored.rows for n, stored in enumerate(read.tables))
