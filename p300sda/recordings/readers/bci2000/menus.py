"""The P3Speller's matrix and text, from a file's parameters."""

from dataclasses import replace

import numpy as np

from p300sda.recordings.events.flash_patterns import matrix_speller
from p300sda.recordings.readers.bci2000.parameters import Matrix, Parameters
from p300sda.recordings.recording import Recording
from p300sda.settings.wording import listed

_COPY_MODE = "2"


def with_speller(recording: Recording, parameters: Parameters) -> Recording:
    """The items of the one menu that was shown. Where that is not known, a note says why."""
    if not (table := parameters.matrix("TargetDefinitions")) or not parameters.value("NumMatrixRows"):
        return recording
    menus = [row[0] for row in table if isinstance(row[0], list)] or [table]
    shown = [1] if len(menus) == 1 else _menus_shown(recording)
    if len(shown) != 1 or not 1 <= shown[0] <= len(menus):
        which = f"shows the menus {listed(shown)}" if shown else "does not say which of its menus was shown"
        return recording.noting(f'the file {which}, so its speller is not used (see "speller")')
    items = _items(menus[shown[0] - 1])
    rows, columns = (
        _size(parameters.values(name), shown[0]) for name in ("NumMatrixRows", "NumMatrixColumns")
    )
    if not 0 < rows * columns == len(items):
        return recording.noting(
            f"the header has {len(items)} items for {rows} x {columns} places, so they are not used (see "
            '"speller")'
        )
    text = parameters.value("TextToSpell")
    copies_it_all = parameters.value("InterpretMode") == _COPY_MODE and not parameters.value("TextResult")
    return replace(
        recording,
        speller=matrix_speller([items[row * columns : (row + 1) * columns] for row in range(rows)]),
        targets=list(text) if copies_it_all and set(text) <= set(items) else (),
    )


def _menus_shown(recording: Recording) -> list[int]:
    """The menus, counted from 1, in which something flashed."""
    series = recording.series
    if not {"SpellerMenu", "StimulusCode"} <= set(series):
        return []
    return np.unique(series["SpellerMenu"]()[series["StimulusCode"]() > 0]).tolist()


def _items(menu: Matrix) -> list[str]:
    """What each item types, unless that is a command such as <BS>: then what it shows."""
    pairs = [(str(row[0]), str(row[:2][-1])) for row in menu]
    return [typed if len(typed) == 1 else shown or typed for shown, typed in pairs]


def _size(sizes: list[str], menu: int) -> int:
    size = sizes[menu - 1] if menu <= len(sizes) else ""
    return int(size) if size.isdecimal() and len(size) < 4 else 0
