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
    r"eog|emg|ecg|ekg|exg|gsr|trig|stim|marker|event|status|label|target|flash|time|sample|count|index|unnamed|"
    r"batter|valid|gyr|accel|photo|diode|quality|imped|packet|annot|"
    r"(?<![a-z])(aux|[hv]eo|[lr]oc|eye[lr]?|acc|misc|sti|mrk|resp|temp|ppg|eda|erg|cq|class|code|epoch|trial|id)[xyz]?(?![a-z])",
    re.IGNORECASE,
)
_ELECTRODE = re.compile(r"(eeg )?(fp|af|f|fc|ft|c|t|cp|tp|p|po|o|i)(z|[1-9]|10)(-.+)?")
_COMPARISONS = (np.greater, np.equal, np.less)
_PROBES = 500  # pairs of neighbouring samples that are enough to tell a trigger from EEG


def is_auxiliary_name(name: str) -> bool:
    # OpenBCI calls its EEG "EXG Channel 0"; BioSemi's EXG1 is an eye or mastoid electrode.
    return bool(_NOT_EEG.search(name)) and not name.lower().startswith("exg channel")


def with_bids_channels(recording: Recording, path: Path) -> Recording:
    """The recording with the types and the bad channels of a BIDS channels.tsv."""
    from p300sda.recordings.readers.delimited.tables import read_table

    table, not_eeg = read_table(path), set(recording.not_eeg)
    for column, is_out in (("type", lambda kind: kind != "eeg"), ("status", lambda status: status == "bad")):
        if column in table.names and "name" in table.names:
            rows = zip(table.values("name"), table.values(column), strict=True)
            not_eeg |= {str(name) for name, value in rows if is_out(str(value).lower())}
    return replace(recording, not_eeg=not_eeg)


def with_names(recording: Recording, names: Sequence[str]) -> Recording:
    """Name all the channels in the file's order, or just those that are EEG."""
    old = recording.names
    eeg = [name for name in old if name not in recording.not_eeg and not is_auxiliary_name(name)]
    if len(names) not in (len(old), len(eeg)):
        raise InputError(
            f'the file has {len(old)} channels, but "channel_names" in the manifest has {len(names)}.'
        )
    renamed = old if len(names) == len(old) else eeg
    if recording.channels and set(map(channel_key, renamed)) == set(map(channel_key, names)):
        return recording  # the file has these names already, and its own order is the true one
    new = dict(zip(renamed, names, strict=True))
    return replace(
        recording,
        channels=[new.get(name, name) for name in old],
        not_eeg={new.get(name, name) for name in recording.not_eeg},
        triggers=[new.get(name, name) for name in recording.triggers],
        positions={new.get(name, name): place for name, place in recording.positions.items()},
    )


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
    """Triggers hold a few levels, and clocks and counters rise in equal steps. A flat channel is neither."""
    signal = recording.signal
    if recording.is_epoched:
        probed = signal[:: max(1, signal[:, 0].size // _PROBES) | 1].swapaxes(0, 1)
        first, second = (part.reshape(len(probed), -1) for part in (probed[..., :-1], probed[..., 1:]))
    else:
        stride = max(1, signal.shape[1] // _PROBES) | 1
        first, second = signal[:, :-1:stride], signal[:, 1::stride]
    n_rising, n_level, n_falling = (np.count_nonzero(test(second, first), axis=1) for test in _COMPARISONS)
    rising, level = n_rising > 20 * (n_level + n_falling + 1), n_level > n_rising + n_falling + 16
    return [
        row
        for row in np.flatnonzero(rising | level).tolist()
        if not _ELECTRODE.fullmatch(channel_key(recording.names[row]))
        and (rising[row] or _is_stepwise(first[row], signal[..., row, :]))
    ]


def _is_stepwise(probes: Values, values: Values) -> bool:
    probes = probes[np.isfinite(probes)]
    if (n_levels := len(np.unique(probes))) > 1:
        return n_levels <= 64 or bool((probes[1:] >= probes[:-1]).all())
    return bool(np.nanmax(values) > np.nanmin(values))  # the probes may have missed every pulse
