import errno
import os
import re
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from decision_council import reports
from decision_council.engine import Engine
from decision_council.engine.journal import open_journal
from decision_council.errors import InputError
from decision_council.inputs import paths
from decision_council.reports.kinds import slug
from decision_council.service import saving
from tests.fakes import Council
from tests.reports.councils import council, pricing


def asked_to_save(out, *kinds, script=None):
    return council(script, depth="quick", fields={"save": kinds, "out": str(out)})


def test_check_dedupes_and_leaves_nothing(tmp_path):
    assert saving.check(["html", "adr", "html"], tmp_path / "a" / ".." / "b" / "c") == ("html", "adr")
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match=r"'pdf'.*verdict, transcript, html, adr"):
        saving.check(["pdf"], tmp_path)


@pytest.mark.parametrize("out", ["file", "file/below", "x" * 300, "new/" + "x" * 300, "nul\0"])
def test_a_folder_that_cannot_be_written_is_refused(out, tmp_path):
    (tmp_path / "file").touch()
    assert saving.check([], tmp_path / out) == ()
    with pytest.raises(InputError, match="Cannot write to"):
        saving.check(["verdict"], tmp_path / out)
    assert os.listdir(tmp_path) == ["file"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("我们应该涨价吗？", "我们应该涨价吗"),
        ("क्या कीमत बढ़ाएँ?", "क्या-कीमत-बढ़ाएँ"),
        ("../../Isn't Cafe\u0301 \x1b OK?", "isnt-café-ok"),
        ("❤️?", "decision"),
        ("𠀀" * 99, "𠀀" * 48),
        ("words " * 20, "-".join(["words"] * 8)),
    ],
)
def test_slugs_are_readable(question, expected):
    assert slug(question) == expected


def test_a_set_shares_its_name_and_never_overwrites(tmp_path):
    run = council(pricing(frame={"decision": "我们应该涨价吗？"}), depth="quick")
    taken = tmp_path / reports.filename("html", run.result)
    taken.write_text("mine")
    files = saving.export(run.engine, run.run, ["verdict", "transcript", "html"], tmp_path).files
    names = {re.fullmatch(r"council-\w+-(\d{8}T\d{6}Z-.*)\.\w+", Path(file).name)[1] for file in files}
    assert len(files) == 3 and len(names) == 1 and names.pop().endswith("Z-我们应该涨价吗-2")
    assert taken.read_text() == "mine" and len(os.listdir(tmp_path)) == 4


def test_files_in_the_data_folder_are_private():
    run = Council(depth="quick")
    file = Path(saving.export(run.engine, run.run, ["transcript"], paths.run_folder(run.run)).files[0])
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file, *file.parents[:2])] == [0o600, 0o700, 0o700]


def test_decision_records_take_the_next_numbers_even_at_once(tmp_path):
    for name in ("0007-use-postgres.md", "2026-01-05-minutes.md", "README.md"):
        (tmp_path / name).touch()
    runs = [Council(question=f"Hire {name}?", depth="quick") for name in "abc"]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda run: saving.export(run.engine, run.run, ["adr"], tmp_path), runs))
    assert sorted(Path(result.files[0]).name[:5] for result in results) == ["0008-", "0009-", "0010-"]


def test_a_decision_record_is_a_proposed_madr():
    run = council(pricing())
    text = reports.render("adr", run.record, run.result)
    assert text.startswith("---\nstatus: proposed\n")
    assert (
        "## Considered Options\n\n- Raise Pro to $49\n- Keep Pro at $29\n- Add a $49 tier above Pro\n\n"
        in text
    )
    assert "## Decision Outcome\n\nChosen option: “Raise Pro to $49”" in text
    assert "### Keep Pro at $29\n\n- **For (Contrarian):** Hold the price" in text


def test_each_ending_is_saved_once(tmp_path):
    run = asked_to_save(tmp_path, "verdict", "adr", script=pricing(failing=["chair"]))
    with pytest.raises(InputError, match="needs a verdict"):
        saving.export(run.engine, run.run, ["verdict", "adr"], tmp_path)
    assert not os.listdir(tmp_path)

    def conclude():
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(lambda _: saving.conclude(Engine(open_journal()), run.run), range(4)))
        assert all(sorted(r.files) == sorted(map(str, tmp_path.iterdir())) for r in results)
        return results[0].files

    (first,) = conclude()
    assert Path(first).read_text().startswith("> **Incomplete")
    run.router.script = pricing()
    run.engine.resume(run.run)
    run.drive()
    assert len(conclude()) == len(conclude()) == 3
    run.engine.replace(run.run, "chair", "Once more.")
    run.drive()
    assert len(conclude()) == 5


def test_an_export_elsewhere_does_not_stand_for_the_save(tmp_path):
    run = asked_to_save(tmp_path / "asked", "verdict")
    saving.export(run.engine, run.run, ["verdict"], tmp_path / "elsewhere")
    assert Path(saving.conclude(run.engine, run.run).files[1]).parent.name == "asked"


def test_a_waiting_run_saves_nothing(tmp_path):
    run = council(fields={"save": ("verdict",), "out": str(tmp_path), "approve_brief": True})
    assert saving.conclude(run.engine, run.run).status == "waiting" and not os.listdir(tmp_path)


def test_a_full_disk_costs_neither_the_verdict_nor_a_later_save(tmp_path, monkeypatch):
    run, real = asked_to_save(tmp_path, "verdict", "html"), os.open

    def filling(name, *args, **options):
        if str(name).endswith(".html"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(name, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", filling)
        result = saving.conclude(run.engine, run.run)
    assert result.verdict and result.status == "complete" and not os.listdir(tmp_path)
    assert "No space left" in result.gaps[-1] and f"council export {run.run}" in reports.verdict(result)
    assert len(saving.conclude(run.engine, run.run).files) == 2


def test_a_transcript_names_no_folder_of_the_machine(workspace):
    council = Council(depth="quick")
    result = saving.export(council.engine, council.run, ["verdict"], workspace)
    assert result.files
    assert str(workspace) not in reports.transcript(council.record, result)
