"""A subject's flashes as the speller's letters, and letters as rows of a table."""

from __future__ import annotations

from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.recordings.trials import TARGET, UNKNOWN, UNLABELLED, Trials
from p300sda.speller.decoding import Letter


def find_letters(trials: Trials) -> list[Letter]:
    """No letters, unless the speller's layout and the stimulus codes are known."""
    if trials.speller is None:
        return []
    codes, letters, labels = (trials.flashes[name].to_numpy(np.int64) for name in ("code", "letter", "label"))
    onsets_s = trials.flashes["onset_s"].to_numpy(np.float64)
    shown, stimuli = np.unique(codes, return_inverse=True)
    lights = np.zeros((len(shown), len(trials.speller.items)), bool)
    for row, code in zip(lights, shown, strict=True):
        row[list(trials.speller.lit.get(code, ()))] = True
    length = int(lights.any(axis=1).sum())
    found = []
    for letter in np.unique(letters[letters != UNKNOWN]):
        rows = np.flatnonzero(letters == letter)
        lit, known = lights[stimuli[rows]], labels[rows] != UNLABELLED
        if lit.any():
            fitting = np.flatnonzero((lit[known] == (labels[rows][known, None] == TARGET)).all(axis=0))
            target = int(fitting[0]) if len(fitting) == 1 else None
            found.append(
                Letter(int(letter) + 1, rows, lit, onsets_s[rows], length, bool(known.any()), target)
            )
    return found


def letter_row(trials: Trials, letter: Letter, posterior: Floats, reliability: float) -> dict[str, Any]:
    assert trials.speller is not None
    items = trials.speller.items
    return {
        "letter": letter.number,
        **{name: trials.flashes[name].iat[letter.rows[0]] for name in ("session", "run")},
        "target": "" if letter.target is None else items[letter.target],
        "spelled": items[posterior.argmax()],
        "confidence": posterior.max() * reliability,
    }
