import asyncio

import pytest

from decision_council.models.router import Router
from decision_council.models.seam import Response
from decision_council.protocol.base import Usage
from decision_council.runner import budget
from tests.fakes import KEEP, RAISE, FakeRouter
from tests.team.conftest import url

__all__ = ["url"]
CHEAP, DEAR = "openai:gpt-4o-mini", "openai:o1-pro"
MODEL = {
    "inputs": [
        {"name": "subscribers", "value": 1200, "unit": "", "origin": "given", "quote": "1200 subscribers"},
        {"name": "churn", "label": "Share who leave", "value": 0.15, "unit": "%", "origin": "assumption"},
    ],
    "code": "raised = subscribers * (1 - churn) * 49\nkept = subscribers * 29",
    "figures": [{"name": "raised", "unit": "$"}, {"name": "kept", "unit": "$"}],
    "outcomes": [{"option": RAISE, "figure": "raised"}, {"option": KEEP, "figure": "kept"}],
}


def modelled(role, prompt, schema):
    return {"frame": {"figures_matter": True}, "model": MODEL}.get(role)


class Vendor(FakeRouter):
    """Bills at list prices. A call whose role is in `held` does not return."""

    def __init__(self):
        super().__init__()
        self.held, self.waiting, self.relayed, self.addresses, self.billed = set(), [], [], [], 0.0
        self.reply_tokens = 100

    async def ask(self, setup, request):
        if request.role in self.held:
            self.waiting.append(request)
            await asyncio.Event().wait()
        self.addresses.append(setup.base_url)
        text, written = (await super().ask(setup, request)).text, min(self.reply_tokens, request.max_tokens)
        cost = budget.price(request.model, len(request.prompt) // 4, written)
        self.billed += cost or 0
        return Response(text, Usage(input_tokens=len(request.prompt) // 4, output_tokens=written, cost=cost))

    def prompts(self, role):
        return [*super().prompts(role), *(call["prompt"] for call in self.relayed if call["role"] == role)]


@pytest.fixture
def router(monkeypatch):
    """Answers for every model, in whichever front end. Nothing leaves the process."""
    vendor = Vendor()
    monkeypatch.setattr(Router, "ask", lambda _, setup, request: vendor.ask(setup, request))
    monkeypatch.setattr(Router, "load", lambda _, setup, name: vendor.load(setup, name))
    for name, value in {
        "COUNCIL_MODEL": f"first,second,{CHEAP},{DEAR}",
        "COUNCIL_BASE_URL": "http://127.0.0.1:9/v1",
        "COUNCIL_DEPTH": "quick",
        "OPENAI_API_KEY": "made-up",
        "OPENAI_BASE_URL": "http://127.0.0.1:9/v1",
    }.items():
        monkeypatch.setenv(name, value)
    return vendor
