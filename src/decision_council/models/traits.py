"""What each model can do. Nothing else tells abilities from a name.

The user's word comes first, then what an Ollama server says of its model, then the name.
"""

import re
from collections.abc import Mapping

from decision_council.models import names
from decision_council.models.ollama import Card
from decision_council.protocol.spec import Setup, Traits

CAPABLE_BILLIONS = 6
BUILT_IN_CAPABLE_BILLIONS = 14
"""Higher, since the full method takes an hour on the processors that the built-in model usually has."""

_BILLIONS = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)b(?![a-z])")
_MILLIONS = re.compile(r"(?<![a-z\d.])(\d{2,3})m(?![a-z])")  # "1m" is a context size
_SEES = re.compile(
    r"(?<![a-z])(gpt-(4o|4\.1|[5-9])|claude|gemini|gemma-?[34]|llama-?4|grok-[4-9]|pixtral|llava|vision)"
    r"|[-\d]vl(?![a-z])"
)
_BLIND = re.compile(r"gpt-3|gpt-4(-\d{4})?$|gpt-oss|o[13]-mini|audio|search|spark|gemma-?3(n|.(1b|270m))")


def traits(model: str, setup: Setup | None = None, card: Card | None = None) -> Traits:
    setup = setup or Setup()
    provider, name = names.split(model)
    built_in, vendor = provider == "local", provider in names.VENDORS

    def listed(models: tuple[str, ...]) -> bool:
        return any(names.split(each) in ((provider, name), (None, name)) for each in models)

    billions = (card and card.billions) or _billions(name.lower())
    if built_in:
        small = (billions or 0) < BUILT_IN_CAPABLE_BILLIONS
    else:
        small = not vendor and billions is not None and billions < CAPABLE_BILLIONS
    sees = "vision" in card.abilities if card and card.abilities else _sees(provider, name.lower())
    return Traits(
        model=model,
        small=listed(setup.small_models) or (small and not listed(setup.capable_models)),
        built_in=built_in,
        # Google's terms for its search do not sit well with checking the pages that it cites.
        searches=vendor and (provider != "google" or setup.google_search),
        sees=not built_in and (sees or listed(setup.vision_models)),
        in_turn=built_in or (provider == "ollama" and not name.endswith("cloud")),
        server=provider or "base_url",
        vendor=names.vendor(model, setup.base_url) if provider or setup.base_url else "",
    )


def with_traits(setup: Setup, cards: Mapping[str, Card | None] | None = None) -> Setup:
    """`cards` is what servers said. Without any, a run keeps what it has already learnt from them."""
    known = {each.model: each for each in setup.traits if each.server == "ollama"} if cards is None else {}
    every = tuple(
        known.get(model) or traits(model, setup, (cards or {}).get(model)) for model in setup.every_model
    )
    can_search = bool(setup.searxng_url) or any(each.searches for each in every)
    return setup.model_copy(update={"traits": every, "can_search": can_search})


def _billions(name: str) -> float | None:
    sizes = [int(experts or 1) * float(size) for experts, size in _BILLIONS.findall(name)]
    return max(sizes or [int(size) / 1000 for size in _MILLIONS.findall(name)], default=None)


def _sees(provider: str | None, name: str) -> bool:
    maker = provider in ("openai", "anthropic", "google")
    return (maker or bool(_SEES.search(name))) and not _BLIND.search(name)
