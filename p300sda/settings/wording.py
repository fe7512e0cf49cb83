"""Pieces of error messages."""

import difflib
from collections.abc import Iterable, Sequence


def nearest_hint(word: str, choices: Iterable[str]) -> str:
    """Suggest the choice that `word` was probably meant to be, or list the choices."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f'Did you mean "{by_lower_case[nearest[0]]}"?'
    return f"Choose from: {listed(list(by_lower_case.values()))}."


def listed(names: Sequence[object], most: int = 30) -> str:
    """Names for a message, cut short if there are very many."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(str(name)[:80] for name in names[:most]) + rest or "none"
