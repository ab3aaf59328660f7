import json
import subprocess
import sys

import pytest

from decision_council.errors import Conflict, InputError, TooLarge
from decision_council.inputs import paths
from decision_council.protocol.lenses import STANDARD
from tests.agents.host import council, data, play, reply_to, start
from tests.fakes import QUESTION, Council, lens_of

QUICK = ("--depth", "quick", "--no-frame", "--workbench", "off", "--option", "Raise", "--option", "Keep")


def test_an_agent_takes_a_council_to_its_verdict(workspace):
    end = play(start("--save", "verdict"))
    result = data("show", end["run"])
    assert (end["status"], result["usage"]["calls"], result["usage"]["cost"]) == ("complete", 14, None)
    assert "Raise the price for new customers." in end["report"]
    assert {(a["capture"], a["isolation"], a["model"]) for a in result["answers"]} == {
        ("copied", "unverified", None)
    }
    assert any("could have read the other packets" in note for note in result["notes"])
    assert data("next", "last")["files"] == [str(file) for file in workspace.iterdir()] != []


def test_what_the_host_declares_is_recorded():
    play(start(*QUICK), flags=("--model", "m1", "--isolation", "separate", "--capture", "reconstructed"))
    answer = data("show", "last")["answers"][0]
    assert (answer["model"], answer["isolation"], answer["capture"]) == ("m1", "separate", "reconstructed")


def test_one_context_is_simulated_whatever_it_declares():
    step = start(*QUICK, "--one-context")
    assert "every seat" in step["discipline"]
    end = play(step, flags=("--isolation", "separate"))
    assert end["status"] == "simulated"
    assert "simulated" in end["report"].lower()
    assert {answer["isolation"] for answer in data("show", "last")["answers"]} == {"shared"}


def test_nothing_handed_out_tells_who_wrote_what():
    first_seats = {
        lens_of(start("--no-frame", "--workbench", "off")["calls"][0]["prompt"]) for _ in range(12)
    }
    assert len(first_seats) > 1
    reviews = json.dumps(play(start(), until="review")).lower()
    assert not [seat for seat in STANDARD if seat in reviews or seat.replace("_", " ") in reviews]


def test_hints_follow_the_role_and_a_deep_run_keeps_its_transcript():
    def script(role, prompt, schema):
        return {"research_questions": ["What do rivals charge?"]} if role == "frame" else None

    step, hints = start("--search", "--depth", "deep"), {}
    for role in ("research", "answer", "review", "chair"):
        step = play(step, script, until=role)
        call = next(call for call in step["calls"] if call["role"] == role)
        hints[role] = call["tier"], call["search"]
    assert hints == {
        "research": ("cheap", True),
        "answer": ("cheap", False),
        "review": ("cheap", False),
        "chair": ("strong", False),
    }
    play(step)
    (transcript,) = data("next", "last")["files"]
    assert transcript.startswith(str(paths.run_folder(step["run"])))


def test_citations_from_the_hosts_search_are_checked():
    fact = {
        "fact": "Rivals charge $60.",
        "url": "a page I remember",
        "quote": "Ours is $60 a month.",
        "date": None,
    }
    said = {"frame": {"research_questions": ["What do rivals charge?"]}, "research": {"facts": [fact]}}
    play(start("--search"), lambda role, *_: said.get(role), until="answer")
    assert [found["standing"] for found in data("show", "last")["evidence"]] == ["false"]


def test_a_refusal_says_what_to_correct_and_leaves_the_call_open():
    call = start(*QUICK)["calls"][0]
    with pytest.raises(InputError, match=r"`choice` must be one of .*Raise"):
        council("submit", "last", call["id"], stdin=reply_to(call, lambda *_: {"choice": "Sell up"}))
    assert "`choice`" in data("next", "last")["calls"][0]["problem"]
    assert data("submit", "last", call["id"], stdin=reply_to(call))["outcome"] == "accepted"
    assert data("show", "last")["usage"]["calls"] == 2


