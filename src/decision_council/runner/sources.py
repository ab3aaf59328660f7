"""The web, for the calls that need it: search results in, checked citations out."""

from decision_council.protocol.claims import cited
from decision_council.protocol.events import Attempt, Call
from decision_council.protocol.packets import Material
from decision_council.protocol.spec import Setup


async def search_note(setup: Setup, call: Call) -> str:
    from decision_council.inputs.research import search

    assert setup.searxng_url
    found = Material("Search results", await search(setup.searxng_url, call.queries))
    return f"\n\nThe search has been run for you. Use and cite only these results.\n{found}"


async def with_citations(setup: Setup, call: Call, attempt: Attempt) -> Attempt:
    if not (call.queries and attempt.reply):
        return attempt
    from decision_council.inputs.research import check_citations

    pages = await check_citations(cited(attempt.reply), setup.allow_private_fetch)
    return attempt.model_copy(update={"citations": tuple(pages)})
