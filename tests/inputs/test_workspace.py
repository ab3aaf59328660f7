import threading
from pathlib import Path

import pytest

from decision_council import reports
from decision_council.inputs import workspace as module
from decision_council.inputs.workspace import survey
from decision_council.reports.adr import adr
from tests.inputs.files import TOKEN, deck, png, write
from tests.reports.councils import council

QUESTION = "Should we raise the price of the Pro plan to $59?"
RELEVANT = "The Pro plan is priced at $49."
OTHER = "We should run the linter before we push, and then open a review."


def found(root, question=QUESTION, skip=()):
    return {item.name: item for item in survey(root, question, skip).notes}


def test_only_relevant_passages_leave(workspace):
    files = {"README.md": f"# Setup\n{OTHER}\n# Money\n{RELEVANT}", "AGENTS.md": OTHER}
    files |= {"docs/pricing.md": RELEVANT, "docs/floor.md": "The floor plan.", "src/plan.py": "plan = 1"}
    taken = found(write(workspace, files))
    assert {name: (item.text, item.note) for name, item in taken.items()} == {
        "README.md": (f"# Money\n{RELEVANT}", "passages"),
        "docs/pricing.md": (RELEVANT, None),
    }
    assert found(workspace, "Should I adopt a dog?") == {}


def test_private_and_generated_files_are_skipped(workspace, tmp_path):
    hidden = ["docs/draft.md", "docs/.pricing.md", "node_modules/x/pricing.md", "given/pricing.md"]
    hidden += [
        "docs/council-transcript-1-price.md",
        "council-report-1-pro-plan-price.html",
        "price-secrets.txt",
    ]
    write(workspace, dict.fromkeys([*hidden, "docs/ok.md"], RELEVANT))
    write(workspace, {".gitignore": "draft.md", "docs/key.md": f"{RELEVANT} {TOKEN}"})
    (workspace / "docs/link.md").symlink_to(write(tmp_path, {"a.md": RELEVANT}) / "a.md")
    assert list(found(workspace, f"{QUESTION} See draft.md", skip=[Path("given")])) == ["docs/ok.md"]


def test_four_files_and_8000_characters_at_most(workspace):
    taken = found(write(workspace, {f"docs/{n}.md": f"{RELEVANT}\n\n" * 900 for n in range(9)})).values()
    assert [item.note for item in taken] == ["passages"] * 4
    assert 6000 < sum(len(item.text) for item in taken) <= 8000


def test_a_file_that_the_question_names(workspace):
    write(workspace, dict.fromkeys(["a/conf.toml", "b/c/conf.toml", "myconf.toml"], "x = 1"))
    assert [file.name for file in survey(workspace, "Keep b/c/conf.toml?").named] == ["b/c/conf.toml"]
    unsure = survey(workspace, "Keep conf.toml?")
    assert not unsure.named
    assert "2 files have that name" in unsure.unread[0].reason


def test_a_named_file_goes_whole_and_without_pictures(workspace):
    lease = "Rent is due.\n\n" * 3000
    write(
        workspace, {"deals/Old Lease.md": lease, "lease.md": "Another", "shot.png": png(), "a.pptx": deck()}
    )
    result = survey(workspace, "Sign old lease.md, given a.pptx and shot.png?")
    named = {file.name: file for file in result.named}
    assert named.keys() == {"deals/Old Lease.md", "a.pptx"}
    assert named["deals/Old Lease.md"].text == lease
    assert named["a.pptx"].pictures == ()
    assert "left out: pictures" in named["a.pptx"].note
    assert [file.name for file in result.unread] == ["shot.png"]
    assert result.offers == [workspace / "shot.png"]


def test_a_named_file_that_no_model_sees_is_listed(workspace):
    write(workspace, {"key.md": TOKEN, "long.md": "word " * 99, "given.md": "Text", "sub/terms.md": "Text"})
    question = "Use Node.js? See offer.pdf, key.md, long.md, given.md, ../terms.md and https://a.test/b.pdf."
    result = survey(workspace, question, [Path("given.md")], limit=99)
    assert not result.named
    assert {file.name for file in result.unread} == {"offer.pdf", "key.md", "long.md", "../terms.md"}


