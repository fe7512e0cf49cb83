"""One recording, from reading to its epochs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.audit.amplitudes import PLAUSIBLE_UV, usual_swing
from p300sda.recordings.audit.contrast import contrast_of
from p300sda.recordings.epochs.channels import choose_features, rows_of, with_bids_channels, with_names
from p300sda.recordings.epochs.cutting import USED, cut_continuous, cut_epochs
from p300sda.recordings.epochs.preprocessing import Preprocessing
from p300sda.recordings.epochs.reference import referenced
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.events.drift import require_no_drift, responses_of
from p300sda.recordings.events.flashes import Flashes, find_flashes
from p300sda.recordings.events.markers import with_event_faults
from p300sda.recordings.loading.stimulation import Stimulation, stimulation_of
from p300sda.recordings.names import microvolts_in
from p300sda.recordings.recording import Recording
from p300sda.recordings.subject import Run, Subject
from p300sda.settings.wording import listed


class Variant(NamedTuple):
    """One way to make epochs of a subject's flashes."""

    preprocessing: Preprocessing
    channels: tuple[str, ...] | None = None  # None: those of the manifest


def epoch_run(
    subject: Subject, run: Run, recording: Recording, variants: Sequence[Variant], text: Sequence[str]
) -> list[RunEpochs]:
    """The run's epochs for each variant. A flash that one of them drops is dropped from all."""
    recording = _completed(recording, subject, run)
    flashes = find_flashes(recording, subject.entry.events, run.events_path)
    if run.events_path:
        [markers] = flashes.found.values()
        recording = with_event_faults(recording, markers.positions, markers.columns)
    stimulation = stimulation_of(subject, recording, flashes, text)
    responses = None
    if run.events_path and "clock_ratio" not in subject.entry.events.model_fields_set:
        rows, _ = choose_features(recording, subject.entry, stimulation.sources)
        responses = responses_of(recording, rows, stimulation.positions, stimulation.labels)
        require_no_drift([responses])
    runs = [_cut(subject, run, recording, flashes, stimulation, variant) for variant in variants]
    fate = np.max([each.fate for each in runs], axis=0)
    return [replace(_keeping(each, fate), responses=responses) for each in runs]


def _completed(recording: Recording, subject: Subject, run: Run) -> Recording:
    """With what the manifest knows and the file does not."""
    reading = subject.entry
    if recording.rate_hz is None:
        recording = replace(recording, rate_hz=reading.rate_hz)
    elif reading.rate_hz and not subject.for_prediction and abs(recording.rate / reading.rate_hz - 1) > 0.05:
        raise InputError(
            f'the file is sampled at {recording.rate_hz:g} Hz, but "rate_hz" in the manifest is '
            f"{reading.rate_hz:g}. Remove the key."
        )
    if not 1 <= recording.rate <= 1e6:
        raise InputError(f"the file states a sampling rate of {recording.rate:g} Hz, which cannot be right.")
    if run.channels_path:
        recording = with_bids_channels(recording, run.channels_path)
    if reading.channel_names and not (subject.for_prediction and recording.channels):
        recording = with_names(recording, reading.channel_names)
    return recording


def _cut(
    subject: Subject, run: Run, recording: Recording, flashes: Flashes, seen: Stimulation, variant: Variant
) -> RunEpochs:
    settings, reading = variant.preprocessing, subject.entry
    if variant.channels:
        reading = reading.model_copy(update={"channels": variant.channels})
    rows, channel_notes = choose_features(recording, reading, seen.sources)
    n_features = len(rows) * min(settings.n_times, recording.signal.shape[-1])
    limits.require(n_features, limits.FEATURES, "features (channels x samples in an epoch)")
    limits.require(n_features * len(seen.positions), limits.TRIAL_VALUES, "values (flashes x features)")
    reference = []
    if isinstance(settings.reference, tuple):
        reference = rows_of(settings.reference, recording.names, '"reference" in the pipeline')
    needed = rows + [row for row in reference if row not in rows]

    stated = reading.epochs
    if recording.is_epoched:
        if not subject.for_prediction:
            settings.require_no_filter(stated.low_pass_hz or recording.low_pass_hz)
        if shift_s := reading.events.shift_s:
            start_s = (recording.start_s or 0.0) if stated.start_s is None else stated.start_s
            stated = stated.model_copy(update={"start_s": start_s - shift_s})
        cut = cut_epochs(recording, needed, seen.positions.astype(np.int64), stated, settings)
    else:
        cut = cut_continuous(recording, needed, seen.positions, settings)
    data, swings = cut.data[:, : len(rows)], cut.swings[: len(rows)]
    if settings.reference:
        data = referenced(cut.data, len(rows), [needed.index(row) for row in reference])
    notes = [*recording.notes, *seen.notes, *channel_notes, *cut.notes]
    scale, unit = _scale(recording, reading.unit, swings, notes)
    names = [recording.names[row] for row in rows]
    if flat := [name for name, swing in zip(names, swings, strict=True) if swing == 0]:
        notes.append(f"flat channel: {listed(flat)}")
    return RunEpochs(
        run=run,
        data=data * scale,
        channels=names,
        times_s=cut.times_s,
        fate=cut.fate,
        onsets_s=seen.onsets_s,
        labels=seen.labels,
        codes=seen.codes,
        letters=seen.letters,
        rate_hz=recording.rate,
        unit=unit,
        swings=swings * scale,
        speller=seen.speller,
        positions={name: recording.positions[name] for name in names if name in recording.positions},
        arrived_as_epochs=recording.is_epoched,
        markers=flashes.found,
        notes=notes,
        overruled=tuple(seen.overruled),
        shown=seen.shown,
        letters_in_doubt=seen.letters_in_doubt,
        contrast=contrast_of(recording, rows, seen.positions, seen.labels, stated.start_s),
    )


def _scale(recording: Recording, stated: str | None, swings: Floats, notes: list[str]) -> tuple[float, str]:
    """The factor to microvolts, by the file's word if that is believable and else by the manifest's."""
    swing = usual_swing(swings)
    lowest, highest = PLAUSIBLE_UV
    if stated == "counts":
        return 1.0, "a.u."
    if recording.microvolts and lowest <= swing * recording.microvolts <= highest:
        return recording.microvolts, "uV"
    if microvolts := microvolts_in(stated or ""):
        return microvolts, "uV"
    if recording.microvolts and lowest <= swing <= highest:
        notes.append('the values are too large to be volts, and were taken as microvolts (see "unit")')
        return 1.0, "uV"
    return 1.0, "a.u."


def _keeping(run: RunEpochs, fate: Integers) -> RunEpochs:
    kept, dropped = fate[run.fate == USED] == USED, np.count_nonzero(fate != USED)
    notes = [f"{dropped} of {len(fate)} flashes were dropped"] if dropped > 0.1 * len(fate) else []
    return replace(run, data=run.data if kept.all() else run.data[kept], fate=fate, notes=run.notes + notes)
