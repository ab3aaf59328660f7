"""What particular vendors and servers do, replayed in the words of their docs and their users' reports."""

import json
from base64 import b64encode
from contextlib import aclosing

import pytest

from decision_council.models import prices
from decision_council.models.hosted import Hosted
from decision_council.models.seam import ModelError, Request
from decision_council.protocol.base import Picture
from decision_council.protocol.parsing import THINKING_TAGS
from tests.loopback import Reply
from tests.models.bench import ANTHROPIC, GOOGLE, OLLAMA, OPENAI, ROUTER, SCHEMA, SERVER, TEXT

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("error::UserWarning")]
both_ways = pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])

PICTURE = Picture(digest="d", data=b"\x89PNG-pix", name="deck.pptx, slide 3", media_type="image/png")
PIXELS = b64encode(PICTURE.data).decode()
PROSE = "Churn rose by 4 points after the last change of price. "


def card(context=131072, *abilities):
    facts = {"general.architecture": "qwen3", "qwen3.context_length": context}
    return {"qwen3:8b": {"model_info": facts, "capabilities": ["completion", *abilities]}}


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (OPENAI, f'"image_url": "data:image/png;base64,{PIXELS}"'),
        (ANTHROPIC, f'"data": "{PIXELS}"'),
        (GOOGLE, '"inlineData"'),
        (ROUTER, f'"url": "data:image/png;base64,{PIXELS}"'),
        (SERVER, f'"url": "data:image/png;base64,{PIXELS}"'),
        (OLLAMA, f'"images": ["{PIXELS}"]'),
    ],
)
async def test_a_picture_goes_in_each_format_under_its_name(bench, model, form):
    await bench.ask(model, pictures=(PICTURE,))
    sent = json.dumps(bench.seen.body)
    assert form in sent and PIXELS in sent
    assert bench.seen.prompt == 'Picture "deck.pptx, slide 3":\nThe brief. Decide.'
    error = await bench.fail(model, Reply("image input is not supported", 400), pictures=(PICTURE,))
    assert (error.failure, "pictures" in str(error)) == ("rejected", True)


async def test_ollama_gets_a_context_that_fits_and_seldom_changes(bench):
    bench.server.ollama_models = card(40_000)
    sizes = []
    for rest in ("Short.", PROSE * 600, "Short.", "1,2;" * 20_000, "Short."):
        await bench.ask(OLLAMA, Reply(TEXT, usage=None), rest=rest, max_tokens=6000)
        sizes.append(bench.seen.body["options"]["num_ctx"])
    assert sizes == [8192, 16_384, 16_384, 40_000, 8192]
    assert (bench.seen.body["truncate"], bench.seen.body["shift"], bench.seen.schema) == (
        False,
        False,
        SCHEMA,
    )
    assert bench.seen.body["options"]["num_predict"] == 6000


async def test_ollama_s_context_grows_until_the_model_has_no_more(bench):
    bench.server.ollama_models = card(16_384)
    full = Reply(status=400, body={"error": "the input length exceeds the context length"})
    assert (await bench.fail(OLLAMA, full)).failure == "setting"
    error = await bench.fail(OLLAMA, full)
    assert (error.failure, bench.seen.body["options"]["num_ctx"]) == ("context", 16_384)
    assert "attach less" not in str(error)
    assert "attach less" in str(await bench.fail(OLLAMA, full, attached=True))
    filled = Reply(TEXT[:9], finish="length", usage=(16_000, 384))
    assert (await bench.fail(OLLAMA, filled, max_tokens=20_000)).failure == "context"


async def test_ollama_thinks_only_with_room_for_it(bench):
    bench.server.ollama_models = card(131072, "thinking")
    await bench.ask(OLLAMA, max_tokens=1000)
    assert bench.seen.body["think"] is False
    await bench.ask(OLLAMA, max_tokens=16_000, effort="low")
    assert bench.seen.body["think"] == "low"


@pytest.mark.parametrize(
    ("status", "said", "kind", "fix"),
    [
        (404, "model 'qwen3:8b' not found", "fatal", "`ollama pull qwen3:8b`"),
        (500, "model requires more system memory (9 GiB) than is available", "rejected", "smaller model"),
        (503, "server busy, please try again.  maximum pending requests exceeded", "overloaded", "later"),
    ],
)
async def test_ollama_s_faults_say_what_to_do(bench, status, said, kind, fix):
    error = await bench.fail(OLLAMA, Reply(status=status, body={"error": said}))
    assert (error.failure, fix in str(error)) == (kind, True)


