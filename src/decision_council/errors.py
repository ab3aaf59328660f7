"""The errors a caller can act on. A model's failure is none of them: it becomes a gap in the result."""


class CouncilError(Exception):
    """Base class. The message names the cause and is fit to show to a user."""


class InputError(CouncilError, ValueError):
    """Bad usage, input or settings."""


class TooLarge(InputError):
    """Input past a stated limit."""


class NotFound(InputError):
    """No such run or call."""


class Conflict(InputError):
    """The request does not fit the state the run is in."""


class Damaged(Conflict):
    """A run's stored events cannot be read. Other runs are not affected."""


class StorageError(CouncilError):
    """The journal, or a service behind it, cannot be used right now."""
