"""Steps in the difference between the classes. A trigger that leaks has them, and no brain's response does.

They are looked for in means over groups of flashes, which is quick, and then confirmed in single flashes.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.audit.separation import FEWEST, apart, beyond_chance, regularised

Singles = NDArray[np.float32]

# Each rises between its first two, and falls between its last two. The lower is for amplifiers that filter.
_BANDS_HZ = ((25, 40, 90, 120), (20, 26, 36, 44))
_MAINS_HZ = (50, 60, 100)
_LEAST_SHARE = 0.15  # of the wave's range. The sharpest wave of a brain has a few hundredths
_LEAST_T = 4  # against the spread of the groups at that time, so that one artefact is no edge
_LEAST_Z = 6  # of the ranks of single flashes' steps, so that neither are a few artefacts
_SURE_AUC = 0.95  # where there are too few flashes for that
_NOISE_DOUBT = 1.4  # a narrow band's variance comes from few samples, and the search has thousands of tries
_TRIES = 3


@dataclass(frozen=True)
class Edge:
    times_s: Floats  # where it shows, the clearest first
    channels: tuple[str, ...]  # none if it is spread over them


@dataclass(frozen=True)
class EdgeSearch:
    waves: Floats  # (groups, channels, times): targets less non-targets, in groups that share no flash
    windows: Callable[[], Iterator[Floats]]  # each flash's (channels, times)
    channels: list[str]
    times_s: Floats
    is_target: Booleans

    def edges(self) -> list[Edge]:
        """The channels of each are left out of the search for the next."""
        wave = self.waves.mean(axis=0)
        ranges = np.ptp(wave, axis=1)
        # In units of each channel's range, single precision will do.
        slopes = (np.diff(self.waves) / np.where(ranges, ranges, 1)[:, None]).astype(np.float32)
        edges, rows = [], np.flatnonzero(ranges)
        while len(rows):
            found = (
                edge for band in _BANDS_HZ for edge in self._found(slopes[:, rows], wave[rows], rows, band)
            )
            if not (edge := next(found, None)):
                break
            edges.append(edge)
            rows = rows[[bool(edge.channels) and self.channels[row] not in edge.channels for row in rows]]
        return edges

    def _found(
        self, slopes: Singles, wave: Floats, rows: Integers, band_hz: tuple[int, ...]
    ) -> Iterator[Edge]:
        steps = self._steps(slopes, band_hz)
        heights = steps.mean(axis=0)
        noise = steps - heights
        spreads = np.sqrt(np.median(np.einsum("gct,gct->ct", noise, noise), axis=1) / (FEWEST - 1)) + 1e-6
        scatter = (noise @ noise.swapaxes(1, 2)).sum(axis=0) / np.outer(spreads, spreads)
        n_samples = (FEWEST - 1) * noise.shape[2]
        sizes = heights / spreads[:, None]

        # For each time, weights of the channels: the best of all together, and the clearest by itself.
        together = np.linalg.inv(regularised(scatter / n_samples, n_samples / 35)) @ sizes
        alone = (np.arange(len(rows))[:, None] == np.abs(sizes).argmax(axis=0)) * sizes
        for filters, freedom in ((together, len(rows)), (alone, 1)):
            squares = np.einsum("ct,ct->t", filters, sizes)
            times = np.flatnonzero(beyond_chance(FEWEST * squares / _NOISE_DOUBT, freedom))
            times = times[np.argsort(-squares[times])]
            if len(times) == 0:
                continue
            weights = filters[:, times] / spreads[:, None]
            scatter_of_groups = np.einsum("gct,ct->gt", noise[..., times], weights).std(axis=0, ddof=1)
            weights = weights.T / np.ptp(wave, axis=1)  # for the signal in its own unit
            is_steady = squares[times] * np.sqrt(FEWEST) > _LEAST_T * scatter_of_groups
            is_sharp = squares[times] > _LEAST_SHARE * np.ptp(weights @ wave, axis=1)
            times, weights = times[is_steady & is_sharp], weights[is_steady & is_sharp]
            tries = zip(weights[:_TRIES], times[:_TRIES], strict=True)
            if any(self._is_in_flashes(rows, *each, band_hz) for each in tries):
                sources = rows[apart(np.abs(sizes[:, times]).max(axis=1), 0)]
                yield Edge(self.times_s[times + 1], tuple(self.channels[row] for row in sources))

    def _is_in_flashes(self, rows: Integers, weights: Floats, time: int, band_hz: tuple[int, ...]) -> bool:
        steps = self._steps(np.diff([weights @ window[rows] for window in self.windows()]), band_hz)[:, time]
        auc = np.mean(steps[self.is_target, None] > steps[~self.is_target])
        error = np.sqrt((1 / self.is_target.sum() + 1 / (~self.is_target).sum()) / 12)
        return bool(auc > min(0.5 + _LEAST_Z * error, _SURE_AUC))

    def _steps(self, slopes: Singles | Floats, band_hz: tuple[int, ...]) -> Floats:
        """The height of a step between each two samples, judged by frequencies above a brain response's."""
        taper, gains = _step_filter(slopes.shape[-1], float(self.times_s[1] - self.times_s[0]), band_hz)
        return np.fft.irfft(np.fft.rfft(slopes * taper, 2 * len(gains) - 2) * gains)[..., : len(taper)]


@lru_cache(maxsize=16)
def _step_filter(n_times: int, period_s: float, band_hz: tuple[int, ...]) -> tuple[Singles, Singles]:
    """A taper for the window's ends, and each frequency's gain: 0 if the rate is too low for the band."""
    taper = np.minimum(1, np.minimum(np.arange(n_times), np.arange(n_times)[::-1]) * period_s / 0.03)
    hz = np.fft.rfftfreq(64 * math.ceil(n_times / 64), period_s)  # a length at which the transform is quick
    gains = np.interp(hz, band_hz, [0, 1, 1, 0])
    gains *= np.clip(np.abs(hz[:, None] - _MAINS_HZ).min(axis=1) / 2 - 0.5, 0, 1)
    gains *= 1 / gains.mean() if gains.sum() >= 4 else 0
    return taper.astype(np.float32), gains.astype(np.float32)
