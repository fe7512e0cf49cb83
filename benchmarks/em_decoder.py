"""The unsupervised decoder of Kindermans, Verstraeten and Schrauwen (2012), for adaptive.py to compare with.

A linear projection of each flash is Gaussian around +1 for a target and -1 for the rest, and the weights have
a Gaussian prior. EM treats the items as hidden. Its starting values, the cap on the prior's precision and the
pairs of opposite starts are those of the first author's published program.
"""

import numpy as np
from scipy.special import logsumexp, softmax

PAIRS, ITERATIONS = 10, 3  # of random starts, and of EM after each letter
FIRST_PRECISION, MOST_PRECISION = 10.0, 1000.0


def each_epoch_standardised(flashes, so_far):
    """As in the authors' program."""
    rows = flashes.reshape(len(flashes), -1)
    return (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)


def each_channel_standardised(flashes, so_far):
    """Centred in each epoch, and scaled by the channel's spread so far."""
    spread = np.sqrt(so_far.var(axis=2).mean(axis=0))[:, None]
    return ((flashes - flashes.mean(axis=2, keepdims=True)) / spread).reshape(len(flashes), -1)


def decode(letters, features, seed=0):
    """From (flashes, lit) for each letter: the items as typed, and after the last revision."""
    size = letters[0][0][0].size + 1
    weights = np.kron(np.random.default_rng(seed).normal(size=(PAIRS, size)), [[1], [-1]])
    variance, precision = np.ones(2 * PAIRS), np.full(2 * PAIRS, FIRST_PRECISION)
    gram, sums, flashes, typed = np.zeros((size, size)), [], 0, []
    for number, (epochs, lit) in enumerate(letters, 1):
        rows = features(epochs, np.concatenate([each for each, _ in letters[:number]]))
        rows = np.column_stack([rows, np.ones(len(rows))])
        gram += rows.T @ rows
        sums.append(np.where(lit.T, 1.0, -1.0) @ rows)
        flashes += len(rows)
        values, vectors = np.linalg.eigh(gram)
        by_item = np.array(sums)  # (letters, items, features)
        for _ in range(ITERATIONS):
            shares = softmax(by_item @ weights.T / variance, axis=1)
            expected = np.tensordot(shares, by_item, ((0, 1), (0, 1)))
            weights = (expected @ vectors / (values + (variance * precision)[:, None])) @ vectors.T
            variance = (np.sum((weights @ gram - 2 * expected) * weights, axis=1) / flashes + 1).clip(1e-9)
            precision = (size / np.sum(weights**2, axis=1)).clip(max=MOST_PRECISION)
        evidence = by_item @ weights.T / variance
        squares = np.sum(weights @ gram * weights, axis=1) + flashes
        likelihood = (
            logsumexp(evidence, axis=1).sum(axis=0) - (squares / variance + flashes * np.log(variance)) / 2
        )
        text = evidence[:, :, likelihood.argmax()].argmax(axis=1)
        typed.append(text[-1])
        # In each pair, the worse decoder starts again as the opposite of the better.
        better = np.repeat(likelihood.reshape(-1, 2).argmax(axis=1) + 2 * np.arange(PAIRS), 2)
        weights = weights[better] * np.tile([[1], [-1]], (PAIRS, 1))
        variance, precision = variance[better], precision[better]
    return np.array(typed), text
