"""Spell a subject's recordings with no model and no labels, and keep what was learnt as a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.models.digests import recording_digests
from p300sda.models.letters import find_letters
from p300sda.models.matching import Stated, Witness
from p300sda.models.model import Model, ModelInfo
from p300sda.models.prediction import Prediction
from p300sda.models.prior import SavedPrior
from p300sda.models.spelling import letter_row
from p300sda.recordings import Preprocessing, Subject, Trials, load_trials
from p300sda.recordings.trials import UNLABELLED
from p300sda.speller.calibration import calibrate
from p300sda.speller.decoding import Selection
from p300sda.speller.letter import Letter
from p300sda.speller.settings import Spelling

if TYPE_CHECKING:
    from p300sda.classifiers import Prior
    from p300sda.classifiers.scorer import Scorer

_SURE = 0.9  # the probability of an item, and of attention, at which a model may learn from a letter
_FEWEST_SURE = 3
_FOLDS = 5
_MOST_SEQUENCES = 20  # that one letter usually has


class Session:
    """An adaptive speller that is shown a subject's letters in turn. No label reaches it."""

    def __init__(self, trials: Trials, spelling: Spelling, prior: Prior | None) -> None:
        from p300sda.speller.adaptive.speller import AdaptiveSpeller

        assert trials.speller is not None
        items, self._data = trials.speller.items, trials.data
        self.speller = AdaptiveSpeller(items, trials.times_s, prior, spelling.language, idle=spelling.idle)
        self.typed: list[Selection] = []
        self.scores = np.full(len(trials.data), np.nan)  # each by what was learnt before its letter

    def show(self, letter: Letter) -> None:
        flashes = self._data[letter.rows]
        if self.speller.scorer_ is not None:
            self.scores[letter.rows] = self.speller.scorer_(flashes)
        self.speller.update(flashes, letter.lit, letter.new_word, onsets_s=letter.onsets_s)
        self.typed += self.speller.revised(slice(-1, None))


def letters_of(trials: Trials) -> list[Letter]:
    if not (letters := find_letters(trials)):
        raise InputError(
            "spelling with no calibration needs to know which items each flash lit. Set "
            '"events: codes" and "speller" in the manifest.'
        )
    return letters


@dataclass(frozen=True, eq=False, repr=False)
class Uncalibrated:
    """The text of recordings that were spelled with no model and no labels, as `spell` returns it.

    Attributes
    ----------
    prediction : Prediction
        In its ``letters``, ``spelled`` is as revised at the end, and ``early`` is what was typed at the time.
        Each flash is scored by what had been learnt before its letter, so the first letter's scores are NaN.

    Examples
    --------
    >>> import p300sda
    >>> len(p300sda.spell("lab/sim01_run1.dat").prediction.letters)
    6
    """

    prediction: Prediction
    _subject: Subject
    _trials: Trials  # labelled by the letters that the speller is sure of, and by nothing else
    _prior: Prior | None
    _preprocessing: Preprocessing
    _spelling: Spelling
    _stated: Sequence[Stated]
    _versions: Mapping[str, str]

    @property
    def text(self) -> str:
        """As revised at the end."""
        return self.prediction.text

    def model(self) -> Model:
        """Train AutoSDA on the letters that the speller is sure of, as if those were their labels.

        Returns
        -------
        Model
            An ordinary model, to `save`, `predict` or `stream` with. Its ``info["auc"]`` is None.

        Raises
        ------
        InputError
            If it is sure of fewer than three letters.

        Examples
        --------
        >>> import p300sda
        >>> _ = p300sda.recordings.simulate_dataset("long", subjects=1, letters=8, sequences=15)
        >>> p300sda.spell("long").model().save("learnt.npz")
        """
        flashes = self._trials.flashes
        rows = np.flatnonzero(flashes["label"] != UNLABELLED)
        sure, letters = np.unique(flashes["letter"].to_numpy()[rows], return_inverse=True)
        if len(sure) < _FEWEST_SURE:
            raise InputError(
                f"the speller is sure of {len(sure)} of {len(self.prediction.letters)} letters, and a model "
                f"needs {_FEWEST_SURE}. Give it more letters, or a prior."
            )
        scores: Floats = np.full(len(flashes), np.nan)
        folds = letters * _FOLDS // len(sure)
        for fold in np.unique(folds):
            scores[rows[folds == fold]] = self._fit(rows[folds != fold])(
                self._trials.data[rows[folds == fold]]
            )
        info = ModelInfo(
            dataset=self._subject.dataset,
            subject=self._subject.name,
            method="autosda",
            prior=self._prior is not None,
            flashes=len(rows),
            auc=None,
            notes=[
                *self._trials.notes,
                f"it learnt from {len(sure)} letters that were decoded, not labelled",
            ],
            files=recording_digests(self._subject),
            versions=dict(self._versions),
        )
        calibration = calibrate(self._spelling.decoder, scores, flashes)
        settings = self._preprocessing, self._spelling
        return Model.of(
            self._subject, self._trials, self._fit(rows), calibration, *settings, info, stated=self._stated
        )

    def _fit(self, rows: Integers) -> Scorer:
        from p300sda.classifiers import AutoSDA

        return (
            AutoSDA(self._prior)
            .fit(self._trials.data[rows], self._trials.flashes["label"].iloc[rows])
            .scorer_
        )

    def __repr__(self) -> str:
        return f"Uncalibrated({self.prediction!r})"