def test_twice_is_harmless_and_a_different_reply_is_refused(tmp_path):
    call = start(*QUICK)["calls"][0]
    (file := tmp_path / "reply.json").write_text(reply_to(call), "utf-16")
    assert data("submit", "last", call["id"], "--file", file) == data(
        "submit", "last", call["id"], stdin=reply_to(call)
    )
    assert data("show", "last")["usage"]["calls"] == 1
    with pytest.raises(Conflict, match="different reply"):
        council("submit", "last", call["id"], stdin=reply_to(call, lambda *_: {"position": "Wait."}))
    with pytest.raises(Conflict, match="cannot fail"):
        council("submit", "last", call["id"], "--failed", "It died.")


def test_a_failed_call_is_a_gap_and_its_late_reply_is_unused():
    call = start(*QUICK)["calls"][0]
    council("submit", "last", call["id"], "--failed", "The worker died.")
    end = play(data("next", "last"), code=3)
    assert (end["status"], "The worker died." in end["report"]) == ("partial", True)
    assert data("submit", "last", call["id"], stdin=reply_to(call))["outcome"] == "unused"


def test_a_failed_chair_blocks_until_resumed():
    (chair,) = play(start(*QUICK), until="chair")["calls"]
    council("submit", "last", chair["id"], "--failed", "Out of quota.")
    blocked = data("next", "last", code=4)
    assert ("Out of quota." in blocked["blocker"], blocked["report"]) == (True, None)
    council("resume", "last")
    assert play(data("next", "last"))["status"] == "complete"


def test_the_clarifying_question_goes_through_the_agent():
    def script(role, prompt, schema):
        asked = {"question": "How many would leave?", "assumption": "Few."}
        return {"clarifying_question": asked} if "clarifying_question" in schema["properties"] else None

    assert play(start(), script)["clarifying_question"] == "How many would leave?"
    council("resume", "last", "--answer", "A tenth.")
    assert "A tenth." in council("next", "last")
    assert "clarifying_question" not in start("--yes")["calls"][0]["schema"]["properties"]


def test_bad_input_is_refused_by_name(tmp_path):
    with pytest.raises(Conflict, match="not in step mode"):
        council("submit", Council(depth="quick").run, "chair", stdin="{}")
    call = start()["calls"][0]["id"]
    with pytest.raises(InputError, match=r"absent\.json"):
        council("submit", "last", call, "--file", tmp_path / "absent.json")
    with pytest.raises(InputError, match="does not name one call"):
        council("submit", "last", "answer-0", stdin="{}")
    with pytest.raises(TooLarge, match="1,000,000"):
        council("submit", "last", call, stdin="x" * 1_000_001)


def test_terminal_escapes_in_a_packet_stay_text():
    printed = council("start", f"{QUESTION} \x1b[2J")
    assert ("\x1b" in printed, "\\u001b[2J" in printed) == (False, True)


def _process(*args):
    command = [sys.executable, "-X", "importtime", "-m", "decision_council", *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_separate_processes_submit_at_once_and_import_no_provider(tmp_path, every_core):
    step = start(*QUICK)
    for call in step["calls"]:
        (tmp_path / call["id"]).write_text(reply_to(call))
    ids = [call["id"] for call in step["calls"]]
    for call in ids[2:]:
        data("submit", step["run"], call, "--file", tmp_path / call)
    racing = [_process("submit", step["run"], call, "--file", tmp_path / call) for call in [*ids[:2], ids[0]]]
    racing += [_process("next", step["run"]), _process("start", QUESTION)]
    imports = [
        {line.split("|")[-1].strip() for line in each.communicate()[1].splitlines()} for each in racing
    ]
    assert [each.returncode for each in racing] == [0] * 5
    assert data("show", step["run"])["usage"]["calls"] == 4
    assert [call["role"] for call in data("next", step["run"])["calls"]] == ["chair"]
    heavy = {"pydantic_ai", "openai", "anthropic", "google.genai", "xllamacpp", "httpx2", "mcp", "numpy"}
    assert all("decision_council.engine" in found and not found & heavy for found in imports)
    assert not set().union(*imports[:-1]) & {"decision_council.service.core", "rich"}
