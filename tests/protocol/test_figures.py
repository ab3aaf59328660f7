import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_council.protocol.figures import held, lost, read


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("$29, then $49.", [29, 49]),
        ("1.2M or 50k", [1_200_000, 50_000]),
        ("€3 million and 2bn", [3e6, 2e9]),
        ("1,200.50 is 1.200,50 is 1 200,50 is 1'200.50", [1200.5] * 4),
        ("1.200.000 and 12,50,000", [1_200_000, 1_250_000]),
        ("0.15, .5 and 2,5", [0.15, 0.5, 2.5]),
        ("$40-50k", [40_000, 50_000]),
        ("500 to 2k", [500, 2000]),
        ("forty-two, two hundred and fifty thousand, half a million", [42, 250_000, 500_000]),
        ("B2B on S3 in Q4", []),
        ("5 months, 3x, 20GB", [5, 3, 20]),
        ("预算50万", [500_000]),
        ("300萬, 300億, 1億2,000万円 and 3万5千", [3e6, 3e10, 1.2e8, 35_000]),
        ("45 mil, 2,5 millones, 1,2 Mio. € and 3 Mrd.", [45_000, 2.5e6, 1.2e6, 3e9]),
    ],
)
def test_reads_each_spelling(text, values):
    assert [figure.value for figure in read(text)] == values


def test_a_currency_is_read_from_its_sign_code_or_name():
    found = read("$5, CAD 6, 7 euros, CHF 8, 9 rupees and 10 pears")
    assert [figure.currency for figure in found] == ["$", "$", "€", "CHF", "₹", ""]


def test_a_range_shares_its_percent_sign():
    assert [figure.values for figure in read("10–15%")] == [(10, 0.1), (15, 0.15)]


@pytest.mark.parametrize(
    ("source", "kept", "gone"),
    [
        ("From $29 to $49, with 1,200 users", "Raise to 49 USD for 1.2k users", ["$29"]),
        ("15% churn on 1.200,50 €", "churn of 0.15 on EUR 1,200.50", []),
        ("1. Hire\n2) Wait\nOr (3) quit, which is option 4. One of two ways.", "Hire, wait or quit", []),
        ("six months of runway, twelve staff", "6 months of runway", ["twelve"]),
        ("We have 7. Is that enough?", "Is it enough?", ["7"]),
        ("Due 2027-03-01 at 9:30", "Due on 1 March 2027", []),
        ("$50k, yes $50k", "$5k", ["$50k"]),
        ("15 staff and 15% churn", "15 staff", ["15%"]),
        ("15 staff and 15% churn", "15 staff, churn of 0.15", []),
        ("A budget of €40,000", "A budget of $40,000", ["€40,000"]),
        ("A budget of €40,000", "A budget of 40,000", []),
        ("Growth is −4%", "Growth is 4%", ["−4%"]),
        ("Growth is -4%, on 10-15 sites", "Growth: −4% on 10 to 15 sites", []),
        ("預算300萬", "預算300億", ["300萬"]),
    ],
)
def test_lost(source, kept, gone):
    assert lost(source, kept) == gone


def test_the_cells_of_a_table_are_held():
    assert {120, 350, 7.5} <= held("jan,120,350,7.5")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("0123456789.,-%$kM ()\nſİ٣") | st.text(st.characters(exclude_categories=["Cs"])))
def test_no_text_loses_a_figure_to_itself(text):
    assert lost(text, text) == []
