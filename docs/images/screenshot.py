"""Screenshots a run's page: python docs/images/screenshot.py COUNCIL_HOME RUN verdict.png

Needs Playwright, and Chromium on PATH. It calls no model.
"""

import argparse
import shutil
import socket
import threading
from pathlib import Path

import uvicorn
from playwright.sync_api import sync_playwright

from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.frontends.web import create_app
from decision_council.inputs.settings import Settings
from decision_council.runner.background import Background


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="the folder that holds journal.db")
    parser.add_argument("run", help="an id, a unique start of one, or last")
    parser.add_argument("out", type=Path)
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--height", type=int, default=900)
    parser.add_argument("--dark", action="store_true")
    given = parser.parse_args()
    if not (given.home / "journal.db").is_file():
        parser.error(f"there is no journal.db in {given.home}")

    engine = Engine(SqliteJournal(given.home))
    run = engine.find(given.run)
    app = create_app(engine, Background(engine), Settings(models=("local:",)))
    # With no lifespan the server does not carry on interrupted runs, which would spend money.
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, sync_playwright() as playwright:
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": given.width, "height": given.height},
            device_scale_factor=2,
            color_scheme="dark" if given.dark else "light",
        )
        page.goto(f"http://127.0.0.1:{listener.getsockname()[1]}/runs/{run}")
        page.locator("#room").wait_for()
        page.screenshot(path=given.out)


if __name__ == "__main__":
    main()
