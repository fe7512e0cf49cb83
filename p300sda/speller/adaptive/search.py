"""The texts under which it is likeliest that all letters hold one and the same response.

An item's contrast s is the sum of a letter's white flashes, each weighted by how far it stands out as a
target of that item. If the item was attended, s = n r + noise of variance n, where r is the response and n
the contrast's size; if none was, s is noise alone. With r Gaussian, it can be integrated out exactly, so each
text carries its own belief about r and predicts the next letter's contrasts.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.speller.language import Context

_TEXTS = 128
_HOPELESS = 1e-6  # a text's probability, relative to the best one's


class Belief(NamedTuple):
    """About the response's independent coordinates. Each array is (..., features)."""

    mean: Floats
    variance: Floats

    def after(self, contrast: Floats, size: Floats | float) -> Belief:
        """With the contrast of an attended item taken in."""
        variance = self.variance / (1 + size * self.variance)
        return Belief(self.mean + variance * (contrast - size * self.mean), variance)

    def evidence(self, contrasts: Floats, sizes: Floats) -> Floats:
        """(..., items): the log Bayes factor of each item against none, from (items, features) contrasts.

        It is exact where the items' sizes are equal, and of first order in their differences.
        """
        mean, usual = self.mean, sizes.mean()
        doubt = self.variance / (1 + usual * self.variance)

        def total(values: Floats) -> Floats:
            return values.sum(axis=-1, keepdims=True)

        fit = mean @ contrasts.T - sizes * total(mean**2) / 2
        surprise = doubt @ (contrasts**2).T - 2 * sizes * ((doubt * mean) @ contrasts.T)
        surprise += sizes**2 * total(doubt * mean**2)
        cost = total(np.log1p(usual * self.variance)) + (sizes - usual) * total(doubt)
        return fit + (surprise - cost) / 2


class Step(NamedTuple):
    """One letter, as the search takes it."""

    contrasts: Floats  # (items, features)
    sizes: Floats  # (items,)
    new_word: bool
    idle: bool  # found to be so already: it teaches nothing


class Found(NamedTuple):
    shares: Floats  # (steps, items): the probability of each item at each step; the rest is idleness
    evidence: float  # the log Bayes factor of the texts against noise alone


def search(belief: Belief, context: Context, steps: Sequence[Step], idle_log_odds: float) -> Found:
    """Follow many texts through the steps, from this belief and context. The last step is not `idle`."""
    items = context.items
    beliefs, contexts = Belief(belief.mean[None], belief.variance[None]), [context]
    texts, weights, evidence = np.zeros((1, 0), np.int64), np.ones(1), 0.0
    for contrasts, sizes, new_word, idle in steps:
        contexts = [context.new_word() for context in contexts] if new_word else contexts
        if idle:
            texts = np.column_stack([texts, np.full(len(texts), items)])
            continue
        longer = np.full((len(texts), items + 1), idle_log_odds)
        longer[:, :items] = beliefs.evidence(contrasts, sizes) + [context.log_prior for context in contexts]
        top = longer.max()
        odds = weights[:, None] * np.exp(longer - top)
        evidence += top + np.log(odds.sum())
        kept, weights = _thinned((odds / odds.sum()).ravel())
        text, choice = np.divmod(kept, items + 1)
        beliefs = Belief(beliefs.mean[text], beliefs.variance[text]).after(
            np.vstack([contrasts, np.zeros_like(contrasts[0])])[choice], np.append(sizes, 0)[choice, None]
        )
        typed = [None if item == items else item for item in choice.tolist()]
        contexts = [contexts[old].after(item) for old, item in zip(text, typed, strict=True)]
        texts = np.column_stack([texts[text], choice])
    shares = np.array([np.bincount(column, weights, items + 1) for column in texts.T])
    shares[-1] = odds.sum(axis=0)  # before any text was dropped
    return Found(shares[:, :items] / shares.sum(axis=1, keepdims=True), float(evidence))


def _thinned(probabilities: Floats) -> tuple[Integers, Floats]:
    """The texts to go on with, and their weights, by Fearnhead and Clifford's resampling.

    Likely texts are all kept, and an even sample of the others stands for them. Dropping those would favour
    idleness, which is one text, over attention to one of many items.
    """
    order = np.flatnonzero(probabilities > _HOPELESS * probabilities.max())
    order = order[np.argsort(-probabilities[order], kind="stable")]
    ranked = probabilities[order]
    if len(order) <= _TEXTS:
        return order, ranked
    # The weight of each sampled text, were the first 0, 1, 2, ... kept
    weight = np.min(np.cumsum(ranked[::-1])[::-1][:_TEXTS] / np.arange(_TEXTS, 0, -1))
    chosen = np.searchsorted(np.cumsum(np.minimum(ranked / weight, 1)), np.arange(_TEXTS) + 0.5)
    return order[chosen], np.maximum(ranked[chosen], weight)
