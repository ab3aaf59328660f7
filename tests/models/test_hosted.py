import asyncio
import json
import socket
import threading
from collections import defaultdict
from contextlib import aclosing
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from decision_council.models.hosted import Hosted
from decision_council.models.prices import cost
from decision_council.models.seam import ModelError, Request
from decision_council.protocol.base import Usage
from decision_council.protocol.roles import ROLES
from decision_council.protocol.schemas import schema_for
from tests.loopback import Reply
from tests.models.bench import ANTHROPIC, GOOGLE, OLLAMA, OPENAI, ROUTER, SCHEMA, SERVER, TEXT, WIRES

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("error::UserWarning")]

every_model = pytest.mark.parametrize("model", [*WIRES, ROUTER])
every_wire = pytest.mark.parametrize("model", WIRES)
both_ways = pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])


@every_model
async def test_a_reply_comes_back_without_its_thinking(bench, model):
    pieces = []
    for on_text in (None, pieces.append):
        reply = Reply(TEXT, thinking="A private draft", usage=(900, 40))
        response = await bench.ask(model, reply, on_text=on_text)
        assert response.text == TEXT
        assert response.usage == Usage(input_tokens=900, output_tokens=40, cost=cost(model, 900, 40))
        assert (bench.seen.wire, bench.seen.stream) == (
            WIRES.get(model, "chat"),
            bool(on_text) or model == OLLAMA,
        )
        assert bench.seen.prompt == "The brief. Decide."
        assert list(bench.seen.schema["properties"]) == list(SCHEMA["properties"])
    assert "".join(pieces) == TEXT
    assert "" in pieces


@both_ways
async def test_thinking_tags_are_removed_unless_the_reply_quotes_them(bench, on_text):
    for before in ('<think>{"choice": "B"}</think>', '{"choice": "B"}</think>\n'):
        assert (await bench.ask(SERVER, before + TEXT, on_text=on_text)).text == TEXT
    for why in ("It prints <think>this</think> {often}", "An open <think> tag", "A lone </think>{"):
        assert json.loads((await bench.ask(SERVER, {"why": why}, on_text=on_text)).text) == {"why": why}


@pytest.mark.parametrize("model", [SERVER, "gpt-6-luna", "claude-opus-5-5", "gemini-3.8-flash"])
async def test_a_compatible_server_gets_a_plain_request_and_has_no_price(bench, model):
    response = await bench.ask(model, max_tokens=777)
    assert bench.seen.body["messages"] == [{"role": "user", "content": "The brief. Decide."}]
    assert (bench.seen.schema, bench.seen.body["max_tokens"]) == (SCHEMA, 777)
    assert response.usage.cost is None


@every_model
async def test_no_format_is_sent_when_the_schema_is_in_the_prompt(bench, model):
    await bench.ask(model, native_schema=False)
    assert (bench.seen.schema, bench.seen.prompt) == (None, "The brief. Decide.")


async def test_each_key_reaches_only_its_owner(bench, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "private-org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "private-project")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gate: private-gate\nauthorization: private-token")
    for model in [*WIRES, ROUTER]:
        await bench.ask(model)
        headers = str(bench.seen.headers)
        owners = [v for v in ("openai", "anthropic", "google", "openrouter") if f"key-for-{v}" in headers]
        assert owners == ([] if model in (SERVER, OLLAMA) else [model.split(":")[0]])
        assert model == OPENAI or "private" not in headers


@pytest.mark.parametrize(("variable", "expected"), [(None, "usual"), ("MY_KEY", "mine")])
async def test_a_server_gets_the_key_meant_for_it(bench, monkeypatch, variable, expected):
    monkeypatch.setenv("COUNCIL_API_KEY", "usual\r\n")
    monkeypatch.setenv("MY_KEY", " mine")
    async with aclosing(Hosted(bench.server.url, variable)) as bench.hosted:
        await bench.ask(SERVER)
    assert bench.seen.headers["authorization"] == f"Bearer {expected}"


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, GOOGLE, ROUTER])
async def test_vendors_get_effort_search_and_cache_prices(bench, model):
    response = await bench.ask(model, Reply(TEXT, usage=(9000, 40, 8000)), effort="high", max_tokens=64000)
    assert '"high"' in json.dumps(bench.seen.body).lower()
    assert 0 < response.usage.cost < cost(model, 9000, 40) / 2
    await bench.ask(model, search=True)
    assert any(sign in json.dumps(bench.seen.body) for sign in ("web_search", "googleSearch", '"web"'))
    assert bool(bench.seen.schema) == (model == OPENAI) != ('"confidence"' in bench.seen.prompt)


@pytest.mark.parametrize("model", [OLLAMA, "openai:gpt-4o"])
async def test_effort_is_left_out_for_a_model_without_it(bench, model):
    await bench.ask(model, effort="high")
    assert "high" not in json.dumps(bench.seen.body)


@pytest.mark.parametrize("model", [ANTHROPIC, ROUTER])
async def test_no_cache_write_is_bought(bench, model):
    await bench.ask(model)
    assert "cache_control" not in json.dumps(bench.seen.body)


