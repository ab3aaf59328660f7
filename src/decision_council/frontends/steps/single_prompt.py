"""One prompt that has any chatbot play the whole council."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from decision_council.inputs import intake
from decision_council.inputs.settings import Settings
from decision_council.protocol.lenses import PANELS
from decision_council.protocol.packets import Material


def single_prompt(question: str | None, settings: Settings) -> str:
    lenses, seats = intake.panel(settings)
    known = {lens.id: lens for lens in lenses}
    source = Path(__file__).with_suffix(".md").read_text("utf-8")
    template = Environment(undefined=StrictUndefined, trim_blocks=True).from_string(source)
    return template.render(
        question=question is not None and Material("Decision", intake.checked_text(question, "question")),
        lenses=[known[seat] for seat in seats or PANELS[settings.depth or "standard"]],
    )