@pytest.mark.parametrize(("model", "path"), [(OLLAMA, "/api/chat"), (OPENAI, "/responses")])
async def test_a_gateway_with_chat_completions_alone_is_used_so(bench, model, path):
    error = await bench.fail(model, Reply(status=404, body={"detail": "Not Found"}))
    assert (error.failure, f"has no {path}" in str(error)) == ("setting", True)
    response = await bench.ask(model)
    assert (response.text, bench.seen.path) == (TEXT, "/v1/chat/completions")
    assert bool(response.usage.cost) == (model == OPENAI)
    assert (await bench.fail(model, TEXT, search=True, requests=0)).failure == "no_search"


@pytest.mark.parametrize("model", [SERVER, OLLAMA])
async def test_a_table_of_figures_cut_at_a_context_size_is_noticed(bench, model):
    table = "2024,1837.25,40,912\n" * 3000  # fewer than four characters for each token read
    for count in (32_768, 32_767):
        assert (await bench.fail(model, Reply(TEXT, usage=(count, 9)), rest=table)).failure == "context"
    assert (await bench.ask(model, Reply(TEXT, usage=(4096, 9)), rest=PROSE * 330)).text == TEXT


async def test_json_that_happens_to_count_a_context_size_is_not_taken_for_cut(bench):
    draft = '{"signal":"Churn doubles","action":"Pause"},' * 409  # SmolLM3 reads ten tokens in each
    assert (await bench.ask(SERVER, Reply(TEXT, usage=(4096, 9)), rest=draft)).text == TEXT


def per_minute(requested):
    return (
        "Request too large for model `openai/gpt-oss-120b` in organization `org_1` service tier `on_demand` on "
        f"tokens per minute (TPM): Limit 8000, Requested {requested}, please reduce your message size and try again."
    )


def affordable(tokens):
    return (
        "This request requires more credits, or fewer max_tokens. "
        f"You requested up to 16000 tokens, but can only afford {tokens}."
    )


@pytest.mark.parametrize(
    ("model", "reply", "kind", "room", "cause"),
    [
        (SERVER, Reply(per_minute(19_000), 413), "room", 4950, "8,000 tokens a minute"),
        (SERVER, Reply(per_minute(23_900), 413), "context", None, "the prompt takes 7,900"),
        (OPENAI, Reply(per_minute(16_000), 429), "room", 7950, "8,000 tokens a minute"),
        (ROUTER, Reply(affordable(3919), 402), "room", 3919, "credit"),
        (ROUTER, Reply(affordable(12), 402), "fatal", None, "out of credit"),
        (ANTHROPIC, Reply("max_tokens: 16000 > 8192, which is the maximum", 400), "room", 8192, "at most"),
        (OPENAI, Reply("max_output_tokens is not allowed", 400), "rejected", None, "refused"),
    ],
)
async def test_the_room_that_an_account_allows_is_passed_on(bench, model, reply, kind, room, cause):
    error = await bench.fail(model, reply, max_tokens=16_000)
    assert (error.failure, error.room, cause in str(error)) == (kind, room, True)
    assert "ttach less" not in str(error)


async def test_google_s_429s_are_told_apart(bench):
    bare = Reply("Resource has been exhausted (e.g. check quota).", 429)
    assert (await bench.fail(GOOGLE, bare, search=True)).failure == "no_search"
    assert (await bench.fail(GOOGLE, bare)).failure == "busy"
    said = "Quota exceeded for metric: generate_content_free_tier_requests, limit: 15. Please retry in 25.4s."
    error = await bench.fail(GOOGLE, Reply(said, 429), search=True)
    assert (error.failure, error.retry_after) == ("busy", 25.4)
    details = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}]
    error = await bench.fail(GOOGLE, Reply(status=429, body={"error": {"message": said, "details": details}}))
    assert (error.failure, "today" in str(error)) == ("fatal", True)