def test_an_earlier_verdict_says_so(workspace):
    write(workspace, {"council-verdict-1-pro.md": RELEVANT, "council-verdict-2-hire.md": "Hire a designer."})
    assert {name: item.note for name, item in found(workspace).items()} == {
        "council-verdict-1-pro.md": "an earlier verdict"
    }


@pytest.mark.parametrize(
    ("status", "waiting_for", "taken"),
    [
        ("incomplete", None, False),
        ("running", None, False),
        ("waiting", "question", False),
        ("waiting", "brief", False),
        ("waiting", None, False),
        ("partial", None, True),
    ],
)
def test_a_run_without_a_verdict_is_left_out(workspace, status, waiting_for, taken):
    result = council().result.model_copy(update={"status": status, "waiting_for": waiting_for})
    write(workspace, {"council-verdict-1-pro-plan-price.md": reports.verdict(result)})
    assert bool(found(workspace)) == taken


@pytest.mark.parametrize("padding", [0, 900])
def test_the_councils_own_decision_record_is_an_earlier_verdict(workspace, padding):
    record = adr(council().result) + f"\n{RELEVANT} Raise it.\n" * padding
    theirs = f"---\nconsulted: Finance\n---\n{RELEVANT}\nconsulted: Decision Council run 1"
    taken = found(write(workspace, {"docs/adr/0001-a.md": record, "docs/adr/0002-pro-plan-price.md": theirs}))
    assert taken["docs/adr/0001-a.md"].note.startswith("an earlier verdict")
    assert "Chosen option" in taken["docs/adr/0001-a.md"].text
    assert taken["docs/adr/0002-pro-plan-price.md"].note is None


def test_a_file_guessed_by_its_name_is_only_offered(workspace):
    write(workspace, dict.fromkeys(["data/prices.csv", "pricing.md", "Pro plan passwords.csv"], RELEVANT))
    result = survey(workspace, QUESTION)
    assert (result.notes, result.named) == ([], [])
    assert set(result.offers) == {workspace / "data/prices.csv", workspace / "pricing.md"}


@pytest.mark.parametrize(
    ("question", "relevant", "other"),
    [
        ("我们应该提高专业版的价格吗？", "专业版价格是每月49元。", "我们应该在周五的会议上讨论招聘。"),
        (
            "Sollen wir die Preise für Kunden erhöhen?",
            "Der Preis je Kunde: 49.",
            "Wir sollen für die Tests sorgen.",
        ),
        ("Стоит ли нам поднять цены на подписку?", "Цена подписки: 49.", "Стоит ли нам писать тесты на это?"),
    ],
)
def test_other_languages(workspace, question, relevant, other):
    assert list(found(write(workspace, {"docs/a.md": relevant, "docs/b.md": other}), question)) == [
        "docs/a.md"
    ]


def test_a_home_folder_and_those_above_it_are_not_searched(workspace, monkeypatch):
    home = workspace / "me"
    write(home, dict.fromkeys(["CLAUDE.md", "pricing.md", "Documents/pricing.md", "docs/a.md"], RELEVANT))
    monkeypatch.setenv("HOME", str(home))
    assert list(found(home)) == ["CLAUDE.md"]
    assert found(workspace) == found(workspace / "gone") == {}


def test_a_stalled_file_does_not_hold_the_scan(workspace, monkeypatch):
    write(workspace, {"README.md": RELEVANT, "docs/stalled.md": RELEVANT})
    release, read = threading.Event(), module.read_path

    def stalling(path, *rest, **options):
        if path.name == "stalled.md":
            release.wait()
        return read(path, *rest, **options)

    assert len(found(workspace)) == 2
    monkeypatch.setattr(module, "read_path", stalling)
    monkeypatch.setattr(module, "SECONDS", 0.5)
    assert list(found(workspace)) == ["README.md"]
    release.set()


def test_a_long_question_needs_more_than_two_shared_words(workspace):
    files = {
        "docs/style.md": "The team supports tabs.",
        "docs/money.md": "Runway for 120 customers at this price.",
    }
    question = (
        "Hire an engineer or raise prices? Runway is short, customers churn, and the team hates support."
    )
    assert list(found(write(workspace, files), question)) == ["docs/money.md"]
