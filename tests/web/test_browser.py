"""The pages, in Chromium."""

import shutil
from contextlib import ExitStack

import httpx2
import pytest

from decision_council.models.seam import ModelError
from tests.fakes import QUESTION, RAISE, lens_of
from tests.web.site import CURIOUS, SUMS, build, finish, listening, only, start

pytestmark = pytest.mark.browser
HOSTILE = (
    "</textarea></title>\"'><script>window.ran=1</script><img id=planted src=/planted onerror='window.ran=1'>"
    "![x](/planted) [x](javascript:window.ran=1) \x1b[31m"
)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert path, "Chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium):
    """Serves an app and returns a page on it. A script error, a blocked resource or a stray request fails."""
    faults = []
    with ExitStack() as stack:

        def opened(*args, **options):
            app = build(*args, **options)
            url = stack.enter_context(listening(app))
            page = stack.enter_context(chromium.new_context(base_url=url)).new_page()
            page.router, page.api = app.state.router, stack.enter_context(httpx2.Client(base_url=url))
            page.on("pageerror", faults.append)
            page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            page.on(
                "request",
                lambda r: ("planted" in r.url or not r.url.startswith(url)) and faults.append(r.url),
            )
            return page

        yield opened
    assert not faults


def see(page, text):
    page.get_by_text(text).filter(visible=True).first.wait_for()
    page.wait_for_load_state()


def press(page, name):
    button = page.get_by_role("button", name=name, exact=True)
    button.wait_for()
    page.wait_for_load_state()  # a button shows before the script that sends its form has loaded
    button.click()


def accessible(page):
    """In light and dark, and with no sideways scrolling on a phone."""
    from axe_playwright_python.sync_playwright import Axe

    for scheme, width in (("dark", 375), ("light", 1280)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        found = (
            Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        )
        assert [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] != "minor"] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_from_a_question_with_a_file_to_a_verdict_and_a_follow_up(visit):
    page = visit(only(frame=CURIOUS, chair=SUMS))
    page.goto("/")
    see(page, "12 to 15 calls; the cost is unknown")
    page.get_by_label("What are you deciding?").fill(QUESTION)
    files = {"survey.txt": b"Most would stay.", "empty.txt": b""}
    page.set_input_files(
        "#files", [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in files.items()]
    )
    see(page, "Not attached. empty.txt: empty")
    accessible(page)
    page.reload()
    see(page, "survey.txt")
    page.keyboard.press("Control+Enter")
    page.get_by_label("Are plans annual?").fill("Mostly annual")
    accessible(page)
    press(page, "Carry on")
    page.get_by_label("Constraints").fill("No change before March")
    accessible(page)
    press(page, "Send it to the advisors")
    see(page, "Raise the price for new customers.")
    assert all(words in page.router.prompts("answer")[0] for words in ("Most would stay.", "before March"))
    page.get_by_label("Churn (%)").fill("45")
    see(page, "The choice flips: “Raised” comes to 32,340, against 34,800 for “Kept”.")
    for fold in page.locator("#further details:not([open]) summary").element_handles():
        fold.click()
    see(page, "It takes")
    accessible(page)
    with page.expect_download() as download:
        page.get_by_text("Decision record").click()
    assert "status: proposed" in download.value.path().read_text()
    page.get_by_label("Your objection").fill("Churn will be 45%.")
    press(page, "Put it to the chair")
    see(page, "The verdict stands")
    assert "Churn will be 45%." in page.router.prompts("reconsider")[0]


def test_a_run_is_watched_through_a_reload_a_lost_connection_and_a_cancel(visit):
    page = visit(held=["answer", "chair"])
    page.goto(f"/runs/{start(page.api)}")
    see(page, "Argument number")
    page.reload()
    see(page, "Argument number")
    accessible(page)
    page.get_by_text("Redo a call").click()
    page.get_by_label("Reason").fill("Half typed")
    page.context.set_offline(True)
    page.router.held.discard("answer")
    see(page, "The connection dropped")
    page.context.set_offline(False)
    see(page, "Reviewer 5")
    assert page.get_by_label("Reason").input_value() == "Half typed"
    assert page.evaluate("document.activeElement.id") == "reason"
    assert "Raise the price for new" not in page.content()
    press(page, "Cancel the run")
    see(page, "It was cancelled.")
    accessible(page)
    page.router.held.clear()
    press(page, "Resume")
    see(page, "Raise the price for new customers.")
    assert len(page.router.prompts("answer")) == 5


def test_a_gap_is_said_first_and_the_verdict_is_redone_tested_and_remembered(visit):
    def script(role, prompt, schema):
        return (
            ModelError("context", "Too long.")
            if lens_of(prompt) == "Executor"
            else only(chair=SUMS)(role, 0, 0)
        )

    page = visit(script)
    page.goto(f"/runs/{finish(page.api)['run']}")
    assert page.locator("article").first.inner_text().startswith("Partial")
    page.router.script = only(chair=SUMS)
    page.get_by_text("Redo a call").click()
    page.get_by_label("Call", exact=True).select_option(label="Executor (failed)")
    page.get_by_label("Reason").fill("It fits now")
    press(page, "Redo it")
    see(page, "quick council · complete")
    page.get_by_text("Stress-test").click()
    press(page, "Run the test")
    see(page, "The verdict held in")
    page.goto("/track-record")
    see(page, "Churn passes 30%")
    accessible(page)
    page.goto("/history?search=subscribers")
    accessible(page)
    page.get_by_text(QUESTION).click()
    page.get_by_text("Record the outcome").click()
    page.get_by_label("What you chose").fill(RAISE)
    page.get_by_label("How it went").select_option("well")
    press(page, "Save the outcome")
    see(page, "It went well.")
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Delete this run")
    see(page, "There are none yet")


def test_hostile_text_stays_text(visit):
    def script(role, prompt, schema):
        texts = {name: HOSTILE for name, part in schema["properties"].items() if part == {"type": "string"}}
        more = {
            "frame": {
                "options": [HOSTILE, "Wait"],
                "clarifying_question": dict.fromkeys(("question", "assumption"), HOSTILE),
            },
            "chair": {"tripwires": [dict.fromkeys(("signal", "date", "action"), HOSTILE)]},
        }
        return texts | more.get(role, {})

    def inert(where):
        page.locator(where).filter(has_text="<script>window.ran=1</script>").first.wait_for()
        assert not page.locator("#planted, main script, a[href^=javascript]").count()
        assert page.evaluate("window.ran") is None

    page = visit(script, held=["answer"])
    page.goto("/")
    page.fill("#question", HOSTILE)
    page.set_input_files("#files", {"name": "<img id=x>.txt", "mimeType": "text/plain", "buffer": b"Words"})
    see(page, "<img id=x>.txt")
    press(page, "Convene the council")
    inert("label")
    press(page, "Carry on")
    inert("textarea")
    press(page, "Send it to the advisors")
    inert(".draft")
    page.router.held.clear()
    inert(".bottom-line")
    for path in ("/history", "/track-record"):
        page.goto(path)
        inert(".headline")


def test_signing_in_leads_back_to_the_page_asked_for(visit):
    page = visit(token="right")
    page.goto("/history")
    accessible(page)
    page.get_by_label("Token").fill("wrong")
    press(page, "Sign in")
    see(page, "That token is not valid here.")
    page.get_by_label("Token").fill("right")
    press(page, "Sign in")
    see(page, "There are none yet")
    assert page.evaluate("document.cookie") == ""
    press(page, "Sign out")
    see(page, "Whoever runs this server")
