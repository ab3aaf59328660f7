"""A Chat Completions server for both sides: python -m benchmarks.speed.server FD, given a listening socket.

The first part of the path names a trial, and the trial's first word says how long calls take.
A GET of the trial returns what the server saw of it.
"""

import asyncio
import json
import random
import re
import socket
import sys
import time
from collections import defaultdict

import uvicorn

SECONDS, STALL = 2.0, 30.0
MEDIAN, SIGMA = 8.0, 0.5
CHUNKS, FIRST_CHUNK = 100, 0.2
WORDS = {"work": 100, "answer": 250, "straight": 500, "review": 200, "model": 150, "chair": 500}
ROLES = {
    "bottom_line": "chair",
    "ranking": "review",
    "advice": "straight",
    "scripts": "work",
    "code": "model",
}
MODEL = {
    "inputs": [{"name": "lost", "value": 0.15, "low": 0.05, "high": 0.45, "unit": "%"}],
    "code": "raised = 1200 * (1 - lost) * 49\nkept = 1200 * 29",
    "figures": [{"name": "raised", "unit": "USD"}, {"name": "kept", "unit": "USD"}],
}
SENTENCES = (
    "A higher price pays only if most current subscribers stay after they see it.",
    "Nobody has asked the newest customers what they compared the product with.",
    "A trial on new sign-ups is cheap to undo and would settle the question within a month.",
    "Support costs fall when the least committed accounts leave.",
)
trials = defaultdict(list)
chance = random.Random(1)


def prose(words):
    return " ".join(chance.choices(SENTENCES, k=max(words // 13, 1)))


def least(schema):
    if "anyOf" in schema:
        return None
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {key: least(part) for key, part in schema["properties"].items()}
    return {"string": prose(13), "array": [], "integer": 70, "number": 1, "boolean": False}[schema["type"]]


def ours(schema, prompt):
    reply = least(schema)
    role = next((name for field, name in ROLES.items() if field in reply), "answer")
    words = WORDS[role]
    if role == "review":
        letters = re.findall(r"^Response ([A-Z])$", prompt, re.M)
        critiques = [{"letter": letter, "critique": prose(words // len(letters))} for letter in letters]
        reply |= {"critiques": critiques, "ranking": letters}
    elif role == "chair":
        reply["recommendation"] = prose(words)
    elif role == "work":
        reply["scripts"] = [{"purpose": prose(words), "code": "print(1200 * 49)"}]
    elif role == "model":
        reply |= MODEL | {"plan": prose(words)}
    elif role == "straight":
        reply["advice"] = prose(words)
    else:
        reply["argument"] = prose(words)
    return role, json.dumps(reply)


def peers(body, prompt):
    if "<responses_to_evaluate>" not in prompt:
        role = "chair" if body["model"].endswith("chair") else "answer"
        return role, prose(WORDS[role])
    labels = [f"Response {letter}" for letter in "ABCDE"]
    ballot = json.dumps({"ranking": labels, "scores": dict(zip(labels, range(9, 4, -1), strict=True))})
    return "review", f"{prose(WORDS['review'])}\n```json\n{ballot}\n```"


def timing(trial):
    """When the first and the last of the text leave, and in how many pieces."""
    if trial.startswith("spread"):
        # Silent to the end, like a model that hides its thinking: the easiest to mistake for a stall.
        seconds = MEDIAN * chance.lognormvariate(0, SIGMA)
        return seconds, seconds, 2
    wait = STALL - SECONDS if trial.startswith("stall") and not trials[trial] else 0
    return wait + SECONDS * FIRST_CHUNK, wait + SECONDS, CHUNKS


def envelope(kind, **fields):
    return json.dumps({"id": "reply", "object": kind, "created": 1, "model": "bench", **fields})


def event(delta, finish=None, **fields):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return f"data: {envelope('chat.completion.chunk', choices=[choice], **fields)}\n\n"


async def app(scope, receive, send):
    async def begin(kind):
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", kind)]})

    async def write(text, at=0.0, more=False):
        await asyncio.sleep(arrived + at - time.time())
        await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

    arrived, trial, data = time.time(), scope["path"].split("/")[1], b""
    if scope["method"] == "GET":
        await begin(b"application/json")
        return await write(json.dumps(trials.pop(trial, [])))
    while (part := await receive()).get("more_body"):
        data += part["body"]
    body = json.loads(data + part["body"])
    prompt = "".join(message["content"] for message in body["messages"])
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    role, text = ours(schema, prompt) if schema else peers(body, prompt)
    first, last, chunks = timing(trial)
    trials[trial].append({"at": arrived, "role": role, "prompt": prompt, "schema": json.dumps(schema)})
    read, written = len(prompt) // 4, len(text) // 4
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    if not body.get("stream"):
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        await begin(b"application/json")
        return await write(envelope("chat.completion", choices=[choice], usage=usage), last)
    await begin(b"text/event-stream")
    for place in range(chunks):
        piece = text[len(text) * place // chunks : len(text) * (place + 1) // chunks]
        await write(event({"content": piece}), first + (last - first) * place / (chunks - 1), more=True)
    return await write(event({}, "stop", usage=usage) + "data: [DONE]\n\n")


if __name__ == "__main__":
    config = uvicorn.Config(app, lifespan="off", log_level="error", backlog=2048)
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
