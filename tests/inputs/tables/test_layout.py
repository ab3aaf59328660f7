import random

import pytest

from tests.inputs.tables.support import as_csv, book, names, query, rows, table


@pytest.mark.parametrize(
    ("lines", "count", "total"),
    [
        ("A,100|Total Fitness,100|B,100|C,100|Total Fitness,100|D,5", 6, 505),
        ("A,1|B,2|Total Fitness,3|C,4|Total Fitness,9|D,1|Total Fitness,7|Total,27", 7, 27),
        ("A,5|Total Fitness,5|B,5|Total Fitness,5|C,5", 5, 25),
        ("A,1|B,2|East total,3|C,4|West total,4|Grand total,7", 3, 7),
        ("A,1|B,2|Subtotal,3|C,4|D,5|Subtotal,9|East total,12|E,6|F,7|West total,13|Total,25", 6, 25),
        ("Total,7|A,1|B,2|C,4", 3, 7),
        ("Total,10|A,1|B,2|East total,3|C,3|D,4|West total,7", 4, 10),
        ("A,1|B,2|C,4|Total,$7|Average,2.3", 3, 7),
        ("A,33.33|B,33.33|C,33.33|Total,100", 3, 99.99),
        ("A,1|B,2|C,4|合計,7", 3, 7),
        ("A,1214|B,3407|C,566|Kokku,5187", 3, 5187),
        ("A,1214|B,3407|Kokku,4621|C,566|D,71|E,908|Kokku,1545|Kõik,6166", 5, 6166),
        ("A,1|B,2|,3|C,4|D,5|,9|,12", 4, 12),
        ("East,4621|A,1214|B,3407|West,1545|C,566|D,71|E,908|Grand Total,6166", 5, 6166),
        ("A,5|Grand Total,5", 1, 5),
        ("A,100|B,200|C,300", 3, 600),
        ("A,10|B,20|C,30|D,60", 4, 120),
        ("A,1214.25|B,3407.5|C,4621.75|D,17|E,90", 5, 9350.5),
        ("A,1|B,2|,3|C,4|,9|D,5|,8", 7, 32),
    ],
)
def test_a_totals_row_has_to_add_up(lines, count, total):
    read = table("customer,amount\n" + lines.replace("|", "\n"))
    assert query("SELECT count(*), sum(amount) FROM t", read) == [(count, pytest.approx(total))]
    assert ("set aside" in (read.note or "")) == (count <= lines.count("|"))


@pytest.mark.parametrize("label", [["{} Sum", ""], ["", ""], ["{} kokku", ""], ["{}", "kokku"]])
@pytest.mark.parametrize("on_top", [False, True])
def test_subtotals_of_a_long_table(label, on_top):
    draw, lines, total = random.Random(1), [], 0
    for region in ("East", "North", "South"):
        group = [[region, f"Customer {n}", draw.randint(-200, 2000)] for n in range(300)]
        group[2][2] = group[0][2] + group[1][2]
        subtotal = sum(row[2] for row in group)
        total += subtotal
        lines += [*group, [label[0].format(region), label[1], subtotal]]
    lines.append([label[0].format("All"), label[1], total])
    read = table(as_csv([["region", "customer", "amount"], *(lines[::-1] if on_top else lines)]))
    assert query("SELECT count(*), sum(amount) FROM t", read) == [(900, total)]
    assert read.note.startswith("4 rows of totals set aside")


def test_an_empty_remark_makes_no_total_and_a_date_hides_none():
    assert table("item,cost,note\na,100,x\nb,200,y\nc,300,\nd,5,z").tables[0].rows == 4
    assert table("day,what,in\n2024-01-01,a,1\n2024-01-02,b,5\n2024-01-31,Total,6").tables[0].rows == 2


def test_a_small_table_still_shows_its_total():
    assert table("item,cost\na,1\nb,2\nTotal,3").text.endswith("b,2\n[A total, not in the SQL table] Total,3")


def test_a_total_that_does_not_add_up_is_named():
    read = table("item,cost\na,1\nb,2\nTotal,9")
    assert read.note.startswith('row 4 ("Total"): named like a total')
    assert read.tables[0].rows == 3


