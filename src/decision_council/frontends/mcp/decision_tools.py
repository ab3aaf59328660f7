"""The MCP tools for past decisions. None calls a model. Their docstrings are what a client's model reads."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from decision_council.engine import Engine
from decision_council.errors import InputError
from decision_council.frontends.mcp.arguments import Run
from decision_council.protocol.events import Outcome
from decision_council.service import decisions

READING = ("list_decisions", "get_decision", "due", "track_record")
WRITING = ("tripwire", "outcome", "delete")


class DecisionTools:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def list_decisions(
        self,
        search: str = "",
        group: Annotated[
            str | None, Field(description="A count of the track record, as `high-badly`.")
        ] = None,
        limit: Annotated[int, Field(ge=1)] = 20,
    ) -> list[decisions.Entry]:
        """List or search the user's past decisions, newest first. `run` holds each one's current verdict."""
        return decisions.listed(self.engine, search=search, group=group, limit=limit)

    def get_decision(self, run: Run) -> decisions.Decision:
        """Get a decision's verdicts over time, its numbered tripwires, and its outcome."""
        return decisions.decision(self.engine, self.engine.find(run))

    def due(self, upcoming: bool = False) -> list[decisions.Reminder]:
        """List the open tripwires whose date has come."""
        return decisions.due(self.engine, date.today(), upcoming=upcoming)

    def track_record(self) -> decisions.TrackRecord:
        """Get how often the verdicts that the user followed held, at each confidence level."""
        return decisions.track_record(self.engine)

    def tripwire(
        self, run: Run, number: int, state: Literal["clear", "fired", "open"], note: str | None = None
    ) -> decisions.Reminder:
        """Settle one tripwire, counted from 1, as the user reports it. If it has fired, offer `follow_up`
        with its `update`."""
        return decisions.settle_tripwire(self.engine, self.engine.find(run), number, state, note)

    def outcome(
        self,
        run: Run,
        chose: Annotated[str | None, Field(description="An option's number, or the user's words.")] = None,
        went: Literal["well", "mixed", "badly", "unknown"] | None = None,
        note: str | None = None,
        followed: Annotated[bool | None, Field(description="Only when `chose` is no listed option.")] = None,
        remove: bool = False,
    ) -> Outcome | None:
        """Record, correct or remove what the user chose and how it went. What is left out keeps its value."""
        run = self.engine.find(run)
        if not remove:
            return decisions.record_outcome(self.engine, run, chose, went, note, followed)
        if (chose, went, note, followed) != (None,) * 4:
            raise InputError("`remove` takes no other part of an outcome. Nothing was changed.")
        decisions.remove_outcome(self.engine, run)
        return None

    def delete(self, run: Run, with_followups: bool = False) -> decisions.Deletion:
        """Delete a run for good, only when the user asks. If follow-ups hold its text, it is refused and they
        are named: ask the user before passing `with_followups`."""
        return decisions.delete(self.engine, self.engine.find(run), with_followups=with_followups)
