"""Files that are a bag of named arrays: .npz, and .mat once it is loaded."""

import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from p300sda import limits
from p300sda.errors import InputError
from p300sda.recordings.events.markers import positions_of, with_event_faults
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.clock import with_stamps
from p300sda.recordings.recording import Markers, Recording, Values, find_name, first_named
from p300sda.settings.wording import listed

_SAMPLE_RATES = ("sampling_rate", "samplingrate", "sample_rate", "samplerate")
_RATES = ("fs", "sfreq", "srate", "fsample", "rate_hz", *_SAMPLE_RATES)
_CHANNEL_NAMES = ("ch_names", "channel_names", "channelnames", "channels", "chanlocs.labels", "clab", "label")
_CHANNEL_COUNTS = ("n_channels", "nchannels", "nbchannel", "nbchan")


def read_npz(path: Path, reading: Reading) -> Recording:
    with zipfile.ZipFile(path) as archive:
        limits.require(
            sum(item.file_size for item in archive.infolist()) // 8, limits.SIGNAL_VALUES, "values"
        )
    variables = {}
    with np.load(path, allow_pickle=False) as arrays:
        for name in arrays:
            try:
                variables[name] = np.asarray(arrays[name])
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                raise InputError(
                    f'"{name}" holds Python objects, and loading those could run code. Save it as an array '
                    "of numbers or of text."
                ) from None
    return from_variables(variables, reading)


def from_variables(variables: dict[str, Values], reading: Reading) -> Recording:
    name = _signal_name(variables, reading)
    signal = variables[name]
    vectors = {
        key: value.ravel()
        for key, value in variables.items()
        if key != name and value.size == max(value.shape, default=1)
    }
    texts = [key for key, value in vectors.items() if value.dtype.kind in "US"]
    scalars = [key for key, value in vectors.items() if value.size == 1 and key not in texts]
    distinct_texts = [key for key in texts if len(set(vectors[key])) == len(vectors[key])]
    names_key = first_named(_CHANNEL_NAMES, distinct_texts)
    names = [text.strip() for text in vectors[names_key].astype(str).tolist()] if names_key else []
    count_key = first_named(_CHANNEL_COUNTS, scalars)
    n_channels = len(reading.channel_names or names) or (int(vectors[count_key][0]) if count_key else None)

    stored_axes = signal.ndim
    if signal.ndim == 3 or _is_flat_epochs(signal, n_channels, reading):
        signal = _as_epochs(signal, vectors, n_channels, reading)
    else:
        signal = np.atleast_2d(signal)
        signal = signal.T if signal.shape[0] > signal.shape[1] else signal
    length = len(signal) if signal.ndim == 3 else signal.shape[1]
    rate_key = first_named(_RATES, scalars)
    recording = Recording(
        signal,
        rate_hz=float(vectors[rate_key][0]) if rate_key else None,
        channels=names if len(names) == signal.shape[-2] else None,
        series={key: partial(np.asarray, value) for key, value in vectors.items() if len(value) == length},
    )
    if recording.is_epoched:
        _read_epoch_times(recording, variables | vectors, scalars, reading)
        if stored_axes == 2 and reading.epochs.axes is None:
            recording.axes_guessed = True
            recording.notes.append('each row was read as one channel after another (see "epochs: axes")')
        return recording
    if reading.time:
        recording = with_stamps(
            recording, _vector(vectors, reading.time, "time").astype(float), reading.rate_hz
        )
    if reading.events.onset and not reading.events.file:
        onsets = _vector(vectors, reading.events.onset, "events: onset")
        recording.rate_hz = recording.rate_hz or reading.rate_hz
        positions = positions_of(onsets.astype(float), reading.events.onset, reading.events, recording)
        columns = {key: value for key, value in vectors.items() if len(value) == len(onsets)}
        recording = with_event_faults(recording, positions, columns)
        recording.annotations = {key: Markers(positions, value, columns) for key, value in columns.items()}
    return recording


def _signal_name(variables: dict[str, Values], reading: Reading) -> str:
    numeric = {
        name: value for name, value in variables.items() if value.dtype.kind in "iuf" and 1 <= value.ndim <= 3
    }
    found = listed([f"{name} {'x'.join(map(str, value.shape))}" for name, value in numeric.items()])
    if reading.signal:
        if name := find_name(reading.signal, list(numeric)):
            return name
        raise InputError(f'no array "{reading.signal}" (found {found}). Set "signal" in the manifest.')
    largest = max((value.size for value in numeric.values()), default=0)
    candidates = [name for name, value in numeric.items() if value.size > 0.7 * largest]
    if len(candidates) != 1:
        raise InputError(f'cannot tell which array is the EEG (found {found}). Set "signal" in the manifest.')
    return candidates[0]


def _vector(vectors: dict[str, Values], name: str, key: str) -> Values:
    if (found := find_name(name, list(vectors))) is None:
        raise InputError(f'no vector "{name}" (found {listed(list(vectors))}). Set "{key}" in the manifest.')
    return vectors[found]


def _is_flat_epochs(signal: Values, n_channels: int | None, reading: Reading) -> bool:
    """Whether a matrix has a row for each epoch, with the channels' samples side by side."""
    if signal.ndim != 2:
        return False
    if reading.epochs.axes or reading.epochs.flash_interval_s:
        return True
    return n_channels is not None and min(signal.shape) > 2 * n_channels and signal.shape[1] % n_channels == 0


def _as_epochs(
    signal: Values, vectors: dict[str, Values], n_channels: int | None, reading: Reading
) -> Values:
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


def _read_epoch_times(
    recording: Recording, variables: dict[str, Values], scalars: list[str], reading: Reading
) -> None:
    fitting = [
        key
        for key, value in variables.items()
        if value.shape[-1:] == recording.signal.shape[2:] and value.ndim < 3 and value.dtype.kind in "iuf"
    ]
    if recording.signal.shape[2] > 1 and (key := first_named(("times", "times_s", "time"), fitting)):
        times = np.atleast_2d(variables[key])[0]
        times = times / (1000.0 if np.ptp(times) > 60 else 1.0)  # no epoch lasts a minute
        recording.start_s = float(times[0])
        recording.rate_hz = recording.rate_hz or round((len(times) - 1) / float(times[-1] - times[0]), 6)
    elif key := first_named(("tmin", "tmin_s"), scalars):
        recording.start_s = float(variables[key][0])
    if name := reading.events.onset:
        recording.rate_hz = recording.rate_hz or reading.rate_hz
        onsets = _vector(variables, name, "events: onset").astype(float)
        if len(onsets) != len(recording.signal):
            raise InputError(f'"{name}" has {len(onsets)} values for {len(recording.signal)} epochs.')
        recording.stamps_s = positions_of(onsets, name, reading.events, recording) / recording.rate
