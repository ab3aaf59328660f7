import re
import shutil

import pypdfium2
import pytest

from decision_council.protocol.verdict.findings import BreakEven, Point
from decision_council.reports import bars, chart, html, tally
from decision_council.service import saving
from tests.reports.councils import council, pricing
from tests.reports.results import COUNTER, MODEL, SIGN, finished
from tests.reports.test_hostile_text import Elements


def test_the_partial_needs_only_a_result():
    body = html.environment().get_template("_verdict.html").render(result=council(depth="deep").result)
    assert "4 of 7, then 5 after rebuttal" in body and "Joined after rebuttal" in body
    assert not any("open" in attrs for tag, attrs in Elements(body).found if tag == "details")


def test_the_grid_leaves_own_votes_out_and_adds_up_to_the_scoreboard():
    result = council(reviewers="lens").result
    for row in tally.standings(result):
        counted = [rank for rank in row.ranks if rank]
        assert len(counted) == 4 and f"{sum(counted) / 4:.2f}" == row.mean_rank
    assert html.page(result).count('class="rank own"') == 5


def test_a_finding_opens_to_its_script_and_the_straight_answer_is_folded_last():
    page = html.page(finished())
    added = re.search(r'<details class="finding">(.*?)</details>', page, re.S)[1]
    assert "already peaks" in added and "from orders group by 1" in added and "<samp>6100</samp>" in added
    assert "Ask for better terms." in page.rpartition("<details")[2]


def test_a_minus_cannot_be_parted_from_its_amount():
    assert '<span class="signed">−$143,100</span>' in html.page(finished())


def test_spreads_share_one_scale():
    chances = [
        {"option": SIGN, "share": 0.2, "low": -100, "median": 0, "high": 300},
        {"option": COUNTER, "share": 0.8, "low": 0, "median": 100, "high": 200},
    ]
    drawn = bars.spreads(finished(model={"chances": chances}))
    places = [(bar.label, bar.start, bar.middle, bar.end, bar.marked) for bar in drawn.bars]
    assert places == [(COUNTER, 25.5, 50, 74.5, True), (SIGN, 1, 25.5, 99, False)] and drawn.zero == 25.5
    assert drawn.bars[1].note == "Gain as offered: $0 (−$100 to $300) · ahead in about 2 of 10 tries"


def test_effects_always_show_where_the_lead_ends():
    drawn = bars.effects(
        finished(model={"drivers": [{"name": "bags", "lead_at_low": 400, "lead_at_high": 100}]})
    )
    assert (drawn.zero, drawn.bars[0].start, drawn.bars[0].end) == (1, 25.5, 99)


@pytest.mark.parametrize(("low", "high"), [(5, 5), (-1e308, 1e308)])
def test_spreads_with_no_scale_are_told_and_not_drawn(low, high):
    chances = [each | {"low": low, "median": low, "high": high} for each in MODEL["chances"]]
    page = html.page(finished(model={"chances": chances, "drivers": []}))
    assert "<figure" not in page and "about 7 of 10 tries" in page


def test_a_first_release_run_keeps_its_curves_and_formulas():
    curve = break_even((0, 100, 50), (0.5, 0, 50), flips_at=0.25).with_changes(unit="%", display_scale=100)
    verdict = {
        "why": [],
        "calculations": [{"name": "kept", "expression": "1200 * 29", "result": 34800}],
        "comparison": {"chosen": "raised", "rival": "kept", "better": "higher"},
    }
    page = html.page(finished(verdict, audit={"break_evens": [curve]}))
    assert "The plain text" in page and "Flips at 25%" in page and "1200 * 29 = 34,800" in page


def break_even(*points, flips_at=None):
    curve = [Point(value=value, chosen=chosen, rival=rival) for value, chosen, rival in points]
    return BreakEven(
        name="x", unit=None, assumed=0, flips_at=flips_at, holds="under", sentence="", curve=curve
    )


@pytest.mark.parametrize(("better", "start"), [("higher", chart.LEFT), ("lower", 200)])
def test_the_shading_covers_the_side_that_wins(better, start):
    drawn = chart.draw(break_even((0, 100, 50), (4, 60, 50), (10, 0, 50), flips_at=5), better)
    assert drawn.flip.at == (chart.LEFT + chart.RIGHT) / 2 == 200
    assert drawn.winning == [(start, 152)]


@pytest.mark.parametrize(
    "points",
    [[], [(0, 1, 2)], [(0, 5, 5), (1, 5, 5)], [(0, 1e308, -1e308), (1, 0, 0)], [(0, 1, 2), (0, 2, 1)]],
)
def test_a_curve_with_nothing_to_show_is_not_drawn(points):
    assert chart.draw(break_even(*points), "higher") is None


@pytest.mark.browser
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_is_styled_under_its_policy_and_fits_a_phone(scheme, tmp_path):
    from playwright.sync_api import sync_playwright

    run = council(pricing(revise={"first_step": "x" * 300}), depth="deep", reviewers="lens")
    (file,) = saving.export(run.engine, run.run, ["html"], tmp_path).files
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, seen = browser.new_page(viewport={"width": 375, "height": 800}, color_scheme=scheme), []
        page.on("request", lambda request: seen.append(request.url))
        page.on("console", lambda message: seen.append(message.text))
        page.goto(f"file://{file}")
        assert seen == [f"file://{file}"]
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert paper == {"light": "rgb(250, 249, 246)", "dark": "rgb(20, 24, 26)"}[scheme]
        page = browser.new_page(viewport={"width": 375, "height": 800})
        page.set_content(html.page(finished()))
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert len(pypdfium2.PdfDocument(page.pdf(format="A4"))) == 2
