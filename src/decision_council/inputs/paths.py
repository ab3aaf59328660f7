"""Where the product keeps its own things."""

import os
from pathlib import Path

import platformdirs

APP = "decision-council"


def home() -> Path:
    """The private data folder."""
    folder = os.environ.get("COUNCIL_HOME") or platformdirs.user_data_path(APP, appauthor=False)
    return Path(folder).expanduser().absolute()


def config() -> Path:
    """Holds the user's own council.toml and lenses/."""
    return platformdirs.user_config_path(APP, appauthor=False)


def cache() -> Path:
    return platformdirs.user_cache_path(APP, appauthor=False)


def run_folder(run: str) -> Path:
    """Private files of one run. They go when the run is deleted."""
    return home() / "runs" / run
