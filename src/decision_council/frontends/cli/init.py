"""`council init`."""

import asyncio
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from getpass import getpass
from pathlib import Path

import typer

from decision_council.errors import InputError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output
from decision_council.frontends.cli.output import notice
from decision_council.frontends.steps import skill
from decision_council.inputs import settings
from decision_council.inputs.settings import Settings
from decision_council.models import choice, keys, names
from decision_council.models.choice import FoundKey
from decision_council.models.router import prepared
from decision_council.protocol.text import dollars
from decision_council.service import onboarding

commands = typer.Typer()

GOOGLE_TERMS = (
    "With a free key, Google may use your questions and files for training, and people may read them."
)


@dataclass
class Selection:
    models: list[str]
    chair: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    keys: dict[str | None, str] = field(default_factory=dict, repr=False)
    """To try and to store, by provider."""


@commands.command()
def init(
    model: o.Models = None,
    chair: o.Chair = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    as_json: o.Json = False,
) -> None:
    """Choose a model, try it, and store the choice and its key."""
    settings.load()  # a damaged file is reported before anything is typed
    if model:
        selection: Selection | None = Selection(list(model), chair, base_url, api_key_env)
    elif base_url or chair or api_key_env:
        raise InputError("Name the panel's model too, with --model.")
    else:
        selection = _select()
    report = _settle(selection) if selection else {"ok": True, "models": []}
    if as_json:
        output.print_json(report)
    raise typer.Exit(0 if report["ok"] else 2)


def offer(chosen: Settings) -> bool:
    """Before a first question downloads the built-in model. True if a model was set up."""
    if not onboarding.would_download(chosen):
        return False
    notice("No model is set up yet. The built-in one needs no key, but is slow and gives weak advice.")
    selection = _select()
    if selection is None:
        raise typer.Exit(0)
    if not _settle(selection)["ok"]:
        raise typer.Exit(2)
    return True


def _select() -> Selection | None:
    """None if the user's coding agent will do the work."""
    found = choice.found_keys()
    offers: dict[str, Callable[[], Selection | None]] = {
        f"{names.VENDORS[each.provider].title}, with {each.place}": partial(_found, each) for each in found
    }
    for provider, vendor in names.VENDORS.items():
        if not any(each.provider == provider and not each.in_dotenv for each in found):
            offers[f"{vendor.title}, with a key that you paste"] = partial(_pasted, provider)
    offers["Ollama: look for it, and list its models"] = _ollama
    offers["Another server, such as LM Studio, Groq or Azure"] = _server
    offers["Your coding agent, through the skill: no key"] = _agent
    offers["The built-in model: no key, a download of 2.5 GB, weak advice"] = lambda: Selection(["local:"])
    return offers[_pick("Who should answer?", list(offers))]()


def _answer(question: str) -> str:
    if not (answer := output.prompt(question)):
        raise InputError(
            "Nothing was chosen or stored. To set up with no questions: council init --model NAME"
        )
    return answer


def _pick(question: str, offers: list[str]) -> str:
    notice("\n".join([question, *(f"  {number}. {text}" for number, text in enumerate(offers, 1))]))
    numbered = {str(number): text for number, text in enumerate(offers, 1)}
    while True:
        answer = _answer(f"Type a number from 1 to {len(offers)}:").rstrip(".")
        named = [text for text in offers if text.lower().startswith(answer.lower())]
        if picked := numbered.get(answer) or (named[0] if len(named) == 1 else None):
            return picked


def _secret(question: str) -> str:
    hidden = sys.stdin.isatty() and sys.stdin is sys.__stdin__
    try:
        key = getpass(f"{question} (it is not shown): ") if hidden else output.prompt(f"{question}:")
    except EOFError:
        key = ""
    key = key.strip().strip("'\"")
    names.check_shape(key, "What you gave")
    return key


def _vendor(provider: str, key: str | None) -> Selection:
    panel, chair = (f"{provider}:{name}" for name in names.VENDORS[provider].defaults)
    return Selection([panel], chair, keys={provider: key} if key else {})


def _found(found: FoundKey) -> Selection:
    names.check_shape(found.key, found.place)
    keep = found.in_dotenv or output.confirm("Store a copy of the key, for other terminals?")
    return _vendor(found.provider, found.key if keep else None)


def _pasted(provider: str) -> Selection:
    if not (key := _secret(f"Your {names.VENDORS[provider].title} key")):
        raise InputError("No key was given, and nothing was stored.")
    return _vendor(provider, key)


def _ollama() -> Selection:
    address, models = onboarding.ollama_models()
    if models is None:
        raise InputError(f"No Ollama answers at {address}. Start it with `ollama serve`, or set OLLAMA_HOST.")
    if not models:
        raise InputError(f"Ollama at {address} has no model yet. Fetch one, as with `ollama pull qwen3:8b`.")
    model = _pick("Which model? The largest is first.", models) if len(models) > 1 else models[0]
    return Selection([f"ollama:{model}"])


def _server() -> Selection:
    address = _answer("Its address, such as http://localhost:1234/v1:")
    settings.checked({"base_url": address}, "The address")
    model = _answer("The model's name there:")
    key = _secret("Its key, or Enter for none")
    return Selection([model], base_url=address, keys={None: key} if key else {})


def _agent() -> None:
    folders = skill.folders(Path.home(), ())
    skill.install(folders, force=False)
    notice("\n".join(["The skill is installed in:", *(f"  {folder}" for folder in folders)]))
    notice('Restart your agent, then say "council this:" and your decision.')


def _settle(selection: Selection) -> dict[str, object]:
    """Tries the selection, and stores it only if it works."""
    flags = {name: getattr(selection, name) for name in ("models", "chair", "base_url", "api_key_env")}
    setup = choice.choose(Settings(**settings.checked(flags, "Arguments")))
    providers = dict.fromkeys(names.split(model)[0] for model in setup.every_model)
    for provider in providers:
        if provider in names.VENDORS and provider not in selection.keys and not names.has_key(provider):
            selection.keys |= _pasted(provider).keys
    if "google" in providers:
        notice(GOOGLE_TERMS)
    notice(choice.describe(setup))
    ready = prepared(setup, notice)
    if set(providers) != {"local"}:
        notice("Trying it with one short call to each model.")
    failures = asyncio.run(onboarding.try_out(setup, selection.keys))
    report = {"ok": not failures, "models": setup.models, "chair": setup.chair, "base_url": setup.base_url}
    if failures:
        notice("\n".join([*failures, "Nothing was stored. Run `council init` to try again."]))
        return {**report, "failures": failures}
    path = onboarding.store(setup, selection.keys)
    notice(f"Your choice is stored in {path}.")
    if selection.keys:
        notice(f"The key is in {keys.path()}, which only you can read.")
    for variable in onboarding.overriding_variables(setup, selection.keys):
        notice(f"{variable} is set, and outranks what is stored. Unset it.")
    usual = onboarding.usual_cost(ready)
    if usual.cost is None:
        price = "has no listed price"
    else:
        price = f"costs about {dollars(usual.cost)}" if usual.cost else "is free"
    notice(f"Ready. A council on a short question without figures makes {usual.calls} calls, and {price}.")
    return {**report, "settings": path, "calls": usual.calls, "cost": usual.cost}
