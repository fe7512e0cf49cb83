"""A trained speller: everything needed to go from a new recording to its text, and its file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.classifiers.scorer import LatencyScorer, Scorer, clipped
from p300sda.errors import InputError
from p300sda.models import storage
from p300sda.models.axes import Axes
from p300sda.models.digests import known_runs, stored_signature
from p300sda.models.letters import find_letters
from p300sda.models.matching import Origin, Stated, Witness
from p300sda.models.prediction import Prediction
from p300sda.models.spelling import letter_row
from p300sda.models.stream import LiveLetters, LiveScores, Stream
from p300sda.recordings import Preprocessing, Speller, Subject, Trials, subject_from_files
from p300sda.recordings.audit.signature import Signature
from p300sda.recordings.epochs.channels import with_names
from p300sda.recordings.epochs.preprocessing import Unmended
from p300sda.recordings.manifest.schema import SubjectEntry
from p300sda.recordings.readers import Readers
from p300sda.recordings.recording import Recording
from p300sda.settings.validation import validate_settings
from p300sda.settings.wording import listed
from p300sda.speller.calibration import Calibration
from p300sda.speller.decoding import spell
from p300sda.speller.language import first_context
from p300sda.speller.settings import Spelling
from p300sda.speller.vocabulary import Vocabulary, load_vocabulary

NO_LANGUAGE = "none"


class ModelInfo(TypedDict):
    """How a model was trained."""

    dataset: str
    subject: str
    method: str
    prior: bool
    flashes: int
    auc: float | None  # cross-validated; None if it learnt without labels
    notes: list[str]
    files: list[str]  # digests of those that it learnt from
    versions: dict[str, str]


@dataclass(frozen=True, eq=False)
class Model:
    """One user's classifier and letter decoder, with the preprocessing that they need.

    `train` makes one, and `load_model` opens a saved one.

    Attributes
    ----------
    scorer : Scorer
        The classifier, as plain arrays. ``scorer.coef`` holds its weights. If AutoSDA found that the
        response's latency varies, it scores with ``scorer.latency_coef``, a row for each latency.
    limits : ndarray or None
        The values that each channel is clipped to, if the pipeline winsorised.
    calibration : Calibration
        How scores become the probabilities of items.
    preprocessing : Preprocessing
        As in training.
    axes : Axes
        The ``channels`` that it needs, and the ``times_s`` of an epoch.
    origin : Origin
        What the training recordings were like: their amplitude, unit and speller.
    reading : dict
        The manifest's keys for the training files, with which new files are read.
    spelling : Spelling
        The pipeline's ``speller`` block.
    info : dict
        About the training: ``dataset``, ``subject``, ``method``, ``prior``, ``flashes``, the cross-validated
        ``auc``, ``notes``, digests of the ``files``, and ``versions``.
    vocabulary : Vocabulary or None
        The words of its language, if that was a file.
    signature : Signature or None
        By which it knows the EEG that it was trained on.

    Examples
    --------
    >>> import p300sda
    >>> model = p300sda.train("lab", subject="sim01", quiet=True)
    >>> model.info["flashes"], model.axes.channels[:3]
    (360, ('Fz', 'C3', 'Cz'))
    """

    scorer: Scorer
    limits: Floats | None
    calibration: Calibration
    preprocessing: Preprocessing
    axes: Axes
    origin: Origin
    reading: dict[str, Any]
    spelling: Spelling
    info: ModelInfo
    vocabulary: Vocabulary | None = None
    signature: Signature | None = None

    @classmethod
    def of(
        cls,
        subject: Subject,
        trials: Trials,
        scorer: Scorer,
        calibration: Calibration,
        preprocessing: Preprocessing,
        spelling: Spelling,
        info: ModelInfo,
        *,
        limits: Floats | None = None,
        stated: Sequence[Stated] = (),
        learnt_from: Booleans | None = None,
    ) -> Model:
        """`stated` is a `Witness`'s. `learnt_from` marks rows of the trials' accounting, if not all."""
        vocabulary, signature = load_vocabulary(spelling.language), trials.signature
        if vocabulary is not None:
            spelling = spelling.model_copy(update={"language": vocabulary.name})
            if trials.speller is not None:
                first_context(trials.speller.items, vocabulary)  # refuses items that cannot spell it
        return cls(
            scorer,
            limits,
            calibration,
            preprocessing,
            Axes.of(trials),
            Origin.of(trials, subject, stated),
            _without_text(subject.settings),
            spelling,
            info,
            vocabulary if vocabulary and vocabulary.from_file else None,
            signature if signature is None or learnt_from is None else signature.only(learnt_from),
        )

    @property
    def confidence(self) -> float:
        """The probability of an item at which dynamic stopping ends a letter."""
        return self.spelling.confidence

    def score(self, trials: Floats) -> Floats:
        """Score epochs that were preprocessed as the model's were.

        Parameters
        ----------
        trials : ndarray of shape (flashes, channels, times)
            With the channels and times of `axes`.

        Returns
        -------
        ndarray of shape (flashes,)
            The log-odds of a target.

        Examples
        --------
        >>> import p300sda
        >>> model = p300sda.train("lab", subject="sim01", quiet=True)
        >>> model.score(p300sda.load_trials(p300sda.load_manifest("lab").subjects()[1]).data).shape
        (360,)
        """
        shape = len(self.axes.channels), len(self.axes.times_s)
        if np.shape(trials)[1:] != shape:
            raise InputError(
                f"the model scores (flashes, {shape[0]} channels, {shape[1]} times), not {np.shape(trials)}"
            )
        return self.scorer(clipped(trials, self.limits))

    def predict(
        self,
        recording: Any,
        *,
        language: str | Path | None = None,
        readers: Readers | None = None,
        **keys: Any,
    ) -> Prediction:
        """Score the flashes of a new recording, and spell its letters. It needs no labels.

        Parameters
        ----------
        recording : path, mne.Raw, mne.Epochs, a list of those, or Subject
            A manifest's subject is read as `run` reads it. Anything else is read with the manifest's keys
            for the training files, and its channels are matched by name.
        language : str or Path, optional
            A code such as "en", a text file, or "none", in place of the language that the model has.
        readers : dict, optional
            A lab's own readers by format, as for `load_manifest`.
        **keys
            Keys of a manifest, such as ``events`` or ``speller``, in place of those for the training files.

        Returns
        -------
        Prediction
            The scores, the letters and the text.

        Raises
        ------
        InputError
            If the recording lacks a channel, or has other times, another unit or another speller.

        Examples
        --------
        >>> import p300sda
        >>> model = p300sda.train("lab", subject="sim01", quiet=True)
        >>> model.predict("lab/sim02_run1.dat").flashes["score"].shape
        (360,)
        """
        vocabulary = self._vocabulary(language)
        if isinstance(recording, Subject):
            if keys or readers:
                raise InputError(
                    f"a manifest's subject has its own keys: set {listed([*keys] or ['readers'])} there"
                )
            subject = recording
        else:
            subject = self._new_subject(recording, keys, readers)
        trials = self._load(subject, keys)
        notes = self.origin.compared(trials)
        seen = known_runs(subject, trials, self.signature, self.info["files"])
        if seen.any():
            files = listed(trials.accounting["file"][seen].tolist(), 4)
            notes.append(
                f"the model was trained on some of these files, or on their EEG ({files}). "
                "That flatters their letters, and they count in no AUC"
            )
        rows = self._spell(trials, scores := self.score(trials.data), vocabulary)
        if rows and vocabulary is not None:
            notes.append(f'letters were decoded with the language "{vocabulary.name}"')
        return Prediction.of(trials, scores, rows, notes, ~np.repeat(seen, trials.accounting["used"]))

    def _new_subject(self, data: Any, keys: dict[str, Any], readers: Readers | None) -> Subject:
        given = validate_settings(keys, SubjectEntry, "predict")
        subject = self.origin.numbered(subject_from_files(data, self.reading | keys, readers=readers))
        # The training's text and target have been dropped. If given now, they are this recording's.
        return replace(
            subject, entry=subject.entry.model_copy(update={key: getattr(given, key) for key in keys})
        )

    def _spell(self, trials: Trials, scores: Floats, vocabulary: Vocabulary | None) -> list[dict[str, Any]]:
        if trials.speller is None or not (letters := find_letters(trials)):
            return []
        start, rows = first_context(trials.speller.items, vocabulary), []
        self.origin.require_single_letters(trials, letters, scores, self.calibration)
        for letter, (final, early) in zip(
            letters, spell(letters, scores, self.calibration, start, self.spelling), strict=True
        ):
            stopped = {"early": letter_row(trials, letter, early)["spelled"], "early_flashes": early.flashes}
            rows.append({**letter_row(trials, letter, final), "flashes": final.flashes, **stopped})
        return rows

    def _load(self, subject: Subject, keys: Mapping[str, Any]) -> Trials:
        """The training manifest's keys yield to what a file states. Keys given for this recording do not."""
        inherited = self.reading.keys() - keys.keys() if subject.for_prediction else set()
        names, witness = subject.entry.channel_names, Witness(())
        is_version_1 = self.origin.arrived_as_epochs is None
        settings = Unmended(**self.preprocessing.changed) if is_version_1 else self.preprocessing

        def adapt(recording: Recording) -> Recording:
            if recording.is_epoched and self.preprocessing.causal and not self.origin.arrived_as_epochs:
                raise InputError(
                    "the model filters causally, which ready-cut epochs cannot be. Give the "
                    "continuous recording."
                )
            if names and "channel_names" not in inherited:
                return witness(with_names(recording, names) if recording.channels else recording)
            recording = self.origin.named(recording, names)
            if recording.channels or not names:
                self.axes.require_among(recording.names, "the model")
            return witness(recording)

        try:
            trials = self.axes.load(replace(subject, for_prediction=True), settings, "the model", adapt)
            if "speller" in inherited:
                self.origin.require_same_speller(trials.speller, witness.stated)
        except InputError as error:
            if not subject.for_prediction:
                raise
            raise InputError(
                f"{str(error).removeprefix('subject new, ').removeprefix('subject new: ')}\n"
                "Files are read as the training files were, unless a manifest is given for them."
            ) from error
        return trials

    def _vocabulary(self, language: str | Path | None) -> Vocabulary | None:
        if language is None:
            return self.vocabulary or load_vocabulary(self.spelling.language)
        return None if language == NO_LANGUAGE else load_vocabulary(language)

    def stream(
        self,
        channels: Sequence[str],
        rate_hz: float,
        *,
        unit: str | None = None,
        speller: Speller | None = None,
        language: str | Path | None = None,
    ) -> Stream:
        """Begin to score a live signal. The model must have been trained with ``causal: true``.

        Parameters
        ----------
        channels : list of str
            The names of the rows that will be pushed. They are matched to the model's by name, and the
            others are ignored.
        rate_hz : float
            The signal's sampling rate, which need not be that of the training recordings.
        unit : {"V", "mV", "uV", "nV"}, optional
            Of the samples. The default is microvolts, or the training recordings' unit if that was unknown.
        speller : Speller, optional
            The items and what each code lights, if not as in training.
        language : str or Path, optional
            As for `predict`.

        Returns
        -------
        Stream
            To `push` samples and flashes to.

        Examples
        --------
        >>> import p300sda
        >>> causal = p300sda.study.Pipeline(preprocessing={"causal": True})
        >>> model = p300sda.train("lab", causal, subject="sim01", quiet=True)
        >>> model.stream(model.axes.channels, 256)
        Stream(0 samples at 256 Hz, 0 flashes waiting)
        """
        if not self.preprocessing.causal:
            raise InputError(
                "this model's filter runs backwards in time, which a live signal does not allow. Train it on "
                'continuous recordings with "preprocessing: {causal: true}" in the pipeline.'
            )
        scores = LiveScores(self.score, self.axes, self.preprocessing, self.origin, channels, rate_hz, unit)
        if not isinstance(speller, Speller | None):
            raise InputError(f"speller is a p300sda.recordings.Speller, not {speller!r:.60}")
        shift_s = self.reading.get("events", {}).get("shift_s", 0.0)
        if (speller := speller or self.origin.speller) is None:
            return Stream(scores, None, shift_s)
        start = first_context(speller.items, self._vocabulary(language))
        return Stream(scores, LiveLetters(speller, self.calibration, self.spelling, start), shift_s)

    def save(self, path: str | Path) -> None:
        """Write the model as an archive of plain arrays, for `load_model`.

        Parameters
        ----------
        path : str or Path
            An existing file is replaced only if it is another model.

        Examples
        --------
        >>> import p300sda
        >>> p300sda.train("lab", subject="sim01", quiet=True).save("sim01.npz")
        """
        header, arrays = self.calibration.stored()
        header |= asdict(self.axes) | {"reading": self.reading, "info": self.info}
        for name in ("preprocessing", "origin", "spelling"):
            header[name] = getattr(self, name).model_dump(mode="json")
        header["vocabulary"] = self.vocabulary and self.vocabulary.stored()
        arrays |= storage.arrays_of(self.scorer, "scorer")
        if self.signature is not None:
            arrays |= storage.arrays_of(self.signature, "signature")
        if self.limits is not None:
            arrays["limits"] = self.limits
        storage.save_own(Path(path).expanduser(), "model", storage.Part(header, arrays))

    def __repr__(self) -> str:
        quality = "" if self.info["auc"] is None else f", AUC {self.info['auc']:.3f}"
        return (
            f"Model({self.info['method']} of {self.info['subject']}, {len(self.axes.channels)} channels, "
            f"{self.info['flashes']} flashes{quality}{', causal' * self.preprocessing.causal})"
        )


