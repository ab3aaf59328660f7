"""What code does for a call: a search before it, and the work that its reply asks for after it."""

import asyncio
from typing import Any

from decision_council import workbench
from decision_council.engine.journal.sql import Journal
from decision_council.protocol import computing
from decision_council.protocol.base import Computation
from decision_council.protocol.claims import cited
from decision_council.protocol.decision_model import Model
from decision_council.protocol.events import Attempt, Call
from decision_council.protocol.packets import Material
from decision_council.protocol.record import Record
from decision_council.protocol.replies import Advice, Program, Script, Scripts
from decision_council.protocol.roles import ROLES
from decision_council.protocol.spec import Setup


async def search_note(setup: Setup, call: Call) -> str:
    from decision_council.inputs.research import search

    assert setup.searxng_url
    found = Material("Search results", await search(setup.searxng_url, call.queries))
    return f"\n\nThe search has been run for you. Use and cite only these results.\n{found}"


def _run_scripts(journal: Journal, record: Record, scripts: list[Script]) -> tuple[Computation, ...]:
    allowed = scripts[: computing.MAX_SCRIPTS]
    ran = workbench.run_scripts([script.code for script in allowed], computing.tables(record), journal.blob)
    if len(scripts) > len(allowed):
        refusal = f"Not run: a call may have {computing.MAX_SCRIPTS} scripts."
        ran.append(Computation(code=scripts[len(allowed)].code, output="", error=refusal))
    return tuple(
        each.model_copy(update={"purpose": scripts[place].purpose}) for place, each in enumerate(ran)
    )


def _run_model(journal: Journal, record: Record, program: Program) -> Model:
    tables = [{"name": name} for name in program.tables]
    model = Model.model_validate(program.model_dump() | {"tables": tables})
    if record.spec.standing:
        # The asker's value wins over one that the chair has retyped.
        given = {(each.name, each.unit): each for each in record.spec.standing.values_set}
        model = model.with_changes(inputs=[given.get((each.name, each.unit), each) for each in model.inputs])
    return workbench.run_model(model, computing.tables(record), journal.blob, record.spec.seed)


async def _results(journal: Journal, record: Record, call: Call, found: dict[str, Any]) -> dict[str, Any]:
    if call.queries:
        from decision_council.inputs.research import check_citations

        return {
            "citations": tuple(await check_citations(cited(found), record.spec.setup.allow_private_fetch))
        }
    reply = ROLES[call.role].reply.model_validate(found)
    if isinstance(reply, Scripts) and reply.scripts:
        return {"computations": await asyncio.to_thread(_run_scripts, journal, record, reply.scripts)}
    program = reply.amended_model if isinstance(reply, Advice) else reply
    if isinstance(program, Program) and (program.code.strip() or program.inputs or program.figures):
        return {"decision_model": await asyncio.to_thread(_run_model, journal, record, program)}
    return {}


async def complete(journal: Journal, record: Record, call: Call, attempt: Attempt) -> Attempt:
    """A judged attempt as it will be kept, so that nothing runs twice. Every driver calls this first."""
    if not attempt.reply:
        return attempt
    return attempt.model_copy(update=await _results(journal, record, call, attempt.reply))
