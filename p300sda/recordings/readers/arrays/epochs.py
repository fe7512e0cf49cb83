"""Ready-cut epochs in an array, with its axes in any order."""

from dataclasses import replace

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings.events.markers import positions_of
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.arrays.variables import Variables
from p300sda.recordings.recording import Recording, Values, find_name, first_named


def is_flat_epochs(signal: Values, n_channels: int | None, reading: Reading) -> bool:
    """Whether a matrix has a row for each epoch, with the channels' samples side by side."""
    if signal.ndim != 2:
        return False
    if reading.epochs.axes or reading.epochs.flash_interval_s:
        return True
    return n_channels is not None and min(signal.shape) > 2 * n_channels and signal.shape[1] % n_channels == 0


def from_epochs(stored: Values, n_channels: int | None, variables: Variables, reading: Reading) -> Recording:
    signal = _in_order(stored, n_channels, variables.vectors, reading)
    vectors, names = variables.vectors.items(), variables.channel_names
    recording = Recording(
        signal,
        rate_hz=variables.rate_hz,
        channels=names if len(names) == signal.shape[1] else None,
        series={name: value for name, value in vectors if len(value) == len(signal)},
        start_s=variables.number(("tmin", "tmin_s")),
    )
    if (times_s := _times_s(variables, signal.shape[2])) is not None:
        rate_hz = recording.rate_hz or round((len(times_s) - 1) / float(times_s[-1] - times_s[0]), 6)
        recording = replace(recording, start_s=float(times_s[0]), rate_hz=rate_hz)
    if name := reading.events.onset:
        recording = replace(recording, rate_hz=recording.rate_hz or reading.rate_hz)
        if len(onsets := variables.vector(name, "events: onset")) != len(signal):
            raise InputError(f'"{name}" has {len(onsets)} values for {len(signal)} epochs.')
        recording = replace(
            recording, stamps_s=positions_of(onsets, name, reading.events, recording) / recording.rate
        )
    if stored.ndim == 2 and reading.epochs.axes is None:
        note = 'each row was read as one channel after another (see "epochs: axes")'
        return replace(recording, axes_guessed=True).noting(note)
    return recording


def _in_order(signal: Values, n_channels: int | None, vectors: dict[str, Values], reading: Reading) -> Values:
    """Put the axes in the order epochs, channels, times. The labels' length tells which is the first."""
    events, axes = reading.events, reading.epochs.axes
    labels = find_name(events.source or events.labels or "y", list(vectors))
    lengths = [len(vectors[labels])] if labels else [len(vector) for vector in vectors.values()]
    axis = next((axis for axis in (0, -1, 1) if signal.shape[axis] in lengths), 0)
    signal = np.moveaxis(signal, axis, 0)
    if signal.ndim == 2:
        if not n_channels or signal.shape[1] % n_channels:
            raise InputError(
                f"cannot split the {signal.shape[1]} values of each epoch into "
                f'{n_channels or "an unknown number of"} channels. Set "channel_names" in the manifest.'
            )
        axes = axes or "channels-times"
        shape = (n_channels, -1) if axes == "channels-times" else (-1, n_channels)
        signal = signal.reshape(len(signal), *shape)
    if axes is None:
        if n_channels in signal.shape[1:]:
            axes = "channels-times" if signal.shape[1] == n_channels else "times-channels"
        elif signal.shape[1] <= signal.shape[2]:
            axes = "channels-times"
        else:
            raise InputError(
                f"cannot tell channels from times in epochs of {signal.shape[1]} x {signal.shape[2]}. Set "
                '"channel_names" or "epochs: axes" in the manifest.'
            )
    return signal if axes == "channels-times" else signal.swapaxes(1, 2)


def _times_s(variables: Variables, n_times: int) -> Values | None:
    """A vector of the epochs' times, or a matrix that repeats it for each epoch."""
    fitting = {
        name: value
        for name, value in {**variables.arrays, **variables.vectors}.items()
        if value.shape[-1:] == (n_times,) and value.ndim < 3 and value.dtype.kind in "iuf"
    }
    if n_times == 1 or not (name := first_named(("times", "times_s", "time"), list(fitting))):
        return None
    times = np.atleast_2d(fitting[name])[0]
    return times / (1000.0 if np.ptp(times) > 60 else 1.0)  # no epoch lasts a minute
