"""A subject's flashes as the speller's letters."""

from __future__ import annotations

import numpy as np

from p300sda.recordings.trials import NONTARGET, UNKNOWN, UNLABELLED, Trials, labelled_item
from p300sda.speller.letter import Letter


def find_letters(trials: Trials) -> list[Letter]:
    """No letters, unless the speller's layout and the stimulus codes are known."""
    if trials.speller is None:
        return []
    codes, letters, labels = (trials.flashes[name].to_numpy(np.int64) for name in ("code", "letter", "label"))
    onsets_s = trials.flashes["onset_s"].to_numpy(np.float64)
    speller, flashes = trials.speller, trials.flashes
    length = speller.sequence_length or len(speller.lit.keys() & set(codes.tolist()))
    shown = flashes["shown"].to_numpy(np.int64) if "shown" in flashes else None
    # A word starts with a session, and with a file unless each file is one letter.
    several = flashes.groupby(["session", "run"], sort=False)["letter"].transform("nunique").to_numpy() > 1
    sessions, runs = flashes["session"].to_numpy(), flashes["run"].to_numpy()
    new_word = np.r_[True, (sessions[1:] != sessions[:-1]) | ((runs[1:] != runs[:-1]) & several[1:])]
    found = []
    for letter, rows in flashes.groupby(letters).indices.items():
        if letter != UNKNOWN and (lit := speller.lights(codes[rows])).any():
            found.append(
                Letter(
                    number=int(letter) + 1,
                    rows=rows,
                    lit=lit,
                    onsets_s=onsets_s[rows],
                    sequence_length=length,
                    labelled=bool((labels[rows] != UNLABELLED).any()),
                    target=labelled_item(lit, labels[rows]),
                    # A letter that was cut off before its target's turn is not idle.
                    idle=bool((labels[rows] == NONTARGET).all() and len(rows) >= length),
                    new_word=bool(new_word[rows[0]]),
                    shown=None if shown is None else shown[rows],
                )
            )
    return found
