"""The built-in model: llama.cpp in this process. Importing this package loads nothing heavy."""

from decision_council.models.local.model import Local
from decision_council.models.local.store import has_default, prepare

__all__ = ["Local", "has_default", "prepare"]
