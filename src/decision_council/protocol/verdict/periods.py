"""Follows "a month" and "a year" through a declared calculation, which can add up rightly and still mix them."""

import ast
import re

from decision_council.protocol.verdict.sheet import Row, Sheet
from decision_council.protocol.verdict.units import PERIOD

_NAMES = {"d": "daily", "w": "weekly", "m": "monthly", "q": "quarterly", "y": "yearly", "a": "yearly"}
_TIMELESS = "timeless"
# A factor in one of these may be what turns one period into another.
_TIME = re.compile(
    r"hour|hr\b|day|night|week|month|quarter|year|season|term|period|cycle|shift|time|payment|instal|bill|^$"
)


class Mixed(Exception):
    """What is wrong, worded to follow the calculation's name."""


def _of_unit(unit: str | None) -> str | None:
    """None where it cannot be told."""
    words = f" {(unit or '')[:40].lower()}"
    if period := PERIOD.search(words):
        return None if "%" in words else _NAMES[(period[1] or period[2])[0]]
    return None if _TIME.search(words.strip()) else _TIMELESS


def _of_node(node: ast.expr, known: dict[str, str | None]) -> str | None:
    if isinstance(node, ast.Name):
        return known.get(node.id)
    if not isinstance(node, ast.BinOp):
        return None
    left, right = _of_node(node.left, known), _of_node(node.right, known)
    if isinstance(node.op, ast.Add | ast.Sub):
        periods = {left, right} - {None, _TIMELESS}
        if len(periods) > 1:
            raise Mixed(f"puts a {left} amount and a {right} one together")
        return periods.pop() if periods else left and right
    if isinstance(node.op, ast.Mult | ast.Div) and right == _TIMELESS:
        return left
    return right if isinstance(node.op, ast.Mult) and left == _TIMELESS else None


def mixed(sheet: Sheet, row: Row) -> str | None:
    if not row.formula:
        return None
    known = {name: _TIMELESS if value in (1, 100) else None for name, value in row.formula.literals.items()}
    known |= {name: _of_unit(item.unit) for name, item in (row.inputs | row.complements).items()}
    known |= {name: _of_unit(sheet.rows[at].calculation.unit) for name, at in row.earlier.items()}
    try:
        worked, claimed = _of_node(row.formula.tree, known), _of_unit(row.calculation.unit)
    except Mixed as problem:
        return str(problem)
    differ = len({worked, claimed} - {None, _TIMELESS}) > 1
    return f"is given as {claimed}, but its inputs make it {worked}" if differ else None
