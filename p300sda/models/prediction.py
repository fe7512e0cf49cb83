"""What a model makes of a recording: a score for each flash, and the letters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from p300sda.arrays import Booleans, Floats
from p300sda.classifiers.metrics import auc
from p300sda.errors import InputError
from p300sda.models import storage
from p300sda.models.spelling import LetterRow
from p300sda.recordings.trials import TARGET, UNLABELLED, Trials
from p300sda.speller.decoding import as_text

LETTER_COLUMNS = [*LetterRow.__annotations__, "flashes", "early", "early_flashes"]


@dataclass(frozen=True, eq=False)
class Prediction:
    """The scores and the text of one recording, as `Model.predict` returns them.

    Attributes
    ----------
    flashes : pandas.DataFrame
        A row for each flash that was used, with the columns of `Trials.flashes`, and ``score``: the log-odds
        of a target. Here ``letter`` counts from 0.
    letters : pandas.DataFrame
        A row for each selection: ``letter`` (from 1), ``session``, ``run``, ``spelled`` (empty where the user
        seems idle), ``likeliest``, ``confidence``, and by the labels ``target`` and ``was_idle``. Of all its
        ``flashes``, dynamic stopping would have taken ``early_flashes``, and typed ``early``.
    auc : float or None
        Over the labelled flashes of the runs that the model was not trained on. None if there are none.
    notes : tuple of str
        What the user should know.

    Examples
    --------
    >>> import p300sda
    >>> prediction = p300sda.train("lab", subject="sim01", quiet=True).predict("lab/sim02_run1.dat")
    >>> len(prediction.flashes), len(prediction.letters)
    (360, 6)
    """

    flashes: pd.DataFrame
    letters: pd.DataFrame
    auc: float | None
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        trials: Trials,
        scores: Floats,
        letters: Sequence[Mapping[str, Any]],
        notes: Sequence[str] = (),
        unseen: Booleans | None = None,
    ) -> Prediction:
        """`letters` are rows of LETTER_COLUMNS. Only the flashes that are `unseen` count in the AUC."""
        counted = slice(None) if unseen is None else unseen
        labels = trials.flashes["label"].to_numpy(np.int64)[counted]
        both_classes = 0 < np.sum(labels == TARGET) < np.sum(labels != UNLABELLED)
        notes = [*trials.notes, *notes]
        if dropped := int(trials.accounting["found"].sum() - trials.accounting["used"].sum()):
            notes.append(f"{dropped} flashes were dropped, near an end or a fault of the recording")
        if not letters:
            notes.append('no letters are decoded: that needs stimulus codes, and "speller" in the manifest')
        return cls(
            trials.flashes.assign(score=scores),
            pd.DataFrame(letters, columns=LETTER_COLUMNS),
            auc(scores[counted], labels) if both_classes else None,
            tuple(notes),
        )

    @property
    def text(self) -> str:
        """What was typed. Items are parted by spaces if any is longer than a character."""
        return as_text(self.letters["spelled"].tolist())

    def save_scores(self, path: str | Path) -> None:
        """Write `flashes` as CSV.

        Parameters
        ----------
        path : str or Path
            An existing file is replaced only if it is another file of scores.

        Examples
        --------
        >>> import p300sda
        >>> model = p300sda.train("lab", subject="sim01", quiet=True)
        >>> model.predict("lab/sim02_run1.dat").save_scores("scores.csv")
        """
        if (path := Path(path).expanduser()).exists():
            with storage.reading(path, "scores"), path.open("rb") as file:
                heading = file.readline(1000).strip()
            if not (heading.startswith(b"session,run,") and heading.endswith(b",score")):
                raise InputError(f"{path} exists and is not a file of scores, so it is left as it is")
        with storage.replacing(path) as file:
            file.write(storage.as_csv(self.flashes))

    def __repr__(self) -> str:
        text = f", text {self.text[:60]!r}{'...' * (len(self.text) > 60)}" if len(self.letters) else ""
        quality = "" if self.auc is None else f", AUC {self.auc:.3f}"
        return f"Prediction({len(self.flashes)} flashes, {len(self.letters)} letters{text}{quality})"
