"""Turns the calculations of a format 1 verdict into a decision model, so that its inputs can still be moved."""

import ast
import keyword
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Collection
from itertools import chain, combinations, islice
from typing import Any

Json = dict[str, Any]

_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
}
_BUILT_IN: dict[str, Callable[..., float]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "pow": math.pow,
    "round": lambda value, places=0: round(value, int(places)),
}
_FROM_MATH = {name: getattr(math, name) for name in ("ceil", "floor", "sqrt", "exp", "log")}
_FUNCTIONS = _BUILT_IN | _FROM_MATH
_RESERVED = {*_FUNCTIONS, "math", "sql", "print", "sum"}
_SIGNS = str.maketrans(
    {"×": "*", "·": "*", "÷": "/", "^": "**", "−": "-", "–": "-", "$": "", "€": "", "£": ""}
)
_ORIGINS = {"brief": "given", "source": "source", "assumption": "assumption"}
_NOT_ARITHMETIC = (SyntaxError, ArithmeticError, ValueError, TypeError, KeyError, RecursionError)


def _key(name: str) -> str:
    """Monthly Churn and monthly_churn are one name."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))


def _is_percent(declared: Json) -> bool:
    return bool(re.match(r"\s*(?:%|per ?cent|pct)", declared.get("unit") or "", re.IGNORECASE))


def _unit(declared: Json) -> str:
    return "%" if _is_percent(declared) else declared.get("unit") or ""


def _value(node: ast.expr, values: dict[str, float]) -> float:
    match node:
        case ast.Constant(int() | float() as number):
            result = float(number)
        case ast.Name(name):
            result = values[name]
        case ast.UnaryOp(ast.USub(), operand):
            result = -_value(operand, values)
        case ast.BinOp(left, sign, right):
            result = _OPERATORS[type(sign)](_value(left, values), _value(right, values))
        case ast.Call(ast.Name(name), arguments, []):
            result = _FUNCTIONS[name](*(_value(argument, values) for argument in arguments))
        case _:
            raise ValueError("not plain arithmetic")
    if not abs(result) < 1e100:
        raise OverflowError
    return result


class _Program:
    """`in_points` names the percentages that the expressions take as 15, and not as 0.15."""

    def __init__(self, calculations: list[Json], in_points: Collection[str]) -> None:
        self.in_points = in_points
        self.inputs: list[Json] = []
        self.figures: list[Json] = []
        self.lines: list[str] = []
        self.values: dict[str, float] = {}
        self.scope: dict[str, str] = {}
        """From a declared name to the code that stands for it."""
        self.declared: dict[str, float] = {}
        self.results: dict[float, str] = {}
        """From a claimed result to its code, where it is too odd a number to recur by chance."""
        self.figure_of: dict[str, str] = {}
        self.error = 0.0
        """How far the values are from those that the chair claimed."""
        for calculation in calculations:
            for item in calculation.get("inputs", []):
                self._declare(item)
            try:
                self._calculate(calculation)
            except _NOT_ARITHMETIC:
                self.error += 1

    def _variable(self, name: str) -> str:
        variable = _key(name) or "figure"
        if not variable.isidentifier() or keyword.iskeyword(variable) or variable in _RESERVED:
            variable = f"value_{re.sub(r'[^a-z0-9_]', '', variable)}"
        numbered = chain([variable], (f"{variable}_{number}" for number in range(2, 1000)))
        return next(each for each in numbered if each not in self.values)

    def _declare(self, item: Json) -> None:
        """An input that repeats an earlier input or result is that one, so a change flows through both."""
        key, value = _key(item["name"]), item["value"]
        rounding = 0.005 if key in self.figure_of else 0
        if key in self.declared and math.isclose(self.declared[key], value, rel_tol=rounding):
            return
        self.declared[key] = value
        if value in self.results:
            self.scope[key] = self.results[value]
            return
        variable = self.scope[key] = self._variable(item["name"])
        if _is_percent(item) and (abs(value) >= 1 or key in self.in_points):
            value /= 100
            if key in self.in_points:
                self.scope[key] = f"({variable} * 100)"
        self.values[variable] = value
        origin = _ORIGINS[item.get("origin", "assumption")]
        label = item["name"].replace("_", " ")
        self.inputs.append(
            {"name": variable, "label": label, "value": value, "unit": _unit(item), "origin": origin}
        )

    def _number(self, written: str, unused: list[str]) -> str:
        """Chairs often declared an input, and then wrote the expression in numbers."""
        number = float(written.rstrip("% ")) / (100 if "%" in written else 1)
        for code in unused:
            value = _value(ast.parse(code, mode="eval").body, self.values)
            if math.isclose(value, number) and number != 1:
                return code
            if 0 < number < 1 and math.isclose(1 - value, number):
                return f"(1 - {code})"
        return self.results.get(number) or (repr(number) if "%" in written else written)

    def _code(self, calculation: Json) -> str:
        sides = re.split("[=≈]", calculation["expression"][:500].lower().translate(_SIGNS))
        text = next((side for side in sides if re.search(r"[-+*/(]| x ", side)), sides[0])
        text = re.sub(r"\bln\(", "log(", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
        keys = sorted((key for key in self.scope if not key.isdigit()), key=len, reverse=True)
        names = "|".join(key.replace("_", "[ _]*") for key in keys if key) or "(?!)"
        token = re.compile(rf"(?<![\w.])(?:({names})(?![\w(])|(\d*\.?\d+(?:e[-+]?\d+)?(?: ?%)?)(?!\w)|x\b)")
        code_of = {key.replace("_", ""): code for key, code in self.scope.items()}

        def named(match: re.Match[str]) -> str:
            return code_of[re.sub("[ _]", "", match[1])]

        used = {named(match) for match in token.finditer(text) if match[1]}
        own = [self.scope[_key(item["name"])] for item in calculation.get("inputs", [])]
        unused = [code for code in own if code not in used]

        def replaced(match: re.Match[str]) -> str:
            if match[1]:
                return named(match)
            return self._number(match[2], unused) if match[2] else "*"

        return " ".join(token.sub(replaced, text).split())

    def _calculate(self, calculation: Json) -> None:
        tree = ast.parse(self._code(calculation), mode="eval").body
        value, claimed, name = _value(tree, self.values), calculation["result"], calculation.get("name", "")
        code, variable = ast.unparse(tree), self._variable(name)
        readings = [value, value * 100] if _is_percent(calculation) else [value]
        nearest = min(readings, key=lambda reading: abs(reading - claimed))
        self.error += abs(nearest - claimed) / (abs(nearest) + abs(claimed) or 1)
        for item in self.inputs:
            # Both readings of 0.5% give the same result where the expression itself divides by 100.
            if item["unit"] == "%" and re.search(
                rf"\b{item['name']} / 100\b|\b100 [-+] {item['name']}\b", code
            ):
                self.error += 0.001
        self.scope[_key(name)] = variable
        if _is_percent(calculation) and nearest == value and abs(value) > 1:
            code, value, self.scope[_key(name)] = f"({code}) / 100", value / 100, f"({variable} * 100)"
        self.values[variable], self.declared[_key(name)], self.figure_of[_key(name)] = (
            value,
            claimed,
            variable,
        )
        if len(f"{abs(claimed):.0f}".rstrip("0")) >= 3:
            self.results[claimed] = self.scope[_key(name)]
        self.lines.append(f"{variable} = {code}")
        label = name.replace("_", " ")
        self.figures.append({"name": variable, "label": label, "unit": _unit(calculation), "value": value})

    @property
    def code(self) -> str:
        body = "\n".join(self.lines)
        imported = [name for name in _FROM_MATH if re.search(rf"\b{name}\(", body)]
        return f"from math import {', '.join(imported)}\n\n{body}" if imported else body


def _program(calculations: list[Json]) -> _Program:
    """15 with the unit % may be used as 15 or as 0.15. The chair's own results show which."""
    inputs = [item for calculation in calculations for item in calculation.get("inputs", [])]
    shares = sorted({_key(item["name"]) for item in inputs if _is_percent(item)})
    readings = chain.from_iterable(combinations(shares, size) for size in range(len(shares) + 1))
    programs = (_Program(calculations, reading) for reading in [*islice(readings, 32), shares])
    return min(programs, key=lambda program: round(program.error, 9))


def as_model(verdict: Json) -> Json | None:
    """None without calculations, or where those that decide are not plain arithmetic."""
    program = _program(verdict.get("calculations", [])[:40])
    if not program.figures:
        return None
    used = set(re.findall(r"\w+", "\n".join(line.partition("=")[2] for line in program.lines)))
    inputs = [item for item in program.inputs if item["name"] in used]
    model = {"inputs": inputs, "code": program.code, "figures": program.figures}
    if not (comparison := verdict.get("comparison")):
        return model
    chosen, rival = (program.figure_of.get(_key(comparison[side])) for side in ("chosen", "rival"))
    if not chosen or not rival or chosen == rival:
        return None
    runner_up = verdict.get("runner_up")
    options = [
        verdict["choice"],
        runner_up if runner_up not in (None, verdict["choice"]) else comparison["rival"],
    ]
    lead = program.values[chosen] - program.values[rival]
    if comparison["better"] == "lower":
        lead = -lead
    return model | {
        "outcomes": [{"option": options[0], "figure": chosen}, {"option": options[1], "figure": rival}],
        "better": comparison["better"],
        "winner": None if lead == 0 else options[0 if lead > 0 else 1],
    }
