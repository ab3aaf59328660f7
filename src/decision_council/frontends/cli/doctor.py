"""`council doctor`."""

import asyncio

import typer

from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output, running
from decision_council.inputs import settings
from decision_council.models import choice
from decision_council.service.doctor import examine

commands = typer.Typer()


@commands.command()
def doctor(
    model: o.Models = None,
    reviewer: o.Reviewers = None,
    chair: o.Chair = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    timeout: o.Timeout = None,
    as_json: o.Json = False,
) -> None:
    """Check the settings, the journal, and each model with a real call."""

    chosen = settings.load(
        models=model,
        reviewer_models=reviewer,
        chair=chair,
        base_url=base_url,
        api_key_env=api_key_env,
        timeout=timeout,
    )
    output.open_engine()
    checks = asyncio.run(examine(chosen, running.ready(choice.choose(chosen), quiet=False)))
    healthy = all(check.ok for check in checks)
    if as_json:
        output.print_json({"ok": healthy, "checks": checks})
    else:
        rows = [["ok" if check.ok else "FAILED", check.model, check.role, check.detail] for check in checks]
        output.print_table(["Result", "Model", "Role", "Detail"], rows)
    raise typer.Exit(0 if healthy else 2)
