"""A trained speller: everything needed to go from a new recording to its text, and its file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from p300sda.arrays import Floats
from p300sda.classifiers.metrics import auc
from p300sda.classifiers.scorer import Scorer, clipped
from p300sda.errors import InputError
from p300sda.models import storage
from p300sda.models.axes import Axes
from p300sda.models.digests import recording_digests
from p300sda.models.letters import find_letters, letter_row
from p300sda.recordings import Preprocessing, Subject, Trials, subject_from_files
from p300sda.recordings.trials import TARGET, UNLABELLED
from p300sda.settings.validation import validate_settings
from p300sda.speller.decoding import DECODERS, Calibration, stopping_point

# Ratios of a new recording's amplitude to the training one's
UNUSUAL_AMPLITUDE = 2.5
OTHER_UNIT = 8

LETTER_COLUMNS = [
    "letter",
    "session",
    "run",
    "target",
    "spelled",
    "confidence",
    "flashes",
    "early",
    "early_flashes",
]


@dataclass(frozen=True, eq=False)
class Prediction:
    flashes: pd.DataFrame  # session, run, onset_s, label, code, letter and score
    letters: pd.DataFrame  # LETTER_COLUMNS; `early` is the choice of dynamic stopping
    auc: float | None  # where the recording has labels
    notes: tuple[str, ...]

    @property
    def text(self) -> str:
        """Items are parted by spaces if any is longer than a character."""
        spelled = self.letters["spelled"].tolist()
        return ("" if all(len(item) == 1 for item in spelled) else " ").join(spelled)

    def save_scores(self, path: str | Path) -> None:
        """As CSV. It replaces only another such file."""
        content = storage.as_csv(self.flashes)
        heading = content[: content.index(b"\n")]
        if (path := Path(path)).exists():
            with storage.reading(path, "scores"), path.open("rb") as file:
                if file.read(len(heading)) != heading:
                    raise InputError(f"{path} exists and is not a file of scores, so it is left as it is")
        with storage.replacing(path) as file:
            file.write(content)


@dataclass(frozen=True, eq=False)
class Model:
    scorer: Scorer
    limits: Floats | None  # of winsorising
    calibration: Calibration
    preprocessing: Preprocessing
    axes: Axes
    amplitude: float
    reading: dict[str, Any]  # the manifest's keys for the training files
    confidence: float  # at which to stop early
    info: dict[str, Any]  # about the training: subject, method, flashes, auc, versions, files

    def score(self, trials: Floats) -> Floats:
        """Log-odds of a target for (flashes, channels, times), preprocessed as the model's were."""
        return self.scorer(clipped(trials, self.limits))

    def predict(self, recording: Subject | str | Path | Sequence[str | Path]) -> Prediction:
        """Score and spell a manifest's subject, or files that are read as the training files were."""
        if isinstance(recording, Subject):
            subject, advice = replace(recording, for_prediction=True), ""
        else:
            paths = [recording] if isinstance(recording, str | Path) else recording
            subject = subject_from_files([Path(path) for path in paths], self.reading)
            advice = "\nFiles are read as the training files were, unless a manifest is given for them."
        try:
            trials = self.axes.load(subject, self.preprocessing, "the model")
        except InputError as error:
            raise InputError(f"{str(error).removeprefix('subject new, ')}{advice}") from error
        notes = [*trials.notes, *self._amplitude_notes(trials)]
        if dropped := int(trials.accounting["found"].sum() - trials.accounting["used"].sum()):
            notes.append(f"{dropped} flashes were dropped, near an end or a fault of the recording")
        if set(self.info["files"]).intersection(recording_digests(subject)):
            notes.append("the model was trained on some of these files, which flatters its results on them")

        scores, labels = self.score(trials.data), trials.flashes["label"].to_numpy(np.int64)
        both_classes = 0 < np.sum(labels == TARGET) < np.sum(labels != UNLABELLED)
        letters = self._spell(trials, scores)
        if letters.empty:
            notes.append('no letters are decoded: that needs stimulus codes, and "speller" in the manifest')
        flashes = trials.flashes.assign(score=scores)
        return Prediction(flashes, letters, auc(scores, labels) if both_classes else None, tuple(notes))

    def _spell(self, trials: Trials, scores: Floats) -> pd.DataFrame:
        rows = []
        for letter in find_letters(trials):
            posteriors = letter.posteriors(self.calibration.decoder, scores)
            stop = stopping_point(posteriors, self.confidence)
            final, early = (
                letter_row(trials, letter, each, self.calibration.reliability)
                for each in posteriors[[-1, stop]]
            )
            rows.append(
                final | {"flashes": len(posteriors), "early": early["spelled"], "early_flashes": stop + 1}
            )
        return pd.DataFrame(rows, columns=LETTER_COLUMNS)

    def _amplitude_notes(self, trials: Trials) -> list[str]:
        ratio = amplitude_of(trials.data) / self.amplitude
        finding = f"the recording's amplitude is {ratio:.3g} times that of the training recordings"
        if not 1 / OTHER_UNIT < ratio < OTHER_UNIT:
            raise InputError(
                f"{finding}, so it has another unit or gain, and the model's confidence would be "
                'wrong. Set "unit" in a manifest for it, or train on recordings like it.'
            )
        return [] if 1 / UNUSUAL_AMPLITUDE < ratio < UNUSUAL_AMPLITUDE else [finding]

    def save(self, path: str | Path) -> None:
        decoder = next(
            name for name, (_, kind) in DECODERS.items() if isinstance(self.calibration.decoder, kind)
        )
        header = asdict(self.axes) | {
            "preprocessing": self.preprocessing.model_dump(mode="json"),
            "decoder": decoder,
            "reliability": self.calibration.reliability,
            **{name: getattr(self, name) for name in ("amplitude", "reading", "confidence", "info")},
        }
        arrays = storage.arrays_of(self.scorer, "scorer") | storage.arrays_of(
            self.calibration.decoder, "decoder"
        )
        limits = {} if self.limits is None else {"limits": self.limits}
        storage.save_own(Path(path), "model", storage.Part(header, arrays | limits))


