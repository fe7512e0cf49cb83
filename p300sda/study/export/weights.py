"""Fit and test a classifier that BCI2000 can compute: fixed weights on unfiltered samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.classifiers.scorer import LatencyScorer, Scorer
from p300sda.errors import InputError
from p300sda.recordings import Subject, Trials, load_trials
from p300sda.recordings.epochs.preprocessing import FILTER_KEYS, BlockMeans
from p300sda.recordings.readers.subjects import recordings_of
from p300sda.study.batch.job import Context
from p300sda.study.export.amplifier import Amplifiers, amplifier_notes, block_means
from p300sda.study.export.outcome import Export, advised_sequences, selections_by_sequences
from p300sda.study.export.parameters import SampleWeights
from p300sda.study.final_model import as_only_method, fit_with_folds
from p300sda.study.pipeline import Method, Pipeline
from p300sda.study.validation.fitting import Fitted
from p300sda.study.workers import Mapper


def export_classifier(subject: Subject, pipeline: Pipeline, method: Method, map_fits: Mapper) -> Export:
    """The method is fitted on means over blocks of samples, less each channel's offset and slope."""
    subject, pipeline = as_only_method(subject, pipeline, method)
    _require_computable(pipeline, method)
    amplifiers = Amplifiers(subject)
    for run, read in recordings_of(subject):  # the window depends on what every file allows
        with subject.blamed(run):
            amplifiers.add(read())
    with subject.blamed():
        settings = block_means(pipeline.preprocessing, amplifiers.found, subject.entry.events.shift_s)
    # BCI2000 counts from the marker as it was recorded, so the window has been shifted in its place.
    events = subject.entry.events.model_copy(update={"shift_s": 0.0})
    trials = load_trials(
        replace(subject, entry=subject.entry.model_copy(update={"events": events})), settings
    )

    trends = np.linalg.qr(np.vander(trials.times_s, 2))[0]
    detrending = np.eye(len(trends)) - trends @ trends.T
    live = np.ptp(trials.data, axis=2).any(axis=0)
    trials = replace(trials, data=trials.data @ detrending * live[:, None])
    context = Context(pipeline.model_copy(update={"preprocessing": settings}), map_fits=map_fits)
    fits = fit_with_folds(subject, trials, context)
    folds = [
        replace(fold, scores=np.tensordot(trials.data[fold.split.test], _weights(fold.fitted, trials), 2))
        for fold in fits.folds
    ]
    scores, mean_auc = fits._replace(folds=folds).out_of_fold()

    weights = _unreferenced(_weights(fits.final, trials) @ detrending, trials.channels, live, settings)
    with subject.blamed():
        classifier = _on_samples(weights, settings, amplifiers)
    letters = [
        letter for letter, fold in fits.design.letters if letter.target is not None and fold is not None
    ]
    speller = selections_by_sequences(letters, scores, trials.flashes["code"].to_numpy())
    notes = [*trials.notes, *fits.design.notes, *amplifier_notes(amplifiers.found, classifier, trials.unit)]
    if isinstance(fits.final.scorer, LatencyScorer):
        notes.append(
            "the response's latency varies, which BCI2000's fixed weights cannot follow. The figures are "
            "those of fixed weights; a model from `train` may spell better."
        )
    return Export(
        classifier,
        mean_auc,
        trials.flashes.assign(score=scores),
        speller,
        len(letters),
        advised_sequences(speller),
        tuple(notes),
    )


def _require_computable(pipeline: Pipeline, method: Method) -> None:
    settings, why = pipeline.preprocessing, None
    # Unfiltered samples are causal, and have no high-pass.
    if keys := [key for key in FILTER_KEYS if settings.changed.get(key) and key != "causal"]:
        why = f'it does not filter, so remove "{keys[0]}"'
    elif settings.tmin_s < 0:
        why = 'it has no sample from before a flash, so raise "tmin_s" to 0'
    elif settings.baseline_s:
        why = 'the exported weights ignore any offset as it is, so remove "baseline_s"'
    elif pipeline.artefacts.winsorise_percent:
        why = 'it does not clip samples, so remove "winsorise_percent"'
    elif method.prior:
        why = 'a prior is of filtered epochs, so remove "prior"'
    if why:
        raise InputError(f"BCI2000 could not run what pipeline {pipeline.name} asks for: {why}.")


def _weights(fitted: Fitted, trials: Trials) -> Floats:
    """(channels, blocks). AutoSDA's weight for a noisy flash and its latencies are not linear: left out."""
    if not isinstance(fitted.scorer, Scorer):
        raise InputError(
            "BCI2000 computes only weighted sums, which this method is not. Choose another --method."
        )
    shape = len(trials.channels), len(trials.times_s)
    return fitted.over_all(*shape).coef.reshape(shape)


def _unreferenced(
    weights: Floats, channels: tuple[str, ...], live: Booleans, settings: BlockMeans
) -> list[tuple[str, Floats]]:
    """Weights by channel that do the referencing themselves, so that BCI2000 needs no spatial filter."""
    names, weights = [channels[row] for row in np.flatnonzero(live)], weights[live]
    against = names if settings.reference == "average" else settings.reference or ()
    return [
        *zip(names, weights, strict=True),
        *((name, -weights.sum(axis=0) / len(against)) for name in against),
    ]


def _on_samples(
    weights: list[tuple[str, Floats]], settings: BlockMeans, amplifiers: Amplifiers
) -> SampleWeights:
    """Each sample gets its block's weight, divided by the block's length."""
    if not (used := [(name, row) for name, row in weights if row.any()]):
        raise InputError(
            'no sample tells the targets from the others, so there are no weights. Check "events".'
        )
    numbers, places = np.unique(amplifiers.numbers([name for name, _ in used]), return_inverse=True)
    summed = np.eye(len(numbers))[places].T @ np.array([row for _, row in used])
    length, first = settings.block_samples, amplifiers.found[0]
    spread = np.pad(
        np.repeat(summed / length, length, axis=1), [(0, 0), (round(settings.tmin_s * first.rate_hz), 0)]
    )
    return SampleWeights(
        spread,
        tuple(numbers.tolist()),
        tuple(first.channels[number - 1] for number in numbers),
        first.rate_hz,
    )
