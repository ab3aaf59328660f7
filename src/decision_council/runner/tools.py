"""What code does for a call: a search before it, and the work that its reply asks for after it."""

from decision_council.engine.journal.sql import Journal
from decision_council.protocol.claims import cited
from decision_council.protocol.events import Attempt, Call
from decision_council.protocol.packets import Material
from decision_council.protocol.record import Record
from decision_council.protocol.spec import Setup


async def search_note(setup: Setup, call: Call) -> str:
    from decision_council.inputs.research import search

    assert setup.searxng_url
    found = Material("Search results", await search(setup.searxng_url, call.queries))
    return f"\n\nThe search has been run for you. Use and cite only these results.\n{found}"


async def complete(journal: Journal, record: Record, call: Call, attempt: Attempt) -> Attempt:
    """A judged attempt as it will be kept. Every driver calls this before it submits one."""
    if not (call.queries and attempt.reply):
        return attempt
    from decision_council.inputs.research import check_citations

    pages = await check_citations(cited(attempt.reply), record.spec.setup.allow_private_fetch)
    return attempt.model_copy(update={"citations": tuple(pages)})
