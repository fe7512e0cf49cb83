"""Which of a file's channels are the features."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.names import channel_key
from p300sda.recordings.recording import Recording, Values, find_name
from p300sda.settings.wording import listed

_NOT_EEG = re.compile(
    r"eog|emg|ecg|ekg|exg|gsr|trig|stim|marker|event|status|label|target|flash|time|sampl|count|index|"
    r"unnamed|batter|valid|gyr|accel|magnet|quatern|motion|photo|diode|optic|quality|imped|packet|package|"
    r"annot|interpol|analog|digital|delta|theta|alpha|beta|gamma|power|head ?band|heart|pulse|rawcq|"
    r"mellow|concentration|attention|meditation|blink|(?<![a-z])"
    r"(aux|[hv]eo|[lr]oc|eye[lr]?|acc|mag|mot|misc|sti|trg|mrk|resp|temp|ppg|eda|erg|[ce]q|hsi|pow|rssi|sync|"
    r"class|code|epoch|trial|total|id)[xyz]?(?![a-z])",
    re.IGNORECASE,
)
_ELECTRODE = re.compile(r"(eeg )?(fp|af|f|fc|ft|c|t|cp|tp|p|po|o|i)(z|[1-9]|10)(-.+)?")
_COMPARISONS = (np.greater, np.equal, np.less)
_PROBES = 500  # pairs of neighbouring samples that are enough to tell a trigger from EEG


def is_auxiliary_name(name: str) -> bool:
    # OpenBCI calls its EEG "EXG Channel 0"; BioSemi's EXG1 is an eye or mastoid electrode.
    return bool(_NOT_EEG.search(name)) and not name.lower().startswith("exg channel")


def is_electrode_name(name: str) -> bool:
    return bool(_ELECTRODE.fullmatch(channel_key(name)))


def with_bids_channels(recording: Recording, path: Path) -> Recording:
    """The recording with the types and the bad channels of a BIDS channels.tsv. "n/a" states nothing."""
    from p300sda.recordings.readers.delimited.tables import read_table

    try:
        table = read_table(path)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    if "name" not in table.names:
        return recording
    out = np.zeros(table.n_rows, bool)
    if "type" in table.names and not table.is_empty("type"):
        out |= ~np.isin(np.char.lower(table.texts("type")), ("eeg", "n/a", ""))
    if "status" in table.names:
        out |= np.char.lower(table.texts("status")) == "bad"
    keys = set(map(channel_key, table.texts("name")[out]))
    marked = {name for name in recording.names if channel_key(name) in keys}
    return replace(recording, not_eeg={*recording.not_eeg, *marked})


def with_names(recording: Recording, names: Sequence[str]) -> Recording:
    """Name all the channels in the file's order, or just those that are EEG."""
    old = renamed = recording.names
    if len(names) != len(old):
        renamed = [name for name in old if name not in recording.not_eeg and not is_auxiliary_name(name)]
    if len(names) != len(renamed):
        digital = [old[row] for row in digital_rows(recording)]
        renamed = [name for name in renamed if name not in digital]
    if len(names) != len(renamed):
        raise InputError(
            f"the file has {len(old)} channels ({len(renamed)} of them EEG), but "
            f'"channel_names" in the manifest has {len(names)}.'
        )
    new = dict(zip(renamed, names, strict=True))
    if recording.channels and (moved := _moved(renamed, names)):
        changes = listed([f"{name} is now {new[name]}" for name in moved])
        recording = recording.noting(f'"channel_names" overrides the file\'s own names: {changes}')
    return replace(
        recording,
        channels=[new.get(name, name) for name in old],
        not_eeg={new.get(name, name) for name in recording.not_eeg},
        triggers=[new.get(name, name) for name in recording.triggers],
        positions={new.get(name, name): place for name, place in recording.positions.items()},
    )


def require_one_order(stated: Sequence[Sequence[str] | None], names: Sequence[str]) -> None:
    """`names` go by position, which is wrong for some run unless the runs state their channels alike."""
    keys = set(map(channel_key, names))
    orders = {tuple(name for name in map(channel_key, own or names) if name in keys) for own in stated}
    if len({order for order in orders if len(order) == len(keys)}) > 1:
        raise InputError(
            'the files hold the channels in different orders, so "channel_names" in the manifest, which goes '
            "by position, would mix them up. Remove it, and they are matched by their own names."
        )


