"""200 councils on tables, over two servers and three workers, with a worker killed and Postgres crashed on the way.

Run from the repository's root, on Linux: bash -c 'source .ci/services && python -m benchmarks.team [COUNCILS]'
It fails unless every council has one verdict, right for its table, and no finished call was sent to a model twice.
"""

import asyncio
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx2

from decision_council.engine import Engine
from decision_council.engine.journal.postgres import PostgresJournal
from decision_council.frontends.team import tokens
from decision_council.protocol.events import load_event
from tests import sales
from tests.fakes import respond
from tests.loopback import Loopback, Reply
from tests.team.services import Process, database, service

COUNCILS = int(sys.argv[1]) if sys.argv[1:] else 200
AT_ONCE = max(COUNCILS // 10, 4)
MODEL_SECONDS, OUTAGE_SECONDS, LIMIT_SECONDS = 1, 5, 1800
VICTIM = "worker-0"


class Trial:
    def __init__(self):
        self.sent = defaultdict(list)
        """The model server's log: for each prompt, who sent it and when."""
        self.statuses, self.finished = Counter(), 0
        self.heard = defaultdict(threading.Event)
        self._answer = respond(sales.script)

    def model(self, seen):
        worker = seen.headers["authorization"].removeprefix("Bearer ")
        self.sent[seen.prompt].append((worker, time.monotonic()))
        self.heard[worker].set()
        return Reply(self._answer(seen).text, delay=MODEL_SECONDS)

    async def request(self, http, method, url, **options):
        """As a client would: again after a 503."""
        while True:
            reply = await http.request(method, url, **options)
            self.statuses[reply.status_code] += 1
            if reply.status_code != 503:
                return reply.raise_for_status()
            assert "Postgres" in reply.text or "Temporal" in reply.text, reply.text
            await asyncio.sleep(0.5)

    async def person(self, http, token, numbers, servers):
        """Starts each council on one server. Its table goes to the other, where it is also watched."""
        signed = {"Authorization": f"Bearer {token}"}
        for number in numbers:
            question = f"Should we raise Pro from $29 to $49? We have {1000 + number} subscribers."
            keyed = signed | {"Idempotency-Key": str(number)}
            one, other = servers[number % 2], servers[1 - number % 2]
            # The journal keeps equal tables once, so each gets a row of its own.
            table = sales.CSV + b"2025-01-01,new%d,0\n" % number
            url = f"{other}/api/attachments?name=sales.csv"
            item = (await self.request(http, "POST", url, content=table, headers=signed)).json()
            body = {"question": question, "attachments": [item]}
            run = (await self.request(http, "POST", f"{one}/api/runs", json=body, headers=keyed)).json()
            url = f"{other}/api/runs/{run['run']}/events"
            while "event: end" not in (await self.request(http, "GET", url, headers=signed)).text:
                pass
            self.finished += 1

    async def _mid_call(self, finished, worker):
        while self.finished < finished:
            await asyncio.sleep(0.1)
        self.heard[worker].clear()
        assert await asyncio.to_thread(self.heard[worker].wait, 60), f"{worker} makes no calls"

    async def faults(self, journal, victim):
        await self._mid_call(COUNCILS // 3, VICTIM)
        victim.close()
        self.killed_at = time.monotonic()
        with journal.transaction(write=False) as execute:
            rows = execute("SELECT run, body FROM events WHERE body::json ->> 'type' = 'attempt'").fetchall()
        self.recorded_at_kill = {(run, load_event(body).call) for run, body in rows}

        await self._mid_call(COUNCILS * 3 // 5, "worker-1")
        for command, pause in ((["stop", "-m", "immediate"], OUTAGE_SECONDS), (["start"], 0)):
            await asyncio.to_thread(
                subprocess.run, [service("TEST_PG_CTL"), *command], check=True, stdout=subprocess.DEVNULL
            )
            await asyncio.sleep(pause)

    async def run(self, journal, servers, victim):
        people = [tokens.issue(journal, f"person {n}")[1] for n in range(AT_ONCE)]
        numbers = iter(range(COUNCILS))
        with suppress(TimeoutError):
            async with (
                httpx2.AsyncClient(timeout=120, trust_env=False) as http,
                asyncio.timeout(LIMIT_SECONDS),
            ):
                asking = (self.person(http, token, numbers, servers) for token in people)
                await asyncio.gather(self.faults(journal, victim), *asking)


def judge(trial, engine, workers):
    records = [engine.record(card.run) for card in engine.history()]
    results = [engine.result(record.run) for record in records]
    calls = {task.prompt: (record.run, task.call.id) for record in records for task in record.tasks()}
    assert len(calls) == sum(len(record.tasks()) for record in records), "two calls share a prompt"
    assert calls.keys() == trial.sent.keys(), "the model server's log and the journal name different calls"
    repeated = {prompt: senders for prompt, senders in trial.sent.items() if len(senders) > 1}
    moved = [
        senders[1][1] - trial.killed_at
        for prompt, senders in repeated.items()
        if len(senders) == 2 and senders[0][0] == VICTIM and calls[prompt] not in trial.recorded_at_kill
    ]
    verdicts = sum(result.status == "complete" and bool(result.verdict) for result in results)
    once = sum(
        sum(len(t.attempts) for t in record.tasks() if t.call.role == "chair") == 1 for record in records
    )
    held = sum(len(worker.lines("reply held back")) for worker in workers)
    figures = {
        "runs in the journal": len(records),
        "complete, with a verdict": verdicts,
        "verdicts recorded exactly once": once,
        "calls": len(calls),
        "requests at the model server": sum(map(len, trial.sent.values())),
        "finished calls paid twice": len(repeated) - len(moved),
        "calls in flight on the killed worker, sent again": len(moved),
        "seconds until the last of those had moved": round(max(moved, default=0), 1),
        "replies held in memory while Postgres was down": held,
        "answers of 503": trial.statuses[503],
    }
    print("\n".join(f"{name}: {value}" for name, value in figures.items()))
    for prompt, senders in repeated.items():
        print(
            *calls[prompt],
            *(f"{who} at {when - trial.killed_at:+.1f} s" for who, when in senders),
            file=sys.stderr,
        )
    for result in results:
        sales.check(result.model_dump(mode="json"))
    both_faults_bit = moved and held
    return len(records) == verdicts == once == COUNCILS and len(repeated) == len(moved) and both_faults_bit


def usage(process):
    """CPU seconds, with those of the scripts and queries that it ran, and its own peak megabytes."""
    proc = Path(f"/proc/{process.popen.pid}")
    ticks = sum(map(int, (proc / "stat").read_text().split()[13:17]))
    peak = (proc / "status").read_text().partition("VmHWM:")[2].split()[0]
    return f"{ticks / 100:.0f} s of CPU, {int(peak) // 1024} MB"


def main():
    trial = Trial()
    with tempfile.TemporaryDirectory() as folder, database() as url, ExitStack() as stack:
        models = stack.enter_context(Loopback(trial.model))
        shared = {"COUNCIL_DATABASE_URL": url, "COUNCIL_TEMPORAL_ADDRESS": service("TEST_TEMPORAL_ADDRESS")}

        def spawn(variables, *arguments):
            return stack.enter_context(closing(Process(Path(folder), shared | variables, *arguments)))

        # A second attempt beside a slow one is paid for on purpose, and would blur the count.
        settings = {"COUNCIL_MODEL": "fake", "COUNCIL_BASE_URL": models.url, "COUNCIL_SECOND_ATTEMPTS": "0"}
        servers = [spawn(settings, "serve", "--port", "0") for _ in range(2)]
        workers = [spawn({"COUNCIL_API_KEY": f"worker-{n}"}, "worker") for n in range(3)]
        addresses = [process.ready() for process in (*servers, *workers)][:2]
        journal, began = PostgresJournal(url), time.monotonic()
        asyncio.run(trial.run(journal, addresses, workers[0]))
        print(f"seconds: {time.monotonic() - began:.0f}")
        for name, processes in (("servers", servers), ("surviving workers", workers[1:])):
            print(f"{name}: {'; '.join(map(usage, processes))}")
        with journal.transaction(write=False) as execute:
            (size,) = execute("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables").fetchone()
        print(f"journal: {size // COUNCILS // 1024} KB a council")
        return judge(trial, Engine(journal), workers)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
