"""Lenses: ways of working on a problem, each a text file."""

import re
from functools import cache
from importlib.resources import files

from decision_council.protocol.base import Frozen

QUICK = ("contrarian", "first_principles", "executor")
STANDARD = ("contrarian", "first_principles", "expansionist", "outsider", "executor")
# The first two need no field or person named, so they sit when the framer picks nobody.
SPECIALISTS = ("historian", "pre_mortem", "domain_expert", "stakeholder")
PANELS = {"quick": QUICK, "standard": STANDARD, "deep": (*STANDARD, *SPECIALISTS[:2])}


class Lens(Frozen):
    id: str
    name: str
    text: str

    @property
    def summary(self) -> str:
        return self.text.split("\n\n")[0]

    @property
    def sees_evidence(self) -> bool:
        # A cold read is worth something only while it stays cold.
        return self.id != "outsider"


def seat_id(name: str) -> str:
    return re.sub(r"\W+", "_", name.strip().casefold()).strip("_").removeprefix("the_")


def parse_lens(stem: str, text: str) -> Lens:
    """A first line of `# Name` names the lens; without one the file's name does."""
    text = "\n".join(text.strip().splitlines())
    if heading := re.match(r"#+ *(.+)\n*", text):
        return Lens(id=seat_id(stem), name=heading[1].strip(), text=text[heading.end() :])
    return Lens(id=seat_id(stem), name=seat_id(stem).replace("_", " ").title(), text=text)


@cache
def built_in() -> tuple[Lens, ...]:
    paths = [path for path in files(__name__).iterdir() if path.name.endswith(".md")]
    paths.sort(key=lambda path: path.name)
    return tuple(parse_lens(path.name.removesuffix(".md"), path.read_text("utf-8")) for path in paths)
