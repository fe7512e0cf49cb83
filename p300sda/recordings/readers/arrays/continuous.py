"""A continuous signal in an array: channels x samples, or a block of them for each selection."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from p300sda.recordings.events.markers import positions_of, with_event_faults
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.arrays.variables import Variables
from p300sda.recordings.readers.bci2000.states import with_pauses
from p300sda.recordings.readers.clock import with_stamps
from p300sda.recordings.readers.through_mne.objects import with_eeglab_boundaries
from p300sda.recordings.recording import Markers, Recording, Values, find_name, first_named

_TARGETS = ("targetchar", "target_char", "targets", "target")


def from_continuous(signal: Values, variables: Variables, reading: Reading) -> Recording:
    signal = np.atleast_2d(signal)
    signal = signal.T if signal.shape[0] > signal.shape[1] else signal
    recording = _described(signal, variables)
    if reading.time:
        rows = dict(zip(reading.channel_names or recording.names, signal, strict=False))
        stamps = Variables({**rows, **variables.vectors}).vector(reading.time, "time")
        recording = with_stamps(recording, stamps, reading.rate_hz)
    if (name := reading.events.onset) and not reading.events.file:
        recording = replace(recording, rate_hz=recording.rate_hz or reading.rate_hz)
        positions = positions_of(variables.vector(name, "events: onset"), name, reading.events, recording)
        columns = {key: value for key, value in variables.vectors.items() if len(value) == len(positions)}
        if kind := first_named(("event.type",), list(columns)):
            columns[kind] = with_eeglab_boundaries(columns[kind])
        annotations = {key: Markers(positions, value, columns) for key, value in columns.items()}
        recording = with_event_faults(replace(recording, annotations=annotations), positions, columns)
    return with_pauses(recording, recording.rate_hz or reading.rate_hz)


def block_axes(signal: Values, variables: Variables, reading: Reading) -> tuple[int, int, int] | None:
    """The axes of channels, blocks and samples, if markers run through the blocks. Else these are epochs."""
    events, vectors, samples = reading.events, variables.vectors, int(np.argmax(signal.shape))
    if (
        reading.epochs.model_fields_set
        or events.file
        or find_name(events.source or events.labels or "y", list(vectors))
    ):
        return None
    wanted = tuple(
        name for name in (events.source, events.codes, events.labels, "StimulusCode") if isinstance(name, str)
    )
    numbers = [
        vector for vector in vectors.values() if vector.dtype.kind in "biuf" and len(vector) in signal.shape
    ]
    may_label_epochs = any(len(np.unique(vector)) < len(vector) for vector in numbers)
    channel_names = reading.channel_names or variables.channel_names
    for channels in (axis for axis in (2, 1, 0) if axis != samples):
        axes = (channels, 3 - channels - samples, samples)
        beside = series = _block_series(signal, axes, variables)
        if len(channel_names) == signal.shape[channels]:
            series = beside | dict(zip(channel_names, signal.transpose(axes), strict=True))
        named = first_named(wanted, list(series))
        if any(map(_holds_pulses, [series[named]] if named else [] if may_label_epochs else beside.values())):
            return axes
    return None


def from_blocks(signal: Values, axes: tuple[int, int, int], variables: Variables) -> Recording:
    """The blocks end to end. Each is a stretch of its own, and one selection."""
    n_channels, n_blocks, n_samples = (signal.shape[axis] for axis in axes)
    series = {name: matrix.ravel() for name, matrix in _block_series(signal, axes, variables).items()}
    joined = signal.transpose(axes).reshape(n_channels, -1)
    edges = range(0, n_blocks * n_samples + 1, n_samples)
    # One text for each block, or a string with a character for each.
    texts = {
        name: texts if len(texts) > 1 else list("".join(texts)) for name, texts in variables.texts.items()
    }
    targets = first_named(_TARGETS, [name for name in texts if len(texts[name]) == n_blocks])
    return replace(
        _described(joined, Variables({**variables.arrays, **series})),
        breaks=edges[1:-1],
        letters=list(pairwise(edges)),
        targets=texts[targets] if targets else (),
    )


def _described(signal: Values, variables: Variables) -> Recording:
    vectors, names = variables.vectors.items(), variables.channel_names
    return Recording(
        signal,
        rate_hz=variables.rate_hz,
        channels=names if len(names) == len(signal) else None,
        series={name: value for name, value in vectors if len(value) == signal.shape[1]},
    )


def _block_series(signal: Values, axes: tuple[int, int, int], variables: Variables) -> dict[str, Values]:
    """The matrices that are shaped like one channel, as (blocks, samples)."""
    channels, blocks, samples = axes
    shape = signal.shape[:channels] + signal.shape[channels + 1 :]
    fitting = {name: value for name, value in variables.arrays.items() if value.shape == shape}
    return {name: value if blocks < samples else value.T for name, value in fitting.items()}


def _holds_pulses(blocks: Values) -> bool:
    """Whether some block has whole numbers that mostly stand still, with two pulses or more."""
    if blocks.dtype.kind not in "biuf" or (blocks[0] != np.rint(blocks[0])).any():
        return False
    changes = np.count_nonzero(blocks[:, 1:] != blocks[:, :-1], axis=1)
    return bool(4 <= changes.max() < blocks.shape[1] / 4)
