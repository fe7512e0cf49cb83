"""One file, from reading to its epochs."""

from dataclasses import replace

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.epochs.channels import choose_features, rows_of, with_bids_channels, with_names
from p300sda.recordings.epochs.cutting import USED, cut_continuous, cut_epochs
from p300sda.recordings.epochs.preprocessing import Preprocessing
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.events.flash_patterns import speller_from
from p300sda.recordings.events.flashes import find_flashes
from p300sda.recordings.events.letters import number_letters, without_free_spelling
from p300sda.recordings.events.markers import with_event_faults
from p300sda.recordings.names import microvolts_in
from p300sda.recordings.recording import Recording, find_name
from p300sda.recordings.subject import Run, Subject
from p300sda.recordings.trials import UNKNOWN, UNLABELLED, Speller
from p300sda.settings.wording import listed

_PLAUSIBLE_UV = (0.1, 10_000.0)  # for the usual peak-to-peak of EEG


def epoch_run(subject: Subject, run: Run, recording: Recording, settings: Preprocessing) -> RunEpochs:
    reading = subject.entry
    recording = _completed(recording, subject, run)
    flashes = find_flashes(recording, reading.events, run.events_path)
    if run.events_path:
        [markers] = flashes.found.values()
        recording = with_event_faults(recording, markers.positions, markers.columns)
    rows, channel_notes = choose_features(recording, reading, flashes.sources)
    n_features = len(rows) * min(settings.n_times, recording.signal.shape[-1])
    limits.require(n_features, limits.FEATURES, "features (channels x samples in an epoch)")
    limits.require(n_features * len(flashes.positions), limits.TRIAL_VALUES, "values (flashes x features)")
    reference = []
    if isinstance(settings.reference, tuple):
        reference = rows_of(settings.reference, recording.names, '"reference" in the pipeline')
    needed = rows + [row for row in reference if row not in rows]

    if recording.is_epoched:
        numbers = flashes.positions.astype(np.int64)
        cut = cut_epochs(recording, needed, numbers, reading.epochs, settings)
        interval_s = reading.epochs.flash_interval_s or np.nan
        onsets_s = (
            flashes.positions * interval_s if recording.stamps_s is None else recording.stamps_s[numbers]
        )
    else:
        cut = cut_continuous(recording, needed, flashes.positions, settings)
        onsets_s = _elapsed_s(flashes.positions, recording)
    data, swings = cut.data[:, : len(rows)], cut.swings[: len(rows)]
    if settings.reference and swings.any():
        # A flat channel is no part of the average, and stays flat.
        against = [needed.index(row) for row in reference] or np.flatnonzero(swings > 0).tolist()
        data = data - cut.data[:, against].mean(axis=1, keepdims=True) * (swings > 0)[:, None]
    notes = [*recording.notes, *flashes.notes, *channel_notes, *cut.notes]
    scale, unit = _scale(recording, reading.unit, swings, notes)

    names = [recording.names[row] for row in rows]
    if flat := [name for name, swing in zip(names, swings, strict=True) if swing == 0]:
        notes.append(f"flat channel: {listed(flat)}")
    speller = speller_from(reading.speller)
    speller = recording.speller or speller if subject.for_prediction else speller or recording.speller
    speller = _fitting(speller, flashes.codes, speller is recording.speller, notes)
    if (cut.fate != USED).mean() > 0.1:
        notes.append(f"{len(cut.fate) - len(data)} of {len(cut.fate)} flashes were dropped")
    letters = number_letters(onsets_s, flashes.codes, flashes.labels, reading.speller)
    # One epoch in a file is no selection.
    labels = (
        without_free_spelling(flashes.labels, flashes.codes, letters) if len(letters) > 1 else flashes.labels
    )
    if count := np.count_nonzero(labels == UNLABELLED):
        notes.append(f"{count} flashes are unlabelled (no target is marked), so they count in no fit or AUC")
    return RunEpochs(
        run=run,
        data=data * scale,
        channels=names,
        times_s=cut.times_s,
        fate=cut.fate,
        onsets_s=onsets_s,
        labels=labels,
        codes=flashes.codes,
        letters=letters,
        rate_hz=recording.rate,
        unit=unit,
        swings=swings * scale,
        speller=speller,
        positions={name: recording.positions[name] for name in names if name in recording.positions},
        arrived_as_epochs=recording.is_epoched,
        markers=flashes.found,
        notes=notes,
    )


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
    names_itself = recording.channels and all(
        find_name(name, recording.channels) for name in reading.channels
    )
    if reading.channel_names and not (subject.for_prediction and reading.channels and names_itself):
        recording = with_names(recording, reading.channel_names)
    return recording


def _elapsed_s(positions: Floats, recording: Recording) -> Floats:
    stamps_s = recording.stamps_s
    if stamps_s is None or not recording.breaks or (np.diff(stamps_s) < 0).any():
        return positions / recording.rate
    return np.interp(positions, np.arange(len(stamps_s)), stamps_s - stamps_s[0])


def _scale(recording: Recording, stated: str | None, swings: Floats, notes: list[str]) -> tuple[float, str]:
    """The factor to microvolts, by the file's word if that is believable and else by the manifest's."""
    swing = float(np.median(swings[swings > 0])) if swings.any() else 0.0
    lowest, highest = _PLAUSIBLE_UV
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


def _fitting(speller: Speller | None, codes: Integers, from_file: bool, notes: list[str]) -> Speller | None:
    known = set(np.unique(codes).tolist()) - {UNKNOWN}
    if speller is None or not known:
        return None
    if strangers := sorted(known - set(speller.lit)):
        problem = f"the speller has the codes 1 to {len(speller.lit)}, but {listed(strangers)} flashed"
        if not from_file:
            raise InputError(f'{problem}. Check "speller" and "events: codes" in the manifest.')
        notes.append(f'{problem}, so no letters are decoded (see "speller")')
        return None
    return speller
