"""The entry point that installed scripts and skills name."""

from decision_council.frontends.cli import main

__all__ = ["main"]
