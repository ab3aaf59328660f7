"""`serve`: the web app and the HTTP API."""

import os
import secrets
import socket
from typing import Annotated

import typer

from decision_council.errors import InputError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output

commands = typer.Typer()


def _listen(host: str, port: int) -> socket.socket:
    """Bound before anything else starts, so that a second server fails before it takes over any run."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error}. Try another --host or --port."
        ) from None


@commands.command()
def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", envvar="COUNCIL_HOST", help="Any but loopback demands a token.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", envvar="COUNCIL_PORT", help="0 picks a free one.")
    ] = 8765,
    public_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", envvar="COUNCIL_PUBLIC_HOST", help="A name that people reach the server by."
        ),
    ] = None,
    max_runs: Annotated[
        int,
        typer.Option(min=1, metavar="N", envvar="COUNCIL_MAX_RUNS", help="Runs at once, for each person."),
    ] = 4,
    model: o.Models = None,
    reviewer: o.Reviewers = None,
    chair: o.Chair = None,
    base_url: o.BaseUrl = None,
    api_key_env: o.ApiKeyEnv = None,
    max_cost: o.MaxCost = None,
) -> None:
    """Open the web app and the HTTP API."""
    import uvicorn

    from decision_council.frontends import team
    from decision_council.frontends.web import create_app
    from decision_council.frontends.web.access import exposed
    from decision_council.inputs import settings
    from decision_council.models import choice
    from decision_council.runner.background import Background

    access = {"base_url": base_url, "api_key_env": api_key_env, "max_cost": max_cost}
    chosen = settings.load(models=model, reviewer_models=reviewer, chair=chair, **access)
    setup, engine = choice.choose(chosen), output.open_engine()
    workers = bool(os.environ.get("COUNCIL_TEMPORAL_ADDRESS", "").strip())
    shared = workers or bool(os.environ.get("COUNCIL_DATABASE_URL", "").strip())
    dispatch = team.dispatch(engine) if workers else Background(engine)
    if not workers:
        choice.check_keys(setup)
    elif setup.small and not chosen.models:
        # This server has no keys to choose by, and the built-in model would be a silent step down.
        raise InputError("Name the models that the workers will call, with --model or COUNCIL_MODEL.")
    if shared:
        team.observe()
    say = team.log.info if shared else output.notice
    names = " ".join(public_host or ()).replace(",", " ").split()
    token = os.environ.get("COUNCIL_TOKEN", "").strip() or None
    with _listen(host, port) as listener:
        if exposed(host, names) and not token and shared:
            say("Each person signs in with a token from `council token issue`.")
        elif exposed(host, names) and not token:
            token = secrets.token_urlsafe(24)
            output.notice(f"Sign in with this token. Set COUNCIL_TOKEN to keep one across restarts: {token}")
        app = create_app(
            engine,
            dispatch,
            chosen,
            driver="workers" if workers else "server",
            identify=team.identify(engine.journal),
            host=host,
            token=token,
            public_hosts=names,
            max_runs=max_runs,
        )
        say(choice.describe(setup))
        address = f"[{host}]" if ":" in host else host
        say(f"The council room is open at http://{address}:{listener.getsockname()[1]}")
        # No access log: a search of the history puts private words in the URL.
        config = uvicorn.Config(
            app, access_log=False, log_config=None, ws="none", timeout_graceful_shutdown=3
        )
        uvicorn.Server(config).run([listener])
