"""Runs what models write: scripts in a sandbox, SQL on the attached tables, and the decision model.

Every function blocks and is safe to call from any thread. The sandbox's library loads with the first
script, and DuckDB only ever in a process of its own.
"""

from decision_council.workbench.database import Load, query
from decision_council.workbench.model import run_model
from decision_council.workbench.scripts import run_scripts

__all__ = ["Load", "query", "run_model", "run_scripts"]
