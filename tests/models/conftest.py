from contextlib import aclosing

import pytest

from decision_council.models.hosted import Hosted
from tests.loopback import Loopback
from tests.models.bench import Bench


@pytest.fixture
async def bench(monkeypatch):
    bench = Bench()
    with Loopback(lambda seen: bench.reply(seen) if callable(bench.reply) else bench.reply) as bench.server:
        for name, value in bench.server.environ.items():
            monkeypatch.setenv(name, value)
        async with aclosing(Hosted(bench.server.url, None)) as bench.hosted:
            yield bench
