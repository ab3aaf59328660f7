"""The pages, in Chromium."""

import re
import shutil
from contextlib import ExitStack

import httpx2
import pytest

from decision_council.inputs import paths
from decision_council.models.seam import ModelError
from tests.fakes import KEEP, QUESTION, RAISE, lens_of, spec
from tests.web.site import (
    CURIOUS,
    FIGURED,
    PROGRAM,
    SALES,
    SALES_TOTAL,
    SUMMING,
    WATCHFUL,
    build,
    finish,
    listening,
    only,
    picture,
    start,
    until,
)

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
            server = stack.enter_context(ExitStack())
            app = build(*args, **options)
            url = server.enter_context(listening(app))

            def restart():
                server.close()
                again = build(*args, **options)
                server.enter_context(listening(again, int(url.rpartition(":")[2])))
                page.router = again.state.router

            context = stack.enter_context(chromium.new_context(base_url=url))
            context.set_default_timeout(15_000)
            page = context.new_page()
            page.router, page.api = app.state.router, stack.enter_context(httpx2.Client(base_url=url))
            page.app, page.restart = app, restart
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


def unfold(page, title):
    page.wait_for_load_state()
    page.locator("details:not([open]) > summary").get_by_text(title).click()


def attach(page, picker, files):
    page.set_input_files(
        picker, [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in files.items()]
    )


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


def test_a_decision_is_lived_through_with_a_restart_in_the_middle(visit):
    changed = {"choice": KEEP, "bottom_line": "Keep the price of Pro after all.", "advice_changed": True}
    worse = PROGRAM | {
        "inputs": [
            PROGRAM["inputs"][0],
            {"name": "churn", "value": 0.45, "unit": "%", "origin": "assumption"},
        ]
    }
    script = only(**FIGURED, work=SUMMING, update_model=worse, reconsider=changed | WATCHFUL)
    page = visit(script, token="kept", held=["answer"])
    page.goto(f"/sign-in?code={page.app.state.access.new_code(60)}")
    see(page, "Signed in as the server's owner")

    page.get_by_label("What are you deciding?").fill(QUESTION)
    page.get_by_label("Check with me first").uncheck()
    page.get_by_role("radio", name="Quick 3 advisors").check()
    attach(page, "#files", {"sales.csv": SALES})
    see(page, "Table sales: 5,000 rows")
    press(page, "Convene the council")
    see(page, "Add up the revenue")
    see(page, "Straight answer")
    page.router.held.clear()
    see(page, "Raise the price for new customers.")
    assert SALES_TOTAL in page.router.prompts("answer")[0]
    first = page.url

    churn = page.get_by_role("spinbutton", name="Churn")
    churn.fill("-3")
    see(page, "Churn cannot be under 0%.")
    press(page, "Reset")
    see(page, f"{RAISE}: $49,980")
    page.get_by_label("Slide Subscribers").press("End")
    see(page, f"{KEEP}: $69,600")
    press(page, "Reset")
    churn.fill("45")
    see(page, f"The choice flips: “{KEEP}” comes out ahead")
    press(page, "Keep as an update")
    attach(page, "#update-files", {"survey.csv": b"plan,leaving\nmonthly,540\nannual,3\n"})
    see(page, "Table survey")

    page.restart()
    page.router.held.clear()
    page.reload()
    see(page, "Use the values that I tried: Churn 45%")
    press(page, "Ask the chair to rule again")
    see(page, "The verdict changed.")
    assert all(words in page.router.prompts("reconsider")[0] for words in ("churn = 45%", "survey"))
    current = page.url
    page.goto(first)
    assert page.locator("main").inner_text().startswith("This verdict has been superseded.")
    page.get_by_role("link", name="Read the current verdict").click()
    page.wait_for_url(current)

    see(page, "2 due")
    page.get_by_role("group", name="Churn doubles").get_by_role("button", name="All clear").click()
    press(page, "Undo")
    see(page, "2 due")
    page.get_by_role("group", name="Churn doubles").get_by_role("button", name="It fired").click()
    press(page, "Update the verdict")
    assert page.get_by_label("What is new").input_value() == "This tripwire has fired: Churn doubles"
    assert "1 due" in page.get_by_role("navigation").inner_text()

    stale = page.context.new_page()
    stale.goto(f"{current}#outcome")
    unfold(page, "Record the outcome")
    page.get_by_label("What you chose").fill(RAISE)
    page.get_by_label("Note, which").fill("A PRIVATE note")
    press(page, "Save the outcome")
    see(page, "which did not follow the verdict")
    page.get_by_label("What you chose").fill(KEEP)
    page.get_by_label("How it went").select_option("well")
    press(page, "Save the outcome")
    see(page, "Recorded before")
    assert page.get_by_text("The outcome is saved.").evaluate(
        "p => p.getBoundingClientRect().top < innerHeight"
    )
    stale.get_by_label("What you chose").fill(RAISE)
    press(stale, "Save the outcome")
    see(stale, "changed elsewhere")
    for fold in page.locator("#further details:not([open]) summary").element_handles():
        fold.click()
    see(page, "calls planned")
    accessible(page)
    page.get_by_role("link", name="Track record").click()
    page.get_by_role("link", name="confidence went well").click()
    see(page, "Keep the price of Pro after all.")

    page.goto("/")
    page.get_by_label("What are you deciding?").fill(
        "Should we raise Pro from $29 to $39 for new subscribers?"
    )
    page.get_by_label("Check with me first").uncheck()
    see(page, "The brief will build on these past decisions")
    press(page, "Convene the council")
    see(page, "It drew on")
    framed = page.router.prompts("frame")[-1]
    assert "Keep the price of Pro after all." in framed and "PRIVATE" not in framed

    for url, warning in ((current, "These later decisions drew on it"), (page.url, "This deletes the whole")):
        page.goto(url)
        unfold(page, "Delete")
        see(page, warning)
        press(page, "Delete the decision")
        see(page, "Deleted.")
    see(page, "There are none yet")
    assert page.evaluate("sessionStorage.drafts") == "{}"
    files = [file for file in paths.home().rglob("*") if file.is_file()]
    assert files and not any(re.search(b"subscribers|PRIVATE|leaving", file.read_bytes()) for file in files)


