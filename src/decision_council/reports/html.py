"""The HTML report: one page that loads and runs nothing."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from decision_council.engine.result import Result
from decision_council.protocol.language import Language
from decision_council.protocol.text import visible
from decision_council.reports import account, bars, chart, markdown, tally, words, working


def _as_text(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _signed(text: str) -> Markup:
    """Browsers break a line between a minus and a currency sign, and a loss then reads as a gain."""
    escaped = str(escape(visible(text)))
    return Markup(re.sub(r"[−+-][$€£¥₹₩][\d.,]+", r'<span class="signed">\g<0></span>', escaped))


def _emphasised(line: str) -> Markup:
    spans = map(_signed, markdown.spans(line))
    return Markup().join(Markup("<strong>{}</strong>").format(s) if n % 2 else s for n, s in enumerate(spans))


@pass_context
def _say(context: Context, text: str, /, **values: object) -> str:
    result = context.get("result")
    return (words.language(result) if result else Language()).say(text, **values)


def environment() -> Environment:
    """A new one each time, so a caller may add templates. `_verdict.html` needs only `result`."""
    env = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    env.globals.update(words=words, tally=tally, account=account, working=working, bars=bars)
    env.globals.update(say=_say, draw=chart.draw, stretches=markdown.stretches, numeric=markdown.numeric)
    env.filters.update(signed=_signed, emphasised=_emphasised)
    return env


def stylesheet() -> str:
    return files(__package__).joinpath("templates", "report.css").read_text(encoding="utf-8")


_own_environment = cache(environment)


def page(result: Result) -> str:
    css = stylesheet()
    digest = b64encode(sha256(css.encode()).digest()).decode()
    return (
        _own_environment().get_template("report.html").render(result=result, css=Markup(css), digest=digest)
    )
