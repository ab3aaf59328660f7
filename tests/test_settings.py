from pathlib import Path

import pytest

from decision_council.errors import InputError
from decision_council.inputs import paths, settings
from decision_council.inputs.settings import Settings, load

DOCS = Path(__file__).parents[1] / "docs/settings.md"


@pytest.fixture(autouse=True)
def own(monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "config", lambda: tmp_path)
    return tmp_path / "council.toml"


def test_flags_beat_variables_beat_the_workspace_beats_the_user(own, monkeypatch):
    own.write_text("quorum = 1\nseed = 7")
    assert load().quorum == 1
    Path("council.toml").write_text("quorum = 2")
    assert load().quorum == 2
    monkeypatch.setenv("COUNCIL_QUORUM", "3")
    assert load(quorum=None).quorum == 3
    assert load(quorum="ALL") == Settings(quorum="all", seed=7)


def test_what_was_meant_for_one_model_or_server_is_not_inherited(own):
    own.write_text('model = "a"\nchair = "c"\nbase_url = "http://one.test"\napi_key_env = "ONE"')
    assert (load().chair, load(models=["b"]).chair) == ("c", None)
    assert [load(base_url=f"http://{host}.test").api_key_env for host in ("one", "two")] == ["ONE", None]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it(encoding):
    text = '# café\r\ndepth = "Deep"\r\nmoderator = false\r\nseats = "contrarian, executor"\r\n'
    Path("council.toml").write_bytes(text.encode(encoding))
    assert load() == Settings(depth="deep", moderator="off", seats=["contrarian", "executor"])


def test_an_empty_file_sets_nothing():
    Path("council.toml").touch()
    assert load() == Settings()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('dept = "deep"', "no setting 'dept'. Did you mean depth?"),
        ("sets = []", "no setting 'sets'"),
        ('[council]\ndepth = "deep"', "under no .heading"),
        ("depth = deep", "line 1"),
        ("quorum = 0", "greater than 0"),
        ("seats = [1]", "list of names"),
        ('seat = "a"\nseats = "b"', "twice"),
        ('base_url = "http://a.test"', "may not set base_url"),
        ('model = "openai:x"', "may not set models"),
        ('lenses = ["../elsewhere"]', "outside the workspace"),
        ('seats = ["~/diary.MD"]', "outside the workspace"),
    ],
)
def test_a_bad_workspace_file_is_an_error_that_names_it(text, cause):
    Path("council.toml").write_text(text)
    with pytest.raises(InputError, match=f"council.toml.*{cause}"):
        load()


def test_a_folder_in_the_files_place_is_an_error():
    Path("council.toml").mkdir()
    with pytest.raises(InputError, match="not a file"):
        load()


@pytest.mark.parametrize(("name", "value"), [("BASE_URL", "http://me:secret@a.test"), ("TIMEOUT", "secret")])
def test_a_bad_variable_is_named_but_not_echoed(monkeypatch, name, value):
    monkeypatch.setenv(f"COUNCIL_{name}", value)
    with pytest.raises(InputError, match=f"COUNCIL_{name}") as raised:
        load()
    assert "secret" not in str(raised.value)


def test_a_misspelt_variable_draws_a_warning(monkeypatch, caplog):
    for name in ("COUNCIL_MAXCOST", "COUNCIL_API_KEY", "COUNCIL_MY_KEY"):
        monkeypatch.setenv(name, "1")
    load(api_key_env="COUNCIL_MY_KEY")
    assert caplog.messages == [
        "COUNCIL_MAXCOST is not a setting, and is ignored. Did you mean COUNCIL_MAX_COST?"
    ]


def test_a_comma_in_a_path_does_not_split_it(own, workspace, monkeypatch):
    for file in (workspace / "a, b.md", workspace / "x,y.gguf", own.with_name("c,d.md")):
        file.touch()
    own.write_text('lenses = ["c,d.md"]')
    chosen = load(seats=["a, b.md", "e,f"], models="local:x,y.gguf")
    assert (chosen.seats, chosen.models) == (("a, b.md", "e", "f"), ("local:x,y.gguf",))
    assert chosen.lenses == (str(own.with_name("c,d.md").resolve()),)
    (folder := workspace / "Acme, Inc").mkdir()
    monkeypatch.chdir(folder)
    Path("council.toml").write_text('lenses = "absent"')
    assert load().lenses == (str(folder.resolve() / "absent"),)


def test_every_setting_is_documented_with_who_may_set_it():
    rows = [line.split("|") for line in DOCS.read_text("utf-8").splitlines() if line.count("|") == 5]
    listed = {row[1].strip(" `"): row[3].strip() for row in rows if "`" in row[1]}
    assert listed == {
        name: "yes" if name in settings.WORKSPACE_KEYS else "no" for name in Settings.model_fields
    }


def test_a_list_of_reviewers_names_their_models():
    chosen = settings.load(reviewers=["openai:a", "openai:b"])
    assert (chosen.reviewer_models, chosen.reviewers) == (("openai:a", "openai:b"), "fresh")