def test_nothing_typed_or_attached_is_lost_or_doubled(visit):
    brief = {"research_questions": ["What does Acme charge?"], "asks": ["By when?"], "language": "de"}
    page = visit(only(frame=CURIOUS | brief, chair=ModelError("fatal", "No credit.")))
    page.goto("/")
    see(page, "calls planned; the cost is unknown")
    page.get_by_label("What are you deciding?").fill(QUESTION)
    attach(page, "#files", {"survey.txt": b"Few would stay.", "empty.txt": b"", "chart.png": picture()})
    see(page, "Not attached. empty.txt: empty")
    see(page, "no filter can check: chart.png")
    attach(page, "#files", {"survey.txt": b"Most would stay."})
    see(page, "16 characters")
    accessible(page)
    page.reload()
    see(page, "Left out: chart.png")
    page.keyboard.press("Control+Enter")
    see(page, "One question before")
    page.get_by_label("Are plans annual?").fill("Mostly annual")
    page.go_back()
    see(page, "survey.txt")
    assert page.get_by_label("What are you deciding?").input_value() == QUESTION
    page.go_forward()
    accessible(page)
    press(page, "Carry on")
    see(page, "calls planned")
    page.get_by_label("Constraints").fill("No change before March")
    page.get_by_label("Questions that may go to a web search").fill("What do rivals charge?")
    page.reload()
    see(page, "To 127.0.0.1:9")
    accessible(page)
    press(page, "Send it to the advisors")
    see(page, "No credit.")
    asked = page.router.prompts("answer")[0]
    assert "Most would stay." in asked and "Few would" not in asked
    assert "before March" in asked
    assert "Mostly annual" in page.router.prompts("frame")[-1]
    approved = page.api.get("/api/runs/last").json()["brief"]
    assert approved.items() >= (brief | {"research_questions": ["What do rivals charge?"]}).items()
    page.get_by_role("link", name="Edit and ask again").click()
    see(page, "chart.png")


