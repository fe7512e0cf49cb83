from itertools import product

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp, softmax

from p300sda.speller.adaptive.search import Belief, Step, _thinned, search
from p300sda.speller.language import first_context


def test_the_search_equals_a_sum_over_every_text():
    """The chosen contrasts of a text are jointly normal, since they share one response."""
    random, size, idle_log_odds = np.random.default_rng(0), 2.0, -1.0
    belief = Belief(random.normal(size=4) / 3, random.uniform(0.1, 1, 4))
    contrasts = random.normal(size=(3, 3, 4)) * 2
    log_odds = {}
    for text in product(range(4), repeat=3):
        chosen = np.array([contrasts[at, item] for at, item in enumerate(text) if item < 3]).reshape(-1, 4)
        count = len(chosen)
        log_odds[text] = (3 - count) * idle_log_odds - count * np.log(3)
        for values, mean, variance in zip(chosen.T, *belief, strict=True) if count else ():
            shared = stats.multivariate_normal(
                [size * mean] * count, size * np.eye(count) + size**2 * variance
            )
            log_odds[text] += shared.logpdf(values) - stats.norm(0, size**0.5).logpdf(values).sum()
    texts, odds = np.array(list(log_odds)), list(log_odds.values())
    steps = [Step(each, np.full(3, size), False, False) for each in contrasts]
    found = search(belief, first_context("ABC"), steps, idle_log_odds)
    assert_allclose(found.shares, [np.bincount(each, softmax(odds))[:3] for each in texts.T], atol=1e-5)
    assert_allclose(found.evidence, logsumexp(odds), atol=1e-5)


def test_thinning_keeps_the_likely_texts_and_the_weight_of_the_others():
    probabilities = np.r_[0.3, 0.2, np.full(5000, 0.5 / 5000)]
    kept, weights = _thinned(probabilities)
    assert len(set(kept)) == 128
    assert_allclose([*kept[:2], *weights[:2], weights.sum()], [0, 1, 0.3, 0.2, 1])
