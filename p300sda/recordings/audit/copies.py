"""The same EEG twice, found without comparing all pairs: mostly by sorting keys made of signatures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.audit.separation import evenly_chosen, regularised
from p300sda.recordings.audit.signature import NO_DIGEST, SKETCH_BITS, Signature, fourier_waves

_KEY_BITS, _KEY_FLASHES = 6, (0, 3, 6, 9)  # a key is a few bits from each of a few sketches
_MOST_DIFFERENT = 0.27  # share of a span's bits. Unrelated EEG differs in half
_AT_ONCE = 10_000  # pairs of spans, so that a large study needs little memory
_FEWEST_FLASHES = 5  # a few repeated epochs change no figure

_PROBES = 32  # of each class. Each is compared with all, so the cost is linear
_CHANNELS = (4, 6)  # fewer could agree by chance, and more are not needed
_FEWEST_EPOCHS = 200  # to whiten by
_ALIKE = 0.8  # a correlation, after whitening
_TWINNED = 0.3  # of a class's probes


@dataclass(frozen=True)
class Copy:
    """Two runs, by their positions in a signature, that share EEG. They may be one run."""

    earlier: int
    later: int
    n_flashes: int  # of the later run. There may be more


def find_copies(signature: Signature) -> list[Copy]:
    """Of three runs with the same EEG, the second and the third are each paired with the first."""
    run_of = np.repeat(np.arange(len(signature.sizes)), signature.sizes)
    earlier, later = np.c_[_like_sketches(signature, run_of), _equal_digests(signature.digests)]
    # Count each flash once for each run that it repeats.
    sources, flashes = np.divmod(np.unique(run_of[earlier] * len(run_of) + later), max(len(run_of), 1))
    pairs, counts = np.unique(np.c_[sources, run_of[flashes]], axis=0, return_counts=True)
    return [Copy(*row) for row in np.c_[pairs, counts].tolist()]


def matter(copies: Sequence[Copy], n_flashes: int) -> bool:
    """Whether the copies among so many flashes could change a figure."""
    return bool(copies) and sum(copy.n_flashes for copy in copies) >= min(_FEWEST_FLASHES, n_flashes / 20)


def runs_seen(new: Signature, known: Signature) -> Booleans:
    """For each run of `new`, whether `known` holds any of its EEG."""
    n_known = len(known.sizes)
    copies = [
        copy for copy in find_copies(Signature.joined([known, new])) if copy.earlier < n_known <= copy.later
    ]
    return np.isin(np.arange(len(new.sizes)) + n_known, [copy.later for copy in copies])


def _equal_digests(digests: NDArray[np.uint64]) -> Integers:
    flashes = np.flatnonzero(digests != NO_DIGEST)
    return flashes[_repeats(digests[flashes])]


def _like_sketches(signature: Signature, run_of: Integers) -> Integers:
    """(2, pairs): the flashes of all the spans whose keys are equal and whose sketches nearly are."""
    sketches, span_of = signature.sketches, signature.spans[run_of]
    room = np.cumsum(signature.sizes)[run_of] - np.arange(len(run_of))  # flashes left in the run
    starts = np.flatnonzero((room >= span_of) & (sketches != 0))
    pairs = np.hstack([starts[_repeats(keys)] for keys in _keys(sketches, starts)])
    spans = span_of[pairs].max(axis=0)
    fit = (room[pairs].min(axis=0) >= spans) & (pairs[1] - pairs[0] >= spans)
    found = [np.empty((2, 0), np.int64)]
    for span in np.unique(spans[fit]):
        candidates = pairs[:, fit & (spans == span)]
        for start in range(0, candidates.shape[1], _AT_ONCE):
            flashes = candidates[:, start : start + _AT_ONCE, None] + np.arange(span)
            these, those = sketches[flashes]
            # Flat epochs have empty sketches, whose agreement says nothing.
            different = np.where(these, np.bitwise_count(these ^ those) / SKETCH_BITS, 0.5).mean(axis=1)
            found.append(flashes[:, different <= _MOST_DIFFERENT].reshape(2, -1))
    return np.hstack(found)


def _keys(sketches: NDArray[np.uint32], starts: Integers) -> Iterator[NDArray[np.uint32]]:
    """Several keys for each start, from different bits: a copy needs only one of them unharmed."""
    pieces = [(sketches >> shift) % 2**_KEY_BITS for shift in range(0, SKETCH_BITS, _KEY_BITS)]
    # The shorter a key, the likelier it is unharmed; but few should be equal by chance.
    n_bits = min(len(starts).bit_length() + 4, _KEY_BITS * len(_KEY_FLASHES))
    for turn in range(len(pieces)):
        keys = np.zeros(len(starts), np.uint32)
        for place, ahead in enumerate(_KEY_FLASHES):
            keys = keys << _KEY_BITS | pieces[(turn + place) % len(pieces)][starts + ahead]
        yield keys % 2**n_bits


def _repeats(keys: NDArray[np.unsignedinteger]) -> Integers:
    """(2, pairs): each position whose key came before, under the first position with that key."""
    kinds, firsts = np.unique(keys, return_inverse=True)[1], np.full(len(keys), len(keys))
    np.minimum.at(firsts, kinds, np.arange(len(keys)))  # `return_index` would need a slow, stable sort
    pairs = np.array([firsts[kinds], np.arange(len(keys))])
    return pairs[:, pairs[0] != pairs[1]]


def has_twins(epochs: Floats, labels: Integers, times_s: Floats) -> bool:
    """Whether many epochs nearly repeat others in any order, as when targets were multiplied with noise."""
    fewest, most = _CHANNELS
    if epochs.shape[1] < fewest or times_s[-1] - times_s[0] < 0.5 or len(epochs) < _FEWEST_EPOCHS:
        return False
    rows = np.linspace(0, epochs.shape[1] - 1, min(most, epochs.shape[1])).astype(int)
    features = (epochs[:, rows].reshape(-1, len(times_s)) @ fourier_waves(times_s).T).reshape(len(epochs), -1)
    for label in np.unique(labels):  # or a strong response would make all targets alike
        features[labels == label] -= features[labels == label].mean(axis=0)
    features = _of_unit_length(features)
    # Whitening does the same for what many epochs share, such as blinks.
    covariance = regularised(features.T @ features, len(features))
    features = _of_unit_length(features @ np.linalg.inv(np.linalg.cholesky(covariance)).T)
    probes = evenly_chosen(labels, _PROBES)
    has_twin = np.sum(features[probes] @ features.T > _ALIKE, axis=1) > 1  # one is the probe itself
    found = [has_twin[labels[probes] == label] for label in np.unique(labels[probes])]
    return any(each.sum() > _TWINNED * max(len(each), _PROBES / 2) for each in found)


def _of_unit_length(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)
