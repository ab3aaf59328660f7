"""A decision over time: its verdicts, tripwires and outcome, what later ones recall of it, and its end."""

from decision_council.service.decisions.deletion import Deletion, delete, preview_deletion
from decision_council.service.decisions.listing import Decision, Entry, claim, decision, listed
from decision_council.service.decisions.memory import remember
from decision_council.service.decisions.outcomes import record_outcome, remove_outcome
from decision_council.service.decisions.scores import TrackRecord, track_record
from decision_council.service.decisions.tripwires import Reminder, calendar, due, settle_tripwire

__all__ = [
    "Decision",
    "Deletion",
    "Entry",
    "Reminder",
    "TrackRecord",
    "calendar",
    "claim",
    "decision",
    "delete",
    "due",
    "listed",
    "preview_deletion",
    "record_outcome",
    "remember",
    "remove_outcome",
    "settle_tripwire",
    "track_record",
]
