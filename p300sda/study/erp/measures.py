"""Amplitudes and latencies of target minus non-target, each with its standard error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.models.storage import Rows
from p300sda.recordings.names import channel_key
from p300sda.recordings.trials import UNLABELLED, Trials
from p300sda.settings.wording import listed
from p300sda.study.erp.blocks import LEVEL, Blocks, Z
from p300sda.study.erp.quality import signal_quality
from p300sda.study.erp.settings import Erp, Window
from p300sda.study.erp.waves import ALL, erp_arrays
from p300sda.study.method import Artefacts
from p300sda.study.validation.artefacts import acceptable

USUAL_CHANNELS = ("Fz", "Cz", "Pz")


class Measurement(NamedTuple):
    """A row of erp.csv."""

    condition: str
    window: str
    channel: str
    start_s: float  # of the first sample used
    end_s: float
    unit: str
    targets: int
    nontargets: int
    mean_amplitude: float
    mean_amplitude_se: float
    peak_amplitude: float
    peak_amplitude_se: float
    peak_latency_s: float
    peak_latency_se_s: float
    area_latency_s: float
    area_latency_se_s: float


@dataclass(frozen=True, eq=False)
class Measured:
    measurements: list[Measurement]
    notes: list[str]
    arrays: dict[str, np.ndarray]  # for `read_erps`

    @property
    def rows(self) -> Rows:
        return [each._asdict() for each in self.measurements]


class _Site(NamedTuple):
    """One window at one channel, or at the mean of a few."""

    name: str
    window: Window
    channel: str  # as the window spells it, so that it is the same for every subject
    channels: list[int]
    samples: slice


def measure_erps(trials: Trials, settings: Erp) -> Measured:
    """Over all the labelled flashes, and over those of each condition."""
    labels = trials.flashes["label"].to_numpy(np.int64)
    used, notes = _usable(trials, labels, settings)
    sites, missing = _sites(trials, settings)
    if settings.windows != Erp().windows:  # the default window binds nobody
        notes += missing
    named = trials.flashes["condition"].fillna(ALL).to_numpy()
    waves, measurements = {}, []
    for condition in dict.fromkeys([ALL, *named]):
        rows = used if condition == ALL else used[named[used] == condition]
        if len(np.unique(labels[rows])) < 2:
            notes.append(f'condition "{condition}" has no ERP: it lacks targets or non-targets')
            continue
        blocks = Blocks.of(trials.data, labels, rows)
        waves[condition], weights = blocks.waves(), blocks.resampling_weights()
        nontargets, targets = waves[condition].counts.tolist()
        for site in sites:
            times_s = trials.times_s[site.samples]
            values = _with_errors(blocks, weights, site, times_s)
            where = condition, site.name, site.channel, float(times_s[0]), float(times_s[-1])
            measurements.append(Measurement(*where, trials.unit, targets, nontargets, *values))
    return Measured(measurements, notes, erp_arrays(waves, signal_quality(trials.data)))


def _usable(trials: Trials, labels: Integers, settings: Erp) -> tuple[Integers, list[str]]:
    labelled = np.flatnonzero(labels != UNLABELLED)
    if not (settings.reject_uv or settings.reject_sd):
        return labelled, []
    if settings.reject_uv and trials.unit != "uV":
        raise InputError(
            'the pipeline sets "reject_uv" under "erp", but the recording does not state its unit. '
            'Set "unit" in the manifest, or use "reject_sd".'
        )
    limits = Artefacts(reject_uv=settings.reject_uv, reject_sd=settings.reject_sd)
    rows = labelled[acceptable(np.ptp(trials.data, axis=2)[labelled], limits)]
    if len(np.unique(labels[rows])) < 2:
        raise InputError(
            f"rejection leaves {len(rows)} epochs for the ERPs, without both classes. "
            'Raise "reject_uv" or "reject_sd" under "erp" in the pipeline.'
        )
    rejected = len(labelled) - len(rows)
    return rows, [f"the ERPs leave out {rejected} of {len(labelled)} epochs as too large"] * bool(rejected)


def _sites(trials: Trials, settings: Erp) -> tuple[list[_Site], list[str]]:
    """What can be measured, and why the rest cannot. A window is never cut short, nor a mean of channels."""
    position = {channel_key(name): row for row, name in enumerate(trials.channels)}
    usual: Sequence[tuple[str, ...]] = [(name,) for name in USUAL_CHANNELS if channel_key(name) in position]
    times_s, sites, missing = trials.times_s, [], []
    reach_s = np.ptp(times_s) / max(len(times_s) - 1, 1) + 1e-9  # an epoch ends a sample after its last
    for name, window in settings.windows.items():
        first, last = (int(np.abs(times_s - time_s).argmin()) for time_s in (window.start_s, window.end_s))
        if window.start_s < times_s[0] - reach_s / 2 or window.end_s > times_s[-1] + reach_s:
            missing.append(
                f'ERP window "{name}" was not measured: epochs run from {times_s[0]:g} to {times_s[-1]:g} s'
            )
            continue
        for group in dict.fromkeys(window.channels or usual or [(name,) for name in trials.channels]):
            if absent := [each for each in group if channel_key(each) not in position]:
                missing.append(f'ERP window "{name}" was not measured at {listed(absent)}: no such channel')
            else:
                rows = [position[channel_key(each)] for each in group]
                sites.append(_Site(name, window, "+".join(group), rows, slice(first, last + 1)))
    return sites, missing


def _with_errors(blocks: Blocks, weights: Floats, site: _Site, times_s: Floats) -> list[float]:
    """Each measure, then its standard error."""
    nontarget, target = blocks.means[:, site.channels, site.samples].mean(axis=1)
    noise = np.tensordot(weights, blocks.sums[:, :, site.channels, site.samples].mean(axis=2), 2)
    values = wave_measures((target - nontarget)[None], times_s, site.window)[:, 0]
    errors = np.full(len(values), np.nan)
    if np.isfinite(noise).all():
        errors = _errors(target - nontarget, noise, times_s, site.window)
    return np.c_[values, np.where(np.isnan(values), np.nan, errors)].ravel().tolist()


def _errors(wave: Floats, noise: Floats, times_s: Floats, window: Window) -> Floats:
    """(4,): from how far (resamples, times) of noise move each measure, so with its bias and its tails."""
    # Noise raised the peak as it does again in the resamples. Left so high, the wave would seem too sure.
    peaks = wave_measures(np.vstack([wave, wave + noise]), times_s, window)[1]
    wave = wave * np.clip(2 - peaks[1:].mean() / (peaks[0] or np.inf), 1e-6, 1)
    measures = wave_measures(np.vstack([wave, wave + noise]), times_s, window)
    misses = np.abs(measures[:, 1:] - measures[:, :1])
    misses[np.isnan(misses)] = np.abs(times_s - measures[3, 0]).max()  # with no area, it could be anywhere
    errors = np.sort(misses)[:, int(LEVEL * len(noise))] / Z
    errors[0] = noise.mean(axis=1).std()  # a mean is linear, so this is the same, and steadier
    # A peak is placed on a sample, however sure the resamples are of which.
    errors[2] = np.hypot(errors[2], np.ptp(times_s) / max(len(times_s) - 1, 1) / np.sqrt(12))
    return errors


def wave_measures(waves: Floats, times_s: Floats, window: Window) -> Floats:
    """(4, waves): mean amplitude, peak amplitude, peak latency and area latency of (waves, times)."""
    upright, each = (waves if window.polarity == "positive" else -waves), np.arange(len(waves))
    peaks = upright.argmax(axis=1)
    heights = np.maximum(upright, 0)
    areas = np.cumsum(np.c_[0 * each, (heights[:, 1:] + heights[:, :-1]) / 2 * np.diff(times_s)], axis=1)
    wanted = window.fraction * areas[:, -1]
    after = (areas >= wanted[:, None]).argmax(axis=1)
    with np.errstate(invalid="ignore"):  # with no area there is no latency
        back = (areas[each, after] - wanted) / (areas[each, after] - areas[each, after - 1])
    latencies_s = times_s[after] - back * (times_s[after] - times_s[after - 1])
    return np.array([waves.mean(axis=1), waves[each, peaks], times_s[peaks], latencies_s])
