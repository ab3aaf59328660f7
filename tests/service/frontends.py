"""Each front end behind the same few verbs. All return the result as JSON, or raise `Refused`."""

import asyncio
import json
from contextlib import aclosing, contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from fastapi.testclient import TestClient
from mcp import Client

import decision_council as library
from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.frontends import team
from decision_council.frontends.mcp.server import Server
from decision_council.frontends.mcp.tools import Tools
from decision_council.frontends.web import create_app
from decision_council.inputs import settings
from decision_council.models.router import Router
from decision_council.runner.background import Background
from tests.cli.harness import council
from tests.fakes import QUESTION, scripted
from tests.web.site import settled


class Refused(Exception):
    pass


def _flags(**values):
    return [part for name, value in values.items() if value for part in (f"--{name}", value)]


class CommandLine:
    def _run(self, *args):
        ran = council(*args, "--json")
        if ran.code == 2:
            raise Refused(ran.err)
        return ran.json

    def ask(self, model):
        return self._run("ask", QUESTION, "--model", model)

    def resume(self, run, model=None):
        return self._run("resume", run, *_flags(model=model))

    def replace(self, run, call, reason):
        return self._run("replace", run, call, "--reason", reason)

    def follow_up(self, run, kind, text, **values):
        pairs = [f"--set={name}={value}" for name, value in values.items()]
        return self._run("followup", run, f"--{kind}", text, *pairs)

    def whatif(self, run, **values):
        return self._run("whatif", run, *(f"{name}={value}" for name, value in values.items()))

    def stress(self, run):
        return self._run("stress", run)

    def export(self, run, kind):
        return Path(*self._run("export", run, "--save", kind)["files"]).read_bytes()


class StepMode(CommandLine):
    """The test's script is the agent. The first call that it cannot answer, it reports as failed."""

    def __init__(self, router):
        self.router = router

    def _run(self, *args):
        result = super()._run(*args)
        if result.get("status") != "waiting":
            return result
        run = result["run"]
        while calls := super()._run("next", run)["calls"]:
            for call in calls:
                said = scripted(self.router.script, call["prompt"], call["schema"])
                self.router.relayed.append(call)
                how = ("--failed", str(said)) if isinstance(said, Exception) else ()
                council("submit", run, call["id"], *how, typed=str(said).encode())
        return super()._run("show", run)

    def ask(self, model):
        return self._run("start", QUESTION, "--yes")


class Library:
    def _call(self, function, *args, **keywords):
        try:
            return function(*args, **keywords).model_dump(mode="json")
        except library.InputError as error:
            raise Refused(str(error)) from None

    def ask(self, model):
        return self._call(library.convene, QUESTION, models=[model])

    def resume(self, run, model=None):
        return self._call(library.resume, run, models=model)

    def replace(self, run, call, reason):
        return self._call(library.replace, run, call, reason)

    def follow_up(self, run, kind, text, **values):
        return self._call(library.follow_up, run, values=values, **{kind: text})

    def whatif(self, run, **values):
        return self._call(library.whatif, run, **values)

    def stress(self, run):
        return self._call(library.stress, run)

    def export(self, run, kind):
        return Path(*library.export(run, [kind])).read_bytes()


class Http:
    def __init__(self, client):
        self.client = client

    def post(self, path, **body):
        reply = self.client.post(f"/api/runs{path}", json=body)
        if reply.is_error:
            raise Refused(reply.json()["detail"])
        return reply.json()

    def _run(self, path, **body):
        return settled(self.client, self.post(path, **body)["run"])

    def ask(self, model):
        return self._run("", question=QUESTION, models=[model])

    def resume(self, run, model=None):
        return self._run(f"/{run}/resume", models=[model] if model else [])

    def replace(self, run, call, reason):
        return self._run(f"/{run}/replace", call=call, reason=reason)

    def follow_up(self, run, kind, text, **values):
        return self._run(f"/{run}/followups", kind=kind, text=text, values=values)

    def whatif(self, run, **values):
        return self.post(f"/{run}/whatif", values=values)

    def stress(self, run):
        return self._run(f"/{run}/stress")

    def export(self, run, kind):
        return self.client.get(f"/api/runs/{run}/files/{kind}").content


class Mcp:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def _use(self, tool, **arguments):
        reply = self.portal.call(self.client.call_tool, tool, json.loads(json.dumps(arguments)))
        if reply.is_error:
            raise Refused(reply.content[0].text)
        return {key: value for key, value in reply.structured_content.items() if key != "report"}

    def ask(self, model):
        return self._use("convene", question=QUESTION, models=[model])

    def resume(self, run, model=None):
        return self._use("resume", run=run, models=[model] if model else [])

    def replace(self, run, call, reason):
        return self._use("replace", run=run, call=call, reason=reason)

    def follow_up(self, run, kind, text, **values):
        return self._use("follow_up", run=run, values=values, **{kind: text})

    def whatif(self, run, **values):
        return self._use("whatif", run=run, values=values)

    def stress(self, run):
        return self._use("stress", run=run)

    def export(self, run, kind):
        return Path(*self._use("export", run=run, save=[kind], out=".")["result"]).read_bytes()


@contextmanager
def _served(dispatch, driver):
    engine = Engine(open_journal())
    app = create_app(engine, dispatch(engine), settings.load(), driver=driver)
    with TestClient(app, base_url="http://localhost") as client:
        yield Http(client)


@contextmanager
def opened(name, router):
    """Servers read their settings as they open."""
    if name == "http":
        with _served(Background, "server") as front:
            yield front
    elif name == "workers":
        from decision_council.frontends.team.worker import work_until

        with start_blocking_portal() as portal, _served(team.dispatch, "workers") as front:
            stop = asyncio.Event()
            working = portal.start_task_soon(work_until, stop, Engine(open_journal()), Router(), 20)
            try:
                yield front
            finally:
                portal.call(stop.set)
                working.result(30)
    elif name == "mcp":
        with start_blocking_portal() as portal:
            enter = portal.wrap_async_context_manager
            with (
                enter(aclosing(Tools(Engine(open_journal())))) as tools,
                enter(Client(Server(tools))) as client,
            ):
                yield Mcp(portal, client)
    else:
        yield StepMode(router) if name == "steps" else {"cli": CommandLine, "library": Library}[name]()
