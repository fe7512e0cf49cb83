import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from p300sda.speller.overlap import _GAIN_SD, _NOISE_FLASHES, _OFFSET_SD, Overlap, fit_overlap

CODES = np.array([[item // 6 == code or item % 6 == code - 6 for item in range(36)] for code in range(12)])
ONSETS_S = np.arange(36) * 0.2


def simulated(letters, seed):
    """(lit, target, scores) of three sequences. A target straight after another gives no response."""
    rng = np.random.default_rng(seed)
    for target in rng.integers(36, size=letters):
        lit = CODES[np.concatenate([rng.permutation(12) for _ in range(3)])]
        labels = lit[:, target].astype(float)
        responses = 2 * labels * (1 - np.r_[0, labels[:-1]])
        yield lit, target, responses + rng.normal(size=36) - 3


@pytest.fixture(scope="module")
def training():
    lit, targets, scores = zip(*simulated(300, 0), strict=True)
    labels = np.concatenate([each[:, target] for each, target in zip(lit, targets, strict=True)])
    return np.concatenate(scores), labels.astype(int), np.repeat(np.arange(300), 36), np.tile(ONSETS_S, 300)


def test_recovers_the_effects(training):
    decoder = fit_overlap(*training)
    assert_allclose(decoder.effects, [2, -2] + [0] * 8, atol=0.25)
    assert_allclose([decoder.baseline, decoder.variance], [-3, 1], atol=0.05)


def test_beats_summed_scores_where_targets_are_refractory(training):
    decoder, letters = fit_overlap(*training), list(simulated(1000, 1))
    summed = sum(np.argmax(scores @ lit) != target for lit, target, scores in letters)
    ours = sum(decoder.log_likelihoods(s, lit, ONSETS_S)[-1].argmax() != target for lit, target, s in letters)
    assert ours < 0.85 * summed


def test_matches_a_multivariate_t_written_in_full():
    lit, _, scores = next(simulated(1, 2))
    effects, autoregression = np.array([2, -1, 0, 0, 0, 0.3, -0.4, 0, 0, 0]), np.array([0.3, -0.1, 0, 0])
    decoder = Overlap(np.array(-3.0), effects, np.array(1 / 6), autoregression, np.array(1.5))
    before, after = np.eye(36, k=-1), np.eye(36, k=1)
    colouring = np.linalg.inv(np.eye(36) - 0.3 * before + 0.1 * before @ before)
    noise = 1.5 * colouring @ (np.eye(36) + _OFFSET_SD**2) @ colouring.T
    spill = 0.3 * after - 0.4 * before

    def log_density(y):
        response = 2 * y - y * (before @ y) + spill @ y
        shape = noise + _GAIN_SD**2 * np.outer(response, response)
        return stats.multivariate_t(response - spill.sum(axis=1) / 6 - 3, shape, _NOISE_FLASHES).logpdf(
            scores
        )

    expected = [log_density(y) - log_density(np.zeros(36)) for y in lit.T.astype(float)]
    assert_allclose(decoder.log_likelihoods(scores, lit, ONSETS_S)[-1], expected, atol=1e-9)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (2, 0), (1, 0.7)])
def test_idle_scores_speak_against_every_item_even_if_noisy_or_shifted(training, scale, shift):
    decoder, random = fit_overlap(*training), np.random.default_rng(0)
    lit = CODES[np.concatenate([random.permutation(12) for _ in range(15)])]
    evidence = [
        decoder.log_likelihoods(scores, lit, np.arange(180) * 0.2)[-1]
        for scores in random.normal(shift - 3, scale, (100, 180))
    ]
    assert np.mean(np.exp(evidence).mean(axis=1) > 1) <= 0.1


def test_a_row_does_not_depend_on_later_scores(training):
    decoder, (lit, _, scores) = fit_overlap(*training), next(simulated(1, 3))
    altered = np.r_[scores[:20], -scores[20:]]
    assert_allclose(*(decoder.log_likelihoods(each, lit, ONSETS_S)[:20] for each in (scores, altered)))


def test_a_rest_ends_the_refractory_period_and_unknown_onsets_are_regular(training):
    decoder, scores, lit = fit_overlap(*training), np.full(4, -1.0), np.array([[0], [0], [1], [1]], bool)
    regular, unknown, rested = (
        decoder.log_likelihoods(scores, lit, np.array(onsets_s))[-1, 0]
        for onsets_s in ([0, 0.2, 0.4, 0.6], [np.nan] * 4, [0, 0.2, 0.4, 5])
    )
    assert regular == unknown < rested - 0.5


def test_the_scores_unit_does_not_matter(training):
    lit, _, scores = next(simulated(1, 4))
    scaled = fit_overlap(1e-6 * training[0] + 1, *training[1:]).log_likelihoods(
        1e-6 * scores + 1, lit, ONSETS_S
    )
    assert_allclose(scaled, fit_overlap(*training).log_likelihoods(scores, lit, ONSETS_S), atol=1e-6)


@pytest.mark.parametrize("factor", [0, -1])
def test_useless_training_scores_give_no_confidence(training, factor):
    lit, _, scores = next(simulated(1, 5))
    evidence = fit_overlap(factor * training[0], *training[1:]).log_likelihoods(
        factor * scores, lit, ONSETS_S
    )
    assert np.ptp(evidence[-1]) < 0.1
