"""An exported classifier, with the letters that BCI2000 would have selected by such weights."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from p300sda.arrays import Floats, Integers
from p300sda.speller.letter import Letter
from p300sda.study.export.parameters import SampleWeights

ADVISED_ACCURACY = 0.95


@dataclass(frozen=True, eq=False)
class Export:
    """A classifier for BCI2000, with the cross-validated figures of such weights. `export` makes one.

    Attributes
    ----------
    classifier : SampleWeights
        Its ``weights`` (channels, samples), the channels' ``names`` and their ``numbers`` from 1, the
        ``rate_hz`` and the ``epoch_ms``.
    auc : float
        Of single flashes, as the mean over contiguous folds.
    scores : pandas.DataFrame
        A row for each flash, with its out-of-fold ``score``.
    speller : pandas.DataFrame
        For each number of ``sequences``: the ``selections`` made of every disjoint group of so many, and how
        many were ``correct`` by BCI2000's rule. Empty without letters.
    letters : int
        The letters that those selections were taken from.
    sequences : int or None
        The advised number: the fewest from which on 95% of the selections were right. None if none is enough.
    notes : tuple of str
        What the user should know.

    Examples
    --------
    >>> import p300sda
    >>> exported = p300sda.export("lab", subject="sim01", quiet=True)
    >>> exported.classifier.rate_hz, exported.letters
    (256.0, 6)
    """

    classifier: SampleWeights
    auc: float
    scores: pd.DataFrame
    speller: pd.DataFrame
    letters: int
    sequences: int | None
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        """What the command prints."""
        fitted, lines = self.classifier, [f"Note: {note}" for note in self.notes]
        channels = ", ".join(
            f"{number} ({name})" for number, name in zip(fitted.numbers, fitted.names, strict=True)
        )
        lines += [
            f"For {fitted.rate_hz:g} Hz, epochs of {fitted.epoch_ms} ms, and the channels {channels}.",
            f"Cross-validated AUC: {self.auc:.3f}, on {self.scores['score'].count()} flashes.",
        ]
        if self.speller.empty:
            return "\n".join(
                [*lines, 'No sequences are advised: that needs several letters, and a known "speller".']
            )
        lines.append(
            f"Cross-validated letters: {self.letters}. Each disjoint group of sequences is a selection:"
        )
        lines += [
            f"{row.sequences:4} sequence{'s' * (row.sequences > 1)}: {row.correct} of {row.selections} right "
            f"({row.correct / row.selections:.0%})"
            for row in self.speller.itertuples()
        ]
        if self.sequences is None:
            most = self.speller["sequences"].max()
            advice = f"at least {most}. Even so many gave under {ADVISED_ACCURACY:.0%}: calibrate for longer."
        else:
            advice = f"{self.sequences}. Set NumberOfSequences and EpochsToAverage to it."
        return "\n".join([*lines, f"Advised number of sequences: {advice}"])

    def save(self, path: str | Path) -> None:
        """Write the classifier as a fragment of a BCI2000 parameter file.

        Parameters
        ----------
        path : str or Path
            Usually ends in ``.prm``. An existing file is replaced only if p300sda wrote it.

        Examples
        --------
        >>> import p300sda
        >>> p300sda.export("lab", subject="sim01", quiet=True).save("sim01.prm")
        """
        self.classifier.save(Path(path).expanduser())

    def __repr__(self) -> str:
        return (
            f"Export({len(self.classifier.names)} channels, AUC {self.auc:.3f}, {self.sequences} sequences)"
        )


def selections_by_sequences(letters: list[Letter], scores: Floats, codes: Integers) -> pd.DataFrame:
    """As BCI2000 selects: it averages each code's scores, and takes the item whose codes add up to most."""
    rows = []
    for letter in letters:
        groups, spans = letter.groups()
        _, firsts, kinds = np.unique(codes[letter.rows], return_index=True, return_inverse=True)
        is_code = np.eye(len(firsts))[kinds]
        means = spans.sums(is_code * scores[letter.rows, None]) / np.maximum(spans.sums(is_code), 1)
        chosen = (means @ letter.lit[firsts]).argmax(axis=1)
        rows += [(count, item == letter.target) for (count, _), item in zip(groups, chosen, strict=True)]
    table = pd.DataFrame(rows, columns=["sequences", "right"]).groupby("sequences", as_index=False)
    return table["right"].agg(selections="size", correct="sum")


def advised_sequences(speller: pd.DataFrame) -> int | None:
    enough = (speller["correct"] >= ADVISED_ACCURACY * speller["selections"]).to_numpy(bool)
    from_here_on = speller["sequences"][np.logical_and.accumulate(enough[::-1])[::-1]]
    return int(from_here_on.min()) if len(from_here_on) else None
