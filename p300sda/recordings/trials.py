"""A subject's preprocessed flashes: what the rest of the package sees of the recordings."""

from __future__ import annotations

from dataclasses import dataclass, field

import pandas as pd

from p300sda.arrays import Floats

TARGET, NONTARGET, UNLABELLED = 1, 0, -1
UNKNOWN = -1  # of a flash's code or letter


@dataclass(frozen=True)
class Speller:
    """The items that a user can choose from, and which of them each flash lit.

    Parameters
    ----------
    items : tuple of str
        Letters, words or commands.
    lit : dict
        For each stimulus code, the positions in `items` that it lights.

    Examples
    --------
    >>> from p300sda.recordings import Speller
    >>> Speller(("yes", "no"), {1: (0,), 2: (1,)})
    Speller(2 items, 2 codes)
    """

    items: tuple[str, ...]
    lit: dict[int, tuple[int, ...]]

    def __repr__(self) -> str:
        return f"Speller({len(self.items)} items, {len(self.lit)} codes)"


@dataclass(frozen=True, eq=False)
class Trials:
    """One epoch for each flash that was used, in recording order.

    Attributes
    ----------
    data : ndarray of shape (flashes, channels, times)
        Finite values in `unit`.
    flashes : pandas.DataFrame
        A row for each epoch. ``session`` and ``run`` name its recording, and ``onset_s`` is the time in it
        (NaN for epochs whose timing is unknown). ``label`` is 1 for a target, 0 for a non-target and -1 if
        unlabelled. ``code`` is the stimulus code, and ``letter`` counts the subject's selections from 0;
        both are -1 if unknown.
    channels : tuple of str
        Their names.
    times_s : ndarray of shape (times,)
        From the flash.
    unit : str
        "uV" where it is known, otherwise "a.u.".
    accounting : pandas.DataFrame
        A row for each recording: ``session``, ``run``, ``file``, ``found``, ``used``, and a count
        ``dropped_<reason>`` for each reason, so that found = used + dropped.
    speller : Speller or None
        What each code lit, where that is known.
    notes : tuple of str
        What the user should know, such as a flat channel.
    positions : dict
        The channels' places in metres, where the file has them.
    arrived_as_epochs : bool
        Whether the file held ready-cut epochs, which are not filtered.

    Examples
    --------
    >>> from p300sda import load_manifest, load_trials
    >>> load_trials(load_manifest("lab").subjects()[0])
    Trials(360 flashes, 60 targets, 10 channels, 32 times)
    """

    data: Floats
    flashes: pd.DataFrame
    channels: tuple[str, ...]
    times_s: Floats
    unit: str
    accounting: pd.DataFrame
    speller: Speller | None = None
    notes: tuple[str, ...] = ()
    positions: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    arrived_as_epochs: bool = False

    def __repr__(self) -> str:
        flashes, channels, times = self.data.shape
        targets = (self.flashes["label"] == TARGET).sum()
        return f"Trials({flashes} flashes, {targets} targets, {channels} channels, {times} times)"
