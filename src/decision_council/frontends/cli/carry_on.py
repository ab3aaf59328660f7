"""Commands that take an earlier run further: `resume`, `followup` and `replace`."""

from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from decision_council.errors import InputError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output

if TYPE_CHECKING:
    from decision_council.engine import Engine
    from decision_council.protocol.events import Resumed
    from decision_council.protocol.spec import Spec

commands = typer.Typer()


def _stays_with_agent(spec: "Spec", flags: dict[str, Any]) -> bool:
    """With any model flag the run is meant for configured models, and says so if it names none."""
    return spec.driver == "agent" and all(value in (None, []) for value in flags.values())


def _how(engine: "Engine", run: str, quiet: bool, **flags: Any) -> "Resumed":
    from decision_council.frontends.cli import running
    from decision_council.models import choice
    from decision_council.protocol.events import Resumed
    from decision_council.runner import budget
    from decision_council.service import costs

    spec = engine.record(run).spec
    if _stays_with_agent(spec, flags):
        return Resumed(setup=spec.setup, driver="agent")
    setup = running.ready(choice.amend(spec.setup, flags), quiet)
    if setup.max_cost is not None and any(
        budget.price(name, 1000, 1000) is None for name in setup.every_model
    ):
        output.notice(costs.UNENFORCEABLE)
    return Resumed(setup=setup, driver="process")


def _go_on(engine: "Engine", run: str, as_json: bool, quiet: bool) -> NoReturn:
    from decision_council.frontends.cli import running

    if engine.record(run).spec.driver == "agent":
        running.conclude(engine, run, as_json=as_json, quiet=quiet)
    running.carry_through(engine, run, as_json=as_json, quiet=quiet)


@commands.command()
def resume(
    run: o.Run,
    answer: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help='Answer the clarifying question; "" lets the council assume.'),
    ] = None,
    model: o.Models = None,
    reviewer: o.Reviewers = None,
    chair: o.Chair = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    as_json: o.Json = False,
    quiet: o.Quiet = False,
    yes: o.Yes = False,
) -> None:
    """Carry on with a run, paying for no finished call again."""
    from decision_council.frontends.cli import running
    from decision_council.inputs import intake
    from decision_council.protocol.planner import Finished

    engine = output.open_engine()
    run = engine.find(run)
    if isinstance(engine.next(run), Finished) and answer is None:
        output.notice(f"Run {run} has finished. To redo one of its calls, use `council replace`.", quiet)
        # It may have been killed between its last call and writing its files.
        running.conclude(engine, run, as_json=as_json, quiet=quiet)
    access = {"base_url": base_url, "api_key_env": api_key_env, "timeout": timeout, "max_cost": max_cost}
    how = _how(engine, run, quiet, models=model, reviewer_models=reviewer, chair=chair, **access)
    with engine.journal.hold(run):
        engine.resume(run, how)
        result = engine.result(run)
        if answer is not None or (yes and result.clarifying_question):
            engine.clarify(run, intake.checked_text(answer, "answer") if answer and answer.strip() else "")
        elif yes and result.waiting_for == "brief" and result.brief:
            engine.approve(run, result.brief)
    _go_on(engine, run, as_json, quiet)


@commands.command()
def followup(
    run: o.Run,
    dig: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A narrower question for the fitting seats.")
    ] = None,
    disagree: Annotated[str | None, typer.Option(metavar="TEXT", help="An objection for the chair.")] = None,
    model: o.Models = None,
    reviewer: o.Reviewers = None,
    chair: o.Chair = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    dry_run: o.DryRun = False,
    save: o.Save = None,
    out: o.Out = None,
    as_json: o.Json = False,
    quiet: o.Quiet = False,
    yes: o.Yes = False,
) -> None:
    """Dig into a verdict, or disagree with it."""
    from decision_council.frontends.cli import running
    from decision_council.models import choice
    from decision_council.service import saving
    from decision_council.service.followups import follow_up

    if (dig is None) == (disagree is None):
        raise InputError("Give either --dig TEXT or --disagree TEXT.")
    engine = output.open_engine()
    run = engine.find(run)
    spec, inherited = follow_up(
        engine,
        run,
        "disagree" if dig is None else "dig",
        dig or disagree or "",
        **saving.requested(save, out),
    )
    access = {"base_url": base_url, "api_key_env": api_key_env, "timeout": timeout, "max_cost": max_cost}
    flags = {"models": model, "reviewer_models": reviewer, "chair": chair, **access}
    if _stays_with_agent(spec, flags) and not dry_run:
        running.conclude(engine, engine.start(spec, inherited), as_json=as_json, quiet=quiet)
    spec = spec.model_copy(update={"setup": choice.amend(spec.setup, flags), "driver": "process"})
    if dry_run:
        running.dry_run(spec, as_json, inherited)
    running.begin(engine, spec, inherited, as_json=as_json, quiet=quiet, yes=yes)


@commands.command()
def replace(
    run: o.Run,
    call: Annotated[
        str, typer.Argument(help="A call's id, or a handle such as chair, answer:contrarian or review:2.")
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept in the transcript.")],
    model: o.Models = None,
    reviewer: o.Reviewers = None,
    chair: o.Chair = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    as_json: o.Json = False,
    quiet: o.Quiet = False,
) -> None:
    """Redo one call, and the rounds that came after it."""
    from decision_council.inputs import intake

    engine = output.open_engine()
    run = engine.find(run)
    access = {"base_url": base_url, "api_key_env": api_key_env, "timeout": timeout, "max_cost": max_cost}
    how = _how(engine, run, quiet, models=model, reviewer_models=reviewer, chair=chair, **access)
    with engine.journal.hold(run):
        engine.replace(run, call, intake.checked_text(reason, "reason"), how)
    _go_on(engine, run, as_json, quiet)