def _without_text(keys: dict[str, Any]) -> dict[str, Any]:
    """What was spelled in training is no part of how to read a file."""
    speller = {key: value for key, value in keys.get("speller", {}).items() if key != "text"}
    return {key: value for key, value in keys.items() if key != "speller"} | (
        {"speller": speller} if speller else {}
    )


def load_model(path: str | Path) -> Model:
    """Open a model that this release or an earlier one saved. It runs no code.

    Parameters
    ----------
    path : str or Path
        The file that `Model.save` or ``p300sda train`` wrote.

    Returns
    -------
    Model
        It gives the same scores as when it was saved.

    Raises
    ------
    InputError
        If the file is missing, damaged, of another kind or from a later release.

    Examples
    --------
    >>> import p300sda
    >>> p300sda.train("lab", subject="sim01", quiet=True).save("sim01.npz")
    >>> p300sda.load_model("sim01.npz").info["subject"]
    'sim01'
    """
    header, arrays = storage.load_archive(path := Path(path).expanduser(), "model")
    with storage.reading(path, "model"):
        if header["format_version"] == 1:
            header |= {
                "origin": {"swing": header["amplitude"]},
                "spelling": {key: header[key] for key in ("confidence", "decoder")},
            }
        model = Model(
            scorer=storage.from_arrays(
                LatencyScorer if "scorer.mimics" in arrays else Scorer, arrays, "scorer"
            ),
            limits=arrays.get("limits"),
            calibration=Calibration.restored(header, arrays),
            preprocessing=validate_settings(header["preprocessing"], Preprocessing, path.name),
            axes=Axes.restored(header),
            origin=Origin.model_validate(header["origin"]),
            reading=dict(header["reading"]),
            spelling=Spelling.model_validate(header["spelling"]),
            info={"files": []} | header["info"],
            vocabulary=Vocabulary.restored(header["vocabulary"]) if header.get("vocabulary") else None,
            signature=stored_signature(arrays, "signature"),
        )
        # Arrays that do not fit each other fail here, and not halfway through a recording.
        trial = np.ones((1, len(model.axes.channels), len(model.axes.times_s)))
        if not (
            np.isfinite(model.score(trial)).all() and model.scorer.coef.size == trial.size and repr(model)
        ):
            raise ValueError("the model's numbers do not make sense")
    return model
