import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from decision_council import InputError, Result, aconvene, convene
from tests import fakes
from tests.cli.harness import PATIENCE, council, serve

__all__ = ["serve"]
QUICK = {"depth": "quick", "frame": False, "workbench": "off", "options": [fakes.RAISE, fakes.KEEP]}
EXAMPLES = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8"), re.S
)


def test_the_result_is_the_one_that_the_command_prints(serve, capsys, workspace):
    serve()
    (workspace / "README.md").write_text(
        "# Pro pricing\n\nPro subscribers pay $29, and a raise is overdue.\n"
    )
    result = convene(fakes.QUESTION, depth="quick")
    assert isinstance(result, Result)
    assert (result.status, result.sources, capsys.readouterr()) == ("complete", [], ("", ""))
    assert result.model_dump(mode="json") == council("show", result.run, "--json").json


def test_convene_works_inside_a_running_loop(serve):
    async def notebook():
        return convene(fakes.QUESTION, **QUICK)

    serve()
    assert asyncio.run(notebook()).status == "complete"


def test_convene_works_from_threads(serve):
    serve()
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda n: convene(f"Question {n}?", **QUICK), range(4)))
    assert [(each.question, each.status) for each in results] == [
        (f"Question {n}?", "complete") for n in range(4)
    ]


def test_twenty_councils_run_at_once(serve):
    chairs = threading.Barrier(20, timeout=PATIENCE)

    def script(role, prompt, schema):
        if role == "chair":
            chairs.wait()

    async def twenty():
        return await asyncio.gather(*(aconvene(f"Question {n}?", **QUICK) for n in range(20)))

    server = serve(script)
    assert len({result.run for result in asyncio.run(twenty()) if result.status == "complete"}) == 20
    assert len(server.requests) == 100


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"detph": None}, "Did you mean depth"),
        ({"context": "absent.txt"}, "absent.txt"),
        ({"options": "Only one"}, "at least two"),
        ({"models": ["openai:gpt-4o"], "max_cost": 0}, "over the limit"),
    ],
)
def test_bad_input_raises_before_any_call(serve, keywords, cause):
    server = serve()
    with pytest.raises(InputError, match=cause):
        convene(fakes.QUESTION, **keywords)
    assert server.requests == []


def test_out_alone_saves_the_verdict_and_an_unenforceable_limit_is_logged(serve, workspace, caplog):
    serve()
    (file,) = convene(fakes.QUESTION, out=workspace, max_cost=1, **QUICK).files
    assert "council-verdict" in file
    assert "cannot be enforced" in caplog.text


@pytest.mark.parametrize("number", range(2))
def test_the_documented_examples_run(serve, capsys, number):
    serve()
    exec(EXAMPLES[number], {})
    assert "Raise the price for new customers." in capsys.readouterr().out
