"""Arithmetic that a model wrote. It is parsed, never run, and every value is a float, so no step is slow."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from decision_council.protocol.figures import read

MAX_LENGTH = 500

_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "sum": lambda *terms: sum(terms),
    "round": lambda value, places=0: round(value, int(places)),
    "ceil": math.ceil,
    "floor": math.floor,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "pow": math.pow,
    "ln": math.log,
    "log": math.log,
}
_SIGNS = str.maketrans(
    {"×": "*", "·": "*", "÷": "/", "^": "**", "²": "**2", "³": "**3", "[": "(", "]": ")", "\n": " "}
    | dict.fromkeys("-−–", " - ")
)


class Unworkable(ValueError):
    """Why an expression has no value, worded to follow "could not be checked:"."""


@dataclass(frozen=True)
class Formula:
    tree: ast.expr
    names: dict[str, str]
    """The tree's variables that stand for names, and the key of each."""
    literals: dict[str, float]

    def value(self, variables: Mapping[str, float]) -> float:
        try:
            result = _value(self.tree, {**self.literals, **variables})
        except ZeroDivisionError:
            raise Unworkable("it divides by zero") from None
        except (ArithmeticError, TypeError, ValueError, RecursionError) as error:
            raise Unworkable(error if isinstance(error, Unworkable) else "it has no finite value") from None
        return result


def key(name: str) -> str:
    """Monthly Churn and monthly_churn are one name."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


def parse(expression: str, known: Mapping[str, str]) -> Formula:
    """`known` maps each name that may be used, as it was declared, to its key."""
    if len(expression) > MAX_LENGTH:
        raise Unworkable(f"it is longer than {MAX_LENGTH} characters")
    sides = re.split("[=≈]", expression.lower())
    text = next((side for side in sides if re.search(r"[-+*/×÷^−·]|\w\(|\sx\s", side)), sides[0])
    text, names = _replace_names(text, known)
    text = re.sub(r"\b(\d+(?:\.\d+)?)e([-+]?\d{1,3})\b", r"(\1*10^\2)", text)
    text = re.sub(r"(?<=[\d%)\s])x(?=[\s\d$€£(])|\btimes\b|(?<=%) of\b", " * ", text).translate(_SIGNS)
    if re.search(rf"\b(?:{'|'.join(_FUNCTIONS)})\s*\(", text):
        text = re.sub(r",(?!\d{3}\b)", " , ", text)
    literals = {}
    for figure in reversed(read(text)):
        variable = f"_n{figure.start}"
        literals[variable] = figure.value / (100 if figure.percent else 1)
        text = f"{text[: figure.start]} {variable} {text[figure.end :]}"
    # Units beside a number, as in "1200 customers * $49/month", are for the reader.
    text = re.sub(r"(_n\d+)(?: +[a-z]+\b)+(?! *\()", r"\1", text)
    text = re.sub(r"/ *(?:hour|hr|day|week|month|mo|year|yr)\b|[$€£]", "", text)
    if not re.fullmatch(r"[\w\s+\-*/(),]+", text):
        raise Unworkable("it is not plain arithmetic")
    try:
        return Formula(ast.parse(text.strip(), mode="eval").body, names, literals)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Unworkable("it is not plain arithmetic") from None


def _replace_names(text: str, known: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    names: dict[str, str] = {}
    for name in sorted(known, key=len, reverse=True):
        words = known[name].split("_")
        if re.search(r"[^\W\d_]", name) and all(word in text for word in words):
            variable = f"_v{len(names)}"
            spellings = f"{re.escape(name.lower().strip())}|{'[ _]*'.join(words)}"
            text, uses = re.subn(rf"(?<!\w)(?:{spellings})(?![\w(])", variable, text)
            if uses:
                names[variable] = known[name]
    return text, names


def _value(node: ast.expr, variables: Mapping[str, float]) -> float:
    match node:
        case ast.Name(name) if name in variables:
            result = variables[name]
        case ast.Name(name):
            raise Unworkable(f"“{name}” is not among its inputs")
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            result = _value(operand, variables) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_value(left, variables), _value(right, variables))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            result = _FUNCTIONS[name](*(_value(argument, variables) for argument in arguments))
        case _:
            raise Unworkable("it is not plain arithmetic")
    if not abs(result) < 1e100:
        raise OverflowError
    return float(result)
