"""Independent advisors, blind review and one committed verdict, audited by code."""

from importlib import import_module
from typing import TYPE_CHECKING

from decision_council.errors import CouncilError, InputError

if TYPE_CHECKING:
    from decision_council.api import (
        aconvene,
        convene,
        delete,
        due,
        estimate,
        export,
        follow_up,
        get_decision,
        get_result,
        list_decisions,
        list_runs,
        read,
        record_outcome,
        remove_outcome,
        replace,
        resume,
        settle_tripwire,
        stress,
        track_record,
        whatif,
    )
    from decision_council.engine.result import Result

__all__ = [
    "CouncilError",
    "InputError",
    "Result",
    "aconvene",
    "convene",
    "delete",
    "due",
    "estimate",
    "export",
    "follow_up",
    "get_decision",
    "get_result",
    "list_decisions",
    "list_runs",
    "read",
    "record_outcome",
    "remove_outcome",
    "replace",
    "resume",
    "settle_tripwire",
    "stress",
    "track_record",
    "whatif",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts without them.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api"), name)
