"""The values of a BCI2000 header's parameters: texts, lists, matrices, and numbers with units."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from urllib.parse import unquote

from p300sda.errors import InputError

Matrix = list[list["str | Matrix"]]

_MICRO = ("mu", "u", "\u00b5", "\u03bc", r"\xb5")  # the last is how a micro sign in Latin-1 is read
_PREFIXES = dict(zip([*"fpnm", "", *"kMG"], (1e-15, 1e-12, 1e-9, 1e-3, 1, 1e3, 1e6, 1e9), strict=True))
_PREFIXES |= dict.fromkeys(_MICRO, 1e-6)
_QUANTITY = re.compile(r"([-+0-9.eE*/^() ]{1,80})(.*)", re.DOTALL)
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


@dataclass(frozen=True)
class Parameters:
    words: dict[str, list[str]]  # what follows each name, still escaped: values, then default and range
    lists: set[str]  # the names that are declared as lists

    def values(self, name: str) -> list[str]:
        """A list's values, or a plain parameter's only one. Empty if the header lacks it."""
        words = iter(self.words.get(name, ()))
        return [_text(word) for word in islice(words, _dimension(words) if name in self.lists else 1)]

    def value(self, name: str) -> str:
        return next(iter(self.values(name)), "")

    def matrix(self, name: str) -> Matrix:
        return _matrix(iter(self.words.get(name, ())), is_inner=False)


def quantity(text: str, name: str, unit: str, bare: float) -> tuple[float, float | None]:
    """Split "0.1muV" or "1/10" into the number and what one of it is worth in `unit`.

    A number with no unit is worth `bare`, and one with another unit None.
    """
    worth = {"": bare} | {prefix + unit: factor for prefix, factor in _PREFIXES.items()}
    with suppress(SyntaxError, ValueError, ArithmeticError):
        if (match := _QUANTITY.fullmatch(text)) and math.isfinite(number := _evaluated(match[1])):
            return number, worth.get(match[2])
    raise InputError(f"the header's {name} has the value {text[:40]!r}, which is not a number.")


def _evaluated(arithmetic: str) -> float:
    def value_of(node: ast.expr) -> float:
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return _OPERATORS[type(node.op)](value_of(node.left), value_of(node.right))
        return float(ast.unparse(node))

    with suppress(ValueError):
        return float(arithmetic)
    return value_of(ast.parse(arithmetic.strip().replace("^", "**"), mode="eval").body)


def _text(word: str) -> str:
    """A lone % is the empty text, %% a per cent sign and %20 a blank."""
    return "" if word in ("%", "%0", "%00") else unquote(word.replace("%%", "%25"), errors="backslashreplace")


def _dimension(words: Iterator[str]) -> int:
    """A dimension is a count, or labels between brackets."""
    word = next(words, "0")
    if word in ("{", "["):
        return sum(1 for _ in takewhile(lambda label: label not in ("}", "]"), words))
    return int(word) if re.fullmatch("[0-9]{1,9}", word) else 0


def _matrix(words: Iterator[str], is_inner: bool) -> Matrix:
    """The rows, or none if some are cut off. A cell may be a matrix of its own: "{ matrix 1 2 a b }"."""
    n_rows, n_columns = _dimension(words), _dimension(words)
    cells: list[str | Matrix] = []
    for word in islice(words, n_rows * n_columns):
        if word == "{" and not is_inner:
            next(words, None)
            cells.append(_matrix(words, is_inner=True))
            next((word for word in words if word == "}"), None)
        else:
            cells.append(_text(word))
    if not 0 < len(cells) == n_rows * n_columns:
        return []
    return [cells[start : start + n_columns] for start in range(0, len(cells), n_columns)]