@pytest.mark.parametrize(
    ("top", "header"),
    [
        ("plan,jan,feb,mar\nPro,tbd,tbd,tbd", "plan,jan,feb,mar"),
        ("plan,jan,feb,mar\n,EUR,EUR,kg", "plan,jan,feb,mar"),
        ("Report,for,the,the\nQ1\nplan,jan,feb,mar", "plan,jan,feb,mar"),
        (",sales,,costs\nplan,new,old,all", "plan,new,old,all"),
        (",2024,2025,\nplan,net,net,tax", "plan,2024 net,2025 net,tax"),
        ("plan,2024,2025,2026", "plan,2024,2025,2026"),
        ("plan,2024-01-01,2024-02-01,2024-03-01", "plan,2024-01-01,2024-02-01,2024-03-01"),
    ],
)
def test_words_above_figures_join_the_header_only_by_layout(top, header):
    read = table(f"{top}\nBasic,3,4,5\nTeam,6,7,8\nEnt,19,10,11")
    assert [name for name in names(read) if "as written" not in name] == header.split(",")


@pytest.mark.parametrize(
    "text",
    [
        "plan,price\nPro,29\nTeam,99\n\nCosts\nitem,cost\nRent,5\nVan,7\nTax,1",
        "2023\nplan,price\nPro,29\nTeam,99\n\n2024\nplan,price\nRent,5\nVan,7\nTax,1",
        "plan,price,,item,cost\nPro,29,,Rent,5\nTeam,99,,Van,7\n,,,Tax,1",
    ],
)
def test_a_sheet_may_hold_several_tables(text):
    read = table(text)
    assert [stored.name for stored in read.tables] == ["t", "t_2"]
    assert rows(read, 0) == [("Pro", 29), ("Team", 99)]
    assert rows(read, 1) == [("Rent", 5), ("Van", 7), ("Tax", 1)]


def test_a_row_of_units():
    assert '"jan" BIGINT (in EUR), "feb" BIGINT (in kg)' in table("plan,jan,feb\n,EUR,kg\na,1,2\nb,5,7").text


def test_spacing_parts_no_table():
    read = table("id,cost,,item,units\n1,5,,a,2\n2,6,,b,3\n\n3,7,,c,4\n4,9,,d,8\nTotal,,,,17")
    assert [(stored.rows, len(stored.columns)) for stored in read.tables] == [(4, 4)]


def test_months_across_keep_each_rows_unit():
    read = table("line,Jan,Feb\nUsers,10,12\nRevenue,$290,$348\nChurn,3.1%,3%")
    assert rows(read) == [("Users", 10, 12, None), ("Revenue", 290, 348, "$"), ("Churn", 3.1, 3, "%")]
    assert len(read.note) < 100


def test_a_group_named_once():
    read = table("region,item,cost\nEast,a,1\n,b,20\n,c,4\nWest,d,8\n,e,16")
    assert query("SELECT region, sum(cost) FROM t GROUP BY 1 ORDER BY 1", read) == [
        ("East", 25),
        ("West", 24),
    ]
    assert "take the name above" in read.note


SALES = "Region,Units,Amount|East,3,100|West,4,250|North,9,370"


@pytest.mark.parametrize(
    "lines",
    [
        f"Prepared by,Ann,Finance|{SALES}",
        f"Kunde:,Ann,Berlin|Jahr:,2025,Q1|{SALES}",
        f"Ann,2026,5000|{SALES}",
        f"{SALES}|Note:,provisional,see Ann",
        f"{SALES}|Note:,Ann's VAT rate,20",
        f"{SALES}|Ann says that these exclude VAT",
        f"{SALES}|Ask|,Ann about|,,the rest",
        f"{SALES}|Figures from Ann, who checked them",
        f"{SALES}|Checked by,Ann|Approved by,Bo",
        f"{SALES}||Prepared by,Ann",
        f"{SALES}|Total,16,720|* Before tax|Source:,Ann",
    ],
)
def test_a_note_of_several_cells_is_kept_beside_the_table_that_it_touches(lines):
    read = table(lines.replace("|", "\n"))
    assert names(read) == ["Region", "Units", "Amount"]
    assert query("SELECT count(*), sum(amount) FROM t", read) == [(3, 720)] and "Ann" in read.text


@pytest.mark.parametrize(
    "lines",
    [
        f"{SALES}|South,tbd,pending",
        f"{SALES}|Notes,2,30",
        f"{SALES}|South,,",
        "Name,Town|Ann,Leeds|Bo,York|Cy,Hull|Di Lee,",
        "Day,Amount|Opening balance,9|2024-01-01,1|2024-01-02,5|2024-01-03,17",
        "Region,Units,Amount|South,tbd,pending|East,3,100|West,4,250|North,9,370",
        "Item,Cost|Rent:,100|Pay:,250|Fuel:,31|Van:,tbd",
    ],
)
def test_a_row_of_data_is_no_note(lines):
    assert len(rows(table(lines.replace("|", "\n")))) == 4


def merging(*areas):
    def merge(sheet):
        for area in areas:
            sheet.merge_cells(area)

    return merge