def amplitude_of(trials: Floats) -> float:
    """The typical swing within an epoch, which neither offsets nor artefacts move."""
    swings = np.ptp(trials, axis=2) if trials.shape[2] > 1 else np.abs(trials)
    return float(np.median(swings[swings > 0])) if swings.any() else 0.0


def load_model(path: str | Path) -> Model:
    """Open a model that `train` saved, in this release or an earlier one. It runs no code."""
    header, arrays = storage.load_archive(path := Path(path), "model")
    with storage.reading(path, "model"):
        model = Model(
            scorer=storage.from_arrays(Scorer, arrays, "scorer"),
            limits=arrays.get("limits"),
            calibration=Calibration(
                storage.from_arrays(DECODERS[header["decoder"]][1], arrays, "decoder"),
                float(header["reliability"]),
            ),
            preprocessing=validate_settings(header["preprocessing"], Preprocessing, path.name),
            axes=Axes(tuple(header["channels"]), tuple(header["times_s"])),
            amplitude=float(header["amplitude"]),
            reading=dict(header["reading"]),
            confidence=float(header["confidence"]),
            info={"files": []} | header["info"],
        )
        # Arrays that do not fit each other fail here, and not halfway through a recording.
        trial = np.ones((1, len(model.axes.channels), len(model.axes.times_s)))
        score = model.score(trial)
        evidence = model.calibration.decoder.log_likelihoods(score, np.eye(1, 2, dtype=bool), np.zeros(1))
        finite = np.isfinite([*score, *evidence[0]]).all()
        if not (finite and model.scorer.coef.size == trial.size and model.amplitude > 0):
            raise ValueError("the model's numbers do not make sense")
    return model