def spell_unlabelled(
    subject: Subject,
    preprocessing: Preprocessing,
    spelling: Spelling,
    prior: SavedPrior | None = None,
    versions: Mapping[str, str] | None = None,
) -> Uncalibrated:
    """Labels that the files have are only shown beside the result."""
    witness, unlabelled = Witness(subject.entry.channel_names), replace(subject, for_prediction=True)
    if prior is None:
        trials, lent = load_trials(unlabelled, preprocessing, adapt=witness), None
    else:
        trials, lent = prior.axes.load(unlabelled, preprocessing, prior.owner, witness), prior.prior
        prior.require_apart(subject, trials)
    with subject.blamed():
        letters = letters_of(trials)
        if subject.entry.speller.sequences is None:
            _require_parted(trials, letters)
        session = Session(trials, spelling, lent)
    for letter in letters:
        session.show(letter)

    rows, labels = [], np.full(len(trials.data), UNLABELLED)
    for letter, typed, revised in zip(letters, session.typed, session.speller.revised(), strict=True):
        early = {"early": letter_row(trials, letter, typed)["spelled"], "early_flashes": typed.flashes}
        rows.append({**letter_row(trials, letter, revised), "flashes": revised.flashes, **early})
        if min(revised.confidence, 1 - revised.idleness) >= _SURE:
            labels[letter.rows] = letter.lit[:, revised.likeliest]
    notes = [f'letters were decoded with the language "{spelling.language}"'] if spelling.language else []
    if not any(row["spelled"] for row in rows):
        notes.append("no response to any item was found, so nothing is typed")
    prediction = Prediction.of(trials, session.scores, rows, notes, np.isfinite(session.scores))
    decoded = replace(trials, flashes=trials.flashes.assign(label=labels))
    return Uncalibrated(
        prediction, subject, decoded, lent, preprocessing, spelling, witness.stated, versions or {}
    )


def _require_parted(trials: Trials, letters: Sequence[Letter]) -> None:
    """With no labels and no pauses, all the letters of a file look like one."""
    runs = [tuple(trials.flashes[["session", "run"]].iloc[letter.rows[0]]) for letter in letters]
    for letter, run in zip(letters, runs, strict=True):
        if not letter.labelled and letter.sequences > _MOST_SEQUENCES and runs.count(run) == 1:
            raise InputError(
                f"run {'/'.join(run)} has {letter.sequences} sequences with no pause, which may be "
                'several letters. Set "speller: sequences" in a manifest to the number in each letter.'
            )
