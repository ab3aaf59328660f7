from pathlib import Path

import pytest

from decision_council.errors import InputError, TooLarge
from decision_council.inputs import intake, paths
from decision_council.inputs.settings import Settings
from tests import fakes


def lens(seat, **settings):
    lenses, (seated,) = intake.panel(Settings(seats=[seat], **settings))
    return next(each for each in lenses if each.id == seated)


@pytest.mark.parametrize("name", ["first_principles", "First Principles", "the first-principles"])
def test_a_seat_is_named_as_people_write_it(name):
    assert lens(name).id == "first_principles"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_lens_file_as_people_save_it(encoding):
    Path("CFO, acting.MD").write_bytes("# Trésorier\r\n\r\nFollow the cash.\r\n".encode(encoding))
    found = lens("CFO, acting.MD")
    assert (found.id, found.name, found.text) == ("cfo_acting", "Trésorier", "Follow the cash.")


def test_the_users_own_lens_replaces_ours(monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "config", lambda: tmp_path)
    (tmp_path / "lenses").mkdir()
    (tmp_path / "lenses/executor.md").write_text("Mine.")
    assert lens("executor").text == "Mine."


def test_a_folder_of_lenses_leaves_out_links_and_hidden_files(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := tmp_path / "mine").mkdir()
    (folder / "cfo.md").write_text("Follow the cash.")
    (folder / "._cfo.md").write_bytes(bytes(99))
    (folder / "linked.md").symlink_to(folder / "cfo.md")
    assert lens("cfo", lenses=["~/mine"]).text == "Follow the cash."
    with pytest.raises(InputError, match="no lens 'linked'"):
        lens("linked", lenses=["~/mine"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"seats": ["absent.md"]}, "no such file"),
        ({"seats": ["folder.md"]}, "neither"),
        ({"lenses": ["config"]}, "neither"),
        ({"lenses": ["absent"]}, "absent"),
        ({"seats": ["title.md"]}, "some text"),
        ({"seats": ["long.md"]}, "limit is 20,000"),
        ({"seats": ["executor", "Executor"]}, "seated twice"),
        ({"seats": [f"{n}.md" for n in range(13)]}, "13 seats"),
        ({"depth": "quick", "quorum": 4}, "cannot be met by 3"),
        ({"fields": {"options": ["Go", "go"]}}, "two different options"),
        ({"fields": {"options": list("abcdefghijklmnopqrstu")}}, "21 options"),
        ({"fields": {"options": ["a" * 301, "b"]}}, "301 characters"),
        ({"fields": {"files": [Path("long.md")]}, "max_attachment_chars": 99}, "99"),
    ],
)
def test_bad_input_is_refused_by_its_cause(settings, cause):
    Path("folder.md").mkdir()
    for name, text in {"config": "token", "title.md": "# Title", "long.md": "word " * 5000}.items():
        Path(name).write_text(text)
    with pytest.raises(InputError, match=cause):
        fakes.spec(**settings)


def test_the_question_limit_is_in_bytes():
    assert len(fakes.spec("é" * 100_000).question) == 100_000
    with pytest.raises(TooLarge, match="200,002 bytes"):
        fakes.spec("é" * 100_001)
    with pytest.raises(InputError, match="UTF-8"):
        fakes.spec("caf\udce9")
