"""How much information a speller carries."""

from __future__ import annotations

from math import log2


def bits_per_selection(accuracy: float, items: int) -> float:
    """Wolpaw's formula, and 0 at or below chance."""
    if accuracy <= 1 / items:
        return 0.0
    errors = (1 - accuracy) * log2((1 - accuracy) / (items - 1)) if accuracy < 1 else 0.0
    return log2(items) + accuracy * log2(accuracy) + errors
