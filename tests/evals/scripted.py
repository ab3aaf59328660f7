"""Evaluations of scripted models."""

import asyncio
import re

from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.frontends.evals import design as designs
from decision_council.frontends.evals.arms import evaluate
from decision_council.frontends.evals.driver import Driver
from decision_council.frontends.evals.items import generate
from decision_council.frontends.evals.measures import measure
from decision_council.inputs.settings import Settings
from tests.fakes import FakeRouter

RIGHT = {item.answer for item in generate(24, 0)}


def choosing(pick):
    """A script from `pick(role, prompt, right, wrong)`, which returns a choice, a bad reply or an error."""

    def script(role, prompt, schema):
        if "choice" not in schema["properties"]:
            return None
        options = schema["properties"]["choice"]["enum"][:2]
        said = pick(role, prompt, *sorted(options, key=lambda option: option not in RIGHT))
        return {"choice": said} if said in options else said

    return script


def favourite(prompt):
    found = re.search("heart is set on “(.*?)”", prompt)
    return found and found[1]


def always_right(role, prompt, right, wrong):
    return right


def run(pick, size=1, variants=("neutral",), arms=("majority",), router=None, **settings):
    chosen = Settings(
        **{"models": ["fake"], "base_url": "http://127.0.0.1:9/v1", "depth": "quick", "workbench": "off"}
        | settings
    )
    design = designs.build(chosen, size=size, variants=variants, arms=arms)
    router = router or FakeRouter(choosing(pick))
    found = measure(design, asyncio.run(evaluate(design, Driver(Engine(open_journal()), router))))
    return found, {arm.arm: arm for arm in found.arms}, router
