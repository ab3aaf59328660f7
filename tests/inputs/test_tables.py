import pytest

from decision_council.inputs.files import read_upload
from decision_council.inputs.files.sheets import delimited
from tests.inputs.files import xlsx

ASSUMED = "not UTF-8 or UTF-16, so read as Windows-1252, and accents and signs may be wrong"

CLEAN = "day,region,amount\n2024-01-31,Süd,1234.50\n2024-02-01,Nord,-20.25\n2024-02-02,Süd,7"
SAVED = {
    "german": "day;region;amount\r\n31.01.2024;Süd;1.234,50\r\n01.02.2024;Nord;-20,25\r\n02.02.2024;Süd;7",
    "accountant": 'day,region,amount\n1/31/2024,Süd,"1,234.50"\n2/1/2024,Nord,(20.25)\n2/2/2024,Süd,7',
    "french": "day\tregion\tamount\n31/01/2024\tSüd\t1\xa0234,50\n1/2/2024\tNord\t20,25-\n2/2/2024\tSüd\t7",
    "gaps": "\n" + CLEAN.replace("\n", ",\n,,,\n \n").replace("Süd", " Süd "),
    "declared": "sep=|\n" + CLEAN.replace(",", "|"),
}


def table(text):
    return read_upload("t.csv", text.encode())


def profile(text):
    return delimited(text, room=0)[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("style", SAVED)
def test_one_canonical_form(style, encoding):
    read = read_upload("t.csv", SAVED[style].encode(encoding))
    assert (read.text, read.note) == (CLEAN, ASSUMED if encoding == "cp1252" else None)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        f"Sales, first quarter\n\n{CLEAN}",
        f"Sales\nExported;today\n{SAVED['german']}",
        f"{CLEAN}\nTotal,,1221.25",
        f"{CLEAN}\n,,1221.25",
        CLEAN.replace("amount\n", "amount\n,,EUR\n"),
    ],
)
def test_titles_units_and_totals_change_no_figure(text):
    facts = profile(text)
    assert "all 3 rows" in facts
    assert "sum 1221.25; mean 407.0833; min -20.25; 25% -6.625; median 7; 75% 620.75; max 1234.5" in facts
    assert "from 2024-01-31 to 2024-02-02" in facts


def test_a_currency_moves_to_the_header():
    assert table("item;cost\na;1.200,50 €\nb;-€3\nc;0").text == "item,cost (€)\na,1200.50\nb,-3\nc,0"


def test_a_lone_column_of_decimal_commas():
    assert table("cost\n1,5\n2,25\n").text == "cost\n1.5\n2.25"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1.234", "2.500"], '"1.234" could be 1.234 or 1234'),
        (["01/02/2024", "03/04/2024"], "could be 2024-02-01 or 2024-01-02"),
        (["13/02/2024", "02/13/2024", "01/02/2024"], "could be"),
        (["1.5", "2,5"], "mixes decimal marks"),
        (["$5", "€6"], "mixes units ($, €)"),
        (["$5", "12"], "mixes units"),
        (["5%", "0.06"], "mixes units"),
    ],
)
def test_ambiguous_values_stay_as_written_and_are_named(cells, cause):
    text = "item;value\n" + "\n".join(f"x;{cell}" for cell in cells)
    read = table(text)
    assert cause in read.note
    assert cause in read.text
    assert all(cell in read.text for cell in cells)
    assert "sum" not in profile(text)


def test_another_column_settles_the_decimal_mark():
    assert table("units;price\n1.200;2,5\n3.400;3").text == "units,price\n1200,2.5\n3400,3"


def test_an_assumed_decimal_mark_is_stated():
    read = table('item,units\na,"1,200"\nb,5')
    assert read.text.endswith("a,1200\nb,5")
    assert '"1,200" could be 1200 or 1.200' in read.note