async def test_openai_s_commentary_is_dropped(bench):
    def comment(whole, events):
        text = {"type": "output_text", "text": '{"choice": "B"}', "annotations": []}
        item = whole["output"][1] | {"id": "msg_0", "phase": "commentary", "content": [text]}
        whole["output"].insert(0, item)
        events[1:1] = [
            {"type": "response.output_item.added", "output_index": 0, "item": item | {"content": []}},
            *(
                events[1] | {"item_id": "msg_0", "output_index": 0, "delta": d}
                for d in ('{"choice":', '"B"}')
            ),
        ]

    pieces = []
    for on_text in (None, pieces.append):
        assert (await bench.ask(OPENAI, Reply(TEXT, edit=comment), on_text=on_text)).text == TEXT
    assert "".join(pieces) == TEXT


def searched(times):
    def edit(whole, events):
        whole["usage"]["server_tool_use"] = {"web_search_requests": times, "web_fetch_requests": 0}

    return edit


@both_ways
async def test_a_paused_search_is_continued_within_the_call_s_limits(bench, on_text):
    paused = Reply("Looking.", finish="pause_turn", usage=(1000, 100), edit=searched(3))
    replies = iter([paused, Reply(TEXT, usage=(2000, 200), edit=searched(1))])
    response = await bench.ask(ANTHROPIC, lambda _: next(replies), requests=2, search=True, on_text=on_text)
    assert response.text.endswith(TEXT)
    assert response.usage.cost == pytest.approx(prices.cost(ANTHROPIC, 3000, 300) + 4 * 0.01)
    first, second = (seen.body for seen in bench.server.requests)
    assert (first["tools"][0]["max_uses"], second["tools"][0]["max_uses"]) == (5, 2)
    assert (first["max_tokens"], second["max_tokens"]) == (4096, 3996)
    assert second["messages"][-1] == {"role": "assistant", "content": [{"type": "text", "text": "Looking."}]}


async def test_a_paused_search_that_goes_no_further_is_still_counted(bench):
    paused = Reply("Looking.", finish="pause_turn", usage=(1000, 100), edit=searched(3))
    error = await bench.fail(ANTHROPIC, paused, requests=2, search=True)
    assert error.partial.usage.cost == pytest.approx(
        prices.cost(ANTHROPIC, 2000, 200) + prices.search_fee(ANTHROPIC)
    )
    replies = iter([paused, Reply("Overloaded", 529)])
    error = await bench.fail(ANTHROPIC, lambda _: next(replies), requests=2, search=True)
    assert (error.failure, error.partial.usage.input_tokens) == ("overloaded", 1000)


async def test_openai_s_searches_are_limited_and_counted(bench):
    def search(whole, events):
        action = {"type": "search", "query": "prices"}
        whole["output"].insert(
            0, {"type": "web_search_call", "id": "ws", "status": "completed", "action": action}
        )

    response = await bench.ask(OPENAI, Reply(TEXT, usage=(900, 40), edit=search), search=True)
    assert bench.seen.body["max_tool_calls"] == 5
    assert response.usage.cost == pytest.approx(prices.cost(OPENAI, 900, 40) + 0.01)


@both_ways
async def test_openrouter_gets_no_bounds_must_honour_the_schema_and_says_the_cost(bench, on_text):
    reply = Reply(TEXT, edit=lambda whole, _: whole["usage"].update(cost=0.123))
    assert (await bench.ask(ROUTER, reply, on_text=on_text)).usage.cost == 0.123
    assert bench.seen.body["provider"] == {"require_parameters": True}
    assert bench.seen.schema["properties"]["confidence"] == {
        "type": "integer",
        "description": "(minimum 0, maximum 100)",
    }


async def test_with_no_route_openrouter_is_asked_for_less(bench):
    none = Reply("No endpoints found that can handle the requested parameters.", 404)
    assert [(await bench.fail(ROUTER, none, effort="high")).failure for _ in "12"] == ["setting", "schema"]
    await bench.ask(ROUTER, native_schema=False)
    assert "provider" not in bench.seen.body


@pytest.mark.parametrize(
    ("said", "gone", "kept"),
    [
        (
            "schema: For 'integer' type, properties maximum, minimum are not supported",
            '"minimum"',
            "json_schema",
        ),
        (
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.",
            '"max_tokens',
            "max_completion",
        ),
        ("Unrecognized request argument supplied: stream_options", "stream_options", '"stream": true'),
        ("openai does not support parameters: ['reasoning_effort']", "reasoning_effort", "json_schema"),
        ("Unknown field in the request", "reasoning_effort", "json_schema"),
    ],
)
async def test_a_server_is_asked_again_without_what_it_refused(bench, said, gone, kept):
    assert (await bench.fail(SERVER, Reply(said, 400), effort="high", on_text=len)).failure == "setting"
    assert gone in json.dumps(bench.seen.body)
    await bench.ask(SERVER, effort="high", on_text=len)
    assert gone not in json.dumps(bench.seen.body) and kept in json.dumps(bench.seen.body)


