"""A subject's preprocessed flashes: what the rest of the package sees of the recordings."""

from __future__ import annotations

from dataclasses import dataclass, field

import pandas as pd

from p300sda.arrays import Floats

TARGET, NONTARGET, UNLABELLED = 1, 0, -1
UNKNOWN = -1  # of a flash's code or letter


@dataclass(frozen=True)
class Speller:
    """The items that a user can choose from, and the items that each stimulus code lights up."""

    items: tuple[str, ...]
    lit: dict[int, tuple[int, ...]]  # code -> positions in `items`


@dataclass(frozen=True, eq=False)
class Trials:
    """One epoch for each flash that was used, in recording order.

    `flashes` has a row for each epoch:
        session, run  text; together they name a file
        onset_s       seconds into that file; NaN for epochs whose timing is unknown
        label         TARGET, NONTARGET or UNLABELLED
        code          the stimulus code, or UNKNOWN
        letter        counts the selections from 0 through all the subject's files, or UNKNOWN
    `accounting` has a row for each file: session, run, file, found, used, and a `dropped_<reason>` count for
    each reason, so that found = used + dropped.
    """

    data: Floats  # (flashes, channels, times), finite
    flashes: pd.DataFrame
    channels: tuple[str, ...]
    times_s: Floats
    unit: str  # "uV" where the file says so, otherwise "a.u."
    accounting: pd.DataFrame
    speller: Speller | None = None
    notes: tuple[str, ...] = ()  # what the user should know, such as a flat channel
    positions: dict[str, tuple[float, float, float]] = field(default_factory=dict)  # from the file, in metres
    arrived_as_epochs: bool = False  # and so were not filtered here
