"""The web app and the HTTP API, over the same engine and journal as the command line."""

from decision_council.frontends.web.app import create_app

__all__ = ["create_app"]
