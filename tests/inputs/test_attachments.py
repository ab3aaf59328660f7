import os
from pathlib import Path

import pytest

from decision_council.errors import InputError, TooLarge
from decision_council.inputs.files import attach, attachments, check_total
from decision_council.protocol.base import Attachment
from tests.inputs.files import TOKEN, pdf, png, write


def names(paths, limit=10_000):
    return [attachment.name for attachment in attach(paths, limit)[0]]


def test_a_folder_lists_what_it_leaves_out(workspace, tmp_path):
    write(tmp_path, {"private.md": "Outside"})
    write(workspace, {".git/info/exclude": "local.md", ".gitignore": "*.log\n/deal/build/\n[\n!\n"})
    deal = write(
        workspace / "deal",
        {
            **dict.fromkeys(["plan.md", "a.log", "local.md", "build/x.md", ".env", "server.pem"], "Text"),
            **dict.fromkeys(["sub/keep.log", "sub/draft.md", "draft.md"], "Text"),
            "sub/.gitignore": "draft.md\r\n!keep.log\r\n".encode("utf-16"),
            "notes.md": TOKEN,
            "logo.png": bytes(99),
        },
    )
    (deal / "out.md").symlink_to(tmp_path / "private.md")
    (deal / "in.md").symlink_to(deal / ".env")
    os.mkfifo(deal / "pipe")
    with (deal / "film.mp4").open("wb") as film:
        film.truncate(30_000_000)
    taken, left_out = attach([Path("deal")], 1000)
    assert [item.name for item in taken] == ["deal/draft.md", "deal/plan.md", "deal/sub/keep.log"]
    reasons = {item.name.removeprefix("deal/"): item.reason for item in left_out}
    expected = {
        **dict.fromkeys(["a.log", "local.md", "build/", "sub/draft.md"], "ignored"),
        **dict.fromkeys([".env", "sub/.gitignore"], "hidden"),
        "server.pem": "keys",
        "notes.md": "GitHub token",
        "logo.png": "damaged",
        "film.mp4": "25 MB",
        "out.md": "leaves",
        "in.md": "link",
        "pipe": "not a regular file",
    }
    assert reasons.keys() == expected.keys()
    assert all(word in reasons[name] for name, word in expected.items())


def test_names_are_short_and_distinct_and_a_file_goes_once(workspace, tmp_path):
    write(workspace, {"docs/plan.md": "A"})
    write(tmp_path, {"x/offer.md": "B", "y/offer.md": "C", "z/terms.md": "D"})
    paths = [workspace / "docs/plan.md", Path("."), Path("docs/../docs/plan.md")]
    paths += [tmp_path / "x/offer.md", tmp_path / "y/offer.md", tmp_path / "z"]
    assert names(paths) == ["docs/plan.md", "offer.md", "offer (2).md", "z/terms.md"]


def test_an_ignored_file_goes_when_named(workspace):
    write(workspace, {".gitignore": "*.txt", "d/a.txt": "A", "d/b.md": "B"})
    taken, left_out = attach([Path("d"), Path("d/a.txt")], 99)
    assert ([item.name for item in taken], left_out) == (["d/b.md", "d/a.txt"], [])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone.md", "no such file"),
        ("alias.txt", "never sent"),
        ("pipe", "not a regular file"),
        ("hollow", "empty folder"),
        ("keys", "nothing in this folder"),
        ("loop", "cannot be read"),
    ],
)
def test_a_named_path_is_refused_by_name(workspace, name, cause):
    write(workspace, {"keys/.env": "A=1"})
    Path("alias.txt").symlink_to("keys/.env")
    Path("loop").symlink_to("loop")
    Path("hollow").mkdir()
    os.mkfifo("pipe")
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        attach([Path(name)], 99)


def test_limits_are_named_with_sizes(workspace, monkeypatch):
    write(workspace, {"d/a.md": "a" * 60, "d/b.md": "b" * 50, "p/long.pdf": pdf(["word " * 20] * 9)})
    assert names([Path("d")], 110) == ["d/a.md", "d/b.md"]
    with pytest.raises(TooLarge, match=r"110 characters, over the limit of 109.*d/a\.md \(60\)"):
        attach([Path("d")], 109)
    with pytest.raises(TooLarge, match=r"p/long\.pdf: .* by page 2 of 9"):
        attach([Path("p")], 150)
    with pytest.raises(TooLarge, match="limit of 2"):
        check_total([Attachment(name="a", text="abc")], 2)
    monkeypatch.setattr(attachments, "MAX_ENTRIES", 1)
    with pytest.raises(TooLarge, match="d: more than the limit of 1 files"):
        attach([Path("d")], 999)


def test_a_folder_shares_one_limit_on_pictures(workspace):
    write(workspace, {f"d/{n:02}.png": png((9, 9), (n, 0, 0)) for n in range(21)})
    taken, left_out = attach([Path("d")], 9999)
    assert (len(taken), [item.name for item in left_out]) == (20, ["d/20.png"])