@both_ways
async def test_a_reply_filed_as_thinking_is_used_but_a_draft_is_not(bench, on_text):
    assert (await bench.ask(SERVER, Reply("", thinking=TEXT), on_text=on_text)).text == TEXT
    assert (
        await bench.fail(SERVER, Reply("", thinking=f"Maybe {TEXT}"), on_text=on_text)
    ).failure == "schema"
    cut_short = Reply("", thinking=TEXT, finish="length")
    assert (await bench.fail(SERVER, cut_short, on_text=on_text)).failure == "length"


async def test_a_draft_between_any_model_s_tags_is_dropped(bench):
    for opening, closing in THINKING_TAGS.items():
        pieces = []
        response = await bench.ask(
            SERVER, f'{opening}{{"choice": "B"}}{closing}{TEXT}', on_text=pieces.append
        )
        assert response.text == "".join(pieces) == TEXT


def no_done(whole, events):
    events.pop()


@both_ways
@pytest.mark.parametrize(
    "quirk",
    [
        {"finish": ""},
        {"finish": None},
        {"finish": "", "edit": no_done},
        {"stream": True},
        {"stream": False},
        {"stream": True, "linger": 60},
        {"stream": True, "linger": 60, "edit": no_done},
    ],
)
async def test_a_whole_reply_is_used_however_its_server_ends_it(bench, quirk, on_text, monkeypatch):
    monkeypatch.setattr("decision_council.models.chat.WAIT_FOR_COUNTS", 0.2)
    response = await bench.ask(SERVER, Reply(TEXT, usage=(900, 40), **quirk), on_text=on_text)
    assert (response.text, response.usage.output_tokens) == (TEXT, 40)


async def test_a_server_that_holds_one_model_asks_for_calls_in_turn(bench):
    for reply in (
        Reply("Model unloaded.", 400),
        Reply(status=500, body="proxy error: Failed to read connection"),
    ):
        error = await bench.fail(SERVER, reply)
        assert (error.failure, error.in_turn) == ("transient", True)
    await bench.ask("another")
    hung_up = Reply(TEXT, cut="drop")
    assert [(await bench.fail(SERVER, hung_up, on_text=len)).in_turn for _ in "12"] == [False, True]


async def test_azure_s_address_keeps_its_query_and_gets_its_header(bench, monkeypatch):
    monkeypatch.setenv("COUNCIL_API_KEY", "azure-key")
    path = "/openai/deployments/mine/chat/completions?api-version=2025-01-01-preview"
    for given in (path, path.replace("/chat/completions", "/")):
        async with aclosing(Hosted(bench.server.origin + given, None)) as bench.hosted:
            await bench.ask("mine")
        assert (bench.seen.path, bench.seen.headers["api-key"]) == (path, "azure-key")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{bench.server.origin}/openai/responses?api-version=preview")
    async with aclosing(Hosted()) as bench.hosted:
        await bench.ask(OPENAI)
    assert bench.seen.path == "/openai/responses?api-version=preview"


async def test_a_gateway_s_headers_reach_it_alone_and_are_never_quoted(bench, monkeypatch):
    monkeypatch.setenv("COUNCIL_HEADERS", "X-Team: research\nx-gate-key:  private-pass ")
    error = await bench.fail(SERVER, Reply("private-pass has expired", 401))
    assert (bench.seen.headers["x-team"], bench.seen.headers["x-gate-key"]) == ("research", "private-pass")
    assert "private-pass" not in str(error)
    for model in (OPENAI, ROUTER, OLLAMA):
        await bench.ask(model)
        assert "private-pass" not in str(bench.seen.headers)
    monkeypatch.setenv("COUNCIL_HEADERS", "private-pass")
    with pytest.raises(ModelError, match="COUNCIL_HEADERS must hold one header a line"):
        await bench.hosted(Request("other", "answer", "", "Decide.", SCHEMA))
