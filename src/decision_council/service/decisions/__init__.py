"""The decision journal: what to look at again, what came of each verdict, and how often verdicts held."""

from decision_council.service.decisions.outcomes import record_outcome
from decision_council.service.decisions.scores import TrackRecord, track_record
from decision_council.service.decisions.tripwires import Reminder, calendar, due

__all__ = ["Reminder", "TrackRecord", "calendar", "due", "record_outcome", "track_record"]
