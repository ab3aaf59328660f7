"""From nothing to a working model: what is on this machine, a trial, and the user's stored choice."""

import asyncio
import os
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

from decision_council.inputs import intake, paths, settings
from decision_council.inputs.files.text import decode
from decision_council.inputs.settings import Settings
from decision_council.models import keys, names, ollama
from decision_council.models.hosted import Hosted
from decision_council.models.local import has_default
from decision_council.models.seam import ModelError, Request
from decision_council.protocol.packets import schema_note
from decision_council.protocol.spec import Setup
from decision_council.service import costs

TRIAL_SECONDS = 180  # a local server may have to load its model first
_TRIAL = 'This is a test of the connection. Reply with the JSON object {"ready": true}.'
_TRIAL_SCHEMA = {
    "type": "object",
    "properties": {"ready": {"type": "boolean"}},
    "required": ["ready"],
    "additionalProperties": False,
}
_SAMPLE = "Should a bakery with 3 staff and 900 customers a week raise its prices by 10%?"
# Each was meant for the models that a new choice replaces.
_REPLACED = ("model", "models", "reviewer", "reviewer_models", "chair", "base_url", "api_key_env")


def would_download(chosen: Settings) -> bool:
    """Whether a run would fetch the built-in model for want of any choice."""
    return not (chosen.models or chosen.base_url or names.defaults(os.environ) or has_default())


def ollama_models() -> tuple[str, list[str] | None]:
    """The address asked, and its models. None if no Ollama answers there."""
    endpoint = names.endpoint("ollama:any", None, None)
    found = ollama.installed(endpoint)
    return endpoint.address, found and [name for name in found if "embed" not in name]


async def try_out(setup: Setup, given: dict[str | None, str]) -> list[str]:
    """One very short call to each model, with these providers' keys. Returns what failed."""
    async with aclosing(Hosted(setup.base_url, setup.api_key_env, given)) as hosted:
        failures = [await _try(hosted, model) for model in setup.every_model if not names.is_local(model)]
    return list(filter(None, failures))


async def _try(hosted: Hosted, model: str) -> str | None:
    request = Request(model, "trial", "", _TRIAL, _TRIAL_SCHEMA, max_tokens=2000)
    for _ in range(5):
        try:
            await asyncio.wait_for(hosted(request), TRIAL_SECONDS)
            return None
        except TimeoutError:
            return f"{model} gave no reply within {TRIAL_SECONDS} s."
        except ModelError as error:
            if error.failure == "length":  # it answered, at length
                return None
            if error.failure == "schema":
                request = replace(request, native_schema=False, rest=_TRIAL + schema_note(_TRIAL_SCHEMA))
            elif error.room:
                request = replace(request, max_tokens=error.room)
            elif error.failure != "setting":
                return str(error)
    return f"{model} refused every form of the request."


def store(setup: Setup, given: dict[str | None, str]) -> Path:
    """Writes the choice into the user's own settings, and keeps all else in that file as it was."""
    import tomlkit

    path = paths.config() / settings.FILE
    document = tomlkit.parse(decode(path.read_bytes()) if path.exists() else "")
    if isinstance(document.get("reviewers"), list):  # another way to write reviewer_models
        del document["reviewers"]
    for name in _REPLACED:
        document.pop(name, None)
    document["models"] = list(setup.models)
    for name in ("chair", "base_url", "api_key_env"):
        if value := getattr(setup, name):
            document[name] = value
    for provider, key in given.items():
        keys.store(provider, names.server_url(provider, setup.base_url), key)
    keys.write_private(path, tomlkit.dumps(document))
    return path


def overriding_variables(setup: Setup, given: dict[str | None, str]) -> list[str]:
    """Those that outrank the stored choice, or a stored key."""
    variables = [f"COUNCIL_{name.upper()}" for name in _REPLACED]
    for model in setup.every_model:
        if key := given.get(names.split(model)[0]):
            used = names.endpoint(model, setup.base_url, setup.api_key_env)
            if used.key != key:
                variables.append(used.key_variable)
    return [variable for variable in dict.fromkeys(variables) if os.environ.get(variable, "").strip()]


def usual_cost(setup: Setup) -> costs.Estimate:
    """For a short question with nothing attached."""
    return costs.estimate(intake.build(_SAMPLE, Settings(), setup))
