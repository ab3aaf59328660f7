"""`serve`: the web app and the HTTP API."""

import os
import socket
import sys
import threading
from typing import Annotated

import typer

from decision_council.errors import InputError
from decision_council.frontends.cli import options as o
from decision_council.frontends.cli import output

commands = typer.Typer()
_PRINTED_LINK_SECONDS = 24 * 3600
# Other accounts can read a browser's command line.
_OPENED_LINK_SECONDS = 120


def _listen(host: str, port: int) -> socket.socket:
    """Bound before anything else starts, so that a second server fails before it takes over any run."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error}. Try another --host or --port."
        ) from None


def _open(link: str) -> None:
    import webbrowser

    # With no desktop, the fallback is a text browser that takes over the terminal.
    if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()


@commands.command()
def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", envvar="COUNCIL_HOST", help="The address to listen on.")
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
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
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
    from decision_council.frontends.web.access import exposed, kept_token
    from decision_council.inputs import paths, settings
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
    reachable = exposed(host, names)
    with _listen(host, port) as listener:
        if not token and shared and reachable:
            say("Each person signs in with a token from `council token issue`.")
        elif not token:
            token = kept_token(file := paths.home() / "token")
            say(f"The token, for scripts and other browsers, is in {file}")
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
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        say(f"The council room is open at {address}")
        if token and (
            not shared or sys.stderr.isatty()
        ):  # a team's log is read by more people than may sign in
            link = f"{address}/sign-in?code="
            # Not wrapped, so that it can be clicked.
            printed = link + app.state.access.new_code(_PRINTED_LINK_SECONDS)
            typer.echo(f"Sign in with this link, which works once: {printed}", err=True)
            if not (no_open or reachable):
                _open(link + app.state.access.new_code(_OPENED_LINK_SECONDS))
        # No access log: a search of the history puts private words in the URL.
        config = uvicorn.Config(
            app, access_log=False, log_config=None, ws="none", timeout_graceful_shutdown=3
        )
        uvicorn.Server(config).run([listener])
