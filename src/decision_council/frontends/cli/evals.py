"""`council eval`."""

import asyncio
from contextlib import aclosing
from math import inf
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer
from typer import Argument, Option

from decision_council.engine import Engine
from decision_council.engine.journal.sqlite import SqliteJournal
from decision_council.errors import InputError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output, running
from decision_council.frontends.cli.output import notice
from decision_council.frontends.evals import arms, measures, report
from decision_council.frontends.evals import design as designs
from decision_council.frontends.evals.arms import Evaluation
from decision_council.frontends.evals.design import Design, estimate
from decision_council.frontends.evals.driver import Driver, Outage
from decision_council.inputs import settings
from decision_council.models import choice
from decision_council.models.router import Router
from decision_council.protocol.text import dollars, visible
from decision_council.service import costs

commands = typer.Typer()

Suite = Annotated[Path | None, Argument(help="Your own questions, as JSONL. Default: generated decisions.")]
Items = Annotated[int | None, Option(metavar="N", help="How many. Default: 24, or the whole suite.")]
Variants = Annotated[
    list[str] | None,
    Option(
        metavar="NAME", help="neutral (always), lean-right, lean-wrong, swapped, rerun. Repeat. Default: all."
    ),
]
Arms = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Compare with plain, briefed, all-lenses or majority. Repeat. Default: all."),
]
Model = Annotated[str | None, Option(metavar="M", help="The model of every arm.")]
Minutes = Annotated[float | None, Option(metavar="N", help="Then stop, and report on the finished items.")]
Seed = Annotated[int | None, Option(metavar="N", help="Picks the items. Default: 0.")]
Out = Annotated[Path, Option(metavar="DIR", help="Keeps the calls and the report.")]


@commands.command("eval")
@o.grouped
def evaluate(
    suite: Suite = None,
    items: Items = None,
    variant: Variants = None,
    arm: Arms = None,
    depth: o.Depth = None,
    model: Model = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    minutes: Minutes = None,
    seed: Seed = None,
    out: Out = Path("council-eval"),
    dry_run: o.DryRun = False,
    *,
    manner: o.Manner,
) -> None:
    """Compare the council with simpler methods. Repeat the command to carry on."""

    as_json, quiet = manner.as_json, manner.quiet
    if minutes is not None and not minutes > 0:
        raise InputError("--minutes must be more than 0.")
    chosen = settings.load(
        depth=depth,
        models=model,
        base_url=base_url,
        api_key_env=api_key_env,
        timeout=timeout,
        max_cost=max_cost,
        seed=seed,
    )
    design = designs.build(chosen, suite=suite, size=items, variants=variant or (), arms=arm or ())
    if dry_run:
        _dry_run(design, as_json)
        return
    setup = running.ready(design.base.setup, quiet)
    design = design.on(setup)
    engine = Engine(SqliteJournal(out / "journal"))
    with engine.journal.hold("eval"):
        designs.claim(design, out)
        evaluation, interrupted = _carry_out(design, engine, minutes, manner)
        found = measures.measure(design, evaluation)
        for path in report.save(found, out):
            notice(f"Saved {path}", quiet)
    if as_json:
        output.print_json(found)
    else:
        output.print_markdown(report.markdown(found))
    if evaluation.halt:
        notice("Finished calls are kept. Repeat the command to carry on.", quiet)
        raise typer.Exit(
            130 if interrupted else 4 if isinstance(evaluation.halt, Outage) or not evaluation.done else 3
        )


def _carry_out(
    design: Design, engine: Engine, minutes: float | None, manner: o.Manner
) -> tuple[Evaluation, bool]:
    """What was evaluated, and whether the user interrupted it."""

    earlier = asyncio.run(arms.evaluate(design, reader := Driver(engine)))
    if not earlier.halt:
        return earlier, False
    quiet, setup, paid = manner.quiet, design.base.setup, sum(reader.paid.values())
    if earlier.done or paid:
        notice(f"Carrying on: {earlier.done} of {len(design.items)} items are done.", quiet)
    whole = designs.whole(design, earlier.done, paid)
    if running.consent(whole, setup, manner):
        design = design.on(setup.with_changes(max_cost=whole.enough))

    async def rest() -> Evaluation:
        async with aclosing(Router()) as router:
            deadline = monotonic() + 60 * (minutes or inf)
            driver = Driver(engine, router, deadline, lambda text: notice(text, quiet))
            return await arms.evaluate(design, driver, announce_from=earlier.done)

    try:
        return asyncio.run(rest()), False
    except KeyboardInterrupt:
        return asyncio.run(arms.evaluate(design, Driver(engine))), True


def _dry_run(design: Design, as_json: bool) -> None:

    plan = estimate(design)
    calls, cost = sum(row.calls for row in plan), costs.total(row.cost for row in plan)
    if as_json:
        whole = {
            "calls": calls,
            "cost": cost,
            "plan": plan,
            "variants": design.variants,
            "items": design.items,
        }
        output.print_json({"model": design.base.setup.models[0], "depth": design.base.depth, **whole})
        return
    print(visible(f"Dry run: nothing was sent. {choice.describe(design.base.setup)}"))
    print(f"Items: {len(design.items)}. Variants: {', '.join(design.variants)}. Depth: {design.base.depth}.")
    print(f"About {calls:,} calls; cost: {dollars(cost)}.")
    if cost is None:
        print(costs.UNENFORCEABLE)
    elif cost > design.base.setup.limit:
        print(f"That is over the limit of {dollars(design.base.setup.limit)}, so it would not start.")
    print()
    rows = [[row.arm, f"{row.calls:,}", f"{row.tokens:,}", dollars(row.cost)] for row in plan]
    output.print_table(["Arm", "Calls", "Tokens", "Cost"], rows)
    first = design.items[0]
    print(visible(f"\nThe first item: {first.question}\nOptions: {' / '.join(first.options)}"))
