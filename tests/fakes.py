"""A scripted council: replies that fit any call's schema, and ways to run one with no network.

A script is a function `(role, prompt, schema)` that returns None for the ordinary reply, a dict of fields
to change in it, a string to send instead, or an exception to raise.
"""

import asyncio
import json
import re
from importlib.resources import files

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.inputs import intake
from decision_council.inputs.settings import Settings
from decision_council.models import choice
from decision_council.models.seam import Response
from decision_council.protocol.base import Usage
from decision_council.protocol.roles import ROLES
from decision_council.runner import drive
from tests.loopback import Reply

QUESTION = "Should we raise Pro from $29 to $49? We have 1200 subscribers."
RAISE, KEEP = "Raise Pro to $49", "Keep Pro at $29"


def _openings():
    """Over HTTP a request names no role, so each is known by the first words of its own prompt."""
    prompts = files("decision_council.protocol") / "prompts"
    for role in ROLES:
        for file in (prompts / f"{role}.md", prompts / "small" / f"{role}.md"):
            if file.is_file():
                lines = file.read_text("utf-8").splitlines()
                yield next(line for line in lines if line and not line.startswith("{")), role


OPENINGS = dict(_openings())


def instructions(prompt):
    return re.sub(r"<(material-\w+).*?</\1>", "", prompt, flags=re.S)


def role_of(prompt):
    return next(OPENINGS[line] for line in instructions(prompt).splitlines() if line in OPENINGS)


def lens_of(prompt):
    found = re.search(r"## Your lens: (.+)", instructions(prompt))
    return found and found[1]


def shown(prompt):
    return re.findall(r"^Response ([A-Z])$", instructions(prompt), re.M)


def filled(schema):
    """The least that fits a schema."""
    if "anyOf" in schema:
        return None
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {key: filled(part) for key, part in schema["properties"].items()}
    if schema["type"] == "string":
        return " ".join(["Some words."] * (1 + schema.get("minLength", 0) // 11))
    return {"array": [], "integer": 70, "number": 1, "boolean": False}[schema["type"]]


def ordinary(role, prompt, schema):
    """Keeps the question's figures, splits four to one, and ranks in the order shown."""
    reply = filled(schema)
    if role == "frame":
        asked = re.findall(r'name="(?:Question|The asker[^"]*)">\n(.*?)\n</material', prompt, re.S)
        figures = re.findall(r"\$?\d[\d,.]*\d[%kKM]?|\$?\d[%kKM]?", " ".join(asked))
        facts = [{"fact": f"Figures given: {'; '.join(figures)}", "source": "the asker"}]
        reply |= {"decision": "What should Pro cost?", "options": [RAISE, KEEP], "facts": facts}
    elif role == "answer":
        options = schema["properties"]["choice"]["enum"]
        picked = options[min(lens_of(prompt) == "Contrarian", len(options) - 1)]
        mark = sum(map(ord, lens_of(prompt)))
        reply |= {"argument": f"Argument number {mark}.", "position": f"Go with: {picked}.", "choice": picked}
    elif role in ("model", "update_model"):
        reply["code"] = ""
    elif role in ("straight", "redraft", "write"):
        reply["advice"] = "Raise the price, and watch who leaves."
    elif role == "review":
        reply["ranking"] = shown(prompt)
    elif role == "red_team":
        reply["severity"] = "minor"
    elif role == "mirror":
        reply["question"] = f"{QUESTION} I would hate to."
    elif role == "mend":  # a chair that changes nothing
        draft = json.loads(re.search(r'name="Draft verdict">\n(.*)', prompt)[1])
        reply |= dict.fromkeys(reply.keys() & {"dissent", "pre_mortem"}, "")
        reply |= {key: value for key, value in draft.items() if key in reply}
    elif "bottom_line" in reply:
        reply |= {
            "bottom_line": "Raise the price for new customers.",
            "recommendation": "The gain outweighs the likely losses.",
            "first_step": "Show the new price to some visitors this week.",
            "confidence": "high",
        }
        reply |= dict.fromkeys(reply.keys() & {"dissent", "pre_mortem"}, "")
    return reply


def scripted(script, prompt, schema):
    role = role_of(prompt)
    said = script(role, prompt, schema) if script else None
    if said is None or isinstance(said, dict):
        return json.dumps(ordinary(role, prompt, schema) | (said or {}))
    return said


def respond(script=None):
    """For `Loopback`. Here a script may also return a `Reply`."""

    def answer(seen):
        schema = seen.schema or json.JSONDecoder().raw_decode(seen.prompt.rpartition("JSON Schema:\n")[2])[0]
        said = scripted(script, seen.prompt, schema)
        return said if isinstance(said, Reply) else Reply(said)

    return answer


class FakeRouter:
    """Stands in for `Router`."""

    def __init__(self, script=None):
        self.script, self.requests = script, []

    async def load(self, setup, name):
        pass

    async def ask(self, setup, request):
        self.requests.append(request)
        said = scripted(self.script, request.prompt, request.schema)
        if isinstance(said, BaseException):
            raise said
        return Response(said, Usage(input_tokens=100, output_tokens=10, cost=0.01))

    async def aclose(self):
        pass

    def prompts(self, role):
        return [request.prompt for request in self.requests if request.role == role]


def spec(question=QUESTION, *, fields=None, **settings):
    """`settings` are the user's; `fields` go to `intake.build`. Nothing listens at the address."""
    chosen = Settings(**{"models": ["fake"], "base_url": "http://127.0.0.1:9/v1", "seed": 1} | settings)
    return intake.build(question, chosen, choice.choose(chosen), **fields or {})


class Council:
    """Runs a scripted council at once, in the test's own journal."""

    def __init__(self, script=None, question=QUESTION, *, fields=None, changes=None, engine=None, **settings):
        self.engine, self.router = engine or Engine(open_journal()), FakeRouter(script)
        self.run = self.engine.start(spec(question, fields=fields, **settings).with_changes(**changes or {}))
        self.drive()

    def drive(self):
        asyncio.run(drive(self.engine, self.router, self.run))
        return self.result

    @property
    def record(self):
        return self.engine.record(self.run)

    @property
    def result(self):
        return self.engine.result(self.run)
