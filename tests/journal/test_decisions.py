import json
import shlex
from datetime import date, timedelta
from pathlib import Path

import pytest
from icalendar import Calendar
from typer.testing import CliRunner

from decision_council.errors import Conflict, InputError
from decision_council.frontends.cli import app, output
from decision_council.service.decisions import calendar, due, record_outcome, track_record
from decision_council.service.decisions.outcomes import Unmatched, settle
from tests.fakes import KEEP, RAISE, Council

TODAY = date.today()
GONE, SOON = TODAY - timedelta(3), TODAY + timedelta(30)


def decided(*dates, signal="Churn passes 5%", **more):
    wires = [{"signal": signal, "date": str(day), "action": "Roll back"} for day in dates]

    def script(role, prompt, schema):
        return {"tripwires": wires} if "bottom_line" in schema["properties"] else None

    return Council(script, seats=["executor"], **more)


def states(council, today=TODAY, **more):
    return [(each.state, each.day) for each in due(council.engine, today, **more)]


def council_command(*arguments, typed=None):
    return CliRunner().invoke(app, list(arguments), input=typed)


def test_a_tripwire_is_due_from_its_date_and_an_unreadable_one_is_shown():
    council = decided(SOON, "after launch", TODAY, GONE, "2027-02-30")
    shown = [("due", GONE), ("due", TODAY), ("undated", None), ("undated", None)]
    assert states(council) == shown
    assert states(council, upcoming=True) == [*shown[:2], ("upcoming", SOON), *shown[2:]]


@pytest.mark.parametrize("text", ["2099-03-05", " 2099-03-05T09:00:00Z"])
def test_dates_as_a_chair_writes_them(text):
    assert states(decided(text), upcoming=True) == [("upcoming", date(2099, 3, 5))]


def test_each_owner_sees_their_own():
    engine = decided(GONE, fields={"owner": "ana"}).engine
    assert [len(due(engine, TODAY, owner)) for owner in ("ana", "ben")] == [1, 0]
    assert [track_record(engine, owner).decisions for owner in ("ana", "ben")] == [1, 0]


def test_the_calendar_is_stable_and_hostile_text_stays_text():
    hostile = "é" * 90 + ";a,b\r\nEND:VEVENT\nBEGIN:VALARM\rATTACH:x\x1b[2J"
    council = decided(GONE, "9999-12-31", "later", signal=hostile)
    text = calendar(due(council.engine, TODAY, upcoming=True))
    assert text == calendar(due(council.engine, SOON, upcoming=True))
    assert all(len(line.encode()) <= 75 and line.isprintable() for line in text.split("\r\n"))
    _, *events = Calendar.from_ical(text).walk()
    assert [(event.name, event["uid"], event.decoded("dtstart")) for event in events] == [
        ("VEVENT", f"{council.run}-1@decision-council", GONE),
        ("VEVENT", f"{council.run}-2@decision-council", date.max),
    ]
    assert f"council tripwire {council.run} 2 --clear" in events[1]["description"]
    _, linked = Calendar.from_ical(calendar(due(council.engine, SOON), "https://council.test/")).walk()
    assert linked["url"] == f"https://council.test/runs/{council.run}"
    assert ";a,b\nEND:VEVENT\nBEGIN:VALARM" in events[0]["description"]


HIRING = ["Hire 2 people", "Don’t hire", "Pay $1,200 a month"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("1", 0), ("hire", 0), ("HIRE 2 people.", 0), ("don't hire", 1), ("dont", 1), ("1200", 2), ("3", 2)],
)
def test_a_choice_is_matched_forgivingly(typed, meant):
    assert settle(typed, HIRING, HIRING[0], None) == (HIRING[meant], meant == 0)


@pytest.mark.parametrize(
    "typed", ["2", "4", "Hire 3 people", "never hire 2 people", "Pay $1,300 a month", "?"]
)
def test_an_unclear_choice_is_never_guessed(typed):
    with pytest.raises(Unmatched, match=r"1\. Hire 2 people"):
        settle(typed, HIRING, HIRING[0], None)
    assert settle(typed, HIRING, HIRING[0], False) == (typed, False)


def test_other_follows_the_verdict_only_if_the_user_says_so():
    assert settle("Other", HIRING, HIRING[0], None) == ("other", False)
    with pytest.raises(Unmatched):
        settle("other", HIRING, "other", None)


def test_a_bad_outcome_is_refused_and_nothing_is_kept():
    council = decided()
    for chose, went, cause in [
        (" ", "well", "empty"),
        ("1", "great", "well, mixed"),
        ("pro", None, "several"),
    ]:
        with pytest.raises(InputError, match=cause):
            record_outcome(council.engine, council.run, chose, went, None)
    assert council.result.outcome is None
    unfinished = council.engine.start(council.record.spec)
    with pytest.raises(Conflict, match="no verdict"):
        record_outcome(council.engine, unfinished, "1", "well", None)


