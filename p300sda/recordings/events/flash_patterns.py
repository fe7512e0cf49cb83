"""Which items each flash lit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from p300sda.arrays import Booleans, Integers
from p300sda.errors import InputError
from p300sda.recordings.events.flashes import Flashes, named, required_values
from p300sda.recordings.events.targets import cell_text, position_of, rows_by_letter
from p300sda.recordings.manifest.event_keys import SpellerSettings
from p300sda.recordings.recording import Recording, Values
from p300sda.recordings.trials import UNKNOWN, Speller
from p300sda.settings.wording import listed


def matrix_speller(matrix: Sequence[Sequence[str]], first: str = "rows") -> Speller:
    """Codes count from 1 through the rows and then the columns, or the columns first."""
    grid = np.arange(len(matrix) * len(matrix[0])).reshape(len(matrix), -1)
    groups = [*grid, *grid.T] if first == "rows" else [*grid.T, *grid]
    items = tuple(item for row in matrix for item in row)
    return Speller(items, {code: tuple(group.tolist()) for code, group in enumerate(groups, 1)})


def speller_from(settings: SpellerSettings) -> Speller | None:
    items = settings.all_items
    if settings.shape or settings.matrix:
        width = settings.shape[1] if settings.shape else len(settings.matrix[0])
        if not settings.groups:
            return matrix_speller(
                [items[at : at + width] for at in range(0, len(items), width)], settings.first
            )
    position = {item: index for index, item in enumerate(items)}
    groups = [tuple(sorted(position[item] for item in group)) for group in settings.groups]
    lit = dict(enumerate(groups or [(index,) for index in range(len(items))], 1))
    return Speller(items, lit) if items else None


def groups_in_file(
    recording: Recording, flashes: Flashes, wanted: Sequence[str], speller: Speller | None
) -> tuple[Booleans | None, Sequence[str], Sequence[str]]:
    """Which items each flash lit, where the file says so; the items; and the channels that say it."""
    items = speller.items if speller else ()
    if not wanted:
        return None, items, ()
    if len(wanted) == 1 and "*" not in wanted[0]:
        cells = required_values(wanted[0], flashes.own, recording, "lit")
        return _lit_by_cells(cells, items, wanted[0]), items, wanted
    known = list(dict.fromkeys([*flashes.own.columns, *recording.series, *recording.names]))
    names = [name for pattern in wanted for name in known if fnmatchcase(name.lower(), pattern.lower())]
    if len(names) < 2 or len(names) != len(items or names):
        raise InputError(
            f'"events: lit" in the manifest must name a channel or column for each item ({len(items)} are '
            f"stated), but names {len(names)} (found {listed(known, 70)})."
        )
    columns = [required_values(name, flashes.own, recording, "lit") for name in names]
    lit = np.column_stack([named(each, ("1", "true")) for each in columns])
    if not lit.any():
        raise InputError(f'{listed(names, 4)} are never 1 at a flash. Check "events: lit" in the manifest.')
    return lit, items or names, names


def fitting(speller: Speller | None, codes: Integers, from_file: bool, notes: list[str]) -> Speller | None:
    known = set(np.unique(codes).tolist()) - {UNKNOWN}
    if speller is None or not known:
        return None
    if strangers := sorted(known - set(speller.lit)):
        problem = f"the speller has the codes 1 to {len(speller.lit)}, but {listed(strangers)} flashed"
        if not from_file:
            raise InputError(f'{problem}. Check "speller" and "events: codes" in the manifest.')
        notes.append(f'{problem}, so no letters are decoded (see "speller")')
        return None
    return speller


def _lit_by_cells(cells: Values, items: Sequence[str], column: str) -> Booleans:
    """(flashes, items), from cells such as "A", "AGM", "A G M" or "[yes, no]"."""
    if not items:
        raise InputError('"events: lit" needs the items. Set "speller: items" or "matrix" in the manifest.')
    distinct, inverse = np.unique(cells, return_inverse=True)
    table = np.zeros((len(distinct), len(items)), bool)
    for row, cell in zip(table, map(cell_text, distinct.tolist()), strict=True):
        words = re.findall(r"""[^\s,;|'"\[\]()]+""", cell)
        for parts in ([cell], cell.split(), words, list(cell)):
            found = [position_of(part, items) for part in parts]
            if found and None not in found:
                row[np.array(found)] = True
                break
        else:
            raise InputError(
                f'"{column}" holds "{cell}" at a flash, which does not list items of the speller '
                f'({listed(items, 40)}). Check "speller" and "events: flash" in the manifest.'
            )
    return table[inverse]


def speller_of_groups(lit: Booleans, items: Sequence[str], length: int) -> tuple[Speller, Integers]:
    """A code for each group that was lit, and each flash's code."""
    groups, codes = np.unique(lit, axis=0, return_inverse=True)
    table = {code: tuple(np.flatnonzero(group).tolist()) for code, group in enumerate(groups, 1)}
    return Speller(tuple(items), table, length), codes.ravel() + 1


def sequence_length_of(lit: Booleans, letters: Integers) -> int:
    """The fewest flashes that tell all the items apart and light each as often, in the usual letter."""
    lit, lengths = lit[:, lit.any(axis=0)], []
    for rows in list(rows_by_letter(letters).values())[:20]:
        counts = lit[rows].cumsum(axis=0)
        even = np.flatnonzero((np.ptp(counts, axis=1) == 0) & (counts[:, 0] > 0))[:5]
        # Groups that are drawn at random never come out even.
        for last in [*even, *np.flatnonzero(counts.min(axis=1) > 0)[: 4 * lit.shape[1]]]:
            if np.unique(lit[rows][: last + 1], axis=1).shape[1] == lit.shape[1]:
                lengths.append(last + 1)
                break
    return int(np.quantile(lengths, 0.5, method="lower")) if lengths else len(np.unique(lit, axis=0))


def with_all_groups(spellers: Sequence[Speller]) -> Speller | None:
    """One speller for runs whose groups change from flash to flash. None if they differ in another way."""
    first = spellers[0]
    if not all(each.items == first.items and each.sequence_length for each in spellers):
        return None
    groups = dict.fromkeys(group for speller in spellers for group in speller.lit.values())
    return replace(first, lit=dict(enumerate(groups, 1)))


def recoded(codes: Integers, old: Speller | None, new: Speller) -> Integers:
    code_of = {group: code for code, group in new.lit.items()}
    return np.array([code_of[old.lit[code]] for code in codes.tolist()]) if old else codes
