"""Gains that change within a subject, and amplitudes that EEG cannot have."""

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.settings.wording import listed

GAIN_NAMED, GAIN_REFUSED = 1.5, 2.0  # between real runs and days, every measure agrees on at most 1.3
PLAUSIBLE_UV = (0.1, 10_000.0)  # for the usual peak-to-peak of EEG
_BLOCK_S, _MEASURED = 15.0, 16  # the amplitude of so many seconds is measured in so many of their flashes
_USUAL_INTERVAL_S = 0.15  # between flashes whose times are unknown
_RESTLESS = 1.4  # half a minute of movement may add so much more than a run's worth
_NOISY = 10  # times the median channel's amplitude


@dataclass(frozen=True)
class GainChange:
    least_ratio: float  # on which every measure agrees
    fact: str


@dataclass(frozen=True)
class _Stretch:
    name: str
    levels: Floats  # (blocks, measures): logarithms of amplitudes
    doubt: float  # what artefacts may add to the levels of so short a stretch


def largest_gain_change(runs: list[RunEpochs], names: list[str]) -> GainChange | None:
    """Between two runs, or between two stretches of half a minute.

    An artefact adds to some channels, or to all of them alike, or to one band, and passes. A gain multiplies
    the channels and their differences, slow and fast, and stays.
    """
    stretches = [each for run, name in zip(runs, names, strict=True) for each in _stretches(run, name)]
    if len(stretches) < 2:
        return None
    lowest = np.array([each.levels.min(axis=0) - each.doubt for each in stretches])
    highest = np.array([each.levels.max(axis=0) for each in stretches])
    usual = np.median(highest, axis=0)
    loud, quiet = (lowest - usual).min(axis=1).argmax(), (highest - usual).max(axis=1).argmin()
    ratio = np.exp(stretches[loud].levels.mean() - stretches[quiet].levels.mean())
    return GainChange(
        float(np.exp(np.min(lowest[loud] - highest[quiet]))),
        f"the EEG in {stretches[loud].name} is {ratio:.3g} times as large as in {stretches[quiet].name}",
    )


def _stretches(run: RunEpochs, name: str) -> list[_Stretch]:
    """The whole run, and each two blocks in a row."""
    n_flashes = len(run.data)
    if n_flashes == 0 or len(run.times_s) < 3 or np.count_nonzero(run.swings) < min(2, len(run.swings)):
        return []
    interval_s = float(np.median(np.diff(run.onsets_s))) if len(run.onsets_s) > 1 else np.nan
    n_blocks = n_flashes / max(_MEASURED, _BLOCK_S / (interval_s if interval_s > 0 else _USUAL_INTERVAL_S))
    doubt, n_blocks = max(0, np.log(1.8 / n_blocks) / 2), max(1, int(n_blocks))
    rows = (
        np.linspace(0, n_flashes - 1, min(n_flashes, n_blocks * _MEASURED)).astype(int).reshape(n_blocks, -1)
    )
    levels = _levels(run.data[rows][:, :, run.swings > 0])
    pairs = [
        _Stretch(
            f"{name} (flashes {rows[block, 0] + 1} to {rows[block + 1, -1] + 1})",
            levels[block : block + 2],
            np.log(_RESTLESS),
        )
        for block in range(n_blocks - 1)
    ]
    whole = levels if n_blocks < 3 else np.sort(levels, axis=0)[[n_blocks // 4, -1 - n_blocks // 4]]
    return [_Stretch(name, whole, doubt), *pairs]


def _levels(epochs: Floats) -> Floats:
    """(blocks, measures) of (blocks, flashes, channels, times): the median channel's, in a quiet flash."""
    levels = []
    for band in (epochs - epochs.mean(axis=3, keepdims=True), np.diff(epochs, 2)):
        for montage in (band, np.diff(band, axis=2) if band.shape[2] > 1 else band):
            powers = np.sort(np.einsum("bfct,bfct->bfc", montage, montage), axis=1)[:, epochs.shape[1] // 4]
            levels.append(np.sort(powers, axis=1)[:, powers.shape[1] // 2])
    return np.log(np.transpose(levels) + 1e-300) / 2


def usual_swing(swings: Floats) -> float:
    """The median of those that are not flat, or 0."""
    return float(np.median(swings[swings > 0])) if swings.any() else 0.0


def has_impossible_amplitude(run: RunEpochs) -> bool:
    lowest, highest = PLAUSIBLE_UV
    return run.unit == "uV" and not lowest <= (usual_swing(run.swings) or lowest) <= highest


def channel_notes(run: RunEpochs) -> list[str]:
    notes, seen = [], dict[bytes, str]()
    for name, values in zip(
        run.channels, run.data[:: max(1, len(run.data) // 4)].swapaxes(0, 1), strict=True
    ):
        if values.any() and (twin := seen.setdefault(values.tobytes(), name)) != name:
            notes.append(f"channel {name} is a copy of {twin}")
    if len(noisy := np.flatnonzero(run.swings > _NOISY * usual_swing(run.swings))):
        notes.append(
            f"channel {listed([run.channels[row] for row in noisy])} is over {_NOISY} times as large as the "
            'others, and may be broken (see "exclude_channels")'
        )
    return notes