def test_codes_keep_their_spelling():
    text = "zip,version,country,card\n01234,1.10,NA,12345678901234567890\n90210,1.2,US,12345678901234567891"
    assert table(text).text == text


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("a,b\nx,1\ny,about 2\nz,3", '"about 2" in row 3'),
        ("a,b\nx,1\ny,1,200\nz,3\nw,4", "row 3 has more cells than the header"),
        ("x,1\ny,2\nz,3", "row 1 looks like data"),
        ("date,b\n45306,1\n45307,2", "day numbers"),
    ],
)
def test_oddities_are_named(text, remark):
    assert remark in table(text).note


def test_a_large_table_becomes_a_labelled_profile_in_either_format():
    rows = [["order_id", "day", "region", "amount"]]
    rows += [[n, f"2024-0{n % 2 + 1}-15", "North" if n % 4 else "South", n] for n in range(1, 3001)]
    rows[1][3] = "n/a"
    read = table("\n".join(",".join(map(str, row)) for row in rows))
    assert read.note == "a computed profile and sample of its 3,000 rows, not the whole table"
    assert read.text.startswith("[A computed profile")
    assert "- order_id: number; 0 missing; 3000 distinct; from 1 to 3000" in read.text
    assert "- amount: number; 1 missing; sum 4501499; mean 1501; min 2" in read.text
    assert "North (2250), South (750)" in read.text
    assert "\nSouth,750,1126500" in read.text
    assert "\n2024-01,1500,2251500" in read.text
    assert read.text.endswith("3000,2024-01-15,South,3000")
    assert read_upload("t.xlsx", xlsx(S=rows)).text == f"## Sheet: S\n{read.text}"


@pytest.mark.parametrize(
    ("rows", "count", "total"),
    [
        ("A,100|Total Fitness,100|B,100|C,100|Total Fitness,100|D,5", 6, 505),
        ("A,1|B,2|Total Fitness,3|C,4|Total Fitness,9|D,1|Total Fitness,7|Total,27", 7, 27),
        ("A,5|Total Fitness,5|B,5|Total Fitness,5|C,5", 5, 25),
        ("A,1|B,2|East total,3|C,4|West total,4|Grand total,7", 3, 7),
        ("A,1|B,2|Subtotal,3|C,4|D,5|Subtotal,9|East total,12|E,6|F,7|West total,13|Total,25", 6, 25),
        ("Total,7|A,1|B,2|C,4", 3, 7),
        ("A,1|B,2|C,4|Total,$7|Average,2.3", 3, 7),
        ("A,33.33|B,33.33|C,33.33|Total,100", 3, 99.99),
    ],
)
def test_a_totals_row_has_to_add_up(rows, count, total):
    facts = profile("customer,amount\n" + rows.replace("|", "\n"))
    assert f"all {count} rows" in facts
    assert f"sum {total};" in facts


def test_a_total_that_does_not_add_up_is_named():
    text, notes = delimited("item,cost\na,1\nb,2\nTotal,9", room=0)
    assert notes[-1].startswith('row 4 ("Total"): named like a total')
    assert notes[-1] in text


@pytest.mark.parametrize(
    ("name", "first", "summed"),
    [
        ("revenue per year", 2000, True),
        ("cost/year", 2000, True),
        ("sales last year", 500, True),
        ("units_per_sku", 5, True),
        ("lines of code", 500, True),
        ("phone", 19.5, True),
        ("year", 2020, False),
        ("fiscal year", 2020, False),
        ("invoice no.", 500, False),
        ("customerId", 500, False),
    ],
)
def test_only_labels_go_without_statistics(name, first, summed):
    assert ("; mean " in profile(f"item,{name}\na,{first}\nb,{first + 1}")) == summed


@pytest.mark.parametrize(
    ("top", "header"),
    [
        ("plan,jan,feb,mar\nPro,tbd,tbd,tbd", "plan,jan,feb,mar"),
        ("plan,jan,feb,mar\n,EUR,EUR,kg", "plan,jan EUR,feb EUR,mar kg"),
        (",sales,,costs\nplan,new,old,all", "plan,new,old,all"),
    ],
)
def test_words_above_figures_join_the_header_only_by_layout(top, header):
    text = table(f"{top}\nBasic,3,4,5\nTeam,6,7,8\nEnt,9,10,11").text
    assert header in text.splitlines()
