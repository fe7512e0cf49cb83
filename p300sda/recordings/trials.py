"""A subject's preprocessed flashes: what the rest of the package sees of the recordings."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.audit.signature import Signature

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
    sequence_length : int, optional
        The flashes of one sequence, where the groups change from flash to flash and so have a code each.
        Otherwise a sequence has every code once.

    Examples
    --------
    >>> from p300sda.recordings import Speller
    >>> Speller(("yes", "no"), {1: (0,), 2: (1,)})
    Speller(2 items, 2 codes)
    """

    items: tuple[str, ...]
    lit: dict[int, tuple[int, ...]]
    sequence_length: int | None = None

    def lights(self, codes: Integers) -> Booleans:
        """Which items each flash lit.

        Parameters
        ----------
        codes : ndarray of shape (flashes,)
            A code that the speller lacks lights nothing.

        Returns
        -------
        ndarray of bool, of shape (flashes, items)
            The table that `AdaptiveSpeller.update` takes.

        Examples
        --------
        >>> from p300sda.recordings import Speller
        >>> Speller(("yes", "no"), {1: (0,), 2: (1,)}).lights([2, 1]).tolist()
        [[False, True], [True, False]]
        """
        distinct, inverse = np.unique(codes, return_inverse=True)
        table = np.zeros((len(distinct), len(self.items)), bool)
        for row, code in zip(table, distinct.tolist(), strict=True):
            row[list(self.lit.get(code, ()))] = True
        return table[inverse]

    def __repr__(self) -> str:
        return f"Speller({len(self.items)} items, {len(self.lit)} codes)"


def labelled_item(lit: Booleans, labels: Integers) -> int | None:
    """The one item that was lit by all of a letter's targets and by none of its non-targets."""
    known = labels != UNLABELLED
    fitting = np.flatnonzero((lit[known] == (labels[known, None] == TARGET)).all(axis=0))
    return int(fitting[0]) if len(fitting) == 1 and TARGET in labels else None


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
        both are -1 if unknown. ``shown`` counts the flashes of the letter so far, with those that have no
        epoch. ``condition`` is the recording's, or empty.
    channels : tuple of str
        Their names.
    times_s : ndarray of shape (times,)
        From the flash.
    unit : str
        "uV" where it is known, otherwise "a.u.".
    accounting : pandas.DataFrame
        A row for each recording: ``session``, ``run``, ``file``, ``found``, ``used``, and a count
        ``dropped_<reason>`` for each reason, so that found = used + dropped. ``targets_found`` and
        ``targets_lost_<reason>`` count the targets among them.
    speller : Speller or None
        What each code lit, where that is known.
    notes : tuple of str
        What the user should know, such as a flat channel.
    positions : dict
        The channels' places in metres, where the file has them.
    arrived_as_epochs : bool
        Whether the file held ready-cut epochs, which are not filtered.
    signature : Signature or None
        What the audit keeps, to know this EEG again in another subject, prior or model.
    overruled : tuple of str
        The audit's findings that the manifest let pass.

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
    signature: Signature | None = None
    overruled: tuple[str, ...] = ()

    def __repr__(self) -> str:
        flashes, channels, times = self.data.shape
        targets = (self.flashes["label"] == TARGET).sum()
        return f"Trials({flashes} flashes, {targets} targets, {channels} channels, {times} times)"
