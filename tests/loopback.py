"""A model server on loopback that speaks five wire formats and can stage their faults.

with Loopback(lambda seen: {"answer": 42}) as server:
    ...  # use server.url as a base URL, or put server.environ into the environment
server.requests  # every Seen, in order of arrival
"""

import json
import socket
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Seen:
    wire: str  # chat, responses, anthropic, google or ollama
    model: str
    prompt: str
    schema: dict | None  # only when sent as native structured output
    headers: dict  # names in lower case
    body: dict
    stream: bool
    path: str


@dataclass(frozen=True)
class Reply:
    text: str | dict | None = None  # a dict is sent as JSON, None as null content
    status: int = 200  # from 400 up, `text` is the error's message
    headers: dict = field(default_factory=dict)
    body: dict | str | None = None  # sent as it is, in place of the wire's own format
    delay: float = 0  # seconds before the first byte; closing the server ends the wait
    finish: str = "stop"  # or "length", or "filter"
    usage: tuple | str | None = "counted"  # (input, output[, of the input, cached]); None for null counts
    cut: str | None = None  # half-way, "drop" the connection, or "stop" a stream as if it were whole
    thinking: str | None = None
    pause: float = 0  # seconds between a stream's events
    edit: object = None  # a function of the whole reply and the stream's events, which it changes in place
    stream: bool | None = None  # whatever was asked for
    linger: float = 0  # seconds that a finished stream is left open


