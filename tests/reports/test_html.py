import shutil

import pytest

from decision_council.protocol.verdict.findings import BreakEven, Point
from decision_council.reports import chart, html, tally
from decision_council.service import saving
from tests.reports.councils import council, pricing
from tests.reports.test_hostile_text import Elements


def test_the_partial_needs_only_a_result():
    body = html.environment().get_template("_verdict.html").render(result=council(depth="deep").result)
    assert "4 of 7, then 5 after rebuttal" in body and "Joined after rebuttal" in body
    assert "Assumed 15%" in body and "Flips at 40.8%" in body
    assert not any("open" in attrs for tag, attrs in Elements(body).found if tag == "details")


def test_the_grid_leaves_own_votes_out_and_adds_up_to_the_scoreboard():
    result = council(reviewers="lens").result
    for row in tally.standings(result):
        counted = [rank for rank in row.ranks if rank]
        assert len(counted) == 4 and f"{sum(counted) / 4:.2f}" == row.mean_rank
    assert html.page(result).count('class="rank own"') == 5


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
