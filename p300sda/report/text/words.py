"""Numbers and lists as they stand in a sentence or a cell."""

from collections.abc import Sequence

import pandas as pd

ABSENT = "\N{EN DASH}"
_DROP_REASONS = {"edge": "too near a file's end", "break": "across a break", "bad_span": "in a bad span"}


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (int(amount) != 1)}"


def number(value: float, format: str) -> str:
    return ABSENT if pd.isna(value) else f"{value:{format}}"


def mean_and_sd(mean: float, sd: float, format: str = ".3f") -> str:
    return number(mean, format) + ("" if pd.isna(sd) else f" ± {sd:{format}}")


def interval(low: float, high: float, format: str) -> str:
    return ABSENT if pd.isna(low) else f"{low:{format}} to {high:{format}}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, ".3f")


def p_equals(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def unit_symbol(unit: str) -> str:
    return unit.replace("uV", "µV")


def span(values: pd.Series, format: str = ",.0f") -> str:
    """The one value that they all have, or their range."""
    return " to ".join(dict.fromkeys(f"{end:{format}}" for end in (values.min(), values.max())))


def in_words(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def drop_reason(column: str) -> str:
    reason = column.removeprefix("dropped_")
    return _DROP_REASONS.get(reason, reason.replace("_", " "))


def dropped_flashes(totals: pd.Series) -> str:
    """Such as "3 across a break and 1 in a bad span"; empty if there were none."""
    reasons = [f"{total:,} {drop_reason(name)}" for name, total in totals.filter(like="dropped_").items()]
    return in_words(reasons) if reasons else ""
