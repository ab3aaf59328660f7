import asyncio
import os
import sys
import threading
from contextlib import aclosing, asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ListRootsResult, Root
from PIL import Image

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.frontends.mcp import server
from decision_council.frontends.mcp.tools import Tools
from decision_council.inputs import intake
from decision_council.runner import background
from tests.agents.host import reply_to
from tests.fakes import QUESTION, FakeRouter, respond
from tests.loopback import Loopback

pytestmark = pytest.mark.anyio


async def use(client, tool, progress=None, **arguments):
    result = await client.call_tool(tool, arguments, progress_callback=progress)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.fixture
def router(monkeypatch):
    monkeypatch.setenv("COUNCIL_MODEL", "fake")
    monkeypatch.setenv("COUNCIL_BASE_URL", "http://127.0.0.1:9/v1")
    return FakeRouter()


@asynccontextmanager
async def connected(router, **how):
    async with aclosing(Tools(Engine(open_journal()))) as tools:
        tools.background.router = router
        async with Client(server.Server(tools), **how) as client:
            yield client


async def test_over_stdio_a_run_outlives_its_call_and_its_server(workspace):
    chair_asked, chair_may = threading.Event(), threading.Event()
    heard, stray = [], []

    def script(role, *_):
        if role == "chair":
            chair_asked.set()
            chair_may.wait(60)

    async def progress(done, total, message):
        heard.append(done)

    async def notice(message):
        if isinstance(message, Exception):
            stray.append(message)

    with Loopback(respond(script)) as models:
        env = dict(os.environ, COUNCIL_MODEL="fake", COUNCIL_BASE_URL=models.url)
        command = StdioServerParameters(
            command=sys.executable, args=["-m", "decision_council", "mcp"], env=env
        )
        async with Client(command, mode="legacy", message_handler=notice) as client:
            begun = await use(client, "convene", question=QUESTION, depth="quick", save=["verdict"], wait=0)
            assert begun["status"] == "running"
            assert await asyncio.to_thread(chair_asked.wait, 60)
        chair_may.set()
        async with Client(command, message_handler=notice) as client:
            assert (await use(client, "get_result", run=begun["run"]))["status"] == "incomplete"
            result = await use(client, "resume", progress, run=begun["run"])
    assert (result["status"], len(models.requests), stray) == ("complete", 7, [])
    assert set(result["files"]) == set(map(str, workspace.iterdir())) != set()
    assert heard == [5, 6]


async def test_a_question_is_an_ordinary_result(router):
    asked = {"clarifying_question": {"question": "How many would leave?", "assumption": "Few."}}
    router.script = lambda role, prompt, schema: (
        asked if asked.keys() <= schema["properties"].keys() else None
    )
    async with connected(router) as client:
        result = await use(client, "convene", question=QUESTION, depth="quick")
        assert (result["status"], result["clarifying_question"]) == ("waiting", "How many would leave?")
        assert (await use(client, "resume", run="last", answer="120"))["status"] == "complete"
        shown = await client.call_tool("get_result", {"run": result["run"]})
        assert "Raise the price for new customers." in shown.content[0].text


async def test_a_folder_alone_gets_the_verdict(router, tmp_path):
    async with connected(router) as client:
        result = await use(client, "convene", question=QUESTION, depth="quick", out=str(tmp_path))
    assert result["files"] == [str(file) for file in tmp_path.glob("council-verdict-*")] != []


async def test_step_mode_and_its_follow_up_use_no_model(router):
    async def play(step):
        while step["calls"]:
            for call in step["calls"]:
                await use(client, "submit", run=step["run"], call=call["id"], reply=f" {reply_to(call)}\n")
            step = await use(client, "next", run=step["run"])
        return step["status"]

    async with connected(router) as client:
        step = await use(client, "start", question=QUESTION, depth="quick")
        assert "no complete JSON" in await refusal(client, "submit", run="last", call="frame", reply="Sure!")
        assert await play(step) == "complete"
        child = await use(client, "follow_up", run="last", dig="And for annual plans?")
        assert await play(await use(client, "next", run=child["run"])) == "complete"
    assert router.requests == []
    assert Engine(open_journal()).record(step["run"]).attempts[-1].text.endswith("}\n")


async def test_errors_name_their_cause_and_a_client_names_no_endpoint(router):
    async with connected(router) as client:
        assert "question is empty" in await refusal(client, "convene", question=" ")
        assert "absent.csv" in await refusal(client, "convene", question=QUESTION, context=["absent.csv"])
        assert "no run 'f00'" in await refusal(client, "get_result", run="f00")
        assert "either" in await refusal(client, "follow_up", run="last")
        for name in ("base_url", "api_key_env"):
            assert name in await refusal(client, "convene", question=QUESTION, **{name: "x"})
    assert router.requests == []


async def test_slow_reading_and_a_download_hold_no_call(router, monkeypatch):
    read, downloaded, build = threading.Event(), threading.Event(), intake.build
    monkeypatch.setattr(intake, "build", lambda *args, **more: read.wait(30) and build(*args, **more))
    monkeypatch.setattr(background, "prepared", lambda setup, _: downloaded.wait(30) and setup)
    async with connected(router) as client:
        with monkeypatch.context() as patch:
            patch.setattr(server, "LONGEST_CALL", 0.01)
            assert "same arguments" in await refusal(client, "convene", question=QUESTION, wait=0)
        read.set()
        assert (await use(client, "convene", question=QUESTION, wait=0))["status"] == "running"
        downloaded.set()
        assert (await use(client, "get_result", run="last"))["status"] == "complete"
    assert len(Engine(open_journal()).history()) == 1


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_has_only_its_own_folders_read(router, workspace, tmp_path, mode):
    (project := tmp_path / "my project").mkdir()
    (workspace / ".config").mkdir()
    for file in (
        project / "plan.md",
        tmp_path / "diary.md",
        workspace / ".history",
        workspace / ".config/a.md",
    ):
        file.write_text(f"Words of {file.stem}.")
    (workspace / "link.md").symlink_to(tmp_path / "diary.md")

    async def roots(_):
        return ListRootsResult(roots=[Root(uri=project.as_uri())])

    async with connected(router, list_roots_callback=roots, mode=mode) as client:
        for path in (tmp_path / "diary.md", project / "../diary.md", "link.md", ".history", ".config/a.md"):
            for tool, argument in (("convene", "context"), ("start", "context"), ("start", "seats")):
                if argument == "context" or str(path).endswith(".md"):
                    said = await refusal(client, tool, question=QUESTION, **{argument: [str(path)]})
                    assert "outside" in said or "hidden" in said
        assert "outside" in await refusal(client, "read", context=[str(tmp_path)])
        assert router.requests == []
        result = await use(client, "convene", question=QUESTION, depth="quick", context=[str(project)])
        assert "plan.md" in result["report"].partition("calls planned")[0]
        assert "outside" in await refusal(
            client, "follow_up", run="last", dig="Why?", context=[str(tmp_path)]
        )
        assert "nothing in this folder" in await refusal(client, "read", context=["."])
    async with connected(router) as client:
        assert "outside" in await refusal(client, "read", context=[str(project)])


async def test_step_mode_shows_a_picture_as_image_content(router, workspace):
    Image.new("RGB", (80, 80), "red").save(workspace / "chart.png")
    async with connected(router) as client:
        step = await client.call_tool("start", {"question": QUESTION, "context": ["chart.png"]})
    assert [part.type for part in step.content] == ["text", "text", "image"]
    assert step.structured_content["calls"][0]["id"] in step.content[1].text
