"""What each model can do. Nothing else tells abilities from a name."""

import re

from decision_council.models import names
from decision_council.protocol.spec import Setup, Traits

CAPABLE_BILLIONS = 14
_SIZE = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b(?![a-z])", re.IGNORECASE)


def traits(model: str) -> Traits:
    built_in, hosted = names.is_local(model), names.has_search(model)
    provider = names.split(model)[0]
    billions = max(map(float, _SIZE.findall(model)), default=0)
    return Traits(
        model=model,
        small=built_in and billions < CAPABLE_BILLIONS,
        built_in=built_in,
        searches=hosted,
        sees=hosted,
        in_turn=provider in ("local", "ollama"),
        server=provider or "base_url",
    )


def with_traits(setup: Setup) -> Setup:
    every = tuple(
        traits(model).model_copy(update={"vendor": names.vendor(model, setup.base_url)})
        for model in setup.every_model
    )
    can_search = bool(setup.searxng_url) or any(each.searches for each in every)
    return setup.model_copy(update={"traits": every, "can_search": can_search})