def _moved(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The old names that another channel now bears."""
    keys = [channel_key(name) for name in new]
    return [name for name, key in zip(old, keys, strict=True) if key != channel_key(name) in keys]


def rows_of(wanted: Sequence[str], names: list[str], key: str) -> list[int]:
    rows = []
    for name in wanted:
        if (found := find_name(name, names)) is None:
            raise InputError(f'no channel "{name}" (found {listed(names, 70)}). Set {key}.')
        rows.append(names.index(found))
    return rows


def choose_features(
    recording: Recording, reading: Reading, marker_sources: Sequence[str]
) -> tuple[list[int], list[str]]:
    """The rows that the manifest chooses, or else all that are EEG by type, name and look; and notes."""
    names, notes = recording.names, []
    sources = {find_name(source, names) for source in marker_sources}
    excluded = set(map(channel_key, reading.exclude_channels))
    if reading.channels:
        wanted = [name for name in reading.channels if channel_key(name) not in excluded]
        rows = rows_of(wanted, names, '"channels" in the manifest')
        if leaking := [names[row] for row in rows if names[row] in {*sources, *recording.triggers}]:
            raise InputError(
                f"{listed(leaking)} holds the markers, so it would give a false AUC. Remove it from "
                '"channels".'
            )
    else:
        known = [*names, *recording.series]
        if unknown := [name for name in reading.exclude_channels if not find_name(name, known)]:
            notes.append(f'no channel {listed(unknown)} to exclude (see "exclude_channels")')
        unwanted = sources | {name for name in names if channel_key(name) in excluded}
        digital = [names[row] for row in digital_rows(recording)]
        others = {*recording.not_eeg, *filter(is_auxiliary_name, names), *digital} - unwanted
        rows = [row for row, name in enumerate(names) if name not in unwanted and name not in others]
        if left_out := [name for name in names if name in others and name not in recording.triggers]:
            notes.append(f'left out as not EEG or marked bad: {listed(left_out)} (see "channels")')
    if not rows:
        raise InputError(
            f'no EEG channel is left (found {listed(names, 70)}). Set "channels" in the manifest.'
        )
    keys = [channel_key(names[row]) for row in rows]
    if len(set(keys)) < len(keys):
        twice = next(names[row] for row, key in zip(rows, keys, strict=True) if keys.count(key) > 1)
        raise InputError(f'two channels are named "{twice}". Set "channel_names" in the manifest.')
    return rows, notes


def digital_rows(recording: Recording) -> list[int]:
    """Channels that behave as no EEG does. A flat channel is not among them.

    Triggers hold a few levels, clocks and counters rise, and band powers and motion, which come at a lower
    rate, hold each value for several samples.
    """
    signal = recording.signal
    if recording.is_epoched:
        probed = signal[:: max(1, signal[:, 0].size // _PROBES) | 1].swapaxes(0, 1)
        first, second = (part.reshape(len(probed), -1) for part in (probed[..., :-1], probed[..., 1:]))
    else:
        stride = max(1, signal.shape[1] // _PROBES) | 1
        first, second = signal[:, :-1:stride], signal[:, 1::stride]
    n_rising, n_level, n_falling = (np.count_nonzero(test(second, first), axis=1) for test in _COMPARISONS)
    rising, level = n_rising > 20 * (n_level + n_falling + 1), n_level > n_rising + n_falling + 16
    has_faster = (n_falling > n_level).any() and not recording.is_epoched
    return [
        row
        for row in np.flatnonzero(rising | level).tolist()
        if not is_electrode_name(recording.names[row])
        and (
            rising[row]
            or _is_stepwise(first[row], signal[..., row, :])
            or (has_faster and _is_held(signal[row]))
        )
    ]


def _is_held(values: Values) -> bool:
    """Its changes come singly. Those of a railed electrode come in runs."""
    changes = np.diff(values[np.isfinite(values)]) != 0
    return bool(np.count_nonzero(changes[1:] & changes[:-1]) < 0.1 * np.count_nonzero(changes))


def _is_stepwise(probes: Values, values: Values) -> bool:
    probes = probes[np.isfinite(probes)]
    if (n_levels := len(np.unique(probes))) > 1:
        return n_levels <= 64 or bool((probes[1:] >= probes[:-1]).all())
    return bool(np.nanmax(values) > np.nanmin(values))  # the probes may have missed every pulse
