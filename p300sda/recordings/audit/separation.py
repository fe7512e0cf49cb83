"""How far targets lie from non-targets, in standard deviations of single flashes (d').

No measure here depends on a unit.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.trials import NONTARGET, TARGET

FEWEST = 8  # flashes of each class from which anything is concluded
_ARTEFACT = 3  # times the usual size of a flash
_APART = 2.5  # times the next channel's d'. The head spreads a brain's response over several


def evenly_chosen(labels: Integers, most: int) -> Integers:
    """The positions of up to `most` flashes of each class, from all through a run."""
    classes = [np.flatnonzero(labels == label) for label in (TARGET, NONTARGET)]
    most = min(most, 3 * min(map(len, classes)) or most)  # more of one class would add little
    chosen = [each[np.linspace(0, len(each) - 1, min(most, len(each))).astype(int)] for each in classes]
    return np.sort(np.concatenate(chosen))


def beyond_chance(chi_square: Floats | float, freedom: float, odds: float = 1e6) -> Booleans:
    """By a margin that noise reaches less than once in `odds` tries (Laurent and Massart's bound)."""
    return np.asarray(chi_square > freedom + 2 * np.sqrt(np.log(odds) * freedom) + 2 * np.log(odds))


@dataclass(frozen=True, eq=False)
class Classes:
    """Labelled epochs, in which no channel and no artefact outweighs the others."""

    epochs: Floats  # (flashes, channels, times)
    is_target: Booleans

    @classmethod
    def of(cls, epochs: Floats, is_target: Booleans) -> Self:
        epochs = epochs - np.median(epochs[:: max(1, len(epochs) // 64), :, 0], axis=0)[:, None]
        sizes = np.sqrt(np.einsum("fct,fct->fc", epochs, epochs))
        # A digital channel is mostly zero, so its median says nothing.
        usual = np.maximum(np.median(sizes, axis=0), 0.01 * sizes.mean(axis=0))
        usual[usual == 0] = np.inf
        relative = np.median(sizes / usual, axis=1)
        excess = np.maximum(relative / (_ARTEFACT * np.median(relative) or 1), 1)
        epochs /= (excess[:, None] * usual)[..., None]
        return cls(epochs, is_target)

    def __getitem__(self, flashes: slice | Booleans) -> Self:
        return type(self)(self.epochs[flashes], self.is_target[flashes])

    def without(self, channels: Booleans) -> Self:
        return type(self)(self.epochs[:, ~channels], self.is_target)

    @cached_property
    def difference(self) -> Floats:
        """(channels, times): the targets' mean less the non-targets'."""
        return self._means[1] - self._means[0]

    @cached_property
    def chance(self) -> float:
        """What chance adds to a squared d', for each feature."""
        return float(1 / self.is_target.sum() + 1 / (~self.is_target).sum())

    @cached_property
    def across_channels(self) -> Floats:
        """(channels, channels): the noise's covariance."""
        rows = self._noise.swapaxes(0, 1).reshape(self.epochs.shape[1], -1)
        return regularised(rows @ rows.T / rows.shape[1], rows.shape[1] / 4)

    @cached_property
    def by_time(self) -> Floats:
        """(times,): the d' of all channels together; 0 at each time where chance could have given it."""
        return np.where(beyond_chance(self._chi_squares, len(self.difference)), self.course, 0)

    @cached_property
    def course(self) -> Floats:
        """As `by_time`, but at every time. It is noise unless the classes `differ`."""
        return np.sqrt(self.chance * np.maximum(self._chi_squares - len(self.difference), 0))

    def differ(self, odds: float = 1e4) -> bool:
        """Over all channels and times, by more than labels dealt at random would give."""
        values, freedom = self.epochs - self.epochs.mean(axis=0), 1.0
        for _ in ("times", "channels"):  # each is whitened without the labels, as far as its noise allows
            rows = values.reshape(-1, values.shape[2])
            powers, axes = np.linalg.eigh(rows.T @ rows)
            scales = 1 / (powers + 0.1 * powers.mean() + 1e-300)
            values = (values @ (axes * np.sqrt(scales))).swapaxes(1, 2)
            freedom *= (powers @ scales) ** 2 / (np.sum((powers * scales) ** 2) + 1e-300)
        difference = values[self.is_target].mean(axis=0) - values[~self.is_target].mean(axis=0)
        expected = self.chance * np.sum(values**2) / (len(values) - 1)
        return bool(beyond_chance(freedom * np.sum(difference**2) / (expected + 1e-300), freedom, odds))

    @cached_property
    def _chi_squares(self) -> Floats:
        # With the classes' own spread left out, many channels would find a direction that tells them apart.
        between = self.difference @ self.difference.T / (self.chance * self.epochs[:, 0].size)
        weights = np.linalg.solve(self.across_channels + between, self.difference)
        squares = np.einsum("ct,ct->t", weights, self.difference)
        # The noise of ready-cut epochs may be larger at some times than at others.
        variances = np.mean(np.einsum("fct,ct->ft", self._noise, weights) ** 2, axis=0)
        return squares * np.minimum(1, squares / np.maximum(variances, 1e-300)) / self.chance

    @cached_property
    def by_feature(self) -> Floats:
        """(channels, times): the d' of each value by itself, chance included."""
        variances = np.einsum("fct,fct->ct", self._noise, self._noise) / len(self.epochs)
        return np.abs(self.difference) / np.sqrt(variances + 1e-12)

    def channel_scores(self) -> Floats:
        """(flashes, channels): each channel's linear discriminant, fitted on the other half of them."""
        is_odd = np.where(self.is_target, self.is_target.cumsum(), (~self.is_target).cumsum()) % 2 == 1
        halves, scores = [self[is_odd], self[~is_odd]], np.empty(self.epochs.shape[:2])
        for fitted, scored, rows in zip(halves, halves[::-1], (~is_odd, is_odd), strict=True):
            noise, n_flashes = fitted._noise.transpose(1, 2, 0), len(fitted.epochs)
            covariances = regularised(noise @ noise.swapaxes(1, 2) / n_flashes, n_flashes)
            weights = np.linalg.solve(covariances, fitted.difference[..., None])[..., 0]
            weights /= (
                np.einsum("ct,ct->c", weights, fitted.difference)[:, None] + 1e-300
            )  # one scale for both
            scores[rows] = np.einsum("fct,ct->fc", scored.epochs, weights) - np.sum(
                weights * self._means[0], 1
            )
        return scores

    @cached_property
    def _means(self) -> Floats:
        members = np.array([~self.is_target, self.is_target])
        return np.tensordot(members / members.sum(axis=1, keepdims=True), self.epochs, 1)

    @cached_property
    def _noise(self) -> Floats:
        return self.epochs - self._means[self.is_target.astype(int)]


def are_enough(is_target: Booleans) -> bool:
    return bool(FEWEST <= is_target.sum() <= len(is_target) - FEWEST)


def d_prime(scores: Floats, is_target: Booleans) -> Floats:
    """Of each column. Both classes' spreads count alike: a brain's response varies, and a wire's does not."""
    targets, nontargets = scores[is_target], scores[~is_target]
    difference = targets.mean(axis=0) - nontargets.mean(axis=0)
    return difference / np.sqrt((targets.var(axis=0, ddof=1) + nontargets.var(axis=0, ddof=1)) / 2 + 1e-300)


def apart(separations: Floats, least: float) -> Booleans:
    """The channels above a wide gap in the ranking."""
    ranked = np.sort(separations)[::-1]
    above_gap = ranked[:-1][(ranked[:-1] > least) & (ranked[:-1] > _APART * ranked[1:])]
    return separations >= (above_gap[0] if len(above_gap) else np.inf)


def regularised(covariances: Floats, n_samples: float) -> Floats:
    """Invertible, and the nearer to the identity the fewer samples they come from."""
    size = covariances.shape[-1]
    level = np.trace(covariances, axis1=-2, axis2=-1)[..., None, None] / size
    return covariances + ((0.1 * size / n_samples + 1e-4) * level + 1e-12) * np.eye(size)