@every_model
@both_ways
async def test_null_counts_are_unknown(bench, model, on_text):
    if model == ROUTER and on_text:  # the library cannot read such a stream, so the retry asks for none
        assert (await bench.fail(model, Reply(TEXT, usage=None), on_text=on_text)).retry_after == 0
    response = await bench.ask(model, Reply(TEXT, usage=None), on_text=on_text)
    assert (response.text, response.usage) == (TEXT, Usage())


FAULTS = [
    (Reply("Slow down", 429), "busy", "Slow down"),
    (Reply("insufficient_quota", 429), "fatal", "out of credit"),
    (Reply("Oops", 500), "transient", "Oops"),
    (Reply("Overloaded", 529), "overloaded", "Overloaded"),
    (Reply(status=502, body="<html>Bad gateway</html>"), "transient", "502"),
    (Reply(TEXT, cut="drop"), "transient", "cut off"),
    (Reply(None), "transient", ""),
    (Reply(" \n"), "transient", "empty"),
    (Reply(body={"error": {"message": "Upstream fell over"}}), "transient", "Upstream fell over"),
    (Reply(body="<html>Sign in</html>"), "transient", ""),
    (Reply(body={}), "transient", ""),
    (Reply(TEXT, finish="filter"), "transient", "refused"),
    (Reply("Bad key", 401), "fatal", "_API_KEY"),
    (Reply("Pay up", 402), "fatal", "Pay up"),
    (Reply("Your credit balance is too low", 400), "fatal", "out of credit"),
    (Reply("Not in your region", 403), "rejected", "Not in your region"),
    (Reply("Model retired in May", 404), "fatal", "retired in May"),
    (Reply("Something odd", 400), "rejected", "Something odd"),
    (Reply("Quota exceeded for requests, limit: 0, model: big", 429), "fatal", "out of credit or quota"),
    (Reply("Quota exceeded for requests, limit: 10, model: big", 429), "busy", "limit: 10"),
    (Reply("Credit is held for calls in flight", 402, {"Retry-After": 3}), "busy", "in flight"),
    (Reply("Request contains an invalid argument.", 400), "schema", "invalid argument"),
    (Reply("Grammar compilation is unavailable", 503), "schema", "Grammar"),
    (Reply("response_format json_schema is unavailable", 400), "schema", "unavailable"),
    (Reply("The maximum context length is 8 tokens", 400), "context", "18 characters"),
    (Reply("prompt is too long: 9 tokens > 8 maximum", 400), "context", "9 tokens > 8"),
]


@every_model
@both_ways
async def test_each_fault_has_its_kind_and_cause(bench, model, on_text):
    for reply, kind, words in FAULTS:
        if model == OLLAMA and reply.finish == "filter":  # it has none
            continue
        error = await bench.fail(model, reply, on_text=on_text)
        assert (error.failure, words in str(error)) == (kind, True), (reply, str(error))


@every_model
async def test_a_stream_that_just_stops_is_no_reply(bench, model):
    assert (await bench.fail(model, Reply(TEXT, cut="stop"), on_text=len)).failure == "transient"


@every_model
@both_ways
async def test_a_reply_out_of_room_is_still_paid_for(bench, model, on_text):
    for text in (TEXT[:9], None):
        error = await bench.fail(model, Reply(text, finish="length", usage=(50, 7)), on_text=on_text)
        assert (error.failure, error.partial.usage.output_tokens) == ("length", 7)


@every_wire
async def test_retry_after_is_read_as_seconds_or_a_date(bench, model):
    for value in ("90", format_datetime(datetime.now(UTC) + timedelta(seconds=90), usegmt=True)):
        error = await bench.fail(model, Reply(status=429, headers={"Retry-After": value}))
        assert 60 < error.retry_after <= 90


@every_wire
async def test_an_echoed_key_is_redacted(bench, model, monkeypatch):
    monkeypatch.setenv("COUNCIL_API_KEY", "test-key-for-server")
    monkeypatch.setenv("OLLAMA_API_KEY", "test-key-for-ollama")
    error = await bench.fail(
        model, lambda seen: Reply(f"Bad: {[v for v in seen.headers.values() if 'key-for' in v]}", 401)
    )
    assert "[redacted]" in str(error)
    assert "key-for" not in str(error)


async def test_a_refused_setting_is_left_out_from_then_on(bench):
    reply = Reply("max_tokens is too large: 9000. The limit is 4096", 400)
    error = await bench.fail(SERVER, reply, max_tokens=9000)
    assert (error.failure, error.retry_after) == ("setting", 0)
    await bench.ask(SERVER, max_tokens=9000)
    assert "max_tokens" not in bench.seen.body
    assert (await bench.fail(SERVER, reply, max_tokens=9000)).failure == "rejected"


