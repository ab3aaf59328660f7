"""The chair's declared calculations as a small spreadsheet that can be worked again with other inputs."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from decision_council.protocol.replies import Calculation, Input, Verdict
from decision_council.protocol.verdict.expression import Formula, Unworkable, key, parse
from decision_council.protocol.verdict.rounding import rounds_to

MAX_CALCULATIONS = 40
MAX_INPUTS = 20
MAX_NAME = 100


def is_percent(unit: str | None) -> bool:
    return bool(unit and re.match(r"\s*(?:%|per ?cent|pct)", unit, re.IGNORECASE))


@dataclass
class Row:
    calculation: Calculation
    formula: Formula | None = None
    problem: str = ""
    inputs: dict[str, Input] = field(default_factory=dict)
    """The formula's variables that stand for an input..."""
    complements: dict[str, Input] = field(default_factory=dict)
    """...for one minus an input, as 0.85 does for a churn of 0.15..."""
    earlier: dict[str, int] = field(default_factory=dict)
    """...and for the result of an earlier row."""


class Sheet:
    def __init__(self, verdict: Verdict) -> None:
        self.rows: list[Row] = []
        self._names: dict[str, str] = {}
        self._scope: dict[str, Input | int] = {}
        for calculation in verdict.calculations[:MAX_CALCULATIONS]:
            self._add(calculation)
        # 15 with the unit "%" may be meant as 15 or as 0.15: take whichever the chair's results bear out.
        self._as_written = set(filter(self._over_100, self.inputs()))
        self._scaled: set[Input] = set()
        doubtful = {i for i in self.inputs() if is_percent(i.unit) and abs(i.value) >= 1} - self._as_written
        if doubtful:
            as_written, self._scaled = self._distance(), doubtful
            if as_written < self._distance():
                self._scaled = set()

    def inputs(self, rows: set[int] | None = None) -> list[Input]:
        """The inputs that these rows, or all rows, really use."""
        chosen = (row for at, row in enumerate(self.rows) if rows is None or at in rows)
        return list(dict.fromkeys(i for row in chosen for i in (row.inputs | row.complements).values()))

    def display_scale(self, item: Input) -> float:
        in_points = item in self._scaled or item in self._as_written or abs(item.value) > 5
        return 100 if is_percent(item.unit) and not in_points else 1

    def find(self, name: str) -> int | None:
        named = [at for at, row in enumerate(self.rows) if key(row.calculation.name) == key(name) != ""]
        return named[-1] if named else None

    def behind(self, rows: set[int]) -> set[int]:
        """These rows and all that flow into them."""
        rows = set(rows)
        for at in reversed(range(len(self.rows))):
            if at in rows:
                rows.update(self.rows[at].earlier.values())
        return rows

    def work(self, changed: Mapping[Input, float], *, trusting: bool = False) -> list[float | Unworkable]:
        """Each row's value. When `trusting`, a row builds on the results claimed before it."""
        results: list[float | Unworkable] = []
        for row in self.rows:
            values = {v: self._number(i, changed) for v, i in row.inputs.items()}
            values |= {v: 1 - self._number(i, changed) for v, i in row.complements.items()}
            try:
                for variable, at in row.earlier.items():
                    result = self.rows[at].calculation.result if trusting else results[at]
                    if isinstance(result, Unworkable):
                        raise Unworkable("it rests on a calculation that could not be")
                    values[variable] = result
                results.append(row.formula.value(values) if row.formula else Unworkable(row.problem))
            except Unworkable as error:
                results.append(error)
        return results

    def _number(self, item: Input, changed: Mapping[Input, float]) -> float:
        return changed.get(item, item.value) / (100 if item in self._scaled else 1)

    def _distance(self) -> float:
        pairs = zip(self.work({}), (row.calculation.result for row in self.rows), strict=True)
        return sum(1 if isinstance(a, Unworkable) else abs(a - b) / (abs(a) + abs(b) or 1) for a, b in pairs)

    def _over_100(self, item: Input) -> bool:
        """Whether a formula itself treats this percentage as so many in a hundred."""
        return is_percent(item.unit) and any(
            not isinstance(node.op, ast.Mult)
            and row.inputs.get(getattr(a, "id", "")) == item
            and row.formula.literals.get(getattr(b, "id", "")) == 100
            for row in self.rows
            if row.formula and item in row.inputs.values()
            for node in ast.walk(row.formula.tree)
            if isinstance(node, ast.BinOp)
            for a, b in ((node.left, node.right), (node.right, node.left))
        )

    def _add(self, calculation: Calculation) -> None:
        own = calculation.inputs[:MAX_INPUTS]
        for item in own:
            self._declare(item.name, self._meaning(item))
        row = Row(calculation)
        try:
            row.formula = parse(calculation.expression, self._names)
        except Unworkable as error:
            row.problem = str(error)
        else:
            self._bind(row, row.formula, own)
        self._declare(calculation.name, len(self.rows))
        self.rows.append(row)

    def _declare(self, name: str, meaning: Input | int) -> None:
        if len(name) <= MAX_NAME:
            self._names[name] = key(name)
            self._scope[key(name)] = meaning

    def _meaning(self, item: Input) -> Input | int:
        """An input that repeats an earlier input or result is that one, so a change flows through both."""
        before = self._scope.get(key(item.name))
        if isinstance(before, Input) and before.value == item.value:
            return before
        if isinstance(before, int) and rounds_to(self.rows[before].calculation.result, item.value):
            return before
        row = self._row_claiming(item.value)
        return item if row is None else row

    def _row_claiming(self, value: float) -> int | None:
        # A small or round number may equal an earlier result by chance.
        if abs(value) < 100 or len(f"{abs(value):.0f}".rstrip("0")) < 3:
            return None
        return next((at for at, row in enumerate(self.rows) if row.calculation.result == value), None)

    def _bind(self, row: Row, formula: Formula, own: list[Input]) -> None:
        meanings = {variable: self._scope[name] for variable, name in formula.names.items()}
        # Chairs often declare inputs and then write the expression in numbers.
        unused = [m for i in own if (m := self._scope.get(key(i.name))) not in meanings.values()]
        spare = [meaning for meaning in unused if isinstance(meaning, Input)]
        for variable, number in formula.literals.items():
            if same := [i for i in spare if i.value == number != 1]:
                meanings[variable] = same[0]
            elif rest := [i for i in spare if 0 < number < 1 and abs(1 - i.value - number) < 1e-9]:
                row.complements[variable] = rest[0]
            elif (at := self._row_claiming(number)) is not None:
                meanings[variable] = at
        row.inputs = {v: m for v, m in meanings.items() if isinstance(m, Input)}
        row.earlier = {v: m for v, m in meanings.items() if isinstance(m, int)}
