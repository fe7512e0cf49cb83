"""Which items each flash lit."""

from collections.abc import Sequence

import numpy as np

from p300sda.recordings.manifest.event_keys import SpellerSettings
from p300sda.recordings.trials import Speller


def matrix_speller(matrix: Sequence[Sequence[str]], first: str = "rows") -> Speller:
    """Codes count from 1 through the rows and then the columns, or the columns first."""
    grid = np.arange(len(matrix) * len(matrix[0])).reshape(len(matrix), -1)
    groups = [*grid, *grid.T] if first == "rows" else [*grid.T, *grid]
    items = tuple(item for row in matrix for item in row)
    return Speller(items, {code: tuple(group.tolist()) for code, group in enumerate(groups, 1)})


def speller_from(settings: SpellerSettings) -> Speller | None:
    if settings.items:
        return Speller(settings.items, {position + 1: (position,) for position in range(len(settings.items))})
    if settings.shape:
        rows, columns = settings.shape
        matrix = [[f"r{r + 1}c{c + 1}" for c in range(columns)] for r in range(rows)]
        return matrix_speller(matrix, settings.first)
    return matrix_speller(settings.matrix, settings.first) if settings.matrix else None
