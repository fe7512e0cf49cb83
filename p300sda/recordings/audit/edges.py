"""Steps in the difference between the classes. A trigger that leaks has them, and no brain's response does.

They are looked for in means over groups of flashes, which is quick, and then confirmed in single flashes.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.audit.separation import FEWEST, apart, beyond_chance, regularised

# Each rises between its first two, and falls between its last two. The lower is for amplifiers that filter.
_BANDS_HZ = ((25, 40, 90, 120), (20, 26, 36, 44))
_MAINS_HZ = (50, 60, 100)
_LEAST_SHARE = 0.15  # of the wave's range. The sharpest wave of a brain has a few hundredths
_LEAST_T = 4  # against the spread of the groups at that time, so that one artefact is no edge
_LEAST_AUC, _LEAST_Z = 0.68, 4.5  # of single flashes' steps, so that neither are a few artefacts
_TRIES = 3


@dataclass(frozen=True)
class Edge:
    times_s: Floats  # where it shows, the clearest first
    channels: tuple[str, ...]  # none if it is spread over them


def group_weights(is_target: Booleans) -> Floats:
    """(groups, flashes): these give each group's targets less its non-targets. Flashes are dealt in turn."""
    weights = np.zeros((FEWEST, len(is_target)))
    for sign, members in ((1, np.flatnonzero(is_target)), (-1, np.flatnonzero(~is_target))):
        groups = np.arange(len(members)) % FEWEST
        weights[groups, members] = sign / np.bincount(groups)[groups]
    return weights


@dataclass(frozen=True)
class EdgeSearch:
    waves: Floats  # (groups, channels, times), by `group_weights`
    windows_of: Callable[[int], Floats]  # a channel's (flashes, times)
    channels: list[str]
    times_s: Floats
    is_target: Booleans

    def edges(self) -> list[Edge]:
        """The channels of each are left out of the search for the next."""
        edges, rows = [], np.flatnonzero(np.ptp(self.waves, axis=(0, 2)))
        while len(rows) and (edge := next((e for band in _BANDS_HZ for e in self._found(rows, band)), None)):
            edges.append(edge)
            rows = rows[[bool(edge.channels) and self.channels[row] not in edge.channels for row in rows]]
        return edges

    def _found(self, rows: Integers, band_hz: tuple[int, ...]) -> Iterator[Edge]:
        waves = self.waves[:, rows]
        wave, steps = waves.mean(axis=0), self._steps(waves, band_hz)
        heights = steps.mean(axis=0)
        noise = steps - heights
        variances = np.einsum("gct,gct->ct", noise, noise) / (FEWEST - 1)
        spreads = np.sqrt(np.median(variances, axis=1)) + 1e-9 * np.abs(wave).max(axis=1) + 1e-300
        scaled = (noise / spreads[:, None]).swapaxes(0, 1).reshape(len(rows), -1)
        covariance = regularised(scaled @ scaled.T / (noise.shape[2] * (FEWEST - 1)), scaled.shape[1] / 40)
        sizes = np.abs(heights) / spreads[:, None]

        # For each time, weights of the channels: the best of all together, and the clearest by itself.
        together = np.linalg.solve(covariance, heights / spreads[:, None])
        alone = (np.arange(len(rows))[:, None] == sizes.argmax(axis=0)) * heights / spreads[:, None]
        for filters, freedom in ((together / spreads[:, None], len(rows)), (alone / spreads[:, None], 1)):
            by_group = np.einsum("gct,ct->gt", steps, filters)
            squares = by_group.mean(axis=0)
            is_steady = squares * np.sqrt(FEWEST) > _LEAST_T * by_group.std(axis=0, ddof=1)
            times = np.flatnonzero(beyond_chance(FEWEST * squares, freedom) & is_steady)
            times = times[squares[times] > _LEAST_SHARE * np.ptp(filters[:, times].T @ wave, axis=1)]
            times = times[np.argsort(-squares[times])]
            if any(self._is_in_flashes(rows, filters[:, time], time, band_hz) for time in times[:_TRIES]):
                sources = rows[apart(sizes[:, times].max(axis=1), 0)]
                yield Edge(self.times_s[times + 1], tuple(self.channels[row] for row in sources))

    def _is_in_flashes(self, rows: Integers, weights: Floats, time: int, band_hz: tuple[int, ...]) -> bool:
        windows = sum(
            weight * self.windows_of(row) for row, weight in zip(rows, weights, strict=True) if weight
        )
        steps = self._steps(np.asarray(windows), band_hz)[:, time]
        auc = np.mean(steps[self.is_target, None] > steps[~self.is_target])
        error = np.sqrt((1 / self.is_target.sum() + 1 / (~self.is_target).sum()) / 12)
        return bool(auc > max(_LEAST_AUC, 0.5 + _LEAST_Z * error))

    def _steps(self, waves: Floats, band_hz: tuple[int, ...]) -> Floats:
        """The height of a step between each two samples, judged by frequencies above a brain response's."""
        slopes = np.diff(waves)
        taper, gains = _step_filter(slopes.shape[-1], float(self.times_s[1] - self.times_s[0]), band_hz)
        return np.fft.irfft(np.fft.rfft(slopes * taper, 2 * len(gains) - 2) * gains)[..., : len(taper)]


@lru_cache(maxsize=16)
def _step_filter(n_times: int, period_s: float, band_hz: tuple[int, ...]) -> tuple[Floats, Floats]:
    """A taper for the window's ends, and each frequency's gain: 0 if the rate is too low for the band."""
    taper = np.minimum(1, np.minimum(np.arange(n_times), np.arange(n_times)[::-1]) * period_s / 0.03)
    hz = np.fft.rfftfreq(64 * math.ceil(n_times / 64), period_s)  # a length at which the transform is quick
    gains = np.interp(hz, band_hz, [0, 1, 1, 0])
    gains *= np.clip(np.abs(hz[:, None] - _MAINS_HZ).min(axis=1) / 2 - 0.5, 0, 1)
    return taper, gains / gains.mean() if gains.sum() >= 4 else 0 * gains