def test_prose_that_touches_a_table_is_neither_header_nor_data():
    data = [["Ann", 3, 100, "yes"], ["Bo", 4, 250, "no"], ["Cy", 9, 370, "no"]]
    above = [["As agreed", "we list them"], ["name", "units", "amount", "paid"]]
    read = book([*above, *data, ["Ask"], [None, "if in", "doubt"]], merging("B1:C1"))
    assert (names(read), rows(read)) == (above[1], [tuple(row) for row in data])
    assert "As agreed | we list them" in read.text and read.text.endswith("Ask\nif in | doubt")
    assert "row 2 is read as the header" in read.note and 'from row 6 ("Ask") on' in read.note


@pytest.mark.parametrize(
    ("top", "areas", "header"),
    [
        ([["who", "town", "job"], []], ["A1:A2", "B1:B2", "C1:C2"], ["who", "town", "job"]),
        ([["who", "work"], [None, "town", "job"]], ["A1:A2", "B1:C1"], ["who", "town", "job"]),
        ([[None, "work"], ["who", "town", "job"]], ["B1:C1"], ["who", "town", "job"]),
        ([["who", "work"], [None, 1, 2]], ["A1:A2", "B1:C1"], ["who", "1", "2"]),
        (
            [["who", "work"], [None, "old", "new"], [None, "post", "post"]],
            ["A1:A3", "B1:C1"],
            ["who", "work old post", "work new post"],
        ),
        ([["Staff"], ["who", "town", "town"]], ["A1:C1"], ["who", "town", "town_2"]),
        ([["who", None, "job"]], ["A1:B1"], ["who", "who_2", "job"]),
    ],
)
def test_merges_say_which_rows_are_the_header(top, areas, header):
    data = [("Ann", "Leeds", "cook"), ("Bo", "York", "clerk"), ("Cy", "Hull", "nurse")]
    read = book([*top, *data], merging(*areas))
    assert (names(read), rows(read)) == (header, data)


def test_cells_merged_only_to_be_larger_count_once():
    cells = [["item", None, "cost"], ["Rent", None, 5], [], ["Van", None, 7]]
    read = book(cells, merging("A1:B1", "A2:B3", "C2:C3", "A4:B4"))
    assert (names(read), rows(read), read.note) == (["item", "cost"], [("Rent", 5), ("Van", 7)], None)


@pytest.mark.parametrize("years", [",2024,,,2025,,", ",,2024,,,2025,", "in EUR,,,2024,,,2025"])
def test_a_groups_name_may_stand_over_any_of_its_columns(years):
    read = table(f"{years}\n,net,tax,fee,net,tax,fee\na,1,2,30,4,5,6\nb,9,8,7,6,5,4")
    assert names(read)[1:] == [f"{year} {name}" for year in (2024, 2025) for name in ("net", "tax", "fee")]


def test_what_describes_a_time_series_is_not_in_it():
    days = "".join(f"\n2024-01-0{day},{day},9" for day in range(1, 8))
    read = table("day,north,south\nObservations,282,282\nSeries,N-A,S-B" + days)
    assert query("SELECT count(*), max(north) FROM t", read) == [(7, 7)]
    assert "Observations | 282 | 282" in read.text and "first date, in row 4" in read.note


def test_headings_among_the_rows_are_named():
    read = table("year,staff,sales\nMining,,\nFY24,5,70\nRetail,,\nFY24,8,95")
    assert read.note == "row 2, 4: only a name, which may head the rows below it"


def test_a_list_under_a_title_says_which_row_became_its_header():
    read = table("Codes,,\n,A,Farming\n,B,Mining\n,C,Building")
    assert len(names(read)) == 2 and "row 2 is read as the header" in read.note


def test_a_heading_under_the_header_is_not_part_of_it():
    assert names(table(",shots,points\nHome team,,\n1,6,14\n2,4,10\n3,7,19"))[0] == "column 1"


@pytest.mark.parametrize(
    "lines",
    ["Ann,Leeds|Bo,York|Cy,Hull", "Ann|Bo|Cy", "Ann,1987|Bo,1990|Cy,1971", "Rent,n/a|Power,40|Water,12"],
)
def test_a_header_that_may_be_an_entry_is_named(lines):
    assert (
        table(lines.replace("|", "\n")).note
        == "row 1 is read as the header, though it may be the first entry"
    )


@pytest.mark.parametrize("lines", ["name,age|Bo,31|Cy,45", "item,2024,2025|Power,40,44|Water,12,13"])
def test_a_header_over_figures_is_no_guess(lines):
    assert table(lines.replace("|", "\n")).note is None
