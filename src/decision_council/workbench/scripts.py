"""A seat's scripts."""

from collections.abc import Sequence
from contextlib import closing

from decision_council.protocol.base import Computation, Table
from decision_council.workbench.database import SLOTS, Database, Load
from decision_council.workbench.sandbox import CodeError, Sandbox, adapt, open_sandbox

SOURCE = "<python-input-1>"  # Monty's name for the first code after the prelude


def run_scripts(codes: Sequence[str], tables: Sequence[Table], load: Load) -> list[Computation]:
    """Runs each script in a sandbox of its own. A script's fault is its `error`; only `load` can raise."""
    if not codes:
        return []
    with SLOTS, closing(Database(tables, load)) as database:
        return [run_script(code, database) for code in codes]


def run_script(code: str, database: Database) -> Computation:
    with open_sandbox(database) as sandbox:
        try:
            echo(sandbox.run(adapt(code), SOURCE), sandbox)
        except CodeError as error:
            return Computation(code=code, output=sandbox.output, error=str(error))
        return Computation(code=code, output=sandbox.output)


def echo(last: object, sandbox: Sandbox) -> None:
    """Models expect a notebook's echo of the last value. The sandbox prints it, so that its limits hold."""
    if last is None:
        return
    try:
        sandbox.run("print(last)", SOURCE, last=last)
    except CodeError:
        raise CodeError("The value of the last line cannot be shown. Print what you need.") from None
