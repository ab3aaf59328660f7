import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from decision_council.errors import Conflict, InputError
from decision_council.frontends.cli import app
from decision_council.frontends.steps import skill
from decision_council.inputs import paths
from decision_council.protocol.lenses import STANDARD, built_in
from tests.agents.host import council, data

TEXT = (skill.SOURCE / "SKILL.md").read_text("utf-8")
PAGES = [*skill.SOURCE.rglob("*.md"), Path(__file__).parents[2] / "docs" / "agents.md"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    return tmp_path


def install(*flags):
    return [Path(folder) for folder in data("skill", "install", *flags)["folders"]]


def test_the_installed_skill_is_valid_and_finds_the_program_with_no_path(workspace):
    (folder,) = install("--host", "codex", "--host", "cursor")
    subprocess.run([Path(sys.executable).with_name("agentskills"), "validate", folder], check=True)
    (workspace / "typer.py").write_text("raise SystemExit('the project was imported')")
    command = f"{(folder / 'command.txt').read_text().strip()} --version"
    assert subprocess.check_output(command, shell=True, env={"PATH": ""}, text=True) == council("--version")
    notes = {f"references/{path.name}" for path in (folder / "references").iterdir()}
    assert set(re.findall(r"\]\((.+?)\)", TEXT)) == notes


def test_the_description_holds_every_trigger():
    description = " ".join(TEXT.split("---")[1].split())
    triggers = (
        "council this|run the council|war room|pressure-test|stress-test|debate this|quick council|deep council|"
        "should I X or Y|I'm torn between|I can't decide|which option|what would you do|is this the right move|"
        "validate this|get multiple perspectives"
    )
    assert [phrase for phrase in triggers.split("|") if f'"{phrase}"' not in description] == []


def test_every_command_and_flag_in_the_skill_exists():
    text, root = "\n".join(page.read_text("utf-8") for page in PAGES), get_command(app)
    lines = re.findall(r"(?:`|^)council ([a-z][^`<#\n]*)", text, re.M)
    assert len(lines) > 20
    for line in lines:
        command, words = root, shlex.split(line)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        if words:
            command.make_context("council", words, **app.info.context_settings)
    flags = {
        flag for name in ("start", "collect", "submit") for p in root.commands[name].params for flag in p.opts
    }
    assert set(re.findall(r"`(--[a-z-]+)", TEXT)) <= flags


def test_where_it_goes(home, workspace):
    assert install() == [home / name / "skills/council" for name in (".agents", ".claude")]
    assert not list(workspace.iterdir())
    (home / ".factory").mkdir()
    assert install("--project")[2] == workspace / ".factory/skills/council"
    with pytest.raises(InputError, match="claude-code"):
        install("--host", "vim")


def test_an_update_replaces_our_files_and_never_the_users_edits(monkeypatch):
    first, second = install()
    newer = skill._contents() | {"SKILL.md": b"newer"}
    with monkeypatch.context() as patch:
        patch.setattr(skill, "_contents", lambda: newer)
        install()
    (second / "references/codex.md").write_text("mine")
    with pytest.raises(Conflict, match=r"codex\.md"):
        install()
    assert ((first / "SKILL.md").read_text(), (second / "references/codex.md").read_text()) == (
        "newer",
        "mine",
    )
    install("--force")
    assert (second / "SKILL.md").read_text() == TEXT


def test_an_unwritable_place_is_named(home):
    (home / ".agents").touch()
    with pytest.raises(InputError, match=r"\.agents"):
        install()


def test_the_single_prompt_is_made_of_the_lenses():
    text = council("prompt")
    assert {lens.id for lens in built_in() if lens.text in text} == set(STANDARD)
    assert "Simulated council" in text
    assert council("prompt", "--depth", "deep").count("\n### ") == 7
    (own := paths.config() / "lenses").mkdir(parents=True)
    (own / "regulator.md").write_text("# Regulator\n\nAsk what the {{ law }} allows.")
    text = data("prompt", "-", "--seat", "regulator", "--seat", "executor", stdin="Hire {{ her }}?")["prompt"]
    assert "Ask what the {{ law }} allows." in text
    assert re.search(r"<(material-\w+).*>\nHire {{ her }}\?\n</\1>", text)
    with pytest.raises(InputError, match="empty"):
        council("prompt", " ")