class Loopback:
    def __init__(self, respond, tls=None):
        self._tls = tls
        self.requests = []
        self.ollama_models = {}  # a name, and what /api/show says of it
        self._respond = respond
        self._closing = threading.Event()
        self._connections = set()
        self._errors = []

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.loopback = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._errors:  # a broken `respond` must not pass for a staged fault
            raise self._errors[0]

    @property
    def environ(self):
        """Variables that send every vendor's calls here, each with a key of its own."""
        return {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": "test-key-for-openai",
            "ANTHROPIC_BASE_URL": self.origin,
            "ANTHROPIC_API_KEY": "test-key-for-anthropic",
            "GOOGLE_GEMINI_BASE_URL": self.origin,
            "GEMINI_API_KEY": "test-key-for-google",
            "OPENROUTER_BASE_URL": self.url,
            "OPENROUTER_API_KEY": "test-key-for-openrouter",
            "OLLAMA_BASE_URL": self.url,
        }


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client may hang up
            self.loopback._errors.append(sys.exception())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        self.server.loopback._connections.add(self.connection)
        super().handle()
        self.server.loopback._connections.discard(self.connection)

    def do_GET(self):
        models = [{"name": name} for name in self.server.loopback.ollama_models]
        self._send(Reply(status=200 if self.path == "/api/tags" else 404), {"models": models})

    def do_POST(self):
        loopback = self.server.loopback
        size = int(self.headers["content-length"])
        sent = self.rfile.read(size)
        if len(sent) < size:
            raise ConnectionResetError
        if self.path == "/api/show":
            return self._send(Reply(), loopback.ollama_models.get(json.loads(sent)["model"], {}))
        seen = _read(self.path, {k.lower(): v for k, v in self.headers.items()}, json.loads(sent))
        loopback.requests.append(seen)
        reply = loopback._respond(seen)
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        loopback._closing.wait(reply.delay)
        text = json.dumps(reply.text) if isinstance(reply.text, dict) else reply.text
        if reply.body is not None:
            return self._send(reply, reply.body)
        if reply.status >= 400:
            return self._send(reply, {"error": {"code": reply.status, "message": text or "Staged failure"}})
        usage = (_tokens(seen.prompt), len(text or "") // 4) if reply.usage == "counted" else reply.usage
        whole, events = _WIRES[seen.wire](seen.model, text, reply, usage and (*usage, 0)[:3])
        if reply.edit:
            reply.edit(whole, events)
        stream = seen.stream if reply.stream is None else reply.stream
        return self._stream(reply, events, seen.wire) if stream else self._send(reply, whole)

    def _begin(self, reply, headers):
        self.send_response(reply.status)
        for name, value in (headers | {k.lower(): v for k, v in reply.headers.items()}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send(self, reply, body):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self._begin(reply, {"content-type": "application/json", "content-length": len(data)})
        self.wfile.write(data[: len(data) // 2] if reply.cut else data)
        self.close_connection = bool(reply.cut)

    def _stream(self, reply, events, wire):
        self._begin(reply, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in events[: len(events) // 2 + 1] if reply.cut else events:
            name = f"event: {event['type']}\n" if wire in ("responses", "anthropic") else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            if wire == "ollama":
                data = f"{json.dumps(event)}\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            self.server.loopback._closing.wait(reply.pause)
        self.server.loopback._closing.wait(reply.linger)
        if reply.cut == "drop":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")


def _read(path, headers, body):
    model, stream = body.get("model"), bool(body.get("stream"))
    if "/chat/completions" in path:
        wire, messages = "chat", body["messages"]
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    elif path == "/api/chat":
        wire, messages, schema = "ollama", body["messages"], body.get("format")
    elif "/responses" in path:
        wire, messages = "responses", body["input"]
        schema = body.get("text", {}).get("format", {}).get("schema")
    elif "/messages" in path:
        wire, messages = "anthropic", body["messages"]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
    else:
        wire, messages = "google", body["contents"]
        schema = body.get("generationConfig", {}).get("responseJsonSchema")
        model, stream = path.split("/models/")[1].split(":")[0], "streamGenerateContent" in path
    contents = [message.get("content", message.get("parts")) for message in messages]
    prompt = "".join(
        c if isinstance(c, str) else "".join(part.get("text", "") for part in c) for c in contents
    )
    return Seen(wire, model, prompt, schema, headers, body, stream, path)


def _tokens(prompt):
    """A rough count, kept away from the round numbers that would say that the prompt was cut."""
    count = len(prompt) // 4
    while count >= 1000 and ((count + 8) % 256 <= 16 or count % 1000 == 0):
        count += 1
    return count


def _pieces(text):
    size = len(text or "") // 6 + 1
    return [text[at : at + size] for at in range(0, len(text or ""), size)]


# Each wire gives the whole reply, and the same reply as a stream's events.


def _chat(model, text, reply, usage):
    head = {"id": "chat-1", "created": 1, "model": model, "provider": "loopback"}
    finish = {"filter": "content_filter"}.get(reply.finish, reply.finish)
    counts = dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"))
    if usage:
        counts = dict(zip(counts, (*usage[:2], sum(usage[:2])), strict=True))
        counts["prompt_tokens_details"] = {"cached_tokens": usage[2]}
    opening = {"role": "assistant"} | ({"reasoning_content": reply.thinking} if reply.thinking else {})
    choice = {"index": 0, "message": opening | {"content": text}, "finish_reason": finish}

    def chunk(delta, finish=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return head | {"object": "chat.completion.chunk", "choices": choices}

    events = [chunk(opening), *(chunk({"content": piece}) for piece in _pieces(text)), chunk({}, finish)]
    events += [chunk({}) | {"choices": [], "usage": counts}, "[DONE]"]
    return head | {"object": "chat.completion", "choices": [choice], "usage": counts}, events


def _responses(model, text, reply, usage):
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": model, "output": []}
    reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(reply.finish)
    content = [] if text is None else [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    summary = [{"type": "summary_text", "text": reply.thinking}] if reply.thinking else []
    whole = head | {
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": [{"type": "reasoning", "id": "rs_1", "summary": summary}, message | {"content": content}],
        "usage": usage
        and {
            "input_tokens": usage[0],
            "output_tokens": usage[1],
            "total_tokens": sum(usage[:2]),
            "input_tokens_details": {"cached_tokens": usage[2]},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }
    thought = {"type": "response.reasoning_summary_part.added", "item_id": "rs_1", "summary_index": 0}
    delta = {"type": "response.output_text.delta", "item_id": "msg_1", "output_index": 1, "content_index": 0}
    events = [
        {"type": "response.created", "response": head | {"status": "in_progress"}},
        *(thought | {"output_index": 0, "part": part} for part in summary),
        *(delta | {"delta": piece} for piece in _pieces(text)),
        {"type": f"response.{whole['status']}", "response": whole},
    ]
    return whole, [event | {"sequence_number": n} for n, event in enumerate(events)]


def _anthropic(model, text, reply, usage):
    stop = {"stop": "end_turn", "length": "max_tokens", "filter": "refusal"}.get(reply.finish, reply.finish)
    counts = {"input_tokens": None, "output_tokens": None}
    if usage:
        counts = {"input_tokens": usage[0] - usage[2], "output_tokens": usage[1]}
        counts["cache_read_input_tokens"] = usage[2]
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "usage": counts}
    blocks = [{"type": "thinking", "thinking": reply.thinking, "signature": "s"}] if reply.thinking else []
    blocks += [] if text is None else [{"type": "text", "text": text}]
    events = [{"type": "message_start", "message": head | {"content": []}}]
    for index, block in enumerate(blocks):
        kind, at = block["type"], {"index": index}
        events.append(at | {"type": "content_block_start", "content_block": block | {kind: ""}})
        for piece in _pieces(block[kind]):
            events.append(
                at | {"type": "content_block_delta", "delta": {"type": f"{kind}_delta", kind: piece}}
            )
        events.append(at | {"type": "content_block_stop"})
    events += [{"type": "message_delta", "delta": {"stop_reason": stop}, "usage": counts}]
    return head | {"content": blocks, "stop_reason": stop}, [*events, {"type": "message_stop"}]


def _google(model, text, reply, usage):
    finish = {"stop": "STOP", "length": "MAX_TOKENS", "filter": "SAFETY"}.get(reply.finish, reply.finish)
    names = ("promptTokenCount", "candidatesTokenCount", "cachedContentTokenCount")
    counts = {"usageMetadata": dict(zip(names, usage, strict=True))} if usage else {}
    thoughts = [{"text": reply.thinking, "thought": True}] if reply.thinking else []

    def chunk(parts, finish=None):
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish}
        return {"candidates": [candidate], "modelVersion": model, "responseId": "r1"} | counts

    events = [chunk([part]) for part in [*thoughts, *({"text": piece} for piece in _pieces(text))]]
    return chunk(thoughts + ([] if text is None else [{"text": text}]), finish), [*events, chunk([], finish)]


def _ollama(model, text, reply, usage):
    def chunk(**message):
        return {"model": model, "message": {"role": "assistant", "content": ""} | message, "done": False}

    end = {"done": True, "done_reason": reply.finish}
    if usage:
        end |= {"prompt_eval_count": usage[0], "eval_count": usage[1]}
    events = [chunk(thinking=reply.thinking), *(chunk(content=piece) for piece in _pieces(text))]
    return chunk(content=text) | end, [*events, chunk() | end]


_WIRES = {
    "ollama": _ollama,
    "chat": _chat,
    "responses": _responses,
    "anthropic": _anthropic,
    "google": _google,
}