@pytest.mark.parametrize("ceiling", [None, 5])
def test_only_a_yes_raises_the_limit_and_never_past_the_servers(visit, monkeypatch, ceiling):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    page = visit(settings={"models": ["openai:o1-pro"], "base_url": None, "max_cost": ceiling})
    page.goto("/")
    page.get_by_label("What are you deciding?").fill(QUESTION)
    press(page, "Convene the council")
    see(page, "Nothing was sent.")
    assert page.api.get("/api/runs").json() == []
    if ceiling:
        see(page, "over this server's limit of $5")
        return
    page.get_by_label("This may pass the limit of $5. Raise it to").check()
    press(page, "Convene the council")
    see(page, "Read the brief")
    engine = page.app.state.engine
    assert engine.record(engine.find("last")).spec.setup.limit > 5

    page.api.post("/api/runs/last/resume", json={"max_cost": 0.02})
    page.reload()
    press(page, "Send it to the advisors")
    see(page, "Resume with a higher limit.")
    page.get_by_label("This may pass the limit of $0.02.").check()
    press(page, "Resume")
    see(page, "Raise the price for new customers.")


def test_resume_offers_the_servers_present_address(visit):
    page = visit(settings={"models": ["fake"]})
    engine = page.app.state.engine
    run = engine.start(spec(base_url="http://127.0.0.1:8/v1"))
    page.goto(f"/runs/{run}")
    see(page, "To 127.0.0.1:8")
    page.get_by_label("Model").first.select_option(label="fake, as this server has it")
    see(page, "To 127.0.0.1:9")
    press(page, "Resume")
    see(page, "Raise the price for new customers.")
    assert engine.record(run).spec.setup.base_url == "http://127.0.0.1:9/v1"


def test_a_run_is_watched_through_a_reload_a_lost_connection_and_a_cancel(visit):
    page = visit(held=["answer", "chair"])
    page.goto(f"/runs/{start(page.api)}")
    see(page, "Argument number")
    page.reload()
    see(page, "Argument number")
    see(page, re.compile(r"Working 0:0[1-9]"))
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


def test_a_gap_is_said_first_and_the_verdict_is_redone_and_tested(visit):
    def script(role, prompt, schema):
        return (
            ModelError("context", "Too long.")
            if lens_of(prompt) == "Executor"
            else only(chair=WATCHFUL)(role, 0, 0)
        )

    page = visit(script)
    page.goto(f"/runs/{finish(page.api)['run']}")
    assert page.locator("article").first.inner_text().startswith("Partial")
    page.router.script = only(chair=WATCHFUL)
    page.get_by_text("Redo a call").click()
    page.get_by_label("Call", exact=True).select_option(label="Executor (failed)")
    page.get_by_label("Reason").fill("It fits now")
    press(page, "Redo it")
    page.locator(".notice-partial").wait_for(state="detached")
    see(page, "Raise the price for new customers.")
    page.router.held.add("chair")
    unfold(page, "Stress-test")
    press(page, "Run the test")
    see(page, "reruns are done")
    press(page, "Cancel the test")
    see(page, "It was cancelled.")
    page.router.script = only(chair={"choice": KEEP, "bottom_line": "Leave it."})
    page.router.held.clear()
    press(page, "Finish the test")
    page.locator("#stress li").filter(has_text="flipped to").first.get_by_role("link").click()
    see(page, "Leave it.")
    for path in ("/tripwires", "/track-record", "/history?search=subscribers"):
        page.goto(path)
        see(page, "2 due")
        accessible(page)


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
    for path in ("/history", "/tripwires"):
        page.goto(path)
        inert(".rows")


def test_signing_in_leads_back_to_the_page_asked_for_and_signing_out_leaves_nothing(visit):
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
    other = page.context.new_page()
    other.goto("/")
    other.get_by_label("What are you deciding?").fill("A private question")
    attach(other, "#files", {"sales.csv": SALES})
    see(other, "Table sales")
    press(page, "Sign out")
    for tab in (page, other):
        see(tab, "Whoever runs this server")
        assert tab.evaluate("sessionStorage.length") == 0
    journal = page.app.state.engine.journal
    until(lambda: journal._rows("SELECT 1 FROM uploads", []) == [])
