"""`council ask`."""

from pathlib import Path

import typer

from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output

commands = typer.Typer()


@commands.command()
def ask(
    question: o.Question,
    depth: o.Depth = None,
    seat: o.Seats = None,
    context: o.Context = None,
    no_scan: o.NoScan = False,
    option: o.Options = None,
    no_frame: o.NoFrame = False,
    model: o.Models = None,
    reviewer: o.Reviewers = None,
    chair: o.Chair = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    research: o.Research = None,
    moderator: o.Moderator = None,
    fact_check: o.FactCheck = None,
    quorum: o.Quorum = None,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    seed: o.Seed = None,
    dry_run: o.DryRun = False,
    save: o.Save = None,
    out: o.Out = None,
    as_json: o.Json = False,
    quiet: o.Quiet = False,
    yes: o.Yes = False,
) -> None:
    """Run a council on a decision."""
    from decision_council.frontends.cli import running
    from decision_council.inputs import intake, settings
    from decision_council.models import choice
    from decision_council.service import saving

    chosen = settings.load(
        depth=depth,
        seats=seat,
        scan=False if no_scan else None,
        frame=False if no_frame else None,
        models=model,
        reviewer_models=reviewer,
        chair=chair,
        base_url=base_url,
        api_key_env=api_key_env,
        research=research,
        moderator=moderator,
        fact_check=fact_check,
        quorum=quorum,
        timeout=timeout,
        max_cost=max_cost,
        seed=seed,
    )
    setup = choice.choose(chosen)
    spec = intake.build(
        output.read_input("question", intake.MAX_TEXT_BYTES) if question == "-" else question,
        chosen,
        setup,
        options=option or (),
        files=context or (),
        workspace=None if setup.small else Path.cwd(),
        **saving.requested(save, out),
        can_ask=output.interactive() and not yes,
    )
    if dry_run:
        running.dry_run(spec, as_json)
    running.begin(output.open_engine(), spec, (), as_json=as_json, quiet=quiet, yes=yes)
