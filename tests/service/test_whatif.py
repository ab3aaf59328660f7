import pytest

from decision_council import InputError, follow_up, whatif
from tests.cli.harness import council, record
from tests.fakes import RAISE, Council, spec
from tests.service.conftest import MODEL, modelled


@pytest.fixture
def run():
    return Council(modelled, depth="quick").run


def test_values_are_read_as_people_type_them(run):
    for name, typed, value in [
        ("churn", "40%", 0.4),
        ("Share who leave", "0.4", 0.4),
        ("CHURN", "2.5 %", 0.025),
        ("subscribers", "1,500", 1500),
        ("subscribers", "1.5k", 1500),
        ("subscribers", "0", 0),
    ]:
        assert value in [each.value for each in whatif(run, {name: typed}).inputs], typed
    for values, cause in [
        ({"churn": "40"}, "Write it with %"),
        ({"churn": "-3%"}, "cannot be below 0%"),
        ({"churn": 1.08}, "cannot be above 100%"),
        ({"subscribers": -5}, "cannot be below 0 "),
        ({"churn": "0,400"}, "not a number"),
        ({"subscribers": "5%"}, "not a percentage"),
        ({"subscribers": float("nan")}, "finite"),
        ({"subscribers": 1e308}, "cannot be worked out"),
        ({"churn": 0.1, "Churn": 0.2}, "twice"),
    ]:
        with pytest.raises(InputError, match=cause):
            whatif(run, values)


def test_the_command_lists_the_inputs_or_shows_what_changed_and_keeps_nothing(run):
    before = record().events
    assert "churn\t15%" in council("whatif", run).out
    shown = council("whatif", run, "churn=20%").out
    assert f"holds: “{RAISE}”" in shown and "Share who leave\t15%\t20%" in shown and "47,040" in shown
    assert "NAME=VALUE" in council("whatif", run, "churn").err
    assert record().events == before


def test_a_verdict_without_a_model_has_no_what_if():
    with pytest.raises(InputError, match="no decision model"):
        whatif(Council(depth="quick").run, churn=0.2)


def test_follow_ups_keep_the_parents_tables_and_bring_their_own(router, workspace):
    (file := workspace / "plans.csv").write_text("plan,seats\nPro,1200\nTeam,300\n")
    parent = Council(depth="quick", fields={"files": [file]}).run
    scripts = {"scripts": [{"purpose": "Count", "code": "print(sql('select sum(seats) n from plans'))"}]}
    router.script = lambda role, *_: scripts if role == "work" else None
    assert "1500" in follow_up(parent, dig="And Team?").answers[0].work[0].output
    file.write_text("plan,seats\nPro,1100\nTeam,300\n")
    child = record(follow_up(parent, update="New counts.", context=file).run).spec
    assert [table.name for each in child.attachments for table in each.tables] == ["plans", "plans_2"]
    assert child.parent.brought == ("plans.csv (new)",)
    assert "1100" in router.prompts("reconsider")[0]
    with pytest.raises(InputError, match="Only an update"):
        follow_up(parent, dig="And Team?", values={"churn": 0.2})


@pytest.mark.parametrize("names_the_first_run", [False, True])
def test_later_follow_ups_keep_the_newer_files_values_and_model(run, router, workspace, names_the_first_run):
    def after(latest):
        return run if names_the_first_run else latest

    (file := workspace / "trial.md").write_text("Half of the test group left.")
    # The chair amends the code, and retypes the old churn.
    amended = MODEL | {"code": MODEL["code"] + " - 100"}
    router.script = lambda role, *_: amended if role == "update_model" else None
    first = follow_up(run, update="A trial ran.", values={"churn": "50%"}, context=file, models=["second"])
    router.script = None
    second = follow_up(after(first), update="We grew.", values={"subscribers": 2000})
    router.requests.clear()
    router.script = lambda role, *_: {"offers": "fact"} if role == "triage" else None
    third = follow_up(after(second), disagree="A rival charges more.")
    assert third.follow_up.parent == second.run
    assert [each.value for each in third.model.figures] == [49_000, 57_900]
    assert "Half of the test group left." in router.prompts("reconsider")[0]
    assert {request.model for request in router.requests} == {"second"}


def test_a_table_named_in_the_question_follows_the_choice_of_stand_ins(workspace):
    (workspace / "people.csv").write_text("email,seats\nann@corp.com,3\nbo@corp.com,4\n")
    for stand_ins in (True, False):
        made = spec("Who in people.csv should we call?", fields={"workspace": workspace}, stand_ins=stand_ins)
        assert ("ann@corp.com" in made.attachments[0].text) != stand_ins
