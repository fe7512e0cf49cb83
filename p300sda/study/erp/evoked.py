"""Averages as MNE's objects."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from p300sda.quiet_mne import quiet_mne
from p300sda.study.erp.scalp import standard_positions
from p300sda.study.erp.waves import ALL, Erps, having, on_common_channels

if TYPE_CHECKING:
    from mne import Evoked


def as_evoked(subjects: Mapping[str, Erps], condition: str | None = None) -> dict[str, Evoked]:
    """By the names "target", "nontarget" and "difference": of one subject, or the mean over several.

    As in MNE, `nave` counts one subject's epochs, and a grand average's subjects.
    """
    subjects = having(subjects, [condition or ALL])
    channels, means = on_common_channels(subjects, condition or ALL)
    first = next(iter(subjects.values()))
    counts = first.waves[condition or ALL].counts
    naves = [*counts, max(1, round(1 / np.sum(1 / counts)))] if len(subjects) == 1 else [len(subjects)] * 3
    in_volts, times_s = first.unit == "uV", first.times_s
    nontarget, target = means.mean(axis=0) * (1e-6 if in_volts else 1)
    rate_hz = (len(times_s) - 1) / np.ptp(times_s) if len(times_s) > 1 else 1
    measured = {name: first.positions[name] for name in channels if name in first.positions}
    standard = standard_positions(channels)
    positions = standard if len(standard) > len(measured) else measured
    with quiet_mne() as mne:
        # MNE takes every EEG channel to be in volts, so amplifier counts must not pass for one.
        info = mne.create_info(channels, rate_hz, "eeg" if in_volts else "misc")
        if in_volts and positions:
            montage = mne.channels.make_dig_montage(positions, coord_frame="head")
            info.set_montage(montage, on_missing="ignore")
        waves = {"nontarget": nontarget, "target": target, "difference": target - nontarget}
        return {
            # Shifted afterwards, since MNE would round the first time to a whole number of samples.
            name: mne.EvokedArray(wave, info, 0, name, int(nave)).shift_time(times_s[0])
            for (name, wave), nave in zip(waves.items(), naves, strict=True)
        }
