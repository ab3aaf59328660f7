"""List prices in US dollars, from the table that ships with genai-prices. Nothing is fetched."""

from typing import TYPE_CHECKING

from decision_council.models.names import split

if TYPE_CHECKING:
    from genai_prices.types import AbstractUsage

MOST_SEARCHES = 6
"""In one call. Anthropic, OpenAI and OpenRouter are told so; Google takes no limit."""
TOKENS_A_SEARCH = 10_000
"""A generous guess at what one search adds to a call's input."""
USUAL_SEARCH_FEE = 0.01  # for a model that the table lists without one


def cost(name: str, input_tokens: int | None, output_tokens: int | None) -> float | None:
    """What so many uncached tokens cost, or None if that is unknown."""
    if input_tokens is None or output_tokens is None or not _listed(name):
        return None
    from genai_prices import Usage

    return billed(name, Usage(input_tokens=input_tokens, output_tokens=output_tokens))


def search_fee(name: str) -> float:
    """The most that one call pays for its searches. What they find is billed apart, as input tokens."""
    if not _listed(name):
        return 0.0
    from genai_prices import Usage

    return billed(name, Usage(web_searches=MOST_SEARCHES)) or MOST_SEARCHES * USUAL_SEARCH_FEE


def billed(name: str, usage: "AbstractUsage") -> float | None:
    """What a call cost, with cache reads and writes at their own rates, or None if that is unknown."""
    if not _listed(name):
        return None
    from genai_prices import calc_price

    provider, model = split(name)
    try:
        price = calc_price(usage, model, provider_id=provider)
    except (LookupError, ValueError):  # no such model, or counts that contradict each other
        return None
    return float(price.total_price) or None  # the table also holds models without a price


def _listed(name: str) -> bool:
    # Someone's own server charges what it likes, whatever it calls its models.
    return split(name)[0] not in (None, "ollama", "local")
