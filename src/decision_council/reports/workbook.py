"""The decision model as a workbook, for someone who wants to check it or rebuild it."""

from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from decision_council.engine.result import Result, Verdict
from decision_council.protocol.decision_model import Model
from decision_council.protocol.language import split_unit
from decision_council.protocol.text import visible
from decision_council.reports import account, words, working

_WIDEST = 90
_NOT_IN_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


class Amount(NamedTuple):
    value: float | None
    unit: str = ""


Rows = Sequence[Sequence[str | Amount]]


def _number_format(amount: Amount, *, with_unit: bool) -> str:
    mark, rest = split_unit(amount.unit)
    if mark == "%":
        shown, unit = "0.0#%", rest
    else:
        shown, unit = "#,##0" if amount.value == round(amount.value or 0) else "#,##0.00##", amount.unit
    # A number format has its own syntax, and a length limit, so only plain characters go into it.
    plain = "".join(char for char in unit.strip()[:40] if char.isprintable() and char not in '"\\;')
    return f'{shown}" {plain}"' if with_unit and plain else shown


def _fill(cell: Cell, content: str | Amount, *, with_units: bool) -> None:
    if isinstance(content, Amount):
        cell.value = content.value
        cell.number_format = _number_format(content, with_unit=with_units)
    elif content:
        cell.value = visible(content).translate(_NOT_IN_XML)
        # Text that starts with = would be a formula: at once without the first, and when edited without the second.
        cell.data_type = "s"
        cell.quotePrefix = True
    cell.alignment = Alignment(vertical="top", wrap_text=isinstance(content, str))


def _add_sheet(book: Workbook, name: str, rows: Rows, *, with_units: bool = False) -> None:
    sheet = book.create_sheet(name)
    widths: dict[int, int] = {}
    for down, row in enumerate(rows, 1):
        for across, content in enumerate(row, 1):
            cell = sheet.cell(down, across)
            assert isinstance(cell, Cell)
            _fill(cell, content, with_units=with_units)
            cell.font = Font(name="Calibri", size=11, bold=down == 1)
            length = len(content) if isinstance(content, str) else 14 + len(content.unit)
            widths[across] = max(widths.get(across, 0), length)
    for across, width in widths.items():
        sheet.column_dimensions[get_column_letter(across)].width = min(width + 3, _WIDEST)
    sheet.freeze_panes = "A2"


def _summary(result: Result, ruling: Verdict, model: Model) -> Rows:
    lines = [words.title(result)]
    for notice in (words.superseded(result), words.status(result), words.failed_checks(result)):
        if notice:
            lines += [notice.headline, *notice.lines]
    lines += [
        ruling.bottom_line,
        words.stop(words.confidence(result, ruling)),
        working.likelihood(result, ruling),
        working.method(result, model),
        words.language(result).say(
            "The cells hold values, not formulas. To try other inputs: council whatif {run}", run=result.run
        ),
        account.footer(result),
    ]
    return [[line] for line in lines if line]


def _inputs(result: Result, model: Model) -> Rows:
    say = words.language(result).say
    header = [
        say("Input"),
        say("In the code"),
        say("Value"),
        say("Low"),
        say("High"),
        say("Unit"),
        say("Origin"),
    ]
    rows: list[Sequence[str | Amount]] = [header]
    for each in model.inputs:
        amounts = [Amount(value, each.unit) for value in (each.value, each.low, each.high)]
        rows.append([working.label(each), each.name, *amounts, each.unit, working.origin(result, each)])
    return rows


def _figures(result: Result, model: Model) -> Rows:
    say = words.language(result).say
    rows: list[Sequence[str | Amount]] = [[say("Figure"), say("In the code"), say("Value"), say("Unit")]]
    for each in model.figures:
        rows.append([working.label(each), each.name, Amount(each.value, each.unit), each.unit])
    return rows


def _odds(result: Result, model: Model) -> Rows:
    say, unit = words.language(result).say, working.outcome_unit(model)
    header = [say("Choice"), say("Share of tries ahead"), say("Low"), say("Median"), say("High"), say("Unit")]
    rows: list[Sequence[str | Amount]] = [header]
    for each in model.chances:
        amounts = [Amount(value, unit) for value in (each.low, each.median, each.high)]
        rows.append([words.option(result, each.option), Amount(each.share, "%"), *amounts, unit])
    return rows


def workbook(result: Result) -> bytes:
    ruling, model, say = result.verdict, result.model, words.language(result).say
    assert ruling and model
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.creator = "Decision Council"
    _add_sheet(book, say("The verdict"), _summary(result, ruling, model))
    _add_sheet(book, say("Inputs"), _inputs(result, model))
    _add_sheet(book, say("Figures"), _figures(result, model))
    for number, table in enumerate(model.tables, 1):
        rows = [[c.text if c.value is None else Amount(c.value, c.unit) for c in row] for row in table.rows]
        _add_sheet(book, say("Table {number}", number=number), rows, with_units=True)
    if model.chances:
        _add_sheet(book, say("Odds"), _odds(result, model))
    _add_sheet(book, say("Code"), [["Python"], *([line] for line in model.code.splitlines())])
    saved = BytesIO()
    book.save(saved)
    return saved.getvalue()
