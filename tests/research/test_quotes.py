import pytest

from decision_council.inputs.research.quotes import MAX_GAP, Text, too_short


@pytest.mark.parametrize(
    ("page", "quote"),
    [
        ("It’s a “Well–known”\u00a0RULE — mostly", 'it\'s a "well-known" rule - mostly.'),
        ("the ﬁnal sub-\nscrip\u00adtion pri ce", "the final subscription price"),
        ("the plan costs $49 a month", "the [plan](https://a.test) **costs** <b>$49</b>"),
        ("sales rose, as all had hoped, by 12 %.", "“Sales rose […] by 12%...”"),
        ("sales rose " + "x" * 2 * MAX_GAP + " sales rose again by half", "sales rose ... by half"),
        ("it takes 10–20 working days", "takes 10-20 working days"),
        ("去年公司的收入增长了百分之十。", "公司的收入增长了百分之"),
    ],
    ids=range(7),
)
def test_typography_is_ignored(page, quote):
    assert Text(page).holds(quote)
    assert not too_short(quote)


@pytest.mark.parametrize(
    ("page", "quote"),
    [
        ("15% of users left", "5% of users left"),
        ("2.5% of users left", "5% of users left"),
        ("about .5% of users left", "5% of users left"),
        ("the plan costs $100", "the plan costs $10"),
        ("the plan costs €10", "the plan costs $10"),
        ("the margin was −3%", "the margin was 3%"),
        ("seats in use 1 5", "seats in use 15"),
        ("illegal in most states", "legal in most states"),
        ("it is not allowed here", "it is allowed here"),
        ("by half, sales rose", "sales rose ... by half"),
        ("sales rose " + "x" * 2 * MAX_GAP + " by half", "sales rose ... by half"),
    ],
    ids=range(11),
)
def test_words_and_figures_must_be_the_same(page, quote):
    assert not Text(page).holds(quote)


@pytest.mark.parametrize("quote", [" ", "...", "the price", "a ... b ... c ... d", "收入增长"])
def test_too_short(quote):
    assert too_short(quote)