def with_history(*groups):
    """Copies one run's index card, which is all that the track record reads."""
    council = decided()
    outcome = record_outcome(council.engine, council.run, "keep", "well", None)
    (card,) = council.engine.history()
    for number, (level, went) in enumerate(each for *each, count in groups for _ in range(count)):
        reported = outcome.model_copy(update={"followed": True, "went": went})
        changes = {"run": f"r{number}", "decision": f"r{number}", "confidence": level, "outcomes": [reported]}
        copy = card.model_copy(update=changes)
        council.engine.journal.create(copy, council.record.events[:1])
    return track_record(council.engine)


def test_the_track_record_counts_followed_verdicts_with_a_known_result():
    record = with_history(("high", "well", 8), ("high", "mixed", 2), ("low", "badly", 1), ("low", None, 3))
    high, medium, low = record.levels
    assert (high.counted, high.rate, high.interval, high.enough) == (10, 0.8, (0.49, 0.943), True)
    assert (medium.rate, medium.interval, low.enough) == (None, None, False)
    assert (record.decisions, record.not_followed, record.no_result) == (15, 1, 3)
    assert "8 of 11 went well. Too few to tell" in record.summary
    table = council_command("track-record").stdout
    assert council_command("list", "--group", "high-mixed").stdout.count("result: mixed") == 2
    assert "high\t8\t2\t0\t80% (95% interval 49% to 94%)" in table
    assert "low\t0\t0\t1\ttoo few to tell" in table


@pytest.mark.parametrize(
    ("high", "low", "reading"),
    [("well", "badly", "more often"), ("badly", "well", "less often"), ("well", "well", "overlap")],
)
def test_levels_are_compared_only_as_far_as_the_intervals_allow(high, low, reading):
    assert reading in with_history(("high", high, 10), ("low", low, 10)).summary


def test_an_empty_journal():
    assert "No tripwire is due" in council_command("due", "--calendar", "a.ics").stderr
    assert not Path("a.ics").exists()
    assert json.loads(council_command("due", "--json").stdout) == []
    assert json.loads(council_command("track-record", "--json").stdout)["summary"].startswith("Too few")


def test_due_lists_and_exports_but_never_overwrites():
    decided(GONE, SOON, "after launch", signal="Churn\x1b[2J")
    done = council_command("due", "--calendar", "a.ics")
    assert all(text in done.stdout for text in (str(GONE), "after launch", "Churn\\u001b"))
    assert (str(SOON) in done.stdout, str(SOON) in done.stderr) == (False, True)
    written = Path("a.ics").read_bytes()
    assert written.count(b"BEGIN:VEVENT\r\n") == 2
    assert "exists already" in str(council_command("due", "--calendar", "a.ics").exception)
    assert "cannot be written" in str(council_command("due", "--calendar", "no/a.ics").exception)
    assert Path("a.ics").read_bytes() == written


def test_a_later_outcome_changes_only_what_it_names():
    council = decided()

    def recorded(*flags):
        kept = json.loads(council_command("outcome", "last", "--json", *flags).stdout)
        return kept["chose"], kept["followed"], kept["went"], kept["note"]

    assert "--chose" in str(council_command("outcome", "last", "--went", "well").exception)
    assert "--not-followed" in str(council_command("outcome", "last", "--chose", "$39").exception)
    assert recorded("--chose", "raise", "--note", "Zebra") == (RAISE, True, None, "Zebra")
    assert recorded("--went", "Well") == (RAISE, True, "well", "Zebra")
    assert [card.run for card in council.engine.history(search="zebra")] == [council.run]
    assert recorded("--chose", "2", "--went", "unknown", "--note", "") == (KEEP, False, None, None)
    assert council_command("outcome", "last", "--remove").exit_code == 0
    assert council.result.outcome is None
    assert "Note: Zebra" in council_command("show", "last", "--history").stdout


def test_a_fired_tripwire_offers_an_update():
    council = decided(GONE, GONE, signal="Ann's churn passes 5%")
    assert "Give one of" in str(council_command("tripwire", "last", "1", "--clear", "--fired").exception)
    assert "tripwires 1 to 2" in str(council_command("tripwire", "last", "3", "--clear").exception)
    done = council_command("tripwire", "last", "2", "--fired", "--note", "It is 7%")
    offered = shlex.split(done.stderr.partition(": ")[2])
    assert offered == [
        "council",
        "followup",
        council.run,
        "--update",
        "This tripwire has fired: Ann's churn passes 5%",
    ]
    assert [each["number"] for each in json.loads(council_command("due", "--json").stdout)] == [1]
    assert "(1 due, 1 fired)" in council_command("list").stdout


def test_a_terminal_is_asked(monkeypatch):
    council = decided()
    monkeypatch.setattr(output, "interactive", lambda: True)
    assert council_command("outcome", "last", typed="Went to $39\n").exit_code != 0
    assert council.result.outcome is None
    done = council_command("outcome", "last", typed="Went to $39\nn\ngreat\nm\nFine\n")
    assert f"1. {RAISE} (the verdict)" in done.stderr
    kept = council.result.outcome
    assert (kept.chose, kept.followed, kept.went, kept.note) == ("Went to $39", False, "mixed", "Fine")
