"""Epochs that owe nothing to later samples, from a signal that comes in pieces: a stream's or a file's."""

from typing import NamedTuple

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.epochs.filtering import butterworth
from p300sda.recordings.epochs.preprocessing import Preprocessing
from p300sda.recordings.epochs.reference import less_baseline
from p300sda.recordings.epochs.sampling import BAD_SPAN, BREAK, EDGE, ROUNDING, USED, cubic_taps
from p300sda.recordings.epochs.transients import without_transients

BLOCK_S = 0.25  # swings are measured in blocks of this length; a channel that is still for two is stuck
FROZEN_S = 0.1  # every channel still for this long is padding or a dropout
PIECE_S = 30.0  # at most so much is filtered before its epochs are taken, and a flash may be so late


class Finished(NamedTuple):
    """Flashes whose epochs have ended, in order."""

    fate: Integers
    epochs: Floats  # (flashes whose fate is USED, channels, times)
    mended: Booleans  # which of those lost a transient


class CausalCutter:
    """Keeps the latest samples, filtered, and the flashes that wait for the rest of their epochs."""

    def __init__(self, n_channels: int, rate_hz: float, settings: Preprocessing) -> None:
        from p300sda.recordings.epochs import causal_kernel as kernel

        self._follow, self._settings = kernel.follow, settings
        self._sections = butterworth(rate_hz, settings).sections
        self._delays = np.zeros((n_channels, len(self._sections), 2))
        self._channels = np.zeros(n_channels, kernel.CHANNEL)
        self._signal = np.zeros(1, kernel.SIGNAL)
        block = max(4, round(BLOCK_S * rate_hz))
        self._signal["block"], self._signal["frozen_after"] = block, max(4, round(FROZEN_S * rate_hz)) - 1
        self._signal["fault_ratio"] = settings.fault_ratio or 0
        self._signal["stuck_after"] = 2 * block if settings.fault_ratio else np.iinfo(np.int64).max
        self._signal["origin_gain"], self._signal["last_bad"] = settings.low_hz is None, -1

        self._offsets = settings.sampled_s * rate_hz
        self._end = max(settings.tmax_s, *settings.baseline_s or [settings.tmax_s]) * rate_hz
        self._piece = round(PIECE_S * rate_hz)
        length = self._piece + int(max(self._end, 0) - min(self._offsets.min(), 0)) + 4
        self._ring, self._swings = np.zeros((2, length, n_channels))
        self._marks = np.zeros((length, 2), np.int64)
        self.n_samples = 0
        self._wait_for(np.empty(0))
        self._nothing = Finished(
            np.empty(0, np.int64), np.empty((0, n_channels, settings.n_times)), np.empty(0, bool)
        )
        self._filter(np.empty((n_channels, 0)))  # so that no live sample waits for the compiler

    @property
    def earliest_onset(self) -> int:
        """Of the flashes whose samples are still kept."""
        return self.n_samples - self._piece

    @property
    def faulty_samples(self) -> Integers:
        """For each channel, in how many it was stuck or swung wildly."""
        return self._channels["n_faulty"]

    @property
    def bad_now(self) -> Booleans:
        """For each channel, whether its last sample was NaN or wild, or it stands still."""
        return self._channels["at_fault"] | (self._channels["still_for"] >= 2 * self._signal["block"])

    def expect(self, onsets: Floats) -> None:
        """Add flashes, in order and in samples since the signal began."""
        self._wait_for(np.concatenate([self._onsets, onsets]))

    def interrupt(self) -> None:
        """The next sample does not follow on from the last."""
        self._signal["stretch_start"], self._signal["continues"] = self.n_samples, False

    def push(self, samples: Floats, rows: Integers | slice = slice(None)) -> Finished:
        """Take these rows of the next (channels, n) samples."""
        parts = []
        for start in range(0, max(samples.shape[1], 1), self._piece):
            if start == 0 and self._due <= self.n_samples:  # late flashes, before their samples are replaced
                parts.append(self._finish())
            self._filter(samples[rows, start : start + self._piece])
            if self._due <= self.n_samples:
                parts.append(self._finish())
        if len(parts) < 2:
            return parts[0] if parts else self._nothing
        return Finished(*map(np.concatenate, zip(*parts, strict=True)))

    def _filter(self, samples: Floats) -> None:
        # Always a fresh array in C order, or the kernel would be compiled anew for each kind.
        block = np.array(samples, np.float64, order="C")
        self._follow(
            block,
            self._signal,
            self._channels,
            self._sections,
            self._delays,
            self._ring,
            self._swings,
            self._marks,
        )
        self.n_samples += block.shape[1]

    def _wait_for(self, onsets: Floats) -> None:
        self._onsets = onsets
        # The sample after the last position helps to interpolate it, unless that is past the epoch's end.
        reach = min(self._offsets.max(), self._end - 1)
        self._lasts = np.ceil(onsets + reach - ROUNDING).astype(np.int64)
        self._due = int(self._lasts[0]) + 1 if len(onsets) else np.inf

    def _finish(self) -> Finished:
        count = np.searchsorted(self._lasts, self.n_samples)
        positions, last = self._onsets[:count, None] + self._offsets, self._lasts[:count]
        self._wait_for(self._onsets[count:])
        first = np.minimum(np.floor(positions.min(axis=1) + ROUNDING).astype(np.int64), last)
        stretch_start, last_bad = self._marks[last % len(self._ring)].T
        fate = np.where(stretch_start <= first, USED, np.where(last_bad >= first, BAD_SPAN, BREAK))
        fate[first < 0] = EDGE
        if not (used := fate == USED).any():
            return self._nothing._replace(fate=fate)
        taps, weights = cubic_taps(positions[used], first[used, None], last[used, None])
        sampled = np.einsum("ftkc,ftk->fct", self._ring[taps % len(self._ring)], weights, order="C")
        epochs = less_baseline(sampled, self._settings.n_times)
        swings = self._swings[last[used] % len(self._ring)]
        return Finished(fate, *without_transients(epochs, self._settings, swings))
