"""Twelve bytes for each flash, by which its EEG is known again and from which it cannot be recovered.

A flash's *sketch* is 30 bits. Each says whether a product of two of the epoch's Fourier coefficients, summed
over whitened channels, is larger than at the flashes around it. Such products do not depend on the unit, the
reference or the order of the channels, and a filter or a small shift in time changes few of the bits. One
sketch proves nothing; a series of them does.

A flash's *digest* is a hash of the rounded shape of its epoch. It does not survive a filter, but it needs no
neighbours, so it finds epochs that were repeated or shuffled.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from statistics import median
from typing import Self

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Booleans, Floats, Integers

SKETCH_BITS = 30
NO_DIGEST = 0  # of an epoch too short or too flat to tell from others

# Saved models and priors hold signatures, so none of these may change within a format version.
_FREQUENCIES_HZ = np.array([3.0, 4.5, 6.0, 7.5, 9.0])
_PAIRS = 2 * np.array(np.triu_indices(len(_FREQUENCIES_HZ)))  # of frequencies, by their cosines' places
_NEIGHBOURS = 8  # on each side
_DIGEST_VALUES, _DIGEST_BITS = 10, 80  # about what the rounding keeps of an epoch
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)

_TINY = 1e-300
_PROOF_BITS = 320  # independent bits in a series of sketches that cannot agree by chance


@dataclass(frozen=True, eq=False)
class Signature:
    """Of some runs' flashes, in the order of the runs. Every field is a plain array."""

    sketches: NDArray[np.uint32]
    digests: NDArray[np.uint64]
    names: NDArray[np.str_]  # of each run
    sizes: Integers  # each run's number of flashes
    spans: Integers  # how many of each run's sketches in a row prove a copy

    def __repr__(self) -> str:
        return f"Signature({len(self.sketches)} flashes in {len(self.sizes)} runs)"

    @classmethod
    def of_run(cls, name: str, epochs: Floats, times_s: Floats) -> Self:
        """`epochs` is (flashes, channels, times)."""
        first, stop = np.searchsorted(times_s, [-1e-9, 1 - 1e-9])
        window = slice(first, stop) if stop - first >= 8 else slice(None)
        waves, n_waves = _waves(tuple(times_s[window].tolist())), 2 * len(_FREQUENCIES_HZ)
        # (waves, flashes, channels), with an average reference
        parts = waves @ epochs[..., window].reshape(-1, waves.shape[1]).T
        parts = parts.reshape(len(waves), *epochs.shape[:2])
        if (n_channels := epochs.shape[1]) > 2:
            parts -= (parts @ np.full(n_channels, 1 / n_channels))[..., None]
        bits = _sketch_bits(parts[:n_waves])
        sketches = (bits @ 2.0 ** np.arange(SKETCH_BITS)).astype(np.uint32)
        return cls(
            sketches,
            _digests(parts[n_waves:]),
            np.array([name]),
            np.array([len(bits)]),
            np.array([_span(bits)]),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def only(self, runs: Booleans) -> Self:
        """The signature of the runs that are True."""
        flashes = np.repeat(runs, self.sizes)
        return type(self)(
            self.sketches[flashes],
            self.digests[flashes],
            self.names[runs],
            self.sizes[runs],
            self.spans[runs],
        )


def fourier_waves(times_s: Floats) -> Floats:
    """(waves, times): those of the sketch."""
    return _waves(tuple(times_s.tolist()))[: 2 * len(_FREQUENCIES_HZ)]


@lru_cache(maxsize=16)
def _waves(times: tuple[float, ...]) -> Floats:
    """(waves, times): a cosine and a sine for each frequency, and then second differences for the digest.

    All are blind to an offset and a drift, and so to a high-pass and to where a file was cut.
    """
    times_s = np.array(times)
    phases = 2 * np.pi * _FREQUENCIES_HZ[:, None] * times_s
    waves = np.stack([np.cos(phases), np.sin(phases)], axis=1).reshape(-1, len(times_s))
    if len(times_s) < 4:
        return 0 * waves
    taper, trends = np.hanning(len(times_s) + 2)[1:-1], np.vander(times_s, 2)
    fits = np.linalg.solve(trends.T * taper @ trends, trends.T * taper @ waves.T)
    bends = np.diff(np.eye(len(times_s)), 2, axis=0)
    return np.r_[(waves - (trends @ fits).T) * taper, bends[:: max(1, len(bends) // _DIGEST_VALUES)]]


def _sketch_bits(parts: Floats) -> Booleans:
    if parts.shape[1] <= _NEIGHBOURS:
        return np.zeros((parts.shape[1], SKETCH_BITS), bool)
    parts = _whitened(parts)
    products = (parts.swapaxes(0, 1) @ parts.transpose(1, 2, 0).copy()).transpose(1, 2, 0)
    # With z = cosine + i sine for each frequency, the squared sizes of z . conj(z') and of z . z'.
    cc, cs, sc, ss = products[_PAIRS[0] + [[0], [0], [1], [1]], _PAIRS[1] + [[0], [1], [0], [1]]]
    levels = np.log(np.vstack([(cc + ss) ** 2 + (cs - sc) ** 2, (cc - ss) ** 2 + (cs + sc) ** 2]) + _TINY)
    levels -= levels.mean(axis=0)  # or any two artefacts would look alike
    width = 2 * _NEIGHBOURS + 1
    sums = np.hstack([levels[:, _NEIGHBOURS::-1], levels, levels[:, : -_NEIGHBOURS - 1 : -1]]).cumsum(axis=1)
    return (levels > (sums[:, width:] - sums[:, :-width]) / width + 1e-6).T


def _whitened(parts: Floats) -> Floats:
    """Each flash has the same weight, so that an artefact has no more."""
    sizes = np.sqrt(np.einsum("pfc,pfc->f", parts, parts))
    rows = (parts / (sizes[:, None] + _TINY)).reshape(-1, parts.shape[2])
    scatter = rows.T @ rows
    scatter += (0.01 * median(scatter.diagonal()) + 1e-6) * np.eye(len(scatter))
    return (rows @ np.linalg.inv(np.linalg.cholesky(scatter)).T).reshape(parts.shape)


def _span(bits: Booleans) -> int:
    """With few channels or fast flashes the bits repeat each other, and a proof takes more flashes."""
    if not bits.any():
        return len(bits) + 1
    signs = np.where(bits[:400], np.float32(1), np.float32(-1))
    # For each lag, the squared correlations of all pairs of bits, less what chance adds to them.
    counts = len(signs) - np.arange(_NEIGHBOURS + 1)
    sums = np.array([signs[-count:].T @ signs[:count] for count in counts])
    shared = np.einsum("lab,lab->l", sums, sums) / counts**2 - SKETCH_BITS**2 / counts
    independent_bits = SKETCH_BITS**2 / (max(shared[0], SKETCH_BITS) + 2 * max(sum(shared[1:]), 0))
    return 8 * math.ceil(_PROOF_BITS / independent_bits / 8)


def _digests(bends: Floats) -> NDArray[np.uint64]:
    if len(bends) < 4:
        return np.full(bends.shape[1], NO_DIGEST, np.uint64)
    power = np.einsum("tfc,tfc->ft", bends, bends)
    levels = np.log(power + _TINY) / 2
    steps = np.rint((levels - levels.mean(axis=1, keepdims=True)) * 2 ** (_DIGEST_BITS / levels.shape[1]))
    hashes = steps.astype(np.int64).view(np.uint64) @ np.cumprod(np.full(steps.shape[1], _HASH_BASE))
    is_lively = power.min(axis=1) > 1e-12 * power.max(axis=1)
    return np.where(is_lively, hashes, np.uint64(NO_DIGEST))