async def test_tagged_thinking_is_neither_shown_nor_taken_for_the_reply(bench):
    pieces = []
    await bench.ask(SERVER, "\n<think>A draft</think>" + TEXT, on_text=pieces.append)
    assert "".join(pieces) == TEXT
    assert "empty" in str(await bench.fail(SERVER, "<think>" + TEXT))


@pytest.mark.parametrize("finish", ["stop", "eos", None])
async def test_a_server_that_sends_the_bare_minimum_and_never_streams_works(bench, finish):
    choice = {"message": {"role": "assistant", "content": TEXT}, "finish_reason": finish}
    reply = Reply(body={"choices": [choice]})
    assert (await bench.ask(SERVER, reply, on_text=len)).text == TEXT


async def test_a_whole_reply_to_a_stream_is_checked_like_any_other(bench):
    choice = {"message": {"role": "assistant", "content": TEXT[:9]}, "finish_reason": "length"}
    assert (await bench.fail(SERVER, Reply(body={"choices": [choice]}), on_text=len)).failure == "length"


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, GOOGLE, ROUTER])
@pytest.mark.parametrize("status", [400, 404])
async def test_a_refused_search_does_not_condemn_the_model(bench, model, status):
    error = await bench.fail(model, Reply("That tool is off for this model", status), search=True)
    assert (error.failure, "web search was refused" in str(error)) == ("no_search", True)


async def test_a_silently_cut_prompt_is_noticed(bench):
    prose = "Churn rose by 4 points after the last change of price. " * 600
    error = await bench.fail(OLLAMA, Reply(TEXT, usage=(4096, 9)), rest=prose)
    assert error.failure == "context"
    assert "4,096 tokens of the prompt (33,011 characters" in str(error)
    for rest, count in [(prose, 7000), (prose, 100), (prose[:7000], 1024), ("a" + " " * 50_000, 1500)]:
        assert (await bench.ask(OLLAMA, Reply(TEXT, usage=(count, 9)), rest=rest)).text == TEXT
    assert (await bench.fail(OLLAMA, Reply(TEXT, usage=(4096, 9)), rest=prose[:23_000])).failure == "context"
    for count in (2048, 2050, 4095, 3000):
        assert (await bench.fail(SERVER, Reply(TEXT, usage=(count, 9)), rest=prose)).failure == "context"
    assert (await bench.ask(SERVER, Reply(TEXT, usage=(1200, 9)), rest=prose)).text == TEXT


async def test_a_refused_connection_names_the_address_without_credentials():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        async with aclosing(Hosted(f"http://me:hunter2@{address}/v1", None)) as hosted:
            with pytest.raises(ModelError, match=f"no answer from {address}") as caught:
                await hosted(Request(SERVER, "answer", "", "Decide.", SCHEMA))
    assert caught.value.failure == "transient"
    assert "hunter2" not in str(caught.value)


async def test_an_address_that_no_request_can_carry_is_a_failure_like_any_other(bench):
    async with aclosing(Hosted(f"{bench.server.url}/\x7f", None)) as hosted:
        with pytest.raises(ModelError, match="could not be made"):
            await hosted(Request(SERVER, "answer", "", "Decide.", SCHEMA))


@every_model
async def test_every_role_goes_out_as_native_output_in_its_own_order(bench, model):
    bench.reply = TEXT
    for role in ROLES:
        schema = schema_for(role, defaultdict(lambda: ["A", "B"]))
        await bench.hosted(Request(model, role, "", "Decide.", schema))
        assert list(bench.server.requests[-1].schema["properties"]) == list(schema["properties"])


async def test_a_schema_beyond_the_model_is_refused_before_sending(bench):
    wide = SCHEMA | {"properties": {f"note{n}": deepcopy(SCHEMA["properties"]["note"]) for n in range(20)}}
    wide["required"] = list(wide["properties"])
    with pytest.raises(ModelError) as caught:
        await bench.hosted(Request(ANTHROPIC, "answer", "", "Decide.", wide))
    assert (caught.value.failure, bench.server.requests) == ("schema", [])


async def test_a_missing_key_is_a_fatal_failure(bench, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(ModelError, match="set OPENAI_API_KEY") as caught:
        await bench.hosted(Request(OPENAI, "answer", "", "Decide.", SCHEMA))
    assert (caught.value.failure, bench.server.requests) == ("fatal", [])


@both_ways
async def test_the_caller_can_time_a_call_out(bench, on_text):
    await bench.ask(SERVER)
    with pytest.raises(TimeoutError):
        request = Request(SERVER, "answer", "", "Decide.", SCHEMA, on_text=on_text)
        bench.reply = Reply(TEXT, delay=60)
        await asyncio.wait_for(bench.hosted(request), 0.05)


async def test_calls_overlap_beyond_the_usual_pool_size(bench):
    everyone = threading.Barrier(120, timeout=60)
    bench.reply = lambda seen: (everyone.wait(), seen.prompt)[1]
    calls = [bench.hosted(Request(SERVER, "answer", "", str(n), SCHEMA)) for n in range(120)]
    assert [response.text for response in await asyncio.gather(*calls)] == [str(n) for n in range(120)]
