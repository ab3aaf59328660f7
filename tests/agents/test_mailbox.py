import json
from pathlib import Path

import pytest
from PIL import Image

from decision_council.errors import InputError
from decision_council.inputs import paths
from tests.agents.host import council, data, start, work

QUICK = ("--depth", "quick", "--no-frame", "--workbench", "off", "--files")


def test_workers_need_only_their_files_and_nothing_is_left(workspace):
    step = start("--files")
    folder = Path(step["calls"][0]["packet"]).parent
    assert folder.parent == paths.run_folder(step["run"])
    while step["calls"]:
        packets = {Path(call["packet"]) for call in step["calls"]}
        # No earlier round's files are there for a reviewer to match against.
        assert set(folder.glob("[!.]*")) == packets
        assert {path.stat().st_mode & 0o777 for path in packets} == {0o600}
        assert folder.stat().st_mode & 0o777 == 0o700
        assert "prompt" not in step["calls"][0]
        for packet in packets:
            work(packet)
        step = data("collect", "last", "--isolation", "separate")
        assert len(step["accepted"]) == len(packets)
    assert step["status"] == "complete"
    assert (folder.exists(), list(workspace.iterdir())) == (False, [])


def test_a_packet_file_holds_the_whole_prompt():
    for filed, call in zip(start(*QUICK)["calls"], data("next", "last")["calls"], strict=True):
        assert call["prompt"] in Path(filed["packet"]).read_text()


def test_another_folder_is_remembered_and_ignored_by_git(workspace):
    (call,) = start("--folder", ".council")["calls"]
    assert Path(call["packet"]).is_relative_to(workspace / ".council")
    assert Path(call["packet"]).with_name(".gitignore").read_text() == "*\n"
    work(call["packet"])
    assert data("collect", "last")["accepted"] == [call["id"]]


def test_a_folder_that_cannot_be_used_starts_nothing(workspace):
    (workspace / "taken").touch()
    with pytest.raises(InputError, match="taken"):
        start("--folder", "taken")
    assert data("list") == []


def test_a_half_written_reply_is_no_attempt():
    call = start(*QUICK)["calls"][0]
    reply = work(call["packet"])
    whole = reply.read_bytes().replace(b"Argument", "Café".encode())
    for cut in (0, 1, whole.index(b"\xc3") + 1, len(whole) // 2, len(whole) - 1):
        reply.write_bytes(whole[:cut])
        assert list(data("collect", "last", code=2)["refused"]) == [call["id"]]
    assert data("show", "last")["usage"]["calls"] == 0
    reply.write_bytes(whole)
    assert data("collect", "last")["accepted"] == [call["id"]]


def test_each_refusal_reaches_its_worker_and_holds_up_no_other():
    wrong, broken, good, straight = start(*QUICK)["calls"]
    reply = work(wrong["packet"])
    reply.write_text(json.dumps(json.loads(reply.read_text()) | {"argument": " "}))
    Path(broken["reply"]).write_text('{"argument": "They said "no" twice"}')
    work(good["packet"])
    step = data("collect", "last", code=2)
    assert step["accepted"] == [good["id"]]
    assert "`argument` is blank" in Path(wrong["packet"]).read_text()
    assert "line 1 column" in step["refused"][broken["id"]]
    work(wrong["packet"]), work(broken["packet"]), work(straight["packet"])
    assert [call["role"] for call in data("collect", "last")["calls"]] == ["chair"]


def test_models_are_declared_call_by_call_and_a_late_reply_is_recovered():
    calls = start(*QUICK)["calls"]
    council("submit", "last", calls[0]["id"], "--failed", "It seemed dead.")
    for call in calls:
        work(call["packet"])
    council("collect", "last", calls[1]["id"], "--model", "one")
    council("collect", "last", "--model", "two")
    result = data("show", "last")
    assert (sorted(answer["model"] for answer in result["answers"]), result["gaps"]) == (
        ["one", "two", "two"],
        [],
    )


@pytest.mark.parametrize("flags", [(), ("--files",)])
def test_a_worker_gets_a_picture_as_a_file_that_goes_with_its_call(workspace, flags):
    Image.new("RGB", (80, 80), "red").save(workspace / "chart.png")
    (call,) = start("--context", "chart.png", *flags)["calls"]
    (picture,) = call["pictures"]
    with Image.open(picture["path"]) as shown:
        assert (picture["name"], shown.size) == ("chart.png", (80, 80))
    (filed,) = data("next", "last", "--files")["calls"]
    assert picture["path"] in Path(filed["packet"]).read_text()
    work(filed["packet"])
    assert (data("collect", "last")["calls"][0]["role"], Path(picture["path"]).exists()) == ("frame", False)
