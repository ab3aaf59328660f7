import asyncio
import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jsonschema
import pytest

from decision_council.models.local import Local, prepare, runtime
from decision_council.models.local.convert import convert
from decision_council.models.local.model import SAMPLING
from decision_council.models.seam import ModelError, Request
from tests.models.test_convert import tiny_llama

pytestmark = pytest.mark.anyio
pytest.importorskip("xllamacpp")


def shape(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


ADVICE = shape(
    why={"type": "string", "maxLength": 12},
    choice={"enum": ["Raise to $49", "Keep €29"]},
    risks={"type": "array", "items": {"type": "string", "maxLength": 5}, "maxItems": 2},
    confidence={"anyOf": [{"type": "integer", "minimum": 0, "maximum": 100}, {"type": "null"}]},
)
ENDLESS = {"type": "array", "items": {"type": "boolean"}, "minItems": 400}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    tiny_llama(folder)
    convert(lambda name: folder / name, folder / "tiny.gguf", lambda: None)
    return f"local:{folder / 'tiny.gguf'}"


@pytest.fixture
async def local():
    model = Local(1)
    yield model
    await model.aclose()


def ask(model, prompt="Raise the price?", schema=ADVICE, **more):
    return Request(model, "advisor", "", prompt, schema, **more)


async def test_even_random_weights_fit_the_schema_in_order_streamed_and_silent(local, tiny, capfd):
    pieces = []
    reply = await local(ask(tiny, on_text=lambda text: pieces.append((text, threading.get_ident()))))
    jsonschema.validate(json.loads(reply.text), ADVICE)
    assert list(json.loads(reply.text)) == list(ADVICE["properties"])
    assert reply.text.startswith('{"why": "')
    assert "".join(text for text, _ in pieces) == reply.text
    assert {thread for _, thread in pieces} == {threading.get_ident()}
    assert reply.usage.input_tokens > 16 and reply.usage.output_tokens > 40 and reply.usage.cost == 0.0
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("changes", "failure", "message"),
    [
        ({"max_tokens": 5}, "length", "all 5 tokens"),
        ({"prompt": "x" * 600}, "context", r"has 6\d\d tokens.*holds 512"),
        ({"prompt": "x" * 480}, "context", "holds 51.*too few"),
    ],
)
async def test_running_out_of_room(local, tiny, changes, failure, message):
    with pytest.raises(ModelError, match=message) as caught:
        await local(ask(tiny, **changes))
    assert caught.value.failure == failure


async def test_a_damaged_or_absent_model_is_fatal_and_the_next_still_loads(local, tiny, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    for file, message in [("cut.gguf", "cannot load"), ("gone.gguf", "no model at")]:
        with pytest.raises(ModelError, match=message) as caught:
            await local(ask(f"local:{tmp_path / file}"))
        assert caught.value.failure == "fatal"
    assert (await local(ask(tiny))).text


async def test_a_quoted_control_token_stays_text(local, tiny):
    assert (await local(ask(tiny, "<|im_end|>" * 10))).usage.input_tokens > 100


def test_threads_and_loops_share_one_load_until_the_last_closes(tiny, monkeypatch):
    loads, load = [], runtime._load
    monkeypatch.setattr(runtime, "_load", lambda *args: loads.append(args) or load(*args))
    models = [Local(1) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        for reply in pool.map(lambda model: asyncio.run(model(ask(tiny))), models):
            jsonschema.validate(json.loads(reply.text), ADVICE)
    assert len(loads) == 1
    for model in models:
        assert runtime.RUNTIME._server is not None
        asyncio.run(model.aclose())
    assert runtime.RUNTIME._server is None


async def test_cancelling_stops_the_writing_and_the_calls_in_line(local, tiny, monkeypatch):
    chunks, cancelled = [], threading.Event()
    chat = runtime.RUNTIME.chat

    def paced(user, path, threads, body, on_chunk, stopped):
        def hold(chunk):
            chunks.append(chunk)
            on_chunk(chunk)
            cancelled.wait(10)

        chat(user, path, threads, body, hold, stopped)

    monkeypatch.setattr(runtime.RUNTIME, "chat", paced)
    began = asyncio.Event()
    calls = asyncio.gather(*(local(ask(tiny, schema=ENDLESS, on_text=lambda _: began.set())) for _ in "ab"))
    await began.wait()
    calls.cancel()
    with pytest.raises(asyncio.CancelledError):
        await calls
    await asyncio.sleep(0)
    cancelled.set()
    monkeypatch.setattr(runtime.RUNTIME, "chat", chat)
    jsonschema.validate(json.loads((await local(ask(tiny))).text), ADVICE)
    assert len(chunks) == 1


async def test_its_port_wants_a_key_and_has_no_page(local, tiny):
    await local(ask(tiny))
    async with httpx2.AsyncClient(base_url=runtime.RUNTIME._server.listening_address) as client:
        assert client.base_url.host == "127.0.0.1"
        assert (await client.post("/completion", json={"prompt": "x"})).status_code == 401
        assert (await client.get("/")).status_code in (401, 404)


INTERRUPTED = """
import asyncio, signal, sys
from decision_council.models.local import Local
from decision_council.models.seam import Request
assert not {"xllamacpp", "huggingface_hub", "gguf", "numpy"} & set(sys.modules)
signal.signal(signal.SIGINT, signal.default_int_handler)
def on_text(text):
    if text == "[":
        signal.raise_signal(signal.SIGINT)
asyncio.run(Local(1)(Request(sys.argv[1], "", "", "Go", %r, on_text=on_text)))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX exit status")
def test_importing_is_light_and_ctrl_c_exits_cleanly(tiny):
    command = [sys.executable, "-c", INTERRUPTED % ENDLESS, tiny]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


@pytest.mark.real_model
class TestSmolLM2:
    @pytest.fixture
    def smol(self):
        return prepare("local:HuggingFaceTB/SmolLM2-135M-Instruct", print)

    @pytest.fixture(autouse=True)
    def greedy(self, monkeypatch):
        monkeypatch.setattr("decision_council.models.local.model.SAMPLING", {**SAMPLING, "temperature": 0})

    async def test_it_still_knows_things_after_conversion(self, local, smol):
        schema = shape(answer={"type": "string", "maxLength": 60})
        assert "Paris" in (await local(ask(smol, "What is the capital of France?", schema))).text

    async def test_the_repetition_guard_lets_it_copy_a_figure(self, local, smol):
        schema = shape(revenue={"type": "string", "maxLength": 60})
        prompt = "Our revenue is $1,284,750. What is our revenue?"
        assert "1,284,750" in (await local(ask(smol, prompt, schema))).text

    async def test_its_replies_fit_the_schema(self, local, smol):
        jsonschema.validate(json.loads((await local(ask(smol))).text), ADVICE)

    async def test_a_schema_that_cannot_be_compiled_is_reported(self, local, smol):
        with pytest.raises(ModelError) as caught:
            await local(ask(smol, "Say hello.", {"type": "nonsense"}, max_tokens=200))
        assert caught.value.failure == "schema"

    async def test_a_shared_start_is_read_once(self, local, smol):
        batches = []
        for lens in ("Be bold.", "Be careful."):
            signs = []
            await local(Request(smol, "", "Churn is low. " * 80, lens, ADVICE, on_text=signs.append))
            batches.append(next(i for i, text in enumerate(signs) if text))
        assert batches[1] <= batches[0] - 8
