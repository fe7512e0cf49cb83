"""Gains and references that change within a subject, and amplitudes that EEG cannot have."""

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.settings.wording import listed

GAIN_NAMED, GAIN_REFUSED = 1.5, 2.0  # between real runs and days, every measure agrees on at most 1.3
PLAUSIBLE_UV = (0.1, 10_000.0)  # for the usual peak-to-peak of EEG
_BLOCK = 100  # flashes whose amplitude is measured together
_MEASURED = 25  # of a block's flashes; neighbours overlap
_FEW_FLASHES, _FEW_FLASHES_MARGIN = 20, 10  # a run of fewer may be one artefact, so must differ by more
_NOISY = 10  # times the median channel's amplitude


@dataclass(frozen=True)
class GainChange:
    least_ratio: float  # on which every measure agrees
    fact: str


@dataclass(frozen=True)
class _Stretch:
    name: str
    run: int
    lowest: Floats  # the logarithm of each measure in the stretch's quietest block
    highest: Floats


def largest_gain_change(runs: list[RunEpochs], names: list[str]) -> GainChange | None:
    """Between two runs, or between two stretches of a few hundred flashes.

    An artefact adds to some channels, or to all of them alike, or to one band, and passes. A gain multiplies
    the channels and their differences, slow and fast, and stays.
    """
    stretches = [each for index, run in enumerate(runs) for each in _stretches(run, index, names[index])]
    if len(stretches) < 2:
        return None
    lowest, highest = (np.array([getattr(each, end) for each in stretches]) for end in ("lowest", "highest"))
    usual = np.median(lowest, axis=0)
    loud, quiet = (lowest - usual).min(axis=1).argmax(), (highest - usual).max(axis=1).argmin()
    steps = lowest[loud] - highest[quiet]
    ratio = np.exp(np.mean(lowest[loud] + highest[loud] - lowest[quiet] - highest[quiet]) / 2)
    margin = (
        _FEW_FLASHES_MARGIN
        if min(len(runs[stretches[i].run].data) for i in (loud, quiet)) < _FEW_FLASHES
        else 1
    )
    fact = f"the EEG in {stretches[loud].name} is {ratio:.3g} times as large as in {stretches[quiet].name}"
    return GainChange(float(np.exp(steps.min())) / margin, fact)


def _stretches(run: RunEpochs, index: int, name: str) -> list[_Stretch]:
    """Each two blocks in a row, or the whole of a short run."""
    data = run.data if run.swings.all() else run.data[:, run.swings > 0]
    if data.size == 0 or data.shape[2] < 3:
        return []
    n_blocks = max(1, len(data) // _BLOCK)
    rows = (
        np.linspace(0, len(data) - 1, min(len(data), n_blocks * _MEASURED)).astype(int).reshape(n_blocks, -1)
    )
    epochs = data[rows]  # (blocks, flashes, channels, times)
    montages = [epochs, np.diff(epochs, axis=2)] if epochs.shape[2] > 1 else [epochs]
    sizes = [each.std(axis=3) for montage in montages for each in (montage, np.diff(montage, 2))]
    levels = np.log([np.median(np.quantile(each, 0.25, axis=1), axis=1) + 1e-300 for each in sizes]).T
    if n_blocks < 3:
        return [_Stretch(name, index, levels.min(axis=0), levels.max(axis=0))]
    return [
        _Stretch(
            f"{name} (flashes {rows[i, 0] + 1} to {rows[i + 1, -1] + 1})",
            index,
            pair.min(axis=0),
            pair.max(axis=0),
        )
        for i, pair in enumerate(np.stack([levels[:-1], levels[1:]], axis=1))
    ]


def is_average_referenced(run: RunEpochs) -> bool:
    some = run.data[:: max(1, len(run.data) // 16)]
    if some.size == 0 or some.shape[1] < 2:
        return False
    return bool(np.median(some.mean(axis=1).std(axis=1)) < 0.005 * np.median(some.std(axis=2)))


def usual_swing(run: RunEpochs) -> float:
    return float(np.median(run.swings[run.swings > 0])) if run.swings.any() else 0.0


def has_impossible_amplitude(run: RunEpochs) -> bool:
    lowest, highest = PLAUSIBLE_UV
    return run.unit == "uV" and (0 < usual_swing(run) < lowest or usual_swing(run) > highest)


def channel_notes(run: RunEpochs) -> list[str]:
    notes, seen = [], dict[bytes, str]()
    for name, values in zip(
        run.channels, run.data[:: max(1, len(run.data) // 4)].swapaxes(0, 1), strict=True
    ):
        if values.any() and (twin := seen.setdefault(values.tobytes(), name)) != name:
            notes.append(f"channel {name} is a copy of {twin}")
    if len(noisy := np.flatnonzero(run.swings > _NOISY * usual_swing(run))):
        notes.append(
            f"channel {listed([run.channels[row] for row in noisy])} is over {_NOISY} times as large as the "
            'others, and may be broken (see "exclude_channels")'
        )
    return notes
